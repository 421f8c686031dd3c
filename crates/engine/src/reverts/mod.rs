//! Watching the default branch for the undoing of fixes that have landed.

mod search;
mod trace;

use driveby_core::revert::{Landing, Scan, Viewpoint};
use driveby_core::{
    Class, Demotion, Finding, FindingId, RepoId, Repository, Status, Step, Timestamp,
};
use driveby_store::{Store, Transaction};

use crate::ledger::{advance, finding, now};
use crate::project::Project;
use crate::{Engine, Result};
use search::Search;

/// A scan that finds the head unmoved is noted only once in so many seconds.
const NOTED_EVERY: i64 = 10 * 60;

/// After an error, the next scan covers the same commits.
pub(crate) fn scan(engine: &Engine, repo: RepoId, project: &Project) -> Result<()> {
    let store = engine.store()?;
    let last = store.scan(repo)?;
    let this = Scan { from: viewpoint(project), head: project.head().clone(), at: now() };
    if let Some(last) =
        last.as_ref().filter(|last| last.head == this.head && last.from == this.from)
        && !store.has_unread_landings(repo)?
    {
        if !(0..NOTED_EVERY).contains(&(this.at.0 - last.at.0)) {
            store.write(|store| store.save_scan(repo, &this))?;
        }
        return Ok(());
    }
    let landings = unreverted(store, repo)?;
    let searched = Search::new(store, project, repo, landings.clone())?.since(last.as_ref())?;
    store.write(|store| {
        for (was, (landing, revert)) in landings.iter().zip(searched) {
            if landing != *was {
                store.save_landing(&landing)?;
            }
            let finding = revert.as_ref().map(|_| finding(store, landing.finding)).transpose()?;
            // A nomination may have shown the same in the meantime.
            if let Some((finding, revert)) = finding.zip(revert)
                && matches!(finding.status, Status::Landed { proposal, .. } if proposal == was.proposal)
            {
                advance(store, &finding, revert)?;
            }
        }
        Ok(store.save_scan(repo, &this)?)
    })
}

/// The findings that the next scan will find reverted. It stores nothing.
pub(crate) fn unrecorded(store: &Store, repo: RepoId, project: &Project) -> Result<Vec<FindingId>> {
    let landings = unreverted(store, repo)?;
    let searched =
        Search::new(store, project, repo, landings)?.since(store.scan(repo)?.as_ref())?;
    let reverted = searched.into_iter().filter(|(_, revert)| revert.is_some());
    Ok(reverted.map(|(landing, _)| landing.finding).collect())
}

/// Whether no revert can be waiting unseen, here or where else the classes earned their mode.
pub(crate) fn is_current(engine: &Engine, repo: RepoId, project: &Project) -> Result<bool> {
    let store = engine.store()?;
    Ok(store.scan(repo)?.is_some_and(|scan| scan.head == *project.head())
        && !store.has_unread_landings(repo)?
        && overdue(store)?.iter().all(|other| other.id == repo))
}

/// The repositories that feed a sample and have not been scanned for a day.
pub(crate) fn overdue(store: &Store) -> Result<Vec<Repository>> {
    let mut feeding = Vec::new();
    for class in Class::CAN_GRADUATE {
        feeding.extend(store.repos_in_sample(class, store.last_demotion(class)?.map(|it| it.at))?);
    }
    let mut overdue = Vec::new();
    for repo in store.repos()?.into_iter().filter(|repo| feeding.contains(&repo.id)) {
        if store.scan(repo.id)?.is_none_or(|scan| scan.at < now().a_day_before()) {
            overdue.push(repo.record);
        }
    }
    Ok(overdue)
}

/// Records a landing or its revert along with the step that shows it, whoever took that step.
pub(crate) fn keep_record(
    store: &Transaction<'_>,
    was: &Status,
    is: &Finding,
    at: Timestamp,
) -> Result<()> {
    let landing = |proposal, on: &_| Landing {
        repo: is.repo,
        proposal,
        finding: is.id,
        at,
        on: Clone::clone(on),
        trace: None,
        seen_from: None,
        reverted_at: None,
    };
    match (was, &is.status) {
        // Only the default branch is watched.
        (Status::Proposed { .. }, Status::Landed { proposal, on, .. }) if is.base.is_none() => {
            store.save_landing(&landing(*proposal, on))?;
        }
        (Status::Landed { proposal, on, .. }, Status::Reverted { why }) => {
            let landing = store.landing(*proposal, is.id)?.unwrap_or(landing(*proposal, on));
            store.save_landing(&Landing { reverted_at: Some(at), trace: None, ..landing })?;
            if let Some(proposal) = store.proposal(*proposal)? {
                let why = format!("{} was reverted: {why}", is.id);
                store.demote(&Demotion { class: proposal.class, at, why })?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// The step for a landed fix whose defect stands again on the default branch. `None` in a clone
/// that is merely behind, whose default branch has never had the fix.
pub(crate) fn explain_return(project: &Project, landing: &Landing) -> Result<Option<Step>> {
    let repo = project.repo();
    let why = if repo.is_ancestor(&landing.on, project.head())? {
        "what it mended is back on the default branch"
    } else if landing.seen_from == Some(viewpoint(project))
        || repo.has_been_at(&project.branch.name, &landing.on)?
    {
        "the default branch was rewritten without its fix"
    } else {
        return Ok(None);
    };
    Ok(Some(Step::Revert { why: format!("{why}, as of {}", project.head().short()) }))
}

fn unreverted(store: &Store, repo: RepoId) -> Result<Vec<Landing>> {
    let mut landings = store.landings(repo)?;
    landings.retain(|landing| landing.reverted_at.is_none());
    Ok(landings)
}

fn viewpoint(project: &Project) -> Viewpoint {
    Viewpoint { git_dir: project.repo().git_dir().into(), branch: project.branch.name.clone() }
}
