//! The kinds of things that driveby notices.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const PLUGIN_PREFIX: &str = "plugin:";

#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
pub enum Signal {
    Conflict,
    BugFamily,
    BrokenAssumption,
    DependencyPosture,
    CiRed,
    Typo,
    DeadLink,
    ExternalLink,
    Lint,
    FlakyTest,
    StaleBranch,
    MergedBranch,
    OutdatedDependency,
    Advisory,
    /// The check of a landed fix fails again.
    Guard,
    /// Written `plugin:NAME`, so that a plug-in never passes for a built-in signal.
    Plugin(String),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a signal, such as conflict, bug-family, advisory or plugin:NAME")]
pub struct InvalidSignal(String);

impl Signal {
    pub const BUILT_IN: [Self; 15] = [
        Self::Conflict,
        Self::BugFamily,
        Self::BrokenAssumption,
        Self::DependencyPosture,
        Self::CiRed,
        Self::Typo,
        Self::DeadLink,
        Self::ExternalLink,
        Self::Lint,
        Self::FlakyTest,
        Self::StaleBranch,
        Self::MergedBranch,
        Self::OutdatedDependency,
        Self::Advisory,
        Self::Guard,
    ];

    /// A plug-in's name is up to 40 letters, digits, `-` and `_`.
    pub fn plugin(name: &str) -> Result<Self, InvalidSignal> {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if !is_plain || !(1..=40).contains(&name.len()) {
            return Err(InvalidSignal(format!("{PLUGIN_PREFIX}{name}")));
        }
        Ok(Self::Plugin(name.to_ascii_lowercase()))
    }

    /// How likely its insights are to be welcome, before any feedback.
    pub fn prior(&self) -> f64 {
        match self {
            Self::CiRed | Self::Guard => 0.9,
            Self::Conflict | Self::Advisory => 0.8,
            Self::BrokenAssumption | Self::BugFamily | Self::DependencyPosture => 0.7,
            Self::Plugin(_) | Self::FlakyTest | Self::Typo | Self::DeadLink | Self::Lint => 0.6,
            Self::ExternalLink | Self::OutdatedDependency => 0.4,
            Self::StaleBranch | Self::MergedBranch => 0.3,
        }
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Conflict => "conflict",
            Self::BugFamily => "bug-family",
            Self::BrokenAssumption => "broken-assumption",
            Self::DependencyPosture => "dependency-posture",
            Self::CiRed => "ci-red",
            Self::Typo => "typo",
            Self::DeadLink => "dead-link",
            Self::ExternalLink => "external-link",
            Self::Lint => "lint",
            Self::FlakyTest => "flaky-test",
            Self::StaleBranch => "stale-branch",
            Self::MergedBranch => "merged-branch",
            Self::OutdatedDependency => "outdated-dependency",
            Self::Advisory => "advisory",
            Self::Guard => "guard",
            Self::Plugin(name) => return f.pad(&format!("{PLUGIN_PREFIX}{name}")),
        })
    }
}

impl FromStr for Signal {
    type Err = InvalidSignal;

    fn from_str(given: &str) -> Result<Self, InvalidSignal> {
        let name = given.trim().to_ascii_lowercase();
        if let Some(plugin) = name.strip_prefix(PLUGIN_PREFIX) {
            return Self::plugin(plugin);
        }
        let known = Self::BUILT_IN.into_iter().find(|signal| signal.to_string() == name);
        known.ok_or_else(|| InvalidSignal(given.into()))
    }
}

impl TryFrom<String> for Signal {
    type Error = InvalidSignal;

    fn try_from(given: String) -> Result<Self, InvalidSignal> {
        given.parse()
    }
}

impl From<Signal> for String {
    fn from(signal: Signal) -> Self {
        signal.to_string()
    }
}
