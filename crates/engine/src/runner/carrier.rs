//! What takes an attempt to a worker. It is given the attempt's id and nothing else.

use std::time::Duration;

use driveby_core::AttemptId;

/// It owns heartbeats, time-outs and redelivery. An `Err` is an outage: the call is made again
/// later, and nothing is charged for it. Calls come from a thread of their own, and may block.
pub trait Carrier: Send + Sync {
    /// Does nothing while `key` is underway. One that has ended is carried anew, since a store that
    /// was restored gives out its ids again. `longest` is what one delivery may take.
    fn send(&self, key: &str, attempt: AttemptId, longest: Duration) -> Result<(), String>;

    fn status(&self, key: &str) -> Result<Carriage, String>;

    /// Does nothing if `key` is unknown or has ended.
    fn cancel(&self, key: &str) -> Result<(), String>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Carriage {
    /// It was never sent, or the carrier has forgotten it.
    Unknown,
    /// It waits for a worker, or one has it.
    Underway,
    /// A worker has said that it is done.
    Delivered,
    /// The carrier has given up, for this reason.
    Failed(String),
}
