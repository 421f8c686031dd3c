//! The workflow: one activity, delivered until a worker completes it.
//!
//! Workers replay histories that other releases began, so its commands must not change.

// The SDK's macros make public items.
#![allow(unreachable_pub)]

use std::num::NonZeroU32;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use temporalio_common::{MemoValues, RetryPolicy};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ActivityOptions, ApplicationFailure, WorkflowContext, WorkflowResult};

use crate::activity::Activities;

const MEMO_KEY: &str = "terms";
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// The sender sets them, so that they do not depend on which worker runs the workflow.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Terms {
    /// What one delivery may take.
    pub longest: Duration,
    /// A worker that is silent for this long has lost the attempt.
    pub heartbeat_timeout: Duration,
    pub deliveries: NonZeroU32,
}

impl Terms {
    pub(crate) fn memo(self) -> MemoValues {
        let mut memo = MemoValues::new();
        memo.insert(MEMO_KEY, self);
        memo
    }

    fn options(self) -> ActivityOptions {
        let retries = RetryPolicy::builder()
            .initial_interval(FIRST_RETRY)
            .maximum_interval(LONGEST_RETRY)
            .maximum_attempts(self.deliveries.get());
        ActivityOptions::with_start_to_close_timeout(self.longest)
            .heartbeat_timeout(self.heartbeat_timeout)
            .retry_policy(retries.build())
            .do_not_eagerly_execute(true)
            .build()
    }
}

#[workflow]
#[derive(Default)]
pub struct Carry;

#[workflow_methods]
impl Carry {
    #[run(name = "driveby-attempt")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, attempt: String) -> WorkflowResult<()> {
        let terms: Option<Terms> = ctx.info().memo().get(MEMO_KEY)?;
        let terms = terms.ok_or_else(|| ApplicationFailure::non_retryable("it has no terms"))?;
        ctx.execute_activity(Activities::carry_out, attempt, terms.options()).await?;
        Ok(())
    }
}
