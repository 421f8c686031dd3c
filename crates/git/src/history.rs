//! What happened between commits: diffs and ancestry.

use driveby_core::{CommitId, Patch, RepoPath};

use crate::command::{fields, lossy_line};
use crate::{GitError, Repo};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoggedCommit {
    pub id: CommitId,
    pub first_parent: Option<CommitId>,
    pub message: String,
}

impl Repo {
    pub fn diff(&self, base: &CommitId, head: &CommitId) -> Result<Patch, GitError> {
        self.read_patch(&self.difference(base, head)?)
    }

    /// `head` and its first parents, newest first.
    pub fn first_parents(&self, head: &CommitId, most: usize) -> Result<Vec<CommitId>, GitError> {
        let git = self.git("rev-list").args(["--first-parent", &format!("--max-count={most}")]);
        git.args([head.as_str(), "--"]).commit_ids()
    }

    /// The commits after `base` up to `head` by first parents, oldest first.
    pub fn chain(&self, base: &CommitId, head: &CommitId) -> Result<Vec<CommitId>, GitError> {
        let range = format!("{base}..{head}");
        self.git("rev-list").args(["--reverse", "--first-parent", &range, "--"]).commit_ids()
    }

    /// A commit counts as its own ancestor. One that this clone lacks is nobody's.
    pub fn is_ancestor(&self, older: &CommitId, newer: &CommitId) -> Result<bool, GitError> {
        if older == newer {
            return Ok(true);
        }
        let git = self.git("merge-base").args(["--is-ancestor", older.as_str(), newer.as_str()]);
        match git.answer() {
            Err(_) if self.resolve(older.as_str())?.is_none() => Ok(false),
            answer => Ok(answer?.is_some()),
        }
    }

    /// A latest commit that both have, if they share any history.
    pub fn common_ancestor(
        &self,
        one: &CommitId,
        other: &CommitId,
    ) -> Result<Option<CommitId>, GitError> {
        let found = self.git("merge-base").args([one.as_str(), other.as_str()]).answer()?;
        Ok(found.map(|id| lossy_line(&id).parse()).transpose()?)
    }

    /// The commits that `head` has and `base` lacks and that change any of `paths`, oldest first.
    pub fn commits_touching(
        &self,
        base: &CommitId,
        head: &CommitId,
        paths: &[&RepoPath],
    ) -> Result<Vec<LoggedCommit>, GitError> {
        let git = self
            .git("rev-list")
            .args(["--reverse", "--full-history", "--no-merges", "--format=%x00%H%x00%P%x00%B%x00"])
            .args([&format!("{base}..{head}"), "--"])
            .args(paths.iter().map(|path| path.as_str()));
        let fields = fields(&git.bytes()?);
        let commits = fields.as_chunks().0.iter().map(|[_header, id, parents, message]| {
            let first_parent = parents.split_whitespace().next().map(str::parse).transpose()?;
            Ok(LoggedCommit { id: id.parse()?, first_parent, message: message.clone() })
        });
        commits.collect()
    }

    /// As [`Self::commits_touching`], but it fails where a partial clone would have to fetch the
    /// trees, which git does one commit at a time.
    pub fn commits_at_hand_touching(
        &self,
        base: &CommitId,
        head: &CommitId,
        path: &RepoPath,
    ) -> Result<Vec<CommitId>, GitError> {
        let git = self.git("rev-list").envs([("GIT_NO_LAZY_FETCH", "1")]);
        let git = git.args(["--reverse", "--full-history", "--no-merges"]);
        git.args([&format!("{base}..{head}"), "--", path.as_str()]).commit_ids()
    }

    /// The newest of the tags that `commit` has in its history.
    pub fn last_tag(&self, commit: &CommitId) -> Result<Option<String>, GitError> {
        let git = self.git("for-each-ref").args(["--count=1", "--sort=-creatordate"]);
        let git = git.args(["--format=%(refname:strip=2)", &format!("--merged={commit}")]);
        Ok(Some(lossy_line(&git.args(["refs/tags"]).bytes()?)).filter(|it| !it.is_empty()))
    }

    /// A shallow clone gets only the tags of the commits that it has, and a mirror of ours gets none.
    pub fn may_lack_tags(&self) -> Result<bool, GitError> {
        let is_bare = self.git("rev-parse").args(["--is-bare-repository"]);
        let any_tag = self.git("for-each-ref").args(["--count=1", "refs/tags"]);
        Ok(self.is_shallow()
            || lossy_line(&is_bare.bytes()?) == "true" && any_tag.bytes()?.is_empty())
    }
}
