//! What the operator says about forges.

use std::collections::BTreeMap;
use std::path::PathBuf;

use driveby_core::ForgeKind;
use driveby_forge::{Credential, ForgeError};
use serde::Deserialize;

use super::environment::token;
use super::values::{Script, some_in_any_case, with_home_expanded};

const TOKEN_VARIABLE: &str = "DRIVEBY_FORGE_TOKEN";

/// `[forges."HOST"]`, by the host in a remote's address.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct Forges(BTreeMap<String, ForgeTable>);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ForgeTable {
    #[serde(deserialize_with = "some_in_any_case")]
    pub kind: Option<ForgeKind>,
    /// The forge's home page, where the remote's address does not show it.
    pub url: Option<String>,
    token_env: Option<String>,
    token_command: Option<Script>,
    app: Option<App>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct App {
    id: AppId,
    key_file: PathBuf,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected the App's id or its client id")]
enum AppId {
    Number(u64),
    Client(String),
}

impl Forges {
    pub(crate) fn names(&self, host: &str) -> bool {
        self.0.keys().any(|name| name.eq_ignore_ascii_case(host))
    }

    /// `identity` is a normalised remote, which begins with its host.
    pub(crate) fn of(&self, identity: &str) -> ForgeTable {
        let host = identity.split('/').next().unwrap_or_default();
        let table = self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(host));
        table.map(|(_, table)| table.clone()).unwrap_or_default()
    }
}

impl ForgeTable {
    pub(crate) fn has_an_app(&self) -> bool {
        self.app.is_some()
    }

    /// What is set for this host comes first, so that one host's token never goes to another.
    pub(crate) fn credential(&self) -> Result<Credential, ForgeError> {
        if let Some(App { id, key_file }) = &self.app {
            let id = match id {
                AppId::Number(number) => number.to_string(),
                AppId::Client(text) => text.trim().into(),
            };
            return Ok(Credential::App { id, key_file: with_home_expanded(key_file) });
        }
        let name = self.token_env.as_deref().unwrap_or(TOKEN_VARIABLE);
        token("forge", self.token_command.as_ref(), name)
    }
}
