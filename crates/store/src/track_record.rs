//! What autonomy is earned and lost by: pull requests, landings, reverts and drills.

use driveby_core::revert::{Landing, Scan};
use driveby_core::{
    Class, Demotion, FindingId, Proposal, ProposalId, Reception, RepoId, Sample, Timestamp,
};
use serde::Deserialize;

use crate::connection::Value;
use crate::sql::{count, json};
use crate::{Store, StoreError, Stored, Transaction};

type Result<T> = std::result::Result<T, StoreError>;

/// What one attempt cost, without its transcript.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Spending {
    pub id: driveby_core::AttemptId,
    pub base: driveby_core::CommitId,
    pub findings: Vec<FindingId>,
    pub tokens: u64,
}

/// So that no question about a class has to read its proposals.
pub(crate) fn columns_of(proposal: &Proposal) -> [(&'static str, Value); 4] {
    let reception = proposal.reception().map(|reception| match reception {
        Reception::Unedited => "unedited",
        Reception::Edited => "edited",
        Reception::Unattended => "unattended",
        Reception::Rejected => "rejected",
    });
    [
        ("class", proposal.class.name().into()),
        ("reception", Value::Text(reception.map(Into::into))),
        ("merged_at", Value::Int(proposal.merge.as_ref().map(|merge| merge.at.0))),
        ("spot_check", Value::Int(proposal.spot_check_turn().map(i64::from))),
    ]
}

impl Store {
    /// The pull requests of every repository that people decided after `since`. No revert would be
    /// seen in one that has been removed, so of its own only those that count against are left.
    pub fn sample(
        &self,
        class: Class,
        since: Option<Timestamp>,
        seasoned_by: Timestamp,
    ) -> Result<Sample> {
        // One that was not merged was decided when its log ended.
        let sql = "SELECT count(CASE WHEN reception = 'unedited' THEN 1 END),
                          count(CASE WHEN reception = 'edited' THEN 1 END),
                          count(CASE WHEN reception = 'rejected' THEN 1 END),
                          count(CASE WHEN merged_at <= $3 AND removals.repo IS NULL THEN 1 END)
                   FROM proposals LEFT JOIN removals ON removals.repo = proposals.repo
                   WHERE class = $1 AND reception IN ('unedited', 'edited', 'rejected')
                     AND (removals.repo IS NULL OR reception <> 'unedited')
                     AND $2 < coalesce(merged_at, (SELECT max(at) FROM events
                         WHERE subject = 'p' || CAST(proposals.id AS TEXT)))";
        let since = since.map_or(i64::MIN, |since| since.0);
        let [merged_unedited, merged_edited, rejected, seasoned] =
            self.counts(sql, &[class.name().into(), since.into(), seasoned_by.0.into()])?;
        Ok(Sample { merged_unedited, merged_edited, rejected, seasoned })
    }

    /// How many merged pull requests had a fix reverted, and how many others have stood long enough.
    pub fn reverted_and_standing(&self, class: Class, seasoned_by: Timestamp) -> Result<[u32; 2]> {
        let sql = "SELECT count(reverted.proposal),
                          count(CASE WHEN reverted.proposal IS NULL AND merged_at <= $2 THEN 1 END)
                   FROM proposals LEFT JOIN
                       (SELECT DISTINCT proposal FROM landings WHERE state = 'reverted') AS reverted
                       ON reverted.proposal = proposals.id
                   WHERE class = $1 AND merged_at IS NOT NULL";
        self.counts(sql, &[class.name().into(), seasoned_by.0.into()])
    }

    pub fn turns_since_spot_check(&self, class: Class) -> Result<u32> {
        let sql = "SELECT count(*) FROM proposals WHERE class = $1 AND spot_check = 0 AND id >
                   (SELECT coalesce(max(id), 0) FROM proposals WHERE class = $1 AND spot_check = 1)";
        self.number(sql, &[class.name().into()]).map(count)
    }

    /// The enrolled repositories in which a pull request that was merged after `since` still stands.
    pub fn repos_in_sample(&self, class: Class, since: Option<Timestamp>) -> Result<Vec<RepoId>> {
        let sql = "SELECT DISTINCT proposals.repo FROM proposals JOIN landings ON proposal = id
                   WHERE class = $1 AND merged_at > $2 AND state <> 'reverted'
                     AND proposals.repo NOT IN (SELECT repo FROM removals) ORDER BY 1";
        let since = since.map_or(i64::MIN, |since| since.0);
        let rows = self.connection.query(sql, &[class.name().into(), since.into()])?;
        rows.iter().map(|row| row.int(0).map(RepoId)).collect()
    }

    pub fn last_demotion(&self, class: Class) -> Result<Option<Demotion>> {
        let sql = "SELECT body FROM demotions WHERE class = $1 ORDER BY at DESC LIMIT 1";
        Ok(self.bodies(sql, &[class.name().into()])?.pop())
    }

    pub fn landing(&self, proposal: ProposalId, finding: FindingId) -> Result<Option<Landing>> {
        let sql = "SELECT body FROM landings WHERE proposal = $1 AND finding = $2";
        Ok(self.bodies(sql, &[proposal.0.into(), finding.0.into()])?.pop())
    }

    /// The reverted ones too.
    pub fn landings(&self, repo: RepoId) -> Result<Vec<Landing>> {
        let sql = "SELECT body FROM landings WHERE repo = $1 ORDER BY proposal, finding";
        self.bodies(sql, &[repo.0.into()])
    }

    pub fn has_unread_landings(&self, repo: RepoId) -> Result<bool> {
        let sql = "SELECT count(*) FROM landings WHERE repo = $1 AND state = 'unread'";
        Ok(self.number(sql, &[repo.0.into()])? > 0)
    }

    pub fn scan(&self, repo: RepoId) -> Result<Option<Scan>> {
        Ok(self.bodies("SELECT body FROM scans WHERE repo = $1", &[repo.0.into()])?.pop())
    }

    pub fn proposals(&self, repo: RepoId) -> Result<Vec<Stored<Proposal>>> {
        self.select("repo = $1", &[repo.0.into()])
    }

    /// Of the attempts that have ended. They are read a few at a time, since transcripts are long.
    pub fn spending(&self, repo: RepoId) -> Result<Vec<Spending>> {
        let sql = "SELECT body FROM attempts WHERE repo = $1 AND running = 0 AND id > $2
                   ORDER BY id LIMIT 100";
        let mut all: Vec<Spending> = Vec::new();
        loop {
            let after = all.last().map_or(0, |last| last.id.0);
            let page = self.bodies(sql, &[repo.0.into(), after.into()])?;
            if page.is_empty() {
                return Ok(all);
            }
            all.extend(page);
        }
    }

    /// A repository may be drilled before it has any finding, so it is known by its identity.
    pub fn drills<T: serde::de::DeserializeOwned>(&self, repo: &str) -> Result<Option<T>> {
        Ok(self.bodies("SELECT body FROM drills WHERE repo = $1", &[repo.into()])?.pop())
    }

    fn counts<const N: usize>(&self, sql: &str, with: &[Value]) -> Result<[u32; N]> {
        let rows = self.connection.query(sql, with)?;
        let row = rows.first().ok_or_else(|| StoreError::Unreadable("a missing row".into()))?;
        let mut counts = [0; N];
        for (column, place) in counts.iter_mut().enumerate() {
            *place = count(row.int(column)?);
        }
        Ok(counts)
    }
}

impl Transaction<'_> {
    /// A landing that is stored as reverted stays as it is.
    pub fn save_landing(&self, landing: &Landing) -> Result<()> {
        let state = match landing {
            Landing { reverted_at: Some(_), .. } => "reverted",
            Landing { trace: None, .. } => "unread",
            _ => "watched",
        };
        let sql = "INSERT INTO landings VALUES ($1, $2, $3, $4, $5)
                   ON CONFLICT (proposal, finding) DO UPDATE SET state = $4, body = $5
                   WHERE landings.state <> 'reverted'";
        let Landing { proposal, finding, repo, .. } = landing;
        let row =
            [proposal.0.into(), finding.0.into(), repo.0.into(), state.into(), json(landing)?];
        self.execute(sql, &row)
    }

    pub fn save_scan(&self, repo: RepoId, scan: &Scan) -> Result<()> {
        let sql = "INSERT INTO scans VALUES ($1, $2) ON CONFLICT (repo) DO UPDATE SET body = $2";
        self.execute(sql, &[repo.0.into(), json(scan)?])
    }

    pub fn demote(&self, demotion: &Demotion) -> Result<()> {
        let row = [demotion.class.name().into(), demotion.at.0.into(), json(demotion)?];
        self.execute("INSERT INTO demotions VALUES ($1, $2, $3)", &row)
    }

    pub fn save_drills(&self, repo: &str, drills: &impl serde::Serialize) -> Result<()> {
        let sql = "INSERT INTO drills VALUES ($1, $2) ON CONFLICT (repo) DO UPDATE SET body = $2";
        self.execute(sql, &[repo.into(), json(drills)?])
    }
}
