//! Planted cases of each signal, and their near misses, in real repositories.

mod assumption;
mod bug_family;
mod ci_red;
mod conflict;
mod copies;
mod crowds;
mod lockfile;
mod mentions;
mod plugin;
mod posture;
pub(crate) mod project;
mod remainder;
mod upkeep;
