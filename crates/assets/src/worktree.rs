//! Reading files below one directory, and never beyond it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use driveby_core::{Document, RepoPath};

const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub struct Worktree {
    root: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Absent,
    File {
        executable: bool,
    },
    Directory,
    /// A device, or a link that leaves the tree. Nothing is known of it.
    Foreign,
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is not a plain file inside the tree")]
    Foreign,
    #[error("it is larger than 1 MiB")]
    TooLarge,
    #[error("it is not text")]
    Binary,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Worktree {
    pub fn open(root: &Path) -> io::Result<Self> {
        Ok(Self { root: root.canonicalize()? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Without its byte order mark. Line endings stay as they are.
    pub fn text(&self, path: &RepoPath) -> Result<String, Unreadable> {
        let file = self.root.join(path.as_str()).canonicalize()?;
        if !file.starts_with(&self.root) || !file.is_file() {
            return Err(Unreadable::Foreign);
        }
        let mut bytes = Vec::new();
        if File::open(file)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
            return Err(Unreadable::TooLarge);
        }
        Ok(Document::decode(&bytes).ok_or(Unreadable::Binary)?.text.into_owned())
    }

    pub(crate) fn presence(&self, path: &RepoPath) -> Presence {
        let mut at = self.root.clone();
        for segment in path.segments() {
            at.push(segment);
            match fs::symlink_metadata(&at) {
                Ok(entry) if entry.is_symlink() => match at.canonicalize() {
                    Ok(target) if target.starts_with(&self.root) => at = target,
                    _ => return Presence::Foreign,
                },
                Ok(_) => {}
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    return Presence::Foreign;
                }
                Err(_) => return Presence::Absent,
            }
        }
        match fs::metadata(at) {
            Ok(entry) if entry.is_dir() => Presence::Directory,
            Ok(entry) if entry.is_file() => {
                Presence::File { executable: entry.permissions().mode() & 0o111 != 0 }
            }
            _ => Presence::Foreign,
        }
    }

    /// Whether there is anything at `relative` to `dir`, where `None` is the root.
    pub(crate) fn holds(&self, dir: Option<&RepoPath>, relative: &str) -> bool {
        RepoPath::resolve(dir, relative)
            .is_some_and(|path| self.presence(&path) != Presence::Absent)
    }
}
