//! Which repository a spooled record is about.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use driveby_core::RepoId;
use driveby_git::{Repo, normalise_remote};
use driveby_spool::{Origin, Place, Record};
use driveby_store::Store;

use crate::Result;
use crate::project::{LocalClone, Preference, Project};

/// Asks git once for each checkout.
pub(super) struct Repos<'a> {
    store: &'a Store,
    found: HashMap<(PathBuf, Option<String>), Option<RepoId>>,
}

impl<'a> Repos<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        Self { store, found: HashMap::new() }
    }

    pub(super) fn of(&mut self, record: &Record) -> Result<Option<RepoId>> {
        let Some(git_dir) = &record.origin.git_dir else { return Ok(None) };
        let key = (git_dir.clone(), record.origin.remote.clone());
        if let Some(found) = self.found.get(&key) {
            return Ok(*found);
        }
        let found = self.find(record, git_dir)?;
        Ok(*self.found.entry(key).or_insert(found))
    }

    fn find(&self, record: &Record, git_dir: &Path) -> Result<Option<RepoId>> {
        let Some(clone) = checkout(&record.origin) else {
            let identity = remote_identity(&record.origin);
            let identity = identity.unwrap_or_else(|| git_dir.to_string_lossy().into_owned());
            return Ok(self.store.repo_known_as(&identity)?.map(|repo| repo.id));
        };
        let known = clone.stored(self.store)?.map(|repo| repo.id);
        // A record in the temp directory can name any clone, so it cannot move the engine to one.
        if known.is_some() && record.place == Place::Temp {
            return Ok(known);
        }
        match Project::unconfigured(clone) {
            Ok(project) => self.store.write(|it| project.enrol(it, Preference::IfAhead)).map(Some),
            Err(_) => Ok(known),
        }
    }
}

/// `None` if it is gone, or another repository has taken its place.
pub(crate) fn checkout(origin: &Origin) -> Option<LocalClone> {
    let clone = LocalClone::of(Repo::open(origin.git_dir.as_ref()?)?).ok()?;
    let is_replaced = remote_identity(origin).is_some_and(|then| then != clone.identity());
    (!is_replaced).then_some(clone)
}

fn remote_identity(origin: &Origin) -> Option<String> {
    Some(normalise_remote(origin.remote.as_ref()?, origin.git_dir.as_ref()?.parent()?))
}
