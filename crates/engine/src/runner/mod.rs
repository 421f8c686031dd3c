//! Where attempts run: in this process, or on workers that a carrier reaches.

mod carrier;
mod exchange;
mod in_process;
pub(crate) mod order;
mod remote;
mod worker;

use std::panic::{AssertUnwindSafe, catch_unwind};

use driveby_attempt::{Host, Interruption, Report, Spec, Work};
use driveby_core::AttemptId;
use driveby_store::Transaction;

use crate::coordinator::Memo;
use crate::{Engine, Error, Result};
pub use carrier::{Carriage, Carrier};
pub use exchange::{Exchange, MAX_RESULT_BYTES};
pub(crate) use in_process::InProcess;
use order::Order;
pub(crate) use remote::Remote;
pub use worker::Worker;

/// The calls for one attempt come in this order.
pub(crate) trait Runner {
    /// Whether attempts outlive this process. What comes of them is then found in the store.
    fn is_remote(&self) -> bool;

    /// In the transaction that records the attempt.
    fn book(&self, store: &Transaction<'_>, attempt: AttemptId, memo: &Memo) -> Result<()>;

    fn order(&self, store: &Transaction<'_>, attempt: AttemptId, order: Order) -> Result<()>;

    /// Returns at once.
    fn start(&self, engine: &Engine, attempt: AttemptId) -> Result<()>;

    fn release(&self, attempt: AttemptId, release: Release);
}

/// What becomes of an attempt from which nothing more is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Release {
    /// Nobody is at work on it any more.
    Forget,
    Cancel,
}

/// What a runner tells the loop.
pub(crate) enum News {
    Step(String),
    Notice(String),
    Ended(AttemptId, Box<Report>),
    /// No worker will get it any more. One may still have handed in a result.
    Dropped(AttemptId, String),
    Wake,
}

pub(crate) fn faulted(why: String) -> Report {
    Report { interrupted: Some(Interruption::Fault(why)), ..Report::default() }
}

fn run(spec: &Spec, work: &Work, host: &Host<'_>) -> Report {
    match catch_unwind(AssertUnwindSafe(|| driveby_attempt::run(spec, work, host))) {
        Ok(report) => report.unwrap_or_else(|fault| faulted(Error::from(fault).message)),
        Err(_) => faulted("the attempt panicked, which is a bug in driveby".into()),
    }
}
