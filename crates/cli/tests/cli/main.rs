//! The real binary, used as people and agents use it, on real repositories.

// Clippy exempts test functions but not their helpers.
#![allow(clippy::unwrap_used)]

mod world;

mod agents;
mod audit;
mod capture;
mod cluster_file;
mod commands;
mod confinement;
mod conventions;
mod crashes;
mod dashboard;
mod drill;
mod duplicates;
mod eval_gate;
mod fleet;
mod forge;
mod gate;
mod gossip;
mod hooks;
mod improve;
mod init;
mod limits;
mod manual;
mod mcp;
mod next;
mod nominate;
mod outcomes;
mod promises;
mod provenance;
mod repositories;
mod retro;
mod reverts;
mod shell;
mod sweep;
mod toolchains;
mod track_record;
mod watch;
