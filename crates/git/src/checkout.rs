//! Checkouts that share nothing with the repository that they came from, or with each other.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use driveby_core::{CommitId, Patch};
use tempfile::TempDir;

use crate::command::Git;
use crate::{GitError, NewCommit, Repo, Signature};

/// Outranks the repository's own attributes, so that each file is exactly its blob.
const NO_CONVERSION: &str = "* -text -filter -ident -working-tree-encoding\n";

/// A git directory that holds one commit, with no history, remote or hook. Each checkout gets a
/// copy, because many builds ask git about their files.
#[derive(Debug)]
pub struct Snapshot {
    git_dir: PathBuf,
    commit: CommitId,
}

/// These repositories are thrown away, so nothing needs to reach the disk.
fn git(dir: &Path, command: &'static str) -> Git {
    Git::new(dir, command).without_user_config().config(&[("core.fsync", "none")])
}

impl Repo {
    /// `dir` must be empty, and must outlive the snapshot.
    pub fn snapshot(&self, commit: &CommitId, dir: &Path) -> Result<Snapshot, GitError> {
        let format = format!("--object-format={}", commit.object_format());
        let init =
            git(dir, "init").args(["--quiet", "--template=", "--initial-branch=main", &format]);
        // `check_out` writes the branch as a file.
        init.envs([("GIT_DEFAULT_REF_FORMAT", "files")]).bytes()?;
        let git_dir = dir.join(".git");
        fs::create_dir_all(git_dir.join("info"))?;
        fs::write(git_dir.join("info/attributes"), NO_CONVERSION)?;
        fs::write(git_dir.join("shallow"), format!("{commit}\n"))?;

        let objects = self.git("rev-list").args(["--objects", "--no-walk", commit.as_str()]);
        // Each object is inflated once for every checkout, so compressing it would cost twice.
        let options = ["--stdout", "--quiet", "--window=0", "--compression=0"];
        let pack = self.git("pack-objects").args(options);
        let mut pack = pack.with_whole_input(&objects.bytes()?)?.spawn_piped()?;
        let Some(stream) = pack.stdout.take() else { unreachable!("its output is piped") };
        let indexed = git(dir, "index-pack").args(["--stdin"]).stdin(stream).bytes();
        pack.wait()?;
        indexed?;
        Ok(Snapshot { git_dir, commit: commit.clone() })
    }

    /// Only the files, for reading, in the empty directory `dir`. One whose contents a partial clone
    /// lacks is left out.
    pub fn export(&self, commit: &CommitId, dir: &Path) -> Result<(), GitError> {
        let borrower = self.lend_objects(commit)?;
        let info = borrower.path().join(".git/info");
        fs::create_dir_all(&info)?;
        fs::write(info.join("attributes"), NO_CONVERSION)?;
        git(borrower.path(), "read-tree").args([commit.as_str()]).bytes()?;
        let mut prefix = std::ffi::OsString::from("--prefix=");
        prefix.push(std::path::absolute(dir)?.join(""));
        let files = git(borrower.path(), "checkout-index").args(["--all"]).args([prefix]);
        files.answer_despite(|it| it.contains("unable to read sha1 file")).map(drop)
    }

    /// A scratch repository that can read our objects, such as `like`, and has none of our config.
    pub(crate) fn lend_objects(&self, like: &CommitId) -> Result<TempDir, GitError> {
        let dir = tempfile::tempdir()?;
        let options = ["--quiet", "--template=", "--object-format", like.object_format()];
        git(dir.path(), "init").args(options).bytes()?;
        let own = dir.path().join(".git");
        let objects = std::path::absolute(self.git_dir().join("objects"))?;
        fs::write(own.join("objects/info/alternates"), objects.as_os_str().as_bytes())?;
        if self.is_shallow() {
            fs::copy(self.git_dir().join("shallow"), own.join("shallow"))?;
        }
        Ok(dir)
    }
}

impl Snapshot {
    /// Fills the empty directory `dir` with the commit, and `patch` committed on top.
    pub fn check_out(&self, patch: &Patch, dir: &Path) -> Result<(), GitError> {
        let git_dir = dir.join(".git");
        copy_directory(&self.git_dir, &git_dir)?;
        let mut head = self.commit.clone();
        if !patch.is_empty() {
            let by = Signature::THROWAWAY;
            let patched = [NewCommit { message: "Patch under test", patch }];
            head =
                Repo::at(git_dir.clone()).write_commits(&head, by, &patched)?.pop().unwrap_or(head);
        }
        fs::write(git_dir.join("refs/heads/main"), format!("{head}\n"))?;
        git(dir, "read-tree").args(["--reset", "-u", "HEAD"]).bytes().map(drop)
    }
}

fn copy_directory(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if entry.file_type()?.is_dir() {
            copy_directory(&from, &to)
        } else {
            fs::copy(from, to).map(drop)
        }
    })
}
