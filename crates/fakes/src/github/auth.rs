//! Tokens, and the App that is given them for a JWT.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use serde_json::{Value, json};

use super::rest::{Answer, Call, Outcome, not_found, refuse};
use super::state::{OWNER, State, time, user};
use super::{FakeGithub, Role};
use crate::http::{Request, basic_password};

const APP_ID: u64 = 4242;
const CLIENT_ID: &str = "Iv1.fake";
const INSTALLATION_ID: u64 = 77;

/// The two files hold one key, which is made afresh for each test process.
pub struct AppKeys {
    pub id: String,
    pub client_id: String,
    /// As GitHub hands it out.
    pub pkcs1_file: PathBuf,
    pub pkcs8_file: PathBuf,
}

#[derive(Clone)]
pub(super) enum Grant {
    Personal {
        login: String,
        scopes: String,
    },
    /// It may read and write under the permissions that it has.
    FineGrained {
        login: String,
        permissions: Vec<String>,
    },
    Installation {
        permissions: BTreeMap<&'static str, &'static str>,
        expires_at: i64,
    },
    /// The App itself, by its JWT.
    App,
}

struct KeyPair {
    pkcs1: Vec<u8>,
    pkcs8: Vec<u8>,
    public: Vec<u8>,
}

static KEY: OnceLock<KeyPair> = OnceLock::new();

impl KeyPair {
    fn generate() -> Self {
        let openssl = |arguments: &[&str]| {
            let output = Command::new("openssl").args(arguments).output().expect("openssl");
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            output.stdout
        };
        let file = tempfile::NamedTempFile::new().expect("a temporary file");
        let path = file.path().to_string_lossy();
        openssl(&["genrsa", "-out", &path, "2048"]);
        Self {
            pkcs1: openssl(&["rsa", "-in", &path, "-traditional"]),
            pkcs8: openssl(&["pkcs8", "-in", &path, "-topk8", "-nocrypt"]),
            public: openssl(&["rsa", "-in", &path, "-RSAPublicKey_out", "-outform", "DER"]),
        }
    }
}

impl Grant {
    pub(super) fn login(&self) -> &str {
        match self {
            Self::Personal { login, .. } | Self::FineGrained { login, .. } => login,
            Self::Installation { .. } | Self::App => FakeGithub::APP,
        }
    }
}

impl State {
    pub(super) fn install_app(&mut self) -> AppKeys {
        self.has_app = true;
        let key = KEY.get_or_init(KeyPair::generate);
        let file = |name: &str, pem: &[u8]| {
            let path = self.dir.path().join(name);
            std::fs::write(&path, pem).expect("a key file");
            path
        };
        AppKeys {
            id: APP_ID.to_string(),
            client_id: CLIENT_ID.into(),
            pkcs1_file: file("pkcs1.pem", &key.pkcs1),
            pkcs8_file: file("pkcs8.pem", &key.pkcs8),
        }
    }

    pub(super) fn issue_personal_token(&mut self, login: &str, scopes: &str) -> String {
        let token = format!("ghp_{:036}", self.new_id());
        let grant = Grant::Personal { login: login.into(), scopes: scopes.into() };
        self.grants.insert(token.clone(), grant);
        token
    }

    /// The API takes `Bearer` or `token`.
    pub(super) fn api_caller(&self, authorization: &str) -> Result<Grant, &'static str> {
        match authorization.split_once(' ') {
            Some(("Bearer", jwt)) if jwt.starts_with("eyJ") => self.check_jwt(jwt),
            Some(("Bearer" | "token", token)) => self.grant(token).ok_or("Bad credentials"),
            _ => Err("Requires authentication"),
        }
    }

    /// Git takes only `Basic`.
    pub(super) fn git_caller(&self, request: &Request) -> Option<Grant> {
        self.grant(&basic_password(request)?)
    }

    fn grant(&self, token: &str) -> Option<Grant> {
        match self.grants.get(token)? {
            Grant::Installation { expires_at, .. } if *expires_at <= self.now() => None,
            grant => Some(grant.clone()),
        }
    }

    fn check_jwt(&self, jwt: &str) -> Result<Grant, &'static str> {
        let claims = verified_claims(jwt).ok_or("A JSON web token could not be decoded")?;
        let (now, issuer) = (self.now(), &claims["iss"]);
        if *issuer != APP_ID && *issuer != CLIENT_ID {
            return Err("'Issuer' claim ('iss') must be an Integer");
        }
        match (claims["iat"].as_i64(), claims["exp"].as_i64().unwrap_or(0)) {
            (issued, _) if issued.is_none_or(|issued| issued > now) => {
                Err("'Issued at' claim ('iat') must be an Integer representing a time in the past")
            }
            (_, expiry) if expiry <= now => Err("'Expiration time' claim ('exp') is in the past"),
            (_, expiry) if expiry > now + 600 => {
                Err("'Expiration time' claim ('exp') is too far in the future")
            }
            _ => Ok(Grant::App),
        }
    }

    pub(super) fn can_see(&self, grant: &Grant) -> bool {
        match grant {
            _ if self.settings.is_deleted => false,
            Grant::Personal { login, scopes } if self.settings.is_private => {
                self.role(login) >= Role::Read && scopes.split(", ").any(|it| it == "repo")
            }
            _ => true,
        }
    }

    /// An App is asked for the permission, and a person for the role.
    pub(super) fn may(&self, grant: &Grant, permission: &str, level: &str, role: Role) -> bool {
        match grant {
            Grant::Personal { login, scopes } => {
                let has_scope =
                    level == "read" || scopes.split(", ").any(|it| it.ends_with("repo"));
                has_scope && self.role(login) >= role
            }
            Grant::Installation { permissions, .. } => {
                permissions.get(permission).is_some_and(|held| *held == "write" || *held == level)
            }
            Grant::FineGrained { login, permissions } => {
                self.role(login) >= role && permissions.iter().any(|it| it == permission)
            }
            Grant::App => false,
        }
    }

    pub(super) fn answer_app(&mut self, call: &Call<'_>) -> Outcome {
        if !matches!(call.grant, Grant::App) {
            return refuse(401, "A JSON web token could not be decoded");
        }
        let permissions = self.settings.app_permissions.clone();
        let installation = json!({
            "id": INSTALLATION_ID, "app_id": APP_ID, "app_slug": "driveby",
            "permissions": permissions, "account": user(OWNER),
        });
        let repositories = &call.body["repositories"];
        match call.id {
            "apps/list-installations" => {
                self.page(call, Vec::from_iter(self.has_app.then_some(installation)))
            }
            "apps/get-authenticated" => {
                Answer::ok(json!({"id": APP_ID, "slug": "driveby", "owner": user(OWNER)}))
            }
            _ if !self.has_app => not_found(),
            "apps/get-repo-installation" => Answer::ok(installation),
            _ if call.number("installation_id") != INSTALLATION_ID => not_found(),
            _ if !repositories.is_null() && *repositories != json!([self.settings.name]) => {
                refuse(422, "There is at least one repository that does not exist")
            }
            _ => {
                let token = format!("ghs_{APP_ID}_{:0200}", self.new_id());
                let expires_at = self.now() + self.settings.token_lifetime;
                let reply = json!({
                    "token": token, "expires_at": time(expires_at), "permissions": permissions,
                    "repository_selection": "selected",
                });
                self.grants.insert(token, Grant::Installation { permissions, expires_at });
                Answer::with_status(201, reply)
            }
        }
    }
}

fn verified_claims(jwt: &str) -> Option<Value> {
    let decode = |part: &str| URL_SAFE_NO_PAD.decode(part).ok();
    let json = |part: &str| serde_json::from_slice::<Value>(&decode(part)?).ok();
    let (signed, signature) = jwt.rsplit_once('.')?;
    let (header, claims) = signed.split_once('.')?;
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, &KEY.get()?.public);
    key.verify(signed.as_bytes(), &decode(signature)?).ok()?;
    json(claims).filter(|_| json(header).is_some_and(|header| header["alg"] == "RS256"))
}
