//! `pool lock` and `pool unlock`. They need no pool, and no forge.

use driveby_core::{Globs, Repository, SurfaceLock, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{repo_in_view, times};
use crate::config::{REPO_CONFIG, RepoConfig};
use crate::ledger::now;
use crate::link::Link;
use crate::project::{Preference, Project, working_clone};
use crate::text::nearest;
use crate::time::rfc3339;
use crate::{Caller, Code, Command, Engine, Error, Result, mirror, pool};

const NAME_CHARS: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Lock {
    pub surface: String,
    pub by: Option<String>,
    /// With none, until it is unlocked.
    pub length: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Unlock {
    pub surface: String,
    /// With none, everyone's lock on it.
    pub by: Option<String>,
}

/// Those that hold after the command.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Locks {
    pub locks: Vec<LockView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LockView {
    pub surface: String,
    pub paths: Vec<String>,
    pub by: String,
    pub until: Option<String>,
}

impl LockView {
    pub(super) fn all(repo: &Repository) -> Vec<Self> {
        let view = |lock: &SurfaceLock| Self {
            surface: lock.surface.clone(),
            paths: lock.paths.patterns().into(),
            by: lock.by.clone(),
            until: lock.until.map(rfc3339),
        };
        repo.locks.iter().filter(|lock| lock.holds_at(now())).map(view).collect()
    }
}

fn is_same(one: &str, other: &str) -> bool {
    one.trim().to_lowercase() == other.trim().to_lowercase()
}

pub(super) fn surface(config: &RepoConfig, name: &str) -> Result<(String, Globs)> {
    let found = config.surfaces.iter().find(|(known, _)| is_same(known, name));
    found.map(|(name, paths)| (name.clone(), paths.clone())).ok_or_else(|| {
        let how = format!(
            "`NAME = [\"GLOB\"]` under `[surfaces]` in {REPO_CONFIG} on the default branch"
        );
        let hint = match nearest(&name.to_lowercase(), config.surfaces.keys().map(String::as_str)) {
            Some(best) => format!("did you mean `{best}`? Each is {how}"),
            None => format!("there is none yet: add {how}"),
        };
        Error::new(Code::NotFound, format!("there is no surface named `{name}`"), hint)
    })
}

/// The name is published in status comments, so it is the caller's without their host.
pub(super) fn new_lock(
    (surface, paths): (String, Globs),
    caller: &Caller,
    by: Option<&str>,
    until: Option<Timestamp>,
) -> SurfaceLock {
    let own_name = caller.actor.as_str().split('@').next().unwrap_or_default();
    let own_name = own_name.rsplit(':').next().unwrap_or_default();
    let words: Vec<_> = by.unwrap_or_default().split_whitespace().collect();
    let by = if words.is_empty() { own_name.into() } else { words.join(" ") };
    SurfaceLock { surface, paths, by: by.chars().take(NAME_CHARS).collect(), until }
}

/// Each person has their own lock on a surface, so that one's ending leaves another's.
pub(super) fn put(repo: &mut Repository, lock: SurfaceLock) {
    let is_replaced = |it: &SurfaceLock| it.surface == lock.surface && is_same(&it.by, &lock.by);
    repo.locks.retain(|it| it.holds_at(now()) && !is_replaced(it));
    repo.locks.push(lock);
}

fn enrolled(engine: &Engine, caller: &Caller) -> Result<Repository> {
    let store = engine.store()?;
    if let Some(known) = repo_in_view(store, caller)? {
        return Ok(known.record);
    }
    let project = Project::of(caller.clone_in(engine)?)?;
    Ok(store.write(|store| project.enrolled(store, Preference::IfAhead))?.record)
}

/// The forge is asked only about a name that the last poll did not bring.
fn configured(engine: &Engine, repo: &Repository, name: &str) -> Result<(String, Globs)> {
    let known = working_clone(repo).and_then(Project::of).and_then(|it| surface(&it.config, name));
    let Some(connection) = repo.forge.as_ref().filter(|_| known.is_err()) else { return known };
    let fresh = Link::to(engine, &repo.identity, &connection.address)
        .and_then(|link| mirror::refresh(&link, &repo.identity, connection, None));
    fresh.map_or(known, |project| surface(&project.config, name))
}

impl Command for Lock {
    type Response = Locks;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Locks> {
        let length = self.length.map(|text| times::length("--for", &text)).transpose()?;
        let repo = enrolled(engine, caller)?;
        let surface = configured(engine, &repo, &self.surface)?;
        let lock = new_lock(surface, caller, self.by.as_deref(), length.map(|it| it.after(now())));
        engine.store()?.write(|store| {
            pool::amend(store, repo.id, &caller.actor, &lock.reason(), |repo| {
                put(repo, lock);
                Ok(Locks { locks: LockView::all(repo) })
            })
        })
    }
}

impl Command for Unlock {
    type Response = Locks;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Locks> {
        if self.by.is_none() {
            caller.must_be_a_person("pool unlock").map_err(|error| Error {
                hint: "`--by NAME` ends your own lock; ask a person to end everyone's".into(),
                ..error
            })?;
        }
        let repo = enrolled(engine, caller)?;
        // A surface may have left the config while it was locked.
        if !repo.locks.iter().any(|lock| is_same(&lock.surface, &self.surface)) {
            configured(engine, &repo, &self.surface)?;
        }
        let is_meant = |lock: &SurfaceLock| {
            is_same(&lock.surface, &self.surface)
                && self.by.as_ref().is_none_or(|by| is_same(&lock.by, by))
        };
        let what = format!("the surface {} is unlocked", self.surface);
        engine.store()?.write(|store| {
            pool::amend(store, repo.id, &caller.actor, &what, |repo| {
                repo.locks.retain(|lock| lock.holds_at(now()) && !is_meant(lock));
                Ok(Locks { locks: LockView::all(repo) })
            })
        })
    }
}
