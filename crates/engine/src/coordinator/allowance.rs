//! Whether model work may start: the budgets and the breaker.

use driveby_attempt::Interruption;
use driveby_core::{Actor, Breaker, EventKind, RepoId, Role, State, Tokens};
use driveby_store::{Store, Transaction};

use crate::config::OperatorConfig;
use crate::ledger::{event, now};
use crate::{Engine, Result};

/// The tokens that the next attempt in this repository may spend, or why model work has to wait.
pub(crate) fn allowance(
    store: &Store,
    operator: &OperatorConfig,
    repo: impl Into<Option<RepoId>>,
) -> Result<Result<u64, String>> {
    if let Some(breaker) = store.breaker()?.filter(|breaker| breaker.holds_at(now())) {
        let (seconds, why) = (breaker.until.0 - now().0, breaker.why);
        return Ok(Err(format!(
            "model work is paused for {seconds} s after an outage ({why}); `driveby resume` ends the pause"
        )));
    }
    let repo = repo.into().map(|id| store.repo(id)).transpose()?.flatten();
    let budget = repo.as_ref().map_or(operator.budget, |repo| operator.budget_of(&repo.identity));
    let since = now().a_day_before();
    let [to_repo, to_all] = match repo {
        Some(repo) => store.tokens_charged(repo.id, since)?,
        None => [0, store.tokens_charged_in_all(since)?],
    };
    Ok(budget.reserve(to_repo, to_all).ok_or_else(|| {
        format!(
            "model work waits for `budget`: {to_repo} tokens in the past day for this repository, \
             {to_all} in all"
        )
    }))
}

impl Engine {
    /// Why model work cannot start, where a repository has findings that may be waiting for it.
    pub(crate) fn model_wait(&self, repo: RepoId) -> Result<Option<String>> {
        let (store, operator) = (self.store()?, self.config()?);
        let uses_models =
            [Role::Fixer, Role::Reviewer, Role::Triager].iter().any(|it| operator.has(*it));
        if !uses_models || !store.count_by_state(repo)?.contains_key(&State::Queued) {
            return Ok(None);
        }
        Ok(allowance(store, operator, repo)?.err())
    }
}

/// An outage trips the breaker, and an attempt that a model served to the end resets it.
pub(super) fn note_the_models_health(
    store: &Transaction<'_>,
    spent: Tokens,
    interrupted: Option<&Interruption>,
) -> Result<()> {
    let earlier = store.breaker()?;
    match interrupted {
        Some(Interruption::Outage(why)) => {
            let breaker = Breaker::tripped(earlier.as_ref(), why.clone(), now());
            store.save_breaker(Some(&breaker), &event(&Actor::engine(), EventKind::Paused, why))?;
        }
        None if earlier.is_some() && spent.total() > 0 => {
            store.save_breaker(None, &event(&Actor::engine(), EventKind::Resumed, ""))?;
        }
        _ => {}
    }
    Ok(())
}
