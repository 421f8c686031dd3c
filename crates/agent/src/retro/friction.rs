//! One thing that kept going wrong in a session, with its evidence.

use std::fmt;

use driveby_core::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::call::Call;
use super::failure::one_line;
use super::shell::Script;

const MAX_EXCERPTS: usize = 3;
const MAX_SUBJECT_CHARS: usize = 100;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum FrictionKind {
    Failure,
    /// It passed when it was run again at once.
    Flake,
    Denial,
    Slow,
    Timeout,
    RetryLoop,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    /// Of the transcript, from 1.
    pub line: u64,
    pub text: String,
}

/// A command that has not passed since it failed, and that could serve as a check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StillFailing {
    pub command: String,
    pub dir: String,
    /// Each as `PATH:LINE`, the likeliest first. The paths need not exist.
    pub places: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Friction {
    /// Stays the same as the transcript grows.
    pub signature: String,
    pub kind: FrictionKind,
    /// One line, without the figures.
    pub summary: String,
    pub count: u32,
    /// How long the calls ran.
    pub seconds_lost: u64,
    pub first_at: Option<Timestamp>,
    pub evidence: Vec<Excerpt>,
    pub still_failing: Option<StillFailing>,
}

/// Calls that went wrong in the same way.
#[derive(Clone)]
pub(super) struct Group {
    pub kind: FrictionKind,
    pub subject: String,
    pub headline: String,
    pub count: u32,
    /// The count from which it is worth telling.
    pub needed: u32,
    pub ms: u64,
    pub first_at_ms: Option<i64>,
    pub evidence: Vec<Excerpt>,
    pub still_failing: Option<StillFailing>,
}

impl Group {
    pub(super) fn of(
        kind: FrictionKind,
        line: u64,
        call: &Call,
        script: &Script,
        headline: &str,
    ) -> Self {
        let here = |text: &str| match script.dir.len() > 1 {
            true => text.replace(&format!("{}/", script.dir), ""),
            false => text.into(),
        };
        let tool = if call.tool.is_empty() { "a tool" } else { &call.tool };
        let subject = one_line(&here(if call.command.is_some() { &script.text } else { tool }));
        let subject: String = subject.chars().take(MAX_SUBJECT_CHARS).collect();
        let text = match headline {
            "" => format!("`{subject}` ran for {} s", call.ms / 1000),
            _ => headline.into(),
        };
        Self {
            kind,
            subject,
            headline: here(headline),
            count: 1,
            needed: 1,
            ms: call.ms,
            first_at_ms: call.ended_at_ms,
            evidence: vec![Excerpt { line, text }],
            still_failing: None,
        }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.kind = self.kind.max(other.kind);
        self.count = self.count.saturating_add(other.count);
        self.needed = self.needed.min(other.needed);
        self.ms = self.ms.saturating_add(other.ms);
        self.first_at_ms = self.first_at_ms.into_iter().chain(other.first_at_ms).min();
        self.evidence.extend(other.evidence);
        self.evidence.sort_by_key(|excerpt| excerpt.line);
        self.evidence.truncate(MAX_EXCERPTS);
        self.still_failing = other.still_failing.or(self.still_failing.take());
    }

    pub(super) fn into_friction(self, signature: String) -> Friction {
        let verb = match self.kind {
            FrictionKind::Failure => "fails",
            FrictionKind::Flake => "passes only on a retry",
            FrictionKind::Denial => "is denied",
            FrictionKind::Slow => "is slow",
            FrictionKind::Timeout => "times out",
            FrictionKind::RetryLoop => "is run again and again",
        };
        let colon = if self.headline.is_empty() { "" } else { ": " };
        Friction {
            signature,
            kind: self.kind,
            summary: one_line(&format!("`{}` {verb}{colon}{}", self.subject, self.headline)),
            count: self.count,
            seconds_lost: self.ms.saturating_add(500) / 1000,
            first_at: self.first_at_ms.map(|ms| Timestamp(ms / 1000)),
            evidence: self.evidence,
            still_failing: self.still_failing,
        }
    }
}

impl fmt::Display for FrictionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Failure => "repeated failure",
            Self::Flake => "flaky command",
            Self::Denial => "denial",
            Self::Slow => "slow command",
            Self::Timeout => "timeout",
            Self::RetryLoop => "retry loop",
        })
    }
}
