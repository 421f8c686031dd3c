//! The inputs that an asset is run on, as a person reviews and edits them.

use std::collections::BTreeMap;
use std::fmt;

use driveby_core::RepoPath;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use crate::formats::Harness;

/// Events that come too late to hold anything back, or that have nothing to hold.
const PASSIVE_EVENTS: [&str; 9] = [
    "SessionStart",
    "SessionEnd",
    "Setup",
    "Notification",
    "SubagentStart",
    "PostToolUse",
    "PostToolUseFailure",
    "PostCompact",
    "StopFailure",
];

/// Only the list for the asset's own kind may have entries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cases {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hook: Vec<HookCase>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub script: Vec<ScriptCase>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skill: Vec<SkillCase>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HookCase {
    pub name: String,
    pub event: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The tool's input. In any string here or in `fields`, `{project}` is the project's directory.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub input: Map<String, Value>,
    /// Further fields of standard input, such as `prompt` or `stop_hook_active`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub fields: Map<String, Value>,
    pub expect: Decision,
    /// The hook may approve the call, so that nobody is asked for permission.
    #[serde(default, skip_serializing_if = "is_false")]
    pub approves: bool,
    /// Text that the hook must print.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub says: Option<String>,
    /// A file that the hook must write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub writes: Option<RepoPath>,
    /// Where the agent is, if not at the top of the project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<RepoPath>,
    /// The project lies in a directory with a space in its name.
    #[serde(default, skip_serializing_if = "is_false")]
    pub space_in_path: bool,
    /// Written into the project first.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<RepoPath, String>,
    /// This case shows the defect, so it must go wrong before the change.
    #[serde(default, skip_serializing_if = "is_false")]
    pub bug: bool,
    /// Where the case came from, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// What the harness does after its hooks have run, from the mildest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Allow,
    /// A person is asked.
    Ask,
    /// For `Stop`, the agent is made to go on.
    Deny,
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptCase {
    pub name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stdin: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<RepoPath>,
    /// Written into the project first.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<RepoPath, String>,
    /// This case shows the defect, so its result must change.
    #[serde(default, skip_serializing_if = "is_false")]
    pub bug: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SkillCase {
    pub prompt: String,
    pub should_trigger: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

fn is_false(value: &bool) -> bool {
    !value
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the cases are not valid: {0}")]
pub struct InvalidCases(String);

impl HookCase {
    pub(super) fn is_passive(&self) -> bool {
        PASSIVE_EVENTS.contains(&self.event.as_str())
    }
}

impl Cases {
    pub fn from_toml(text: &str) -> Result<Self, InvalidCases> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let parsed = DeTable::parse(&text).and_then(|mut table| {
            fold_case(table.get_mut());
            Self::deserialize(Deserializer::from(table))
        });
        parsed.map_err(|mut error| {
            error.set_input(Some(&text));
            InvalidCases(error.to_string())
        })
    }

    /// Fails on a `null`, which TOML cannot hold.
    pub fn to_toml(&self) -> Result<String, InvalidCases> {
        toml::to_string(self).map_err(|error| InvalidCases(error.to_string()))
    }

    pub fn len(&self) -> usize {
        self.hook.len() + self.script.len() + self.skill.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Our own words mean the same in any letter case. What a case hands to its asset stays as written.
fn fold_case(table: &mut DeTable<'_>) {
    let written: Vec<String> = table.keys().map(|key| key.get_ref().to_string()).collect();
    for (key, mut value) in std::mem::take(table) {
        let lower = key.get_ref().to_lowercase();
        match (lower.as_str(), value.get_mut()) {
            ("hook" | "script" | "skill", DeValue::Array(cases)) => {
                for case in cases.iter_mut() {
                    if let DeValue::Table(case) = case.get_mut() {
                        fold_case(case);
                    }
                }
            }
            ("expect", DeValue::String(word)) => *word = word.trim().to_lowercase().into(),
            ("event", DeValue::String(name)) => {
                let known =
                    Harness::Either.events().find(|it| it.eq_ignore_ascii_case(name.trim()));
                if let Some(known) = known {
                    *name = known.into();
                }
            }
            _ => {}
        }
        // Of two keys that differ only in case, one is left to be reported rather than lost.
        let is_taken = written.contains(&lower) || table.contains_key(lower.as_str());
        table.insert(if is_taken { key } else { Spanned::new(key.span(), lower.into()) }, value);
    }
}
