//! Checks and tool fixers.

pub mod command;
mod dead_link;
mod inspector;
mod typo;

pub use dead_link::DeadLinks;
pub use inspector::{CheckError, Defect, Inspection, Inspector, Left, Patrol, Remedy};
pub use typo::Typos;
