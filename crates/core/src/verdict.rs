//! What the gate says about a patch.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::RepoPath;

/// The kind of a change. The gate computes the first five, and a named check may refine `Test` and
/// `Code` into the rest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    Typo,
    DeadLink,
    Docs,
    Test,
    Code,
    Lint,
    DeadCode,
    FlakyTest,
}

impl Class {
    pub const ALL: [Self; 8] = [
        Self::Typo,
        Self::DeadLink,
        Self::Docs,
        Self::Test,
        Self::Code,
        Self::Lint,
        Self::DeadCode,
        Self::FlakyTest,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Typo => "typo",
            Self::DeadLink => "dead-link",
            Self::Docs => "docs",
            Self::Test => "test",
            Self::Code => "code",
            Self::Lint => "lint",
            Self::DeadCode => "dead-code",
            Self::FlakyTest => "flaky-test",
        }
    }

    /// The computed class, refined by what the check declared where the two agree.
    pub fn refined_by(self, declared: Self) -> Self {
        match (self, declared) {
            (Self::Code | Self::Test, Self::Lint | Self::DeadCode)
            | (Self::Test, Self::FlakyTest) => declared,
            _ => self,
        }
    }

    /// Whether a check of this class says that the test itself is the defect.
    pub fn blames_a_test(self) -> bool {
        matches!(self, Self::Test | Self::FlakyTest)
    }
}

/// Ordered from the mildest to the strictest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Inert,
    Review,
    Sensitive,
    Refuse,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Inert => "inert",
            Self::Review => "review",
            Self::Sensitive => "sensitive",
            Self::Refuse => "refuse",
        }
    }
}

/// One rule's objection to a patch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    /// The rule's stable, kebab-case name.
    pub rule: String,
    /// The mildest verdict that this rule allows.
    pub verdict: Verdict,
    pub path: Option<RepoPath>,
    pub line: Option<u32>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    pub verdict: Verdict,
    pub class: Class,
    /// The strictest first. Empty only for an inert patch.
    pub reasons: Vec<Reason>,
    /// Whether a person may release the patch. Never so for a migration or a refusal.
    pub releasable: bool,
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{path}:{line}: ")?,
            (Some(path), None) => write!(f, "{path}: ")?,
            (None, _) => {}
        }
        write!(f, "{} ({})", self.message, self.rule)
    }
}
