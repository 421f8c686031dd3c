//! Asking a shell command for a key or a token.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);
const EXIT_POLL: Duration = Duration::from_millis(5);
const MAX_KEY_BYTES: u64 = 64 << 10;

/// Gives the one line that `command` prints. The error shows nothing that it wrote.
pub fn run_credential_command(command: &str) -> io::Result<String> {
    run_within(command, COMMAND_TIMEOUT)
}

fn run_within(command: &str, timeout: Duration) -> io::Result<String> {
    let deadline = Instant::now() + timeout;
    let mut child = Command::new("/bin/sh")
        .args(["-c", command])
        // Tools read configuration from the current directory, which may be a repository.
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let (sender, printed) = mpsc::channel();
    thread::Builder::new()
        .spawn(move || sender.send(io::read_to_string(stdout.take(MAX_KEY_BYTES))))?;
    let printed = printed.recv_timeout(timeout);
    let (Ok(printed), Some(status)) = (printed, exit_by(&mut child, deadline)?) else {
        child.kill()?;
        child.wait()?;
        return Err(io::ErrorKind::TimedOut.into());
    };
    let printed = printed?;
    let key = printed.trim_start_matches('\u{feff}').trim();
    if !status.success() {
        Err(io::Error::other(format!("{status}; run it by hand to see why")))
    } else if key.is_empty() || key.contains('\n') {
        Err(io::Error::other("it must print the key, on one line, and nothing else"))
    } else {
        Ok(key.into())
    }
}

/// A command may close its output and go on running.
fn exit_by(child: &mut Child, deadline: Instant) -> io::Result<Option<ExitStatus>> {
    loop {
        match child.try_wait()? {
            None if Instant::now() < deadline => thread::sleep(EXIT_POLL),
            status => return Ok(status),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_keeps_running_times_out_with_its_output_open_or_closed() {
        for command in ["echo key; exec sleep 30", "echo key; exec sleep 30 >&-"] {
            let error = run_within(command, Duration::from_millis(200)).unwrap_err();
            assert_eq!(error.kind(), io::ErrorKind::TimedOut, "{command}");
        }
    }

    #[test]
    fn a_command_that_ends_after_closing_its_output_is_waited_for() {
        assert_eq!(run_credential_command("echo key; exec sleep 0.1 >&-").unwrap(), "key");
    }
}
