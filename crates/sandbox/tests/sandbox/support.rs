use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use driveby_core::RepoPath;
use driveby_sandbox::{End, Finished, Job, Sandbox, Settings, Workspace};
use tempfile::TempDir;

/// Only there so that a broken guard fails the test instead of hanging it.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Bench {
    pub sandbox: Sandbox,
    pub workspace: Workspace,
    pub scratch: TempDir,
}

impl Bench {
    pub(crate) fn new() -> Self {
        Self::with(Settings::default())
    }

    pub(crate) fn with(settings: Settings) -> Self {
        let sandbox = Sandbox::new(settings).unwrap_or_else(|why| panic!("{why}\n{}", why.remedy));
        let scratch = tempfile::tempdir().unwrap();
        Self { sandbox, workspace: Workspace::create(scratch.path()).unwrap(), scratch }
    }

    pub(crate) fn holding(files: &[(&str, &str)]) -> Self {
        let bench = Self::new();
        for (path, text) in files {
            plant(&bench.workspace.checkout().join(path), text);
        }
        bench
    }

    pub(crate) fn run(&self, command: &str) -> Finished {
        self.sandbox.run(&self.workspace, &Job::new(command, PATIENCE)).unwrap()
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub(crate) fn output(&self, command: &str) -> String {
        let finished = self.run(command);
        assert_eq!(finished.end, End::Exited(0), "{command}\n{}", finished.output);
        finished.output
    }
}

/// A directory that any user may read, so that only the sandbox keeps a job out of it.
pub(crate) fn open_directory() -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    fs::set_permissions(dir.path(), Permissions::from_mode(0o755)).unwrap();
    dir
}

/// Writes a file that any user may read and run.
pub(crate) fn plant(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
    fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
}

pub(crate) fn path(text: &str) -> RepoPath {
    RepoPath::new(text).unwrap()
}

#[track_caller]
pub(crate) fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
