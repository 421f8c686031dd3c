//! Records as users see them. These shapes are the public JSON.

use driveby_core::{
    Actor, Check, Class, Event, EventKind, Finding, FindingId, Hold, Proposal, RepoPath, Source,
    State, Status, Timestamp, Verdict,
};
use driveby_store::Store;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::intake::paused_nominators;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FindingView {
    pub id: FindingId,
    pub state: State,
    pub class: Option<Class>,
    pub path: RepoPath,
    pub line: u32,
    pub branch: Option<String>,
    pub reason: Option<String>,
    /// What happens next, or the command that moves it on.
    pub next: Option<String>,
    pub claim: String,
    /// The offending text.
    pub text: String,
    pub check: Option<String>,
    pub duplicate_of: Option<FindingId>,
    pub source: Source,
    pub nominators: Vec<Actor>,
    pub repo: String,
    pub noticed_at: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProposalView {
    pub branch: String,
    pub class: Class,
    pub verdict: Verdict,
    pub reviewed: bool,
    pub findings: Vec<FindingId>,
    /// The git directory that holds the branch.
    pub git_dir: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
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

fn rfc3339(Timestamp(seconds): Timestamp) -> String {
    jiff::Timestamp::from_second(seconds).unwrap_or_default().to_string()
}

pub(crate) struct Viewer {
    repos: Vec<driveby_store::Stored<driveby_core::Repository>>,
    paused: Vec<Actor>,
}

impl Viewer {
    pub(crate) fn new(store: &Store) -> Result<Self> {
        Ok(Self { repos: store.repos()?, paused: paused_nominators(store)? })
    }

    pub(crate) fn view(&self, finding: &Finding) -> FindingView {
        let repo = self.repos.iter().find(|repo| repo.id == finding.repo);
        let paused = finding.nominators().all(|nominator| self.paused.contains(nominator));
        let reason = match finding.status {
            Status::New if paused => Some(format!("{} is paused for flooding", finding.nominator)),
            Status::New => Some("over the hourly limit on nominations".into()),
            _ => finding.status.reason(),
        };
        FindingView {
            id: finding.id,
            state: finding.state(),
            class: finding.class,
            path: finding.location.path.clone(),
            line: finding.location.line,
            branch: finding.status.branch().map(Into::into),
            reason: reason.as_deref().map(driveby_spool::redact),
            next: next(finding, paused),
            claim: finding.claim.clone(),
            text: driveby_spool::redact(&finding.location.text),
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

    pub(crate) fn views<'a>(
        &self,
        findings: impl IntoIterator<Item = &'a driveby_store::Stored<Finding>>,
    ) -> Vec<FindingView> {
        findings.into_iter().map(|finding| self.view(finding)).collect()
    }
}

fn next(finding: &Finding, paused: bool) -> Option<String> {
    let id = finding.id;
    let is_builtin = matches!(finding.check, Some(Check::Builtin(_)));
    Some(match &finding.status {
        Status::New if paused => {
            format!("it waits until a person runs `driveby resume {}`", finding.nominator)
        }
        Status::New => format!("it waits its turn; `driveby release {id}` lets it in now"),
        Status::Queued { .. } => "`driveby run --once` takes it up, as the limits allow".into(),
        Status::Opinion { .. } => "nothing will be fixed unless it is nominated with a check that \
                                   fails: --check NAME or --run COMMAND"
            .into(),
        Status::Bounced { advice: Some(advice), .. } => {
            format!("{advice}; or `driveby retry {id}`")
        }
        Status::Bounced { .. } if is_builtin => {
            "if it is a defect all the same, nominate it with --run COMMAND".into()
        }
        Status::Bounced { .. } => {
            format!("mend the check and nominate it again, or `driveby retry {id}`")
        }
        Status::Duplicate { of } => format!("`driveby show {of}` follows the work"),
        Status::Held { hold } => match hold {
            Hold::CannotRun { remedy, .. } => format!("{remedy}; then `driveby retry {id}`"),
            Hold::Sensitive { releasable: true, .. } => format!(
                "read the patch with `driveby show {id}`; `driveby release {id}` approves it"
            ),
            Hold::Sensitive { .. } => {
                format!("it cannot be released: fix it by hand, or `driveby dismiss {id}`")
            }
            Hold::NoFix { .. } => format!("fix it by hand, or `driveby dismiss {id}`"),
            Hold::OutOfAttempts { .. } | Hold::NoVerdict { .. } => {
                format!("`driveby retry {id}` or `driveby dismiss {id}`")
            }
        },
        Status::Refused { .. } if finding.last_attempt.is_none() => {
            "nominate it again, saying only what is wrong".into()
        }
        Status::Refused { .. } => {
            format!("`driveby show {id}` has the details; `driveby retry {id}` tries again")
        }
        Status::Proposed { branch, .. } => {
            format!("`git merge {branch}` lands it; `driveby dismiss {id}` declines it")
        }
        Status::Declined { .. } | Status::Reverted if finding.check.is_some() => {
            format!("it stays out unless a person runs `driveby retry {id}`")
        }
        _ => return None,
    })
}
