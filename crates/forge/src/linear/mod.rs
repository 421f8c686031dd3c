//! Linear, which is a tracker and no forge. An account goes by its display name.

mod graphql;
mod issues;
mod labels;
mod markdown;
mod scope;
mod wire;

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use driveby_core::Login;
use serde_json::json;

use crate::http::{Authoriser, Client, Dialect, Uploads, token_authoriser};
use crate::{Access, Account, Result, Secret, Tracker};

pub use scope::LinearScope;
use scope::Place;

const HOSTED_API: &str = "https://api.linear.app";
const DIALECT: Dialect = Dialect {
    token_scheme: "Bearer ",
    headers: &[("accept", "application/json")],
    write_spacing: Duration::ZERO,
};

struct Linear {
    http: Client,
    uploads: Uploads,
    scope: LinearScope,
    place: Mutex<Option<Place>>,
    me: OnceLock<Login>,
}

/// Sends nothing yet. `url` is that of the API, where it is not Linear's own.
pub fn linear_tracker(
    url: Option<&str>,
    scope: LinearScope,
    access: &Access,
) -> Result<Arc<dyn Tracker>> {
    Ok(Arc::new(Linear::new(url, scope, access)?))
}

impl Linear {
    fn new(url: Option<&str>, scope: LinearScope, access: &Access) -> Result<Self> {
        let api = url.unwrap_or(HOSTED_API).trim().trim_end_matches('/');
        let api = api.strip_suffix("/graphql").unwrap_or(api);
        let uploads = match api.eq_ignore_ascii_case(HOSTED_API) {
            true => Uploads {
                guarded: vec!["https://uploads.linear.app/".into()],
                storage: vec!["https://storage.googleapis.com/uploads.linear.app/".into()],
            },
            false => Uploads { guarded: vec![format!("{api}/uploads/")], storage: Vec::new() },
        };
        let authoriser = Arc::new(KeyOrToken(token_authoriser(&access.credential)?));
        let http = Client::new(api, DIALECT, authoriser, &access.state_dir)?;
        Ok(Self { http, uploads, scope, place: Mutex::default(), me: OnceLock::new() })
    }
}

impl Account for Linear {
    fn me(&self) -> Result<Login> {
        if let Some(me) = self.me.get() {
            return Ok(me.clone());
        }
        let me: wire::User = self.ask("{ it: viewer { displayName } }", &json!({}))?;
        Ok(self.me.get_or_init(|| me.display_name).clone())
    }

    /// Another app relays what outsiders say, so it is no member.
    fn is_writer(&self, login: &Login) -> Result<bool> {
        self.find_place()?;
        let filter = json!({"displayName": {"eqIgnoreCase": login}});
        let users: Vec<wire::Member> = self.list(
            "users",
            "UserFilter",
            &filter,
            ", includeDisabled: true",
            "active guest app isMe",
        )?;
        // Names that differ only in case are one login to us, so all who bear it must qualify.
        let writes = |user: &wire::Member| user.active && !user.guest && (!user.app || user.is_me);
        Ok(!users.is_empty() && users.iter().all(writes))
    }
}

/// Linear refuses an API key that is sent as a bearer token.
struct KeyOrToken(Arc<dyn Authoriser>);

impl Authoriser for KeyOrToken {
    fn token(&self, rejected: Option<&Secret>) -> Result<Secret> {
        self.0.token(rejected)
    }

    fn goes_bare(&self, token: &Secret) -> bool {
        token.expose().starts_with("lin_api_")
    }
}
