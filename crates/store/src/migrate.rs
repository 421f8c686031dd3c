//! Bringing a store up to this release's format.

use crate::{Store, StoreError};

/// A store's format is the number of these that it has had. A released one is never edited.
const MIGRATIONS: [&str; 1] = [include_str!("../migrations/0001_pipeline.sql")];

impl Store {
    pub(crate) fn migrated(self) -> Result<Self, StoreError> {
        if self.pending_migrations()?.next().is_some() {
            self.write(|store| {
                let connection = &store.connection;
                connection
                    .batch("CREATE TABLE IF NOT EXISTS formats (format BIGINT PRIMARY KEY)")?;
                // Asked again, since another process may have got here first.
                store.pending_migrations()?.try_for_each(|(format, sql)| {
                    connection.batch(sql)?;
                    connection.query("INSERT INTO formats VALUES ($1)", &[format.into()]).map(drop)
                })
            })?;
        }
        Ok(self)
    }

    fn pending_migrations(&self) -> Result<impl Iterator<Item = (i64, &'static str)>, StoreError> {
        let found = match self.connection.has_table("formats")? {
            true => self.number("SELECT coalesce(max(format), 0) FROM formats", &[])?,
            false => 0,
        };
        let known = MIGRATIONS.len() as i64;
        if found > known {
            return Err(StoreError::TooNew { found, known });
        }
        Ok((1..).zip(MIGRATIONS).filter(move |(format, _)| *format > found))
    }
}
