//! The tokens that are charged: to attempts, and to agents' runs that belong to none.

use std::collections::BTreeMap;

use driveby_core::{RepoId, Timestamp};

use crate::connection::{Row, Value};
use crate::sql::DAY;
use crate::{Store, StoreError, Transaction};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DailyCharge {
    /// Its start, in UTC.
    pub day: Timestamp,
    /// `None` for model work that belongs to no repository.
    pub repo: Option<RepoId>,
    pub tokens: u64,
}

impl Store {
    /// Tokens charged since `since`: to `repo`, and to all repos together.
    pub fn tokens_charged(&self, repo: RepoId, since: Timestamp) -> Result<[u64; 2], StoreError> {
        let sql = "SELECT CAST(coalesce(sum(tokens), 0) AS BIGINT) FROM attempts
                   WHERE repo = $1 AND started_at > $2";
        let to_repo = self.number(sql, &[repo.0.into(), since.0.into()])?.unsigned_abs();
        Ok([to_repo, self.tokens_charged_in_all(since)?])
    }

    /// With those of model work that belongs to no repository.
    pub fn tokens_charged_in_all(&self, since: Timestamp) -> Result<u64, StoreError> {
        let sum = |table: &str| {
            let sql = format!(
                "SELECT CAST(coalesce(sum(tokens), 0) AS BIGINT) FROM {table} WHERE started_at > $1"
            );
            self.number(&sql, &[since.0.into()]).map(i64::unsigned_abs)
        };
        Ok(sum("attempts")? + sum("side_runs")?)
    }

    pub fn tokens_by_repo(&self, since: Timestamp) -> Result<BTreeMap<RepoId, u64>, StoreError> {
        let sql = "SELECT repo, CAST(sum(tokens) AS BIGINT) FROM attempts
                   WHERE started_at > $1 GROUP BY repo";
        let rows = self.connection.query(sql, &[since.0.into()])?;
        rows.iter().map(|row| Ok((RepoId(row.int(0)?), row.int(1)?.unsigned_abs()))).collect()
    }

    /// One for each day and repository that was charged at `since` or later, in no order.
    pub fn daily_charges(&self, since: Timestamp) -> Result<Vec<DailyCharge>, StoreError> {
        let sql = format!(
            "SELECT started_at / {DAY}, repo, CAST(sum(tokens) AS BIGINT) FROM attempts
             WHERE started_at >= $1 GROUP BY 1, 2
             UNION ALL
             SELECT started_at / {DAY}, NULL, CAST(sum(tokens) AS BIGINT) FROM side_runs
             WHERE started_at >= $1 GROUP BY 1"
        );
        let read = |row: &Row| {
            Ok(DailyCharge {
                day: Timestamp(row.int(0)? * DAY),
                repo: row.int(1).ok().map(RepoId),
                tokens: row.int(2)?.unsigned_abs(),
            })
        };
        self.connection.query(&sql, &[since.0.into()])?.iter().map(read).collect()
    }
}

impl Transaction<'_> {
    /// Charges all that is reserved for an agent's run outside any attempt, until it reports.
    pub fn begin_side_run(&self, at: Timestamp, tokens: u64) -> Result<i64, StoreError> {
        let id = self.next_id("side_runs")?;
        let sql = "INSERT INTO side_runs VALUES ($1, $2, $3, '')";
        self.execute(sql, &[id.into(), at.0.into(), Value::tokens(tokens)]).map(|()| id)
    }

    pub fn end_side_run(&self, id: i64, tokens: u64, said: &str) -> Result<(), StoreError> {
        let sql = "UPDATE side_runs SET tokens = $2, transcript = $3 WHERE id = $1";
        self.execute(sql, &[id.into(), Value::tokens(tokens), said.into()])
    }
}
