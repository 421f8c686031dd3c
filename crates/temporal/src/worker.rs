//! Takes attempts from the task queue until a signal says to stop, or the work cannot go on.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use temporalio_client::Client;
use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::runtime::{PollerBehavior, RuntimeOptions};
use temporalio_sdk::{Runtime, WorkerOptions, WorkerRunError, WorkerValidationError};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{Notify, watch};
use tokio::time::sleep;

use crate::activity::{Activities, SHORTEST_BEAT, Work};
use crate::settings::PATIENCE;
use crate::workflow::Carry;
use crate::{Settings, Trouble};

const RECONNECT_AFTER: Duration = Duration::from_secs(2);
const KEY_LIFE: Duration = Duration::from_secs(5 * 60);
const WORKFLOW_SLOTS: usize = 4;
/// Each poll that a frozen worker has open can swallow a task until its time-out.
const POLLERS: PollerBehavior = PollerBehavior::SimpleMaximum(1);

pub struct Worker {
    pub settings: Settings,
    /// How many attempts it runs at once.
    pub slots: NonZeroUsize,
    /// How long attempts may go on after SIGTERM or SIGINT. A second signal ends it.
    pub grace: Duration,
    pub work: Arc<Work>,
}

impl Worker {
    /// Waits out Temporal's outages. It returns at most ten seconds after the grace has ended.
    pub fn run(self) -> Result<(), Trouble> {
        let runtime = crate::runtime(2)?;
        let ended = runtime.block_on(self.until_stopped());
        // Attempts that were handed back are still ending their sandboxes.
        runtime.shutdown_timeout(PATIENCE);
        ended
    }

    async fn until_stopped(&self) -> Result<(), Trouble> {
        let mut signals = Signals::catch()?;
        let mut last_outage = String::new();
        loop {
            let connected = tokio::select! {
                connected = self.settings.connect() => connected,
                () = signals.next() => return Ok(()),
            };
            let worked = match connected {
                Ok(client) => {
                    last_outage.clear();
                    self.poll(client, &mut signals).await
                }
                Err(trouble) => Err(trouble),
            };
            let Err(Trouble::Outage(why)) = worked else { return worked };
            if why != last_outage {
                tracing::warn!(address = self.settings.address, why, "waiting for Temporal");
                last_outage = why;
            }
            tokio::select! {
                () = sleep(RECONNECT_AFTER) => {}
                () = signals.next() => return Ok(()),
            }
        }
    }

    async fn poll(&self, client: Client, signals: &mut Signals) -> Result<(), Trouble> {
        let (hand_back, must_hand_back) = watch::channel(false);
        let options = RuntimeOptions::builder().heartbeat_interval(None).build();
        let runtime = Runtime::from_current_tokio(options.map_err(Trouble::Refused)?)
            .map_err(|cause| Trouble::outage(&cause))?;
        let unfit = Arc::new(Notify::new());
        let work = self.work.clone();
        let options = self.options(Activities { work, must_hand_back, unfit: unfit.clone() })?;
        let mut worker = temporalio_sdk::Worker::new(&runtime, client.clone(), options)
            .map_err(|cause| Trouble::Refused(cause.to_string()))?;
        let stop_polling = worker.shutdown_handle();
        let running = worker.run();
        tokio::pin!(running);
        let Settings { namespace, task_queue, .. } = &self.settings;
        tracing::info!(namespace, task_queue, slots = self.slots.get(), "taking attempts");
        tokio::select! {
            ended = &mut running => return ended.map_err(trouble_of),
            () = self.renew_key(&client) => {}
            () = unfit.notified() => {}
            () = signals.next() => {}
        }

        tracing::info!(grace_seconds = self.grace.as_secs(), "stopping");
        stop_polling();
        let out_of_time = async {
            tokio::select! {
                () = sleep(self.grace) => {}
                () = signals.next() => {}
            }
            hand_back.send_replace(true);
            sleep(PATIENCE).await;
        };
        tokio::select! {
            _ = running => {}
            () = out_of_time => tracing::warn!("stopped without an answer from Temporal"),
        }
        Ok(())
    }

    fn options(&self, activities: Activities) -> Result<WorkerOptions, Trouble> {
        let slots = TunerHolder::builder()
            .activity_task_slot_supplier(FixedSizeSlotSupplier::new(self.slots.get()))
            .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_SLOTS))
            .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
            .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1));
        let release = WorkerDeploymentOptions::from_build_id(env!("CARGO_PKG_VERSION").into());
        let options = WorkerOptions::new(self.settings.task_queue.clone())
            .deployment_options(release)
            .tuner(slots.build())
            // A cached workflow's next task would wait for its worker, which may be dead.
            .max_cached_workflows(0)
            .workflow_task_poller_behavior(POLLERS)
            .activity_task_poller_behavior(POLLERS)
            // The activity keeps its own pace.
            .max_heartbeat_throttle_interval(SHORTEST_BEAT)
            .register_activities(activities)
            .register_workflow::<Carry>();
        Ok(options.map_err(|cause| Trouble::Refused(cause.to_string()))?.build())
    }

    async fn renew_key(&self, client: &Client) {
        loop {
            sleep(KEY_LIFE).await;
            match self.settings.fresh_api_key().await {
                Ok(key) => client.connection().set_api_key(key),
                Err(why) => tracing::warn!(%why, "keeping the old API key"),
            }
        }
    }
}

fn trouble_of(error: WorkerRunError) -> Trouble {
    match error {
        WorkerRunError::Validation(WorkerValidationError::NamespaceDescribeError {
            source,
            ..
        }) => source.into(),
        _ => Trouble::outage(&error),
    }
}

struct Signals {
    terminate: Signal,
    interrupt: Signal,
}

impl Signals {
    fn catch() -> Result<Self, Trouble> {
        let catch = |kind| signal(kind).map_err(|cause| Trouble::outage(&cause));
        let terminate = catch(SignalKind::terminate())?;
        Ok(Self { terminate, interrupt: catch(SignalKind::interrupt())? })
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}
