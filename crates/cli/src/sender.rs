//! The background process that sends a client's spool. One at a time stays to try again.

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread::sleep;
use std::time::{Duration, Instant};

use driveby_engine::{Code, Engine, Error};
use driveby_spool::Spool;
use serde_json::json;

use crate::capture::courier::{SENDER, waiting};

const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(15);
/// After so long without success it leaves the rest to the next `gossip`, hook or command.
const LONGEST_OUTAGE: Duration = Duration::from_secs(300);

/// The directory whose workspace is to be looked at, if this process is the sender.
pub(crate) fn asked_for() -> Option<PathBuf> {
    let mut args = std::env::args_os().skip(1);
    args.next().filter(|first| first == SENDER).and(args.next()).map(Into::into)
}

pub(crate) fn run(dir: &Path) -> ExitCode {
    close_inherited_descriptors();
    let Ok(engine) = Engine::for_a_user(|_| {}) else { return ExitCode::FAILURE };
    let Some((outbox, lock)) = Spool::from_environment().writable_outbox() else {
        return ExitCode::FAILURE;
    };
    let mut is_the_one = lock.try_lock().is_ok();
    // Whoever waits for this pass must not have to wait for another sender's back-off.
    let (mut sent, mut outcome) = engine.send_spool(dir);
    let news = json!({ "sent": sent, "error": outcome.as_ref().err() });
    let _ = writeln!(std::io::stdout(), "{news}");
    let (mut wait, mut last_progress, mut fewest) = (FIRST_WAIT, Instant::now(), usize::MAX);
    while outcome.as_ref().err().is_none_or(may_pass) && outbox.dir.exists() {
        if outcome.is_ok() {
            // A `gossip` that found the lock taken had written its line before that.
            let _ = lock.unlock();
            is_the_one = false;
        }
        let left = waiting(dir);
        // Records that cannot be removed are sent every time, and that is no progress.
        if sent > 0 && left < fewest {
            (wait, last_progress, fewest) = (FIRST_WAIT, Instant::now(), left);
        }
        is_the_one = left > 0 && (is_the_one || lock.try_lock().is_ok());
        if !is_the_one || last_progress.elapsed() > LONGEST_OUTAGE {
            break;
        }
        sleep(scattered(wait));
        if outcome.is_err() {
            wait = LONGEST_WAIT.min(wait * 2);
        }
        (sent, outcome) = engine.send_spool(dir);
    }
    ExitCode::SUCCESS
}

fn may_pass(error: &Error) -> bool {
    matches!(error.code, Code::Unavailable | Code::RateLimited | Code::Fault)
}

/// So that a fleet does not come back to its server all at once.
fn scattered(wait: Duration) -> Duration {
    wait / 2 + wait * (RandomState::new().hash_one(()) % 100) as u32 / 100
}

/// Whoever started `gossip` may wait for the end of any pipe that it passed on.
fn close_inherited_descriptors() {
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    // That of the listing itself is closed by now.
    for path in paths.iter().filter(|path| path.symlink_metadata().is_ok()) {
        let number = path.file_name().and_then(|name| name.to_str()?.parse::<i32>().ok());
        if let Some(descriptor) = number.filter(|number| *number > 2) {
            #[allow(unsafe_code, reason = "no safe call closes a descriptor that nothing owns")]
            // SAFETY: it is open, and this runs first in `main`, so no value here owns it.
            unsafe {
                rustix::io::close(descriptor);
            }
        }
    }
}
