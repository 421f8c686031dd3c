//! The audit log as a whole. Writers take turns, so no event ever appears behind a later one.

use driveby_core::{Event, Timestamp};

use crate::connection::Row;
use crate::{Store, StoreError};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Logged {
    pub id: i64,
    /// A record's id as users see it, or what else the event is about.
    pub subject: String,
    pub event: Event,
}

impl Store {
    /// The first `most` with an id above `after` that happened at `since` or later.
    pub fn log_after(
        &self,
        after: i64,
        since: Timestamp,
        most: u32,
    ) -> Result<Vec<Logged>, StoreError> {
        let sql = "SELECT id, subject, body FROM events WHERE id > $1 AND at >= $2
                   ORDER BY id LIMIT $3";
        let read = |row: &Row| {
            let event = serde_json::from_str(row.text(2)?)?;
            Ok(Logged { id: row.int(0)?, subject: row.text(1)?.into(), event })
        };
        let with = [after.into(), since.0.into(), i64::from(most).into()];
        self.connection.query(sql, &with)?.iter().map(read).collect()
    }
}
