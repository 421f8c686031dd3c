//! `[workers]` in the operator's config. It counts only where a carrier takes attempts to workers.

use std::num::NonZeroUsize;
use std::time::Duration;

use serde::Deserialize;

use super::values::Timeout;

const ATTEMPTS: usize = 8;
const PER_REPO: usize = 4;
const TIMEOUT: Duration = Duration::from_secs(6 * 3600);

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct WorkersTable {
    attempts: Option<NonZeroUsize>,
    per_repo: Option<NonZeroUsize>,
    timeout: Option<Timeout>,
}

impl WorkersTable {
    /// How many attempts may be out at once.
    pub(crate) fn attempts(&self) -> usize {
        self.attempts.map_or(ATTEMPTS, NonZeroUsize::get)
    }

    pub(crate) fn per_repo(&self) -> usize {
        self.per_repo.map_or(PER_REPO, NonZeroUsize::get)
    }

    /// What one worker may take over one attempt.
    pub(crate) fn timeout(&self) -> Duration {
        self.timeout.map_or(TIMEOUT, |Timeout(time)| time)
    }
}
