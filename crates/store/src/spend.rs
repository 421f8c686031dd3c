//! The tokens that were charged, day by day.

use driveby_core::{RepoId, Timestamp};

use crate::connection::Row;
use crate::{Store, StoreError};

const DAY: i64 = 24 * 3600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DailyCharge {
    /// Its start, in UTC.
    pub day: Timestamp,
    /// `None` for model work that belongs to no repository.
    pub repo: Option<RepoId>,
    pub tokens: u64,
}

impl Store {
    pub fn daily_charges(&self, since: Timestamp) -> Result<Vec<DailyCharge>, StoreError> {
        let charges = |table: &str, column: &str, repo: fn(i64) -> Option<RepoId>| {
            let sql = format!(
                "SELECT started_at / {DAY}, {column}, CAST(sum(tokens) AS BIGINT) FROM {table}
                 WHERE started_at >= $1 GROUP BY 1, 2"
            );
            let read = |row: &Row| {
                let (day, tokens) = (Timestamp(row.int(0)? * DAY), row.int(2)?.unsigned_abs());
                Ok(DailyCharge { day, repo: repo(row.int(1)?), tokens })
            };
            let rows = self.connection.query(&sql, &[since.0.into()])?;
            rows.iter().map(read).collect::<Result<Vec<_>, StoreError>>()
        };
        let of_attempts = charges("attempts", "repo", |id| Some(RepoId(id)))?;
        Ok([of_attempts, charges("side_runs", "id * 0", |_| None)?].concat())
    }
}
