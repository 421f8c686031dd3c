//! Which repositories the engine serves.

use driveby_core::{Event, RepoId, Repository, Timestamp};
use serde::{Deserialize, Serialize};

use crate::sql::json;
use crate::{Store, StoreError, Stored, Transaction};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    ByHand,
    /// It left an installation, and comes back with it.
    Uninstalled,
}

/// One account's installation of a GitHub App.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FollowedInstallation {
    /// `HOST/OWNER/*`.
    pub scope: String,
    /// The forge's home page.
    pub url: String,
    pub owner: String,
    pub due_at: Timestamp,
}

impl Store {
    /// All but those that have been removed.
    pub fn enrolled_repos(&self) -> Result<Vec<Stored<Repository>>, StoreError> {
        self.select("id NOT IN (SELECT repo FROM removals)", &[])
    }

    pub fn removal(&self, repo: RepoId) -> Result<Option<Removal>, StoreError> {
        let sql = "SELECT by_hand FROM removals WHERE repo = $1";
        let rows = self.connection.query(sql, &[repo.0.into()])?;
        let by_hand = rows.first().map(|row| row.int(0)).transpose()?;
        Ok(by_hand.map(|it| if it == 0 { Removal::Uninstalled } else { Removal::ByHand }))
    }

    pub fn installations(&self) -> Result<Vec<FollowedInstallation>, StoreError> {
        self.bodies("SELECT body FROM installations ORDER BY scope", &[])
    }
}

impl Transaction<'_> {
    pub fn save_removal(
        &self,
        repo: RepoId,
        removal: Option<Removal>,
        event: &Event,
    ) -> Result<(), StoreError> {
        self.connection.query("DELETE FROM removals WHERE repo = $1", &[repo.0.into()])?;
        if let Some(removal) = removal {
            let row = [repo.0.into(), i64::from(removal == Removal::ByHand).into()];
            self.connection.query("INSERT INTO removals VALUES ($1, $2)", &row)?;
        }
        self.log(&repo.to_string(), event)
    }

    /// With no event, only the time of the next look has changed.
    pub fn save_installation(
        &self,
        installation: &FollowedInstallation,
        event: Option<&Event>,
    ) -> Result<(), StoreError> {
        let sql = "INSERT INTO installations VALUES ($1, $2)
                   ON CONFLICT (scope) DO UPDATE SET body = $2";
        self.connection.query(sql, &[installation.scope.as_str().into(), json(installation)?])?;
        event.map_or(Ok(()), |event| self.log(&installation.scope, event))
    }

    pub fn forget_installation(&self, scope: &str, event: &Event) -> Result<(), StoreError> {
        self.connection.query("DELETE FROM installations WHERE scope = $1", &[scope.into()])?;
        self.log(scope, event)
    }
}
