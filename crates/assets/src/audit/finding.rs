//! What an audit finds, and the rules that find it.

use std::fmt;
use std::str::FromStr;

use driveby_core::RepoPath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Asset;

/// Ordered from the gravest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// It is broken, or against the specification.
    Error,
    /// It breaks in some settings, or is probably not what was meant.
    Warning,
    Info,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Info => "info",
        }
    }
}

macro_rules! rules {
    ($($variant:ident $name:literal $summary:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum Rule {
            $(#[doc = $summary] #[serde(rename = $name)] $variant,)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What the rule asks for, as a sentence.
            pub fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary,)* }
            }
        }
    };
}

rules! {
    SkillFrontMatter "skill-front-matter" "A skill starts with front matter in strict YAML.",
    SkillName "skill-name" "A skill's name is well formed and is that of its directory.",
    SkillDescription "skill-description" "A skill has a description of at most 1,024 characters.",
    SkillField "skill-field" "A skill's optional fields have the specified types.",
    SkillMissingFile "skill-missing-file" "The files that a skill refers to exist.",
    SkillVagueDescription "skill-vague-description" "A description says what the skill does and when to use it.",
    SkillOverlap "skill-overlap" "A description tells its skill apart from its neighbours.",
    SkillTooLong "skill-too-long" "A skill is no longer than 500 lines.",
    HookConfig "hook-config" "A hook config parses and has the shape that its harness reads.",
    HookUnknownEvent "hook-unknown-event" "A hook's event is one that its harness fires.",
    HookTimeout "hook-timeout" "A hook's timeout is a number of seconds.",
    HookBadMatcher "hook-bad-matcher" "A hook's matcher can match.",
    HookMissingCommand "hook-missing-command" "A hook has a command, and the script that it runs exists.",
    HookNotExecutable "hook-not-executable" "A script that a hook starts directly is executable.",
    HookUnquotedPath "hook-unquoted-path" "A hook's paths are in double quotes.",
    HookRelativePath "hook-relative-path" "A hook finds its script from any directory.",
    HookGuardExit "hook-guard-exit" "A guard blocks with exit 2 or a JSON decision, not with exit 1.",
    HookIgnoresStdin "hook-ignores-stdin" "A hook takes its input from stdin, not from variables that nothing sets.",
    HookStopLoop "hook-stop-loop" "A Stop hook that blocks looks at stop_hook_active.",
    CrlfShebang "crlf-shebang" "A script's first line does not end in a carriage return.",
    Shellcheck "shellcheck" "ShellCheck finds nothing wrong with a shell script.",
    Ruff "ruff" "Ruff finds nothing wrong with a Python script.",
    Unreadable "unreadable" "An asset is a text file of at most 1 MiB.",
}

impl Rule {
    /// Whether the rule's silence shows that the defect is gone. The others judge wording or guess
    /// at behaviour, and a change that merely quiets them proves nothing.
    pub fn is_a_check(self) -> bool {
        !matches!(
            self,
            Self::SkillVagueDescription
                | Self::SkillOverlap
                | Self::SkillTooLong
                | Self::HookGuardExit
                | Self::HookIgnoresStdin
                | Self::HookStopLoop
                | Self::Unreadable
        )
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the rules are {}", Rule::ALL.iter().map(|rule| rule.name()).collect::<Vec<_>>().join(", "))]
pub struct UnknownRule;

impl FromStr for Rule {
    type Err = UnknownRule;

    fn from_str(name: &str) -> Result<Self, UnknownRule> {
        let rule = Self::ALL.iter().find(|rule| rule.name().eq_ignore_ascii_case(name));
        rule.copied().ok_or(UnknownRule)
    }
}

/// A digest of the rule, the path and the offending text. It survives when lines move.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct Key(pub(super) String);

impl Key {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The file to change. For a hook, that is its config or a script that it runs.
    pub path: RepoPath,
    pub line: u32,
    pub severity: Severity,
    pub rule: Rule,
    pub message: String,
    pub asset: Asset,
    pub key: Key,
}
