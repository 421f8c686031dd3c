//! How feedback moves the estimate that a signal is welcome.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How far one rating moves the estimate towards 0 or 1. Five take it from 1 to below every bar.
const RATING_STEP: f64 = 0.15;
/// What is only inferred moves it less.
const INFERRED_STEP: f64 = 0.04;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Reaction {
    Useful,
    Noise,
    Later,
    Yes,
    No,
    /// It was shown, and then ceased to hold.
    ActedOn,
    /// It was shown, and still held a week later.
    Ignored,
}

impl Reaction {
    pub const SAID: [Self; 5] = [Self::Useful, Self::Noise, Self::Later, Self::Yes, Self::No];

    pub fn name(self) -> &'static str {
        match self {
            Self::Useful => "useful",
            Self::Noise => "noise",
            Self::Later => "later",
            Self::Yes => "yes",
            Self::No => "no",
            Self::ActedOn => "acted-on",
            Self::Ignored => "ignored",
        }
    }

    /// Whether the developer wants to hear no more of this one insight.
    pub fn dismisses(self) -> bool {
        matches!(self, Self::Noise | Self::No)
    }
}

/// `reactions` are oldest first. The latest weigh most, so no past makes a signal hard to silence.
pub(super) fn welcome(prior: f64, reactions: &[Reaction]) -> f64 {
    reactions.iter().fold(prior, |estimate, reaction| {
        let (towards, step) = match reaction {
            Reaction::Useful | Reaction::Yes => (1.0, RATING_STEP),
            Reaction::Noise => (0.0, RATING_STEP),
            Reaction::ActedOn => (1.0, INFERRED_STEP),
            Reaction::Ignored | Reaction::No => (0.0, INFERRED_STEP),
            Reaction::Later => (estimate, 0.0),
        };
        estimate + step * (towards - estimate)
    })
}
