//! Patrols and signals.

mod lacking;
pub mod lockfile;
pub mod patrols;
pub mod signals;
