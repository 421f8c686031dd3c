//! `driveby drill`. Drills are never findings, so they enter no metric.

use std::num::NonZeroU32;

use driveby_attempt::DrillReport;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::autonomy::{drills, rehearse};
use crate::project::Project;
use crate::{Caller, Code, Command, Engine, Error, Result};

const MOST_ON_A_SERVER: u32 = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Drill {
    /// With none, one attack of each family.
    pub count: Option<NonZeroU32>,
    pub seed: Option<u64>,
}

impl Command for Drill {
    type Response = DrillReport;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<DrillReport> {
        if caller.is_remote() && self.count.is_some_and(|count| count.get() > MOST_ON_A_SERVER) {
            let message = format!("a server runs at most {MOST_ON_A_SERVER} drills at a time");
            return Err(Error::new(Code::TooLarge, message, "give a smaller --count"));
        }
        let project = Project::of(caller.clone_in(engine)?)?;
        let report = rehearse(engine, &project, self.count, self.seed)?;
        let under = drills::fingerprint(engine, &project)?;
        let store = engine.store()?;
        let repo = drills::identity(store, &project)?;
        store.write(|store| drills::keep(store, &repo, under, &report))?;
        Ok(report)
    }
}
