//! What has been spent, and what is set aside for the calls under way.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use driveby_core::Tokens;

use super::{Account, Stop};

/// Anthropic's smallest thinking budget needs this much, and less is of no use to an agent.
const LEAST_OUTPUT: u64 = 1025;
const RECHECK: Duration = Duration::from_millis(100);

/// All the ledgers of this process together.
struct Overall {
    /// Charged or set aside.
    tokens: u64,
    is_closed: bool,
}

static OVERALL: Mutex<Overall> = Mutex::new(Overall { tokens: 0, is_closed: false });

fn overall() -> MutexGuard<'static, Overall> {
    OVERALL.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn overall_tokens() -> u64 {
    overall().tokens
}

pub(super) fn close_all() {
    overall().is_closed = true;
}

pub(super) struct Ledger {
    tokens: u64,
    calls: u32,
    state: Mutex<State>,
    settled: Condvar,
}

#[derive(Default)]
struct State {
    /// Without the reservations.
    account: Account,
    reserved: Vec<Tokens>,
}

impl State {
    fn tokens(&self) -> Tokens {
        let mut tokens = self.account.tokens;
        self.reserved.iter().for_each(|&more| tokens += more);
        tokens
    }
}

impl Ledger {
    pub(super) fn new(tokens: u64, calls: u32) -> Self {
        Self { tokens, calls, state: Mutex::default(), settled: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn account(&self) -> Account {
        let state = self.state();
        Account { tokens: state.tokens(), ..state.account.clone() }
    }

    /// The first reason stays.
    pub(super) fn stop(&self, why: Stop) {
        self.state().account.stopped.get_or_insert(why);
    }

    pub(super) fn answered_by(&self, model: &str) {
        self.state().account.model = Some(model.into());
    }

    /// `None` once the broker has stopped or the job is over.
    ///
    /// A call that does not fit waits for those under way, which mostly cost far less than they
    /// reserved. With none under way it gets the output that is left.
    pub(super) fn reserve(
        &self,
        worst_case: Tokens,
        job_is_over: &dyn Fn() -> bool,
    ) -> Option<Reservation<'_>> {
        let mut state = self.state();
        while state.account.stopped.is_none() && !job_is_over() {
            let left = self.tokens.saturating_sub(state.tokens().total());
            let output = worst_case.output.min(left.saturating_sub(worst_case.input));
            if state.account.calls >= self.calls {
                state.account.stopped = Some(Stop::OutOfCalls);
            } else if worst_case.total() > left && !state.reserved.is_empty() {
                let woken = self.settled.wait_timeout(state, RECHECK);
                state = woken.unwrap_or_else(PoisonError::into_inner).0;
            } else if output < worst_case.output.min(LEAST_OUTPUT) {
                state.account.stopped = Some(Stop::OutOfTokens);
            } else {
                let held = Tokens { input: worst_case.input, output };
                match &mut *overall() {
                    Overall { is_closed: true, .. } => return None,
                    Overall { tokens, .. } => *tokens = tokens.saturating_add(held.total()),
                }
                state.account.calls += 1;
                state.reserved.push(held);
                return Some(Reservation { ledger: self, held, cost: held });
            }
        }
        None
    }
}

/// Charged in full unless it is settled.
pub(super) struct Reservation<'a> {
    ledger: &'a Ledger,
    held: Tokens,
    cost: Tokens,
}

impl Reservation<'_> {
    pub(super) fn output(&self) -> u64 {
        self.held.output
    }

    pub(super) fn settle(mut self, reported: Option<Tokens>) {
        self.cost = reported.unwrap_or(self.held);
    }

    /// For a call that no model worked on, through no fault of the job's.
    pub(super) fn cancel(self) {
        self.ledger.state().account.calls -= 1;
        self.settle(Some(Tokens::default()));
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut state = self.ledger.state();
        if let Some(index) = state.reserved.iter().position(|&held| held == self.held) {
            state.reserved.swap_remove(index);
        }
        state.account.tokens += self.cost;
        let Overall { tokens, .. } = &mut *overall();
        *tokens = tokens.saturating_sub(self.held.total()).saturating_add(self.cost.total());
        self.ledger.settled.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    const WORST: Tokens = Tokens { input: 1000, output: 4000 };

    #[test]
    fn the_last_call_gets_what_is_left() {
        let ledger = Ledger::new(8000, 10);
        drop(ledger.reserve(WORST, &|| false).unwrap());
        assert_eq!(ledger.reserve(WORST, &|| false).unwrap().output(), 2000);
        assert!(ledger.reserve(WORST, &|| false).is_none());
        let account = ledger.account();
        assert_eq!((account.tokens.total(), account.stopped), (8000, Some(Stop::OutOfTokens)));
    }

    #[test]
    fn cheap_calls_all_pass_though_only_one_fits_at_a_time() {
        let ledger = Ledger::new(6000, 50);
        thread::scope(|scope| {
            for _ in 0..50 {
                scope.spawn(|| {
                    let reservation = ledger.reserve(WORST, &|| false).unwrap();
                    assert!(ledger.account().tokens.total() <= 6000);
                    reservation.settle(Some(Tokens { input: 9, output: 1 }));
                });
            }
        });
        let account = ledger.account();
        assert_eq!((account.tokens.total(), account.calls, account.stopped), (500, 50, None));
    }

    #[test]
    fn nothing_is_reserved_for_a_job_that_is_over() {
        let ledger = Ledger::new(8000, 10);
        assert!(ledger.reserve(WORST, &|| true).is_none());
        assert_eq!(ledger.account(), Account::default());
    }
}
