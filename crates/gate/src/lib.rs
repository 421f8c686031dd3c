//! Parsers and the gate.

pub mod files;
pub mod links;
pub mod prose;
pub mod spelling;
