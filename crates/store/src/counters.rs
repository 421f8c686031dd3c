//! Named numbers: the last id of each table, and how far some work has come.

use crate::{Store, StoreError, Transaction};

impl Store {
    pub(crate) fn counter(&self, name: &str) -> Result<i64, StoreError> {
        self.number("SELECT coalesce(max(last), 0) FROM counters WHERE name = $1", &[name.into()])
    }
}

impl Transaction<'_> {
    pub(crate) fn set_counter(&self, name: &str, last: i64) -> Result<(), StoreError> {
        let sql = "INSERT INTO counters VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET last = $2";
        self.execute(sql, &[name.into(), last.into()])
    }

    pub(crate) fn next_id(&self, table: &str) -> Result<i64, StoreError> {
        let sql = "INSERT INTO counters VALUES ($1, 1)
                   ON CONFLICT (name) DO UPDATE SET last = counters.last + 1 RETURNING last";
        self.number(sql, &[table.into()])
    }
}
