//! Joins the engine to the Temporal crate; neither knows the other.

use std::fmt::Display;
use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use driveby_core::AttemptId;
use driveby_engine::{Carriage, Carrier, Code, Error, TemporalConfig, TemporalTls, Worker};
use driveby_temporal::{ApiKey, Failure, Sender, Settings, Status, Terms, Tls, Trouble};

pub(crate) fn require() -> Result<(), Error> {
    Ok(())
}

pub(crate) fn carrier(config: TemporalConfig) -> Result<Arc<dyn Carrier>, Error> {
    let TemporalConfig { heartbeat_timeout, deliveries, .. } = config;
    let address = config.address.clone();
    let sender = Sender::new(settings(config)).map_err(|trouble| error(&address, trouble))?;
    Ok(Arc::new(Temporal { sender, address, heartbeat_timeout, deliveries }))
}

/// Until a signal ends it, or it has become unfit for all work.
pub(crate) fn work(
    config: TemporalConfig,
    worker: Worker,
    slots: NonZeroUsize,
) -> Result<(), Error> {
    let (address, grace) = (config.address.clone(), config.grace);
    let unfitness = Arc::new(OnceLock::new());
    let noted = unfitness.clone();
    let work = Arc::new(move |attempt: &str, is_cancelled: &(dyn Fn() -> bool + Sync)| {
        let attempt = attempt.parse::<AttemptId>();
        let attempt = attempt.map_err(|cause| Failure::OfTheAttempt(cause.to_string()))?;
        let Err(error) = worker.carry_out(attempt, is_cancelled) else { return Ok(()) };
        Err(match (!is_cancelled()).then(|| worker.unfitness()).flatten() {
            Some(lasting) => Failure::OfTheWorker(noted.get_or_init(|| lasting).to_string()),
            None => Failure::OfTheAttempt(error.message),
        })
    });
    let worker = driveby_temporal::Worker { settings: settings(config), slots, grace, work };
    worker.run().map_err(|trouble| error(&address, trouble))?;
    unfitness.get().cloned().map_or(Ok(()), Err)
}

struct Temporal {
    sender: Sender,
    address: String,
    heartbeat_timeout: Duration,
    deliveries: NonZeroU32,
}

impl Carrier for Temporal {
    fn send(&self, key: &str, attempt: AttemptId, longest: Duration) -> Result<(), String> {
        let Self { heartbeat_timeout, deliveries, .. } = *self;
        let terms = Terms { longest, heartbeat_timeout, deliveries };
        self.sender.send(key, &attempt.to_string(), terms).map_err(|why| at(&self.address, why))
    }

    fn status(&self, key: &str) -> Result<Carriage, String> {
        Ok(match self.sender.status(key).map_err(|why| at(&self.address, why))? {
            Status::Unknown => Carriage::Unknown,
            Status::Running => Carriage::Underway,
            Status::Completed => Carriage::Delivered,
            Status::Failed(why) => Carriage::Failed(why),
        })
    }

    fn cancel(&self, key: &str) -> Result<(), String> {
        self.sender.cancel(key).map_err(|why| at(&self.address, why))
    }
}

fn settings(config: TemporalConfig) -> Settings {
    let TemporalConfig { address, namespace, task_queue, tls, api_key, .. } = config;
    let tls = tls.map(|TemporalTls { authority, server_name, certificate_and_key }| Tls {
        authority,
        server_name,
        certificate_and_key,
    });
    let api_key = api_key.map(|key| Arc::new(move || key.get()) as ApiKey);
    Settings { address, namespace, task_queue, tls, api_key }
}

fn at(address: &str, why: impl Display) -> String {
    format!("cannot use Temporal at {address}: {why}")
}

fn error(address: &str, trouble: Trouble) -> Error {
    let (code, hint) = match trouble {
        Trouble::Outage(_) => (Code::Unavailable, "check that Temporal runs, then try again"),
        Trouble::Refused(_) => (Code::BadConfig, "mend `[temporal]` in config.toml"),
    };
    Error::new(code, at(address, trouble), hint)
}
