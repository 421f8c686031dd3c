//! The coordinator, and the commands that people and agents give it. Each command is a
//! serialisable request with a serialisable response.

mod autonomy;
mod bell;
mod briefing;
mod caller;
mod census;
mod citation;
mod cited;
mod client;
pub mod commands;
mod config;
mod coordinator;
mod drill_schedule;
mod embedder;
mod enrolment;
mod error;
mod gossip;
mod home;
mod improve;
mod install;
mod intake;
mod issues;
mod ledger;
mod link;
mod logging;
mod machine;
mod merge;
mod mirror;
mod next;
mod owners;
mod place;
mod pool;
mod project;
mod provenance;
mod restraint;
mod retention;
mod retro;
mod reverts;
mod runner;
mod served;
mod sight;
mod standing;
mod storage;
mod tasks;
mod text;
mod time;
mod tokens;
mod triage;
mod view;
mod watch;
mod webhooks;
mod wording;
mod working_copy;

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;
use std::time::Instant;

use driveby_store::Store;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use bell::Bell;
pub use caller::{Caller, Claims};
pub use census::Census;
use client::Client;
use config::OperatorConfig;
pub use config::{ServerSettings, TemporalConfig, TemporalKey, TemporalTls};
pub use driveby_attempt::{AgentTally, DrillReport, Lapse, Tally, Trial, TrialResult};
pub use driveby_sandbox::run_helper_if_asked;
pub use error::{Code, Error};
use home::Home;
pub use logging::without_secrets;
use machine::Machine;
pub use runner::{Carriage, Carrier, Exchange, MAX_RESULT_BYTES, Worker};
pub use served::{ENDPOINTS, Endpoint, Served};
pub use storage::withhold_database_url;
pub use tokens::{TokenDigest, new_secret};
pub use view::{EventView, FindingView, ProposalView};
pub use webhooks::{Delivery, Sender, Webhooks};

/// For a thread that runs an engine. Parsers recurse, so it gets as much stack as a main thread.
pub const STACK_BYTES: usize = 8 << 20;

type Result<T, E = Error> = std::result::Result<T, E>;

pub trait Command: Serialize + DeserializeOwned {
    type Response: Serialize + DeserializeOwned;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Self::Response>;
}

/// What a long command says while it works.
pub enum Progress<'a> {
    /// A step has begun. It is of no interest once the next begins.
    Step(&'a str),
    /// The last step is over, and no other has begun.
    Idle,
    /// Something that a person should read.
    Notice(&'a str),
    /// A standing engine has moved these findings.
    Moved(&'a [FindingView]),
}

pub struct Engine {
    home: Home,
    config: OnceCell<OperatorConfig>,
    store: OnceCell<Store>,
    /// With when it was loaded.
    embedder: RefCell<Option<(Arc<driveby_cluster::Embedder>, Instant)>>,
    dry_run: restraint::DryRun,
    progress: Box<dyn Fn(Progress<'_>)>,
    /// Set in a server.
    bell: Option<Bell>,
    /// Set in a client.
    server: Option<Result<Client>>,
}

impl Engine {
    /// Reads and creates nothing until a command needs it.
    pub fn from_environment(progress: impl Fn(Progress<'_>) + 'static) -> Result<Self> {
        let (config, store, embedder, dry_run) = Default::default();
        Ok(Self {
            home: Home::from_environment()?,
            config,
            store,
            embedder,
            dry_run,
            progress: Box::new(progress),
            bell: None,
            server: None,
        })
    }

    /// One of a server's engines. What it has to say goes to the log.
    pub fn served(bell: Bell) -> Result<Self> {
        Ok(Self { bell: Some(bell), ..Self::from_environment(logging::log)? })
    }

    fn bell(&self) -> Option<&Bell> {
        self.bell.as_ref()
    }

    fn is_served(&self) -> bool {
        self.bell.is_some()
    }

    /// Wakes a server's loop, as [`Bell::ring`] does. Elsewhere it does nothing.
    fn ring(&self, repo: Option<&str>) {
        if let Some(bell) = &self.bell {
            bell.ring(repo);
        }
    }

    fn config(&self) -> Result<&OperatorConfig> {
        get_or_try(&self.config, || OperatorConfig::load(&self.home.config_file()))
    }

    fn step(&self, doing: &str) {
        (self.progress)(Progress::Step(doing));
    }

    fn notice(&self, text: &str) {
        (self.progress)(Progress::Notice(text));
    }

    fn machine(&self) -> Result<Machine> {
        Ok(Machine::of(self.config()?, &self.home))
    }

    /// Lends `work` what an attempt needs of this machine.
    fn with_host<T>(
        &self,
        work: impl FnOnce(&driveby_attempt::Host<'_>) -> Result<T>,
    ) -> Result<T> {
        work(&self.machine()?.host(&|doing| self.step(doing)))
    }
}

fn get_or_try<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
