//! The real binary, used as people and agents use it, on real repositories.

// Clippy exempts test functions but not their helpers.
#![allow(clippy::unwrap_used)]

mod world;

mod agents;
mod commands;
mod confinement;
mod crashes;
mod drill;
mod duplicates;
mod gate;
mod limits;
mod nominate;
mod outcomes;
mod provenance;
mod repositories;
mod shell;
mod sweep;
mod toolchains;
