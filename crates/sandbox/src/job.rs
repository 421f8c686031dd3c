//! What is asked of the sandbox, and what comes back.

use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

/// The operator's choices, the same for every job.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// Extra files and directories, read-only, each at the path that it has outside.
    pub mounts: Vec<PathBuf>,
    /// Never visible, even below a mount.
    pub hidden: Vec<PathBuf>,
    pub limits: Limits,
    /// Hosts that may have a private address. A job must still list them in [`Job::hosts`].
    pub private_hosts: Vec<String>,
    pub env: Vec<(String, String)>,
    #[serde(skip)]
    pub halt: crate::Halt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Memory in use by all processes together. Reserved address space is free.
    pub memory_bytes: u64,
    /// Processes and threads alive at once.
    pub processes: u64,
    /// The whole workspace: checkout, home, `/tmp`, `/var/tmp` and `/dev/shm`.
    pub disk_bytes: u64,
    pub output_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory_bytes: 8 << 30,
            processes: 4096,
            disk_bytes: 20 << 30,
            output_bytes: 64 << 20,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    /// Run in the checkout by `bash -c`, or by `sh -c` where there is no bash.
    pub command: String,
    /// Set last, so these win over the sandbox's and the operator's variables.
    pub env: Vec<(String, String)>,
    pub timeout: Duration,
    /// What the proxy lets through: `name`, `*.suffix` or `*`, each with an optional `:port`
    /// (otherwise 80 and 443). With none there is no proxy.
    pub hosts: Vec<String>,
}

impl Job {
    /// A job with no network and no variables of its own.
    pub fn new(command: impl Into<String>, timeout: Duration) -> Self {
        Self { command: command.into(), env: Vec::new(), timeout, hosts: Vec::new() }
    }
}

/// Where a job that has a [`Broker`](crate::Broker) finds it. Paths start with `/v1`.
pub const BROKER_URL: &str = "http://127.0.0.1:18732";
/// Where a job sees its checkout.
pub const INSIDE_CHECKOUT: &str = "/driveby/checkout";
/// Where a job sees its home.
pub const INSIDE_HOME: &str = "/driveby/home";

/// What an agent's job gets beyond a check's. None of it is there for the next job.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Extras {
    /// The agent's own files and directories, read-only, each at the path that it has outside.
    pub mounts: Vec<PathBuf>,
    /// By path below the home. Each path's first component is a new, writable directory or file,
    /// whatever an earlier job or the dependency cache left under that name.
    pub files: Vec<(String, Vec<u8>)>,
    /// Paths in the checkout that look empty, or absent, and do not count as changed afterwards.
    /// Only a symlink does: it is moved away and back, so it counts as written, with its old target.
    pub masked: Vec<String>,
    pub stdin: Vec<u8>,
    pub read_only_checkout: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentFinished {
    /// Its `output` is standard error alone.
    pub finished: Finished,
    /// Whole, up to [`Limits::output_bytes`].
    pub stdout: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finished {
    pub end: End,
    /// Standard output and error as they were interleaved; of a long one, its head and tail.
    pub output: String,
    pub refused_hosts: Vec<RefusedHost>,
    pub elapsed: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    OverLimit(Limit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    Memory,
    Processes,
    Disk,
    Output,
    /// The job went on after its broker had stopped. The broker's account says why.
    Model,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Memory => "memory",
            Self::Processes => "processes",
            Self::Disk => "disk",
            Self::Output => "output",
            Self::Model => "model",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RefusedHost {
    /// Written as the allow-list would need it: with `:port` unless that is 80 or 443.
    pub host: String,
    pub why: Refusal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Refusal {
    /// Not in [`Job::hosts`].
    NotListed,
    /// Has a private address, and is not in [`Settings::private_hosts`].
    Private,
}

/// The sandbox failed. This says nothing about the command.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0:?} is not a host: write `name`, `*.suffix` or `*`, with an optional `:port`")]
    InvalidHost(String),
    #[error("{0} does not name an http:// proxy")]
    InvalidUpstream(String),
    #[error("the disk that holds the workspace is full")]
    DiskFull,
    #[error("the work was called off")]
    Halted,
    #[error("the sandbox failed: {0}")]
    Confinement(String),
    #[error("the sandbox failed: {0}")]
    Io(#[from] io::Error),
}
