//! What shows a defect, and the record of it doing so.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AgentRun, Class, CommitId, Digest, FixedBy, Judgement, TokenName};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Builtin {
    Typo,
    DeadLink,
}

impl Builtin {
    pub const ALL: [Self; 2] = [Self::Typo, Self::DeadLink];

    pub fn class(self) -> Class {
        match self {
            Self::Typo => Class::Typo,
            Self::DeadLink => Class::DeadLink,
        }
    }

    pub fn name(self) -> &'static str {
        self.class().name()
    }

    /// Takes the plural too, since that is what the best-known tools are called.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.strip_suffix('s').unwrap_or(name);
        Self::ALL.into_iter().find(|builtin| builtin.name() == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    Builtin(Builtin),
    /// Defined in the repository's config.
    Named(String),
    /// A command written by the nominator. It is untrusted, and so is its output.
    FreeForm(String),
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin(builtin) => f.write_str(builtin.name()),
            Self::Named(text) | Self::FreeForm(text) => f.write_str(text),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CheckRun {
    pub exit_code: i32,
    pub output_digest: Digest,
}

impl CheckRun {
    pub fn new(exit_code: i32, output: &str) -> Self {
        Self { exit_code, output_digest: Digest::of(output.as_bytes()) }
    }
}

/// How the repository's `verify` command fared. Green to red is no proof, so it has no variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verified {
    NotConfigured,
    Green,
    RedBefore,
}

/// The check failed twice on the base and passed twice with the patch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Proof {
    pub base: CommitId,
    pub before: [CheckRun; 2],
    pub after: [CheckRun; 2],
    pub verify: Verified,
    pub gate: Judgement,
    pub fixed_by: FixedBy,
    /// The reviewer who said GO. With none, the fix is unreviewed.
    pub review: Option<AgentRun>,
    pub patch_digest: Digest,
    pub diff: String,
    /// The token of the worker on whose word the runs of commands, the fixer and the review rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worker: Option<TokenName>,
}
