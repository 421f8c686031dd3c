//! Finds the one-line complaints that share a cause. Returns values and stores nothing.
//!
//! An [`Embedder`] turns text into a [`Vector`]. A [`Clustering`] takes lines one by one and
//! answers with the [`Change`]s to store. A [`Tally`] ranks a cluster, and a [`Planner`] says when
//! the distiller is asked and what its answer promotes.

mod clustering;
mod embed;
mod hub;
mod index;
mod names;
mod planner;
mod rank;
mod retrieve;
mod sketch;
mod spread;
mod vector;

pub use clustering::{Change, ClusterError, Clustering, Neighbour, StoredLine};
pub use driveby_core::{ClusterId, Judge, LineId};
pub use embed::{Embedder, ModelError, ModelId};
pub use hub::{FetchError, Hub, MINI_LM, PinnedFile, PinnedModel, Progress};
pub use planner::{MOST_LINES_SHOWN, Outcome, Planner, Promotion, Question};
pub use rank::{AGENTS_TO_RECUR, Heat, Mention, Tally, turns};
pub use retrieve::nearest;
pub use spread::{Crowd, InvalidSpreadCap, SpreadCap};
pub use vector::{DamagedVector, Vector};
