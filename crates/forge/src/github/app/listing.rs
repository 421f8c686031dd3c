//! The repositories that one account has given an App.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::{DIALECT, Found, Issued, Signer};
use crate::github::{PAGE, endpoints};
use crate::http::{Client, token_authoriser};
use crate::{Access, Credential, ForgeError, Result, Secret};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct InstalledRepo {
    /// `OWNER/NAME`.
    #[serde(rename = "full_name")]
    pub project: String,
    #[serde(default, rename = "archived")]
    pub is_archived: bool,
    #[serde(default, rename = "fork")]
    pub is_fork: bool,
}

#[derive(Deserialize)]
struct Listed {
    #[serde(flatten)]
    found: Found,
    account: Option<Owner>,
}

/// An enterprise has no login.
#[derive(Deserialize)]
struct Owner {
    login: Option<String>,
}

/// `None` if GitHub says that the App is not installed for `owner`.
pub fn installed_repos(
    home_page: &str,
    owner: &str,
    access: &Access,
) -> Result<Option<Vec<InstalledRepo>>> {
    let Credential::App { id, key_file } = &access.credential else {
        return Err(ForgeError::Credential(format!("no GitHub App is set up for {home_page}")));
    };
    let (api, state_dir) = (endpoints(home_page).0, &access.state_dir);
    let app = Client::new(&api, DIALECT, Arc::new(Signer::new(id.trim(), key_file)), state_dir)?;
    let is_the_owners = |it: &Listed| {
        let login = it.account.as_ref().and_then(|account| account.login.as_ref());
        login.is_some_and(|login| login.eq_ignore_ascii_case(owner))
    };
    let all = app.list::<Listed>(&format!("app/installations?{PAGE}"))?;
    let Some(Listed { found, .. }) = all.into_iter().find(is_the_owners) else { return Ok(None) };
    // This token is for every repository, so it can do nothing but list them.
    let path = format!("app/installations/{}/access_tokens", found.id);
    let reply = app.query(&path, &json!({"permissions": {"metadata": "read"}}))?;
    if !reply.is_success() {
        return Err(ForgeError::Credential(format!(
            "App {id} is given no token for {owner} ({}); see that it is not suspended",
            reply.message()
        )));
    }
    let token = Credential::Token(Secret::new(reply.json::<Issued>()?.token));
    let installation = Client::new(&api, DIALECT, token_authoriser(&token)?, state_dir)?;
    installation.list_in(&format!("installation/repositories?{PAGE}"), "repositories").map(Some)
}
