//! The store, on SQLite and PostgreSQL. A record changes only by compare-and-swap, in one
//! transaction with the event that says why.

mod connection;
mod migrate;
mod queries;
mod record;

use std::path::Path;

use connection::Connection;
pub use record::{Record, Stored};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the store failed: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the store failed: {0:?}")]
    Postgres(#[from] postgres::Error),
    #[error("the store holds a record that cannot be read: {0}")]
    Unreadable(String),
    #[error("{0} was changed by another process")]
    Conflict(String),
    #[error("the store has format {found}, and this release reads up to {known}")]
    TooNew { found: i64, known: i64 },
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

pub struct Store {
    connection: Connection,
}

/// The right to write, which exists only inside [`Store::write`]. It can read too.
pub struct Transaction<'a> {
    store: &'a Store,
}

impl Store {
    pub fn sqlite(file: &Path) -> Result<Self, StoreError> {
        Self { connection: Connection::sqlite(file)? }.migrated()
    }

    pub fn postgres(url: &str) -> Result<Self, StoreError> {
        Self { connection: Connection::postgres(url)? }.migrated()
    }

    /// Runs `work` as the only writer, and keeps all that it wrote or nothing.
    pub fn write<T, E: From<StoreError>>(
        &self,
        work: impl FnOnce(&Transaction<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        self.connection.begin_write()?;
        let result = work(&Transaction { store: self })
            .and_then(|value| Ok(self.connection.batch("COMMIT").map(|()| value)?));
        if result.is_err() {
            // The first error is the one worth reporting, and it may have rolled back already.
            let _ = self.connection.batch("ROLLBACK");
        }
        result
    }
}

impl std::ops::Deref for Transaction<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}
