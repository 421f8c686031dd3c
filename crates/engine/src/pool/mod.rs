//! A test session's dealings with the tracker: taking testers' issues in, following them, and
//! reporting. The coordinator does the work on the findings that come of them.

mod admission;
mod cycle;
mod drain;
mod follow;
mod report;
mod story;
mod trouble;

pub(crate) use cycle::Cycles;
pub(crate) use drain::begin_draining;
use driveby_core::{Actor, EventKind, Pool, RepoId, Repository};
use driveby_store::{Store, Transaction};
pub(crate) use report::{Obstacles, disposition, findings_of};
pub(crate) use story::is_a_reply_in;

use crate::Result;
use crate::ledger::{event, repository};

/// As it is stored now, since a command may have come in between.
pub(crate) fn stored(store: &Store, repo: RepoId) -> Result<Option<Pool>> {
    Ok(store.repo(repo)?.and_then(|repo| repo.record.pool))
}

/// Changes the repository as it is stored now. No change, no event.
pub(crate) fn amend<T>(
    store: &Transaction<'_>,
    repo: RepoId,
    by: &Actor,
    what: &str,
    change: impl FnOnce(&mut Repository) -> Result<T>,
) -> Result<T> {
    let old = repository(store, repo)?;
    let mut new = old.record.clone();
    let value = change(&mut new)?;
    if new != *old {
        store.swap(&old, new, &event(by, EventKind::Followed, what))?;
    }
    Ok(value)
}
