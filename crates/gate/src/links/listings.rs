//! A tree's directories, each read once, and paths looked up in them.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use driveby_core::{Entry, FileMode, MAX_FILE_BYTES, ReadError, RepoPath, Tree};

use super::destination::Route;

const MAX_SYMLINK_HOPS: usize = 8;

pub(super) struct Cache<K, V>(Mutex<HashMap<K, V>>);

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    pub(super) fn new() -> Self {
        Self(Mutex::default())
    }

    /// The lock is not held while `load` runs, so two threads may both load the same value.
    pub(super) fn get(
        &self,
        key: K,
        load: impl FnOnce() -> Result<V, ReadError>,
    ) -> Result<V, ReadError> {
        let values = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = values().get(&key) {
            return Ok(value.clone());
        }
        let value = load()?;
        values().insert(key, value.clone());
        Ok(value)
    }

    pub(super) fn forget(&self, key: &K) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(key);
    }
}

pub(super) type Listing = Arc<BTreeMap<String, Entry>>;

pub(super) enum Place {
    File(RepoPath),
    /// `None` is the root.
    Directory(Option<RepoPath>),
    InSubmodule,
    Outside,
    /// `name` is not in `dir`.
    Missing {
        dir: Option<RepoPath>,
        name: String,
    },
}

impl Place {
    pub(super) fn exists(&self) -> bool {
        matches!(self, Self::File(_) | Self::Directory(_))
    }
}

pub(super) struct Listings<'a> {
    pub tree: &'a dyn Tree,
    directories: Cache<Option<RepoPath>, Listing>,
}

impl<'a> Listings<'a> {
    pub(super) fn new(tree: &'a dyn Tree) -> Self {
        Self { tree, directories: Cache::new() }
    }

    pub(super) fn of(&self, dir: Option<&RepoPath>) -> Result<Listing, ReadError> {
        self.directories.get(dir.cloned(), || {
            Ok(Arc::new(self.tree.list(dir)?.into_iter().map(|e| (e.name, e.entry)).collect()))
        })
    }

    /// `None` for a file that is absent, binary or too large.
    pub(super) fn text(&self, path: &RepoPath) -> Result<Option<String>, ReadError> {
        let file = self.tree.read(path)?.filter(|file| file.bytes.len() <= MAX_FILE_BYTES);
        Ok(file.and_then(|file| file.text()))
    }

    pub(super) fn exists(&self, path: &RepoPath) -> Result<bool, ReadError> {
        Ok(self.locate(&Route::to(Some(path)))?.exists())
    }

    /// Follows symlinks.
    pub(super) fn locate(&self, route: &Route) -> Result<Place, ReadError> {
        self.locate_within(route, MAX_SYMLINK_HOPS)
    }

    fn locate_within(&self, route: &Route, hops: usize) -> Result<Place, ReadError> {
        if route.escapes > 0 || hops == 0 {
            return Ok(Place::Outside);
        }
        let mut dir = None;
        for (index, name) in route.segments.iter().enumerate() {
            let rest = &route.segments[index + 1..];
            let Ok(path) = RepoPath::within(dir.as_ref(), name) else { return Ok(Place::Outside) };
            match self.of(dir.as_ref())?.get(name) {
                Some(Entry::Directory) => dir = Some(path),
                Some(Entry::File(FileMode::Submodule)) if !rest.is_empty() => {
                    return Ok(Place::InSubmodule);
                }
                Some(Entry::File(FileMode::Symlink)) => {
                    let target = self.text(&path)?.filter(|target| !target.starts_with('/'));
                    let Some(target) = target else { return Ok(Place::Outside) };
                    let mut route = Route::to(dir.as_ref());
                    route.follow(&target);
                    route.segments.extend_from_slice(rest);
                    return self.locate_within(&route, hops - 1);
                }
                Some(Entry::File(_)) if rest.is_empty() => return Ok(Place::File(path)),
                _ => return Ok(Place::Missing { dir, name: name.clone() }),
            }
        }
        Ok(Place::Directory(dir))
    }
}
