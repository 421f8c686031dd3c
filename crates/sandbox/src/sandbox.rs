//! The way in, the same on every platform.

use crate::platform;
use crate::{
    AgentFinished, Broker, Extras, Fault, Finished, Job, Settings, Unavailable, Workspace,
};

/// Proof that this machine can confine a command. Threads may share one.
#[derive(Debug)]
pub struct Sandbox(platform::Confiner);

impl Sandbox {
    /// Runs a trivial job, to learn whether confinement really works here.
    pub fn new(settings: Settings) -> Result<Self, Unavailable> {
        platform::Confiner::probe(settings).map(Self)
    }

    /// Blocks until the job is over and every process that it started is gone.
    pub fn run(&self, workspace: &Workspace, job: &Job) -> Result<Finished, Fault> {
        self.0.run(workspace, job)
    }

    /// Like [`Sandbox::run`], with `broker` at [`BROKER_URL`](crate::BROKER_URL). One broker may
    /// serve several jobs. When this returns, its account includes all of this job's calls.
    pub fn run_with_broker(
        &self,
        workspace: &Workspace,
        job: &Job,
        broker: &Broker,
        extras: &Extras,
    ) -> Result<AgentFinished, Fault> {
        self.0.run_with_broker(workspace, job, broker, extras)
    }
}

/// Must come first in `main`, before any thread starts, in every program that uses a [`Sandbox`].
///
/// The sandbox starts the current executable again as its first process. In that copy this call
/// never returns.
pub fn run_helper_if_asked() {
    platform::run_init_if_asked();
}
