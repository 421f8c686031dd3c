//! One request and one response for each command.

mod checks;
mod doctor;
mod drill;
mod gate;
mod inspect;
mod key;
mod locate;
mod nominate;
mod rule;
mod run;
mod sweep;
mod verify;

pub use checks::{CheckKind, CheckList, CheckView, ListChecks, Trials, TryChecks};
pub use doctor::{Diagnosis, Doctor, Health, Prerequisite};
pub use drill::Drill;
pub use gate::{Judge, Judged};
pub use inspect::{FindingDetail, List, Overview, Show, Status};
pub use key::{Key, Keys};
pub use nominate::Nominate;
pub use rule::{Resume, Resumed, Rule, Ruling};
pub use run::{Run, RunReport};
pub use sweep::{Examined, Found, Sweep, SweepReport};
pub use verify::{Verification, Verify};

pub use crate::provenance::CommitVerdict;
