//! When a pool polls, speaks and reports. A cycle runs from one poll to the next, and has at most
//! one report: as soon as the work has come to rest, or else at its end.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use driveby_core::{FindingId, Phase, RepoId, Repository};
use driveby_store::Store;

use super::follow::{Poll, open_issues};
use super::trouble::{Chore, Troubles};
use super::{drain, report};
use crate::issues::Desk;
use crate::link::Link;
use crate::project::Project;
use crate::{Engine, Error, Result};

struct Cycle {
    began: Instant,
    has_reported: bool,
}

/// It only saves work: without it, a pool polls at once and loses nothing.
#[derive(Default)]
pub(crate) struct Cycles {
    current: HashMap<RepoId, Cycle>,
    /// The place in the log that the status comments are true to.
    spoken_through: HashMap<RepoId, i64>,
    troubles: Troubles,
    /// `drain` gives the last report as its answer, so that is not printed too.
    pub withholds_the_last_report: bool,
}

impl Cycles {
    /// Whether it is time to take new issues in.
    pub(crate) fn is_due(&self, repo: &Repository) -> bool {
        repo.session().is_some_and(|pool| {
            let interval = Duration::from_secs(pool.interval.into());
            let is_time =
                self.current.get(&repo.id).is_none_or(|it| it.began.elapsed() >= interval);
            pool.owes_an_intake || (pool.phase == Phase::Armed && is_time)
        })
    }

    /// Those with single issues, which have stopped nothing else.
    pub(crate) fn take_faults(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.troubles.faults)
    }

    /// The findings that may have been dismissed, for all that we could read.
    pub(crate) fn unheard(&self, store: &Store, repo: RepoId) -> Result<Vec<FindingId>> {
        let mut findings = Vec::new();
        for key in self.troubles.unheard(repo) {
            let known = store.incoming_issue(repo, key)?.filter(|it| it.watched);
            findings.extend(known.and_then(|it| it.reading.finding()));
        }
        Ok(findings)
    }

    /// For each look at the forge. Known issues are followed at every one.
    pub(crate) fn poll(
        &mut self,
        engine: &Engine,
        link: &Link,
        repo: &Repository,
        project: &Project,
    ) -> Result<()> {
        let Some(pool) = &repo.pool else { return Ok(()) };
        // A lock ends with no entry in the log.
        self.spoken_through.remove(&repo.id);
        let mut desk = Desk::new(engine, link, repo.id, project)?;
        let is_due = self.is_due(repo);
        let begins_a_cycle = is_due && pool.phase == Phase::Armed;
        if begins_a_cycle {
            self.report(engine, link, repo.id)?;
        } else if !is_due && desk.pooled()?.is_empty() {
            return Ok(());
        }
        desk.list(&open_issues())?;
        let poll = Poll { desk: &desk, pool };
        poll.follow_known(&mut self.troubles)?;
        if is_due {
            poll.take_new(&mut self.troubles)?;
        }
        if begins_a_cycle {
            self.current.insert(repo.id, Cycle { began: Instant::now(), has_reported: false });
        } else if is_due {
            desk.store.write(|store| drain::end_the_intake(store, repo.id))?;
        }
        Ok(())
    }

    /// Brings the tracker up to date after a round, and ends a drain that is through. `is_at_rest`
    /// says that the round started nothing, and that nothing is in flight.
    pub(crate) fn speak(
        &mut self,
        engine: &Engine,
        link: &Link,
        repo: &Repository,
        project: &Project,
        is_at_rest: bool,
    ) -> Result<()> {
        let Some(pool) = &repo.pool else { return Ok(()) };
        let store = engine.store()?;
        let is_over = pool.phase == Phase::Draining
            && !pool.owes_an_intake
            && drain::is_over(store, repo.id, is_at_rest)?;
        if is_over {
            let why = "the pool was drained, and this could not go on then";
            store.write(|store| drain::hold_what_waits(store, repo.id, why))?;
        }
        let end = store.end_of_log()?;
        let desk = Desk::new(engine, link, repo.id, project)?;
        if self.spoken_through.get(&repo.id) != Some(&end) {
            let mut is_all_said = true;
            for known in desk.pooled()? {
                let key = known.link.key.clone();
                is_all_said &=
                    self.troubles.attempt(&desk, key, Chore::Comment, || desk.report_on(known))?;
            }
            if is_all_said {
                self.spoken_through.insert(repo.id, end);
            }
        }
        if pool.phase != Phase::Armed {
            self.current.remove(&repo.id);
        }
        if is_over {
            let last = report::make(engine, link, repo.id, true)?;
            last.filter(|_| !self.withholds_the_last_report).inspect(|text| engine.notice(text));
        } else if is_at_rest {
            self.report(engine, link, repo.id)?;
        }
        let unsent = super::stored(store, repo.id)?.and_then(|it| it.unsent.into_iter().next());
        let Some(next) = unsent else { return Ok(()) };
        let send = || report::send(engine, link, repo.id);
        self.troubles.attempt(&desk, next.to, Chore::Report, send).map(drop)
    }

    fn report(&mut self, engine: &Engine, link: &Link, repo: RepoId) -> Result<()> {
        if let Some(cycle) = self.current.get_mut(&repo).filter(|cycle| !cycle.has_reported)
            && let Some(text) = report::make(engine, link, repo, false)?
        {
            cycle.has_reported = true;
            engine.notice(&text);
        }
        Ok(())
    }
}
