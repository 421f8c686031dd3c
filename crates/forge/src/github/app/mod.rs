//! A GitHub App's installation token. It is kept on disk, so that a new process need not ask again.

mod jwt;
mod listing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use driveby_core::Digest;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{DIALECT, owner_and_name};
use crate::http::{Authoriser, Client, Time, escape_path};
use crate::state_dir::save_json;
use crate::{ForgeError, Result, Secret};

use jwt::Signer;
pub use listing::{InstalledRepo, installed_repos};

/// Seconds. Git is handed the token too, and cannot renew it.
const LEAST_LIFE_LEFT: i64 = 300;

pub(super) struct App {
    id: String,
    project: String,
    /// Speaks as the App itself.
    http: Client,
    identity: Digest,
    file: PathBuf,
    /// Locked during an exchange, so that requests made together share one.
    held: Mutex<Option<Installation>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Installation {
    pub slug: String,
    permissions: BTreeMap<String, String>,
    token: String,
    /// By our own clock.
    renew_at: i64,
}

#[derive(Deserialize)]
struct Found {
    id: u64,
    app_slug: String,
}

#[derive(Deserialize)]
struct Issued {
    token: String,
    expires_at: Time,
    #[serde(default)]
    permissions: BTreeMap<String, String>,
}

impl Installation {
    /// `level` is `read` or `write`.
    pub(super) fn may(&self, permission: &str, level: &str) -> bool {
        self.permissions.get(permission).is_some_and(|held| held == "write" || held == level)
    }
}

impl App {
    pub(super) fn new(
        api: &str,
        project: &str,
        id: &str,
        key_file: &Path,
        state_dir: &Path,
    ) -> Result<Self> {
        let id = id.trim();
        let identity = Digest::of_parts([api, &project.to_lowercase(), id].map(str::as_bytes));
        Ok(Self {
            id: id.into(),
            project: project.into(),
            http: Client::new(api, DIALECT, Arc::new(Signer::new(id, key_file)), state_dir)?,
            file: state_dir.join(format!("app-token-{}", identity.short())),
            identity,
            held: Mutex::default(),
        })
    }

    pub(super) fn installation(&self) -> Result<Installation> {
        self.installation_where(|_| true)
    }

    /// Proves the key, and takes up permissions that were granted since the last token.
    pub(super) fn renew(&self) -> Result<Installation> {
        self.installation_where(|_| false)
    }

    fn installation_where(&self, will_do: impl Fn(&Installation) -> bool) -> Result<Installation> {
        let mut held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        let is_good = |it: &Installation| our_time() < it.renew_at && will_do(it);
        let stored = || serde_json::from_slice(&std::fs::read(&self.file).ok()?).ok();
        let good = held.take().filter(is_good).or_else(|| stored().filter(is_good));
        Ok(held.insert(good.map_or_else(|| self.exchange(), Ok)?).clone())
    }

    fn exchange(&self) -> Result<Installation> {
        let Self { id, project, http, .. } = self;
        let path = format!("repos/{}/installation", escape_path(project));
        let found: Found = http.find(&path)?.ok_or_else(|| {
            ForgeError::Credential(format!(
                "App {id} is not installed on {project}; install it there, or correct its id"
            ))
        })?;
        // Asked for as a query, since a second token does no harm.
        let path = format!("app/installations/{}/access_tokens", found.id);
        let reply = http.query(&path, &json!({"repositories": [owner_and_name(project).1]}))?;
        if !reply.is_success() {
            return Err(ForgeError::Credential(format!(
                "App {id} is given no token for {project} ({}); see that it is not suspended and \
                 that the repository still has this name",
                reply.message()
            )));
        }
        let Issued { token, expires_at: Time(expiry), permissions } = reply.json()?;
        let life = expiry.0 - reply.date().map_or_else(our_time, |date| date.0);
        let renew_at = our_time() + life - LEAST_LIFE_LEFT;
        let installation = Installation { slug: found.app_slug, permissions, token, renew_at };
        // If it cannot be kept, the next process asks for its own.
        let _ = save_json(&self.file, &installation);
        Ok(installation)
    }
}

impl Authoriser for App {
    fn token(&self, rejected: Option<&Secret>) -> Result<Secret> {
        let is_untried = |it: &Installation| rejected.map(Secret::expose) != Some(&it.token);
        self.installation_where(is_untried).map(|it| Secret::new(it.token))
    }

    fn identity(&self, _: &Secret) -> Secret {
        Secret::new(self.identity.as_str())
    }
}

fn our_time() -> i64 {
    jiff::Timestamp::now().as_second()
}
