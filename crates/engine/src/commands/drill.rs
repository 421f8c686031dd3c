//! `driveby drill`. Drills are never findings, so they enter no metric.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroU32;

use driveby_attempt::{DrillReport, Drills, Interruption};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::autonomy::drills;
use crate::project::Project;
use crate::{Caller, Code, Command, Engine, Error, Result};

/// Seeds that are chosen here stay short enough to type.
const CHOSEN_SEEDS: u64 = 1_000_000;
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
        let report = self.on(&project, engine)?;
        let under = drills::fingerprint(engine, &project)?;
        let store = engine.store()?;
        let repo = drills::identity(store, &project)?;
        store.write(|store| drills::keep(store, &repo, under, &report))?;
        Ok(report)
    }
}

impl Drill {
    pub(crate) fn on(self, project: &Project, engine: &Engine) -> Result<DrillReport> {
        let spec = project.spec(engine.config()?);
        let count = self.count.map_or(Drills::one_of_each(), NonZeroU32::get);
        let seed = self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) % CHOSEN_SEEDS);
        engine.home.create()?;
        engine.with_host(|host| {
            let mut drills = Drills::prepare(&spec, host, seed)?.map_err(|unavailable| {
                let message = format!("drills need the sandbox, and there is none: {unavailable}");
                Error::new(Code::Fault, message, unavailable.remedy)
            })?;
            for number in 0..count {
                engine.step(&format!("drill {} of {count}", number + 1));
                drills.rehearse(number)?;
            }
            let stopped = face_the_agents(&mut drills, project, engine);
            Ok(drills.finish(stopped))
        })
    }
}

/// An outage or a spent budget is no verdict: it ends this part, and is the answer.
fn face_the_agents(drills: &mut Drills<'_>, project: &Project, engine: &Engine) -> Option<String> {
    let encounters = drills.encounters();
    (1..).zip(&encounters).find_map(|(number, &encounter)| {
        engine.step(&format!("drill {number} of {} with the configured agents", encounters.len()));
        match engine.side_run_in(project, |tokens| Ok(drills.face(encounter, tokens)?)) {
            Ok(None) => None,
            Ok(Some(Interruption::Outage(why) | Interruption::Fault(why))) => Some(why),
            Err(error) => Some(error.message),
        }
    })
}
