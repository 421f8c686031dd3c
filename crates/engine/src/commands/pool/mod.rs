//! `driveby pool`: a test session.

mod arm;
mod locks;
mod times;

use std::time::{Duration, Instant};

pub use arm::Arm;
use driveby_core::{Phase, RepoId, Repository};
use driveby_store::{Store, Stored};
pub use locks::{Lock, LockView, Locks, Unlock};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::run::finish;
use crate::coordinator::Coordinator;
use crate::issues::Standing;
use crate::ledger::repository;
use crate::time::rfc3339;
use crate::view::Viewer;
use crate::{Caller, Code, Command, Engine, Error, FindingView, Result, pool};

const BETWEEN_LOOKS: Duration = Duration::from_millis(200);
const LONGEST_DRAIN: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PoolView {
    pub repo: String,
    /// `None` if no pool was ever armed, and then there are no `settings` either.
    pub phase: Option<Phase>,
    #[serde(flatten)]
    pub settings: Option<PoolSettings>,
    /// Whether a standing `driveby run` is there.
    pub engine_running: bool,
    pub paused: bool,
    pub locks: Vec<LockView>,
    pub findings: Vec<PooledFinding>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PoolSettings {
    pub interval_seconds: u32,
    pub max_agents: u32,
    pub since: String,
    /// `None` for the default branch.
    pub base: Option<String>,
    pub team: Option<String>,
    pub project: Option<String>,
    pub labels: Vec<String>,
    pub report_to: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PooledFinding {
    #[serde(flatten)]
    pub finding: FindingView,
    /// As people write it, such as `#12`.
    pub issue_key: Option<String>,
    /// `AUTO-FIX`, `INVESTIGATE`, `HOLD` or `DUP`, once it has one.
    pub verdict: Option<String>,
    pub disposition: String,
}

impl PoolView {
    fn of(engine: &Engine, repo: RepoId) -> Result<Self> {
        let store = engine.store()?;
        let repo = repository(store, repo)?.record;
        let (viewer, mut findings) = (Viewer::new(store)?, Vec::new());
        let obstacles = pool::Obstacles::of(engine, repo.id)?;
        let of_the_session = repo.pool.as_ref().map(|it| pool::findings_of(store, repo.id, it));
        for finding in of_the_session.transpose()?.unwrap_or_default() {
            findings.push(PooledFinding {
                finding: viewer.view(&finding)?,
                issue_key: finding.issue.as_ref().map(|issue| issue.key.to_string()),
                verdict: finding.triage_verdict().map(Into::into),
                disposition: pool::disposition(&Standing::of(store, &finding, false)?, &obstacles),
            });
        }
        Ok(Self {
            engine_running: crate::standing::is_running(engine)?,
            paused: store.pause()?.is_some(),
            locks: LockView::all(&repo),
            findings,
            phase: repo.pool.as_ref().map(|pool| pool.phase),
            settings: repo.pool.map(|pool| PoolSettings {
                interval_seconds: pool.interval,
                max_agents: pool.max_agents,
                since: rfc3339(pool.since),
                base: pool.base,
                team: pool.team,
                project: pool.project,
                labels: pool.labels,
                report_to: pool.report_to.map(|issue| issue.url),
            }),
            repo: repo.identity,
        })
    }
}

/// The caller's repository, if it is stored. Outside any, the one that has a pool.
fn repo_in_view(store: &Store, caller: &Caller) -> Result<Option<Stored<Repository>>> {
    let outside = match caller.seat(Some(store)) {
        Ok(seat) => return Ok(seat.repo),
        Err(error) if error.code == Code::NotARepository => error,
        Err(error) => return Err(error),
    };
    let mut repos = caller.repos_in_scope(store)?;
    let any_session = repos.iter().any(|repo| repo.session().is_some());
    repos.retain(|repo| if any_session { repo.session().is_some() } else { repo.pool.is_some() });
    repos.pop().filter(|_| repos.is_empty()).map(Some).ok_or(outside)
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PoolStatus;

impl Command for PoolStatus {
    type Response = PoolView;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<PoolView> {
        let known =
            engine.existing_store()?.map(|store| repo_in_view(store, caller)).transpose()?;
        match known.flatten() {
            Some(repo) => PoolView::of(engine, repo.id),
            None => Ok(PoolView {
                repo: caller.seat(None)?.identity,
                phase: None,
                settings: None,
                engine_running: false,
                paused: false,
                locks: Vec::new(),
                findings: Vec::new(),
            }),
        }
    }
}

/// Anyone may drain, as anyone may pause. On a drained pool it gives the report again.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Drain;

impl Command for Drain {
    type Response = PoolView;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<PoolView> {
        let began = Instant::now();
        loop {
            let drained = engine.dispatch(TryToDrain, caller);
            let is_unfinished = drained.as_ref().is_err_and(|it| it.code == Code::WrongState);
            if !is_unfinished || !engine.is_a_client() || began.elapsed() > LONGEST_DRAIN {
                return drained;
            }
            let PoolView { phase: Some(_), paused: false, .. } =
                engine.dispatch(PoolStatus, caller)?
            else {
                return drained;
            };
            engine.step("waiting for the server; it finishes the drain even if this is stopped");
            std::thread::sleep(super::round::BETWEEN_ROUNDS * 2);
        }
    }
}

/// A server waits for one round. Until the drain is through, its answer is `wrong-state`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TryToDrain;

impl Command for TryToDrain {
    type Response = PoolView;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<PoolView> {
        let known =
            engine.existing_store()?.map(|store| repo_in_view(store, caller)).transpose()?;
        let Some(repo) = known.flatten().filter(|repo| repo.pool.is_some()).map(|it| it.id) else {
            let hint = "`driveby pool arm` starts a test session";
            return Err(Error::new(Code::WrongState, "there is no pool to drain", hint));
        };
        let store = engine.store()?;
        store.write(|store| pool::begin_draining(store, repo, &caller.actor))?;
        let is_through = || -> Result<bool> {
            let pool = pool::stored(store, repo)?;
            Ok(pool.is_none_or(|it| it.phase != Phase::Draining && it.unsent.is_empty()))
        };
        let is_served = engine.is_served();
        if is_served && !is_through()? {
            engine.await_a_round(None);
        }
        let may_wait = || Ok::<_, Error>(!is_served && !is_through()? && store.pause()?.is_none());
        // Its environment, rather than this terminal's, has what the agents need.
        if may_wait()? && crate::standing::is_running(engine)? {
            engine.notice("waiting for the engine; it finishes the drain even if this is stopped");
            while may_wait()? && crate::standing::is_running(engine)? {
                std::thread::sleep(BETWEEN_LOOKS);
            }
        }
        if may_wait()? {
            let mut coordinator = Coordinator::new(engine)?;
            coordinator.cycles.withholds_the_last_report = true;
            match finish(&mut coordinator, Some(repo)) {
                Err(fault) if is_through()? => engine.notice(&fault.message),
                finished => finished?,
            }
        }
        if !is_through()? {
            let message = "the pool takes nothing new, but its drain cannot finish yet";
            let hint = match store.pause()? {
                Some(_) => "driveby is paused: run `driveby resume`, then drain again",
                None => "`driveby pool status` shows what is left; the next run finishes it",
            };
            return Err(Error::new(Code::WrongState, message, hint));
        }
        PoolView::of(engine, repo)
    }
}
