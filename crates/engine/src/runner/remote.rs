//! Attempts on workers. The order is stored, and a thread keeps the carrier at it, so that a slow
//! or absent carrier never holds up the loop.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use driveby_core::AttemptId;
use driveby_store::{OrderPart, Transaction};

use super::{Carriage, Carrier, Memo, News, Order, Release, Runner};
use crate::{Engine, Result};

/// A result wakes the loop by itself, so this only bounds how late a failure is noticed.
const ASK_AGAIN: Duration = Duration::from_secs(3);

pub(crate) struct Remote(Sender<(AttemptId, Option<Duty>)>);

/// What the carrier is to be asked next about an attempt.
#[derive(Clone, Copy)]
enum Duty {
    Send,
    Watch,
    Cancel,
}

impl Remote {
    /// The thread ends when this is dropped, and leaves what is underway to the next coordinator.
    pub(crate) fn new(
        carrier: Arc<dyn Carrier>,
        store_id: String,
        longest: Duration,
        news: Sender<News>,
    ) -> Self {
        let (sender, changes) = channel();
        let duties = BTreeMap::new();
        let courier = Courier { carrier, store_id, longest, news, duties, is_out: false };
        std::thread::spawn(move || courier.serve(&changes));
        Self(sender)
    }
}

impl Runner for Remote {
    fn is_remote(&self) -> bool {
        true
    }

    fn book(&self, store: &Transaction<'_>, attempt: AttemptId, memo: &Memo) -> Result<()> {
        Ok(store.open_order(attempt, memo)?)
    }

    fn order(&self, store: &Transaction<'_>, attempt: AttemptId, mut order: Order) -> Result<()> {
        // Each side has a clone of its own.
        order.spec.git_dir.clear();
        Ok(store.set_order_part(attempt, OrderPart::Order, &order).map(drop)?)
    }

    fn start(&self, _: &Engine, attempt: AttemptId) -> Result<()> {
        let _ = self.0.send((attempt, Some(Duty::Send)));
        Ok(())
    }

    fn release(&self, attempt: AttemptId, release: Release) {
        let _ = self.0.send((attempt, (release == Release::Cancel).then_some(Duty::Cancel)));
    }
}

struct Courier {
    carrier: Arc<dyn Carrier>,
    store_id: String,
    longest: Duration,
    news: Sender<News>,
    /// With when each is due.
    duties: BTreeMap<AttemptId, (Instant, Duty)>,
    is_out: bool,
}

impl Courier {
    fn serve(mut self, changes: &Receiver<(AttemptId, Option<Duty>)>) {
        loop {
            let next = self.duties.iter().map(|(id, (due, duty))| (*due, *id, *duty));
            let next = next.min_by_key(|(due, ..)| *due);
            let rest = next.map(|(due, ..)| due.saturating_duration_since(Instant::now()));
            match (changes.recv_timeout(rest.unwrap_or(Duration::MAX)), next) {
                (Ok((attempt, duty)), _) => self.plan(attempt, duty, Duration::ZERO),
                (Err(RecvTimeoutError::Timeout), Some((_, attempt, duty))) => {
                    let next = self.ask(attempt, duty);
                    self.note_health(next.as_ref().err());
                    self.plan(attempt, next.unwrap_or(Some(duty)), ASK_AGAIN);
                }
                (Err(_), _) => return,
            }
        }
    }

    fn plan(&mut self, attempt: AttemptId, duty: Option<Duty>, after: Duration) {
        match duty {
            Some(duty) => self.duties.insert(attempt, (Instant::now() + after, duty)),
            None => self.duties.remove(&attempt),
        };
    }

    /// Gives the duty that follows.
    fn ask(&self, attempt: AttemptId, duty: Duty) -> Result<Option<Duty>, String> {
        let key = &format!("driveby-{}-{attempt}", self.store_id);
        let why = match duty {
            Duty::Send => {
                return self.carrier.send(key, attempt, self.longest).map(|()| Some(Duty::Watch));
            }
            Duty::Cancel => return self.carrier.cancel(key).map(|()| None),
            Duty::Watch => match self.carrier.status(key)? {
                Carriage::Unknown => return Ok(Some(Duty::Send)),
                Carriage::Underway => return Ok(Some(Duty::Watch)),
                Carriage::Delivered => "a worker finished without handing in a result".into(),
                Carriage::Failed(why) => format!("no worker saw it through: {why}"),
            },
        };
        let _ = self.news.send(News::Dropped(attempt, why));
        Ok(None)
    }

    fn note_health(&mut self, outage: Option<&String>) {
        if std::mem::replace(&mut self.is_out, outage.is_some()) != outage.is_some() {
            let _ = self.news.send(News::Notice(match outage {
                Some(why) => format!("attempts wait, since their carrier is unavailable: {why}"),
                None => "the carrier of attempts is back".into(),
            }));
        }
    }
}
