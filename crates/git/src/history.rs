//! What happened between commits: diffs, renames and ancestry.

use driveby_core::{CommitId, Entry, FileChange, FileMode, FileVersion, Patch, RepoPath};

use crate::command::lossy_line;
use crate::tree::parse_mode;
use crate::{GitError, Repo};

/// A path renamed more often than this is taken as lost.
const MAX_RENAMES: usize = 20;
const RENAMES_ONLY: [&str; 5] =
    ["-z", "--find-renames", "--no-rename-empty", "--diff-filter=R", "--name-status"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoggedCommit {
    pub id: CommitId,
    pub first_parent: Option<CommitId>,
    pub message: String,
}

impl Repo {
    /// Compares objects, so no attribute, diff driver or submodule setting can hide a change.
    pub fn diff(&self, base: &CommitId, head: &CommitId) -> Result<Patch, GitError> {
        let raw = self.raw_diff(base, head)?;
        let changes = raw.iter().map(|(sides, path)| {
            let [old_mode, new_mode, old, new, ..] = sides.split(' ').collect::<Vec<_>>()[..]
            else {
                return Err(GitError::Unexpected(sides.clone()));
            };
            let (before, after) = (self.version(old_mode, old)?, self.version(new_mode, new)?);
            Ok(FileChange { path: path.clone(), before, after })
        });
        Ok(Patch { changes: changes.collect::<Result<_, _>>()? })
    }

    pub fn changed_paths(
        &self,
        base: &CommitId,
        head: &CommitId,
    ) -> Result<Vec<RepoPath>, GitError> {
        Ok(self.raw_diff(base, head)?.into_iter().map(|(_, path)| path).collect())
    }

    fn raw_diff(
        &self,
        base: &CommitId,
        head: &CommitId,
    ) -> Result<Vec<(String, RepoPath)>, GitError> {
        let options = ["-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none"];
        let raw = self.git("diff-tree").args(options).args([base.as_str(), head.as_str()]);
        let fields = fields(&raw.bytes()?);
        let entries = fields.as_chunks().0.iter().map(|[sides, path]| {
            let path = RepoPath::new(path).map_err(|e| GitError::Unexpected(e.to_string()))?;
            Ok((sides.trim_start_matches(':').to_owned(), path))
        });
        entries.collect()
    }

    fn version(&self, mode: &str, object: &str) -> Result<Option<FileVersion>, GitError> {
        Ok(match parse_mode(mode) {
            _ if mode == "000000" => None,
            Entry::Directory => None,
            Entry::File(mode @ FileMode::Submodule) => {
                Some(FileVersion { mode, bytes: object.into() })
            }
            Entry::File(mode) => Some(FileVersion { mode, bytes: self.objects.read(object)? }),
        })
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

    /// What the file that the caller's index has at `path` is called in `commit`.
    pub fn name_in(
        &self,
        commit: &CommitId,
        path: &RepoPath,
    ) -> Result<Option<RepoPath>, GitError> {
        let git = self.git("diff-index").args(["--cached"]).args(RENAMES_ONLY);
        let renames = renames(&git.args([commit.as_str(), "--"]).bytes()?);
        Ok(renames.into_iter().find(|(_, new)| new == path).map(|(old, _)| old))
    }

    pub(crate) fn follow_renames(
        &self,
        head: &CommitId,
        path: &RepoPath,
        exists: impl Fn(&RepoPath) -> Result<bool, GitError>,
    ) -> Result<Option<RepoPath>, GitError> {
        let mut path = path.clone();
        for _ in 0..MAX_RENAMES {
            // The last commit to touch a path that is gone is the one that removed it.
            let git = self.git("rev-list").args(["-1", head.as_str(), "--", path.as_str()]);
            let removal = lossy_line(&git.bytes()?);
            if removal.is_empty() {
                break;
            }
            let git = self.git("diff-tree").args(["-r", "--no-commit-id"]).args(RENAMES_ONLY);
            let Some(moved) = destination(&path, &renames(&git.args([removal]).bytes()?)) else {
                break;
            };
            if exists(&moved)? {
                return Ok(Some(moved));
            }
            path = moved;
        }
        Ok(None)
    }
}

fn fields(output: &[u8]) -> Vec<String> {
    output.split(|&byte| byte == 0).map(|field| String::from_utf8_lossy(field).into()).collect()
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
