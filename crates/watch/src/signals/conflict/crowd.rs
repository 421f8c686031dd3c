//! Where many branches meet in one file, each author is warned once, and not once for every other.

use std::collections::BTreeMap;

use driveby_core::RepoPath;
use driveby_core::insight::{Concerns, Observation, Severity, Urgency};
use serde::{Deserialize, Serialize};

/// By key. A warning outlasts its pair, so that those who stay are not told again of each other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Warnings(BTreeMap<String, Warning>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Warning {
    branches: Vec<String>,
    authors: Vec<String>,
    files: Vec<RepoPath>,
}

impl Warnings {
    pub(super) fn forget_closed(&mut self, is_open: impl Fn(&str) -> bool) {
        self.0.retain(|_, warning| warning.branches.iter().any(|name| is_open(name)));
    }

    /// Makes a minor matter of each pair whose authors have all been warned about its files.
    pub(super) fn spare_the_warned(&mut self, pairs: &mut [Observation]) {
        let mut pressing =
            Vec::from_iter(pairs.iter_mut().filter(|it| it.urgency >= Urgency::Days));
        // Only those can be told in a comment.
        pressing.sort_by_key(|pair| pair.concerns.pulls.len() < 2);
        for pair in pressing {
            let Concerns { branches, authors, paths: files, .. } = &pair.concerns;
            let is_warned = |author: &String| {
                let mut own = self.0.values().filter(|it| it.authors.contains(author));
                own.any(|it| it.files.iter().any(|file| files.contains(file)))
            };
            if self.0.contains_key(&pair.key) || !authors.iter().all(is_warned) {
                let warning = Warning {
                    branches: branches.clone(),
                    authors: authors.clone(),
                    files: files.clone(),
                };
                self.0.insert(pair.key.clone(), warning);
            } else {
                (pair.severity, pair.urgency) = (Severity::Low, Urgency::Someday);
            }
        }
    }
}
