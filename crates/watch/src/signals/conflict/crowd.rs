//! Where many branches meet in one file, each author is warned once, and not once for every other.

use std::collections::{BTreeMap, BTreeSet};

use driveby_core::RepoPath;
use driveby_core::insight::{Observation, Severity, Urgency};
use serde::{Deserialize, Serialize};

use crate::signals::branches::Branch;
use crate::signals::people::People;

pub(super) struct Pair<'a> {
    pub seen: Observation,
    pub both: [&'a Branch; 2],
    pub is_among_outsiders: bool,
}

/// By key. A warning outlasts its pair, so that those who stay are not told again of each other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Warnings(BTreeMap<String, Warning>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Warning {
    branches: [String; 2],
    starters: [People; 2],
    files: Vec<RepoPath>,
}

impl Warning {
    fn has_told(&self, branch: &Branch, files: &[RepoPath]) -> bool {
        let is_theirs = self.branches.contains(&branch.name)
            || self.starters.iter().any(|it| it.overlap(&branch.work.starter));
        is_theirs && self.files.iter().any(|file| files.contains(file))
    }

    /// Whether `branch` has been warned of other work by whoever began `other`.
    fn has_introduced(&self, branch: &Branch, other: &Branch) -> bool {
        (0..2).any(|side| {
            self.branches[side] == branch.name
                && self.starters[1 - side].overlap(&other.work.starter)
        })
    }
}

impl Warnings {
    pub(super) fn forget_closed(&mut self, is_open: impl Fn(&str) -> bool) {
        self.0.retain(|_, warning| warning.branches.iter().any(|name| is_open(name)));
    }

    /// Makes a minor matter of each pair that would tell its people nothing new. Nobody has heard
    /// of the warnings whose keys are `unsaid`.
    pub(super) fn spare_the_warned(&mut self, pairs: &mut [Pair<'_>], unsaid: &BTreeSet<String>) {
        self.0.retain(|key, _| !unsaid.contains(key));
        let mut pressing =
            Vec::from_iter(pairs.iter_mut().filter(|it| it.seen.urgency >= Urgency::Days));
        // Only those can be told in a comment.
        pressing.sort_by_key(|pair| pair.seen.concerns.pulls.len() < 2);
        for pair in pressing.into_iter().filter(|it| !unsaid.contains(&it.seen.key)) {
            if self.0.contains_key(&pair.seen.key) || self.is_news(pair) {
                let warning = Warning {
                    branches: pair.both.map(|it| it.name.clone()),
                    starters: pair.both.map(|it| it.work.starter.clone()),
                    files: pair.seen.concerns.paths.clone(),
                };
                self.0.insert(pair.seen.key.clone(), warning);
            } else {
                (pair.seen.severity, pair.seen.urgency) = (Severity::Low, Urgency::Someday);
            }
        }
    }

    fn is_news(&self, Pair { seen, both: [a, b], is_among_outsiders }: &Pair<'_>) -> bool {
        let all = || self.0.values();
        let is_untold = |one: &Branch| !all().any(|it| it.has_told(one, &seen.concerns.paths));
        // It is for whoever came later to give way.
        let must_hear =
            |one: &Branch, other: &Branch| one.work.begun >= other.work.begun && is_untold(one);
        let is_new = match is_among_outsiders {
            // A popular bug draws the same fix again and again.
            true => is_untold(a) && is_untold(b),
            false => must_hear(a, b) || must_hear(b, a),
        };
        is_new && !all().any(|it| it.has_introduced(a, b) || it.has_introduced(b, a))
    }
}
