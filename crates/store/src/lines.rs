//! The table of lines, and the queues in which they wait to be clustered and to be distilled.

use driveby_core::{Actor, ClusterId, Judge, Line, LineId, Timestamp};

use crate::connection::{Row, Value};
use crate::hearing::token_of;
use crate::sql::{json, list};
use crate::{Store, StoreError, Transaction};

const LINE_COLUMNS: &str = "id, body, coalesce(cluster, 0), coalesce(pinned, 'null'), shown";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeardLine {
    pub id: LineId,
    pub line: Line,
    /// `None` until it has been clustered.
    pub cluster: Option<ClusterId>,
    pub pinned: Option<Judge>,
    /// Whether the distiller has seen it.
    pub shown: bool,
}

impl HeardLine {
    fn of(row: &Row) -> Result<Self, StoreError> {
        Ok(Self {
            id: LineId(row.int(0)?),
            line: serde_json::from_str(row.text(1)?)?,
            cluster: Some(ClusterId(row.int(2)?)).filter(|id| id.0 > 0),
            pinned: serde_json::from_str(row.text(3)?)?,
            shown: row.int(4)? != 0,
        })
    }
}

fn ids(lines: &[LineId]) -> String {
    list(lines.iter().map(|id| id.0))
}

impl Store {
    fn lines_where(&self, rest: &str, parameters: &[Value]) -> Result<Vec<HeardLine>, StoreError> {
        let sql = format!("SELECT {LINE_COLUMNS} FROM lines WHERE {rest}");
        self.connection.query(&sql, parameters)?.iter().map(HeardLine::of).collect()
    }

    pub fn line(&self, id: LineId) -> Result<Option<HeardLine>, StoreError> {
        Ok(self.lines_where("id = $1", &[id.0.into()])?.pop())
    }

    /// Those of them that exist, oldest first.
    pub fn lines(&self, lines: &[LineId]) -> Result<Vec<HeardLine>, StoreError> {
        self.lines_where(&format!("id IN ({}) ORDER BY id", ids(lines)), &[])
    }

    /// Oldest first.
    pub fn lines_of(&self, cluster: ClusterId) -> Result<Vec<HeardLine>, StoreError> {
        self.lines_since(cluster, Timestamp(i64::MIN))
    }

    pub fn lines_since(
        &self,
        cluster: ClusterId,
        since: Timestamp,
    ) -> Result<Vec<HeardLine>, StoreError> {
        let mut lines =
            self.lines_where("cluster = $1 AND at >= $2", &[cluster.0.into(), since.0.into()])?;
        lines.sort_by_key(|line| line.id);
        Ok(lines)
    }

    /// The `most` that were said last, oldest first.
    pub fn latest_lines_of(
        &self,
        cluster: ClusterId,
        most: u32,
    ) -> Result<Vec<HeardLine>, StoreError> {
        let latest = "cluster = $1 ORDER BY at DESC, id DESC LIMIT $2";
        let mut lines = self.lines_where(latest, &[cluster.0.into(), i64::from(most).into()])?;
        lines.sort_by_key(|line| line.id);
        Ok(lines)
    }

    pub fn first_line_of(&self, cluster: ClusterId) -> Result<Option<HeardLine>, StoreError> {
        let first = "id = (SELECT first_line FROM tallies WHERE cluster = $1)";
        Ok(self.lines_where(first, &[cluster.0.into()])?.pop())
    }

    /// How many lines have ever been stored, and how many wait to be clustered.
    pub fn line_counts(&self) -> Result<(u64, u64), StoreError> {
        let waiting = self.number("SELECT count(*) FROM lines WHERE cluster IS NULL", &[])?;
        Ok((self.last_line()?.0.unsigned_abs(), waiting.unsigned_abs()))
    }

    pub fn last_line(&self) -> Result<LineId, StoreError> {
        self.counter("lines").map(LineId)
    }

    /// The newest that have been clustered, newest first.
    pub fn newest_clustered_lines(&self, most: u32) -> Result<Vec<LineId>, StoreError> {
        let sql = "SELECT id FROM lines WHERE cluster + 0 > 0 ORDER BY id DESC LIMIT $1";
        let rows = self.connection.query(sql, &[i64::from(most).into()])?;
        rows.iter().map(|row| row.int(0).map(LineId)).collect()
    }

    /// The next `most` clustered lines after `after` that were said before `before`.
    pub fn lines_said_before(
        &self,
        before: Timestamp,
        after: LineId,
        most: u32,
    ) -> Result<Vec<LineId>, StoreError> {
        let sql = "SELECT id FROM lines WHERE id > $1 AND at < $2 AND cluster + 0 > 0 ORDER BY id LIMIT $3";
        let with = [after.0.into(), before.0.into(), i64::from(most).into()];
        self.connection.query(sql, &with)?.iter().map(|row| row.int(0).map(LineId)).collect()
    }

    /// How many [`Store::lines_said_before`] would give in all, less any of `spared`.
    pub fn count_lines_said_before(
        &self,
        before: Timestamp,
        spared: &[LineId],
    ) -> Result<u64, StoreError> {
        let sql = format!(
            "SELECT count(*) FROM lines WHERE at < $1 AND cluster + 0 > 0 AND id NOT IN ({})",
            ids(spared)
        );
        self.number(&sql, &[before.0.into()]).map(i64::unsigned_abs)
    }

    /// Those of them that are clustered, oldest first, each with its vector in base 64 or else "".
    pub fn embedded_lines(&self, lines: &[LineId]) -> Result<Vec<(HeardLine, String)>, StoreError> {
        let sql = format!(
            "SELECT {LINE_COLUMNS}, coalesce(base64, '') FROM lines LEFT JOIN vectors ON line = id
             WHERE id IN ({}) AND cluster + 0 > 0 ORDER BY id",
            ids(lines)
        );
        let rows = self.connection.query(&sql, &[])?;
        rows.iter().map(|row| Ok((HeardLine::of(row)?, row.text(5)?.into()))).collect()
    }

    /// Here and below, the empty token stands for the agents that have none.
    pub fn tokens_with_unclustered_lines(&self) -> Result<Vec<String>, StoreError> {
        self.tokens_in("lines WHERE cluster IS NULL")
    }

    pub fn tokens_with_unconsidered_lines(&self) -> Result<Vec<String>, StoreError> {
        self.tokens_in("unconsidered WHERE 1 = 1")
    }

    /// Hops along an index from each token to the next, however many rows lie between.
    fn tokens_in(&self, rows: &str) -> Result<Vec<String>, StoreError> {
        let sql = format!(
            "WITH RECURSIVE hops (name) AS (
                 SELECT (SELECT token FROM {rows} ORDER BY token LIMIT 1)
                 UNION ALL
                 SELECT (SELECT token FROM {rows} AND token > name ORDER BY token LIMIT 1)
                 FROM hops WHERE name IS NOT NULL
             ) SELECT name FROM hops WHERE name IS NOT NULL"
        );
        self.connection.query(&sql, &[])?.iter().map(|row| row.text(0).map(Into::into)).collect()
    }

    /// The token's oldest that wait to be clustered.
    pub fn unclustered_lines(&self, token: &str, most: u32) -> Result<Vec<HeardLine>, StoreError> {
        // Given `token = $1`, PostgreSQL may walk all lines by id.
        let oldest = "cluster IS NULL AND token >= $1 AND token <= $1 ORDER BY token, id LIMIT $2";
        self.lines_where(oldest, &[token.into(), i64::from(most).into()])
    }

    /// The token's oldest that may yet give the distiller a question.
    pub fn unconsidered_lines(&self, token: &str, most: u32) -> Result<Vec<HeardLine>, StoreError> {
        let sql = "SELECT line FROM unconsidered WHERE token = $1 ORDER BY line LIMIT $2";
        let rows = self.connection.query(sql, &[token.into(), i64::from(most).into()])?;
        self.lines(&rows.iter().map(|row| row.int(0).map(LineId)).collect::<Result<Vec<_>, _>>()?)
    }
}

/// None of these brings the tallies up to date.
impl Transaction<'_> {
    pub fn save_vectors(&self, vectors: &[(LineId, String)]) -> Result<(), StoreError> {
        let rows = vectors.iter().map(|(line, base64)| [line.0.into(), base64.as_str().into()]);
        let replace = "ON CONFLICT (line) DO UPDATE SET base64 = excluded.base64";
        self.insert_rows("vectors", rows, replace).map(drop)
    }

    pub fn place_lines(&self, lines: &[LineId], cluster: ClusterId) -> Result<(), StoreError> {
        self.set_in_lines(lines, "cluster", cluster.0.into())
    }

    pub fn pin_lines(&self, lines: &[LineId], by: Judge) -> Result<(), StoreError> {
        self.set_in_lines(lines, "pinned", json(&by)?)
    }

    pub fn mark_shown(&self, lines: &[LineId]) -> Result<(), StoreError> {
        self.set_in_lines(lines, "shown", 1.into())
    }

    fn set_in_lines(&self, lines: &[LineId], column: &str, to: Value) -> Result<(), StoreError> {
        self.execute(&format!("UPDATE lines SET {column} = $1 WHERE id IN ({})", ids(lines)), &[to])
    }

    /// As if the distiller had seen none of the cluster.
    pub fn mark_unshown(&self, cluster: ClusterId) -> Result<(), StoreError> {
        let sql = "UPDATE lines SET shown = 0 WHERE cluster = $1 AND shown = 1";
        self.execute(sql, &[cluster.0.into()])
    }

    pub fn queue_for_the_distiller(&self, lines: &[(LineId, &Actor)]) -> Result<(), StoreError> {
        let rows = lines.iter().map(|(line, agent)| [token_of(agent).into(), line.0.into()]);
        self.insert_rows("unconsidered", rows, "ON CONFLICT DO NOTHING").map(drop)
    }

    pub fn mark_considered(&self, token: &str, lines: &[LineId]) -> Result<(), StoreError> {
        let sql = format!("DELETE FROM unconsidered WHERE token = $1 AND line IN ({})", ids(lines));
        self.execute(&sql, &[token.into()])
    }

    pub fn remove_lines(&self, lines: &[LineId]) -> Result<(), StoreError> {
        let ids = ids(lines);
        self.execute(&format!("DELETE FROM unconsidered WHERE line IN ({ids})"), &[])?;
        self.execute(&format!("DELETE FROM vectors WHERE line IN ({ids})"), &[])?;
        self.execute(&format!("DELETE FROM lines WHERE id IN ({ids})"), &[])
    }
}
