//! `config.toml` in the driveby home: what only the operator may decide.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Duration;

use driveby_attempt::Staffing;
use driveby_core::{Budget, Limits, Role, Timestamp};
use driveby_git::{Signature, SigningKey};
use driveby_sandbox::{Job, Settings};
use serde::Deserialize;

use super::agents::{Agents, BackendName};
use super::clusters::ClustersTable;
use super::drill::DrillTable;
use super::forges::Forges;
use super::limits::LimitsTable;
use super::linear::LinearTable;
use super::parse::{MAX_CONFIG_BYTES, parse};
use super::repos::Repos;
use super::style::StyleTable;
use super::timing::Timing;
use super::values::{Size, Timeout, some_in_any_case, some_path, with_home_expanded};
use crate::home::Home;
use crate::provenance::PublicKey;
use crate::{Error, Result};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20 * 60);

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct OperatorConfig {
    /// The back end of every role that names none of its own.
    #[serde(deserialize_with = "some_in_any_case")]
    agent: Option<BackendName>,
    agents: Agents,
    pub budget: Budget,
    bot: Bot,
    pub clusters: ClustersTable,
    pub drill: DrillTable,
    pub forges: Forges,
    pub linear: LinearTable,
    pub patrols: super::patrols::PatrolsTable,
    pub repos: Repos,
    /// As under `[repos]`, for all of them.
    pub reporters: Vec<driveby_core::Login>,
    pub retention: super::Retention,
    pub store: super::store::StoreTable,
    pub server: super::ServerSettings,
    pub style: StyleTable,
    pub temporal: Option<super::temporal::TemporalTable>,
    pub timing: Timing,
    pub watch: super::WatchTable,
    pub webhooks: super::webhooks::WebhooksTable,
    pub workers: super::workers::WorkersTable,
    pub workstreams: super::workstreams::Workstreams,
    limits: LimitsTable,
    sandbox: SandboxTable,
    pub network: Network,
    pub trusted_keys: Vec<PublicKey>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Bot {
    name: String,
    email: String,
    /// Either signs the commits of pull requests.
    #[serde(deserialize_with = "some_path")]
    ssh_key: Option<PathBuf>,
    gpg_key: Option<String>,
}

impl Default for Bot {
    fn default() -> Self {
        Self {
            name: "driveby".into(),
            email: "driveby@localhost".into(),
            ssh_key: None,
            gpg_key: None,
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SandboxTable {
    timeout: Option<Timeout>,
    memory: Option<Size>,
    processes: Option<NonZeroU64>,
    disk: Option<Size>,
    output: Option<Size>,
    mounts: Vec<PathBuf>,
    env: BTreeMap<String, String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Network {
    pub setup: Vec<String>,
    pub research: Vec<String>,
    pub checks: BTreeMap<String, Vec<String>>,
    pub private: Vec<String>,
}

impl OperatorConfig {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let limit = MAX_CONFIG_BYTES as u64 + 1;
        match File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)) {
            Ok(_) => parse(&path.display().to_string(), &bytes),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(cause) => Err(Error::io("read", path, &cause)),
        }
    }

    pub(crate) fn has(&self, role: Role) -> bool {
        self.agents.has(role, self.agent)
    }

    pub(crate) fn staff(&self, role: Role) -> Staffing {
        self.agents.staff(role, self.agent)
    }

    pub(crate) fn agents_fingerprint(&self) -> String {
        [Role::Fixer, Role::Reviewer]
            .map(|role| self.agents.fingerprint(role, self.agent))
            .join("\n")
    }

    pub(crate) fn limits_of(&self, identity: &str) -> Limits {
        self.repos.limits(identity, self.limits.over(Limits::default()))
    }

    /// A flood pauses its nominator everywhere, so no one repository can lower the bar.
    pub(crate) fn is_flood(&self, identity: &str, nominations_this_hour: u32) -> bool {
        let bars = [self.limits.over(Limits::default()), self.limits_of(identity)];
        bars.into_iter().all(|limits| limits.is_flood(nominations_this_hour))
    }

    pub(crate) fn budget_of(&self, identity: &str) -> Budget {
        self.repos.budget(identity, self.budget)
    }

    /// `NAME <EMAIL>`, as git records the author of our commits.
    pub(crate) fn bot_identity(&self) -> String {
        let plain = |text: &str| text.replace(['<', '>', '\r', '\n', '\0'], "");
        format!("{} <{}>", plain(&self.bot.name), plain(&self.bot.email))
    }

    pub(crate) fn signature(&self, at: Timestamp) -> Signature<'_> {
        Signature { name: &self.bot.name, email: &self.bot.email, unix_seconds: at.0 }
    }

    pub(crate) fn commit_key(&self) -> Option<SigningKey<'_>> {
        let ssh = self.bot.ssh_key.as_deref().map(SigningKey::Ssh);
        ssh.or(self.bot.gpg_key.as_deref().map(SigningKey::OpenPgp))
    }

    /// The longest that one command may run in the sandbox.
    pub(crate) fn job_timeout(&self) -> Duration {
        self.sandbox.timeout.map_or(DEFAULT_TIMEOUT, |Timeout(time)| time)
    }

    /// A repository may ask for less time than the operator allows, but not for more.
    pub(crate) fn job(&self, command: &str, asked: Option<Timeout>) -> Job {
        let allowed = self.job_timeout();
        Job::new(command, asked.map_or(allowed, |Timeout(time)| time.min(allowed)))
    }

    pub(crate) fn sandbox_settings(&self, home: &Home) -> Settings {
        let SandboxTable { memory, processes, disk, output, mounts, env, .. } = &self.sandbox;
        let unset = driveby_sandbox::Limits::default();
        let size = |set: &Option<Size>, unset| set.map_or(unset, |Size(bytes)| bytes);
        Settings {
            mounts: mounts.iter().map(|path| with_home_expanded(path)).collect(),
            hidden: home.directories(),
            limits: driveby_sandbox::Limits {
                memory_bytes: size(memory, unset.memory_bytes),
                processes: processes.map_or(unset.processes, NonZeroU64::get),
                disk_bytes: size(disk, unset.disk_bytes),
                output_bytes: size(output, unset.output_bytes),
            },
            private_hosts: self.network.private.clone(),
            env: env.clone().into_iter().collect(),
            halt: <_>::default(),
        }
    }
}
