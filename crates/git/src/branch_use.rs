//! What people have done with a branch, and whether they are using it now.

use driveby_core::CommitId;

use crate::{GitError, Repo};

const UNFINISHED: [&str; 5] = [
    "MERGE_HEAD",
    "SQUASH_MSG",
    "CHERRY_PICK_HEAD",
    "rebase-merge/head-name",
    "rebase-apply/head-name",
];

impl Repo {
    /// Whether any local or remote branch has this commit.
    pub fn is_on_any_branch(&self, commit: &CommitId) -> Result<bool, GitError> {
        let git = self.git("for-each-ref").args(["--count=1", "--contains", commit.as_str()]);
        Ok(!git.args(["refs/heads", "refs/remotes"]).bytes()?.is_empty())
    }

    /// Whether `branch` has ever pointed at `commit`, as far as its reflog remembers.
    pub fn has_been_at(&self, branch: &str, commit: &CommitId) -> Result<bool, GitError> {
        let git = self.git("rev-list").args(["--walk-reflogs", "--end-of-options", branch, "--"]);
        Ok(git.text()?.lines().any(|id| id == commit.as_str()))
    }

    /// Whether any worktree of this clone is on the branch with this full name.
    pub fn is_checked_out(&self, full_name: &str) -> Result<bool, GitError> {
        let worktrees = self.git("worktree").args(["list", "--porcelain"]).text()?;
        Ok(worktrees.lines().any(|line| line.strip_prefix("branch ") == Some(full_name)))
    }

    /// Whether any worktree has begun to merge, squash, pick or rebase this branch, and waits for
    /// a person to finish. Git shows that only in these files.
    pub fn is_being_merged(&self, full_name: &str, commits: &[&CommitId]) -> bool {
        let linked = std::fs::read_dir(self.git_dir().join("worktrees")).into_iter().flatten();
        let dirs = linked.flatten().map(|entry| entry.path()).chain([self.git_dir().into()]);
        let mut notes = dirs.flat_map(|dir| UNFINISHED.map(|name| std::fs::read(dir.join(name))));
        let is_ours = |word: &str| word == full_name || commits.iter().any(|c| c.as_str() == word);
        notes.any(|note| {
            String::from_utf8_lossy(&note.unwrap_or_default()).split_whitespace().any(is_ours)
        })
    }
}
