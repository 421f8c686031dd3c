//! Ending a session, in two stored steps, so that any later run can take the second.

use driveby_core::{Actor, Cause, Finding, Hold, Phase, RepoId, Source, State, Step};
use driveby_store::{Store, Stored, Transaction};

use super::amend;
use crate::Result;
use crate::ledger::advance;

fn pooled(store: &Store, repo: RepoId, states: &[State]) -> Result<Vec<Stored<Finding>>> {
    let mut findings = store.findings(repo, states)?;
    findings.retain(|finding| finding.source == Source::Pool);
    Ok(findings)
}

pub(super) const TOO_LATE: &str = "the pool was drained before its turn came";

/// Does nothing unless the pool is armed.
pub(crate) fn begin_draining(store: &Transaction<'_>, repo: RepoId, by: &Actor) -> Result<()> {
    let was_armed = amend(store, repo, by, "its pool is draining", |repo| {
        let armed = repo.pool.as_mut().filter(|pool| pool.phase == Phase::Armed);
        Ok(armed.map(|pool| (pool.phase, pool.owes_an_intake) = (Phase::Draining, true)).is_some())
    })?;
    if was_armed {
        hold_what_waits(store, repo, TOO_LATE)?;
    }
    Ok(())
}

pub(super) fn end_the_intake(store: &Transaction<'_>, repo: RepoId) -> Result<()> {
    amend(store, repo, &Actor::engine(), "its pool has taken its last issues", |repo| {
        repo.pool.iter_mut().for_each(|pool| pool.owes_an_intake = false);
        Ok(())
    })
}

/// At rest, what is queued has just been offered a place and took none, and what is still working
/// has a proven fix that could not be pushed.
pub(super) fn is_over(store: &Store, repo: RepoId, is_at_rest: bool) -> Result<bool> {
    Ok(is_at_rest || pooled(store, repo, &[State::New, State::Queued, State::Working])?.is_empty())
}

pub(super) fn hold_what_waits(store: &Transaction<'_>, repo: RepoId, why: &str) -> Result<()> {
    let waiting = pooled(store, repo, &[State::New, State::Queued])?;
    waiting.into_iter().try_for_each(|finding| hold(store, finding, why))
}

pub(super) fn hold(store: &Transaction<'_>, mut finding: Stored<Finding>, why: &str) -> Result<()> {
    if finding.state() == State::New {
        finding = advance(store, &finding, Step::Admit)?;
    }
    let hold = Hold::ForAPerson { why: why.into(), cause: Cause::Drained };
    advance(store, &finding, Step::Hold { hold, output: None }).map(drop)
}
