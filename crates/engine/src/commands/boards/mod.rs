//! What the dashboard reads beyond the everyday commands. Each is bounded, however much is stored.

mod gossip;
mod inbox;
mod insights;
mod spend;

pub use gossip::{GossipBoard, HeardCluster, ShowGossip, ShowTrend};
pub use inbox::{Inbox, OpenProposal, ShowInbox};
pub use insights::{AddressedInsight, InsightBoard, ShowInsights};
pub use spend::{DaySpend, RepoSpend, ShowSpend, Spend};

use driveby_core::Timestamp;

use crate::ledger::now;
use crate::time::DAY;

const DAYS_SHOWN: i64 = 14;

/// The start of each, in UTC, up to today.
fn recent_days() -> Vec<Timestamp> {
    let today = now().0 / DAY;
    (today - DAYS_SHOWN + 1..=today).map(|day| Timestamp(day * DAY)).collect()
}
