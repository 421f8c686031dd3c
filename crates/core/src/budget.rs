//! How much model work may be done, and when none may.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Timestamp;

const FIRST_PAUSE_SECONDS: i64 = 15;
const LONGEST_PAUSE_SECONDS: i64 = 30 * 60;

/// In tokens, in and out, over every role. A day is the past 24 hours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    pub per_attempt: u64,
    pub repo_per_day: u64,
    pub per_day: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { per_attempt: 2_000_000, repo_per_day: 20_000_000, per_day: 50_000_000 }
    }
}

impl Budget {
    /// What the next attempt may spend. With under a quarter of its due it is not started, since
    /// it would probably be cut off and have spent the rest for nothing.
    pub fn reserve(self, charged_to_repo: u64, charged_to_all: u64) -> Option<u64> {
        let due = self.per_attempt.min(self.repo_per_day).min(self.per_day);
        let left = due
            .min(self.repo_per_day.saturating_sub(charged_to_repo))
            .min(self.per_day.saturating_sub(charged_to_all));
        (left > 0 && left >= due / 4).then_some(left)
    }
}

/// The one pause on all model work, after an outage or a quota error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Breaker {
    pub why: String,
    pub until: Timestamp,
    /// Outages in a row. Each doubles the pause.
    pub outages: u32,
}

impl Breaker {
    pub fn tripped(earlier: Option<&Self>, why: String, now: Timestamp) -> Self {
        let before = earlier.map_or(0, |earlier| earlier.outages);
        let pause = (FIRST_PAUSE_SECONDS << before.min(16)).min(LONGEST_PAUSE_SECONDS);
        Self { why, until: Timestamp(now.0 + pause), outages: before.saturating_add(1) }
    }

    pub fn holds_at(&self, now: Timestamp) -> bool {
        now < self.until
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_budget_decides_and_a_remnant_starts_nothing() {
        let budget = Budget { per_attempt: 100, repo_per_day: 300, per_day: 1000 };
        assert_eq!(budget.reserve(0, 0), Some(100));
        assert_eq!(budget.reserve(250, 250), Some(50));
        assert_eq!(budget.reserve(0, 970), Some(30));
        assert_eq!(budget.reserve(290, 290), None);
        assert_eq!(Budget { per_day: 0, ..budget }.reserve(0, 0), None);
    }

    #[test]
    fn each_outage_in_a_row_doubles_the_pause_up_to_half_an_hour() {
        let trip =
            |earlier: &Breaker| Some(Breaker::tripped(Some(earlier), "".into(), Timestamp(0)));
        let first = Breaker::tripped(None, "".into(), Timestamp(0));
        let pauses: Vec<_> =
            std::iter::successors(Some(first), trip).map(|b| b.until.0).take(40).collect();
        assert_eq!((&pauses[..3], pauses[39]), (&[15, 30, 60][..], 1800));
    }
}
