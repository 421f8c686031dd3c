//! What the policy knows of one developer.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Observation, Signal};
use crate::{Globs, Login, PullNumber, RepoPath};

/// An e-mail address from git, or a forge login. In lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String")]
pub struct Developer(String);

impl Developer {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Developer {
    fn from(name: &str) -> Self {
        Self(Login::from(name).as_str().into())
    }
}

impl From<String> for Developer {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}

impl fmt::Display for Developer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Context {
    /// Other addresses and forge logins of the same person.
    pub aliases: Vec<Developer>,
    pub focus: Focus,
    pub preferences: Preferences,
    pub project: ProjectState,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Focus {
    pub branches: Vec<String>,
    /// The latest first.
    pub files: Vec<RepoPath>,
    pub pulls: Vec<PullNumber>,
    /// As they are written in a commit message: `#12` or `ENG-12`.
    pub issues: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Preferences {
    pub tolerance: Tolerance,
    pub review_style: ReviewStyle,
    /// These start out as welcome, whatever their prior.
    pub trusted: Vec<Signal>,
    pub always: Topics,
    pub never: Topics,
}

/// For interruptions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", try_from = "String")]
pub enum Tolerance {
    Low,
    #[default]
    Normal,
    High,
}

impl TryFrom<String> for Tolerance {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        match name.trim().to_lowercase().as_str() {
            "low" => Ok(Self::Low),
            "normal" => Ok(Self::Normal),
            "high" => Ok(Self::High),
            _ => Err("expected \"low\", \"normal\" or \"high\""),
        }
    }
}

/// What becomes of something that driveby could fix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", try_from = "String")]
pub enum ReviewStyle {
    #[default]
    Draft,
    AskFirst,
}

impl TryFrom<String> for ReviewStyle {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        match name.trim().to_lowercase().as_str() {
            "draft" => Ok(Self::Draft),
            "ask-first" => Ok(Self::AskFirst),
            _ => Err("expected \"draft\" or \"ask-first\""),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectState {
    pub invariants: Vec<Invariant>,
    pub risks: Globs,
    pub flaky: Globs,
    pub dependencies: Vec<String>,
}

/// Something that must stay true of some files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Invariant {
    pub paths: Globs,
    pub rule: String,
    /// If there are any, a change to `paths` is in order when one of these changes with it.
    #[serde(default)]
    pub changes_with: Globs,
}

/// Each is a signal, a dependency, a branch, a glob of paths or a word of the message.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Topics(pub Globs);

impl Topics {
    pub(super) fn cover(&self, seen: &Observation) -> bool {
        let (signal, concerns) = (seen.signal.to_string(), &seen.concerns);
        let is_named = |topic: &String| {
            let mut names = concerns.dependencies.iter().chain(&concerns.branches).chain([&signal]);
            names.any(|name| name.eq_ignore_ascii_case(topic)) || mentions(&seen.message, topic)
        };
        self.0.patterns().iter().any(is_named)
            || seen.paths().any(|path| self.0.matches_in_any_case(path))
    }
}

/// As whole words, in any letter case.
pub(super) fn mentions(text: &str, words: &str) -> bool {
    let (text, words) = (text.to_lowercase(), words.trim().to_lowercase());
    !words.is_empty()
        && text.match_indices(&words).any(|(at, _)| {
            !text[..at].ends_with(char::is_alphanumeric)
                && !text[at + words.len()..].starts_with(char::is_alphanumeric)
        })
}
