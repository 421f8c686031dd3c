//! A commit's files, read straight from the object database.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use driveby_core::{
    CommitId, DirEntry, Entry, FileMode, FileVersion, MAX_FILE_BYTES, ReadError, RepoPath, Tree,
    TreeFile, Visitor,
};

use crate::renames::Removals;
use crate::{GitError, Repo, tree_object};

/// Rules make several passes over a tree. This much is kept, so that later passes need no git.
const CACHE_BYTES: usize = 256 << 20;
/// Threads take files in runs of this many.
const FILES_PER_RUN: usize = 32;
const MAX_THREADS: usize = 8;

#[derive(Clone, Debug)]
struct Node {
    entry: Entry,
    object: Arc<str>,
}

type Directory = HashMap<String, Node>;

#[derive(Debug, Default)]
struct Cache {
    /// By object name, so that nothing is read twice.
    directories: HashMap<Arc<str>, Arc<Directory>>,
    blobs: HashMap<Arc<str>, Arc<Vec<u8>>>,
    blob_bytes: usize,
    renames: HashMap<RepoPath, Option<RepoPath>>,
}

#[derive(Debug)]
pub struct GitTree {
    repo: Repo,
    commit: CommitId,
    root: Node,
    files: OnceLock<Arc<[TreeFile]>>,
    cache: Mutex<Cache>,
    removals: Mutex<Removals>,
}

impl GitTree {
    pub(crate) fn new(repo: Repo, commit: CommitId) -> Self {
        let root = Node { entry: Entry::Directory, object: format!("{commit}^{{tree}}").into() };
        let (cache, removals) = Default::default();
        Self { repo, commit, root, files: OnceLock::new(), cache, removals }
    }

    pub fn commit(&self) -> &CommitId {
        &self.commit
    }

    /// Changes when, and only when, the contents at `path` do.
    pub fn object_name(&self, path: &RepoPath) -> Result<Option<String>, GitError> {
        Ok(self.node(path)?.map(|node| node.object.to_string()))
    }

    /// Whether there is a file at `path` whose contents the clone neither has nor can fetch.
    pub fn lacks_contents(&self, path: &RepoPath) -> Result<bool, GitError> {
        match self.node(path)? {
            Some(Node { entry: Entry::File(mode), object }) if mode != FileMode::Submodule => {
                Ok(self.repo.objects.identify(&object)?.is_none())
            }
            _ => Ok(false),
        }
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn node(&self, path: &RepoPath) -> Result<Option<Node>, GitError> {
        let mut node = self.root.clone();
        for name in path.segments() {
            match self.directory(&node)?.and_then(|directory| directory.get(name).cloned()) {
                Some(child) => node = child,
                None => return Ok(None),
            }
        }
        Ok(Some(node))
    }

    fn directory(&self, node: &Node) -> Result<Option<Arc<Directory>>, GitError> {
        if node.entry != Entry::Directory {
            return Ok(None);
        }
        if let Some(known) = self.cache().directories.get(&node.object) {
            return Ok(Some(known.clone()));
        }
        self.load_directories(&[&node.object])?;
        Ok(self.cache().directories.get(&node.object).cloned())
    }

    fn load_directories(&self, objects: &[&str]) -> Result<(), GitError> {
        let id_bytes = self.commit.as_str().len() / 2;
        for (object, bytes) in objects.iter().zip(self.repo.objects.read_all(objects)?) {
            let directory = Arc::new(parse_directory(&bytes, id_bytes)?);
            self.cache().directories.insert((*object).into(), directory);
        }
        Ok(())
    }

    fn remember(&self, object: &Arc<str>, bytes: Vec<u8>) -> Arc<Vec<u8>> {
        let bytes = Arc::new(bytes);
        let mut cache = self.cache();
        if cache.blob_bytes + bytes.len() <= CACHE_BYTES {
            cache.blob_bytes += bytes.len();
            cache.blobs.insert(object.clone(), bytes.clone());
        }
        bytes
    }

    fn read_run(&self, paths: &[&RepoPath], visit: &Visitor<'_>) -> Result<(), GitError> {
        let mut unread = Vec::new();
        for &path in paths {
            let Some(Node { entry: Entry::File(mode), object }) = self.node(path)? else {
                continue;
            };
            let cached = self.cache().blobs.get(&object).cloned();
            match cached {
                _ if !mode.is_plain_file() => {}
                Some(bytes) if bytes.len() <= MAX_FILE_BYTES => visit(path, &bytes),
                Some(_) => {}
                None => unread.push((path, object)),
            }
        }
        let objects: Vec<&str> = unread.iter().map(|(_, object)| &**object).collect();
        self.repo.objects.read_many(&objects, MAX_FILE_BYTES, |index, bytes| {
            let (path, object) = &unread[index];
            visit(path, &self.remember(object, bytes));
        })
    }

    /// Walks level by level, so that each level costs one exchange with git.
    fn walk(&self) -> Result<Vec<TreeFile>, GitError> {
        let mut files = Vec::new();
        let mut level = vec![(None, self.root.clone())];
        while !level.is_empty() {
            let mut objects: Vec<&str> = level.iter().map(|(_, node)| &*node.object).collect();
            objects.retain(|object| !self.cache().directories.contains_key(*object));
            self.load_directories(&objects)?;
            for (dir, node) in std::mem::take(&mut level) {
                for (name, child) in self.directory(&node)?.iter().flat_map(|dir| dir.iter()) {
                    let Ok(path) = RepoPath::within(dir.as_ref(), name) else { continue };
                    match child.entry {
                        Entry::Directory => level.push((Some(path), child.clone())),
                        Entry::File(mode) => files.push(TreeFile { path, mode }),
                    }
                }
            }
        }
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }
}

impl Tree for GitTree {
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>, ReadError> {
        Ok(self.node(path)?.map(|node| node.entry))
    }

    fn list(&self, dir: Option<&RepoPath>) -> Result<Vec<DirEntry>, ReadError> {
        let node = dir.map_or_else(|| Ok(Some(self.root.clone())), |dir| self.node(dir))?;
        let directory = node.map(|node| self.directory(&node)).transpose()?.flatten();
        let mut entries: Vec<_> = (directory.iter().flat_map(|directory| directory.iter()))
            .map(|(name, node)| DirEntry { name: name.clone(), entry: node.entry })
            .collect();
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn read(&self, path: &RepoPath) -> Result<Option<FileVersion>, ReadError> {
        let Some(Node { entry: Entry::File(mode), object }) = self.node(path)? else {
            return Ok(None);
        };
        let cached = self.cache().blobs.get(&object).cloned();
        let bytes = match cached {
            Some(bytes) => bytes.to_vec(),
            None if mode == FileMode::Submodule => object.as_bytes().to_vec(),
            None => self.remember(&object, self.repo.objects.read(&object)?).to_vec(),
        };
        Ok(Some(FileVersion { mode, bytes }))
    }

    fn files(&self) -> Result<Arc<[TreeFile]>, ReadError> {
        if let Some(files) = self.files.get() {
            return Ok(files.clone());
        }
        let files = self.walk()?;
        Ok(self.files.get_or_init(|| files.into()).clone())
    }

    fn read_each(&self, paths: &[&RepoPath], visit: &Visitor<'_>) -> Result<(), ReadError> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        // Shorter runs when there are few files, so that a few slow ones still spread out.
        let run = paths.len().div_ceil(cores * 4).clamp(1, FILES_PER_RUN);
        let runs: Vec<_> = paths.chunks(run).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            std::iter::from_fn(|| runs.get(next.fetch_add(1, Ordering::Relaxed)))
                .try_for_each(|run| self.read_run(run, visit))
        };
        std::thread::scope(|scope| {
            let others: Vec<_> = (1..cores.min(runs.len())).map(|_| scope.spawn(work)).collect();
            work()?;
            others.into_iter().try_for_each(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
        .map_err(ReadError::from)
    }

    fn renamed_to(&self, path: &RepoPath) -> Result<Option<RepoPath>, ReadError> {
        if let Some(known) = self.cache().renames.get(path) {
            return Ok(known.clone());
        }
        let exists = |path: &RepoPath| Ok(self.node(path)?.is_some());
        let mut removals = self.removals.lock().unwrap_or_else(PoisonError::into_inner);
        let moved = self.repo.follow_renames(&self.commit, path, &mut removals, exists)?;
        self.cache().renames.insert(path.clone(), moved.clone());
        Ok(moved)
    }
}

/// An entry whose name is not UTF-8 cannot be cited, and is left out.
fn parse_directory(bytes: &[u8], id_bytes: usize) -> Result<Directory, GitError> {
    let entries = tree_object::parse(bytes, id_bytes)?.into_iter().filter_map(|listed| {
        let node = Node { entry: listed.entry, object: listed.object().into() };
        Some((str::from_utf8(listed.name).ok()?.to_owned(), node))
    });
    Ok(entries.collect())
}
