//! What a server's requests and its standing loop know of each other.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// More names than this between two rounds are left to the regular polls.
const MOST_CALLS: usize = 4096;

/// How soon a repository's forge is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    /// Unless it has only just been read: a webhook says that something has happened.
    Soon,
    Now,
}

/// Rings add up: any number of them cause one round.
#[derive(Clone, Default)]
pub struct Bell(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// Set while the loop leads. It ends the loop's rest.
    wake: Option<Box<dyn Fn() + Send>>,
    is_stopped: bool,
    is_rung: bool,
    /// By name, in lower case.
    calls: BTreeMap<String, Urgency>,
    begun: u64,
    ended: u64,
    last_round: Option<Instant>,
}

impl Bell {
    /// Wakes the loop. With a repository's identity, its forge is read in the next round.
    pub fn ring(&self, repo: Option<&str>) {
        self.state().ring(repo, Urgency::Now);
    }

    /// Says whether a round that began after this call has ended in time.
    pub fn ring_and_wait(&self, repo: Option<&str>, longest: Duration) -> bool {
        let mut state = self.state();
        state.ring(repo, Urgency::Now);
        let wanted = state.begun + 1;
        let state = self.wait_while(state, longest, |it| it.ended < wanted && it.wake.is_some());
        state.ended >= wanted
    }

    /// Whether this process is the coordinator that leads.
    pub fn is_active(&self) -> bool {
        let state = self.state();
        state.wake.is_some() && !state.is_stopped
    }

    /// The loop ends after the round that it is in.
    pub fn stop(&self) {
        let mut state = self.state();
        state.is_stopped = true;
        state.ring(None, Urgency::Now);
        self.0.changed.notify_all();
    }

    /// Sleeps, unless the bell is stopped or comes to be. Says whether it is.
    pub fn is_stopped_within(&self, longest: Duration) -> bool {
        self.wait_while(self.state(), longest, |state| !state.is_stopped).is_stopped
    }

    /// How many rounds have ended, and how long ago the last did.
    pub fn rounds(&self) -> (u64, Option<Duration>) {
        let state = self.state();
        (state.ended, state.last_round.map(|at| at.elapsed()))
    }

    /// `name` is a repository's identity, or its path on its forge.
    pub(crate) fn mention(&self, name: &str) {
        self.state().ring(Some(name), Urgency::Soon);
    }

    /// Active until what this gives is dropped, as it is by a panic.
    pub(crate) fn activate(&self, wake: impl Fn() + Send + 'static) -> Active<'_> {
        self.state().wake = Some(Box::new(wake));
        Active(self)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while<'a>(
        &self,
        state: MutexGuard<'a, State>,
        longest: Duration,
        condition: impl FnMut(&mut State) -> bool,
    ) -> MutexGuard<'a, State> {
        let waited = self.0.changed.wait_timeout_while(state, longest, condition);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

impl State {
    fn ring(&mut self, repo: Option<&str>, urgency: Urgency) {
        if let Some(name) =
            repo.filter(|_| urgency == Urgency::Now || self.calls.len() < MOST_CALLS)
        {
            let known = self.calls.entry(name.to_lowercase()).or_insert(urgency);
            *known = urgency.max(*known);
        }
        if let (false, Some(wake)) = (std::mem::replace(&mut self.is_rung, true), &self.wake) {
            wake();
        }
    }
}

/// The loop's end of the bell.
pub(crate) struct Active<'a>(&'a Bell);

impl Active<'_> {
    /// Gives the repositories that have been called for since the last round began.
    pub(crate) fn begin_round(&self) -> BTreeMap<String, Urgency> {
        let mut state = self.0.state();
        state.is_rung = false;
        state.begun += 1;
        std::mem::take(&mut state.calls)
    }

    pub(crate) fn end_round(&self) {
        let mut state = self.0.state();
        (state.ended, state.last_round) = (state.begun, Some(Instant::now()));
        self.0.0.changed.notify_all();
    }

    pub(crate) fn is_rung(&self) -> bool {
        self.0.state().is_rung
    }
}

impl Drop for Active<'_> {
    fn drop(&mut self) {
        self.0.state().wake = None;
        self.0.0.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    const LONG: Duration = Duration::from_secs(60);

    #[test]
    fn a_burst_of_rings_is_one_wake_and_one_call() {
        let (bell, (wake, wakes)) = (Bell::default(), channel());
        let active = bell.activate(move || _ = wake.send(()));
        for _ in 0..100 {
            bell.mention("Acme/Shop");
            bell.mention("acme/site");
            bell.ring(Some("acme/shop"));
        }
        assert_eq!(wakes.try_iter().count(), 1);
        let calls = [("acme/shop".into(), Urgency::Now), ("acme/site".into(), Urgency::Soon)];
        assert_eq!(active.begin_round(), calls.into());
        assert!(active.begin_round().is_empty());
    }

    #[test]
    fn a_round_that_had_begun_does_not_answer_a_ring() {
        let (bell, (wake, wakes)) = (Bell::default(), channel());
        let active = bell.activate(move || _ = wake.send(()));
        active.begin_round();
        std::thread::scope(|threads| {
            let ringer = threads.spawn(|| (bell.ring_and_wait(None, LONG), bell.rounds().0));
            wakes.recv().expect("a ring");
            active.end_round();
            active.begin_round();
            active.end_round();
            assert_eq!(ringer.join().ok(), Some((true, 2)));
        });
    }

    #[test]
    fn a_loop_that_panics_is_not_active_and_keeps_nobody_waiting() {
        let bell = Bell::default();
        let leader = bell.clone();
        let ended = std::thread::spawn(move || {
            let _active = leader.activate(|| {});
            std::panic::resume_unwind(Box::new(leader.is_active()))
        });
        let was_active = ended.join().err().and_then(|it| it.downcast_ref().copied());
        assert_eq!(was_active, Some(true));
        assert!(!bell.is_active() && !bell.ring_and_wait(None, LONG));
    }
}
