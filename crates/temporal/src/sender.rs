//! The coordinator's side. Its calls block, so they must not be made from async code.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use temporalio_client::errors::{
    WorkflowGetResultError, WorkflowInteractionError, WorkflowStartError,
};
use temporalio_client::{
    Client, WorkflowExecutionStatus, WorkflowIdReusePolicy, WorkflowStartOptions,
};
use tokio::runtime::{Handle, Runtime};

use crate::activity::for_history;
use crate::settings::in_time;
use crate::workflow::Carry;
use crate::{Settings, Terms, Trouble};

/// A workflow task is a few milliseconds' work, so one that takes this long is lost.
const LONGEST_WORKFLOW_TASK: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// It was never sent, or is older than the namespace's retention.
    Unknown,
    Running,
    Completed,
    Failed(String),
}

pub struct Sender {
    settings: Settings,
    /// Made by the first call, and again after one that fails.
    client: Mutex<Option<Client>>,
    handle: Handle,
    runtime: Option<Runtime>,
}

impl Sender {
    pub fn new(settings: Settings) -> Result<Self, Trouble> {
        let runtime = crate::runtime(1)?;
        let handle = runtime.handle().clone();
        Ok(Self { settings, client: Mutex::default(), handle, runtime: Some(runtime) })
    }

    /// Does nothing while `key` is running. One that has ended is begun anew.
    pub fn send(&self, key: &str, attempt: &str, terms: Terms) -> Result<(), Trouble> {
        let options = WorkflowStartOptions::new(self.settings.task_queue.clone(), key.to_owned())
            .id_reuse_policy(WorkflowIdReusePolicy::AllowDuplicate)
            .task_timeout(terms.heartbeat_timeout.min(LONGEST_WORKFLOW_TASK))
            .memo(terms.memo())
            .build();
        self.call(async |client| {
            match client.start_workflow(Carry::run, attempt.to_owned(), options).await {
                Ok(_) | Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(()),
                Err(WorkflowStartError::Rpc(status)) => Err(status.into()),
                Err(cause) => Err(Trouble::outage(&cause)),
            }
        })
    }

    pub fn status(&self, key: &str) -> Result<Status, Trouble> {
        use WorkflowExecutionStatus::{Canceled, Completed, Failed, Terminated, TimedOut};

        self.call(async |client| {
            let workflow = client.get_workflow_handle::<Carry>(key);
            let described = if_found(workflow.describe(Default::default()).await)?;
            Ok(match described.map(|it| it.status()) {
                None => Status::Unknown,
                Some(Completed) => Status::Completed,
                Some(Canceled | Terminated) => {
                    Status::Failed("it was cancelled in Temporal".into())
                }
                Some(TimedOut) => Status::Failed("it timed out in Temporal".into()),
                Some(Failed) => match workflow.get_result(Default::default()).await {
                    Err(WorkflowGetResultError::Failed(error)) => {
                        // The outer failure says only that the activity failed.
                        let said = error.failure().cause.as_deref().unwrap_or(error.failure());
                        Status::Failed(for_history(&said.message))
                    }
                    _ => Status::Failed("it failed in Temporal".into()),
                },
                Some(_) => Status::Running,
            })
        })
    }

    /// Needs no worker. One that has the attempt learns of it at its next heartbeat.
    pub fn cancel(&self, key: &str) -> Result<(), Trouble> {
        self.call(async |client| {
            let workflow = client.get_workflow_handle::<Carry>(key);
            if_found(workflow.terminate(Default::default()).await).map(drop)
        })
    }

    fn call<T>(&self, call: impl AsyncFnOnce(Client) -> Result<T, Trouble>) -> Result<T, Trouble> {
        let kept = self.kept().clone();
        let client = kept.map_or_else(|| self.handle.block_on(self.settings.connect()), Ok)?;
        let answer = self.handle.block_on(in_time(call(client.clone())));
        *self.kept() = answer.is_ok().then_some(client);
        answer
    }

    fn kept(&self) -> MutexGuard<'_, Option<Client>> {
        self.client.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Dropping a runtime in async code panics.
impl Drop for Sender {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn if_found<T>(answer: Result<T, WorkflowInteractionError>) -> Result<Option<T>, Trouble> {
    match answer {
        Ok(found) => Ok(Some(found)),
        Err(WorkflowInteractionError::NotFound(_)) => Ok(None),
        Err(WorkflowInteractionError::Rpc(status)) => Err(status.into()),
        Err(cause) => Err(Trouble::outage(&cause)),
    }
}
