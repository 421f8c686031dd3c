//! What an attempt is asked to do. All of it can be sent to another machine.

use std::path::PathBuf;
use std::time::Duration;

use driveby_core::{
    Builtin, Candidate, Class, CommitId, FindingId, FixedBy, GatePolicy, Image, Location, Patch,
    Role, Scope, Story,
};
use driveby_sandbox::Job;
use serde::{Deserialize, Serialize};

/// The repository and its rules, as of one commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spec {
    pub git_dir: PathBuf,
    pub base: CommitId,
    pub policy: GatePolicy,
    pub setup: Option<Job>,
    pub verify: Option<Job>,
    /// Reserved for this attempt, over all its agents.
    pub tokens: u64,
    /// How often an agent may try to pass the proof.
    pub rounds: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Work {
    /// Tasks are taken in order until the batches are full. The rest are left out of the report.
    FixBuiltin {
        tasks: Vec<BuiltinTask>,
        batch_size: usize,
        max_batches: usize,
    },
    /// Only asks whether each defect is still there.
    RecheckBuiltin(Vec<BuiltinTask>),
    FixCommand(Box<CommandTask>),
    RecheckCommand(Box<CommandTask>),
    /// Has the agent make another fix in the place of one that was proposed.
    Revise(Box<CommandTask>, Objection),
    Triage(Box<TriageTask>),
    Investigate(Box<InvestigationTask>),
}

impl Work {
    pub fn findings(&self) -> Vec<FindingId> {
        match self {
            Self::FixBuiltin { tasks, .. } | Self::RecheckBuiltin(tasks) => {
                tasks.iter().map(|it| it.task.finding).collect()
            }
            Self::FixCommand(it) | Self::RecheckCommand(it) | Self::Revise(it, _) => {
                vec![it.task.finding]
            }
            Self::Triage(task) => vec![task.finding],
            Self::Investigate(task) => vec![task.finding],
        }
    }

    /// The agents that it uses, where they are configured.
    pub fn roles(&self) -> &'static [Role] {
        match self {
            Self::FixBuiltin { .. } => &[Role::Reviewer],
            Self::FixCommand(_) | Self::Revise(..) => &[Role::Fixer, Role::Reviewer],
            Self::RecheckBuiltin(_) | Self::RecheckCommand(_) => &[],
            Self::Triage(_) => &[Role::Triager],
            Self::Investigate(_) => &[Role::Investigator],
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TriageTask {
    pub finding: FindingId,
    pub story: Story,
    /// The likeliest first, since an agent is shown only so many.
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InvestigationTask {
    pub finding: FindingId,
    pub story: Story,
    pub images: Vec<Image>,
    /// The repository's checks, by name.
    pub checks: Vec<(String, Job)>,
    /// For a command that the investigator writes.
    pub timeout: Duration,
    /// The likeliest first, since an agent is shown only so many.
    pub candidates: Vec<Candidate>,
}

/// What a writer or CI had against a proposed patch. The fixer gets it as quoted data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Objection {
    pub diff: String,
    pub why: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub finding: FindingId,
    pub location: Location,
    /// Whether its check has failed before. If so, a pass means that someone has fixed it.
    pub has_failed: bool,
    pub approved: Option<Approved>,
}

/// A patch that was proved before, and needs no fixer if it still applies.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Approved {
    pub patch: Patch,
    pub fixed_by: FixedBy,
    /// Whether it is a sensitive one that a person has released.
    pub is_released: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuiltinTask {
    pub task: Task,
    pub check: Builtin,
    /// Tasks of different groups never share a batch.
    pub group: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommandTask {
    pub task: Task,
    pub claim: String,
    /// The check's name in the repository's config. A free-form check has none.
    pub name: Option<String>,
    pub check: Job,
    pub fix: Option<Job>,
    pub expected: Class,
    pub scope: Scope,
    pub test: Option<Patch>,
}
