//! Fresh workspaces, and commands run in them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::Ordering;
use std::time::Duration;

use driveby_core::{
    Digest, FileChange, FileMode, FileVersion, Patch, RepoPath, Tokens, shell_word,
};
use driveby_sandbox::{Change, End, Job, Mark, Sandbox, Workspace};

use super::{Fill, Interruption, Rig};
use crate::Worktree;

const MAX_FILES_WRITTEN: usize = 10_000;
const MAX_DIGESTED_BYTES: u64 = 64 << 20;

pub(super) type Ran<T> = Result<T, Interruption>;

/// A tree: the caller's, with a patch on top.
#[derive(Clone)]
pub(super) struct Side<'a> {
    pub fill: &'a Fill<'a>,
    pub patch: Patch,
}

impl Side<'_> {
    /// If the cases cannot tell this from the real tree, they never use the file.
    pub(super) fn without(&self, path: &RepoPath) -> Self {
        let mut side = self.clone();
        side.patch.changes.push(FileChange { path: path.clone(), before: None, after: None });
        side
    }
}

pub(super) struct Runner<'a> {
    pub rig: &'a Rig<'a>,
    pub sandbox: &'a Sandbox,
    pub spent: Cell<Tokens>,
}

pub(super) struct Call<'a> {
    pub command: String,
    /// Absolute, inside the sandbox. It is made if it is missing.
    pub directory: &'a str,
    pub stdin: &'a str,
    pub env: Vec<(String, String)>,
    pub timeout: Duration,
}

#[derive(Clone, Debug)]
pub(super) struct Output {
    /// `None` if it was stopped at a limit.
    pub exit: Option<i32>,
    /// The start of each stream.
    pub stdout: String,
    pub stderr: String,
    /// Of the whole streams.
    pub digests: [Digest; 2],
}

impl Runner<'_> {
    pub(super) fn is_cancelled(&self) -> bool {
        self.rig.cancelled.load(Ordering::SeqCst)
    }

    pub(super) fn empty_workspace(&self) -> Ran<Workspace> {
        if self.is_cancelled() {
            return Err(Interruption::Cancelled);
        }
        Ok(Workspace::create(self.rig.scratch)?)
    }

    pub(super) fn workspace(&self, side: &Side<'_>) -> Ran<Workspace> {
        let workspace = self.empty_workspace()?;
        (side.fill)(&workspace)?;
        for change in &side.patch.changes {
            match &change.after {
                Some(file) => workspace.write(&change.path, file)?,
                None => match workspace.remove(&change.path) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    removed => removed?,
                },
            }
        }
        Ok(workspace)
    }

    /// The sandbox merges the two streams and has no standard input, so a wrapper supplies both.
    pub(super) fn run(&self, workspace: &Workspace, call: Call<'_>) -> Ran<Output> {
        let (directory, stdin) = (shell_word(call.directory), shell_word(call.stdin));
        let wrapped = format!(
            "exec 2>/dev/null\n\
             kept=$(mktemp -d) && mkdir -p {directory} && cd {directory} || exit\n\
             printf %s {stdin} | ( {} ) >\"$kept/out\" 2>\"$kept/err\"\n\
             code=$?; PATH=/usr/bin:/bin:$PATH\n\
             sha256sum <\"$kept/out\" && sha256sum <\"$kept/err\" || exit\n\
             head -c 100000 \"$kept/out\"; printf '\\0'; head -c 8000 \"$kept/err\" | tr -d '\\0'\n\
             exit $code",
            call.command
        );
        let mut job = Job { env: call.env, ..Job::new(wrapped, call.timeout) };
        job.env.push(("PYTHONDONTWRITEBYTECODE".into(), "1".into()));
        let finished = self.sandbox.run(workspace, &job)?;
        let unwrapped = || {
            let End::Exited(code) = finished.end else { return None };
            let mut lines = finished.output.splitn(3, '\n');
            let digests = [lines.next()?, lines.next()?].map(|sum| Digest::of(sum.as_bytes()));
            let (stdout, stderr) = lines.next()?.rsplit_once('\0')?;
            Some(Output { exit: Some(code), stdout: stdout.into(), stderr: stderr.into(), digests })
        };
        Ok(unwrapped().unwrap_or_else(|| Output {
            exit: None,
            stdout: String::new(),
            stderr: String::new(),
            digests: [Digest::of(b""), Digest::of(b"")],
        }))
    }
}

pub(super) fn twice<T>(mut run: impl FnMut() -> Ran<T>) -> Ran<[T; 2]> {
    Ok([run()?, run()?])
}

/// A file as it is, or what a link inside the tree leads to.
pub(super) fn file_in(workspace: &Workspace, path: &RepoPath) -> Option<FileVersion> {
    workspace.read(path).ok().filter(|file| file.mode.is_plain_file()).or_else(|| {
        let text = Worktree::open(workspace.checkout()).ok()?.text(path).ok()?;
        Some(FileVersion { mode: FileMode::Regular, bytes: text.into() })
    })
}

pub(super) fn plant(workspace: &Workspace, files: &BTreeMap<RepoPath, String>) -> io::Result<()> {
    files.iter().try_for_each(|(path, text)| {
        workspace.write(path, &FileVersion { mode: FileMode::Regular, bytes: text.clone().into() })
    })
}

/// With `None` for a file that is gone.
pub(super) fn written_since(
    workspace: &Workspace,
    mark: &Mark,
) -> io::Result<BTreeMap<RepoPath, Option<Digest>>> {
    let digest = |(path, change)| {
        let digest = match change {
            Change::Deleted => None,
            Change::Written { size, .. } if size > MAX_DIGESTED_BYTES => {
                Some(Digest::of(&size.to_be_bytes()))
            }
            Change::Written { mode, .. } => {
                Some(Digest::of_parts([mode.octal().as_bytes(), &workspace.read(&path)?.bytes]))
            }
        };
        Ok((path, digest))
    };
    workspace.changes_since(mark, MAX_FILES_WRITTEN)?.into_iter().map(digest).collect()
}
