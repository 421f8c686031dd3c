//! Writing commits and refs, with no index and no working tree.

use std::io::Write as _;

use driveby_core::{CommitId, FileMode, Patch, RepoPath};

use crate::{GitError, Repo};

/// fast-import needs a ref to build on. It is reset before the import ends, so it is never written.
const UNWRITTEN_REF: &str = "refs/driveby/importing";
const UNFINISHED: [&str; 5] = [
    "MERGE_HEAD",
    "SQUASH_MSG",
    "CHERRY_PICK_HEAD",
    "rebase-merge/head-name",
    "rebase-apply/head-name",
];

#[derive(Clone, Copy, Debug)]
pub struct Signature<'a> {
    pub name: &'a str,
    pub email: &'a str,
    pub unix_seconds: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct NewCommit<'a> {
    pub message: &'a str,
    pub patch: &'a Patch,
}

/// Each names a full ref, and takes effect only if that ref is as stated.
#[derive(Clone, Copy, Debug)]
pub enum RefUpdate<'a> {
    Create { name: &'a str, at: &'a CommitId },
    Delete { name: &'a str, expected: &'a CommitId },
}

impl Repo {
    /// Writes a chain of commits on `base` and moves no ref. The same input gives the same ids.
    pub fn write_commits(
        &self,
        base: &CommitId,
        by: Signature<'_>,
        commits: &[NewCommit<'_>],
    ) -> Result<Vec<CommitId>, GitError> {
        let plain = |text: &str| text.replace(['<', '>', '\n', '\0'], "");
        let who = format!("{} <{}> {} +0000", plain(by.name), plain(by.email), by.unix_seconds);
        let mut stream = Vec::new();
        for (mark, commit) in (1..).zip(commits) {
            write!(
                stream,
                "commit {UNWRITTEN_REF}\nmark :{mark}\nauthor {who}\ncommitter {who}\n"
            )?;
            write_data(&mut stream, commit.message.as_bytes())?;
            if mark == 1 {
                writeln!(stream, "from {base}")?;
            }
            write_patch(&mut stream, commit.patch)?;
            writeln!(stream, "\nget-mark :{mark}")?;
        }
        writeln!(stream, "reset {UNWRITTEN_REF}\n\ndone")?;
        let import =
            self.git("fast-import").args(["--quiet", "--done"]).with_whole_input(&stream)?;
        import.text()?.lines().map(|id| Ok(id.parse()?)).collect()
    }

    /// All or none.
    pub fn update_refs(
        &self,
        by: Signature<'_>,
        updates: &[RefUpdate<'_>],
    ) -> Result<(), GitError> {
        let mut stream = Vec::new();
        for update in updates {
            match update {
                RefUpdate::Create { name, at } => write!(stream, "create {name}\0{at}\0")?,
                RefUpdate::Delete { name, expected } => {
                    write!(stream, "delete {name}\0{expected}\0")?;
                }
            }
        }
        let git = self.git("update-ref").args(["-m", "driveby", "--no-deref", "-z", "--stdin"]);
        let git = git.envs([("GIT_COMMITTER_NAME", by.name), ("GIT_COMMITTER_EMAIL", by.email)]);
        git.with_whole_input(&stream)?.bytes().map(drop)
    }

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

/// Deletions go first, so that a file can take the place of a directory.
fn write_patch(stream: &mut Vec<u8>, patch: &Patch) -> std::io::Result<()> {
    for change in patch.changes.iter().filter(|change| change.after.is_none()) {
        writeln!(stream, "D {}", quoted(&change.path))?;
    }
    for change in &patch.changes {
        let Some(file) = &change.after else { continue };
        if file.mode == FileMode::Submodule {
            return Err(std::io::Error::other("a patch cannot move a submodule"));
        }
        writeln!(stream, "M {} inline {}", file.mode.octal(), quoted(&change.path))?;
        write_data(stream, &file.bytes)?;
    }
    Ok(())
}

fn write_data(stream: &mut Vec<u8>, data: &[u8]) -> std::io::Result<()> {
    writeln!(stream, "data {}", data.len())?;
    stream.write_all(data)?;
    writeln!(stream)
}

fn quoted(path: &RepoPath) -> String {
    let escaped = path.as_str().replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("\"{escaped}\"")
}
