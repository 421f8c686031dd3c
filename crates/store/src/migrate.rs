//! Bringing a store up to this release's format.

use crate::connection::Connection;
use crate::{Store, StoreError};

/// A store's format is the number of these that it has had. A released one is never edited.
pub(crate) const MIGRATIONS: &[&str] = &[include_str!("../migrations/0001_pipeline.sql")];

impl Connection {
    /// 0 before the first migration. One from a newer release is an error.
    pub(crate) fn format(&self) -> Result<usize, StoreError> {
        if !self.has_table("formats")? {
            return Ok(0);
        }
        let rows = self.query("SELECT coalesce(max(format), 0) FROM formats", &[])?;
        known_format(rows.first().map_or(Ok(0), |row| row.int(0))?)
    }

    /// Applies those of `migrations` that come after the first `done`.
    pub(crate) fn migrate(&self, migrations: &[&str], done: usize) -> Result<(), StoreError> {
        self.batch("CREATE TABLE IF NOT EXISTS formats (format BIGINT PRIMARY KEY)")?;
        for (format, sql) in (1..).zip(migrations).skip(done) {
            match self {
                Self::Sqlite(_) => self.batch(sql)?,
                // Text then sorts by its bytes, as in SQLite, whatever the database's locale.
                Self::Postgres(_) => self.batch(&sql.replace(" TEXT", " TEXT COLLATE \"C\""))?,
            }
            self.query("INSERT INTO formats VALUES ($1)", &[i64::into(format)])?;
        }
        Ok(())
    }
}

pub(crate) fn known_format(found: i64) -> Result<usize, StoreError> {
    let known = usize::try_from(found).ok().filter(|found| *found <= MIGRATIONS.len());
    known.ok_or(StoreError::TooNew { found, known: MIGRATIONS.len() as i64 })
}

impl Store {
    pub(crate) fn migrated(mut self) -> Result<Self, StoreError> {
        if self.connection.format()? < MIGRATIONS.len() {
            self.write_in_any_format(|store| {
                // Asked again, since another process may have got here first.
                store.connection.migrate(MIGRATIONS, store.connection.format()?)?;
                let random = match store.connection {
                    Connection::Sqlite(_) => "lower(hex(randomblob(16)))",
                    Connection::Postgres(_) => "replace(gen_random_uuid()::text, '-', '')",
                };
                let sql = format!("INSERT INTO settings VALUES ('id', {random})");
                store.connection.batch(&format!("{sql} ON CONFLICT DO NOTHING"))
            })?;
        }
        self.id = self.id_if_still_ours()?;
        Ok(self)
    }

    /// Fails if a newer release has migrated the store, or if it has been moved.
    pub fn id_if_still_ours(&self) -> Result<String, StoreError> {
        let sql = "SELECT max(format), (SELECT value FROM settings WHERE name = 'id'),
                          coalesce((SELECT value FROM settings WHERE name = 'moved to'), '')
                   FROM formats";
        let rows = self.connection.query(sql, &[])?;
        let row = rows.first().ok_or_else(|| StoreError::Unreadable("a missing row".into()))?;
        known_format(row.int(0)?)?;
        match row.text(2)? {
            "" => Ok(row.text(1)?.into()),
            place => Err(StoreError::Moved(place.into())),
        }
    }
}
