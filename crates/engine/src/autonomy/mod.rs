//! Each class's mode. It is worked out from the record whenever it is asked for, and never stored.

pub(crate) mod comparison;
pub(crate) mod drills;
mod rehearsal;

pub(crate) use driveby_core::Modes;
use driveby_core::{Class, Demotion, Drilled, Sample, is_spot_check_due, lacks, seasoned_by};
use driveby_store::Store;
pub(crate) use rehearsal::rehearse;

use crate::ledger::now;
use crate::project::Project;
use crate::{Engine, Result};

pub(crate) fn modes(engine: &Engine, project: &Project) -> Result<Modes> {
    let store = engine.store()?;
    let ready = lacking_at_most_a_drill(store)?;
    if ready.is_empty() {
        return Ok(Modes::default());
    }
    let record = drills::Record::of(store, &drills::identity(store, project)?)?;
    let is_clean = record.under(&drills::fingerprint(engine, project)?) == Drilled::Clean;
    Ok(ready.into_iter().filter(|_| is_clean).collect())
}

/// Whether the class's next fix-now pull request goes to a person all the same.
pub(crate) fn is_spot_check(store: &Store, class: Class) -> Result<bool> {
    Ok(is_spot_check_due(store.turns_since_spot_check(class)?))
}

pub(crate) fn sample(store: &Store, class: Class) -> Result<(Sample, Option<Demotion>)> {
    let demotion = store.last_demotion(class)?;
    Ok((store.sample(class, demotion.as_ref().map(|it| it.at), seasoned_by(now()))?, demotion))
}

pub(crate) fn lacking_at_most_a_drill(store: &Store) -> Result<Vec<Class>> {
    let mut ready = Vec::new();
    for class in Class::CAN_GRADUATE {
        if lacks(class, sample(store, class)?.0, Drilled::Clean).is_empty() {
            ready.push(class);
        }
    }
    Ok(ready)
}
