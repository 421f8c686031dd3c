//! Commit ids.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A full SHA-1 or SHA-256 object name. Being hex, it is safe in any argument.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
pub struct CommitId(String);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a commit id")]
pub struct InvalidCommitId(String);

impl CommitId {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..9]
    }

    /// As git names it: `sha1` or `sha256`.
    pub fn object_format(&self) -> &'static str {
        if self.0.len() == 64 { "sha256" } else { "sha1" }
    }
}

impl TryFrom<String> for CommitId {
    type Error = InvalidCommitId;

    fn try_from(id: String) -> Result<Self, InvalidCommitId> {
        let valid = matches!(id.len(), 40 | 64) && id.bytes().all(|b| b.is_ascii_hexdigit());
        if valid { Ok(Self(id)) } else { Err(InvalidCommitId(id)) }
    }
}

impl std::str::FromStr for CommitId {
    type Err = InvalidCommitId;

    fn from_str(id: &str) -> Result<Self, InvalidCommitId> {
        id.to_owned().try_into()
    }
}

impl From<CommitId> for String {
    fn from(id: CommitId) -> Self {
        id.0
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
