//! One attempt, from a spec to a report. It knows neither the store nor a forge, and writes
//! nothing to the repository.

mod audit;
mod batch;
mod builtin;
mod checkouts;
mod command;
mod drill;
mod harvest;
mod investigate;
mod lab;
mod models;
mod reading;
mod report;
mod rerun;
mod review;
mod spec;
mod triage;
mod trial;
mod workbench;

use std::path::PathBuf;

use driveby_core::ReadError;
use driveby_git::{GitError, GitTree, Repo};

pub use audit::{Audited, Terms, audit};
pub use builtin::inspector;
pub use command::guard::{Guarded, guard};
pub use drill::{AgentTally, DrillReport, Drills, Encounter, Lapse, Layer, Tally};
pub use models::Staffing;
pub use report::{Batch, Fix, Interruption, Report, Reproduced, Setback};
pub use rerun::{Repeat, RepeatedCheck, Rerun, RerunResult, rerun};
pub use spec::{
    Approved, BuiltinTask, CommandTask, InvestigationTask, Objection, Spec, Task, TriageTask, Work,
};
pub use trial::{Trial, TrialResult, try_check};
pub use workbench::{NoWorkbench, Workbench};

/// What the machine that runs attempts provides.
#[derive(Clone)]
pub struct Host<'a> {
    pub sandbox: driveby_sandbox::Settings,
    /// Checkouts come and go here.
    pub scratch: PathBuf,
    pub fixer: Staffing,
    pub reviewer: Staffing,
    pub triager: Staffing,
    pub investigator: Staffing,
    pub dependency_cache: PathBuf,
    /// Told of each slow step as it starts.
    pub progress: &'a dyn Fn(&str),
}

/// The machine failed. This says nothing about any finding.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the clone at {} is gone", .0.display())]
    CloneGone(PathBuf),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Check(#[from] driveby_checks::CheckError),
    #[error(transparent)]
    Sandbox(#[from] driveby_sandbox::Fault),
    #[error("cannot prepare a checkout: {0}")]
    Io(#[from] std::io::Error),
    #[error("the model is unavailable: {0}")]
    Outage(String),
}

/// All that the steps of one attempt share.
struct Context<'a> {
    spec: &'a Spec,
    host: &'a Host<'a>,
    repo: Repo,
    base: GitTree,
    meter: models::Meter,
    checkouts: checkouts::Checkouts,
}

impl<'a> Context<'a> {
    fn new(spec: &'a Spec, host: &'a Host<'a>) -> Result<Self, Fault> {
        let repo = Repo::open(&spec.git_dir).ok_or(Fault::CloneGone(spec.git_dir.clone()))?;
        Ok(Self {
            spec,
            host,
            base: repo.tree(&spec.base),
            repo,
            meter: <_>::default(),
            checkouts: <_>::default(),
        })
    }
}

/// Several may run at once, in one process or many, on the same scratch and cache directories.
pub fn run(spec: &Spec, work: &Work, host: &Host<'_>) -> Result<Report, Fault> {
    let context = Context::new(spec, host)?;
    context.meter.close(match work {
        Work::FixBuiltin { tasks, batch_size, max_batches } => {
            batch::fix(&context, tasks, *batch_size, *max_batches)
        }
        Work::RecheckBuiltin(tasks) => builtin::recheck(&context, tasks),
        Work::FixCommand(task) => command::fix(&context, task, None),
        Work::Revise(task, objection) => command::fix(&context, task, Some(objection)),
        Work::RecheckCommand(task) => command::recheck(&context, task),
        Work::Triage(task) => triage::triage(&context, task),
        Work::Investigate(task) => investigate::investigate(&context, task),
    })
}
