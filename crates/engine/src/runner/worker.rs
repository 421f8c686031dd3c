//! A worker's side of an attempt. It has no store, and all that it keeps may be thrown away.

use std::fs::TryLockError;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use driveby_attempt::{Report, Spec, Staffing, Work};
use driveby_core::{AttemptId, Digest};
use driveby_git::{Remote, Repo};
use driveby_sandbox::Sandbox;
use serde::de::DeserializeOwned;

use super::order::{HandIn, Order, Start, Started, decode, encode};
use super::{MAX_RESULT_BYTES, faulted, run};
use crate::config::OperatorConfig;
use crate::home::Home;
use crate::machine::Machine;
use crate::{Client, Code, Error, Result, STACK_BYTES};

const GLANCE: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(120);
/// For a request that is made while the worker is being stopped.
const HASTE: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(5);
/// A result that has been paid for waits so long for the coordinator to come back.
const LONGEST_OUTAGE: Duration = Duration::from_secs(3600);
/// A server that stands by for longer is not about to take over.
const LONGEST_START: Duration = Duration::from_secs(120);
const FETCHES: u32 = 3;

pub struct Worker {
    home: Home,
    config: OperatorConfig,
    client: Client,
}

struct Errand<'a> {
    worker: &'a Worker,
    attempt: AttemptId,
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

/// Between the tries of one request.
struct Pauses(Duration);

impl Pauses {
    fn new() -> Self {
        Self(FIRST_RETRY)
    }

    /// Only the first is worth a warning.
    fn next(&mut self, warn: impl FnOnce()) -> Duration {
        let pause = self.0;
        if pause == FIRST_RETRY {
            warn();
        }
        self.0 = (pause * 2).min(LONGEST_RETRY);
        pause
    }
}

impl Worker {
    pub fn from_environment() -> Result<Self> {
        let client = Client::from_environment()?.ok_or_else(|| {
            let hint = "set DRIVEBY_URL to the server, and DRIVEBY_TOKEN to a worker's token";
            Error::new(Code::Usage, "a worker needs a coordinator", hint)
        })?;
        let home = Home::from_environment()?;
        home.create()?;
        Ok(Self { config: OperatorConfig::load(&home.config_file())?, home, client })
    }

    /// Waits for a coordinator that runs and is not ready, as after an outage of its database.
    pub fn wait_until_fit(&self) -> Result<()> {
        let (began, mut pauses) = (Instant::now(), Pauses::new());
        let is_alive = || self.client.send("GET", "/healthz", &[], HASTE).is_ok();
        loop {
            match self.check() {
                Err(error)
                    if is_passing(&error) && began.elapsed() < LONGEST_START && is_alive() =>
                {
                    let warn = || tracing::warn!(why = %error, "waiting for the coordinator");
                    std::thread::sleep(pauses.next(warn));
                }
                outcome => return outcome,
            }
        }
    }

    /// Whether it could do any work. With a wrong address it would take attempts and sit on them.
    fn check(&self) -> Result<()> {
        decode::<()>("coordinator", &self.client.send("GET", "/v1/attempts", &[], HASTE)?)?;
        self.check_the_sandbox()
    }

    /// What would now fail every attempt, such as a revoked token or a coordinator of another release.
    pub fn unfitness(&self) -> Option<Error> {
        self.check().err().filter(|error| !is_passing(error))
    }

    /// Fetches the order and the commit, runs the attempt and hands in its report. It is also `Ok`
    /// if the coordinator wants no result any more. After an error another worker should have it.
    pub fn carry_out(
        &self,
        attempt: AttemptId,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<()> {
        if let Err(cause) = driveby_sandbox::remove_leftovers(&self.home.scratch_dir()) {
            tracing::warn!("cannot remove the checkouts of a worker that died: {cause}");
        }
        match (Errand { worker: self, attempt, is_cancelled }).see_through() {
            Err(error) if error.code == Code::WrongState => Ok(()),
            outcome => outcome,
        }
    }

    fn check_the_sandbox(&self) -> Result<()> {
        Sandbox::new(self.config.sandbox_settings(&self.home)).map(drop).map_err(|cause| {
            Error::new(Code::Fault, format!("this worker has no sandbox: {cause}"), cause.remedy)
        })
    }

    /// What this machine lacks says nothing about a finding, and the next worker may have it.
    fn check_fitness_for(&self, Order { spec, work, roles, .. }: &Order) -> Result<()> {
        for role in roles {
            match self.config.staff(*role) {
                Staffing::Ready(_) => {}
                Staffing::Unready { why, remedy } => {
                    return Err(Error::new(Code::BadConfig, why, remedy));
                }
                Staffing::Nobody => {
                    let message = format!("this worker has no {}", role.name());
                    let hint = "give its config.toml each agent that the coordinator's names";
                    return Err(Error::new(Code::BadConfig, message, hint));
                }
            }
        }
        let only_reads =
            matches!(work, Work::FixBuiltin { .. }) && roles.is_empty() && spec.verify.is_none();
        if only_reads { Ok(()) } else { self.check_the_sandbox() }
    }
}

fn is_passing(error: &Error) -> bool {
    matches!(error.code, Code::Unavailable | Code::RateLimited)
}

fn called_off() -> Error {
    Error::new(Code::Fault, "the attempt was called off here", "another worker will take it up")
}

impl Errand<'_> {
    fn see_through(&self) -> Result<()> {
        let order: Order = self.ask("GET", "order", &[])?;
        self.worker.check_fitness_for(&order)?;
        let git_dir = self.fetch(&order)?.git_dir().into();
        if (self.is_cancelled)() {
            return Err(called_off());
        }
        let mut name = [0; 16];
        getrandom::fill(&mut name).map_err(Error::fault)?;
        let delivery = hex::encode(name);
        let start = encode(&Start { delivery: delivery.clone() })?;
        let Started { tokens } = self.ask("POST", "start", &start)?;

        let (report, was_halted) =
            self.run(&Spec { git_dir, tokens, ..order.spec.clone() }, &order);
        let spent = report.spent.total();
        let message = |report: Option<Report>| {
            encode(&HandIn { delivery: delivery.clone(), spent, report: report.map(Box::new) })
        };
        if was_halted {
            return self.ask::<()>("POST", "result", &message(None)?).and(Err(called_off()));
        }
        let mut result = message(Some(report))?;
        if result.len() > MAX_RESULT_BYTES {
            let why = format!("its report is larger than {} MiB", MAX_RESULT_BYTES >> 20);
            result = message(Some(faulted(why)))?;
        }
        self.ask("POST", "result", &result)
    }

    /// Each request may safely arrive twice, so it is made until the coordinator answers.
    fn ask<T: DeserializeOwned>(&self, method: &str, what: &str, body: &[u8]) -> Result<T> {
        let path = format!("/v1/attempts/{}/{what}", self.attempt);
        let (began, mut pauses) = (Instant::now(), Pauses::new());
        loop {
            let is_the_last = (self.is_cancelled)() || began.elapsed() > LONGEST_OUTAGE;
            let patience = if is_the_last { HASTE } else { PATIENCE };
            match self.worker.client.send(method, &path, body, patience) {
                Err(error) if is_passing(&error) && !is_the_last => {
                    self.rest(pauses.next(|| {
                        tracing::warn!(attempt = %self.attempt, "{error}; it will be asked again");
                    }));
                }
                answer => return decode("coordinator", &answer?),
            }
        }
    }

    fn rest(&self, time: Duration) {
        let began = Instant::now();
        while began.elapsed() < time && !(self.is_cancelled)() {
            std::thread::sleep(GLANCE);
        }
    }

    /// With its history, through which a renamed file is followed. Attempts share the clone, and
    /// take turns only to fetch. Git is always asked, since a fetch that was killed may have left
    /// the commit without its files.
    fn fetch(&self, Order { repo: identity, spec, .. }: &Order) -> Result<Repo> {
        let Worker { home, client, .. } = self.worker;
        let name = format!("clone-{}", Digest::of(identity.as_bytes()).short());
        let (dir, lock) = (home.clones_dir().join(&name), home.lock_file(&name)?);
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if (self.is_cancelled)() => return Err(called_off()),
                Err(TryLockError::WouldBlock) => std::thread::sleep(GLANCE / 10),
                Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &dir, &cause)),
            }
        }
        let format = spec.base.object_format();
        let url = format!("{}/v1/attempts/{}/git", client.url(), self.attempt);
        let remote = Remote { url: &url, authorization: &client.authorization() };
        let fetch = || {
            let repo = Repo::mirror(&dir, identity, format)?;
            for _ in 1..FETCHES {
                if repo.fetch_offer(remote).is_ok() {
                    return Ok(repo);
                }
                // Git does not say why. This waits out a restart, or learns that it is over.
                self.ask::<Order>("GET", "order", &[])?;
            }
            repo.fetch_offer(remote)?;
            Ok(repo)
        };
        let fetched = fetch();
        // Closing alone would not do while a child that was just forked shares the file.
        let _ = lock.unlock();
        fetched
    }

    /// Also says whether it was cut short, in which case only what it has spent is true.
    fn run(&self, spec: &Spec, order: &Order) -> (Report, bool) {
        let Worker { home, config, .. } = self.worker;
        let machine = Machine::of(config, home).with_only(&order.roles);
        let (halt, (sender, ended), attempt) = (machine.halt(), channel(), self.attempt);
        let fly = move || {
            let progress = |doing: &str| tracing::debug!(%attempt, "{doing}");
            let _ = sender.send(run(spec, &order.work, &machine.host(&progress)));
        };
        let report = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let _ = thread.spawn_scoped(scope, fly);
            loop {
                match ended.recv_timeout(GLANCE) {
                    Ok(report) => return report,
                    Err(RecvTimeoutError::Timeout) if (self.is_cancelled)() => halt.call(),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(_) => return faulted("cannot start a thread".into()),
                }
            }
        });
        (report, halt.is_called())
    }
}
