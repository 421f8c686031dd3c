//! Agent back ends.
