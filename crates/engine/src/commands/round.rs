//! `run` and the end of `sweep` on a client. The server's loop does the work, and the client asks
//! again and again, so that no request holds the server for long.

use std::time::{Duration, Instant};

use driveby_core::State;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::run::{Run, RunReport, report_among};
use crate::{Caller, Code, Command, Engine, Error, Result};

const LONGEST_ROUND: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(600);
pub(super) const BETWEEN_ROUNDS: Duration = Duration::from_millis(300);

/// Wakes the loop, and waits a few seconds for a round to end.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TakeARound {
    /// That of an earlier answer, to report on all that has happened since.
    pub since: Option<i64>,
    /// Not only the caller's repository.
    pub all_repos: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RoundTaken {
    pub report: RunReport,
    pub since: i64,
    /// Whether more may move without anybody's doing.
    pub is_at_work: bool,
}

impl Engine {
    /// Says whether the server's loop has taken a round in time. With a repository's identity, its
    /// forge is read in that round.
    pub(super) fn await_a_round(&self, repo: Option<&str>) -> bool {
        self.bell().is_some_and(|bell| bell.ring_and_wait(repo, LONGEST_ROUND))
    }
}

impl Command for TakeARound {
    type Response = RoundTaken;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<RoundTaken> {
        let store = engine.store()?;
        let repos = match self.all_repos {
            true => caller.repos_in_scope(store)?,
            false => caller.repos_in_view(store)?,
        };
        let start = store.end_of_log()?;
        if self.since.is_none() {
            repos.iter().for_each(|repo| engine.ring(Some(&repo.identity)));
        }
        let ids: Vec<_> = repos.iter().map(|repo| repo.id).collect();
        let mut is_at_work = !engine.await_a_round(None);
        is_at_work |= store.findings_changed_after(start)?.iter().any(|it| ids.contains(&it.repo));
        for &repo in &ids {
            is_at_work |= store.count_by_state(repo)?.get(&State::Working).is_some_and(|n| *n > 0);
        }
        let since = self.since.unwrap_or(start);
        Ok(RoundTaken { report: report_among(engine, ids, since)?, since, is_at_work })
    }
}

impl TakeARound {
    /// Until nothing more moves.
    pub(super) fn until_idle(mut self, engine: &Engine, caller: &Caller) -> Result<RunReport> {
        let began = Instant::now();
        engine.step("waiting for the server's engine");
        loop {
            let is_late = began.elapsed() > LONGEST_WAIT;
            match engine.dispatch(self.clone(), caller) {
                Ok(RoundTaken { report, is_at_work: false, .. }) => return Ok(report),
                Ok(RoundTaken { report, .. }) if is_late => {
                    engine.notice("the server is still at work; `driveby` shows how far it is");
                    return Ok(report);
                }
                Ok(RoundTaken { since, .. }) => self.since = Some(since),
                Err(error) if error.code == Code::RateLimited && !is_late => {}
                Err(error) => return Err(error),
            }
            std::thread::sleep(BETWEEN_ROUNDS);
        }
    }
}

impl Run {
    pub(super) fn on_a_client(self, engine: &Engine, caller: &Caller) -> Result<RunReport> {
        if self.dry_run {
            let message = "the server's engine is running, and cannot rehearse a round";
            let hint = "stop it, and run `driveby run --dry-run` on its machine";
            return Err(Error::new(Code::Usage, message, hint));
        }
        let round = TakeARound { since: None, all_repos: true };
        if self.once {
            return round.until_idle(engine, caller);
        }
        let report = engine.dispatch(round, caller)?.report;
        engine.notice("the server runs the engine, so nothing has to keep running here");
        Ok(report)
    }
}
