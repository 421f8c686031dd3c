//! Where a file or a directory has gone.

use std::collections::HashSet;

use driveby_core::{CommitId, RepoPath};

use crate::command::{fields, lossy_line};
use crate::{GitError, Repo};

/// A path renamed more often than this is taken as lost.
const MAX_RENAMES: usize = 20;
const RENAMES_ONLY: [&str; 4] = ["-z", "--no-rename-empty", "--diff-filter=R", "--name-status"];
/// A path that never was takes a walk through all of history. After this many, one walk lists all that
/// was ever removed.
const MOST_WALKS_IN_VAIN: usize = 8;

/// What is known of the paths that one commit's history has removed.
#[derive(Debug, Default)]
pub(crate) struct Removals {
    walks_in_vain: usize,
    /// With their directories.
    all: Option<HashSet<RepoPath>>,
}

impl Repo {
    /// What the file that the caller's index has at `path` is called in `commit`.
    pub fn name_in(
        &self,
        commit: &CommitId,
        path: &RepoPath,
    ) -> Result<Option<RepoPath>, GitError> {
        let renames = renames(&with_renames(|finding| {
            let git = self.git("diff-index").args(["--cached", finding]).args(RENAMES_ONLY);
            git.args([commit.as_str(), "--"]).bytes()
        })?);
        Ok(renames.into_iter().find(|(_, new)| new == path).map(|(old, _)| old))
    }

    pub(crate) fn follow_renames(
        &self,
        head: &CommitId,
        path: &RepoPath,
        removals: &mut Removals,
        exists: impl Fn(&RepoPath) -> Result<bool, GitError>,
    ) -> Result<Option<RepoPath>, GitError> {
        let mut path = path.clone();
        for _ in 0..MAX_RENAMES {
            let Some(removal) = self.removal_of(head, &path, removals)? else { break };
            let output = with_renames(|finding| {
                let git = self.git("diff-tree").args(["-r", "--no-commit-id", finding]);
                git.args(RENAMES_ONLY).args([&removal]).bytes()
            })?;
            let Some(moved) = destination(&path, &renames(&output)) else { break };
            if exists(&moved)? {
                return Ok(Some(moved));
            }
            path = moved;
        }
        Ok(None)
    }

    /// The last commit to touch a path that is gone is the one that removed it.
    fn removal_of(
        &self,
        head: &CommitId,
        path: &RepoPath,
        removals: &mut Removals,
    ) -> Result<Option<String>, GitError> {
        if removals.all.is_none() && removals.walks_in_vain >= MOST_WALKS_IN_VAIN {
            removals.all = Some(self.ever_removed(head)?);
        }
        if removals.all.as_ref().is_some_and(|all| !all.contains(path)) {
            return Ok(None);
        }
        let git = self.git("rev-list").args(["-1", head.as_str(), "--", path.as_str()]);
        let removal = lossy_line(&git.bytes()?);
        removals.walks_in_vain += usize::from(removal.is_empty());
        Ok(Some(removal).filter(|it| !it.is_empty()))
    }

    fn ever_removed(&self, head: &CommitId) -> Result<HashSet<RepoPath>, GitError> {
        let commits = self.git("rev-list").args(["--no-merges", head.as_str(), "--"]).bytes()?;
        let git = self.git("diff-tree").args(["--stdin", "-r", "-z", "--no-commit-id"]);
        let git = git.args(["--no-renames", "--diff-filter=D", "--name-only"]);
        let names = fields(&git.with_whole_input(&commits)?.bytes()?);
        let with_directories =
            |name: &String| std::iter::successors(name.parse().ok(), RepoPath::parent);
        Ok(names.iter().flat_map(with_directories).collect())
    }
}

/// Gives `diff` the option that finds renames. Exact ones are found without the contents, which a
/// partial clone may lack.
pub(crate) fn with_renames(
    diff: impl Fn(&str) -> Result<Vec<u8>, GitError>,
) -> Result<Vec<u8>, GitError> {
    diff("--find-renames").or_else(|_| diff("--find-renames=100%"))
}

fn renames(output: &[u8]) -> Vec<(RepoPath, RepoPath)> {
    let fields = fields(output);
    let pairs = fields.as_chunks().0.iter();
    pairs.filter_map(|[_status, old, new]| old.parse().ok().zip(new.parse().ok())).collect()
}

/// A directory has moved only if all the files that moved out of it went to one place.
fn destination(path: &RepoPath, renames: &[(RepoPath, RepoPath)]) -> Option<RepoPath> {
    let mut places = renames.iter().filter_map(|(old, new)| {
        let below = old.as_str().strip_prefix(path.as_str())?;
        (below.is_empty() || below.starts_with('/')).then(|| new.as_str().strip_suffix(below))
    });
    let first = places.next()??;
    places.all(|place| place == Some(first)).then(|| first.parse().ok())?
}
