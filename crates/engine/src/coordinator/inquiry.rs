//! Taking a story to a check: the rules, then the triager, then the investigator, then the rules
//! again. An agent's answer can add a hold, and never lift one.

use std::collections::HashMap;

use driveby_attempt::{Fix, InvestigationTask, TriageTask, Work};
use driveby_core::{
    Cause, Concern, Evidence, Finding, FindingId, Hold, Image, Inquiry, Investigation, IssueLink,
    Location, RepoPath, Repository, Role, State, Status, Step, Triage, TriageVerdict,
};
use driveby_forge::ForgeError;
use driveby_gate::{Rule, rules_protecting};
use driveby_store::{Store, Stored, Transaction};
use serde::{Deserialize, Serialize};

use super::Coordinator;
use super::candidates::{for_investigation, for_triage, has_been_linked};
use crate::Result;
use crate::ledger::{advance, carrier, now};
use crate::link::Link;
use crate::pool::is_a_reply_in;
use crate::project::Project;

/// What each candidate that an agent was shown stands for.
pub(crate) type Referents = HashMap<String, Referent>;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Referent {
    Finding(FindingId),
    Issue(IssueLink),
}

fn concerning(concern: Concern, sign: &str) -> (Cause, String) {
    (Cause::Concern(concern), format!("{concern}: {sign}"))
}

impl Coordinator<'_> {
    /// What the rules alone make of a queued story, if they stop it.
    pub(super) fn screen(&self, project: &Project, finding: &Finding) -> Option<Step> {
        let inquiry = finding.inquiry.as_ref()?;
        if let Some(words) = driveby_agent::screen_story(&inquiry.story) {
            let why = format!("it tries to direct the agents: \"{words}\"");
            return Some(Step::Refuse { why, diff: None });
        }
        let paths = finding.paths_at_stake();
        let said = driveby_agent::concerns_in(&inquiry.story, &inquiry.labels).into_iter();
        let mut concerns: Vec<_> = said.map(|(it, words)| (it, format!("\"{words}\""))).collect();
        concerns.extend(inquiry.raised.iter().cloned());
        // A trace names many files in passing, so only where the cause was found counts.
        if let Some(Location { path, .. }) = &finding.location {
            let by_path = rules_protecting(path).filter_map(|rule| match rule {
                Rule::Migration => Some(Concern::Migration),
                Rule::Auth | Rule::Crypto | Rule::Permissions => Some(Concern::Security),
                _ => None,
            });
            concerns.extend(by_path.map(|concern| (concern, format!("the cause is in {path}"))));
        }
        concerns.sort_by_key(|(concern, _)| *concern);
        let said = concerns.iter().map(|(concern, sign)| concerning(*concern, sign));
        let unattended = (finding.awaits_triage() && !self.operator.has(Role::Triager))
            .then(|| (Cause::NoTriager, "no triager is configured".into()));
        let (grave, vague): (Vec<_>, Vec<_>) =
            said.partition(|(cause, _)| *cause != Cause::Concern(Concern::Unclear));
        let causes = grave.into_iter().chain(self.workstreams(project, inquiry, &paths));
        let hold = inquiry.hold_for(causes.chain(vague).chain(unattended))?;
        Some(Step::Hold { hold, output: None })
    }

    /// What keeps a proven patch from going out: a tester's lock, or someone else's domain.
    pub(super) fn objection_to(
        &self,
        repo: &Repository,
        project: &Project,
        finding: &Finding,
        fix: &Fix,
    ) -> Option<Step> {
        let paths: Vec<_> = fix.patch.paths().chain(fix.test.paths()).cloned().collect();
        let foreign = finding
            .inquiry
            .as_ref()
            .and_then(|it| it.hold_for(self.workstreams(project, it, &paths)));
        let locked = repo
            .lock_over(&paths, now())
            .map(|lock| Step::Shelve { why: lock.reason(), patch: fix.patch.clone() });
        foreign.map(|hold| Step::Hold { hold, output: None }).or(locked)
    }

    fn workstreams(
        &self,
        project: &Project,
        inquiry: &Inquiry,
        paths: &[RepoPath],
    ) -> Vec<(Cause, String)> {
        let tables = [&project.config.workstreams, &self.operator.workstreams];
        let claims = tables.into_iter().flat_map(|all| all.active_at(now())).filter_map(|it| {
            let why = format!(
                "it belongs to {}, who owns {}: {}",
                it.owner,
                it.name,
                it.claim_on(inquiry, paths)?
            );
            Some((Cause::Workstream { name: it.name, owner: it.owner }, why))
        });
        claims.collect()
    }

    /// It reads the tracker, so it is not for a transaction.
    pub(super) fn inquire(
        &self,
        link: Option<&Link<'_>>,
        project: &Project,
        finding: &Finding,
    ) -> Result<(Work, Referents)> {
        let inquiry =
            finding.inquiry.as_ref().ok_or_else(|| crate::Error::fault("it has no story"))?;
        let story = inquiry.story.clone();
        if finding.awaits_triage() {
            let (candidates, referents) = for_triage(self.engine, link, finding, &story)?;
            return Ok((
                Work::Triage(TriageTask { finding: finding.id, story, candidates }.into()),
                referents,
            ));
        }
        let (candidates, referents) = for_investigation(self.engine, link, finding, &story)?;
        let checks =
            project.config.checks().map(|(name, it)| (name.into(), it.jobs(name, self.operator).0));
        let task = InvestigationTask {
            finding: finding.id,
            story,
            images: link
                .map(|link| screenshots(link, finding, inquiry))
                .transpose()?
                .unwrap_or_default(),
            checks: checks.collect(),
            timeout: self.operator.job_timeout(),
            candidates,
        };
        Ok((Work::Investigate(task.into()), referents))
    }
}

/// Of the issue, and of those comments that are part of its story.
fn screenshots(link: &Link<'_>, finding: &Finding, inquiry: &Inquiry) -> Result<Vec<Image>> {
    let tracker = link.tracker();
    let issue = match finding.issue.as_ref().map(|issue| tracker.issue(&issue.key)) {
        Some(Ok(Some(issue))) => issue,
        None | Some(Ok(None) | Err(ForgeError::Confidential(_))) => return Ok(Vec::new()),
        Some(Err(error)) => return Err(error.into()),
    };
    let mut comments = Vec::new();
    for comment in tracker.comments(&issue.link.key)? {
        // Anyone could repeat a reply's words, and attach a picture of their own.
        if is_a_reply_in(&inquiry.story, &comment)
            && let Some(author) = &comment.author
            && (comment.author == issue.author || tracker.is_writer(author)?)
        {
            comments.push(comment);
        }
    }
    Ok(tracker.images(&issue, &comments)?.into_iter().filter_map(Image::recognise).collect())
}

pub(super) fn record_triage(
    store: &Transaction<'_>,
    finding: &Stored<Finding>,
    triage: Triage,
    referents: &Referents,
) -> Result<()> {
    let (verdict, reason) = (triage.verdict.clone(), triage.reason.clone());
    let finding = advance(store, finding, Step::Triage(triage.into()))?;
    let step = match verdict {
        TriageVerdict::AutoFix { .. } | TriageVerdict::Investigate => None,
        TriageVerdict::Hold { concern } => hold(&finding, concerning(concern, &reason)),
        TriageVerdict::Duplicate { of } => match referents.get(&of) {
            Some(Referent::Issue(issue)) => Some(Step::LinkToIssue(issue.clone())),
            Some(Referent::Finding(id)) => link_to(store, &finding, *id)?,
            None => None,
        },
    };
    step.map_or(Ok(()), |step| advance(store, &finding, step).map(drop))
}

pub(super) fn record_investigation(
    store: &Transaction<'_>,
    project: &Project,
    finding: &Stored<Finding>,
    investigation: Investigation,
    referents: &Referents,
) -> Result<()> {
    let Investigation { evidence, concern, root_cause, same_cause_as, .. } = investigation.clone();
    let class = match &evidence {
        Evidence::Failing { check, .. } => Some(project.config.class_of(Some(check))),
        Evidence::NoCheck { .. } => None,
    };
    let finding =
        advance(store, finding, Step::Investigate { investigation: investigation.into(), class })?;
    let twin = match same_cause_as.and_then(|id| referents.get(&id)) {
        Some(Referent::Finding(id)) => Some(*id),
        _ => at_the_same_line(store, &finding)?,
    };
    let linked = twin.map(|id| link_to(store, &finding, id)).transpose()?.flatten();
    let held = concern.and_then(|concern| hold(&finding, concerning(concern, &root_cause)));
    let diagnosed = finding.hold_for_a_diagnosis().map(|hold| Step::Hold { hold, output: None });
    held.or(linked).or(diagnosed).map_or(Ok(()), |step| advance(store, &finding, step).map(drop))
}

fn hold(finding: &Finding, cause: (Cause, String)) -> Option<Step> {
    Some(Step::Hold { hold: finding.inquiry.as_ref()?.hold_for([cause])?, output: None })
}

/// `None` if the other has come to nothing meanwhile, or has been linked to this one.
fn link_to(store: &Store, finding: &Finding, other: FindingId) -> Result<Option<Step>> {
    let other = carrier(store, other)?;
    let is_void = matches!(other.state(), State::Bounced | State::Refused | State::Obsolete);
    Ok((other.id != finding.id && !is_void).then_some(Step::Link(other.id)))
}

/// Two investigators who worked at once could not know of each other's result. And a second report
/// must not get past a hold, or a person's no, on the same line.
fn at_the_same_line(store: &Store, finding: &Finding) -> Result<Option<FindingId>> {
    use State::{Declined, Held, Proposed, Queued, Reverted, Working};
    let Some(ours) = &finding.location else { return Ok(None) };
    let was_linked = has_been_linked(store, finding.id)?;
    let stands = |other: &Finding| match &other.status {
        Status::Held { hold } => matches!(hold, Hold::ForAPerson { .. } | Hold::Sensitive { .. }),
        Status::Declined { .. } | Status::Reverted { .. } => !was_linked,
        _ => other.check.is_some(),
    };
    let is_twin = |other: &&Stored<Finding>| {
        let theirs = other.location.as_ref().filter(|_| other.inquiry.is_some() && stands(other));
        other.id != finding.id
            && other.base == finding.base
            && theirs.is_some_and(|it| {
                (&it.path, it.line, &it.text) == (&ours.path, ours.line, &ours.text)
            })
    };
    let others =
        store.findings(finding.repo, &[Queued, Working, Proposed, Held, Declined, Reverted])?;
    Ok(others.iter().find(is_twin).map(|twin| twin.id))
}
