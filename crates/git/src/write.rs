//! Writing commits and refs, with no index and no working tree.

use std::io::Write as _;

use driveby_core::{CommitId, FileMode, Patch, RepoPath};

use crate::{GitError, Repo};

/// fast-import needs a ref to build on. It is reset before the import ends, so it is never written.
const UNWRITTEN_REF: &str = "refs/driveby/importing";

#[derive(Clone, Copy, Debug)]
pub struct Signature<'a> {
    pub name: &'a str,
    pub email: &'a str,
    pub unix_seconds: i64,
}

impl Signature<'static> {
    /// For commits that are thrown away.
    pub const THROWAWAY: Self =
        Self { name: "driveby", email: "driveby@localhost", unix_seconds: 0 };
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
        self.git("fast-import").args(["--quiet", "--done"]).with_whole_input(&stream)?.commit_ids()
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
        git.committer(by).with_whole_input(&stream)?.bytes().map(drop)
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
