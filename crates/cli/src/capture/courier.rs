//! Starting the process that sends the spool to a server. `gossip` itself has no HTTP client.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use driveby_spool::{Place, Spool, is_inside_our_agent};
use serde_json::Value;

/// The first argument of `driveby` as the sender. The second is a directory.
pub(crate) const SENDER: &str = "--send-spool";
/// With the time that starting and ending take, it stays within two seconds.
const LONGEST_FLUSH: Duration = Duration::from_millis(1800);

pub(crate) fn has_a_server() -> bool {
    let url = std::env::var_os("DRIVEBY_URL").unwrap_or_default();
    !url.as_encoded_bytes().trim_ascii().is_empty() && !is_inside_our_agent()
}

pub(crate) fn waiting(dir: &Path) -> usize {
    let spool = Spool::from_environment();
    let outboxes = spool.outboxes().into_iter().flat_map(|outbox| outbox.spool.backlog(dir));
    let mut all: Vec<_> = outboxes.chain(spool.backlog(dir)).collect();
    all.sort_by(|a, b| a.dir.cmp(&b.dir));
    all.dedup();
    all.iter().map(|spool| spool.waiting).sum()
}

/// A sender that is at work looks at the home again before it ends, so no other is needed.
pub(crate) fn send_later(dir: &Path, place: &Place) {
    let is_at_work = || {
        let outbox = Spool::from_environment().writable_outbox();
        outbox.is_some_and(|(_, lock)| lock.try_lock().is_err())
    };
    if has_a_server() && !(*place == Place::Home && is_at_work()) {
        let _ = start(dir, Stdio::null());
    }
}

#[allow(dead_code, reason = "only one of the two binaries has use for it")]
pub(crate) fn send_what_waits(dir: &Path) {
    if has_a_server() && waiting(dir) > 0 {
        send_later(dir, &Place::Home);
    }
}

/// What the sender says of its first pass, or why there is no word. It goes on after that.
pub(crate) fn send_now(dir: &Path) -> Result<Value, String> {
    let output = start(dir, Stdio::piped()).map_err(|it| format!("cannot start driveby: {it}"))?;
    let (tell, told) = mpsc::channel();
    let first_line = move || output.and_then(|it| BufReader::new(it).lines().next()?.ok());
    let _ = thread::Builder::new().spawn(move || tell.send(first_line()));
    let line = told.recv_timeout(LONGEST_FLUSH).map_err(|_| "the server is slow to answer")?;
    line.and_then(|line| serde_json::from_str(&line).ok()).ok_or("the sender broke off".into())
}

/// In a process group of its own, so that it outlives the command that an agent ran.
fn start(dir: &Path, stdout: Stdio) -> std::io::Result<Option<ChildStdout>> {
    let mut sender = Command::new(driveby());
    sender.arg(SENDER).arg(std::path::absolute(dir)?).process_group(0);
    let mut child: Child =
        sender.stdin(Stdio::null()).stdout(stdout).stderr(Stdio::null()).spawn()?;
    let output = child.stdout.take();
    // An MCP server lives on, and would collect zombies.
    let _ = thread::Builder::new().spawn(move || child.wait());
    Ok(output)
}

fn driveby() -> PathBuf {
    let own = std::env::current_exe().ok();
    let program = match env!("CARGO_BIN_NAME") {
        "driveby" => own,
        _ => own.map(|gossip| gossip.with_file_name("driveby")),
    };
    program.filter(|program| program.is_file()).unwrap_or_else(|| "driveby".into())
}
