//! Model work that is about no finding. It is charged, and paused, like any other.

use std::sync::{Mutex, MutexGuard, PoisonError};

use driveby_agent::{Session, SessionEnd};
use driveby_attempt::Interruption;
use driveby_core::{Actor, Attempt, AttemptId, AttemptStatus, EventKind, Tokens};
use driveby_sandbox::Broker;

use super::allowance::{allowance, note_the_models_health};
use crate::ledger::{event, now};
use crate::project::{Preference, Project};
use crate::{Code, Engine, Error, Result};

/// The run that has yet to report, and what this process had spent when it began.
static UNDER_WAY: Mutex<Option<(i64, u64)>> = Mutex::new(None);

fn under_way() -> MutexGuard<'static, Option<(i64, u64)>> {
    UNDER_WAY.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine {
    /// For a process that does no other model work and is about to end: charges the run under way
    /// what it has spent instead of all that it was given, and lets no other begin.
    pub(crate) fn cut_side_runs_off(&self) -> Result<()> {
        let held = under_way();
        let cut_off = *held;
        std::mem::forget(held);
        Broker::close_all();
        let Some((id, earlier)) = cut_off else { return Ok(()) };
        let spent = Broker::overall_tokens().saturating_sub(earlier);
        self.store()?.write(|store| Ok(store.end_side_run(id, spent, "")?))
    }

    /// Why such work cannot start now.
    pub(crate) fn side_run_wait(&self) -> Result<Option<String>> {
        Ok(allowance(self.store()?, self.config()?, None)?.err())
    }

    /// Gives `run` at most `most` tokens to spend. The inner error is why it has to wait.
    pub(crate) fn side_run<T>(
        &self,
        most: u64,
        run: impl FnOnce(u64) -> Result<Session<T>>,
    ) -> Result<Result<Session<T>, String>> {
        let (store, operator) = (self.store()?, self.config()?);
        let mut noted = under_way();
        let reserved = store.write(|store| match allowance(store, operator, None)? {
            Ok(left) => Ok(Ok((store.begin_side_run(now(), left.min(most))?, left.min(most)))),
            Err(why) => Ok::<_, Error>(Err(why)),
        })?;
        let (id, tokens) = match reserved {
            Ok(reserved) => reserved,
            Err(why) => return Ok(Err(why)),
        };
        *noted = Some((id, Broker::overall_tokens()));
        drop(noted);
        let session = run(tokens);
        let mut noted = under_way();
        *noted = None;
        store.write(|store| {
            // A fault comes only before anything is spent.
            let Ok(Session { end, run, transcript }) = &session else {
                return Ok(store.end_side_run(id, 0, "")?);
            };
            let interrupted = match end {
                SessionEnd::Outage(why) => {
                    self.notice(&format!("the model is unavailable, so its work is paused: {why}"));
                    Some(Interruption::Outage(why.clone()))
                }
                _ => None,
            };
            store.end_side_run(id, run.tokens.total(), transcript)?;
            note_the_models_health(store, run.tokens, interrupted.as_ref())
        })?;
        session.map(Ok)
    }

    /// Such work, charged to a repository's own budget too. Only attempts count against that, so it
    /// is stored as one with no findings. `work` is given the tokens that it may spend, and says how
    /// many it did and what, if anything, cut it short.
    pub(crate) fn side_run_in(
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
        let finished = event(&Actor::engine(), EventKind::Finished, "");
        store.write(|store| {
            store.swap(
                &charge,
                Attempt { tokens: spent.total(), ..charge.record.clone() },
                &finished,
            )?;
            note_the_models_health(store, spent, interrupted.as_ref())
        })?;
        Ok(interrupted)
    }
}
