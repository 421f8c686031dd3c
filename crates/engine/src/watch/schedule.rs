//! Watching under `run`, from each clone in which somebody has run `driveby watch`.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use driveby_git::Repo;

use super::{Guest, Occasion, Vantage, Watched, watch};
use crate::project::{LocalClone, working_clone};
use crate::{Engine, Error, Result, STACK_BYTES};

/// A standing engine watches on a thread apart, so that neither a fix nor a patrol waits for the other.
#[derive(Default)]
pub(crate) struct Schedule {
    ended_at: Option<Instant>,
    running: Option<JoinHandle<Result<Outcome>>>,
    /// A fault that lasts is reported once.
    faults: Vec<Error>,
}

#[derive(Default)]
struct Outcome {
    news: Vec<String>,
    faults: Vec<Error>,
}

impl Schedule {
    /// Reports a watch that has ended, and starts one that is due. It waits for neither.
    pub(crate) fn tend(&mut self, engine: &Engine) -> Result<()> {
        if let Some(ended) = self.running.take_if(|thread| thread.is_finished()) {
            let outcome = ended.join().unwrap_or_else(|_| Err(Error::fault("it broke off")));
            let outcome = outcome.unwrap_or_else(|fault| Outcome {
                faults: vec![fault.about("the clones")],
                ..Outcome::default()
            });
            outcome.report(engine, &self.faults);
            (self.ended_at, self.faults) = (Some(Instant::now()), outcome.faults);
        }
        let every = Duration::from_secs(engine.config()?.watch.every.0.into());
        if self.running.is_none() && self.ended_at.is_none_or(|at| at.elapsed() >= every) {
            let look = || watch_all(&Engine::from_environment(|_| {})?);
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            self.running = Some(thread.spawn(look).map_err(Error::fault)?);
        }
        Ok(())
    }
}

/// A fault in watching is said, and keeps no fix waiting.
pub(crate) fn watch_once(engine: &Engine) -> Result<()> {
    watch_all(engine).map(|outcome| outcome.report(engine, &[]))
}

impl Outcome {
    fn report(&self, engine: &Engine, known_faults: &[Error]) {
        self.news.iter().for_each(|news| engine.notice(news));
        for fault in self.faults.iter().filter(|fault| !known_faults.contains(fault)) {
            engine.notice(&format!("watching {fault}; it will be tried again"));
        }
    }
}

fn watch_all(engine: &Engine) -> Result<Outcome> {
    let (store, mut outcome) = (engine.store()?, Outcome::default());
    if store.pause()?.is_some() {
        return Ok(outcome);
    }
    for repo in store.enrolled_repos()? {
        for Vantage { clone, developer, context, .. } in Vantage::all(store, repo.id)? {
            let guest = context.map(|context| Guest { name: clone.clone(), developer, context });
            let seen_from = match guest {
                Some(_) => Some(working_clone(&repo)),
                None => Repo::open(&clone).map(LocalClone::of),
            };
            let watched = match seen_from {
                Some(clone) => {
                    clone.and_then(|clone| watch(engine, &repo, clone, guest, Occasion::Schedule))
                }
                None => store
                    .write(|store| Vantage::remove(store, repo.id, &clone))
                    .map(|()| Watched::default()),
            };
            let Watched { raised, faults, .. } =
                watched.unwrap_or_else(|fault| Watched { faults: vec![fault], ..<_>::default() });
            if raised > 0 {
                let name = &repo.identity;
                outcome
                    .news
                    .push(format!("new insights in {name}: {raised}; see `driveby insights`"));
            }
            outcome.faults.extend(faults.into_iter().map(|fault| fault.about(&repo.identity)));
        }
    }
    Ok(outcome)
}
