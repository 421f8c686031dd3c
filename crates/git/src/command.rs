//! Starting git so that neither the caller's environment nor the repository can steer it.

use std::ffi::OsStr;
use std::io::{self, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use driveby_core::{CommitId, InvalidCommitId, ReadError};

use crate::Signature;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot start git: {0}")]
    Unavailable(io::Error),
    #[error("{} is not inside a git repository", .0.display())]
    NotARepository(PathBuf),
    #[error("git {command} failed: {stderr}")]
    Failed { command: &'static str, stderr: String },
    #[error("cannot understand git's answer: {0}")]
    Unexpected(String),
    #[error("{0}")]
    Io(#[from] io::Error),
}

impl From<InvalidCommitId> for GitError {
    fn from(error: InvalidCommitId) -> Self {
        Self::Unexpected(error.to_string())
    }
}

impl From<GitError> for ReadError {
    fn from(error: GitError) -> Self {
        Self(error.to_string())
    }
}

/// Set inside a git hook or by a user's shell; each would point git at other data than we name.
const REDIRECTING_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_QUARANTINE_PATH",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
];

pub(crate) struct Git {
    name: &'static str,
    command: Command,
}

impl Git {
    pub(crate) fn new(dir: &Path, name: &'static str) -> Self {
        let mut command = Command::new("git");
        command.arg("-C").arg(dir);
        for setting in ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0"] {
            command.args(["-c", setting]);
        }
        for variable in REDIRECTING_VARIABLES {
            command.env_remove(variable);
        }
        command.arg(name).stdin(Stdio::null()).envs([
            ("LC_ALL", "C"),
            ("GIT_LITERAL_PATHSPECS", "1"),
            // A file that cannot exist, so that no graft rewrites history.
            ("GIT_GRAFT_FILE", "/dev/null/grafts"),
            ("GIT_NO_REPLACE_OBJECTS", "1"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_TERMINAL_PROMPT", "0"),
        ]);
        Self { name, command }
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub(crate) fn envs<'a>(mut self, envs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        self.command.envs(envs);
        self
    }

    /// Settings that outrank every config file, and show in no argument. A later call, or
    /// [`Git::without_user_config`], drops them.
    pub(crate) fn config(mut self, settings: &[(&str, &str)]) -> Self {
        self.command.env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (index, (key, value)) in settings.iter().enumerate() {
            self.command.env(format!("GIT_CONFIG_KEY_{index}"), key);
            self.command.env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        self
    }

    pub(crate) fn author(self, by: Signature<'_>) -> Self {
        self.envs([("GIT_AUTHOR_NAME", by.name), ("GIT_AUTHOR_EMAIL", by.email)])
    }

    pub(crate) fn committer(self, by: Signature<'_>) -> Self {
        self.envs([("GIT_COMMITTER_NAME", by.name), ("GIT_COMMITTER_EMAIL", by.email)])
    }

    /// Ignores the user's and the system's config, where filters are defined.
    pub(crate) fn without_user_config(mut self) -> Self {
        self.command.env_remove("GIT_CONFIG_COUNT").env_remove("GIT_CONFIG_PARAMETERS");
        self.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")])
    }

    /// For a write: git gets its whole input at once and its own process group, so that if we are
    /// killed it still finishes, and leaves no lock or crash report in the repository.
    pub(crate) fn with_whole_input(mut self, input: &[u8]) -> Result<Self, GitError> {
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        file.rewind()?;
        self.command.stdin(file).process_group(0);
        Ok(self)
    }

    pub(crate) fn stdin(mut self, stdin: impl Into<Stdio>) -> Self {
        self.command.stdin(stdin);
        self
    }

    pub(crate) fn spawn_piped(mut self) -> Result<Child, GitError> {
        let command = self.command.stdout(Stdio::piped()).stderr(Stdio::null());
        command.spawn().map_err(GitError::Unavailable)
    }

    pub(crate) fn bytes(self) -> Result<Vec<u8>, GitError> {
        let name = self.name;
        self.answer()?.ok_or(GitError::Failed { command: name, stderr: "exit status 1".into() })
    }

    pub(crate) fn text(self) -> Result<String, GitError> {
        Ok(lossy_line(&self.bytes()?))
    }

    /// For a command that prints one on each line.
    pub(crate) fn commit_ids(self) -> Result<Vec<CommitId>, GitError> {
        self.text()?.lines().map(|id| Ok(id.parse()?)).collect()
    }

    /// What it printed, and why it stopped if that was not the end of its work.
    pub(crate) fn bytes_so_far(mut self) -> Result<(Vec<u8>, Option<GitError>), GitError> {
        let Output { status, stdout, stderr } =
            self.command.output().map_err(GitError::Unavailable)?;
        let fault = || GitError::Failed { command: self.name, stderr: lossy_line(&stderr) };
        Ok((stdout, (!status.success()).then(fault)))
    }

    /// For a question that git answers "no" by exiting with 1 and naming no error.
    pub(crate) fn answer(self) -> Result<Option<Vec<u8>>, GitError> {
        self.answer_despite(|_| false)
    }

    pub(crate) fn answer_despite(
        mut self,
        is_harmless: fn(&str) -> bool,
    ) -> Result<Option<Vec<u8>>, GitError> {
        let Output { status, stdout, stderr } =
            self.command.output().map_err(GitError::Unavailable)?;
        // Warnings and traces say nothing about the answer.
        let complains = |line: &str| {
            (line.starts_with("error:") || line.starts_with("fatal:")) && !is_harmless(line)
        };
        match status.code() {
            Some(0) => Ok(Some(stdout)),
            Some(1) if !lossy_line(&stderr).lines().any(complains) => Ok(None),
            _ => Err(GitError::Failed { command: self.name, stderr: lossy_line(&stderr) }),
        }
    }
}

/// Of what git prints with `-z`.
pub(crate) fn fields(output: &[u8]) -> Vec<String> {
    output.split(|&byte| byte == 0).map(|field| String::from_utf8_lossy(field).into()).collect()
}

pub(crate) fn lossy_line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_owned()
}

/// The installed git's major and minor version.
pub fn version() -> Result<(u32, u32), GitError> {
    let text = Git::new(Path::new("/"), "version").text()?;
    let mut numbers = text.split([' ', '.']).filter_map(|part| part.parse().ok());
    numbers.next().zip(numbers.next()).ok_or_else(|| GitError::Unexpected(text.clone()))
}
