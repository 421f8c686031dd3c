//! Records as users see them. These shapes are the public JSON.

mod advice;

use std::collections::HashMap;

use driveby_core::{
    Actor, Cause, Class, Event, EventKind, Finding, FindingId, Hold, Proposal, ProposalId,
    PullRecord, RepoPath, Repository, Source, State, Status, Verdict,
};
use driveby_store::{Store, Stored};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::advice::{next, next_for_a_pull, reason};
use crate::Result;
use crate::intake::paused_nominators;
use crate::issues::{Wait, Waits};
use crate::ledger::now;
use crate::time::rfc3339;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FindingView {
    pub id: FindingId,
    pub state: State,
    pub class: Option<Class>,
    /// Both are `None` until an investigator has found the place.
    pub path: Option<RepoPath>,
    pub line: Option<u32>,
    pub branch: Option<String>,
    /// The address of the issue that it came from, or was filed in.
    pub issue: Option<String>,
    /// The address of its pull request.
    pub pull: Option<String>,
    pub reason: Option<String>,
    /// What happens next, or the command that moves it on.
    pub next: Option<String>,
    pub claim: String,
    /// The offending text.
    pub text: Option<String>,
    pub check: Option<String>,
    /// Whose it is, where it is held for that.
    pub owner: Option<String>,
    pub duplicate_of: Option<FindingId>,
    pub source: Source,
    pub nominators: Vec<Actor>,
    pub repo: String,
    pub noticed_at: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ProposalView {
    pub branch: String,
    /// The address of its pull request.
    pub pull: Option<String>,
    pub class: Class,
    pub verdict: Verdict,
    pub reviewed: bool,
    pub findings: Vec<FindingId>,
    /// The git directory that holds the branch.
    pub git_dir: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct EventView {
    pub at: String,
    pub by: Actor,
    pub kind: EventKind,
    pub detail: String,
}

impl ProposalView {
    pub(crate) fn of(proposal: &Proposal, store: &Store) -> Result<Self> {
        // A batch is reviewed in one go, so any member tells.
        let member = proposal.undecided().next().map(|it| store.finding(it.finding)).transpose()?;
        let proof = member.flatten().and_then(|finding| finding.record.proof);
        Ok(Self {
            reviewed: proof.is_some_and(|proof| proof.review.is_some()),
            branch: proposal.branch.clone(),
            pull: proposal.pull.as_ref().and_then(|pull| Some(pull.link.as_ref()?.url.clone())),
            class: proposal.class,
            verdict: proposal.verdict,
            findings: proposal.undecided().map(|member| member.finding).collect(),
            git_dir: proposal.git_dir.display().to_string(),
        })
    }
}

impl From<Event> for EventView {
    fn from(Event { at, by, kind, detail }: Event) -> Self {
        Self { at: rfc3339(at), by, kind, detail }
    }
}

pub(crate) struct Viewer<'a> {
    store: &'a Store,
    repos: Vec<Stored<Repository>>,
    paused: Vec<Actor>,
    waits: Waits,
}

impl<'a> Viewer<'a> {
    pub(crate) fn new(store: &'a Store) -> Result<Self> {
        let repos = store.repos()?;
        let waits = Waits::read(store, &repos)?;
        Ok(Self { store, repos, paused: paused_nominators(store)?, waits })
    }

    pub(crate) fn waits_for_a_glance(&self, finding: &Finding) -> bool {
        self.waits.of(finding).is_some_and(|wait| wait.reason.is_some())
    }

    pub(crate) fn view(&self, finding: &Finding) -> Result<FindingView> {
        Ok(self.view_with(finding, &self.pulls_of([finding])?))
    }

    fn pulls_of<'f>(
        &self,
        findings: impl IntoIterator<Item = &'f Finding>,
    ) -> Result<HashMap<ProposalId, PullRecord>> {
        let ids: Vec<_> = findings.into_iter().filter_map(proposal_of).collect();
        let proposals = self.store.these_proposals(&ids)?.into_iter();
        Ok(proposals.filter_map(|it| Some((it.id, it.record.pull?))).collect())
    }

    fn view_with(&self, finding: &Finding, pulls: &HashMap<ProposalId, PullRecord>) -> FindingView {
        let repo = self.repos.iter().find(|repo| repo.id == finding.repo);
        let paused = finding.nominators().all(|by| self.paused.contains(&by.account()));
        let pull = proposal_of(finding).and_then(|id| pulls.get(&id));
        let url = pull.as_ref().and_then(|pull| Some(pull.link.as_ref()?.url.clone()));
        let lock = repo
            .filter(|_| finding.state() == State::Queued)
            .and_then(|repo| repo.lock_on(finding, now()));
        let (reason, next) = match (self.waits.of(finding), pull) {
            _ if let Some(lock) = lock => (
                Some(lock.reason()),
                Some(format!("`driveby pool unlock {}` lets it go on", lock.surface)),
            ),
            (Some(Wait { reason, next }), _) => (reason.or(finding.status.reason()), Some(next)),
            (_, Some(pull)) if finding.state() == State::Proposed => {
                (pull.waits_for.clone(), Some(next_for_a_pull(finding.id, url.as_deref())))
            }
            _ => (reason(finding, paused), next(finding, paused)),
        };
        FindingView {
            id: finding.id,
            state: finding.state(),
            class: finding.class,
            path: finding.location.as_ref().map(|it| it.path.clone()),
            line: finding.location.as_ref().map(|it| it.line),
            branch: finding.status.branch().map(Into::into),
            issue: finding.issue.as_ref().map(|issue| issue.url.clone()),
            pull: url,
            reason: reason.as_deref().map(driveby_spool::redact),
            next,
            claim: finding.claim.clone(),
            text: finding.location.as_ref().map(|it| driveby_spool::redact(&it.text)),
            owner: match &finding.status {
                Status::Held {
                    hold: Hold::ForAPerson { cause: Cause::Workstream { owner, .. }, .. },
                } => Some(owner.clone()),
                _ => None,
            },
            check: finding.check.as_ref().map(|check| driveby_spool::redact(&check.to_string())),
            duplicate_of: match finding.status {
                Status::Duplicate { of } => Some(of),
                _ => None,
            },
            source: finding.source,
            nominators: finding.nominators().cloned().collect(),
            repo: repo.map(|repo| repo.identity.clone()).unwrap_or_default(),
            noticed_at: rfc3339(finding.noticed_at),
        }
    }

    pub(crate) fn views(&self, findings: &[Stored<Finding>]) -> Result<Vec<FindingView>> {
        let pulls = self.pulls_of(findings.iter().map(|it| &it.record))?;
        Ok(findings.iter().map(|finding| self.view_with(finding, &pulls)).collect())
    }
}

fn proposal_of(finding: &Finding) -> Option<ProposalId> {
    match finding.status {
        Status::Proposed { proposal, .. } | Status::Landed { proposal, .. } => Some(proposal),
        _ => None,
    }
}
