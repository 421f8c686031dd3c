//! Who did something.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::TokenName;

/// `NAME@HOST`, then `/SESSION` if there is one. On one machine this is only what the caller says.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct Actor(String);

impl Actor {
    pub fn new(name: &str, host: &str, session: Option<&str>) -> Self {
        let session = session.map(|session| format!("/{}", word(session))).unwrap_or_default();
        Self(format!("{}@{}{session}", word(name), word(host)))
    }

    /// driveby itself.
    pub fn engine() -> Self {
        Self("driveby".into())
    }

    /// As a server knows it. The token is proved, and the rest is only claimed.
    pub fn holding(&self, token: &TokenName) -> Self {
        Self(format!("{token}:{}", self.0))
    }

    pub fn token(&self) -> Option<&str> {
        self.0.split_once(':').map(|(token, _)| token)
    }

    /// Whom its limits are charged to: its token if it has one, and else itself.
    pub fn account(&self) -> Self {
        self.token().map_or_else(|| self.clone(), |token| Self(format!("{token}:any")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Actors are printed in commands for people to copy, so nothing that a shell reads may remain.
fn word(text: &str) -> String {
    let plain = |c: char| if c.is_alphanumeric() || "._-".contains(c) { c } else { '_' };
    text.trim().chars().take(64).map(plain).collect()
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
