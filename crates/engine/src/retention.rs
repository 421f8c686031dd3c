//! What expires and when, and removing that in batches.

use std::collections::BTreeMap;

use driveby_core::{Actor, EventKind, State, Timestamp};
use driveby_store::Perishable;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Retention;
use crate::gossip::{forget_lines, forgettable_lines};
use crate::ledger::{event, now};
use crate::time::DAY;
use crate::{Engine, Result};

/// Nobody has to act on these. A refused finding's output is the patch that was ruled on.
const ENDED: &[State] = &[
    State::Opinion,
    State::Bounced,
    State::Duplicate,
    State::Landed,
    State::Reverted,
    State::Declined,
    State::Obsolete,
];

/// All that ever expires.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Expiring {
    Lines,
    DeliveryMarks,
    Activity,
    RetroItems,
    Transcripts,
    SideTranscripts,
    CheckLogs,
}

impl Expiring {
    const ALL: [Self; 7] = [
        Self::Lines,
        Self::DeliveryMarks,
        Self::Activity,
        Self::RetroItems,
        Self::Transcripts,
        Self::SideTranscripts,
        Self::CheckLogs,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Lines => "lines of gossip",
            Self::DeliveryMarks => "delivery marks",
            Self::Activity => "signs of activity",
            Self::RetroItems => "items mined from sessions",
            Self::Transcripts => "transcripts of attempts",
            Self::SideTranscripts => "transcripts of other model work",
            Self::CheckLogs => "check logs",
        }
    }

    fn is_a_log(self) -> bool {
        matches!(self, Self::Transcripts | Self::SideTranscripts | Self::CheckLogs)
    }

    /// Few enough that other writers do not wait long.
    fn batch(self) -> u32 {
        if self.is_a_log() { 100 } else { 5000 }
    }

    fn in_store(self) -> Option<Perishable> {
        match self {
            Self::Lines => None,
            Self::DeliveryMarks => Some(Perishable::DeliveryMarks),
            Self::Activity => Some(Perishable::Activity),
            Self::RetroItems => Some(Perishable::RetroItems),
            Self::Transcripts => Some(Perishable::Transcripts),
            Self::SideTranscripts => Some(Perishable::SideTranscripts),
            Self::CheckLogs => Some(Perishable::CheckLogs(ENDED)),
        }
    }
}

impl Retention {
    /// The rule: each kind, with the time before which it is old.
    fn horizons(self, now: Timestamp) -> impl Iterator<Item = (Expiring, Timestamp)> {
        Expiring::ALL.into_iter().filter_map(move |kind| {
            let age = if kind.is_a_log() { self.logs } else { self.gossip }?;
            Some((kind, Timestamp(now.0 - age)))
        })
    }
}

/// It names no kind of which there is none.
pub(crate) type Counts = BTreeMap<Expiring, u64>;

pub(crate) fn count_old(engine: &Engine) -> Result<Counts> {
    let store = engine.store()?;
    each_kind(engine, |kind, before| match kind.in_store() {
        Some(what) => Ok(store.count_older(what, before)?),
        None => forgettable_lines(store, before),
    })
}

/// A batch of each kind.
fn expire_some(engine: &Engine) -> Result<Counts> {
    let store = engine.store()?;
    each_kind(engine, |kind, before| match kind.in_store() {
        Some(what) => Ok(store.write(|store| store.expire(what, before, kind.batch()))?),
        None => Ok(forget_lines(engine, before, kind.batch())? as u64),
    })
}

fn each_kind(
    engine: &Engine,
    count: impl Fn(Expiring, Timestamp) -> Result<u64>,
) -> Result<Counts> {
    let mut counts = Counts::new();
    for (kind, before) in engine.config()?.retention.horizons(now()) {
        counts.insert(kind, count(kind, before)?);
    }
    counts.retain(|_, count| *count > 0);
    Ok(counts)
}

fn log(engine: &Engine, by: &Actor, counts: &Counts) -> Result<()> {
    let words: Vec<_> = counts.iter().map(|(kind, it)| format!("{}: {it}", kind.name())).collect();
    let expired = event(by, EventKind::Expired, words.join(", "));
    Ok(engine.store()?.write(|store| store.log_expiry(&expired))?)
}

pub(crate) fn expire_all(engine: &Engine, by: &Actor) -> Result<Counts> {
    let mut all = Counts::new();
    while let some = expire_some(engine)?
        && !some.is_empty()
    {
        engine.step("removing what has expired");
        log(engine, by, &some)?;
        some.into_iter().for_each(|(kind, count)| *all.entry(kind).or_default() += count);
    }
    Ok(all)
}

/// For the standing loop: a batch each time while there is more, and then nothing for a day.
pub(crate) fn expire_if_due(engine: &Engine) -> Result<()> {
    let (store, now) = (engine.store()?, now());
    // A time further off was stored while the clock was wrong.
    if (now.0 + 1..=now.0 + DAY).contains(&store.expiry_due()?.0) {
        return Ok(());
    }
    let counts = expire_some(engine)?;
    if !counts.is_empty() {
        log(engine, &Actor::engine(), &counts)?;
    }
    if counts.iter().all(|(kind, count)| *count < kind.batch().into()) {
        store.write(|store| store.save_expiry_due(Timestamp(now.0 + DAY)))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ages_in_days(toml: &str) -> Option<Vec<i64>> {
        let rule: Retention = toml::from_str(toml).ok()?;
        Some(rule.horizons(Timestamp(0)).map(|(_, before)| -before.0 / DAY).collect())
    }

    #[test]
    fn each_kind_follows_its_key_and_nothing_goes_within_a_day() {
        assert_eq!(ages_in_days("").unwrap(), [90, 90, 90, 90, 30, 30, 30]);
        assert_eq!(ages_in_days("gossip = 'Off'\nlogs = '2 weeks'").unwrap(), [14, 14, 14]);
        assert_eq!(ages_in_days("gossip = '1d'\nlogs = false").unwrap(), [1, 1, 1, 1]);
        for bad in ["logs = '23h'", "logs = 30", "logs = '-3d'", "gossip = 'soon'"] {
            assert_eq!(ages_in_days(bad), None, "{bad}");
        }
    }
}
