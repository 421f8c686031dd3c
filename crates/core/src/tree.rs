//! The files of one commit, as rules see them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{FileMode, FileVersion, RepoPath};

/// Larger files are neither examined nor edited.
pub const MAX_FILE_BYTES: usize = 2 << 20;

/// A failed read. It means "unknown", never "absent".
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot read the repository: {0}")]
pub struct ReadError(pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Directory,
    File(FileMode),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DirEntry {
    pub name: String,
    pub entry: Entry,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeFile {
    pub path: RepoPath,
    pub mode: FileMode,
}

pub type Visitor<'a> = dyn Fn(&RepoPath, &[u8]) + Sync + 'a;

/// An immutable set of files. Symlinks are never followed.
pub trait Tree: Sync {
    /// Cheap in a repository of any size.
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>, ReadError>;

    /// One directory, where `None` is the root. Empty if there is no such directory.
    fn list(&self, dir: Option<&RepoPath>) -> Result<Vec<DirEntry>, ReadError>;

    fn read(&self, path: &RepoPath) -> Result<Option<FileVersion>, ReadError>;

    /// Every file. The first call takes time in proportion to the repository.
    fn files(&self) -> Result<Arc<[TreeFile]>, ReadError>;

    /// Shows `visit` each of `paths` that is a plain file within [`MAX_FILE_BYTES`], in any order
    /// and from several threads. Far faster than one [`Tree::read`] for each.
    fn read_each(&self, paths: &[&RepoPath], visit: &Visitor<'_>) -> Result<(), ReadError>;

    /// Where history moved a file or directory that is not in this tree, if it still exists there.
    fn renamed_to(&self, path: &RepoPath) -> Result<Option<RepoPath>, ReadError>;
}

/// A tree built from values, for testing rules without a repository.
#[derive(Clone, Debug, Default)]
pub struct MemoryTree {
    pub files: BTreeMap<RepoPath, FileVersion>,
    pub renames: BTreeMap<RepoPath, RepoPath>,
}

impl MemoryTree {
    /// Regular files from (path, contents) pairs. Panics on an invalid path.
    pub fn of(files: &[(&str, &str)]) -> Self {
        let file = |&(path, text): &(&str, &str)| {
            let path = RepoPath::new(path).expect("a literal path is valid");
            (path, FileVersion { mode: FileMode::Regular, bytes: text.into() })
        };
        Self { files: files.iter().map(file).collect(), renames: BTreeMap::new() }
    }
}

impl Tree for MemoryTree {
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>, ReadError> {
        Ok(match self.files.get(path) {
            Some(file) => Some(Entry::File(file.mode)),
            None => (!self.list(Some(path))?.is_empty()).then_some(Entry::Directory),
        })
    }

    fn list(&self, dir: Option<&RepoPath>) -> Result<Vec<DirEntry>, ReadError> {
        let prefix = dir.map(|dir| format!("{dir}/")).unwrap_or_default();
        let mut entries = BTreeMap::new();
        for (path, file) in &self.files {
            let Some(below) = path.as_str().strip_prefix(&prefix) else { continue };
            match below.split_once('/') {
                Some((name, _)) => entries.insert(name, Entry::Directory),
                None => entries.insert(below, Entry::File(file.mode)),
            };
        }
        Ok(entries.into_iter().map(|(name, entry)| DirEntry { name: name.into(), entry }).collect())
    }

    fn read(&self, path: &RepoPath) -> Result<Option<FileVersion>, ReadError> {
        Ok(self.files.get(path).cloned())
    }

    fn files(&self) -> Result<Arc<[TreeFile]>, ReadError> {
        let files = self.files.iter();
        Ok(files.map(|(path, file)| TreeFile { path: path.clone(), mode: file.mode }).collect())
    }

    fn read_each(&self, paths: &[&RepoPath], visit: &Visitor<'_>) -> Result<(), ReadError> {
        for (path, file) in paths.iter().filter_map(|path| self.files.get_key_value(path)) {
            if file.is_examinable() {
                visit(path, &file.bytes);
            }
        }
        Ok(())
    }

    fn renamed_to(&self, path: &RepoPath) -> Result<Option<RepoPath>, ReadError> {
        Ok(self.renames.get(path).cloned())
    }
}
