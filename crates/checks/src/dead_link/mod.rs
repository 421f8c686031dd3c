//! Dead links.
