//! Parsers and the gate.

pub mod files;
pub mod links;
pub mod prose;
pub mod spelling;
mod judge;
mod words;

pub use judge::{Gate, Rule};
