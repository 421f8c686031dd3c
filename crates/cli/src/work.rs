//! `driveby work`: carries out the attempts that Temporal delivers, and keeps nothing.

use std::num::NonZeroU16;

use driveby_engine::{Code, Engine, Error, Worker};

use crate::terminal::Terminal;
use crate::{logs, temporal};

/// Works until SIGTERM or Ctrl-C.
pub(crate) fn run(slots: NonZeroU16, terminal: &Terminal) -> Result<bool, Error> {
    temporal::require()?;
    let config = Engine::from_environment(|_| {})?.temporal()?.ok_or_else(|| {
        let hint = "set DRIVEBY_TEMPORAL_ADDRESS to HOST:PORT, or `address` under `[temporal]` in \
                    config.toml";
        Error::new(Code::BadConfig, "a worker needs the address of Temporal", hint)
    })?;
    let worker = Worker::from_environment()?;
    logs::start();
    worker.wait_until_fit()?;
    temporal::work(config, worker, slots.into())?;
    tracing::info!("stopped");
    terminal.answer(&serde_json::json!({ "stopped": true }), String::new);
    Ok(true)
}
