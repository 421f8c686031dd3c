//! What a project's history tells of its files. Only an established project's tells anything.

use driveby_core::{CommitId, ReadError, RepoPath};
use driveby_git::{AuthoredCommit, Repo};

/// A shorter history does not tell who belongs, or what is kept up.
pub(super) const ESTABLISHED_COMMITS: usize = 100;
/// How far back a file's past is read.
const SEARCHED_COMMITS: usize = 2000;
/// A file that has rested for longer is seldom run or read.
const KEPT_UP_SECONDS: i64 = 60 * 24 * 3600;

pub(super) struct Past<'a> {
    repo: &'a Repo,
    /// By first parents, newest first.
    line: Vec<CommitId>,
}

impl<'a> Past<'a> {
    /// `None` for a young project. Nobody cuts the clone of one short.
    pub(super) fn up_to(repo: &'a Repo, last: &CommitId) -> Result<Option<Self>, ReadError> {
        let line = repo.first_parents(last, SEARCHED_COMMITS)?;
        Ok((line.len() >= ESTABLISHED_COMMITS || repo.is_shallow()).then_some(Self { repo, line }))
    }

    /// Oldest first. `None` if the clone lacks too much to tell.
    pub(super) fn changes_of(&self, path: &RepoPath) -> Option<Vec<CommitId>> {
        if self.repo.is_shallow() && self.line.len() < SEARCHED_COMMITS {
            return None;
        }
        self.repo.commits_at_hand_touching(self.line.last()?, self.line.first()?, path).ok()
    }

    pub(super) fn is_recent(&self, commit: &CommitId) -> bool {
        self.line.iter().take(ESTABLISHED_COMMITS).any(|it| it == commit)
    }
}

/// Whether a file that `change` was the last to touch is still kept up at the time of `now`.
pub(super) fn is_lately(
    repo: &Repo,
    change: &CommitId,
    now: &AuthoredCommit,
) -> Result<bool, ReadError> {
    Ok(now.committed.0.saturating_sub(repo.commit(change)?.committed.0) <= KEPT_UP_SECONDS)
}
