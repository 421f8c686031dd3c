//! The hourly limits on nominations, and pausing a nominator who floods.

use driveby_core::{Actor, EventKind, Flood, Limits, RepoId, Source, State, Step, Usage};
use driveby_store::{Store, Transaction};

use crate::Result;
use crate::config::OperatorConfig;
use crate::ledger::{advance, event, now};
use crate::project::Project;

/// Pauses a nominator who has just begun to flood, and frees the places that they hold.
pub(crate) fn guard_against_flood(
    store: &Transaction<'_>,
    nominator: &Actor,
    project: &Project,
    operator: &OperatorConfig,
) -> Result<()> {
    let nominator = &nominator.account();
    let earlier = store.floods()?.into_iter().find(|flood| flood.nominator == *nominator);
    if earlier.as_ref().is_some_and(Flood::is_paused) {
        return Ok(());
    }
    let counted_after = earlier.and_then(|flood| flood.resumed_after);
    let count = store.nominations_by(nominator, now().an_hour_before(), counted_after)?;
    if !operator.is_flood(&project.clone.identity(), count) {
        return Ok(());
    }
    let paused =
        event(&Actor::engine(), EventKind::Paused, format!("{count} nominations in an hour"));
    let flood = Flood {
        nominator: nominator.clone(),
        paused_at: paused.at,
        reported: false,
        resumed_after: None,
    };
    store.save_flood(&flood, Some(&paused))?;
    for repo in store.repos()? {
        for queued in store.findings(repo.id, &[State::Queued])? {
            let theirs_alone = queued.nominators().all(|actor| actor.account() == *nominator);
            if theirs_alone
                && queued.source != Source::Patrol
                && queued.status.approved_patch().is_none()
            {
                advance(store, &queued, Step::Defer)?;
            }
        }
    }
    Ok(())
}

/// They are accounts, to be compared with [`Actor::account`].
pub(crate) fn paused_nominators(store: &Store) -> Result<Vec<Actor>> {
    let floods = store.floods()?.into_iter().filter(Flood::is_paused);
    Ok(floods.map(|flood| flood.nominator).collect())
}

/// Queues what the hourly limits let through, and says whether there was any.
pub(crate) fn admit(store: &Transaction<'_>, repo: RepoId, limits: Limits) -> Result<bool> {
    let waiting = store.findings(repo, &[State::New])?;
    let paused = paused_nominators(store)?;
    // A finding goes in on the allowance of its newest nominator who is in good standing, so that
    // a flood cannot bury a defect by naming it first.
    let sponsored: Vec<_> = (waiting.iter())
        .filter_map(|new| {
            let accounts = new.nominators().map(Actor::account);
            Some((new.id, accounts.filter(|by| !paused.contains(by)).last()?))
        })
        .collect();
    let since = now().an_hour_before();
    let mut usage = Usage { by_repo: store.admissions_to(repo, since)?, ..Usage::default() };
    for (_, sponsor) in &sponsored {
        if !usage.by_nominator.contains_key(sponsor) {
            usage.by_nominator.insert(sponsor.clone(), store.admissions_by(sponsor, since)?);
        }
    }
    let admitted = limits.admit(sponsored.iter().map(|(id, by)| (*id, by)), usage);
    for new in waiting.iter().filter(|new| admitted.contains(&new.id)) {
        advance(store, new, Step::Admit)?;
    }
    Ok(!admitted.is_empty())
}
