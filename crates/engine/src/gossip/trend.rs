//! A cluster's rate over time, counted as [`super::rate`] counts it on each side of the fix.

use driveby_core::{ClusterId, Resolution, Timestamp};
use driveby_store::Store;
use serde::{Deserialize, Serialize};

use super::outcome::Checkouts;
use super::rate::{Complaints, Rate, RateChange, WINDOW};
use crate::Result;
use crate::ledger::now;
use crate::time::{HOUR, rfc3339};

const MOST_POINTS: i64 = 40;
const STEPS_IN_HOURS: [i64; 4] = [1, 3, 6, 12];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trend {
    pub hours_per_point: i64,
    /// Oldest first. With no fix, all are before it.
    pub before: Vec<TrendPoint>,
    pub after: Vec<TrendPoint>,
    pub change: Option<RateChange>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrendPoint {
    pub start: String,
    pub rate: Rate,
}

pub(super) fn of(
    store: &Store,
    checkouts: &mut Checkouts,
    cluster: ClusterId,
    fix: Option<&Resolution>,
) -> Result<Trend> {
    let pivot = fix.map_or(now(), |fix| fix.at);
    let lines = store.lines_since(cluster, Timestamp(pivot.0 - WINDOW))?;
    let complaints = Complaints::among(store, checkouts, &lines, fix)?;
    let [first, middle, last] = [complaints.start, pivot, complaints.end].map(|at| at.0 / HOUR);
    let fits = |step: &i64| (last - first) / step < MOST_POINTS;
    let step = STEPS_IN_HOURS.into_iter().find(fits).unwrap_or(24);
    let time = |hour: i64| Timestamp(hour.clamp(first, last.max(first)) * HOUR);
    // Points are laid outwards from the hour of the fix, which belongs to both sides.
    let before = (0..=(middle - first) / step).rev().map(|n| {
        let (from, to) = (time(middle - (n + 1) * step + 1), time(middle - n * step));
        Ok(TrendPoint { start: rfc3339(from), rate: complaints.before(store, from, to)? })
    });
    let after = (middle..=last).step_by(step as usize).filter(|_| fix.is_some()).map(|hour| {
        let span = (time(hour), time(hour + step - 1));
        Ok(TrendPoint { start: rfc3339(span.0), rate: complaints.after(store, span, pivot)? })
    });
    Ok(Trend {
        hours_per_point: step,
        before: before.collect::<Result<_>>()?,
        after: after.collect::<Result<_>>()?,
        change: fix.map(|fix| complaints.change(store, fix)).transpose()?,
    })
}
