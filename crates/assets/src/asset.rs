//! The things that steer an agent.

use driveby_core::RepoPath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum AssetKind {
    Skill,
    Hook,
    Script,
}

impl AssetKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Skill => "skill",
            Self::Hook => "hook",
            Self::Script => "script",
        }
    }
}

#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Asset {
    pub kind: AssetKind,
    /// A skill's `SKILL.md`, the config that declares a hook, or a script. A script that a hook
    /// runs belongs to that hook's config.
    pub path: RepoPath,
}
