//! One request and one response for each command.

mod checks;
mod doctor;
mod inspect;
mod locate;
mod nominate;
mod rule;
mod run;
mod sweep;

pub use checks::{CheckKind, CheckList, CheckView, ListChecks, Trials, TryChecks};
pub use doctor::{Diagnosis, Doctor, Health, Prerequisite};
pub use inspect::{FindingDetail, List, Overview, Show, Status};
pub use nominate::Nominate;
pub use rule::{Resume, Resumed, Rule, Ruling};
pub use run::{Run, RunReport};
pub use sweep::{Examined, Found, Sweep, SweepReport};
