//! Empty databases.

use std::path::PathBuf;

use driveby_store::{Store, StoreError};
use driveby_testkit::Postgres;
use tempfile::TempDir;

pub(crate) enum Database {
    Sqlite { file: PathBuf, _dir: TempDir },
    Postgres { address: String },
}

impl Database {
    pub(crate) fn sqlite() -> Self {
        let dir = tempfile::tempdir().unwrap();
        Self::Sqlite { file: dir.path().join("store.db"), _dir: dir }
    }

    pub(crate) fn postgres() -> Self {
        Self::Postgres { address: Postgres::shared().new_database() }
    }

    pub(crate) fn try_open(&self) -> Result<Store, StoreError> {
        match self {
            Self::Sqlite { file, .. } => Store::sqlite(file),
            Self::Postgres { address } => Store::postgres(&address.parse()?),
        }
    }

    pub(crate) fn open(&self) -> Store {
        self.try_open().unwrap()
    }

    /// Goes behind the store's back.
    pub(crate) fn execute(&self, sql: &str) {
        match self {
            Self::Sqlite { file, .. } => {
                rusqlite::Connection::open(file).unwrap().execute_batch(sql).unwrap();
            }
            Self::Postgres { address } => {
                let mut client = postgres::Client::connect(address, postgres::NoTls).unwrap();
                client.batch_execute(sql).unwrap();
            }
        }
    }
}
