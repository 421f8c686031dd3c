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
mod supervise;
mod view;

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use host::Host;
pub(crate) use init::run_init_if_asked;

use crate::{
    AgentFinished, Broker, End, Extras, Fault, Finished, Job, Problem, Settings, Unavailable,
    Workspace,
};

const PROBE_TIMEOUT: Duration = Duration::from_secs(30);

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
        view::check_mounts(&settings, &host).map_err(diagnosis::invalid_settings)?;
        proxy::HostList::parse(&settings.private_hosts)
            .map_err(|fault| diagnosis::invalid_settings(fault.to_string()))?;
        let explain = |failure: String| diagnosis::explain(&failure, &bwrap);
        let executable = File::open("/proc/self/exe").map_err(|e| explain(e.to_string()))?;
        let workspace =
            Workspace::create(&std::env::temp_dir()).map_err(|e| explain(e.to_string()))?;
        let confiner = Self { bwrap: bwrap.clone(), executable, host, settings };
        match confiner.run(&workspace, &Job::new("true", PROBE_TIMEOUT)) {
            Ok(Finished { end: End::Exited(0), .. }) => Ok(confiner),
            Ok(Finished { end: End::OverLimit(limit), .. }) => {
                Err(diagnosis::invalid_settings(format!("the {limit} limit lets nothing run")))
            }
            Ok(Finished { end, output, .. }) => {
                Err(explain(format!("a trial command ended with {end:?}: {output}")))
            }
            Err(fault) => Err(explain(fault.to_string())),
        }
    }

    pub(crate) fn find_program(&self, name: &str) -> Option<PathBuf> {
        self.host.find_program(name)?.canonicalize().ok()
    }

    pub(crate) fn run_with_broker(
        &self,
        _: &Workspace,
        _: &Job,
        _: &Broker,
        _: &Extras,
    ) -> Result<AgentFinished, Fault> {
        Err(Fault::Confinement("this build has no broker".into()))
    }

    pub(crate) fn run(&self, workspace: &Workspace, job: &Job) -> Result<Finished, Fault> {
        let private = launch::RunDirectory::prepare(workspace)?;
        let proxy = (!job.hosts.is_empty())
            .then(|| {
                let policy = proxy::Policy::new(&job.hosts, &self.settings, &self.host)?;
                Ok::<_, Fault>(proxy::Proxy::start(private.listen_for_proxy()?, policy)?)
            })
            .transpose()?;
        let launched = launch::launch(self, workspace, &private, job)?;
        let mut finished = supervise::supervise(launched, workspace, job, &self.settings.limits)?;
        finished.refused_hosts = proxy.map(|proxy| proxy.refused()).unwrap_or_default();
        Ok(finished)
    }
}
