//! `driveby pause`.

use driveby_core::EventKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::coordinator::dequeue_all;
use crate::ledger::event;
use crate::{Caller, Command, Engine, Error, Result};

/// Anyone may pause, agents too. Only a person resumes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pause;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Paused {
    pub paused: bool,
    /// The pull requests that were taken out of a merge queue.
    pub dequeued: Vec<String>,
}

impl Command for Pause {
    type Response = Paused;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Paused> {
        caller.must_rule_over_all("pause")?;
        let store = engine.store()?;
        // Stored first and under the lock, so that nothing is enqueued behind our back.
        let _lock = engine.lock_writes()?;
        store.write(|store| {
            let paused = event(&caller.actor, EventKind::Paused, "");
            let pause = driveby_core::Pause { by: caller.actor.clone(), at: paused.at };
            store.pause()?.map_or_else(|| store.save_pause(Some(&pause), &paused), |_| Ok(()))
        })?;
        let (mut dequeued, mut fault) = (Vec::new(), None);
        for repo in store.repos()? {
            match dequeue_all(engine, &repo) {
                Ok(pulls) => dequeued.extend(pulls),
                Err(error) => fault = Some(error.about(&repo.identity)),
            }
        }
        fault.map_or(Ok(Paused { paused: true, dequeued }), |fault| {
            let message = format!(
                "driveby is paused, but a pull request may still be in a merge queue: {fault}"
            );
            Err(Error::new(
                fault.code,
                message,
                "run `driveby pause` again, or take it out by hand",
            ))
        })
    }
}
