//! The records beside findings: repositories, attempts, proposals and pauses.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Actor, Address, AttemptId, Class, CommitId, FindingId, Merge, Mode, Pool, ProposalId,
    PullRecord, RepoId, State, SurfaceLock, Timestamp, Verdict,
};

const WITNESSES: &str = "refs/driveby/proposed/";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Repository {
    pub id: RepoId,
    /// The normalised remote, or else the common git directory.
    pub identity: String,
    /// Git directories of its clones. The engine works in the first that still exists.
    pub clones: Vec<PathBuf>,
    /// Set by `driveby connect`. The engine then works in a clone of its own.
    pub forge: Option<Connection>,
    /// The latest test session.
    pub pool: Option<Pool>,
    pub locks: Vec<SurfaceLock>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Connection {
    pub address: Address,
    /// The git directory of driveby's own clone.
    pub mirror: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    pub id: AttemptId,
    pub repo: RepoId,
    pub base: CommitId,
    pub findings: Vec<FindingId>,
    pub started_at: Timestamp,
    /// What it is charged: all that was reserved for it, until it reports what it spent.
    pub tokens: u64,
    /// What its agents said and did, redacted.
    pub transcript: String,
    pub status: AttemptStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum AttemptStatus {
    Running,
    Finished,
    /// The machine failed, not the fix.
    Faulted {
        why: String,
    },
}

/// A branch and the findings that it fixes. It gains no member, and only a pull request is ever
/// rewritten.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    pub id: ProposalId,
    pub repo: RepoId,
    /// The clone that holds the branch.
    pub git_dir: PathBuf,
    pub branch: String,
    pub base: CommitId,
    pub head: CommitId,
    pub class: Class,
    pub verdict: Verdict,
    pub members: Vec<Member>,
    /// That of its class when it was made.
    pub mode: Mode,
    /// `None` for a local branch.
    pub pull: Option<PullRecord>,
    pub merge: Option<Merge>,
    pub status: ProposalStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Member {
    pub finding: FindingId,
    pub commit: CommitId,
    /// A line of the commit's message, which survives a rebase and most squashes.
    pub marker: String,
    /// The state in which the finding left the proposal.
    pub outcome: Option<State>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ProposalStatus {
    /// The intent to make the branch is stored; the branch may or may not exist yet.
    Opening,
    Open,
    Closed,
}

impl Proposal {
    pub fn branch_ref(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    /// Made together with the branch. Where it stands alone, a person has deleted the branch.
    pub fn witness_ref(&self) -> String {
        Self::witness_of(&self.branch)
    }

    /// Not simply `refs/BRANCH`, which git would confuse with the branch.
    pub fn witness_of(branch: &str) -> String {
        format!("{WITNESSES}{branch}")
    }

    pub fn undecided(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.outcome.is_none())
    }
}

/// `driveby pause`: nothing is attempted or written until a person resumes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Pause {
    pub by: Actor,
    pub at: Timestamp,
}

/// A nominator who has flooded. Their findings wait until a person resumes them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Flood {
    pub nominator: Actor,
    pub paused_at: Timestamp,
    /// Whether the engine has told the operator.
    pub reported: bool,
    /// The newest finding when they were resumed. Only later ones count towards another flood.
    pub resumed_after: Option<FindingId>,
}

impl Flood {
    pub fn is_paused(&self) -> bool {
        self.resumed_after.is_none()
    }
}
