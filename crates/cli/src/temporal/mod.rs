//! All that depends on the cargo feature `temporal`.

#[cfg(not(feature = "temporal"))]
mod absent;
#[cfg(feature = "temporal")]
mod present;

#[cfg(not(feature = "temporal"))]
pub(crate) use absent::{carrier, require, work};
#[cfg(feature = "temporal")]
pub(crate) use present::{carrier, require, work};
