//! `driveby improve`.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use driveby_core::CommitId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::improve::{GuardReport, Improved, Person, SIGNALLED, Workshop, hold_still};
use crate::{Caller, Command, Engine, Result};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Improve {
    /// Empty means every asset.
    pub paths: Vec<String>,
    /// Also take findings that have failed or been rejected before.
    pub retry: bool,
}

impl Improve {
    /// With nobody to ask, the step waits at its first question.
    pub fn asking(
        self,
        person: Option<&dyn Person>,
        engine: &Engine,
        caller: &Caller,
    ) -> Result<Improved> {
        Workshop::open(engine, caller, person)?.improve(&self.paths, self.retry)
    }
}

/// Reverts a step that is frozen and not yet kept.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StopImproving;

impl StopImproving {
    /// For the handler of a signal to set. It cancels the verification, and no more is recorded.
    pub fn flag() -> Arc<AtomicBool> {
        Arc::clone(&SIGNALLED)
    }

    /// For a process that is about to be replaced: waits until neither the branch nor the record
    /// of a step is being changed, lets no thread change them again, and settles the budget.
    pub fn hold_still() {
        std::mem::forget(hold_still());
        // If this fails the run stays charged in full, as it does after a crash.
        let _ = Engine::from_environment(|_| {}).and_then(|engine| engine.cut_side_runs_off());
    }
}

impl Command for StopImproving {
    type Response = Improved;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Improved> {
        Workshop::open(engine, caller, None)?.stop()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Guard;

impl Guard {
    /// The person is asked only in a sensitive repository, before a skill is tried.
    pub fn asking(
        self,
        person: Option<&dyn Person>,
        engine: &Engine,
        caller: &Caller,
    ) -> Result<GuardReport> {
        Workshop::open(engine, caller, person)?.guard_alone()
    }
}

/// Takes a step out of the guard.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ForgetStep {
    pub commit: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Forgotten {
    pub forgotten: CommitId,
}

impl Command for ForgetStep {
    type Response = Forgotten;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Forgotten> {
        let forgotten = Workshop::open(engine, caller, None)?.forget(&self.commit)?;
        Ok(Forgotten { forgotten })
    }
}
