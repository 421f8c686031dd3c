//! The tables of lines and their clusters.

use driveby_core::{
    Channel, Cluster, ClusterId, Event, Finding, FindingId, Judge, Line, LineId, RepoId, Timestamp,
};

use crate::connection::{Row, Value};
use crate::record::json;
use crate::{Record, Store, StoreError, Stored, Transaction};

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

impl Record for Cluster {
    const TABLE: &'static str = "clusters";

    fn id(&self) -> (i64, String) {
        (self.id.0, self.id.to_string())
    }

    fn columns(&self) -> Vec<(&'static str, Value)> {
        vec![("finding", Value::Int(self.finding().map(|id| id.0)))]
    }
}

impl Store {
    fn lines_where(&self, rest: &str, parameters: &[Value]) -> Result<Vec<HeardLine>, StoreError> {
        let sql = format!("SELECT {LINE_COLUMNS} FROM lines WHERE {rest}");
        self.connection.query(&sql, parameters)?.iter().map(HeardLine::of).collect()
    }

    pub fn line(&self, id: LineId) -> Result<Option<HeardLine>, StoreError> {
        Ok(self.lines_where("id = $1", &[id.0.into()])?.pop())
    }

    /// Oldest first.
    pub fn lines_of(&self, cluster: ClusterId) -> Result<Vec<HeardLine>, StoreError> {
        self.lines_where("cluster = $1 ORDER BY id", &[cluster.0.into()])
    }

    pub fn first_line_of(&self, cluster: ClusterId) -> Result<Option<HeardLine>, StoreError> {
        let first = "id = (SELECT min(id) FROM lines WHERE cluster = $1)";
        Ok(self.lines_where(first, &[cluster.0.into()])?.pop())
    }

    /// The oldest that wait to be clustered.
    pub fn unclustered_lines(&self, most: u32) -> Result<Vec<HeardLine>, StoreError> {
        self.lines_where("cluster IS NULL ORDER BY id LIMIT $1", &[i64::from(most).into()])
    }

    pub fn lines_since(
        &self,
        cluster: ClusterId,
        since: Timestamp,
    ) -> Result<Vec<HeardLine>, StoreError> {
        self.lines_where(
            "cluster = $1 AND at >= $2 ORDER BY id",
            &[cluster.0.into(), since.0.into()],
        )
    }

    /// Up to this line, the distiller has been asked all that was due.
    pub fn lines_considered(&self) -> Result<LineId, StoreError> {
        self.counter("lines considered").map(LineId)
    }

    /// The next `most` clustered lines after `after`, each with its vector in base 64.
    pub fn embedded_lines(
        &self,
        after: LineId,
        most: u32,
    ) -> Result<Vec<(HeardLine, String)>, StoreError> {
        let sql = format!(
            "SELECT {LINE_COLUMNS}, base64 FROM lines JOIN vectors ON line = id
             WHERE id > $1 ORDER BY id LIMIT $2"
        );
        let rows = self.connection.query(&sql, &[after.0.into(), i64::from(most).into()])?;
        rows.iter().map(|row| Ok((HeardLine::of(row)?, row.text(5)?.into()))).collect()
    }

    /// Who said each clustered line, and when.
    pub fn mentions(
        &self,
        channel: Channel,
    ) -> Result<Vec<(ClusterId, String, Timestamp)>, StoreError> {
        let sql = "SELECT cluster, agent, at FROM lines WHERE channel = $1 AND cluster IS NOT NULL";
        let rows = self.connection.query(sql, &[channel.name().into()])?;
        let read =
            |row: &Row| Ok((ClusterId(row.int(0)?), row.text(1)?.into(), Timestamp(row.int(2)?)));
        rows.iter().map(read).collect()
    }

    /// Every cluster that has been promoted or ruled on.
    pub fn clusters(&self) -> Result<Vec<Stored<Cluster>>, StoreError> {
        self.select("1 = 1", &[])
    }

    pub fn cluster(&self, id: ClusterId) -> Result<Option<Stored<Cluster>>, StoreError> {
        Ok(self.select("id = $1", &[id.0.into()])?.pop())
    }

    pub fn cluster_behind(&self, id: FindingId) -> Result<Option<Stored<Cluster>>, StoreError> {
        Ok(self.select("finding = $1", &[id.0.into()])?.pop())
    }

    pub fn clusters_without_a_finding(&self) -> Result<Vec<Stored<Cluster>>, StoreError> {
        self.select("finding IS NULL", &[])
    }

    /// Those of this repository that a cluster stands behind.
    pub fn findings_from_gossip(&self, repo: RepoId) -> Result<Vec<Stored<Finding>>, StoreError> {
        self.select("repo = $1 AND id IN (SELECT finding FROM clusters)", &[repo.0.into()])
    }

    /// Where the cluster's lines are now, which is itself unless it was merged away.
    pub fn heir_of(&self, id: ClusterId) -> Result<ClusterId, StoreError> {
        let sql = "SELECT coalesce(max(heir), $1) FROM cluster_merges WHERE gone = $1";
        self.number(sql, &[id.0.into()]).map(ClusterId)
    }

    /// The highest id that any cluster has had.
    pub fn last_cluster(&self) -> Result<ClusterId, StoreError> {
        self.counter("clusters").map(ClusterId)
    }

    /// Grows with every change to the clusters, so a copy in memory can tell that it is behind.
    pub fn clusters_revision(&self) -> Result<i64, StoreError> {
        self.counter("clusters revision")
    }

    fn counter(&self, name: &str) -> Result<i64, StoreError> {
        self.number("SELECT coalesce(max(last), 0) FROM counters WHERE name = $1", &[name.into()])
    }
}

impl Transaction<'_> {
    pub fn save_vector(&self, line: LineId, base64: &str) -> Result<(), StoreError> {
        let sql =
            "INSERT INTO vectors VALUES ($1, $2) ON CONFLICT (line) DO UPDATE SET base64 = $2";
        self.execute(sql, &[line.0.into(), base64.into()])
    }

    pub fn place_line(&self, line: LineId, cluster: ClusterId) -> Result<(), StoreError> {
        self.execute(
            "UPDATE lines SET cluster = $2 WHERE id = $1",
            &[line.0.into(), cluster.0.into()],
        )
    }

    pub fn pin_line(&self, line: LineId, by: Judge) -> Result<(), StoreError> {
        self.execute("UPDATE lines SET pinned = $2 WHERE id = $1", &[line.0.into(), json(&by)?])
    }

    pub fn mark_shown(&self, line: LineId) -> Result<(), StoreError> {
        self.execute("UPDATE lines SET shown = 1 WHERE id = $1", &[line.0.into()])
    }

    /// Moves the lines, and removes the record of `from`, which the caller has read.
    pub fn merge_clusters(&self, from: ClusterId, into: ClusterId) -> Result<(), StoreError> {
        let ids = [from.0.into(), into.0.into()];
        self.execute("UPDATE lines SET cluster = $2 WHERE cluster = $1", &ids)?;
        self.execute("UPDATE cluster_merges SET heir = $2 WHERE heir = $1", &ids)?;
        self.execute("INSERT INTO cluster_merges VALUES ($1, $2)", &ids)?;
        self.execute("DELETE FROM clusters WHERE id = $1", &ids[..1])
    }

    /// Ends each change to the clusters, and gives their new revision.
    pub fn revise_clusters(&self, last: ClusterId) -> Result<i64, StoreError> {
        self.set_counter("clusters", last.0)?;
        self.next_id("clusters revision")
    }

    /// As if the distiller had seen none of the cluster, and `latest` of it had only just come.
    pub fn consider_again(&self, cluster: ClusterId, latest: LineId) -> Result<(), StoreError> {
        self.execute("UPDATE lines SET shown = 0 WHERE cluster = $1", &[cluster.0.into()])?;
        self.save_lines_considered(self.lines_considered()?.min(LineId(latest.0 - 1)))
    }

    pub fn save_lines_considered(&self, last: LineId) -> Result<(), StoreError> {
        self.set_counter("lines considered", last.0)
    }

    fn set_counter(&self, name: &str, last: i64) -> Result<(), StoreError> {
        let sql = "INSERT INTO counters VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET last = $2";
        self.execute(sql, &[name.into(), last.into()])
    }

    /// Its id is the clustering's to give, so the record is made or replaced as need be.
    pub fn save_cluster(&self, cluster: Cluster, event: &Event) -> Result<(), StoreError> {
        match self.cluster(cluster.id)? {
            Some(old) => self.swap(&old, cluster, event).map(drop),
            None => self.insert_as_it_is(cluster, event).map(drop),
        }
    }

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

    pub(crate) fn execute(&self, sql: &str, parameters: &[Value]) -> Result<(), StoreError> {
        self.connection.query(sql, parameters).map(drop)
    }
}
