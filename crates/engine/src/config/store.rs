//! `[store]`: where the store is, if not in a file.

use std::fmt;

use driveby_store::DatabaseUrl;
use serde::Deserialize;

use super::values::Script;
use crate::{Code, Error, Result};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StoreTable {
    url: Option<String>,
    url_command: Option<Script>,
}

impl StoreTable {
    pub(crate) fn is_set(&self) -> bool {
        self.url.is_some() || self.url_command.is_some()
    }

    pub(crate) fn url(&self) -> Result<Option<DatabaseUrl>> {
        let bad = |message: String| Error::new(Code::BadConfig, message, "see docs/store.md");
        let url = match (&self.url, &self.url_command) {
            (None, None) => return Ok(None),
            (Some(url), None) => url.clone(),
            (None, Some(Script(command))) => driveby_sandbox::run_credential_command(command)
                .map_err(|cause| bad(format!("`url_command` under [store] failed: {cause}")))?,
            (Some(_), Some(_)) => {
                return Err(bad("[store] takes `url` or `url_command`, not both".into()));
            }
        };
        url.parse().map(Some).map_err(|cause| Error::from(cause).about("[store]"))
    }
}

/// Either key may hold a password.
impl fmt::Debug for StoreTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoreTable").finish_non_exhaustive()
    }
}
