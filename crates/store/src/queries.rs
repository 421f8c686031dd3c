//! Questions about repositories, findings, attempts, proposals and the log.
//! Lists come oldest first.

use driveby_core::{
    Actor, Attempt, AttemptId, Breaker, Digest, Event, EventKind, Finding, FindingId, Flood, Pause,
    Proposal, ProposalId, RepoId, Repository, State, Timestamp,
};

use crate::sql::{count, list_of_states};
use crate::{Store, StoreError, Stored};

type Found<T> = Result<Vec<Stored<T>>, StoreError>;

impl Store {
    pub fn repos(&self) -> Found<Repository> {
        self.select("1 = 1", &[])
    }

    /// Quicker than [`Store::repos`].
    pub fn repo_identities(&self) -> Result<Vec<(RepoId, String)>, StoreError> {
        let rows = self.connection.query("SELECT id, identity FROM repos ORDER BY id", &[])?;
        rows.iter().map(|row| Ok((RepoId(row.int(0)?), row.text(1)?.into()))).collect()
    }

    pub fn repo(&self, id: RepoId) -> Result<Option<Stored<Repository>>, StoreError> {
        Ok(self.select("id = $1", &[id.0.into()])?.pop())
    }

    pub fn repo_known_as(&self, identity: &str) -> Result<Option<Stored<Repository>>, StoreError> {
        Ok(self.select("identity = $1", &[identity.into()])?.pop())
    }

    pub fn finding(&self, id: FindingId) -> Result<Option<Stored<Finding>>, StoreError> {
        Ok(self.select("id = $1", &[id.0.into()])?.pop())
    }

    pub fn findings(&self, repo: RepoId, states: &[State]) -> Found<Finding> {
        self.select(
            &format!("repo = $1 AND state IN ({})", list_of_states(states)),
            &[repo.0.into()],
        )
    }

    /// Findings with this [`driveby_core::defect_key`], duplicates aside.
    pub fn findings_of_defect(&self, repo: RepoId, key: &Digest) -> Found<Finding> {
        self.select("repo = $1 AND defect = $2", &[repo.0.into(), key.as_str().into()])
    }

    pub fn duplicates_of(&self, finding: &Finding) -> Found<Finding> {
        let id = finding.id.to_string();
        self.select("repo = $1 AND defect = $2", &[finding.repo.0.into(), id.as_str().into()])
    }

    pub fn newest_finding(&self) -> Result<FindingId, StoreError> {
        self.number("SELECT coalesce(max(id), 0) FROM findings", &[]).map(FindingId)
    }

    /// How many findings newer than `after` this nominator's account has made since `since`, in any repo.
    pub fn nominations_by(
        &self,
        nominator: &Actor,
        since: Timestamp,
        after: Option<FindingId>,
    ) -> Result<u32, StoreError> {
        let after = after.map_or(0, |id| id.0);
        let sql =
            "SELECT count(*) FROM findings WHERE account = $1 AND noticed_at > $2 AND id > $3";
        let with = [nominator.account().as_str().into(), since.0.into(), after.into()];
        self.number(sql, &with).map(count)
    }

    /// How many of the findings of this nominator's account were admitted since `since`, in any repo.
    pub fn admissions_by(&self, nominator: &Actor, since: Timestamp) -> Result<u32, StoreError> {
        let sql = "SELECT count(*) FROM findings WHERE account = $1 AND admitted_at > $2";
        self.number(sql, &[nominator.account().as_str().into(), since.0.into()]).map(count)
    }

    /// How many nominations were admitted to this repo since `since`.
    pub fn admissions_to(&self, repo: RepoId, since: Timestamp) -> Result<u32, StoreError> {
        let sql = "SELECT count(nominator) FROM findings WHERE repo = $1 AND admitted_at > $2";
        self.number(sql, &[repo.0.into(), since.0.into()]).map(count)
    }

    pub fn attempt(&self, id: AttemptId) -> Result<Option<Stored<Attempt>>, StoreError> {
        Ok(self.select("id = $1", &[id.0.into()])?.pop())
    }

    pub fn breaker(&self) -> Result<Option<Breaker>, StoreError> {
        Ok(self.bodies("SELECT body FROM breaker", &[])?.pop())
    }

    pub fn pause(&self) -> Result<Option<Pause>, StoreError> {
        Ok(self.bodies("SELECT body FROM pause", &[])?.pop())
    }

    /// When the write with this marker was sent, if its outcome is not yet known.
    pub fn intent(&self, marker: &str) -> Result<Option<Timestamp>, StoreError> {
        let sql = "SELECT sent_at FROM intents WHERE marker = $1";
        let rows = self.connection.query(sql, &[marker.into()])?;
        rows.first().map(|row| row.int(0).map(Timestamp)).transpose()
    }

    pub fn running_attempts(&self) -> Found<Attempt> {
        self.select("running = 1", &[])
    }

    pub fn proposal(&self, id: ProposalId) -> Result<Option<Stored<Proposal>>, StoreError> {
        Ok(self.select("id = $1", &[id.0.into()])?.pop())
    }

    /// Those that are open or about to be.
    pub fn open_proposals(&self, repo: RepoId) -> Found<Proposal> {
        self.select("repo = $1 AND closed = 0", &[repo.0.into()])
    }

    /// The latest pull requests that ended with none of their fixes wanted.
    pub fn rejected_pulls(&self, repo: RepoId, most: u32) -> Found<Proposal> {
        let latest = "id IN (SELECT id FROM proposals WHERE repo = $1 AND reception = 'rejected'
                             ORDER BY id DESC LIMIT $2)";
        self.select(latest, &[repo.0.into(), i64::from(most).into()])
    }

    pub fn proposals_on_branch(&self, repo: RepoId, branch: &str) -> Found<Proposal> {
        self.select("repo = $1 AND branch = $2", &[repo.0.into(), branch.into()])
    }

    /// A place in the log, for [`Store::findings_changed_after`].
    pub fn end_of_log(&self) -> Result<i64, StoreError> {
        self.number("SELECT coalesce(max(id), 0) FROM events", &[])
    }

    pub fn findings_changed_after(&self, place_in_log: i64) -> Found<Finding> {
        let changed = "id IN (SELECT finding FROM events WHERE id > $1)";
        self.select(changed, &[place_in_log.into()])
    }

    pub fn was_opened_after(&self, id: ProposalId, place_in_log: i64) -> Result<bool, StoreError> {
        let sql = "SELECT body FROM events WHERE subject = $1 AND id > $2";
        let events = self.bodies(sql, &[id.to_string().as_str().into(), place_in_log.into()])?;
        Ok(events.iter().any(|event: &Event| event.kind == EventKind::Proposed))
    }

    pub fn floods(&self) -> Result<Vec<Flood>, StoreError> {
        self.bodies("SELECT body FROM floods ORDER BY nominator", &[])
    }

    /// The log of one record, by the id that users see, or of one nominator.
    pub fn events(&self, subject: &str) -> Result<Vec<Event>, StoreError> {
        self.bodies("SELECT body FROM events WHERE subject = $1 ORDER BY id", &[subject.into()])
    }
}
