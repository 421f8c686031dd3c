//! Where many branches meet in one file, each author is warned once, and not once for every other.

use std::collections::BTreeMap;

use driveby_core::RepoPath;
use driveby_core::insight::{Observation, Severity, Urgency};
use serde::{Deserialize, Serialize};

use crate::signals::branches::Branch;
use crate::signals::people::People;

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

    /// Makes a minor matter of each pair that would tell its people nothing new.
    pub(super) fn spare_the_warned(&mut self, pairs: &mut [(Observation, [&Branch; 2])]) {
        let mut pressing =
            Vec::from_iter(pairs.iter_mut().filter(|(it, _)| it.urgency >= Urgency::Days));
        // Only those can be told in a comment.
        pressing.sort_by_key(|(pair, _)| pair.concerns.pulls.len() < 2);
        for (pair, both) in pressing {
            let files = &pair.concerns.paths;
            if self.0.contains_key(&pair.key) || self.is_news(*both, files) {
                let warning = Warning {
                    branches: both.map(|it| it.name.clone()),
                    starters: both.map(|it| it.work.starter.clone()),
                    files: files.clone(),
                };
                self.0.insert(pair.key.clone(), warning);
            } else {
                (pair.severity, pair.urgency) = (Severity::Low, Urgency::Someday);
            }
        }
    }

    /// It is for whoever came later to give way.
    fn is_news(&self, [a, b]: [&Branch; 2], files: &[RepoPath]) -> bool {
        let all = || self.0.values();
        let is_untold = |one: &Branch, other: &Branch| {
            one.work.begun() >= other.work.begun() && !all().any(|it| it.has_told(one, files))
        };
        (is_untold(a, b) || is_untold(b, a))
            && !all().any(|it| it.has_introduced(a, b) || it.has_introduced(b, a))
    }
}
