//! Confinement with bubblewrap.
//!
//! bubblewrap makes the namespaces and mounts, then starts this same executable as process 1
//! ([`init`]). That drops what privileges remain, runs the command and watches its memory and
//! processes. Time, disk and output are watched from outside ([`supervise`]).

mod diagnosis;
mod disk;
mod host;
mod init;
mod launch;
mod output;
mod protocol;
mod proxy;
mod relay;
mod staging;
mod supervise;
mod view;

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use host::Host;
pub(crate) use init::run_init_if_asked;
use launch::{BROKER_SOCKET, Launched, PROXY_SOCKET, RunDirectory};
use staging::Staging;

use crate::{
    AgentFinished, Broker, End, Extras, Fault, Finished, Job, Problem, Settings, Unavailable,
    Workspace,
};

const PROBE_TIMEOUT: Duration = Duration::from_secs(30);

/// Each bubblewrap and settings that have passed the trial in this process. A failure is not kept,
/// since a person may remedy it.
static PROVEN: Mutex<Vec<(PathBuf, Settings)>> = Mutex::new(Vec::new());

#[derive(Debug)]
pub(crate) struct Confiner {
    bwrap: PathBuf,
    /// Held open, so that it still runs after an upgrade has replaced the file.
    executable: File,
    host: Host,
    settings: Settings,
}

impl Confiner {
    pub(crate) fn probe(settings: Settings) -> Result<Self, Unavailable> {
        if !init::is_wired_in() {
            return Err(Unavailable {
                problem: Problem::Other("this program cannot start the sandbox".into()),
                remedy: "Call `run_helper_if_asked` first in its `main`.".into(),
            });
        }
        let host = Host::current();
        let bwrap = host.find_program("bwrap").ok_or_else(diagnosis::bubblewrap_missing)?;
        view::check_mounts(&settings.mounts, &host).map_err(diagnosis::invalid_settings)?;
        proxy::HostList::parse(&settings.private_hosts)
            .map_err(|fault| diagnosis::invalid_settings(fault.to_string()))?;
        let executable = File::open("/proc/self/exe")
            .map_err(|error| diagnosis::explain(&error.to_string(), &bwrap))?;
        let setup = (bwrap.clone(), settings.clone());
        let confiner = Self { bwrap, executable, host, settings };
        let mut proven = PROVEN.lock().unwrap_or_else(PoisonError::into_inner);
        if !proven.contains(&setup) {
            confiner.run_trial()?;
            proven.push(setup);
        }
        Ok(confiner)
    }

    fn run_trial(&self) -> Result<(), Unavailable> {
        let explain = |failure: String| diagnosis::explain(&failure, &self.bwrap);
        let workspace = Workspace::for_trial().map_err(|e| explain(e.to_string()))?;
        match self.run(&workspace, &Job::new("true", PROBE_TIMEOUT)) {
            Ok(Finished { end: End::Exited(0), .. }) => Ok(()),
            Ok(Finished { end: End::OverLimit(limit), .. }) => {
                Err(diagnosis::invalid_settings(format!("the {limit} limit lets nothing run")))
            }
            Ok(Finished { end, output, .. }) => {
                Err(explain(format!("a trial command ended with {end:?}: {output}")))
            }
            Err(fault) => Err(explain(fault.to_string())),
        }
    }

    pub(crate) fn run(&self, workspace: &Workspace, job: &Job) -> Result<Finished, Fault> {
        let private = RunDirectory::prepare(workspace)?;
        let launch = || launch::launch(self, workspace, &private, job, None);
        Ok(self.see_through(workspace, &private, job, None, launch)?.finished)
    }

    pub(crate) fn run_with_broker(
        &self,
        workspace: &Workspace,
        job: &Job,
        broker: &Broker,
        extras: &Extras,
    ) -> Result<AgentFinished, Fault> {
        view::check_mounts(&extras.mounts, &self.host).map_err(Fault::Confinement)?;
        let private = RunDirectory::prepare(workspace)?;
        let staging = Staging::arrange(workspace, &private, extras)?;
        let _serving = broker.serve(private.listen(BROKER_SOCKET)?)?;
        let launch = || launch::launch(self, workspace, &private, job, Some((extras, &staging)));
        self.see_through(workspace, &private, job, Some(broker), launch)
    }

    fn see_through(
        &self,
        workspace: &Workspace,
        private: &RunDirectory,
        job: &Job,
        broker: Option<&Broker>,
        launch: impl FnOnce() -> Result<Launched, Fault>,
    ) -> Result<AgentFinished, Fault> {
        if self.settings.halt.is_called() {
            return Err(Fault::Halted);
        }
        let proxy = (!job.hosts.is_empty())
            .then(|| {
                let policy = proxy::Policy::new(&job.hosts, &self.settings, &self.host)?;
                Ok::<_, Fault>(proxy::Proxy::start(private.listen(PROXY_SOCKET)?, policy)?)
            })
            .transpose()?;
        let mut ran = supervise::supervise(launch()?, workspace, job, &self.settings, broker)?;
        ran.finished.refused_hosts = proxy.map(|proxy| proxy.refused()).unwrap_or_default();
        Ok(ran)
    }
}
