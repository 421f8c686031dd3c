//! Who has lately landed work. Where many people do, most of what others offer is never merged, and
//! a few read all of it.

use std::collections::{BTreeMap, BTreeSet};

use driveby_core::{CommitId, ReadError};
use driveby_git::{Repo, Walk};

use super::branches::Work;
use super::past::ESTABLISHED_COMMITS;
use super::people::People;

const RECENT_COMMITS: usize = 500;
/// With fewer authors it is a team.
const OPEN_PROJECT_AUTHORS: usize = 30;
/// Whoever wrote one in so many of them keeps the project.
const KEEPERS_SHARE: usize = 25;

/// Of the recent commits that people made.
#[derive(Debug, Default)]
pub(super) struct Regulars {
    /// By each of [`People::marks`].
    commits: BTreeMap<String, usize>,
    all: usize,
    is_open: bool,
}

impl Regulars {
    pub(super) fn read(repo: &Repo, default_head: &CommitId) -> Result<Self, ReadError> {
        let mut regulars = Self::default();
        let Some(start) = repo.first_parents(default_head, RECENT_COMMITS)?.pop() else {
            return Ok(regulars);
        };
        let recent = repo.authored_commits(default_head, &start, Walk::All, 2 * RECENT_COMMITS)?;
        let addresses = BTreeSet::from_iter(recent.iter().map(|it| &it.author_email));
        regulars.is_open = addresses.len() >= OPEN_PROJECT_AUTHORS;
        for author in recent.iter().map(People::author_of).filter(|it| !it.are_unknown()) {
            regulars.all += 1;
            author.marks().for_each(|it| *regulars.commits.entry(it.clone()).or_default() += 1);
        }
        Ok(regulars)
    }

    fn commits_of(&self, people: &People) -> usize {
        people.marks().filter_map(|mark| self.commits.get(mark).copied()).max().unwrap_or(0)
    }

    /// Whoever began it has landed nothing.
    pub(super) fn is_by_a_visitor(&self, work: &Work) -> bool {
        (self.is_open || self.all >= ESTABLISHED_COMMITS)
            && !work.starter.are_unknown()
            && self.commits_of(&work.starter) == 0
    }

    /// Colleagues mean to merge all that they begin.
    pub(super) fn are_colleagues(&self, both: [&Work; 2]) -> bool {
        !self.is_open && !both.iter().any(|it| self.is_by_a_visitor(it))
    }

    pub(super) fn is_by_a_keeper(&self, work: &Work) -> bool {
        self.commits_of(&work.starter) * KEEPERS_SHARE > self.all
    }
}
