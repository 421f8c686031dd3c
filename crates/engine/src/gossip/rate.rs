//! A cluster's gossip rate after its fix against before, for how active the fleet was.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use driveby_cluster::Crowd;
use driveby_core::{Actor, ClusterId, Resolution, Timestamp};
use driveby_store::{HeardLine, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::outcome::Checkouts;
use super::tallies::spread_cap;
use crate::Result;
use crate::ledger::now;
use crate::time::{DAY, HOUR, rfc3339};

/// On each side of the fix.
pub(super) const WINDOW: i64 = 14 * DAY;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RateChange {
    pub fixed_at: String,
    pub before: Rate,
    pub after: Rate,
    /// After over before, so 0 is a cure. `None` until the fleet has been at work on both sides.
    pub ratio: Option<f64>,
}

/// In agent-hours: each clock hour in which an agent did anything counts once.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    pub complaining: u64,
    pub active: u64,
}

impl Rate {
    fn new(complaining: u64, active: u64) -> Self {
        Self { complaining, active: active.max(complaining) }
    }

    /// `None` if nobody was at work.
    pub fn share(self) -> Option<f64> {
        (self.active > 0).then(|| self.complaining as f64 / self.active as f64)
    }
}

#[derive(Default)]
struct Side<'a> {
    /// By hour.
    crowds: HashMap<i64, Crowd<'a>>,
    agent_hours: AgentHours<'a>,
}

type AgentHours<'a> = HashSet<(&'a Actor, i64)>;

/// The agent-hours in which a cluster was heard of, on each side of its fix.
pub(super) struct Complaints<'a> {
    pub start: Timestamp,
    pub end: Timestamp,
    before: AgentHours<'a>,
    after: AgentHours<'a>,
    /// The hour of the fix belongs to both sides. Whoever complained in it only before the fix, and
    /// whoever lacked the fix later, has not tried it.
    untried: AgentHours<'a>,
}

impl<'a> Complaints<'a> {
    /// With no fix, all of them are before it.
    pub(super) fn among(
        store: &Store,
        checkouts: &mut Checkouts,
        lines: &'a [HeardLine],
        fix: Option<&Resolution>,
    ) -> Result<Self> {
        let pivot = fix.map_or(now(), |fix| fix.at);
        let end = now().min(Timestamp(pivot.0 + WINDOW));
        // Before its first line the cause may not have existed, and that time would thin the rate.
        let start = lines.iter().map(|it| it.line.at).fold(pivot, Timestamp::min);
        let ([mut before, mut after, mut stale], cap) =
            ([(); 3].map(|()| Side::default()), spread_cap(store)?);
        for line in lines.iter().map(|it| &it.line).filter(|line| line.at <= end) {
            let side = match fix.map_or(Ok(false), |fix| checkouts.is_fresh(store, line, fix))? {
                true => &mut after,
                false if line.at <= pivot => &mut before,
                false => &mut stale,
            };
            let hour = line.at.0 / HOUR;
            if side.crowds.entry(hour).or_insert_with(|| Crowd::new(cap)).admits(&line.agent) {
                side.agent_hours.insert((&line.agent, hour));
            }
        }
        let [before, after, stale] = [before, after, stale].map(|side| side.agent_hours);
        let that_hour = before.iter().filter(|(_, hour)| *hour == pivot.0 / HOUR);
        let untried = that_hour.chain(&stale).filter(|it| !after.contains(it)).copied().collect();
        Ok(Self { start, end, before, after, untried })
    }

    /// Over the clock hours from one time to another.
    pub(super) fn before(&self, store: &Store, from: Timestamp, to: Timestamp) -> Result<Rate> {
        Ok(Rate::new(
            within(&self.before, from.0 / HOUR..=to.0 / HOUR),
            store.agent_hours(from, to)?,
        ))
    }

    /// `fixed_at` is when the fix was seen. Who had it earlier counts in that hour.
    pub(super) fn after(
        &self,
        store: &Store,
        (from, to): (Timestamp, Timestamp),
        fixed_at: Timestamp,
    ) -> Result<Rate> {
        let first = if from <= fixed_at { i64::MIN } else { from.0 / HOUR };
        let count = |side| within(side, first..=to.0 / HOUR);
        let active = store.agent_hours(from, to)?.saturating_sub(count(&self.untried));
        Ok(Rate::new(count(&self.after), active))
    }

    pub(super) fn change(&self, store: &Store, fix: &Resolution) -> Result<RateChange> {
        let before = self.before(store, self.start, fix.at)?;
        let after = self.after(store, (fix.at, self.end), fix.at)?;
        let shares = before.share().filter(|share| *share > 0.0).zip(after.share());
        let ratio = shares.map(|(before, after)| after / before);
        Ok(RateChange { fixed_at: rfc3339(fix.at), before, after, ratio })
    }
}

fn within(side: &AgentHours<'_>, hours: RangeInclusive<i64>) -> u64 {
    side.iter().filter(|(_, hour)| hours.contains(hour)).count() as u64
}

pub(super) fn around(
    store: &Store,
    checkouts: &mut Checkouts,
    cluster: ClusterId,
    fix: &Resolution,
) -> Result<RateChange> {
    let lines = store.lines_since(cluster, Timestamp(fix.at.0 - WINDOW))?;
    Complaints::among(store, checkouts, &lines, Some(fix))?.change(store, fix)
}
