//! Committing to the branch that a person has checked out, around their unfinished work.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use driveby_core::{CommitId, FileMode, RepoPath};

use crate::command::lossy_line;
use crate::{GitError, Repo, Signature};

/// What git leaves in a worktree's own directory while it waits for a person.
const UNDER_WAY: [(&str, &str); 6] = [
    ("rebase-merge", "a rebase"),
    ("rebase-apply", "a rebase"),
    ("MERGE_HEAD", "a merge"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("sequencer", "a series of picks or reverts"),
];

impl Repo {
    /// The full name of this worktree's branch. `None` on a detached head.
    pub fn current_branch(&self) -> Result<Option<String>, GitError> {
        let name = self.git("symbolic-ref").args(["--quiet", "HEAD"]).answer()?;
        Ok(name.map(|name| lossy_line(&name)))
    }

    /// What has been begun in this worktree and must be finished before anything is committed.
    pub fn operation_under_way(&self) -> Result<Option<&'static str>, GitError> {
        let dir = self.git("rev-parse").args(["--absolute-git-dir"]).bytes()?;
        let dir = Path::new(OsStr::from_bytes(dir.trim_ascii_end()));
        if let Some((_, what)) = UNDER_WAY.iter().find(|(name, _)| dir.join(name).exists()) {
            return Ok(Some(what));
        }
        let conflicts = self.git("ls-files").args(["--unmerged"]).bytes()?;
        Ok((!conflicts.is_empty()).then_some("the resolution of a conflict"))
    }

    /// Whether the index has this file, or anything below this directory.
    pub fn tracks(&self, path: &RepoPath) -> Result<bool, GitError> {
        Ok(!self.git("ls-files").args(["--", path.as_str()]).bytes()?.is_empty())
    }

    /// Whether git would pass this file through a program of the user's, as it does for LFS.
    pub fn is_filtered(&self, path: &RepoPath) -> Result<bool, GitError> {
        let answer = self.git("check-attr").args(["-z", "filter", "--", path.as_str()]).bytes()?;
        let value = answer.split(|&byte| byte == 0).nth(2).unwrap_or_default();
        Ok(!matches!(value, b"unspecified" | b"unset"))
    }

    /// Whether the index or the working tree differs from `HEAD` here. An ignored file counts.
    pub fn has_uncommitted(&self, path: &RepoPath) -> Result<bool, GitError> {
        let options = ["--porcelain", "--untracked-files=all", "--ignored", "--no-renames", "--"];
        Ok(!self.git("status").args(options).args([path.as_str()]).bytes()?.is_empty())
    }

    /// Whether the file is there but marked `assume-unchanged` or `skip-worktree`, so that git would
    /// not show an edit. A sparse checkout marks only files that it leaves out.
    pub fn overlooks(&self, path: &RepoPath) -> Result<bool, GitError> {
        let entry = self.git("ls-files").args(["-v", "--", path.as_str()]).bytes()?;
        let is_there = |root: &Path| root.join(path.as_str()).symlink_metadata().is_ok();
        Ok(matches!(entry.first(), Some(b'h' | b's' | b'S'))
            && self.work_tree().is_some_and(is_there))
    }

    /// The tracked plain files that the working tree may have otherwise than `HEAD`, each with the
    /// mode that git would record, or with none if it is gone.
    pub fn edited_files(&self) -> Result<Vec<(RepoPath, Option<FileMode>)>, GitError> {
        let options = ["--raw", "-z", "--no-renames", "--ignore-submodules", "HEAD", "--"];
        let listed = self.git("diff-index").args(options).bytes()?;
        let fields: Vec<_> = listed.split(|&byte| byte == 0).collect();
        let edited = |[modes, name]: &[&[u8]; 2]| {
            let mode = match modes.split(|&byte| byte == b' ').nth(1)? {
                b"000000" => None,
                b"100644" => Some(FileMode::Regular),
                b"100755" => Some(FileMode::Executable),
                _ => return None,
            };
            Some((str::from_utf8(name).ok()?.parse().ok()?, mode))
        };
        Ok(fields.as_chunks().0.iter().filter_map(edited).collect())
    }

    /// A file of the working tree as `git add` would store it, with its line ends converted.
    pub fn as_it_would_be_added(&self, path: &RepoPath) -> Result<Vec<u8>, GitError> {
        let hash = self.git("hash-object").args(["-w", "--", path.as_str()]);
        self.git("cat-file").args(["blob", &hash.with_whole_input(&[])?.text()?]).bytes()
    }

    /// The name and address under which the person commits, if git knows them.
    pub fn author(&self) -> Option<(String, String)> {
        let ident = self.git("var").args(["GIT_AUTHOR_IDENT"]).text().ok()?;
        let (name, rest) = ident.split_once(" <")?;
        Some((name.into(), rest.split_once('>')?.0.into()))
    }

    /// Moves the checked-out `branch` from `from` to its child `to`, and with it just the files that
    /// differ between the two. It fails rather than overwrite an edit, and may be repeated if it was
    /// cut short.
    pub fn advance(
        &self,
        branch: &str,
        from: &CommitId,
        to: &CommitId,
        by: Signature<'_>,
    ) -> Result<(), GitError> {
        self.switch_files(from, to)?;
        let update = format!("update {branch}\0{to}\0{from}\0");
        let git = self.git("update-ref").args(["-m", "driveby improve", "-z", "--stdin"]);
        let moved = git.committer(by).with_whole_input(update.as_bytes())?.bytes();
        if moved.is_err() {
            self.switch_files(to, from)?;
        }
        moved.map(drop)
    }

    /// What `git switch` does to the index and the working tree. No ref moves.
    pub fn switch_files(&self, from: &CommitId, to: &CommitId) -> Result<(), GitError> {
        // A file that was only touched would otherwise pass for an edited one. If the index is
        // locked this fails without a word, and the next command says so.
        let refresh = self.git("update-index").args(["-q", "--ignore-submodules", "--refresh"]);
        let _ = refresh.with_whole_input(&[])?.answer();
        let options = ["-m", "-u", "--no-recurse-submodules", from.as_str(), to.as_str()];
        self.git("read-tree").args(options).with_whole_input(&[])?.bytes().map(drop)
    }
}
