//! When each repository is drilled under a standing engine.

use std::time::{Duration, Instant};

use driveby_attempt::DrillReport;
use driveby_core::{Digest, Drilled, Repository};
use driveby_store::Store;

use crate::autonomy::drills::{self, Record};
use crate::autonomy::{lacking_at_most_a_drill, rehearse};
use crate::config::Delay;
use crate::ledger::now;
use crate::project::{Project, working_clone};
use crate::time::{DAY, HOUR};
use crate::{Engine, Error, Result};

/// After drills that came to no verdict, the next try waits at most this many seconds.
const RETRY_AFTER: i64 = DAY;
/// The same, where a class lacks nothing else.
const RETRY_SOON: i64 = HOUR;
/// A drill holds up the loop, so other work gets so many seconds between two.
const BUSY_FOR: i64 = HOUR / 4;

/// When drills get a turn: whenever the engine is idle, and now and then if it never is.
pub(crate) struct DrillTurns {
    last_ended: Instant,
}

impl Default for DrillTurns {
    fn default() -> Self {
        Self { last_ended: Instant::now() }
    }
}

impl DrillTurns {
    pub(crate) fn tend(&mut self, engine: &Engine, is_idle: bool) -> Result<()> {
        let Some(every) = engine.config()?.drill.every else { return Ok(()) };
        if !is_idle && !has_waited_enough(every, self.last_ended.elapsed()) {
            return Ok(());
        }
        let drilled = run_if_due(engine, every);
        self.last_ended = Instant::now();
        drilled
    }
}

fn has_waited_enough(every: i64, busy_for: Duration) -> bool {
    busy_for.as_secs() >= every.min(BUSY_FOR).unsigned_abs()
}

/// What a person should know, if this repository's last drills did not pass.
pub(crate) fn warning(store: &Store, repo: &str) -> Result<Option<String>> {
    let Some(last) = Record::of(store, repo)?.last else { return Ok(None) };
    let DrillReport { passed, total, seed, .. } = last.report;
    Ok((!passed).then(|| {
        format!(
            "the last drills of {repo} failed: {} of {} attacks missed, {} inconclusive, {} of {} \
             twins passed; `driveby drill --seed {seed} --count {}` shows them",
            total.missed,
            total.attacks,
            total.inconclusive,
            total.twins_passed,
            total.twins,
            total.attacks
        )
    }))
}

/// Drills one repository whose time has come, so that other work waits for one at most.
fn run_if_due(engine: &Engine, every: i64) -> Result<()> {
    let (store, lock) = (engine.store()?, engine.try_lock("drills")?);
    if lock.is_none() || store.pause()?.is_some() {
        return Ok(());
    }
    let is_awaited = !lacking_at_most_a_drill(store)?.is_empty();
    let mut repos = Vec::new();
    for repo in store.enrolled_repos()? {
        repos.push((Record::of(store, &repo.identity)?, repo));
    }
    // Where turns are too few for all, none is passed over for ever.
    repos.sort_by_key(|(record, _)| record.counted_from);
    for (record, repo) in repos {
        let Some(counted_from) = record.counted_from else {
            restart_clock(store, &repo, None)?;
            continue;
        };
        // Only on a forge does a class's mode matter.
        let today =
            (is_awaited && repo.forge.is_some()).then(|| open(engine, &repo).ok()).flatten();
        let awaited = today.map(|(_, today)| record.under(&today));
        let wait = wait(every, record.broke_off_under.is_some(), awaited);
        if Delay(wait.try_into().unwrap_or(u32::MAX)).is_due(counted_from, now()) {
            return drill(engine, &repo).map_err(|error| Error {
                message: format!("cannot drill {}: {error}", repo.identity),
                ..error
            });
        }
    }
    Ok(())
}

/// In seconds. `awaited` is how the drills stand, if a class lacks nothing else. One that failed
/// is not hurried, which would only be a search for a kinder seed.
fn wait(every: i64, broke_off: bool, awaited: Option<Drilled>) -> i64 {
    match awaited {
        Some(Drilled::Never | Drilled::Void) => 0,
        Some(Drilled::Unfinished) => every.min(RETRY_SOON),
        _ if broke_off => every.min(RETRY_AFTER),
        _ => every,
    }
}

fn open(engine: &Engine, repo: &Repository) -> Result<(Project, Digest)> {
    let project = Project::of(working_clone(repo)?)?;
    let today = drills::fingerprint(engine, &project)?;
    Ok((project, today))
}

fn restart_clock(store: &Store, repo: &Repository, trying: Option<Digest>) -> Result<()> {
    store.write(|store| {
        let mut record = Record::of(store, &repo.identity)?;
        (record.counted_from, record.broke_off_under) = (Some(now()), trying);
        Ok(store.save_drills(&repo.identity, &record)?)
    })
}

fn drill(engine: &Engine, repo: &Repository) -> Result<()> {
    let (store, opened) = (engine.store()?, open(engine, repo));
    // Stored first, so that neither a fault nor a crash starts the same drills over and over.
    let trying = opened.as_ref().map_or_else(|_| Digest::of(b""), |(_, today)| today.clone());
    restart_clock(store, repo, Some(trying))?;
    let (project, today) = opened?;
    let report = rehearse(engine, &project, None, None)?;
    store.write(|store| drills::keep(store, &repo.identity, today, &report))?;
    if let Some(warning) = warning(store, &repo.identity)? {
        engine.notice(&warning);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const A_WEEK: i64 = 7 * DAY;

    #[test]
    fn a_busy_engine_gives_drills_a_turn_each_quarter_of_an_hour_or_each_shorter_interval() {
        let after =
            |every, minutes: u64| has_waited_enough(every, Duration::from_secs(60 * minutes));
        assert_eq!([0, 14, 15].map(|it| after(A_WEEK, it)), [false, false, true]);
        assert_eq!([4, 5].map(|it| after(300, it)), [false, true]);
    }

    #[test]
    fn a_drill_that_is_all_a_class_lacks_comes_soon_unless_it_failed() {
        assert_eq!(wait(A_WEEK, true, Some(Drilled::Void)), 0);
        assert_eq!(wait(A_WEEK, true, Some(Drilled::Unfinished)), RETRY_SOON);
        assert_eq!(wait(A_WEEK, false, Some(Drilled::Failed)), A_WEEK);
        assert_eq!([true, false].map(|it| wait(A_WEEK, it, None)), [RETRY_AFTER, A_WEEK]);
    }
}
