//! Group commit: the requests that come while one transaction is being synced share the next.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use driveby_core::Actor;

use super::{Gossip, GossipTaken, Parcel, keep};
use crate::{Bell, Caller, Code, Engine, Error, Result};

/// In lines, of all tokens and of one.
const ROOM: usize = 50_000;
const ROOM_FOR_ONE: usize = 20_000;
/// Few enough that other writers to the store do not wait long.
const LINES_A_COMMIT: usize = 5000;
/// After each commit. It lets the next one gather, and other writers have their turn.
const BREATH: Duration = Duration::from_millis(1);

type Reply = Box<dyn FnOnce(Result<GossipTaken>) + Send>;

/// The way into the store for a server's gossip. Its thread ends with the last of its clones.
#[derive(Clone)]
pub struct GossipQueue {
    sender: Sender<(Parcel, Reply)>,
    load: Arc<Mutex<Load>>,
}

impl GossipQueue {
    pub fn start(bell: Bell) -> Self {
        let (sender, receiver) = channel();
        let load = Arc::<Mutex<Load>>::default();
        let shared = load.clone();
        std::thread::spawn(move || write_all(&bell, &receiver, &shared));
        Self { sender, load }
    }

    /// Unless it is turned away at once, `reply` is called when it is durable or has failed.
    pub fn offer(
        &self,
        gossip: Gossip,
        caller: &Caller,
        reply: impl FnOnce(Result<GossipTaken>) + Send + 'static,
    ) -> Result<()> {
        let parcel = gossip.screened(caller)?;
        lock(&self.load).admit(&parcel.account, parcel.size())?;
        let sent = self.sender.send((parcel, Box::new(reply)));
        sent.map_err(|_| Error::fault("the server has stopped storing gossip"))
    }
}

impl Parcel {
    fn size(&self) -> usize {
        (self.lines.len() + self.activity.len() + self.refused.len()).max(1)
    }
}

/// What has been admitted and is not yet answered.
#[derive(Default)]
struct Load {
    all: usize,
    by_account: HashMap<Actor, usize>,
}

impl Load {
    fn admit(&mut self, account: &Actor, size: usize) -> Result<()> {
        let hint = "send it again in a moment, with the same ids";
        if self.by_account.get(account).unwrap_or(&0) + size > ROOM_FOR_ONE {
            let message = "too much of this token's gossip is waiting to be stored";
            return Err(Error::new(Code::RateLimited, message, hint));
        }
        if self.all + size > ROOM {
            let message = "too much gossip is waiting to be stored";
            return Err(Error::new(Code::Unavailable, message, hint));
        }
        self.all += size;
        *self.by_account.entry(account.clone()).or_default() += size;
        Ok(())
    }

    fn release(&mut self, account: &Actor, size: usize) {
        self.all -= size;
        self.by_account.entry(account.clone()).and_modify(|own| *own -= size);
    }
}

fn lock(load: &Mutex<Load>) -> std::sync::MutexGuard<'_, Load> {
    load.lock().unwrap_or_else(PoisonError::into_inner)
}

fn write_all(bell: &Bell, receiver: &Receiver<(Parcel, Reply)>, load: &Mutex<Load>) {
    let mut kept = None;
    while let Ok(first) = receiver.recv() {
        let (mut size, mut group) = (first.0.size(), vec![first]);
        while size < LINES_A_COMMIT
            && let Ok(next) = receiver.try_recv()
        {
            size += next.0.size();
            group.push(next);
        }
        let shares: Vec<_> = group.iter().map(|(it, _)| (it.account.clone(), it.size())).collect();
        let (parcels, replies): (Vec<_>, Vec<Reply>) = group.into_iter().unzip();
        // An engine that has failed may have lost its connection, so it is not used again.
        let write = || {
            let engine = kept.take().map_or_else(|| Engine::served(bell.clone()), Ok)?;
            let answers = keep(&engine, parcels)?;
            kept = Some(engine);
            Ok(answers)
        };
        let written = catch_unwind(AssertUnwindSafe(write))
            .unwrap_or_else(|_| Err(Error::fault("storing gossip panicked")));
        let mut load = lock(load);
        shares.iter().for_each(|(account, size)| load.release(account, *size));
        drop(load);
        match written {
            Ok(answers) => replies.into_iter().zip(answers).for_each(|(to, it)| to(Ok(it))),
            Err(error) => replies.into_iter().for_each(|to| to(Err(error.clone()))),
        }
        std::thread::sleep(BREATH);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_token_cannot_fill_the_queue_and_all_together_cannot_overfill_it() {
        let [a, b, c] = ["a", "b", "c"].map(|name| Actor::new(name, "host", None));
        let mut load = Load::default();
        load.admit(&a, ROOM_FOR_ONE).unwrap();
        assert_eq!(load.admit(&a, 1).unwrap_err().code, Code::RateLimited);
        load.admit(&b, ROOM_FOR_ONE).unwrap();
        assert_eq!(load.admit(&c, ROOM_FOR_ONE).unwrap_err().code, Code::Unavailable);
        load.release(&a, ROOM_FOR_ONE);
        load.admit(&c, ROOM_FOR_ONE).unwrap();
        load.admit(&a, 1).unwrap();
    }
}
