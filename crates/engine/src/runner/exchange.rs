//! The coordinator's side of a worker's requests. Bodies are JSON, or git's own.

use std::io::Read;

use driveby_core::{Attempt, AttemptId, EventKind, Repository, TokenName, TokenRole};
use driveby_git::Offer;
use driveby_store::{OrderPart, Store, Stored, Transaction};

use super::order::{Delivery, Ending, HandIn, Order, Start, Started, decode, encode};
use crate::coordinator::allowance;
use crate::ledger::{event, now};
use crate::project::working_clone;
use crate::{Caller, Code, Engine, Error, Result};

pub const MAX_RESULT_BYTES: usize = 64 << 20;
/// The carrier gives up long before. This stops a worker that keeps asking on its own.
const MAX_DELIVERIES: usize = 100;
const MAX_NAME_BYTES: usize = 64;

/// One worker's dealings over one attempt. Once that takes no more results, each of them fails with
/// [`Code::WrongState`] and changes nothing.
pub struct Exchange<'a> {
    engine: &'a Engine,
    store: &'a Store,
    caller: &'a Caller,
    worker: &'a TokenName,
    attempt: Attempt,
    repo: Repository,
}

fn closed(attempt: AttemptId) -> Error {
    let message = format!("attempt {attempt} takes no more results");
    Error::new(Code::WrongState, message, "nothing needs doing: it has ended, or was called off")
}

impl<'a> Exchange<'a> {
    /// Shows a worker which release it is talking to.
    pub fn greeting() -> Result<Vec<u8>> {
        encode(&())
    }

    pub fn open(engine: &'a Engine, caller: &'a Caller, attempt: &str) -> Result<Self> {
        let hint = "`driveby token create` on the server makes a worker's token for a repository";
        let forbidden = || Error::new(Code::Forbidden, "this token is not for that attempt", hint);
        let unknown = || {
            let hint = "check that DRIVEBY_URL is the server that feeds this worker's queue";
            Error::new(Code::NotFound, "there is no such attempt", hint)
        };
        let grant =
            caller.grant().filter(|it| it.role == TokenRole::Worker).ok_or_else(forbidden)?;
        let (store, id) = (engine.store()?, attempt.parse().map_err(|_| unknown())?);
        let attempt = store.attempt(id)?.ok_or_else(unknown)?.record;
        let repo = store.repo(attempt.repo)?.ok_or_else(|| closed(id))?.record;
        if !grant.covers(&repo.identity) {
            return Err(forbidden());
        }
        if !store.is_order_open(id)? {
            return Err(closed(id));
        }
        Ok(Self { engine, store, caller, worker: &grant.name, attempt, repo })
    }

    pub fn order(&self) -> Result<Vec<u8>> {
        let order: Option<Order> = self.store.order_part(self.attempt.id, OrderPart::Order)?;
        encode(&order.ok_or_else(|| closed(self.attempt.id))?)
    }

    pub fn advertise_the_commit(&self) -> Result<Vec<u8>> {
        Ok(self.offer()?.advertise()?)
    }

    pub fn upload_the_commit(&self, request: &[u8]) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(self.offer()?.upload(request)?))
    }

    fn offer(&self) -> Result<Offer> {
        Ok(working_clone(&self.repo)?.repo.offer(&self.attempt.base)?)
    }

    /// Charges a delivery before it can spend anything, and says how much that may be.
    pub fn start(&self, request: &[u8]) -> Result<Vec<u8>> {
        let (Start { delivery: name }, id) = (decode("worker", request)?, self.attempt.id);
        if name.len() > MAX_NAME_BYTES {
            let hint = format!("keep it to {MAX_NAME_BYTES} bytes");
            return Err(Error::new(Code::Usage, "the delivery's name is too long", hint));
        }
        let granted = self.store.write(|store| {
            let (attempt, mut deliveries) = self.read_afresh(store)?;
            if let Some(repeated) = deliveries.iter().find(|it| self.is_ours(it, &name)) {
                return Ok(Some(repeated.granted));
            }
            let granted = match self.grant(store, &attempt, &deliveries)? {
                Ok(granted) => granted,
                Err(ending) => {
                    store.set_order_part(id, OrderPart::Ending, &ending)?;
                    return Ok(None);
                }
            };
            let worker = self.worker.clone();
            deliveries.push(Delivery { name, worker, granted, charged: granted });
            let detail = format!("delivery {} may spend {granted} tokens", deliveries.len());
            self.charge(store, &attempt, &deliveries, EventKind::Assigned, detail)?;
            Ok::<_, Error>(Some(granted))
        })?;
        let Some(tokens) = granted else {
            self.engine.ring(None);
            return Err(closed(id));
        };
        encode(&Started { tokens })
    }

    /// The first delivery has the attempt's reservation, while the day's budgets still count that.
    /// One that was lost may have spent it all, so each later one needs a reservation of its own.
    fn grant(
        &self,
        store: &Store,
        attempt: &Attempt,
        earlier: &[Delivery],
    ) -> Result<Result<u64, Ending>> {
        if store.pause()?.is_some() {
            return Ok(Err(Ending::Recalled { why: "driveby was paused".into() }));
        }
        if earlier.len() >= MAX_DELIVERIES {
            return Ok(Err(Ending::Lost { why: format!("it was begun {MAX_DELIVERIES} times") }));
        }
        let (due, mishap) = match earlier.first() {
            None if attempt.started_at > now().a_day_before() => return Ok(Ok(attempt.tokens)),
            None => (attempt.tokens, "it waited a day for a worker"),
            Some(first) => (first.granted, "its worker was lost"),
        };
        if due == 0 {
            return Ok(Ok(0));
        }
        Ok(allowance(store, self.engine.config()?, attempt.repo)?
            .map(|left| left.min(due))
            .map_err(|why| Ending::Recalled { why: format!("{mishap}, and {why}") }))
    }

    /// Stores the attempt's one result, or takes the attempt back for another worker.
    pub fn hand_in(&self, request: &[u8]) -> Result<Vec<u8>> {
        let HandIn { delivery: name, spent, report } = decode("worker", request)?;
        self.store.write(|store| {
            let (attempt, mut deliveries) = self.read_afresh(store)?;
            let ours =
                deliveries.iter_mut().find(|it| self.is_ours(it, &name)).ok_or_else(|| {
                    let hint = "start the attempt first, with the same token";
                    Error::new(Code::Usage, "this token has begun no such delivery", hint)
                })?;
            // The broker stops an agent only after the answer that takes it past its tokens.
            ours.charged = spent.min(ours.granted.saturating_mul(2));
            let how = if report.is_some() { "handed in" } else { "handed back" };
            let detail = format!("{how} after {} tokens", ours.charged);
            self.charge(store, &attempt, &deliveries, EventKind::Noted, detail)?;
            if let Some(report) = report {
                let ending = Ending::Reported { worker: self.worker.clone(), report };
                store.set_order_part(attempt.id, OrderPart::Ending, &ending)?;
            }
            Ok::<_, Error>(())
        })?;
        self.engine.ring(None);
        encode(&())
    }

    fn is_ours(&self, delivery: &Delivery, name: &str) -> bool {
        delivery.name == name && delivery.worker == *self.worker
    }

    fn read_afresh(&self, store: &Transaction<'_>) -> Result<(Stored<Attempt>, Vec<Delivery>)> {
        let id = self.attempt.id;
        match store.attempt(id)? {
            Some(attempt) if store.is_order_open(id)? => {
                Ok((attempt, Delivery::all_of(store, id)?))
            }
            _ => Err(closed(id)),
        }
    }

    /// Budgets count an attempt by when it started, and this one may have waited for a day.
    fn charge(
        &self,
        store: &Transaction<'_>,
        attempt: &Stored<Attempt>,
        deliveries: &[Delivery],
        kind: EventKind,
        detail: String,
    ) -> Result<()> {
        store.set_order_part(attempt.id, OrderPart::Deliveries, &deliveries)?;
        let started_at = if kind == EventKind::Assigned { now() } else { attempt.started_at };
        let tokens = Delivery::total(deliveries);
        let charged = Attempt { tokens, started_at, ..attempt.record.clone() };
        Ok(store.swap(attempt, charged, &event(&self.caller.actor, kind, detail)).map(drop)?)
    }
}
