//! A directory in which a test runs git and driveby.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::{Reply, id, text};

#[derive(Clone)]
pub(crate) struct Repo {
    pub dir: PathBuf,
    pub(super) env: BTreeMap<String, OsString>,
}

impl Repo {
    /// The same environment in another directory, relative to this one or absolute.
    pub(crate) fn at(&self, dir: impl AsRef<Path>) -> Self {
        Self { dir: self.dir.join(dir), ..self.clone() }
    }

    pub(crate) fn with_env(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut changed = self.clone();
        changed.env.insert(name.into(), value.as_ref().into());
        changed
    }

    /// The same place, with another nominator at the keyboard.
    pub(crate) fn by(&self, nominator: &str) -> Self {
        self.with_env("DRIVEBY_AGENT", nominator)
    }

    pub(crate) fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        super::write(&self.dir.join(path), contents.as_ref());
    }

    pub(crate) fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.dir.join(path)).unwrap()
    }

    /// Commits everything in the working tree.
    pub(crate) fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "--allow-empty", "-m", message]);
    }

    pub(crate) fn commit_files(&self, files: &[(&str, &str)]) {
        for (path, contents) in files {
            self.write(path, contents);
        }
        self.commit("Write some files");
    }

    /// Any program, here and with this environment.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env_clear().envs(&self.env);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Git must succeed. Gives what it printed, without the last line end.
    #[track_caller]
    pub(crate) fn git(&self, args: &[&str]) -> String {
        String::from_utf8_lossy(&self.git_bytes(args)).trim_end().into()
    }

    #[track_caller]
    pub(crate) fn git_bytes(&self, args: &[&str]) -> Vec<u8> {
        let output = self.command("git").args(args).output().unwrap();
        assert!(output.status.success(), "git {args:?}: {:?}", Reply::from(output));
        output.stdout
    }

    /// A file as some commit or branch has it.
    #[track_caller]
    pub(crate) fn file_on(&self, revision: &str, path: &str) -> String {
        String::from_utf8(self.git_bytes(&["show", &format!("{revision}:{path}")])).unwrap()
    }

    /// The branches under `driveby/`.
    pub(crate) fn branches(&self) -> Vec<String> {
        let format = "--format=%(refname:lstrip=2)";
        self.git(&["for-each-ref", format, "refs/heads/driveby/"]).lines().map(Into::into).collect()
    }

    #[track_caller]
    pub(crate) fn only_branch(&self) -> String {
        let branches = self.branches();
        assert_eq!(branches.len(), 1, "{branches:?} {:#?}", self.list());
        branches[0].clone()
    }

    /// The binary, for a test that spawns it or feeds it itself.
    pub(crate) fn driveby(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_driveby"));
        command.args(args);
        command
    }

    /// Runs driveby as a person would, for its words.
    pub(crate) fn plain(&self, args: &[&str]) -> Reply {
        self.driveby(args).output().unwrap().into()
    }

    /// Runs driveby with `--json`, whatever comes of it.
    pub(crate) fn call(&self, args: &[&str]) -> Reply {
        self.plain(&[&["--json"], args].concat())
    }

    /// Runs driveby with `--json`. It must exit 0.
    #[track_caller]
    pub(crate) fn ok(&self, args: &[&str]) -> Value {
        self.call(args).exits(0).json()
    }

    /// Gives the finding, in whatever state it was stored.
    #[track_caller]
    pub(crate) fn nominate(&self, location: &str, options: &[&str]) -> Value {
        let reply = self.call(&[&["nominate", location, "this is wrong"], options].concat());
        assert!(reply.json().get("id").is_some(), "{reply:?}");
        reply.json()
    }

    #[track_caller]
    pub(crate) fn sweep(&self) -> Value {
        self.ok(&["sweep"])
    }

    #[track_caller]
    pub(crate) fn run_once(&self) -> Value {
        self.ok(&["run", "--once"])
    }

    #[track_caller]
    pub(crate) fn list(&self) -> Vec<Value> {
        self.ok(&["list"]).as_array().unwrap().clone()
    }

    /// The state of every finding, oldest first.
    #[track_caller]
    pub(crate) fn states(&self) -> Vec<String> {
        self.list().iter().map(|finding| text(&finding["state"]).into()).collect()
    }

    /// The finding as it is now, with its evidence and events.
    #[track_caller]
    pub(crate) fn show(&self, finding: &Value) -> Value {
        self.ok(&["show", &id(finding)])
    }

    /// Like `show`, for a finding that must be in `state`.
    #[track_caller]
    pub(crate) fn expect(&self, finding: &Value, state: &str) -> Value {
        let shown = self.show(finding);
        assert_eq!(shown["state"], state, "{shown:#}");
        shown
    }
}
