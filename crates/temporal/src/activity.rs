//! One delivery: the work on a thread, and heartbeats beside it.

// The SDK's macros make public items.
#![allow(unreachable_pub)]

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use driveby_spool::OneLine;
use temporalio_macros::activities;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::sync::{Notify, watch};

const MAX_FAILURE_CHARS: usize = 200;
const BEATS_PER_TIMEOUT: u32 = 4;
/// Only the answer to a heartbeat tells a worker that its attempt is no longer wanted.
const LONGEST_BEAT: Duration = Duration::from_secs(5);
pub(crate) const SHORTEST_BEAT: Duration = Duration::from_millis(100);
/// For work that is stopped to say what it has spent, before the next delivery asks for more.
const TO_WIND_UP: Duration = Duration::from_secs(2);
/// Zero would mean the retry policy's delay.
const AT_ONCE: Duration = Duration::from_millis(1);

/// Carries out the attempt with this id, and stops soon after the function says so.
pub type Work = dyn Fn(&str, &(dyn Fn() -> bool + Sync)) -> Result<(), Failure> + Send + Sync;

/// Either way, the attempt is delivered again.
pub enum Failure {
    OfTheAttempt(String),
    /// It would fail every attempt, and use up their deliveries. So it stops, as at SIGTERM.
    OfTheWorker(String),
}

pub struct Activities {
    pub(crate) work: Arc<Work>,
    pub(crate) must_hand_back: watch::Receiver<bool>,
    pub(crate) unfit: Arc<Notify>,
}

#[activities]
impl Activities {
    #[activity(name = "driveby-carry-out")]
    pub async fn carry_out(
        self: Arc<Self>,
        ctx: ActivityContext,
        attempt: String,
    ) -> Result<(), ActivityError> {
        let delivery = ctx.info().attempt;
        let attempt = for_history(&attempt);
        tracing::info!(attempt, delivery, "took an attempt");
        let ending = self.run(&ctx, attempt.clone()).await;
        let failure = match ending {
            Ending::Done => {
                tracing::info!(attempt, delivery, "finished an attempt");
                return Ok(());
            }
            Ending::Failed(why) => {
                let why = for_history(&why);
                tracing::warn!(attempt, delivery, why, "could not carry out an attempt");
                ApplicationFailure::new(why)
            }
            Ending::Stale => {
                tracing::warn!(attempt, delivery, "stopped an attempt that is no longer ours");
                ApplicationFailure::new("the worker lost touch with Temporal")
            }
            Ending::HandedBack => {
                tracing::info!(attempt, delivery, "handed back an attempt");
                let failure = ApplicationFailure::builder("handed back by a worker that stopped");
                failure.next_retry_delay(AT_ONCE).build()
            }
        };
        Err(ActivityError::application(failure))
    }
}

enum Ending {
    Done,
    Failed(String),
    /// It timed out, went to another worker, or was cancelled.
    Stale,
    HandedBack,
}

impl Activities {
    async fn run(&self, ctx: &ActivityContext, attempt: String) -> Ending {
        let stop = StopOnDrop::default();
        let (work, is_stopped) = (self.work.clone(), stop.0.clone());
        let mut thread = tokio::task::spawn_blocking(move || {
            work(&attempt, &|| is_stopped.load(Ordering::Relaxed))
        });
        let mut told = self.must_hand_back.clone();
        let must_hand_back = async {
            let _ = told.wait_for(|must| *must).await;
            stop.0.store(true, Ordering::Relaxed);
            tokio::time::sleep(TO_WIND_UP).await;
        };
        tokio::pin!(must_hand_back);
        tokio::select! {
            biased;
            ended = &mut thread => return match ended {
                Ok(Ok(())) => Ending::Done,
                Ok(Err(_)) if *self.must_hand_back.borrow() => Ending::HandedBack,
                Ok(Err(Failure::OfTheAttempt(why))) => Ending::Failed(why),
                Ok(Err(Failure::OfTheWorker(why))) => {
                    self.unfit.notify_one();
                    Ending::Failed(why)
                }
                // What it panicked with may quote anything.
                Err(_) => Ending::Failed("the worker panicked; see its log".into()),
            },
            () = &mut must_hand_back => return Ending::HandedBack,
            () = ctx.cancelled() => {}
            () = beat(ctx) => {}
        }
        stop.0.store(true, Ordering::Relaxed);
        // The slot is not free until the thread is.
        tokio::select! {
            _ = thread => {}
            () = must_hand_back => {}
        }
        Ending::Stale
    }
}

#[derive(Default)]
struct StopOnDrop(Arc<AtomicBool>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

async fn beat(ctx: &ActivityContext) {
    let pace = ctx.info().heartbeat_timeout.map_or(LONGEST_BEAT, |it| it / BEATS_PER_TIMEOUT);
    while ctx.record_heartbeat(()).await.is_ok() {
        tokio::time::sleep(pace.clamp(SHORTEST_BEAT, LONGEST_BEAT)).await;
    }
}

/// Later lines are where a program's output or a patch would be quoted.
pub(crate) fn for_history(text: &str) -> String {
    let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let line = OneLine::said_here(first).map_or_else(|| "no reason given".into(), |it| it.text);
    line.chars().take(MAX_FAILURE_CHARS).collect()
}
