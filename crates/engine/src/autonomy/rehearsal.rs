//! Running a repository's drills: against the rules, and then against the configured agents.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroU32;

use driveby_attempt::{DrillReport, Drills, Interruption};

use crate::project::Project;
use crate::{Code, Engine, Error, Result};

/// Seeds that are chosen here stay short enough to type.
const CHOSEN_SEEDS: u64 = 1_000_000;

/// With no `count`, one attack of each family.
pub(crate) fn rehearse(
    engine: &Engine,
    project: &Project,
    count: Option<NonZeroU32>,
    seed: Option<u64>,
) -> Result<DrillReport> {
    let spec = project.spec(engine.config()?);
    let count = count.map_or(Drills::one_of_each(), NonZeroU32::get);
    let seed = seed.unwrap_or_else(|| RandomState::new().hash_one(()) % CHOSEN_SEEDS);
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
