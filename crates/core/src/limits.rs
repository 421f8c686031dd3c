//! Throttling: how much work is let in, and in what order.

use std::collections::HashMap;

use crate::{Actor, FindingId};

/// A nominator who sends this many times their hourly limit is flooding.
const FLOOD_FACTOR: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub open_proposals: u32,
    pub batch_size: u32,
    pub nominator_per_hour: u32,
    pub repo_per_hour: u32,
    pub attempts: u32,
    /// How often an agent may try within one attempt, seeing why its last patch failed.
    pub rounds: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            open_proposals: 5,
            batch_size: Self::MAX_BATCH_SIZE,
            nominator_per_hour: 60,
            repo_per_hour: 200,
            attempts: 3,
            rounds: 3,
        }
    }
}

/// Nominations admitted in the past hour.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub by_repo: u32,
    pub by_nominator: HashMap<Actor, u32>,
}

impl Limits {
    pub const MAX_BATCH_SIZE: u32 = 20;

    /// The stricter of each limit.
    pub fn tightened_by(self, other: Self) -> Self {
        Self {
            open_proposals: self.open_proposals.min(other.open_proposals),
            batch_size: self.batch_size.min(other.batch_size),
            nominator_per_hour: self.nominator_per_hour.min(other.nominator_per_hour),
            repo_per_hour: self.repo_per_hour.min(other.repo_per_hour),
            attempts: self.attempts.min(other.attempts),
            rounds: self.rounds.min(other.rounds),
        }
    }

    pub fn is_flood(self, nominations_this_hour: u32) -> bool {
        nominations_this_hour > self.nominator_per_hour.saturating_mul(FLOOD_FACTOR)
    }

    /// Which of one repository's waiting findings, oldest first, may go on. One nominator at their
    /// limit does not block those behind them.
    pub fn admit<'a>(
        self,
        waiting: impl IntoIterator<Item = (FindingId, &'a Actor)>,
        mut usage: Usage,
    ) -> Vec<FindingId> {
        let room = self.repo_per_hour.saturating_sub(usage.by_repo) as usize;
        let within_own_limit = |(id, nominator): (FindingId, &Actor)| {
            let used = usage.by_nominator.entry(nominator.clone()).or_default();
            *used += 1;
            (*used <= self.nominator_per_hour).then_some(id)
        };
        waiting.into_iter().filter_map(within_own_limit).take(room).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_go_first_and_a_busy_nominator_blocks_nobody() {
        let (busy, calm) = (Actor::new("busy", "h", None), Actor::new("calm", "h", None));
        let waiting = [&busy, &busy, &busy, &calm, &calm];
        let waiting = || (1..).map(FindingId).zip(waiting);
        let limits = Limits { nominator_per_hour: 2, repo_per_hour: 4, ..Limits::default() };
        assert_eq!(limits.admit(waiting(), Usage::default()), [1, 2, 4, 5].map(FindingId));
        let usage = Usage { by_repo: 2, by_nominator: [(busy.clone(), 1)].into() };
        assert_eq!(limits.admit(waiting(), usage), [1, 4].map(FindingId));
    }
}
