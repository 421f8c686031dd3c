//! The record of a model's part in a fix.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Fixer,
    Reviewer,
    Triager,
    Investigator,
    Distiller,
    Researcher,
    /// Writes the candidate change to a skill, hook or script.
    Editor,
    /// Judges that change, before and after it is frozen.
    Critic,
    /// Drafts the cases by which it is verified.
    Drafter,
    /// Reads a warning of a watch before it interrupts.
    Sceptic,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fixer => "fixer",
            Self::Reviewer => "reviewer",
            Self::Triager => "triager",
            Self::Investigator => "investigator",
            Self::Distiller => "distiller",
            Self::Researcher => "researcher",
            Self::Editor => "editor",
            Self::Critic => "critic",
            Self::Drafter => "drafter",
            Self::Sceptic => "sceptic",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    /// Cached input counts too.
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
    }
}

/// One run of an agent. The model and the tokens are as the broker saw them, not as the agent says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AgentRun {
    pub role: Role,
    /// `claude-code`, `codex` or `command`.
    pub harness: String,
    pub harness_version: Option<String>,
    /// The model that answered.
    pub model: Option<String>,
    /// Of the role's pinned prompt file.
    pub prompt_digest: Digest,
    pub tokens: Tokens,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FixedBy {
    Builtin,
    /// The named check's own `fix` command.
    Command,
    /// With the tokens of all its rounds.
    Agent(AgentRun),
}
