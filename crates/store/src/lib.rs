//! The store, on SQLite and PostgreSQL. A record changes only by compare-and-swap, in one
//! transaction with the event that says why.

mod address;
mod audit_log;
mod backup;
mod briefing;
mod connection;
mod counters;
mod deliveries;
mod dial;
mod enrolment;
mod error;
mod expiry;
mod gossip;
mod hearing;
mod hearsay;
mod insights;
mod issues;
mod lines;
mod locks;
mod migrate;
mod orders;
mod pages;
mod queries;
mod record;
mod retro;
mod schema;
mod session;
mod spend;
mod sql;
mod tallies;
mod tokens;
mod track_record;
mod transfer;

use std::cell::{Cell, RefCell};
use std::path::Path;

pub use address::DatabaseUrl;
pub use audit_log::Logged;
pub use backup::BACKUP_OPENING;
use connection::Connection;
pub use enrolment::{FollowedInstallation, Removal};
pub use error::StoreError;
pub use expiry::Perishable;
pub use gossip::Moment;
pub use insights::MemoryKind;
pub use lines::HeardLine;
pub use locks::{Held, Locks, TURN_LOCK};
pub use orders::OrderPart;
pub use pages::Page;
pub use record::{Record, Stored};
pub use retro::{QueuedRetro, RetroItem, SessionTally};
pub use spend::DailyCharge;
pub use tallies::{Figures, Marks, Standing, Tallied};
pub use tokens::IssuedToken;
pub use track_record::Spending;
pub use transfer::Contents;

pub struct Store {
    connection: Connection,
    place: String,
    id: String,
    is_writing: Cell<bool>,
    lead: RefCell<Option<[Held; 2]>>,
}

/// The right to write, which exists only inside [`Store::write`]. It can read too.
pub struct Transaction<'a> {
    store: &'a Store,
}

impl Store {
    pub fn sqlite(file: &Path) -> Result<Self, StoreError> {
        Self::on(Connection::sqlite(file)?, file.display().to_string()).migrated()
    }

    pub fn postgres(url: &DatabaseUrl) -> Result<Self, StoreError> {
        Self::on(Connection::postgres(url)?, url.to_string()).migrated()
    }

    fn on(connection: Connection, place: String) -> Self {
        Self { connection, place, id: String::new(), is_writing: false.into(), lead: None.into() }
    }

    /// Its file, or its URL without the password.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// Random, made once, and kept by a move and a restore.
    pub fn id(&self) -> String {
        self.id.clone()
    }

    /// Runs `work` as the only writer, and keeps all that it wrote or nothing.
    pub fn write<T, E: From<StoreError>>(
        &self,
        work: impl FnOnce(&Transaction<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        self.write_in_any_format(|store| {
            store.id_if_still_ours()?;
            work(store)
        })
    }

    fn write_in_any_format<T, E: From<StoreError>>(
        &self,
        work: impl FnOnce(&Transaction<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        // PostgreSQL would take an inner commit for the outer one.
        assert!(!self.is_writing.replace(true), "a write cannot be nested in another");
        let transaction = Transaction { store: self };
        self.connection.begin_write()?;
        let value = work(&transaction)?;
        self.connection.commit()?;
        self.is_writing.set(false);
        Ok(value)
    }
}

/// After an error or a panic, gives up what was written and the other writers' wait.
impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if self.store.is_writing.replace(false) {
            // The first error is the one worth reporting, and it may have rolled back already.
            let _ = self.store.connection.batch("ROLLBACK");
        }
    }
}

impl std::ops::Deref for Transaction<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}
