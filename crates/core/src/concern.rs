//! Why a story is for a person to decide, whatever an agent could do about it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Ordered from the gravest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    Migration,
    Security,
    OneWayDoor,
    Decision,
    Unclear,
}

impl Concern {
    pub const ALL: [Self; 5] =
        [Self::Migration, Self::Security, Self::OneWayDoor, Self::Decision, Self::Unclear];

    /// As it is stored, and as an agent writes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Migration => "migration",
            Self::Security => "security",
            Self::OneWayDoor => "one-way-door",
            Self::Decision => "decision",
            Self::Unclear => "unclear",
        }
    }
}

/// A clause for people, to follow "held because".
impl fmt::Display for Concern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Migration => "it concerns a schema or a migration",
            Self::Security => "it concerns security",
            Self::OneWayDoor => "it concerns something that cannot be undone",
            Self::Decision => "it needs a product or design decision",
            Self::Unclear => "there is too little to go on",
        })
    }
}
