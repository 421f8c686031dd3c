//! A finding: one defect, who noticed it, and where it stands.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Actor, AttemptId, Cause, Check, Class, CommitId, Digest, FindingId, Inquiry, IssueLink,
    Location, Patch, Proof, ProposalId, RepoId, Timestamp,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Nomination,
    /// It was spooled where anything in a workspace can write, so its nominator is only claimed.
    UntrustedNomination,
    Patrol,
    /// A labelled issue that a writer stands behind.
    Issue,
    /// A tester's issue, taken in by a test session.
    Pool,
    /// A promoted cluster.
    Gossip,
}

impl Source {
    pub fn is_nomination(self) -> bool {
        matches!(self, Self::Nomination | Self::UntrustedNomination)
    }
}

/// Whether people have had their chance to say no, which a file-first fix waits for on a forge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Glance {
    Unasked,
    /// Its issue is being filed, or waits to be seen.
    Asked,
    /// The delay has passed, or a person asked for the work.
    Given,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub id: FindingId,
    pub repo: RepoId,
    pub source: Source,
    pub nominator: Actor,
    /// Those who nominated the same defect later.
    pub seconders: Vec<Actor>,
    pub claim: String,
    /// `None` until an investigator has found one.
    pub location: Option<Location>,
    /// For a finding that began as a story.
    pub inquiry: Option<Box<Inquiry>>,
    /// The branch that it is to be fixed on, where that is not the default one.
    pub base: Option<String>,
    pub check: Option<Check>,
    /// A regression test: applied before every run of the check, and never edited by a fixer.
    pub test: Option<Patch>,
    /// What the check expects, until a patch shows what it is.
    pub class: Option<Class>,
    pub glance: Glance,
    /// The issue that it came from, or was filed in.
    pub issue: Option<IssueLink>,
    pub noticed_at: Timestamp,
    /// When it was let past the hourly limits.
    pub admitted_at: Option<Timestamp>,
    /// The newest commit on which its check is known to fail.
    pub fails_on: Option<CommitId>,
    /// Attempts that ran to a result without a proven fix. Faults are not counted.
    pub failed_attempts: u32,
    pub last_attempt: Option<AttemptId>,
    /// The last output that explains its state, redacted.
    pub output: Option<String>,
    pub proof: Option<Proof>,
    pub status: Status,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum Status {
    New,
    /// `approved` is a proven patch that had to wait: for a person's release, or for an unlock.
    Queued {
        approved: Option<Patch>,
    },
    Working {
        attempt: AttemptId,
        approved: Option<Patch>,
    },
    Opinion {
        why: String,
    },
    Bounced {
        why: String,
        advice: Option<String>,
    },
    Duplicate {
        of: FindingId,
    },
    /// A duplicate of an open issue that is no finding.
    Reported {
        issue: IssueLink,
    },
    Held {
        hold: Hold,
    },
    Refused {
        why: String,
    },
    Proposed {
        proposal: ProposalId,
        branch: String,
    },
    /// `on` is the first head of the default branch that was seen to have the fix.
    Landed {
        proposal: ProposalId,
        branch: String,
        on: CommitId,
    },
    Reverted {
        why: String,
    },
    Declined {
        why: String,
    },
    Obsolete {
        why: String,
    },
}

/// Why a finding waits for a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Hold {
    /// This machine or the repository's set-up lacks something.
    CannotRun {
        why: String,
        remedy: String,
    },
    /// The defect is real, but there is no fix that driveby can make.
    NoFix {
        why: String,
    },
    /// A proven patch that the gate lets through only with approval, if `releasable`.
    Sensitive {
        why: String,
        patch: Patch,
        releasable: bool,
    },
    /// A story that the rules or an agent say is not for a fixer.
    ForAPerson {
        why: String,
        cause: Cause,
    },
    OutOfAttempts {
        why: String,
    },
    /// The reviewer gave no answer that counts, which is never a pass.
    NoVerdict {
        why: String,
    },
}

impl Hold {
    pub fn why(&self) -> &str {
        match self {
            Self::CannotRun { why, .. }
            | Self::NoFix { why }
            | Self::Sensitive { why, .. }
            | Self::ForAPerson { why, .. }
            | Self::OutOfAttempts { why }
            | Self::NoVerdict { why } => why,
        }
    }
}

/// The one state that users see.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    New,
    Queued,
    Working,
    Opinion,
    Bounced,
    Duplicate,
    Held,
    Refused,
    Proposed,
    Landed,
    Reverted,
    Declined,
    Obsolete,
}

impl State {
    pub const ALL: [Self; 13] = [
        Self::New,
        Self::Queued,
        Self::Working,
        Self::Opinion,
        Self::Bounced,
        Self::Duplicate,
        Self::Held,
        Self::Refused,
        Self::Proposed,
        Self::Landed,
        Self::Reverted,
        Self::Declined,
        Self::Obsolete,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Queued => "queued",
            Self::Working => "working",
            Self::Opinion => "opinion",
            Self::Bounced => "bounced",
            Self::Duplicate => "duplicate",
            Self::Held => "held",
            Self::Refused => "refused",
            Self::Proposed => "proposed",
            Self::Landed => "landed",
            Self::Reverted => "reverted",
            Self::Declined => "declined",
            Self::Obsolete => "obsolete",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|state| state.name().eq_ignore_ascii_case(name))
    }

    /// Whether work on it is to come, under way, or waiting for a person.
    pub fn is_unfinished(self) -> bool {
        matches!(self, Self::New | Self::Queued | Self::Working | Self::Held | Self::Proposed)
    }

    /// Whether a story in this state may start afresh from new words.
    pub(crate) fn takes_new_words(self) -> bool {
        use State::*;
        matches!(self, New | Queued | Working | Held | Bounced | Refused | Duplicate)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Status {
    pub fn state(&self) -> State {
        match self {
            Self::New => State::New,
            Self::Queued { .. } => State::Queued,
            Self::Working { .. } => State::Working,
            Self::Opinion { .. } => State::Opinion,
            Self::Bounced { .. } => State::Bounced,
            Self::Duplicate { .. } | Self::Reported { .. } => State::Duplicate,
            Self::Held { .. } => State::Held,
            Self::Refused { .. } => State::Refused,
            Self::Proposed { .. } => State::Proposed,
            Self::Landed { .. } => State::Landed,
            Self::Reverted { .. } => State::Reverted,
            Self::Declined { .. } => State::Declined,
            Self::Obsolete { .. } => State::Obsolete,
        }
    }

    /// Why it is in this state, where the state alone does not say.
    pub fn reason(&self) -> Option<String> {
        match self {
            Self::Opinion { why }
            | Self::Bounced { why, .. }
            | Self::Refused { why }
            | Self::Reverted { why }
            | Self::Declined { why }
            | Self::Obsolete { why } => Some(why.clone()),
            Self::Held { hold } => Some(hold.why().into()),
            Self::Reported { issue } => Some(format!("the same defect as issue {}", issue.key)),
            Self::Duplicate { of } => Some(format!("the same defect as {of}")),
            _ => None,
        }
    }

    pub fn branch(&self) -> Option<&str> {
        match self {
            Self::Proposed { branch, .. } | Self::Landed { branch, .. } => Some(branch),
            _ => None,
        }
    }

    pub fn approved_patch(&self) -> Option<&Patch> {
        match self {
            Self::Queued { approved } | Self::Working { approved, .. } => approved.as_ref(),
            _ => None,
        }
    }
}

/// The part of a finding's identity that neither a rename nor a moved line can change.
pub fn defect_key(check: Option<&Check>, offending_text: &str) -> Digest {
    let (kind, check) = match check {
        None => ("none", String::new()),
        Some(Check::Builtin(builtin)) => ("built-in", builtin.name().into()),
        Some(Check::Named(name)) => ("named", name.clone()),
        Some(Check::FreeForm(run)) => {
            ("free-form", run.split_whitespace().collect::<Vec<_>>().join(" "))
        }
    };
    Digest::of_parts([kind, &check, offending_text].map(str::as_bytes))
}

impl Finding {
    pub fn key(&self) -> Digest {
        defect_key(
            self.check.as_ref(),
            self.location.as_ref().map_or("", |location| &location.text),
        )
    }

    pub fn state(&self) -> State {
        self.status.state()
    }

    pub fn nominators(&self) -> impl Iterator<Item = &Actor> {
        std::iter::once(&self.nominator).chain(&self.seconders)
    }
}
