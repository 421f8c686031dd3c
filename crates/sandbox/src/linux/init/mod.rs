//! Process 1 of the sandbox.
//!
//! The job cannot signal it, which the kernel ensures for any process 1, nor trace it or open its
//! descriptors, because it is not dumpable. So its report can be trusted.

mod privileges;
mod syscalls;
mod usage;

use std::fs::File;
use std::io::{self, Read};
use std::net::TcpListener;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, getpid, wait};

use super::protocol::{self, INIT_ARGUMENT, Order, Report, inside};
use super::relay::relay;
use crate::{BROKER_URL, End, Limit};

const SAMPLE_INTERVAL: Duration = Duration::from_millis(25);
/// Sampling may take one part in this many of a core.
const SAMPLE_DUTY: u32 = 10;

static WIRED_IN: AtomicBool = AtomicBool::new(false);

/// Whether this executable would act as process 1, rather than do something else with the argument.
pub(super) fn is_wired_in() -> bool {
    WIRED_IN.load(Ordering::Relaxed)
}

pub(crate) fn run_init_if_asked() {
    WIRED_IN.store(true, Ordering::Relaxed);
    if env::args_os().nth(1).is_none_or(|first| first != INIT_ARGUMENT) || !getpid().is_init() {
        return;
    }
    if let Err(error) = serve() {
        eprintln!("cannot start the sandbox's first process: {error}");
        process::exit(1);
    }
    process::exit(0);
}

fn serve() -> io::Result<()> {
    let stdout = privileges::close_inherited_descriptors()?;
    let control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let order = protocol::receive(&control)?;
    let report = match run(&order, control.try_clone()?, stdout) {
        Ok(end) => Report::Ended(end),
        Err(error) => Report::Failed(error.to_string()),
    };
    protocol::send(&control, &report)
}

fn run(order: &Order, mut lifeline: UnixStream, stdout: OwnedFd) -> io::Result<End> {
    // These two bind only the calling thread and its descendants, so no thread may come first.
    privileges::give_up(order)?;
    syscalls::restrict().map_err(io::Error::other)?;

    // Unlike a parent-death signal, this survives a change of user and is tied to no thread.
    thread::Builder::new().spawn(move || {
        let _ = lifeline.read_exact(&mut [0]);
        process::exit(0);
    })?;
    if order.proxy {
        forward(inside::PROXY_ADDRESS, inside::PROXY_SOCKET)?;
    }
    if order.agent {
        forward(BROKER_URL.trim_start_matches("http://"), inside::BROKER_SOCKET)?;
    }
    // Started before the command, which could otherwise take the last thread that is allowed.
    let (started, shell) = mpsc::channel();
    let (ended, end) = mpsc::channel();
    thread::Builder::new().spawn(move || shell.recv().map(|shell| ended.send(reap(shell))))?;
    started.send(start_shell(order, stdout)?).map_err(io::Error::other)?;

    let mut pause = SAMPLE_INTERVAL;
    loop {
        let end = end.recv_timeout(pause);
        let began = Instant::now();
        // Also after the end: a shell that could not fork exits, leaving its children as proof.
        if let Some(limit) = usage::exceeded(&order.limits)? {
            return Ok(End::OverLimit(limit));
        }
        match end {
            Err(RecvTimeoutError::Timeout) => {
                pause = SAMPLE_INTERVAL.max(began.elapsed() * SAMPLE_DUTY);
            }
            end => return end.map_err(io::Error::other)?,
        }
    }
}

fn start_shell(order: &Order, stdout: OwnedFd) -> io::Result<Pid> {
    let shell = ["/bin/bash", "/usr/bin/bash"].into_iter().find(|path| Path::new(path).exists());
    let child = Command::new(shell.unwrap_or("/bin/sh"))
        .args(["-c", "--", &order.command])
        .env_clear()
        .envs(&order.env)
        .current_dir(inside::CHECKOUT)
        .stdin(if order.agent { File::open(inside::STDIN)?.into() } else { Stdio::null() })
        .stdout(stdout)
        .stderr(io::stdout())
        .spawn()?;
    Ok(Pid::from_child(&child))
}

/// Collects orphans as they die, until the shell does.
fn reap(shell: Pid) -> io::Result<End> {
    loop {
        let status = match wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == shell => status,
            Ok(_) | Err(Errno::INTR) => continue,
            Err(error) => return Err(error.into()),
        };
        match (status.exit_status(), status.terminating_signal()) {
            (Some(code), _) => return Ok(End::Exited(code)),
            (_, Some(libc::SIGXFSZ)) => return Ok(End::OverLimit(Limit::Disk)),
            (_, Some(signal)) => return Ok(End::Signalled(signal)),
            (None, None) => {}
        }
    }
}

/// Few programs can speak HTTP on a unix socket.
fn forward(address: &str, socket: &'static str) -> io::Result<()> {
    let listener = TcpListener::bind(address)?;
    thread::Builder::new().spawn(move || {
        for client in listener.incoming().flatten() {
            // Without a thread the connection closes, which the client sees.
            let _ = thread::Builder::new().spawn(move || {
                client.set_nodelay(true)?;
                relay::<_, UnixStream>(&client, &UnixStream::connect(socket)?)
            });
        }
    })?;
    Ok(())
}
