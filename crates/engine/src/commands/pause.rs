//! `driveby pause` and `driveby resume`.

use driveby_core::{Actor, EventKind, Flood};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::coordinator::dequeue_all;
use crate::ledger::event;
use crate::{Caller, Code, Command, Engine, Error, Result};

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

/// Ends the pause of one nominator who flooded, or else every pause.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Resume {
    pub nominator: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Resumed {
    pub nominators: Vec<Actor>,
    /// Whether model work was paused after an outage.
    pub model_work: bool,
    /// Whether `driveby pause` was in force.
    pub writes: bool,
}

impl Command for Resume {
    type Response = Resumed;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Resumed> {
        caller.must_rule_over_all("resume")?;
        caller.must_be_a_person("resume")?;
        engine.store()?.write(|store| {
            let mut floods = store.floods()?;
            floods.retain(|flood| {
                flood.is_paused()
                    && self.nominator.as_ref().is_none_or(|name| name == flood.nominator.as_str())
            });
            if let (Some(name), []) = (&self.nominator, &floods[..]) {
                let hint = "`driveby` lists those who are";
                return Err(Error::new(Code::NotFound, format!("{name} is not paused"), hint));
            }
            let resumed_after = Some(store.newest_finding()?);
            for flood in &floods {
                let resumed = event(&caller.actor, EventKind::Resumed, "");
                store.save_flood(&Flood { resumed_after, ..flood.clone() }, Some(&resumed))?;
            }
            let model_work = self.nominator.is_none() && store.breaker()?.is_some();
            if model_work {
                store.save_breaker(None, &event(&caller.actor, EventKind::Resumed, ""))?;
            }
            let writes = self.nominator.is_none() && store.pause()?.is_some();
            if writes {
                store.save_pause(None, &event(&caller.actor, EventKind::Resumed, ""))?;
            }
            Ok(Resumed {
                writes,
                model_work,
                nominators: floods.into_iter().map(|flood| flood.nominator).collect(),
            })
        })
    }
}
