//! Patrols and signals, through the crate's public interface.

// Clippy exempts test functions but not their helpers.
#![allow(clippy::unwrap_used)]

mod patrols;
mod signals;

use signals::project;
