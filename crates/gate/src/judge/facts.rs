//! What the rest of the repository says about a file. Each fact is gathered once, when first
//! needed.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use driveby_core::{ReadError, RepoPath, Tree};
use ignore::gitignore::GitignoreBuilder;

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

    /// The attribute by which the repository calls `path` generated or vendored. Attributes only
    /// ever make the gate stricter, so a later line that unsets one is not heeded.
    pub(super) fn marked_as_foreign(
        &self,
        path: &RepoPath,
    ) -> Result<Option<&'static str>, ReadError> {
        for dir in path.ancestors() {
            let Ok(file) = RepoPath::within(dir.as_ref(), ".gitattributes") else { continue };
            let Some(file) = self.tree.read(&file)? else { continue };
            let below = path.below(dir.as_ref());
            let text = String::from_utf8_lossy(&file.bytes);
            let mut lines = text.trim_start_matches('\u{feff}').lines();
            if let Some(mark) = lines.find_map(|line| foreign_mark(line, below)) {
                return Ok(Some(mark));
            }
        }
        Ok(None)
    }

    fn headings(&self) -> MutexGuard<'_, Headings> {
        self.headings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn foreign_mark(attribute_line: &str, path: &str) -> Option<&'static str> {
    let mut fields = attribute_line.split_whitespace();
    let pattern = fields.next()?;
    let mark = fields.find_map(|field| {
        let name = field.strip_suffix("=true").unwrap_or(field);
        ["linguist-generated", "linguist-vendored"].into_iter().find(|mark| *mark == name)
    })?;
    let matcher = GitignoreBuilder::new("").add_line(None, pattern).ok()?.build().ok()?;
    matcher.matched(path, false).is_ignore().then_some(mark)
}

/// `path` and the directories above it, nearest first.
pub(super) fn ancestry(path: &RepoPath) -> impl Iterator<Item = RepoPath> + use<> {
    std::iter::successors(Some(path.clone()), RepoPath::parent)
}

/// Where `path` leads, if it is a symbolic link within the repository.
pub(super) fn link_target(tree: &dyn Tree, path: &RepoPath) -> Result<Option<RepoPath>, ReadError> {
    let link = tree.read(path)?.filter(|file| file.mode == driveby_core::FileMode::Symlink);
    Ok(link.and_then(|link| {
        RepoPath::resolve(path.parent().as_ref(), str::from_utf8(&link.bytes).ok()?)
    }))
}
