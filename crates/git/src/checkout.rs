//! A checkout that shares nothing with the repository that it came from.

use std::fs;
use std::path::Path;

use driveby_core::{CommitId, Patch};

use crate::command::Git;
use crate::{GitError, NewCommit, Repo, Signature};

/// Outranks the repository's own attributes, so that each file is exactly its blob.
const NO_CONVERSION: &str = "* -text -filter -ident -working-tree-encoding\n";

impl Repo {
    /// Fills the empty directory `dir` with `commit` and then `patch`. It gets a git directory of
    /// its own, with no history, remote or hook, because many builds ask git about their files.
    pub fn check_out(&self, commit: &CommitId, patch: &Patch, dir: &Path) -> Result<(), GitError> {
        let git = |command| Git::new(dir, command).without_user_config();
        let format = if commit.as_str().len() == 64 { "sha256" } else { "sha1" };
        let format = format!("--object-format={format}");
        git("init").args(["--quiet", "--template=", "--initial-branch=main", &format]).bytes()?;
        let git_dir = dir.join(".git");
        fs::create_dir_all(git_dir.join("info"))?;
        fs::write(git_dir.join("info/attributes"), NO_CONVERSION)?;
        fs::write(git_dir.join("shallow"), format!("{commit}\n"))?;

        let objects = self.git("rev-list").args(["--objects", "--no-walk", commit.as_str()]);
        let pack = self.git("pack-objects").args(["--stdout", "--quiet", "--window=0"]);
        let mut pack = pack.with_whole_input(&objects.bytes()?)?.spawn_piped()?;
        let Some(stream) = pack.stdout.take() else { unreachable!("its output is piped") };
        let indexed = git("index-pack").args(["--stdin"]).stdin(stream).bytes();
        pack.wait()?;
        indexed?;

        let mut head = commit.clone();
        if !patch.is_empty() {
            let by = Signature { name: "driveby", email: "driveby@localhost", unix_seconds: 0 };
            let patched = [NewCommit { message: "Patch under test", patch }];
            head = Self::at(git_dir).write_commits(commit, by, &patched)?.pop().unwrap_or(head);
        }
        git("update-ref").args(["HEAD", head.as_str()]).bytes()?;
        git("read-tree").args(["--reset", "-u", "HEAD"]).bytes().map(drop)
    }
}
