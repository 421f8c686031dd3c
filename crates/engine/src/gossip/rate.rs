//! A cluster's gossip rate after its fix against before, for how active the fleet was.

use std::collections::{HashMap, HashSet};

use driveby_cluster::Crowd;
use driveby_core::{Actor, ClusterId, Resolution, Timestamp};
use driveby_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::outcome::Checkouts;
use super::tallies::spread_cap;
use crate::Result;
use crate::ledger::now;
use crate::view::rfc3339;

const HOUR: i64 = 3600;
/// On each side of the fix.
pub(super) const WINDOW: i64 = 14 * 24 * HOUR;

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
    fn share(self) -> Option<f64> {
        (self.active > 0).then(|| self.complaining as f64 / self.active as f64)
    }
}

#[derive(Default)]
struct Side<'a> {
    /// By hour.
    crowds: HashMap<i64, Crowd<'a>>,
    agent_hours: HashSet<(&'a Actor, i64)>,
}

pub(super) fn around(
    store: &Store,
    checkouts: &mut Checkouts,
    cluster: ClusterId,
    fix: &Resolution,
) -> Result<RateChange> {
    let end = now().min(Timestamp(fix.at.0 + WINDOW));
    let lines = store.lines_since(cluster, Timestamp(fix.at.0 - WINDOW))?;
    // Before its first line the cause may not have existed, and that time would thin the rate.
    let start = lines.iter().map(|it| it.line.at).min().map_or(fix.at, |first| first.min(fix.at));
    let ([mut before, mut after, mut stale], cap) =
        ([(); 3].map(|()| Side::default()), spread_cap(store)?);
    for line in lines.iter().map(|it| &it.line).filter(|line| line.at <= end) {
        let side = match checkouts.is_fresh(store, line, fix)? {
            true => &mut after,
            false if line.at <= fix.at => &mut before,
            false => &mut stale,
        };
        let hour = line.at.0 / HOUR;
        if side.crowds.entry(hour).or_insert_with(|| Crowd::new(cap)).admits(&line.agent) {
            side.agent_hours.insert((&line.agent, hour));
        }
    }
    let [before, after, stale] = [before, after, stale].map(|side| side.agent_hours);
    // The hour of the fix belongs to both sides. Whoever complained in it only before the fix, and
    // whoever lacked the fix later, has not tried it.
    let that_hour = before.iter().filter(|(_, hour)| *hour == fix.at.0 / HOUR);
    let untried: HashSet<_> = that_hour.chain(&stale).filter(|it| !after.contains(it)).collect();
    let active_after = store.agent_hours(fix.at, end)?.saturating_sub(untried.len() as u64);
    let rate = |complaining: usize, active: u64| Rate {
        complaining: complaining as u64,
        active: active.max(complaining as u64),
    };
    let before = rate(before.len(), store.agent_hours(start, fix.at)?);
    let after = rate(after.len(), active_after);
    let shares = before.share().filter(|share| *share > 0.0).zip(after.share());
    let ratio = shares.map(|(before, after)| after / before);
    Ok(RateChange { fixed_at: rfc3339(fix.at), before, after, ratio })
}
