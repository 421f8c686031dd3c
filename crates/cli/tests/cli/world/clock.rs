//! Running driveby at another time, through libfaketime.

use std::sync::OnceLock;

use super::{Reply, Repo};

impl Repo {
    /// `offset` is such as `+8d` or `+1h`.
    pub(crate) fn later(&self, offset: &str) -> Self {
        static LIBRARY: OnceLock<String> = OnceLock::new();
        let library = LIBRARY.get_or_init(|| {
            let mut faketime = self.command("faketime");
            faketime.args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]);
            // It fails where an earlier one with the same process id has left its semaphore.
            let mut tries = (0..20).map(|_| faketime.output().expect("faketime is not installed"));
            Reply::from(tries.find(|it| it.status.success()).expect("faketime fails")).stdout
        });
        self.with_env("LD_PRELOAD", library.trim())
            .with_env("FAKETIME", offset)
            .with_env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
            .with_env("FAKETIME_DISABLE_SHM", "1")
            .with_env("NO_FAKE_STAT", "1")
    }
}
