//! What each agent has been told, so that it hears each piece of news once.

use std::collections::BTreeSet;
use std::time::Duration;

use driveby_core::{Actor, Finding, State, Timestamp};

use crate::connection::Connection;
use crate::{Store, StoreError, Stored, Transaction};

impl Store {
    /// From now on, a write fails if another writer keeps it waiting for longer.
    pub fn wait_at_most(&self, patience: Duration) -> Result<(), StoreError> {
        match &self.connection {
            Connection::Sqlite(connection) => Ok(connection.busy_timeout(patience)?),
            postgres => postgres.batch(&format!("SET lock_timeout = {}", patience.as_millis())),
        }
    }

    /// In any repo, oldest first.
    pub fn nominated_by(
        &self,
        nominator: &Actor,
        state: State,
    ) -> Result<Vec<Stored<Finding>>, StoreError> {
        let with = [nominator.as_str().into(), state.name().into()];
        self.select("nominator = $1 AND state = $2", &with)
    }

    /// In any repo and state, oldest first.
    pub fn nominated_since(
        &self,
        nominator: &Actor,
        since: Timestamp,
    ) -> Result<Vec<Stored<Finding>>, StoreError> {
        self.select(
            "nominator = $1 AND noticed_at >= $2",
            &[nominator.as_str().into(), since.0.into()],
        )
    }

    /// The keys of the news that `agent` has had.
    pub fn told_to(&self, agent: &Actor) -> Result<BTreeSet<String>, StoreError> {
        let sql = "SELECT news FROM told WHERE agent = $1";
        let rows = self.connection.query(sql, &[agent.as_str().into()])?;
        rows.iter().map(|row| row.text(0).map(Into::into)).collect()
    }
}

impl Transaction<'_> {
    pub fn save_told(&self, agent: &Actor, news: &str) -> Result<(), StoreError> {
        let sql = "INSERT INTO told VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.execute(sql, &[agent.as_str().into(), news.into()])
    }
}
