//! The pool of a test session: which issues it takes in, and what it has reported.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, FindingId, IssueKey, IssueLink, Repository, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Pool {
    pub phase: Phase,
    pub max_agents: u32,
    /// The branch under test, where that is not the default one.
    pub base: Option<String>,
    /// Seconds between two polls.
    pub interval: u32,
    /// Only for people to read. `cutoff` is what decides.
    pub since: Timestamp,
    pub cutoff: Cutoff,
    pub team: Option<String>,
    pub project: Option<String>,
    /// With any, an issue needs one of them.
    pub labels: Vec<String>,
    pub report_to: Option<IssueLink>,
    /// The place in the log at which it was armed.
    pub began: i64,
    /// Of the line that each finding last had in a report.
    pub reported: BTreeMap<FindingId, Digest>,
    pub unsent: Vec<Bulletin>,
    /// A drain has begun, and the issues filed since the last poll are yet to be taken in.
    #[serde(default)]
    pub owes_an_intake: bool,
}

impl Pool {
    pub fn new(began: i64, since: Timestamp) -> Self {
        Self {
            phase: Phase::Armed,
            max_agents: 3,
            base: None,
            interval: 600,
            since,
            cutoff: Cutoff::default(),
            team: None,
            project: None,
            labels: Vec::new(),
            report_to: None,
            began,
            reported: BTreeMap::new(),
            unsent: Vec::new(),
            owes_an_intake: false,
        }
    }
}

/// Where a session's issues begin. It is taken from the issues that were there when the pool was
/// armed, so our own clock has no say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Cutoff {
    /// When the last of the older issues was filed, by the tracker's clock.
    second: Option<Timestamp>,
    /// The older issues of that very second. Any other of it is new.
    within_it: BTreeSet<IssueKey>,
    /// The older issues that had one of the pool's labels before it was the pool's.
    pub labelled: BTreeSet<IssueKey>,
}

impl Cutoff {
    pub fn after<'a>(older: impl Iterator<Item = (&'a IssueKey, Timestamp)> + Clone) -> Self {
        let second = older.clone().map(|(_, at)| at).max();
        let within_it = older.filter(|(_, at)| Some(*at) == second).map(|(key, _)| key.clone());
        Self { second, within_it: within_it.collect(), labelled: BTreeSet::new() }
    }

    pub fn is_older(&self, key: &IssueKey, filed_at: Timestamp) -> bool {
        Some(filed_at) < self.second || self.within_it.contains(key)
    }
}

/// A report, stored before it is posted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Bulletin {
    pub to: IssueKey,
    /// What its marker is made from.
    pub key: Digest,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    Armed,
    /// It takes nothing new, and waits for the work in flight.
    Draining,
    Drained,
}

impl Repository {
    /// The pool, while a test session is on.
    pub fn session(&self) -> Option<&Pool> {
        self.pool.as_ref().filter(|pool| pool.phase != Phase::Drained)
    }

    pub fn armed(&self) -> Option<&Pool> {
        self.pool.as_ref().filter(|pool| pool.phase == Phase::Armed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issue_of_the_same_second_is_new_unless_it_was_there() {
        let [a, b, c] = ["1", "2", "3"].map(|key| IssueKey(key.into()));
        let cutoff = Cutoff::after([(&a, Timestamp(5)), (&b, Timestamp(9))].into_iter());
        let is_older = |(key, at)| cutoff.is_older(key, Timestamp(at));
        assert_eq!([(&a, 5), (&b, 9), (&c, 9), (&c, 10)].map(is_older), [true, true, false, false]);
        assert!(!Cutoff::default().is_older(&a, Timestamp(0)));
    }
}
