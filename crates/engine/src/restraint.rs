//! The two things that hold back a write to a forge or a clone: a pause, and a dry run.

use std::cell::RefCell;

use crate::storage::Lock;
use crate::{Engine, Result};

/// The writes that a dry run has held back, in order. `None` outside a dry run.
#[derive(Default)]
pub(crate) struct DryRun(RefCell<Option<Vec<String>>>);

impl DryRun {
    pub(crate) fn begin(&self) {
        self.0.replace(Some(Vec::new()));
    }

    /// Notes the write if this is a dry run, and says whether it is.
    pub(crate) fn holds_back(&self, what: &str) -> bool {
        let Some(writes) = &mut *self.0.borrow_mut() else { return false };
        if !writes.iter().any(|known| known == what) {
            writes.push(what.into());
        }
        true
    }

    pub(crate) fn writes(&self) -> Vec<String> {
        self.0.borrow().clone().unwrap_or_default()
    }
}

impl Engine {
    /// While it is held no other process writes, so a pause that is stored under it is in force at
    /// once. On PostgreSQL it fails for a coordinator that has lost its connection, and so its lead.
    pub(crate) fn lock_writes(&self) -> Result<Lock> {
        let lock = self.lock("writes")?;
        self.store()?.id_if_still_ours()?;
        Ok(lock)
    }

    /// `what` completes "would …". `None` says that the write was held back.
    pub(crate) fn write_outside<T>(
        &self,
        what: &str,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Option<T>> {
        let _lock = self.lock_writes()?;
        if self.store()?.pause()?.is_some() || self.dry_run.holds_back(what) {
            return Ok(None);
        }
        self.step(what);
        make().map(Some)
    }
}
