//! What passes between the coordinator and a worker, and what is stored of it.

use driveby_attempt::{Report, Spec, Work};
use driveby_core::{AttemptId, Role, TokenName};
use driveby_store::{OrderPart, Store};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    /// The identity of the repository.
    pub repo: String,
    pub spec: Spec,
    pub work: Work,
    /// Those of the work's agents that the coordinator's config names.
    pub roles: Vec<Role>,
}

/// One worker's go at an attempt.
#[derive(Serialize, Deserialize)]
pub(crate) struct Delivery {
    /// Chosen by the worker, so that a request whose answer was lost can be repeated.
    pub name: String,
    pub worker: TokenName,
    pub granted: u64,
    /// All that it was granted, until it says what it has spent.
    pub charged: u64,
}

impl Delivery {
    pub(crate) fn all_of(store: &Store, attempt: AttemptId) -> Result<Vec<Self>> {
        Ok(store.order_part(attempt, OrderPart::Deliveries)?.unwrap_or_default())
    }

    pub(crate) fn total(all: &[Self]) -> u64 {
        all.iter().fold(0, |sum, it| sum.saturating_add(it.charged))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Ending {
    /// Not yet audited.
    Reported { worker: TokenName, report: Box<Report> },
    /// The machinery failed.
    Lost { why: String },
    /// It is no longer wanted, or not now.
    Recalled { why: String },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Start {
    pub delivery: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Started {
    pub tokens: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct HandIn {
    pub delivery: String,
    pub spent: u64,
    /// With none, the attempt is handed back for another worker.
    pub report: Option<Box<Report>>,
}

/// Every message, either way. Two releases may differ in their gate, their checks and these types.
#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: String,
    body: T,
}

pub(super) fn encode(body: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(&Versioned { version: VERSION.into(), body }).map_err(Error::fault)
}

/// `sender` is `worker` or `coordinator`.
pub(super) fn decode<T: DeserializeOwned>(sender: &str, bytes: &[u8]) -> Result<T> {
    let hint = "run the same release of driveby on the coordinator and on every worker";
    // The parser's own message would quote the sender's text.
    let unreadable = |cause: serde_json::Error| {
        let (line, column) = (cause.line(), cause.column());
        Error::new(Code::Usage, format!("the {sender}'s message is amiss at {line}:{column}"), hint)
    };
    let Versioned { version, body: serde::de::IgnoredAny } =
        serde_json::from_slice(bytes).map_err(unreadable)?;
    if version != VERSION {
        let theirs: String = version.chars().take(40).collect();
        let message = format!("the {sender} is driveby {theirs:?}, and this is {VERSION:?}");
        return Err(Error::new(Code::BadConfig, message, hint));
    }
    serde_json::from_slice(bytes).map(|it: Versioned<T>| it.body).map_err(unreadable)
}

#[cfg(test)]
mod tests {
    use driveby_attempt::{Interruption, Setback};

    use super::*;

    #[test]
    fn every_kind_of_order_of_format_1_reads_whole() {
        let stored = driveby_testkit::Backup::of_format_1();
        stored.reads_whole::<Order>("orders", "body").has_every::<Work>();
        let memos = stored.reads_whole::<crate::coordinator::Memo>("orders", "memo");
        assert_eq!(memos.missing(), [""; 0], "no memo has these; see docs/store.md");
        stored.reads_whole::<Vec<Delivery>>("orders", "deliveries");
        let endings = stored.reads_whole::<Ending>("orders", "ending");
        endings.has_every::<Ending>().has_every::<Setback>().has_every::<Interruption>();
    }
}
