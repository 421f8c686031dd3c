//! Typos.
