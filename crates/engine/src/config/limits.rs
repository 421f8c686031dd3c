//! `[limits]` in both config files.

use std::num::NonZeroU32;

use driveby_core::Limits;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "u32")]
struct BatchSize(u32);

impl TryFrom<u32> for BatchSize {
    type Error = String;

    fn try_from(size: u32) -> Result<Self, String> {
        let most = Limits::MAX_BATCH_SIZE;
        (1..=most).contains(&size).then_some(Self(size)).ok_or(format!("expected 1 to {most}"))
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LimitsTable {
    open_proposals: Option<u32>,
    batch_size: Option<BatchSize>,
    nominator_per_hour: Option<NonZeroU32>,
    repo_per_hour: Option<NonZeroU32>,
    attempts: Option<NonZeroU32>,
    rounds: Option<NonZeroU32>,
}

impl LimitsTable {
    pub(super) fn over(self, unset: Limits) -> Limits {
        let or = |set: Option<NonZeroU32>, unset| set.map_or(unset, NonZeroU32::get);
        Limits {
            open_proposals: self.open_proposals.unwrap_or(unset.open_proposals),
            batch_size: self.batch_size.map_or(unset.batch_size, |BatchSize(size)| size),
            nominator_per_hour: or(self.nominator_per_hour, unset.nominator_per_hour),
            repo_per_hour: or(self.repo_per_hour, unset.repo_per_hour),
            attempts: or(self.attempts, unset.attempts),
            rounds: or(self.rounds, unset.rounds),
        }
    }
}
