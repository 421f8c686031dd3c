//! Carries attempts to workers, through Temporal, which owns heartbeats, time-outs and redelivery.
//!
//! It knows an attempt only as an id. History holds that id, the time-outs, and one redacted line
//! for a failure.

mod activity;
mod sender;
mod settings;
mod trouble;
mod worker;
mod workflow;

pub use activity::{Failure, Work};
pub use sender::{Sender, Status};
pub use settings::{ApiKey, Settings, Tls};
pub use trouble::Trouble;
pub use worker::Worker;
pub use workflow::Terms;

fn runtime(threads: usize) -> Result<tokio::runtime::Runtime, Trouble> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(threads).thread_name("temporal").enable_all();
    builder.build().map_err(|cause| Trouble::outage(&cause))
}
