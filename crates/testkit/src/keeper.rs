//! A shell script that looks after a real server, and ends it when its own input closes.

use std::env;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

const PORTS_TRIED: usize = 3;

pub(crate) struct Keeper {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Keeper {
    pub(crate) fn start(script: &str, arguments: &[&dyn AsRef<OsStr>]) -> Option<Self> {
        let mut sh = Command::new("sh");
        sh.args(["-c", script, "sh"]).args(arguments);
        sh.env_clear().env("PATH", env::var_os("PATH")?);
        // In a group of its own, it survives a signal to ours for long enough to clear up.
        sh.process_group(0);
        let mut child = sh.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        Some(Self { answers: BufReader::new(child.stdout.take()?), child })
    }

    /// The next line that it prints, which is empty once it has ended.
    pub(crate) fn hear(&mut self) -> Option<String> {
        let mut line = String::new();
        self.answers.read_line(&mut line).ok()?;
        Some(line.trim().into())
    }

    pub(crate) fn ask(&mut self, line: &str) -> Option<String> {
        writeln!(self.child.stdin.as_mut()?, "{line}").ok()?;
        self.hear()
    }

    pub(crate) fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.child.wait();
    }
}

/// It tries a few, since something else may take a port before the server does.
pub(crate) fn on_a_free_port<T>(start: impl Fn(u16) -> Option<T>) -> Option<T> {
    (0..PORTS_TRIED).find_map(|_| {
        let port = TcpListener::bind("127.0.0.1:0").ok()?.local_addr().ok()?.port();
        start(port)
    })
}

pub(crate) fn program(name: &str) -> PathBuf {
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/tools/bin");
    let path = env::var_os("PATH").unwrap_or_default();
    let mut places = std::iter::once(tools).chain(env::split_paths(&path));
    let found = places.find_map(|dir| dir.join(name).canonicalize().ok().filter(|it| it.is_file()));
    found.unwrap_or_else(|| {
        panic!("{name} is neither in target/tools/bin nor on PATH; run `scripts/install-{name} target/tools`")
    })
}
