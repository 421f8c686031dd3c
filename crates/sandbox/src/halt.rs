//! Calling jobs off from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Once called, it ends the running jobs of each sandbox that has a clone, and lets no other start.
#[derive(Clone, Debug, Default)]
pub struct Halt(Arc<AtomicBool>);

impl Halt {
    pub fn call(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_called(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Settings that differ only in this confine a job alike.
impl PartialEq for Halt {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Halt {}
