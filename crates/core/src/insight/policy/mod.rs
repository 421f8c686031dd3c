//! The one policy that every observation passes.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::scores::SHARED;
use super::{
    Confidence, Observation, Reader, ReviewStyle, Scores, Scrutiny, Severity, Tolerance, Urgency,
};

/// An observation that is worth less is discarded.
pub const THRESHOLD: f64 = 0.4;

/// From the quietest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Discard,
    Silent,
    Draft,
    Question,
    Notify,
}

impl Action {
    pub fn interrupts(self) -> bool {
        self >= Self::Question
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A notification needs all five.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Conditions {
    pub grounded: bool,
    pub costly_soon: bool,
    pub has_next_step: bool,
    pub not_obvious: bool,
    pub welcome: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Why {
    CriticalAdvisory,
    BelowThreshold,
    Dismissed,
    NeverTopic,
    Unwelcome,
    AllFive,
    NeedsAnAnswer,
    AskFirst,
    Fixable,
    GraveButNotUrgent,
    OverBudget,
    TooSoon,
    AwaitsTheSceptic,
    Doubted,
    Unsure,
    NotTheirs,
    NotCostlySoon,
    NoNextStep,
    Obvious,
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CriticalAdvisory => "a critical advisory is never held back",
            Self::BelowThreshold => "it is worth less than the threshold",
            Self::Dismissed => "you dismissed it",
            Self::NeverTopic => "it is one of your `never` topics",
            Self::Unwelcome => {
                "by its prior and your feedback, this signal is unlikely to be welcome"
            }
            Self::AllFive => "all five conditions for a notification hold",
            Self::NeedsAnAnswer => "it may cost something within days, and only a person can tell",
            Self::AskFirst => "a check shows it, and you want to be asked before a fix",
            Self::Fixable => "a check shows it, so it can be fixed without you",
            Self::GraveButNotUrgent => "it is grave and has a next step, but can wait",
            Self::OverBudget => "the daily budget is spent; it is raised when there is room",
            Self::TooSoon => "the next commit may well mend it; it is raised if it still stands",
            Self::AwaitsTheSceptic => "the sceptic has yet to give its verdict",
            Self::Doubted => "the sceptic has read it, and takes it for needless",
            Self::Unsure => "the evidence is too weak so far",
            Self::NotTheirs => "it is about other people's branches, or an area known to be flaky",
            Self::NotCostlySoon => "ignoring it costs little within days",
            Self::NoNextStep => "there is no concrete next step",
            Self::Obvious => "all that it cites is in a change that you have just made",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub action: Action,
    pub why: Why,
    pub scores: Scores,
    pub conditions: Conditions,
}

impl Tolerance {
    /// The least welcome, and the least severity, that may interrupt.
    pub fn bars(self) -> (f64, Severity) {
        match self {
            Self::Low => (0.65, Severity::High),
            Self::Normal => (0.5, Severity::Medium),
            Self::High => (0.45, Severity::Low),
        }
    }
}

/// `first_evidence` is how many pieces it had when it was first seen. Once they have doubled, and
/// grown by two, what was possible counts as likely, and weeks count as days.
pub fn decide(seen: &Observation, first_evidence: usize, reader: &Reader<'_>) -> Decision {
    let has_grown = seen.evidence.len() >= first_evidence + first_evidence.max(2);
    let confidence = match seen.confidence {
        Confidence::Possible if has_grown => Confidence::Likely,
        stated => stated,
    };
    let soon = if has_grown { Urgency::Weeks } else { Urgency::Days };
    let scores = Scores::of(seen, confidence, reader);
    let preferences = &reader.context.preferences;
    let (least_welcome, least_severity) = preferences.tolerance.bars();
    let is_theirs = scores.relevance >= SHARED;
    let conditions = Conditions {
        grounded: confidence >= Confidence::Likely,
        costly_soon: is_theirs && seen.urgency >= soon && seen.severity >= least_severity,
        has_next_step: seen.has_next_step(),
        not_obvious: !reader.has_in_view(seen),
        welcome: scores.welcome >= least_welcome || preferences.always.cover(seen),
    };
    let Conditions { grounded, costly_soon, has_next_step, not_obvious, welcome } = conditions;
    let deserves_attention = costly_soon && not_obvious;
    let is_fixable = grounded && seen.is_fixable();
    let scrutiny = if preferences.always.cover(seen) { Scrutiny::Upheld } else { reader.scrutiny };
    let interrupt = |action, why| match () {
        () if scrutiny == Scrutiny::Doubted => (Action::Silent, Why::Doubted),
        () if reader.is_too_soon => (Action::Silent, Why::TooSoon),
        () if !reader.has_budget_left => (Action::Silent, Why::OverBudget),
        () if scrutiny == Scrutiny::Awaited => (Action::Silent, Why::AwaitsTheSceptic),
        () => (action, why),
    };
    let (action, why) = match () {
        () if seen.is_critical_advisory() => (Action::Notify, Why::CriticalAdvisory),
        () if scores.worth < THRESHOLD => (Action::Discard, Why::BelowThreshold),
        () if reader.has_dismissed_it => (Action::Silent, Why::Dismissed),
        () if preferences.never.cover(seen) => (Action::Silent, Why::NeverTopic),
        () if !welcome => (Action::Silent, Why::Unwelcome),
        () if deserves_attention && seen.question.is_some() && confidence > Confidence::Guess => {
            interrupt(Action::Question, Why::NeedsAnAnswer)
        }
        () if deserves_attention && grounded && has_next_step => {
            interrupt(Action::Notify, Why::AllFive)
        }
        () if is_fixable && preferences.review_style == ReviewStyle::AskFirst => {
            interrupt(Action::Question, Why::AskFirst)
        }
        () if is_fixable => (Action::Draft, Why::Fixable),
        () if !grounded => (Action::Silent, Why::Unsure),
        () if !is_theirs => (Action::Silent, Why::NotTheirs),
        () if !not_obvious => (Action::Silent, Why::Obvious),
        () if !has_next_step => (Action::Silent, Why::NoNextStep),
        () if seen.severity >= Severity::High => (Action::Draft, Why::GraveButNotUrgent),
        () => (Action::Silent, Why::NotCostlySoon),
    };
    Decision { action, why, scores, conditions }
}

#[cfg(test)]
mod tests;
