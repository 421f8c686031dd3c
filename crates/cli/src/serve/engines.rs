//! Threads that each keep an engine, since an engine blocks and cannot move between threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};

use driveby_engine::{Bell, Code, Engine, Error, STACK_BYTES};
use tokio::sync::oneshot;

const MOST_QUEUED: usize = 256;

type Job = Box<dyn FnOnce(Result<&Engine, Error>) + Send>;

/// The threads end when the last clone is dropped.
#[derive(Clone)]
pub(super) struct Engines(SyncSender<Job>);

impl Engines {
    pub(super) fn start(threads: usize, bell: &Bell) -> Result<Self, Error> {
        let (queue, jobs) = sync_channel(MOST_QUEUED);
        let jobs = Arc::new(Mutex::new(jobs));
        for _ in 0..threads {
            let (jobs, bell) = (jobs.clone(), bell.clone());
            let thread = std::thread::Builder::new().name("engine".into()).stack_size(STACK_BYTES);
            thread
                .spawn(move || work(&jobs, &bell))
                .map_err(|cause| super::cannot_start(&cause))?;
        }
        Ok(Self(queue))
    }

    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (answer, answered) = oneshot::channel();
        let job: Job = Box::new(move |engine| {
            // A client that gave up while it was queued will ask again.
            if !answer.is_closed() {
                let _ = answer.send(engine.and_then(work));
            }
        });
        self.0.try_send(job).map_err(|_| {
            let hint = "try again shortly; `threads` under `[server]` lets it do more at once";
            Error::new(Code::Unavailable, "the server has too many requests waiting", hint)
        })?;
        answered.await.unwrap_or_else(|_| {
            let hint = "this is a bug in driveby; the server's log says where";
            Err(Error::new(Code::Fault, "the server failed while it answered", hint))
        })
    }
}

fn work(jobs: &Mutex<Receiver<Job>>, bell: &Bell) {
    let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).recv();
    let mut kept: Option<Engine> = None;
    while let Ok(job) = next() {
        let sound = kept.take().filter(|engine| !engine.has_lost_its_store());
        let engine = sound.map_or_else(|| Engine::served(bell.clone()), Ok);
        let lent = engine.as_ref().map_err(Error::clone);
        if catch_unwind(AssertUnwindSafe(|| job(lent))).is_ok() {
            kept = engine.ok();
        }
    }
}
