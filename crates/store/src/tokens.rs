//! The tokens that a server accepts. Only a digest of each secret is kept.

use driveby_core::{Actor, Event, Grant, Timestamp, TokenName};
use serde::{Deserialize, Serialize};

use crate::sql::json;
use crate::{Store, StoreError, Transaction};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IssuedToken {
    pub grant: Grant,
    pub digest: String,
    pub created_at: Timestamp,
    pub created_by: Actor,
}

impl Store {
    /// By name.
    pub fn issued_tokens(&self) -> Result<Vec<IssuedToken>, StoreError> {
        self.bodies("SELECT body FROM tokens ORDER BY name", &[])
    }

    pub fn issued_token(&self, name: &TokenName) -> Result<Option<IssuedToken>, StoreError> {
        Ok(self.bodies("SELECT body FROM tokens WHERE name = $1", &[name.as_str().into()])?.pop())
    }
}

impl Transaction<'_> {
    pub fn issue_token(&self, token: &IssuedToken, event: &Event) -> Result<(), StoreError> {
        let name = &token.grant.name;
        let row = [name.as_str().into(), json(token)?];
        self.connection.query("INSERT INTO tokens VALUES ($1, $2)", &row)?;
        self.log(&subject(name), event)
    }

    pub fn revoke_token(&self, name: &TokenName, event: &Event) -> Result<(), StoreError> {
        self.connection.query("DELETE FROM tokens WHERE name = $1", &[name.as_str().into()])?;
        self.log(&subject(name), event)
    }
}

/// A bare name could pass for the id of a finding.
fn subject(name: &TokenName) -> String {
    format!("token {name}")
}
