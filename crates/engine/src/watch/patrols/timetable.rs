//! When a patrol is due. Time counts from its last run, so downtime of any length owes one run.

use std::path::PathBuf;

use driveby_core::{Digest, Timestamp};
use serde::{Deserialize, Serialize};

use crate::config::Delay;

const FIRST_RETRY: u32 = 5 * 60;

#[derive(Serialize, Deserialize)]
pub(super) struct LastRun {
    pub name: String,
    pub clone: PathBuf,
    /// Whether each clone needs a run of its own.
    pub is_of_one_clone: bool,
    pub settings: Digest,
    pub at: Timestamp,
    /// In a row.
    pub failures: u32,
}

impl LastRun {
    pub(super) fn row(&self) -> String {
        match self.is_of_one_clone {
            true => format!("{} in {}", self.name, self.clone.display()),
            false => self.name.clone(),
        }
    }

    pub(super) fn is_due(&self, every: Delay, now: Timestamp) -> bool {
        let wait = match self.failures.checked_sub(1) {
            None => every,
            Some(earlier) => {
                let doubled = FIRST_RETRY.saturating_mul(2_u32.saturating_pow(earlier));
                Delay(doubled.min(every.0.max(FIRST_RETRY)))
            }
        };
        wait.is_due(self.at, now)
    }
}

#[cfg(test)]
mod tests {
    use driveby_store::MemoryKind;

    use super::*;

    #[test]
    fn the_wait_after_a_failure_doubles_up_to_the_cadence() {
        let run = |failures| LastRun {
            name: String::new(),
            clone: PathBuf::new(),
            is_of_one_clone: false,
            settings: Digest::of(b""),
            at: Timestamp(0),
            failures,
        };
        let wait = |failures| (0..).find(|now| run(failures).is_due(Delay(3600), Timestamp(*now)));
        assert_eq!([0, 1, 2, 4, 5, 99].map(wait), [3600, 300, 600, 2400, 3600, 3600].map(Some));
        assert!(!run(0).is_due(Delay(3600), Timestamp(-10)));
        assert!(run(0).is_due(Delay(3600), Timestamp(-4000)));
    }

    #[test]
    fn a_last_run_of_format_1_reads_whole() {
        let stored =
            driveby_testkit::Backup::of_format_1().with_json("kind", MemoryKind::PatrolRun);
        stored.reads_whole::<LastRun>("watch_memory", "body");
    }
}
