//! Parsers and the gate.

pub mod files;
mod judge;
pub mod links;
pub mod prose;
pub mod spelling;
mod words;

pub use judge::{Gate, MAX_FILES, Rule, rules_protecting};
pub use words::is_one_of;
