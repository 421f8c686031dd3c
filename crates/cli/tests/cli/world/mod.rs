//! A throwaway machine: a repository, a driveby home and an environment that holds nothing else.

mod agent_cli;
mod clock;
mod dialogue;
mod reply;
mod repo;
mod running;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub(crate) use agent_cli::{Cli, OFFLINE_CODEX};
pub(crate) use dialogue::Dialogue;
pub(crate) use reply::{Reply, id, text, texts};
pub(crate) use repo::Repo;
pub(crate) use running::{PAUSE, Running};
use tempfile::TempDir;

/// A line with one typo that the built-in check fixes, and the same line mended.
pub(crate) const TYPO: &str = "You will recieve a reply.\n";
pub(crate) const MENDED: &str = "You will receive a reply.\n";

/// Derefs to its first repository, so that `world.git(..)` and `world.ok(..)` act there.
pub(crate) struct World {
    repo: Repo,
    root: PathBuf,
    _cleanup: TempDir,
}

impl Deref for World {
    type Target = Repo;

    fn deref(&self) -> &Repo {
        &self.repo
    }
}

impl World {
    /// A repository on `main` whose one commit holds `files`.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let world = Self::init(&["-b", "main"]);
        world.commit_files(files);
        world
    }

    /// A repository with no commit, made by `git init` with `options`.
    pub(crate) fn init(options: &[&str]) -> Self {
        let cleanup = tempfile::Builder::new().prefix("driveby-test-").tempdir().unwrap();
        let root = cleanup.path().canonicalize().unwrap();
        for dir in ["repo", "user", "bin", "tmp"] {
            fs::create_dir(root.join(dir)).unwrap();
        }
        let path = std::env::var_os("PATH").unwrap();
        let path = std::iter::once(root.join("bin")).chain(std::env::split_paths(&path));
        let mut env = BTreeMap::from([
            ("PATH".into(), std::env::join_paths(path).unwrap()),
            ("HOME".into(), root.join("user").into()),
            ("TMPDIR".into(), root.join("tmp").into()),
            ("DRIVEBY_HOME".into(), root.join("home").into()),
            // Not a URL, so that no test downloads the embedding model by accident.
            ("HF_ENDPOINT".into(), "nowhere".into()),
            ("USER".into(), "alice".into()),
            ("GIT_CONFIG_NOSYSTEM".into(), OsString::from("1")),
        ]);
        if std::env::var_os("DRIVEBY_TEST_POSTGRES").is_some() {
            let url = driveby_testkit::Postgres::shared().new_database();
            env.insert("DRIVEBY_DATABASE_URL".into(), url.into());
        }
        let identity = "[user]\nname = Alice\nemail = alice@example.com\n[gc]\nauto = 0\n\
                        [maintenance]\nauto = false\n";
        fs::write(root.join("user/.gitconfig"), identity).unwrap();
        let repo = Repo { dir: root.join("repo"), env };
        repo.git(&[&["init"], options].concat());
        Self { repo, root, _cleanup: cleanup }
    }

    /// A path beside the repository. `user` is `HOME`, and `bin` comes first on `PATH`.
    pub(crate) fn outside(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// `DRIVEBY_HOME`. It does not exist until something is stored or configured.
    pub(crate) fn home(&self) -> PathBuf {
        self.outside("home")
    }

    /// Writes the operator's `config.toml`.
    pub(crate) fn configure(&self, toml: &str) {
        write(&self.home().join("config.toml"), toml.as_bytes());
    }

    /// For every command from now on.
    pub(crate) fn set_env(&mut self, name: &str, value: &str) {
        self.repo = self.repo.with_env(name, value);
    }

    /// Puts a shell script first on `PATH`.
    pub(crate) fn install(&self, name: &str, body: &str) {
        write_script(&self.outside("bin").join(name), body);
    }

    /// Clones the repository to a directory beside it, over `file://`.
    pub(crate) fn clone_to(&self, name: &str, options: &[&str]) -> Repo {
        let (url, to) = (format!("file://{}", self.dir.display()), self.outside(name));
        self.git(&[&["clone"], options, &[&url, to.to_str().unwrap()]].concat());
        self.at(to)
    }
}

pub(crate) fn write(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// A child writes it: a file that this process held open while another test forked could not be run.
pub(crate) fn write_script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut sh = Command::new("sh");
    sh.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0""#]).arg(path).arg(body);
    assert!(sh.stdin(Stdio::null()).status().unwrap().success());
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// The deadline only keeps a failure from hanging the suite.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !happened() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
