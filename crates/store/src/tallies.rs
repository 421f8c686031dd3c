//! What each cluster's lines add up to, and the order of the clusters.

use std::collections::HashMap;

use driveby_core::{Actor, Channel, ClusterId, LineId, RepoId, State, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::connection::{Row, Value};
use crate::sql::{DAY, json, list};
use crate::{Store, StoreError, Transaction};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Figures {
    pub lines: usize,
    pub agents: usize,
    pub last: Timestamp,
    pub heat: i64,
    pub first_line: LineId,
}

/// What decides a cluster's place in a list, beside its heat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    pub cluster: ClusterId,
    pub recurs: bool,
    /// The one that all of its lines came with.
    pub token: Option<String>,
    /// Where it was first heard.
    pub repo: Option<RepoId>,
}

/// The gist of a cluster's record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub muted: bool,
    pub resolved: bool,
    pub promoted: bool,
    pub lacks_a_finding: bool,
    pub finding: Option<(RepoId, State)>,
}

/// `sum` is whatever the caller needs to bring the rest up to date.
pub struct Tallied<T> {
    pub channel: Channel,
    pub standing: Standing,
    pub figures: Figures,
    pub sum: T,
}

type Said = (ClusterId, LineId, Actor, Timestamp);

fn heard_in(repos: &[RepoId], clusters: &[ClusterId]) -> String {
    let (repos, clusters) =
        (list(repos.iter().map(|id| id.0)), list(clusters.iter().map(|id| id.0)));
    format!("repo IN ({repos}) AND cluster IN ({clusters})")
}

fn repo_in(row: &Row, column: usize) -> Result<Option<RepoId>, StoreError> {
    Ok(Some(RepoId(row.int(column)?)).filter(|id| id.0 > 0))
}

impl Store {
    /// Those that recur first, then the hottest.
    pub fn standings(&self, channel: Channel, most: usize) -> Result<Vec<Standing>, StoreError> {
        let sql = "SELECT cluster, recurs, token, repo FROM tallies WHERE channel = $1
                   ORDER BY recurs DESC, heat DESC, cluster LIMIT $2";
        let most = i64::try_from(most).unwrap_or(i64::MAX);
        let read = |row: &Row| {
            Ok(Standing {
                cluster: ClusterId(row.int(0)?),
                recurs: row.int(1)? != 0,
                token: Some(row.text(2)?).filter(|it| !it.is_empty()).map(Into::into),
                repo: repo_in(row, 3)?,
            })
        };
        self.connection
            .query(sql, &[channel.name().into(), most.into()])?
            .iter()
            .map(read)
            .collect()
    }

    /// Of every cluster that has a record.
    pub fn marks(&self) -> Result<HashMap<ClusterId, Marks>, StoreError> {
        let sql = "SELECT c.id, muted, resolved, promoted, lacks_a_finding,
                          coalesce(repo, 0), coalesce(state, '')
                   FROM clusters c LEFT JOIN findings f ON f.id = c.finding";
        let read = |row: &Row| {
            let marks = Marks {
                muted: row.int(1)? != 0,
                resolved: row.int(2)? != 0,
                promoted: row.int(3)? != 0,
                lacks_a_finding: row.int(4)? != 0,
                finding: repo_in(row, 5)?.zip(State::named(row.text(6)?)),
            };
            Ok((ClusterId(row.int(0)?), marks))
        };
        self.connection.query(sql, &[])?.iter().map(read).collect()
    }

    /// Of those that have lines.
    pub fn figures(&self, of: &[ClusterId]) -> Result<HashMap<ClusterId, Figures>, StoreError> {
        let read = |row: &Row| {
            let figures = Figures {
                lines: row.int(1)? as usize,
                agents: row.int(2)? as usize,
                last: Timestamp(row.int(3)?),
                heat: row.int(4)?,
                first_line: LineId(row.int(5)?),
            };
            Ok((ClusterId(row.int(0)?), figures))
        };
        self.tally_rows("lines, agents, last_at, heat, first_line", of)?.iter().map(read).collect()
    }

    /// The first line and the [`Tallied::sum`] of those that have lines.
    pub fn tallies<T: DeserializeOwned>(
        &self,
        of: &[ClusterId],
    ) -> Result<HashMap<ClusterId, (LineId, T)>, StoreError> {
        let read = |row: &Row| {
            Ok((ClusterId(row.int(0)?), (LineId(row.int(1)?), serde_json::from_str(row.text(2)?)?)))
        };
        self.tally_rows("first_line, body", of)?.iter().map(read).collect()
    }

    fn tally_rows(&self, columns: &str, of: &[ClusterId]) -> Result<Vec<Row>, StoreError> {
        let ids = list(of.iter().map(|id| id.0));
        let sql = format!("SELECT cluster, {columns} FROM tallies WHERE cluster IN ({ids})");
        self.connection.query(&sql, &[])
    }

    /// Who said each line of these clusters, and when.
    pub fn mentions(&self, of: &[ClusterId]) -> Result<Vec<Said>, StoreError> {
        let ids = list(of.iter().map(|id| id.0));
        self.mentions_where(&format!("cluster IN ({ids}) ORDER BY cluster, at, id"))
    }

    /// As [`Store::mentions`], of the lines that were heard in `repos`.
    pub fn mentions_in(&self, repos: &[RepoId], of: &[ClusterId]) -> Result<Vec<Said>, StoreError> {
        self.mentions_where(&format!("{} ORDER BY repo, cluster, at, id", heard_in(repos, of)))
    }

    /// How many lines of each cluster were heard in `repos`, if any were.
    pub fn counts_in(
        &self,
        repos: &[RepoId],
        of: &[ClusterId],
    ) -> Result<HashMap<ClusterId, usize>, StoreError> {
        let sql = format!(
            "SELECT cluster, count(*) FROM lines WHERE cluster IS NOT NULL AND {}
             GROUP BY repo, cluster",
            heard_in(repos, of)
        );
        let mut counts = HashMap::new();
        for row in self.connection.query(&sql, &[])? {
            *counts.entry(ClusterId(row.int(0)?)).or_default() += row.int(1)? as usize;
        }
        Ok(counts)
    }

    fn mentions_where(&self, rest: &str) -> Result<Vec<Said>, StoreError> {
        let sql = format!(
            "SELECT cluster, id, agent, at FROM lines WHERE cluster IS NOT NULL AND {rest}"
        );
        let read = |row: &Row| {
            let agent = Actor::deserialize(serde_json::Value::from(row.text(2)?))?;
            Ok((ClusterId(row.int(0)?), LineId(row.int(1)?), agent, Timestamp(row.int(3)?)))
        };
        self.connection.query(&sql, &[])?.iter().map(read).collect()
    }

    /// From the lines themselves. It is 0 if there are none.
    pub fn lowest_line_of(&self, cluster: ClusterId) -> Result<LineId, StoreError> {
        // Given the bare column, PostgreSQL may walk all lines by id.
        let sql = "SELECT coalesce(min(id + 0), 0) FROM lines WHERE cluster = $1";
        self.number(sql, &[cluster.0.into()]).map(LineId)
    }

    /// The start of each day, in UTC, on which the cluster was heard of, and how often it was.
    pub fn lines_per_day(
        &self,
        cluster: ClusterId,
        since: Timestamp,
    ) -> Result<Vec<(Timestamp, u64)>, StoreError> {
        let sql = format!(
            "SELECT at / {DAY}, count(*) FROM lines WHERE cluster = $1 AND at >= $2
             GROUP BY 1 ORDER BY 1"
        );
        let read = |row: &Row| Ok((Timestamp(row.int(0)? * DAY), row.int(1)?.unsigned_abs()));
        self.connection.query(&sql, &[cluster.0.into(), since.0.into()])?.iter().map(read).collect()
    }

    /// The cap on a token's sessions with which the tallies were made, or 0.
    pub fn spread_cap(&self) -> Result<i64, StoreError> {
        self.counter("spread cap")
    }
}

impl Transaction<'_> {
    /// Puts `new` in the place of the tallies of `old`, as part of the clusters' next revision.
    pub fn replace_tallies<T: Serialize>(
        &self,
        old: &[ClusterId],
        new: &[Tallied<T>],
    ) -> Result<(), StoreError> {
        let ids = list(old.iter().map(|id| id.0));
        self.execute(&format!("DELETE FROM tallies WHERE cluster IN ({ids})"), &[])?;
        let revision = self.clusters_revision()? + 1;
        let row = |Tallied { channel, standing, figures, sum }: &Tallied<T>| {
            Ok([
                standing.cluster.0.into(),
                channel.name().into(),
                i64::from(standing.recurs).into(),
                figures.heat.into(),
                standing.token.as_deref().unwrap_or_default().into(),
                standing.repo.map_or(0, |id| id.0).into(),
                figures.first_line.0.into(),
                (figures.lines as i64).into(),
                (figures.agents as i64).into(),
                figures.last.0.into(),
                revision.into(),
                json(sum)?,
            ])
        };
        let rows: Result<Vec<[Value; 12]>, StoreError> = new.iter().map(row).collect();
        self.insert_rows("tallies", rows?, "").map(drop)
    }

    pub fn save_spread_cap(&self, cap: usize) -> Result<(), StoreError> {
        self.set_counter("spread cap", cap as i64)
    }
}
