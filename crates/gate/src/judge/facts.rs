//! What the rest of the repository says about a file. Each fact is gathered once, when first
//! needed.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use driveby_core::{ReadError, RepoPath, Tree};

use super::read_by_agents::ReadByAgents;
use super::read_by_code::ReadByCode;
use crate::links::{self, LinkedAnchors, Resolver};

pub(super) struct Facts<'a> {
    tree: &'a dyn Tree,
    pub links: Resolver<'a>,
    read_by_agents: OnceLock<Result<ReadByAgents, ReadError>>,
    read_by_code: OnceLock<Result<ReadByCode, ReadError>>,
    headings: Mutex<Headings>,
}

#[derive(Default)]
struct Headings {
    /// Files that the next search for links should cover too.
    expected: BTreeSet<RepoPath>,
    searched: HashMap<RepoPath, Arc<LinkedAnchors>>,
}

impl<'a> Facts<'a> {
    pub(super) fn new(tree: &'a dyn Tree) -> Self {
        Self {
            tree,
            links: Resolver::new(tree),
            read_by_agents: OnceLock::new(),
            read_by_code: OnceLock::new(),
            headings: Mutex::default(),
        }
    }

    pub(super) fn expect<'p>(&self, paths: impl Iterator<Item = &'p RepoPath>) {
        self.headings().expected.extend(paths.cloned());
    }

    pub(super) fn read_by_agents(&self) -> Result<&ReadByAgents, ReadError> {
        let facts = self.read_by_agents.get_or_init(|| ReadByAgents::gather(self.tree));
        facts.as_ref().map_err(Clone::clone)
    }

    pub(super) fn read_by_code(&self) -> Result<&ReadByCode, ReadError> {
        let facts = self.read_by_code.get_or_init(|| ReadByCode::gather(self.tree));
        facts.as_ref().map_err(Clone::clone)
    }

    pub(super) fn is_linked_heading(
        &self,
        path: &RepoPath,
        text: &str,
        offset: usize,
    ) -> Result<bool, ReadError> {
        let mut headings = self.headings();
        if !headings.searched.contains_key(path) {
            let mut files = std::mem::take(&mut headings.expected);
            files.insert(path.clone());
            let anchors = Arc::new(links::linked_anchors(self.tree, &Vec::from_iter(&files))?);
            headings.searched.extend(files.into_iter().map(|file| (file, Arc::clone(&anchors))));
        }
        Ok(headings.searched.get(path).is_none_or(|anchors| anchors.covers(path, text, offset)))
    }

    fn headings(&self) -> MutexGuard<'_, Headings> {
        self.headings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// `reference` as seen from the directory `dir`, where `None` is the root.
pub(super) fn resolve(dir: Option<&RepoPath>, reference: &str) -> Option<RepoPath> {
    let mut segments: Vec<_> = dir.into_iter().flat_map(RepoPath::segments).collect();
    for segment in reference.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()?),
            name => segments.push(name),
        }
    }
    RepoPath::new(segments.join("/")).ok()
}

/// `path` and the directories above it, nearest first.
pub(super) fn ancestry(path: &RepoPath) -> impl Iterator<Item = RepoPath> + use<> {
    std::iter::successors(Some(path.clone()), RepoPath::parent)
}

/// Where `path` leads, if it is a symbolic link within the repository.
pub(super) fn link_target(tree: &dyn Tree, path: &RepoPath) -> Result<Option<RepoPath>, ReadError> {
    let link = tree.read(path)?.filter(|file| file.mode == driveby_core::FileMode::Symlink);
    Ok(link.and_then(|link| resolve(path.parent().as_ref(), str::from_utf8(&link.bytes).ok()?)))
}
