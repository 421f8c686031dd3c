//! Checks and tool fixers.

pub mod command;
mod dead_link;
mod inspector;
mod typo;

pub use inspector::{CheckError, Defect, Inspection, Inspector, Left, Patrol, Remedy};
