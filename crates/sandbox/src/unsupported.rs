//! Platforms without a sandbox.

use crate::{
    AgentFinished, Broker, Extras, Fault, Finished, Job, Problem, Settings, Unavailable, Workspace,
};

#[derive(Debug)]
pub(crate) enum Confiner {}

impl Confiner {
    pub(crate) fn probe(_: Settings) -> Result<Self, Unavailable> {
        let remedy = "Run driveby on Linux for checks that execute a repository's code. \
                      The built-in checks need no sandbox.";
        Err(Unavailable { problem: Problem::NotLinux, remedy: remedy.into() })
    }

    pub(crate) fn run(&self, _: &Workspace, _: &Job) -> Result<Finished, Fault> {
        match *self {}
    }

    pub(crate) fn run_with_broker(
        &self,
        _: &Workspace,
        _: &Job,
        _: &Broker,
        _: &Extras,
    ) -> Result<AgentFinished, Fault> {
        match *self {}
    }
}

pub(crate) fn run_init_if_asked() {}
