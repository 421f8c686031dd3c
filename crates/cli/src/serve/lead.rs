//! The thread that coordinates. Whatever ends its term, it gives up the lead and starts over.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use driveby_engine::{Bell, Carrier, Engine, Error, STACK_BYTES};

/// Longer than a standby waits between its tries, so that one that is sound gets the lead.
const BEFORE_STARTING_OVER: Duration = Duration::from_secs(2);

/// It ends once the bell is stopped.
pub(super) fn start(bell: Bell, carrier: Option<Arc<dyn Carrier>>) -> JoinHandle<()> {
    let builder = thread::Builder::new().name("coordinator".into()).stack_size(STACK_BYTES);
    let coordinate = move || {
        let term = || Engine::served(bell.clone())?.coordinate(carrier.clone());
        persist(&bell, BEFORE_STARTING_OVER, term);
    };
    builder.spawn(coordinate).expect("a process that has just started can start a thread")
}

fn persist(bell: &Bell, pause: Duration, mut term: impl FnMut() -> Result<(), Error>) {
    let mut last = None;
    loop {
        let (rounds, _) = bell.rounds();
        match catch_unwind(AssertUnwindSafe(&mut term)) {
            Ok(Ok(())) => return,
            // An outage is told once, not at every try.
            Ok(Err(fault)) if last.as_ref() == Some(&fault) && bell.rounds().0 == rounds => {}
            Ok(Err(fault)) => {
                tracing::error!(hint = fault.hint, "not active, and starting over: {fault}");
                last = Some(fault);
            }
            Err(_) => tracing::error!("not active, and starting over: the loop panicked"),
        }
        if bell.is_stopped_within(pause) {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use driveby_engine::Code;

    use super::*;

    #[test]
    fn it_starts_over_after_a_fault_or_a_panic_until_it_is_stopped() {
        let (bell, mut terms) = (Bell::default(), 0);
        persist(&bell, Duration::ZERO, || {
            terms += 1;
            match terms {
                2 => std::panic::resume_unwind(Box::new(())),
                4 => bell.stop(),
                _ => {}
            }
            Err(Error::new(Code::Unavailable, "gone", "wait"))
        });
        assert_eq!(terms, 4);
    }
}
