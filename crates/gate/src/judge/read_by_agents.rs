//! Files that agent instructions import, or send agents to.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use driveby_core::{Entry, FileMode, ReadError, RepoPath, Tree};

use super::facts::{ancestry, link_target};
use super::protected::is_agent_instructions;
use crate::prose;

/// Each map leads from a file or directory to the instructions that name it.
#[derive(Default)]
pub(super) struct ReadByAgents {
    /// Loaded whole, through `@path` or a symbolic link, and so instructions themselves.
    imported: BTreeMap<RepoPath, RepoPath>,
    mentioned: BTreeMap<RepoPath, RepoPath>,
}

struct Reference {
    to: RepoPath,
    from: RepoPath,
    is_import: bool,
}

impl ReadByAgents {
    pub(super) fn gather(tree: &dyn Tree) -> Result<Self, ReadError> {
        let files = tree.files()?;
        let is_agent_link = |path: &RepoPath| {
            RepoPath::within(Some(path), "any.md").is_ok_and(|below| is_agent_instructions(&below))
        };
        let roots = files.iter().filter(|file| {
            is_agent_instructions(&file.path)
                || file.mode == FileMode::Symlink && is_agent_link(&file.path)
        });
        let mut unread: Vec<_> = roots.map(|file| file.path.clone()).collect();
        let mut facts = Self::default();
        while !unread.is_empty() {
            for Reference { to, from, is_import } in references(tree, &std::mem::take(&mut unread))?
            {
                let Some(entry) = tree.entry(&to)? else { continue };
                if is_import && (entry != Entry::Directory || is_agent_link(&from)) {
                    if facts.imported.insert(to.clone(), from).is_none() {
                        unread.push(to);
                    }
                } else if entry == Entry::File(FileMode::Symlink) {
                    facts.mentioned.extend(link_target(tree, &to)?.map(|target| (target, from)));
                } else if entry != Entry::Directory {
                    facts.mentioned.entry(to).or_insert(from);
                }
            }
        }
        Ok(facts)
    }

    pub(super) fn importer_of(&self, path: &RepoPath) -> Option<&RepoPath> {
        ancestry(path).find_map(|path| self.imported.get(&path))
    }

    /// Instructions name source files to say where things are, and documents to have them read.
    pub(super) fn mentioner_of(&self, path: &RepoPath) -> Option<&RepoPath> {
        self.mentioned.get(path).filter(|_| !prose::is_source_code(path))
    }
}

fn references(tree: &dyn Tree, files: &[RepoPath]) -> Result<Vec<Reference>, ReadError> {
    let found = Mutex::new(Vec::new());
    tree.read_each(&Vec::from_iter(files), &|from, bytes| {
        let text = String::from_utf8_lossy(bytes);
        let dir = from.parent();
        let mut found = found.lock().unwrap_or_else(PoisonError::into_inner);
        for token in text.split(|c: char| !(c.is_alphanumeric() || "@./-_+".contains(c))) {
            let name = token.trim_start_matches('@').trim_end_matches('.');
            let is_import = token.starts_with('@');
            if is_import || name.contains(['.', '/']) || !name.contains(char::is_lowercase) {
                let places = [
                    RepoPath::resolve(dir.as_ref(), name),
                    dir.as_ref().and(RepoPath::resolve(None, name)),
                ];
                let places = places.into_iter().flatten();
                found.extend(places.map(|to| Reference { to, from: from.clone(), is_import }));
            }
        }
    })?;
    let mut found = found.into_inner().unwrap_or_else(PoisonError::into_inner);
    for from in files {
        if tree.entry(from)? == Some(Entry::File(FileMode::Symlink)) {
            let target = link_target(tree, from)?;
            found.extend(target.map(|to| Reference { to, from: from.clone(), is_import: true }));
        }
    }
    // Files arrive in any order, and a reason should not depend on it.
    found.sort_by(|a, b| a.from.cmp(&b.from));
    Ok(found)
}
