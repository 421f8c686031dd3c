//! What a signal or a patrol saw, before the policy has judged it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Evidence, Grounds, NoEvidence, Signal};
use crate::{Check, Location, PullNumber, RepoPath};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Info,
    Low,
    Medium,
    High,
    Critical,
}

/// How likely it is to be true. Only `Likely` and `Certain` can notify.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Confidence {
    /// Discarded, unless it would be grave.
    Guess,
    /// Silent, unless it comes with a question.
    Possible,
    Likely,
    Certain,
}

/// How soon it costs something if it is ignored. Only `Days` and `Now` can notify.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Urgency {
    Someday,
    Weeks,
    Days,
    Now,
}

/// Whom and what it is about, beyond the paths in its evidence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Concerns {
    /// E-mail addresses from git, or forge logins.
    pub authors: Vec<String>,
    /// Without `refs/heads/` or a remote's name.
    pub branches: Vec<String>,
    pub pulls: Vec<PullNumber>,
    pub paths: Vec<RepoPath>,
    pub dependencies: Vec<String>,
    /// The files of the change that caused it. If every cited line is in one of them, its author
    /// has it in front of them already.
    pub in_view: Vec<RepoPath>,
}

/// Start from [`Observation::new`], and set the rest with `..`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Observation {
    pub signal: Signal,
    /// What makes it the same thing next time, within its signal: never wording, a line number or
    /// the head of a branch. What has been said under a key is not said again.
    pub key: String,
    /// One sentence.
    pub message: String,
    /// Without one it cannot notify.
    pub next_step: Option<String>,
    pub severity: Severity,
    pub confidence: Confidence,
    pub urgency: Urgency,
    pub evidence: Grounds,
    #[serde(default)]
    pub concerns: Concerns,
    /// Asked in place of a notification. Worded so that yes means "this needs doing".
    pub question: Option<String>,
    /// On the default branch. With a check too, it can become a finding.
    pub location: Option<Location>,
    pub check: Option<Check>,
    /// Whatever its signal needs to tell later whether it still holds. Stored, and never shown.
    #[serde(default)]
    pub memo: Vec<String>,
}

impl Observation {
    /// Of medium severity, likely, and costly within weeks: such a one is silent.
    pub fn new(
        signal: Signal,
        key: impl Into<String>,
        message: impl Into<String>,
        evidence: impl IntoIterator<Item = Evidence>,
    ) -> Result<Self, NoEvidence> {
        Ok(Self {
            signal,
            key: key.into(),
            message: message.into(),
            next_step: None,
            severity: Severity::Medium,
            confidence: Confidence::Likely,
            urgency: Urgency::Weeks,
            evidence: Grounds::new(evidence)?,
            concerns: Concerns::default(),
            question: None,
            location: None,
            check: None,
            memo: Vec::new(),
        })
    }

    /// Every path that it cites or concerns.
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.evidence.iter().filter_map(Evidence::path).chain(&self.concerns.paths)
    }

    pub fn is_fixable(&self) -> bool {
        self.check.is_some() && self.location.is_some()
    }

    pub(super) fn has_next_step(&self) -> bool {
        self.next_step.as_ref().is_some_and(|step| !step.trim().is_empty())
    }

    /// No feedback, preference or budget holds such a one back.
    pub fn is_critical_advisory(&self) -> bool {
        self.signal == Signal::Advisory && self.severity == Severity::Critical
    }
}
