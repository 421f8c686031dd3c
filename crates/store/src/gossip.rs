//! The clusters' records, and how far they have been followed.

use driveby_core::{Cluster, ClusterId, Event, Finding, FindingId, RepoId, State};

use crate::connection::Value;
use crate::sql::{list, list_of_states};
use crate::{Record, Store, StoreError, Stored, Transaction};

/// How far the clusters and the log had come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub revision: i64,
    pub end_of_log: i64,
}

impl Record for Cluster {
    const TABLE: &'static str = "clusters";

    fn id(&self) -> (i64, String) {
        (self.id.0, self.id.to_string())
    }

    fn columns(&self) -> Vec<(&'static str, Value)> {
        let flag = |is_set: bool| Value::from(i64::from(is_set));
        vec![
            ("finding", Value::Int(self.finding().map(|id| id.0))),
            ("muted", flag(self.muted)),
            ("resolved", flag(self.resolution().is_some())),
            ("promoted", flag(self.promotion.is_some())),
            ("lacks_a_finding", flag(self.lacks_a_finding())),
        ]
    }
}

impl Store {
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

    pub fn these_clusters(&self, ids: &[ClusterId]) -> Result<Vec<Stored<Cluster>>, StoreError> {
        self.select(&format!("id IN ({})", list(ids.iter().map(|id| id.0))), &[])
    }

    /// Those that are promoted and not muted, and were changed after this place in the log.
    pub fn clusters_without_a_finding(
        &self,
        place_in_log: i64,
    ) -> Result<Vec<Stored<Cluster>>, StoreError> {
        let changed =
            "EXISTS (SELECT 1 FROM events WHERE subject = 'c' || clusters.id AND id > $1)";
        let condition = format!("finding IS NULL AND lacks_a_finding = 1 AND {changed}");
        self.select(&condition, &[place_in_log.into()])
    }

    /// Those with a finding that something since then may have resolved or reopened.
    pub fn clusters_to_follow(&self, since: Moment) -> Result<Vec<Stored<Cluster>>, StoreError> {
        let numbers = |sql: &str, with: i64| -> Result<Vec<i64>, StoreError> {
            self.connection.query(sql, &[with.into()])?.iter().map(|row| row.int(0)).collect()
        };
        let heard_again = "SELECT id FROM tallies CROSS JOIN clusters
                           WHERE revision > $1 AND id = cluster AND resolved = 1";
        let mut ids = numbers(heard_again, since.revision)?;
        if self.end_of_log()? != since.end_of_log {
            // A duplicate's fate is another finding's, and an obsolete one may wait for a clone.
            let logged = "SELECT c.id FROM events e CROSS JOIN clusters c
                          WHERE e.id > $1 AND c.finding = e.finding
                          UNION SELECT c.id FROM clusters c CROSS JOIN findings f
                          WHERE f.id = c.finding
                          AND (state = 'duplicate' OR (state = 'obsolete' AND resolved = 0))";
            ids.extend(numbers(logged, since.end_of_log)?);
            let sql = "SELECT subject FROM events WHERE id > $1 AND subject || '' LIKE 'c%'";
            for row in self.connection.query(sql, &[since.end_of_log.into()])? {
                ids.extend(row.text(0)?.parse().ok().map(|ClusterId(id)| id));
            }
        }
        self.select(&format!("id IN ({}) AND finding + 0 > 0", list(ids)), &[])
    }

    pub fn moment(&self) -> Result<Moment, StoreError> {
        Ok(Moment { revision: self.clusters_revision()?, end_of_log: self.end_of_log()? })
    }

    /// Up to then, every cluster's outcome has been followed.
    pub fn last_followed(&self) -> Result<Moment, StoreError> {
        let revision = self.counter("revision followed")?;
        Ok(Moment { revision, end_of_log: self.counter("log followed")? })
    }

    /// Those of this repository, in these states, that a cluster stands behind.
    pub fn findings_from_gossip(
        &self,
        repo: RepoId,
        states: &[State],
    ) -> Result<Vec<Stored<Finding>>, StoreError> {
        let states = list_of_states(states);
        let is_behind = "EXISTS (SELECT 1 FROM clusters WHERE finding = findings.id)";
        self.select(&format!("repo = $1 AND state IN ({states}) AND {is_behind}"), &[repo.0.into()])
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
}

impl Transaction<'_> {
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

    pub fn save_last_followed(&self, moment: Moment) -> Result<(), StoreError> {
        self.set_counter("revision followed", moment.revision)?;
        self.set_counter("log followed", moment.end_of_log)
    }

    /// Its id is the clustering's to give, so the record is made or replaced as need be.
    pub fn save_cluster(&self, cluster: Cluster, event: &Event) -> Result<(), StoreError> {
        match self.cluster(cluster.id)? {
            Some(old) => self.swap(&old, cluster, event).map(drop),
            None => self.insert_as_it_is(cluster, event).map(drop),
        }
    }
}
