//! What the sceptic, a model, made of a warning. It can only keep one from interrupting.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Evidence, Observation, Signal};
use crate::{CommitId, Digest, RepoPath, Timestamp};

const IN_HAND_SECONDS: i64 = 7 * 24 * 3600;
const MOST_FAILURES: u8 = 3;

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
    /// An open branch was at work on the matter, and may yet grow or be given up.
    pub was_in_hand: bool,
    /// How many runs in a row have ended without a verdict.
    pub failures: u8,
    pub subject: Digest,
}

impl Opinion {
    pub fn is_about(&self, seen: &Observation) -> bool {
        self.subject == subject_of(seen)
    }

    pub fn scrutiny_at(&self, now: Timestamp) -> Scrutiny {
        let has_lapsed = self.was_in_hand && now.0 - self.given_at.0 >= IN_HAND_SECONDS;
        match self.scrutiny {
            Scrutiny::Doubted if has_lapsed => Scrutiny::Awaited,
            // Whoever can make it fail must not silence a warning by that.
            Scrutiny::Awaited if self.failures >= MOST_FAILURES => Scrutiny::Upheld,
            given => given,
        }
    }

    /// Each run is paid for, with a verdict or without.
    pub fn may_be_sought_again(&self, now: Timestamp) -> bool {
        self.given_at <= now.a_day_before()
    }
}

/// Lines may move, and so may the heads of two branches. Another file or cause is another matter.
pub fn subject_of(seen: &Observation) -> Digest {
    let paths = seen.evidence.iter().filter_map(Evidence::path).map(RepoPath::as_str);
    let commits = seen.evidence.iter().filter_map(Evidence::commit_id).map(CommitId::as_str);
    let names = paths.chain(commits.filter(|_| seen.signal != Signal::Conflict));
    Digest::of_parts(BTreeSet::from_iter(names).into_iter().map(str::as_bytes))
}
