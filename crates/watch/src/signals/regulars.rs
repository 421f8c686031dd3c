//! Who has lately landed work. Where many people do, most of what others offer is never merged, and
//! a few read all of it.

use std::collections::BTreeMap;

use driveby_core::insight::{Observation, Urgency};
use driveby_core::{CommitId, ReadError};
use driveby_git::{Repo, Walk};

use super::branches::Work;

const RECENT_COMMITS: usize = 500;
/// With fewer authors it is a team, and a new name in it is a new colleague.
const OPEN_PROJECT_AUTHORS: usize = 30;
/// Whoever wrote one in so many of them keeps the project.
const KEEPERS_SHARE: usize = 10;

/// Recent commits by author. Empty for a team.
#[derive(Debug)]
pub(super) struct Regulars(BTreeMap<String, usize>);

impl Regulars {
    pub(super) fn read(repo: &Repo, default_head: &CommitId) -> Result<Self, ReadError> {
        let mut counts = BTreeMap::new();
        if let Some(start) = repo.first_parents(default_head, RECENT_COMMITS)?.pop() {
            for commit in
                repo.authored_commits(default_head, &start, Walk::All, 2 * RECENT_COMMITS)?
            {
                *counts.entry(commit.author_email.to_lowercase()).or_default() += 1;
            }
        }
        Ok(Self(if counts.len() < OPEN_PROJECT_AUTHORS { BTreeMap::new() } else { counts }))
    }

    pub(super) fn is_a_team(&self) -> bool {
        self.0.is_empty()
    }

    fn commits_of(&self, author: &str) -> usize {
        self.0.get(&author.to_lowercase()).copied().unwrap_or_default()
    }

    pub(super) fn keep_the_project(&self, work: &Work) -> bool {
        let all: usize = self.0.values().sum();
        work.authors.iter().any(|author| self.commits_of(author) * KEEPERS_SHARE > all)
    }

    /// What concerns only people who have landed nothing can wait.
    pub(super) fn defer_if_visitors(&self, seen: &mut Observation) {
        if !self.is_a_team() && seen.concerns.authors.iter().all(|it| self.commits_of(it) == 0) {
            seen.urgency = seen.urgency.min(Urgency::Weeks);
        }
    }
}
