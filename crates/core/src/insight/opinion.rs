//! What the sceptic, a model, made of a warning. It can only keep one from interrupting.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Evidence, Observation};
use crate::{Digest, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Scrutiny {
    Upheld,
    Doubted,
    /// There is no verdict so far.
    Awaited,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Opinion {
    pub scrutiny: Scrutiny,
    /// The model's own words, or why it gave no verdict.
    pub reason: String,
    pub given_at: Timestamp,
    /// Of the files and commits that the warning cited then.
    about: Digest,
}

impl Opinion {
    pub fn on(seen: &Observation, scrutiny: Scrutiny, reason: String, now: Timestamp) -> Self {
        Self { scrutiny, reason, given_at: now, about: subject(seen) }
    }

    /// Lines may move. Another file or commit is another matter.
    pub fn is_about(&self, seen: &Observation) -> bool {
        self.about == subject(seen)
    }
}

fn subject(seen: &Observation) -> Digest {
    let names = seen.evidence.iter().filter_map(|piece| match piece {
        Evidence::Commit { commit, .. } => Some(commit.as_str()),
        _ => Some(piece.path()?.as_str()),
    });
    Digest::of_parts(BTreeSet::from_iter(names).into_iter().map(str::as_bytes))
}
