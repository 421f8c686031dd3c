//! The tables of insights, their notices, and what a watch remembers.

use driveby_core::insight::{Developer, Insight, Notice, Observation, Outlet, Reaction, Signal};
use driveby_core::{Digest, InsightId, RepoId, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::connection::Value;
use crate::sql::{count, json};
use crate::{Store, StoreError, Transaction};

type Result<T> = std::result::Result<T, StoreError>;

const NOTICES: &str = "SELECT notices.body FROM notices JOIN insights ON insights.id = insight";

/// What a memory holds. Its body is one of the engine's own types.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MemoryKind {
    BranchCache,
    /// The finding that a nomination's id has become.
    Nomination,
    /// What a patrol carries from one run to the next.
    PatrolNotes,
    PatrolRun,
    PluginRun,
    Vantage,
}

fn identity(seen: &Observation) -> Value {
    let signal = seen.signal.to_string();
    Digest::of_parts([&signal, &seen.key].map(String::as_bytes)).as_str().into()
}

/// Clocks differ a little. But one that was far ahead must not spend the budget of all the days until then.
fn within_a_day(now: Timestamp) -> [Value; 2] {
    [now.a_day_before(), now.a_day_after()].map(|at| at.0.into())
}

impl Store {
    pub fn insight(&self, id: InsightId) -> Result<Option<Insight>> {
        Ok(self.bodies("SELECT body FROM insights WHERE id = $1", &[id.0.into()])?.pop())
    }

    /// The one with this observation's signal and key, withdrawn or not.
    pub fn insight_for(&self, repo: RepoId, seen: &Observation) -> Result<Option<Insight>> {
        let sql = "SELECT body FROM insights WHERE repo = $1 AND identity = $2";
        Ok(self.bodies(sql, &[repo.0.into(), identity(seen)])?.pop())
    }

    pub fn insights(&self, repo: RepoId) -> Result<Vec<Insight>> {
        self.bodies("SELECT body FROM insights WHERE repo = $1 ORDER BY id", &[repo.0.into()])
    }

    pub fn standing_insights(&self, repo: RepoId) -> Result<Vec<Insight>> {
        let sql = "SELECT body FROM insights WHERE repo = $1 AND standing = 1 ORDER BY id";
        self.bodies(sql, &[repo.0.into()])
    }

    /// How many findings were drafted from insights within a day of `now`.
    pub fn drafted_around(&self, repo: RepoId, now: Timestamp) -> Result<u32> {
        let sql = "SELECT count(*) FROM insights JOIN findings ON findings.id = finding
                   WHERE insights.repo = $1 AND noticed_at > $2 AND noticed_at < $3";
        let [since, until] = within_a_day(now);
        self.number(sql, &[repo.0.into(), since, until]).map(count)
    }

    pub fn notice(&self, insight: InsightId, developer: &Developer) -> Result<Option<Notice>> {
        let sql = "SELECT body FROM notices WHERE insight = $1 AND developer = $2";
        Ok(self.bodies(sql, &[insight.0.into(), developer.as_str().into()])?.pop())
    }

    pub fn notices_of(&self, insight: InsightId) -> Result<Vec<Notice>> {
        self.bodies("SELECT body FROM notices WHERE insight = $1", &[insight.0.into()])
    }

    /// Of every developer, for withdrawn insights too.
    pub fn notices(&self, repo: RepoId) -> Result<Vec<Notice>> {
        let sql = format!("{NOTICES} WHERE repo = $1 ORDER BY insight, developer");
        self.bodies(&sql, &[repo.0.into()])
    }

    pub fn standing_notices(&self, repo: RepoId, developer: &Developer) -> Result<Vec<Notice>> {
        let sql = format!("{NOTICES} WHERE repo = $1 AND developer = $2 AND standing = 1");
        self.bodies(&sql, &[repo.0.into(), developer.as_str().into()])
    }

    /// For any developer in any repository. It is one look at an index.
    pub fn has_notice_for_a_hook(&self, now: Timestamp) -> Result<bool> {
        let sql = format!("{NOTICES} WHERE hook_from <= $1 AND standing = 1 LIMIT 1");
        Ok(!self.connection.query(&sql, &[now.0.into()])?.is_empty())
    }

    /// Within a day of `now`, in all repositories.
    pub fn raised_around(&self, developer: &Developer, now: Timestamp) -> Result<u32> {
        let sql = "SELECT count(*) FROM notices
                   WHERE developer = $1 AND raised_at > $2 AND raised_at < $3";
        let [since, until] = within_a_day(now);
        self.number(sql, &[developer.as_str().into(), since, until]).map(count)
    }

    /// In all repositories, oldest first.
    pub fn reactions(&self, developer: &Developer) -> Result<Vec<(Signal, Reaction)>> {
        let sql = "SELECT signal, reaction FROM notices JOIN insights ON insights.id = insight
                   WHERE developer = $1 AND reaction IS NOT NULL ORDER BY reacted_at, insight";
        let rows = self.connection.query(sql, &[developer.as_str().into()])?;
        (rows.iter())
            .map(|row| {
                Ok((serde_json::from_str(row.text(0)?)?, serde_json::from_str(row.text(1)?)?))
            })
            .collect()
    }

    /// What a watch has stored under this name.
    pub fn watch_memory<T: DeserializeOwned>(
        &self,
        repo: RepoId,
        kind: MemoryKind,
        name: &str,
    ) -> Result<Option<T>> {
        let sql = "SELECT body FROM watch_memory WHERE kind = $1 AND repo = $2 AND name = $3";
        Ok(self.bodies(sql, &[json(&kind)?, repo.0.into(), name.into()])?.pop())
    }

    pub fn watch_memories<T: DeserializeOwned>(
        &self,
        repo: RepoId,
        kind: MemoryKind,
    ) -> Result<Vec<T>> {
        let sql = "SELECT body FROM watch_memory WHERE kind = $1 AND repo = $2 ORDER BY name";
        self.bodies(sql, &[json(&kind)?, repo.0.into()])
    }
}

impl Transaction<'_> {
    pub fn next_insight(&self) -> Result<InsightId> {
        self.next_id("insights").map(InsightId)
    }

    /// Read it in the same transaction: writers take turns, so no version is needed.
    pub fn save_insight(&self, insight: &Insight) -> Result<()> {
        let sql = "INSERT INTO insights VALUES ($1, $2, $3, $4, $5, $6, $7)
                   ON CONFLICT (id) DO UPDATE SET standing = $5, finding = $6, body = $7";
        let row = [
            insight.id.0.into(),
            insight.repo.0.into(),
            identity(&insight.seen),
            json(&insight.seen.signal)?,
            i64::from(insight.withdrawn_at.is_none()).into(),
            Value::Int(insight.finding.map(|id| id.0)),
            json(insight)?,
        ];
        self.execute(sql, &row)
    }

    /// For one whose key has changed. No other may have the new one.
    pub fn rekey_insight(&self, insight: &Insight) -> Result<()> {
        self.save_insight(insight)?;
        self.set_insight_identity(insight.id, identity(&insight.seen))
    }

    /// Keeps it for the record, and frees its signal and key for another.
    pub fn supersede_insight(&self, id: InsightId) -> Result<()> {
        self.set_insight_identity(id, format!("superseded {id}").as_str().into())
    }

    fn set_insight_identity(&self, id: InsightId, identity: Value) -> Result<()> {
        self.execute("UPDATE insights SET identity = $2 WHERE id = $1", &[id.0.into(), identity])
    }

    pub fn save_notice(&self, notice: &Notice) -> Result<()> {
        let sql = "INSERT INTO notices VALUES ($1, $2, $3, $4, $5, $6, $7)
                   ON CONFLICT (insight, developer) DO UPDATE
                   SET raised_at = $3, hook_from = $4, reaction = $5, reacted_at = $6, body = $7";
        let time = |at: Option<Timestamp>| Value::Int(at.map(|at| at.0));
        let row = [
            notice.insight.0.into(),
            notice.developer.as_str().into(),
            time(notice.raised_at()),
            time(notice.due(Outlet::Hook)),
            notice.reaction().map_or(Ok(Value::Text(None)), |reaction| json(&reaction))?,
            time(notice.reaction.map(|(_, at)| at)),
            json(notice)?,
        ];
        self.execute(sql, &row)
    }

    pub fn remember(
        &self,
        repo: RepoId,
        kind: MemoryKind,
        name: &str,
        memory: &impl Serialize,
    ) -> Result<()> {
        let sql = "INSERT INTO watch_memory VALUES ($1, $2, $3, $4)
                   ON CONFLICT (kind, repo, name) DO UPDATE SET body = $4";
        self.execute(sql, &[json(&kind)?, repo.0.into(), name.into(), json(memory)?])
    }

    pub fn forget(&self, repo: RepoId, kind: MemoryKind, name: &str) -> Result<()> {
        let sql = "DELETE FROM watch_memory WHERE kind = $1 AND repo = $2 AND name = $3";
        self.execute(sql, &[json(&kind)?, repo.0.into(), name.into()])
    }
}
