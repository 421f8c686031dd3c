//! Reads that we can do without.
//!
//! A denial has no ETag and counts against the rate limit, so it is remembered for a while.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use driveby_core::Digest;

use super::Github;
use crate::state_dir::create_private_dir;
use crate::{ForgeError, Result};

const REMEMBERED: Duration = Duration::from_secs(3600);

impl Github {
    /// `None` if GitHub denies it. The caller has just read something else in the repository, so
    /// that one which is out of reach is not taken for a denial.
    pub(super) fn unless_denied<T>(
        &self,
        what: &str,
        read: impl FnOnce() -> Result<T>,
    ) -> Result<Option<T>> {
        let key = Digest::of_parts([self.http.identity()?.expose(), what].map(str::as_bytes));
        let stamp = self.denials().join(key.as_str());
        let age =
            fs::metadata(&stamp).and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if age.is_some_and(|age| age < REMEMBERED) {
            return Ok(None);
        }
        match read() {
            Err(ForgeError::Forbidden(_) | ForgeError::NotFound(_)) => {
                let remember = || -> io::Result<()> {
                    create_private_dir(&self.denials())?;
                    File::create(&stamp)?.set_modified(SystemTime::now())
                };
                // If it cannot be remembered, it is only asked again.
                let _ = remember();
                Ok(None)
            }
            read => read.map(Some),
        }
    }

    pub(super) fn forget_denials(&self) {
        let _ = fs::remove_dir_all(self.denials());
    }

    fn denials(&self) -> PathBuf {
        let repository = format!("{}/{}", self.address.url, self.address.project).to_lowercase();
        self.state_dir.join(format!("denied-{}", Digest::of(repository.as_bytes()).short()))
    }
}
