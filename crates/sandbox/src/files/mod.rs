//! File trees that untrusted code has written. Nothing here follows a symlink.

mod copy;
mod dir;
mod remove;
mod walk;

pub(crate) use copy::Copier;
pub(crate) use dir::{Dir, Kind, Meta, Timestamp};
pub(crate) use remove::remove_tree;
pub(crate) use walk::{Descend, MAX_DEPTH, walk};
