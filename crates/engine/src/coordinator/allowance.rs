//! Whether model work may start: the budgets and the breaker.

use driveby_attempt::{Interruption, Report};
use driveby_core::{
    Actor, Attempt, AttemptId, AttemptStatus, Breaker, EventKind, RepoId, Role, State, Tokens,
};
use driveby_store::{Store, Transaction};

use crate::config::OperatorConfig;
use crate::ledger::{event, now};
use crate::project::{Preference, Project};
use crate::{Code, Engine, Error, Result};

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
    // No repository has the id 0.
    let id = repo.map_or(RepoId(0), |repo| repo.id);
    let [to_repo, to_all] = store.tokens_charged(id, now().a_day_before())?;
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

    /// Charges model work that is about no finding. `work` is given the tokens that it may spend,
    /// and says how many it did and what, if anything, cut it short.
    pub(crate) fn with_budget(
        &self,
        project: &Project,
        work: impl FnOnce(u64) -> Result<(Tokens, Option<Interruption>)>,
    ) -> Result<Option<Interruption>> {
        let (store, operator) = (self.store()?, self.config()?);
        let charge = store.write(|store| {
            let repo = project.enrol(store, Preference::IfAhead)?;
            let tokens = allowance(store, operator, repo)?
                .map_err(|why| Error::new(Code::Fault, why, "try again later"))?;
            // Never `Running`, which a coordinator would take for an attempt that has crashed.
            let new = |id| Attempt {
                id: AttemptId(id),
                repo,
                base: project.head().clone(),
                findings: Vec::new(),
                started_at: now(),
                tokens,
                transcript: String::new(),
                status: AttemptStatus::Finished,
            };
            Ok::<_, Error>(store.insert(new, &event(&Actor::engine(), EventKind::Started, ""))?)
        })?;
        let (spent, interrupted) = work(charge.tokens)?;
        let report = Report { spent, interrupted, ..Report::default() };
        let finished = event(&Actor::engine(), EventKind::Finished, "");
        store.write(|store| {
            store.swap(
                &charge,
                Attempt { tokens: spent.total(), ..charge.record.clone() },
                &finished,
            )?;
            note_the_models_health(store, &report)
        })?;
        Ok(report.interrupted)
    }
}

/// An outage trips the breaker, and an attempt that a model served to the end resets it.
pub(super) fn note_the_models_health(store: &Transaction<'_>, report: &Report) -> Result<()> {
    let earlier = store.breaker()?;
    match &report.interrupted {
        Some(Interruption::Outage(why)) => {
            let breaker = Breaker::tripped(earlier.as_ref(), why.clone(), now());
            store.save_breaker(Some(&breaker), &event(&Actor::engine(), EventKind::Paused, why))?;
        }
        None if earlier.is_some() && report.spent.total() > 0 => {
            store.save_breaker(None, &event(&Actor::engine(), EventKind::Resumed, ""))?;
        }
        _ => {}
    }
    Ok(())
}
