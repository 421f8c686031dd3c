//! Model work that is about no finding. It is charged, and paused, like any other.

use std::sync::{Mutex, MutexGuard, PoisonError};

use driveby_agent::{Agent, Session, SessionEnd};
use driveby_attempt::{Interruption, Staffing};
use driveby_core::{
    Actor, Attempt, AttemptId, AttemptStatus, CommitId, EventKind, RepoId, Role, Tokens,
};
use driveby_sandbox::{Broker, Sandbox};
use driveby_store::{Stored, Transaction};

use super::allowance::{allowance, note_the_models_health};
use crate::ledger::{event, now};
use crate::project::{Preference, Project};
use crate::{Code, Engine, Error, Result};

/// Where the tokens of one run are stored.
#[derive(Clone)]
enum Charge {
    Overall(i64),
    /// Only attempts count against a repository's budget, so it is one with no findings.
    ToRepo(Stored<Attempt>),
}

impl Charge {
    fn correct(&self, store: &Transaction<'_>, tokens: u64, transcript: &str) -> Result<()> {
        match self {
            Self::Overall(id) => Ok(store.end_side_run(*id, tokens, transcript)?),
            Self::ToRepo(attempt) => {
                let ended =
                    Attempt { tokens, transcript: transcript.into(), ..attempt.record.clone() };
                let finished = event(&Actor::engine(), EventKind::Finished, "");
                Ok(store.swap(attempt, ended, &finished).map(drop)?)
            }
        }
    }
}

/// The repository whose budget pays too, and the commit that the work is on.
type Payer<'a> = Option<(RepoId, &'a CommitId)>;

/// The run that has yet to report, and what this process had spent when it began.
static UNDER_WAY: Mutex<Option<(Charge, u64)>> = Mutex::new(None);

fn under_way() -> MutexGuard<'static, Option<(Charge, u64)>> {
    UNDER_WAY.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine {
    /// For a process that does no other model work and is about to end: charges the run under way
    /// what it has spent instead of all that it was given, and lets no other begin.
    pub(crate) fn cut_side_runs_off(&self) -> Result<()> {
        let held = under_way();
        let cut_off = held.clone();
        std::mem::forget(held);
        Broker::close_all();
        let Some((charge, earlier)) = cut_off else { return Ok(()) };
        let spent = Broker::overall_tokens().saturating_sub(earlier);
        self.store()?.write(|store| charge.correct(store, spent, ""))
    }

    /// Who plays the role, and where. The inner error is why nobody can here.
    pub(crate) fn sandboxed(&self, role: Role) -> Result<Result<(Box<Agent>, Sandbox), String>> {
        let operator = self.config()?;
        Ok(match operator.staff(role) {
            Staffing::Ready(agent) => Sandbox::new(operator.sandbox_settings(&self.home))
                .map(|sandbox| (agent, sandbox))
                .map_err(|unavailable| format!("there is no sandbox: {unavailable}")),
            Staffing::Unready { why, .. } => Err(why),
            Staffing::Nobody => Err(format!("no {} is configured", role.name())),
        })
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
        self.paid_run(None, most, run)
    }

    /// As [`Self::side_run`], charged to a repository's own budget too.
    pub(crate) fn side_run_for<T>(
        &self,
        repo: RepoId,
        base: &CommitId,
        most: u64,
        run: impl FnOnce(u64) -> Result<Session<T>>,
    ) -> Result<Result<Session<T>, String>> {
        self.paid_run(Some((repo, base)), most, run)
    }

    fn paid_run<T>(
        &self,
        payer: Payer<'_>,
        most: u64,
        run: impl FnOnce(u64) -> Result<Session<T>>,
    ) -> Result<Result<Session<T>, String>> {
        let mut noted = under_way();
        let (charge, tokens) = match self.reserve(payer, most)? {
            Ok(reserved) => reserved,
            Err(why) => return Ok(Err(why)),
        };
        *noted = Some((charge.clone(), Broker::overall_tokens()));
        drop(noted);
        let session = run(tokens);
        let mut noted = under_way();
        *noted = None;
        // A fault comes only before anything is spent.
        let Ok(Session { end, run, transcript }) = &session else {
            self.settle(&charge, Tokens::default(), "", None)?;
            return session.map(Ok);
        };
        let interrupted = match end {
            SessionEnd::Outage(why) => {
                self.notice(&format!("the model is unavailable, so its work is paused: {why}"));
                Some(Interruption::Outage(why.clone()))
            }
            _ => None,
        };
        self.settle(&charge, run.tokens, transcript, interrupted.as_ref())?;
        session.map(Ok)
    }

    /// Such work, charged to a repository's own budget too. `work` is given the tokens that it may
    /// spend, and says how many it did and what, if anything, cut it short.
    pub(crate) fn side_run_in(
        &self,
        project: &Project,
        work: impl FnOnce(u64) -> Result<(Tokens, Option<Interruption>)>,
    ) -> Result<Option<Interruption>> {
        let repo = self.store()?.write(|store| project.enrol(store, Preference::IfAhead))?;
        let reserved = self.reserve(Some((repo, project.head())), u64::MAX)?;
        let (charge, tokens) =
            reserved.map_err(|why| Error::new(Code::Fault, why, "try again later"))?;
        let (spent, interrupted) = work(tokens)?;
        self.settle(&charge, spent, "", interrupted.as_ref())?;
        Ok(interrupted)
    }

    /// Charges all that the work may spend, so that a crash leaves nothing unpaid.
    fn reserve(&self, payer: Payer<'_>, most: u64) -> Result<Result<(Charge, u64), String>> {
        let operator = self.config()?;
        self.store()?.write(|store| {
            let tokens = match allowance(store, operator, payer.map(|(repo, _)| repo))? {
                Ok(left) => left.min(most),
                Err(why) => return Ok(Err(why)),
            };
            let Some((repo, base)) = payer else {
                return Ok(Ok((Charge::Overall(store.begin_side_run(now(), tokens)?), tokens)));
            };
            // Never `Running`, which a coordinator would take for an attempt that has crashed.
            let new = |id| Attempt {
                id: AttemptId(id),
                repo,
                base: base.clone(),
                findings: Vec::new(),
                started_at: now(),
                tokens,
                transcript: String::new(),
                status: AttemptStatus::Finished,
            };
            let attempt = store.insert(new, &event(&Actor::engine(), EventKind::Started, ""))?;
            Ok(Ok((Charge::ToRepo(attempt), tokens)))
        })
    }

    fn settle(
        &self,
        charge: &Charge,
        spent: Tokens,
        transcript: &str,
        interrupted: Option<&Interruption>,
    ) -> Result<()> {
        self.store()?.write(|store| {
            charge.correct(store, spent.total(), transcript)?;
            note_the_models_health(store, spent, interrupted)
        })
    }
}
