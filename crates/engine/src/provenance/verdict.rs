//! What verification says of one commit.

use driveby_attempt::Rerun;
use driveby_core::CommitId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Envelope, PublicKey, Statement};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CommitVerdict {
    pub commit: CommitId,
    pub subject: String,
    /// With none, the commit is verified.
    pub problem: Option<Problem>,
    /// Whose signature holds, trusted or not.
    pub signer: Option<PublicKey>,
    pub trusted_by: Option<String>,
    /// Only what a trusted key has signed. It need not be about this commit: see `problem`.
    pub statement: Option<Statement>,
    pub envelope: Option<Envelope>,
    pub rerun: Option<Rerun>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub kind: ProblemKind,
    pub message: String,
    pub hint: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemKind {
    Unsigned,
    /// An unsigned commit with several parents.
    Merge,
    Squashed,
    StatementAltered,
    UntrustedKey,
    UnknownFormat,
    PatchAltered,
    MessageAltered,
    /// The same lines and the same message, on another commit of the default branch.
    Rebased,
    Moved,
    CannotRerun,
    RerunDiffers,
}

impl ProblemKind {
    pub(super) fn because(self, message: impl Into<String>) -> Problem {
        let hint = match self {
            Self::Unsigned => "review it as anyone's change",
            Self::Merge => "verify the branch that was merged: add `^2` to the ref",
            Self::Squashed | Self::Rebased | Self::MessageAltered => {
                "a statement holds only for the commit as driveby wrote it: verify the original \
                 branch or pull request head"
            }
            Self::StatementAltered | Self::PatchAltered | Self::Moved => {
                "do not rely on what its message says; review it as anyone's change"
            }
            Self::UntrustedKey => {
                "if `driveby key` shows this key on your fixer's machine, add it to `trusted_keys` \
                 in config.toml, or in .driveby.toml on the default branch"
            }
            Self::UnknownFormat => "upgrade driveby",
            Self::CannotRerun => "the signature holds; verify without --rerun to check only that",
            Self::RerunDiffers => "the signature holds; the check may be flaky, or has changed",
        };
        Problem { kind: self, message: message.into(), hint: hint.into() }
    }
}
