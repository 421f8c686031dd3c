//! A build without Temporal says how to get one with it.

use std::num::NonZeroUsize;
use std::sync::Arc;

use driveby_engine::{Carrier, Code, Error, TemporalConfig, Worker};

pub(crate) fn require() -> Result<(), Error> {
    Err(absent())
}

pub(crate) fn carrier(_: TemporalConfig) -> Result<Arc<dyn Carrier>, Error> {
    Err(absent())
}

pub(crate) fn work(_: TemporalConfig, _: Worker, _: NonZeroUsize) -> Result<(), Error> {
    Err(absent())
}

fn absent() -> Error {
    Error::new(
        Code::Usage,
        "this driveby was built without Temporal, which `work` and `[temporal]` need",
        "in its source directory, run `cargo install --locked --path crates/cli --features temporal`",
    )
}
