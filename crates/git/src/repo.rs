//! Finding a repository and asking it simple questions.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use driveby_core::CommitId;

use crate::command::{Git, GitError, lossy_line};
use crate::objects::Objects;
use crate::tree::GitTree;

#[derive(Clone, Debug)]
pub struct Repo {
    git_dir: PathBuf,
    work_tree: Option<PathBuf>,
    pub(crate) objects: Arc<Objects>,
}

impl Repo {
    /// The repository that holds `dir`, be it a clone, a linked worktree or bare.
    pub fn discover(dir: impl AsRef<Path>) -> Result<Self, GitError> {
        let dir = dir.as_ref();
        let ask = |what: &[&str]| {
            Git::new(dir, "rev-parse").args(["--path-format=absolute"]).args(what).bytes()
        };
        let answer = ask(&["--git-common-dir", "--show-toplevel"])
            .or_else(|_| ask(&["--git-common-dir"]))
            .map_err(|error| match error {
                GitError::Failed { stderr, .. }
                    if stderr.contains("not a git repository") || !dir.is_dir() =>
                {
                    GitError::NotARepository(dir.into())
                }
                other => other,
            })?;
        let mut paths = answer
            .split(|&byte| byte == b'\n')
            .filter(|line| !line.is_empty())
            .map(|line| PathBuf::from(OsStr::from_bytes(line)));
        let git_dir = paths.next().ok_or_else(|| GitError::Unexpected(lossy_line(&answer)))?;
        Ok(Self { work_tree: paths.next(), ..Self::at(git_dir) })
    }

    /// Like [`Repo::discover`], for a short command that will read objects at once. Starting git
    /// is much of what such a command costs, so its readers get ready in the meantime.
    pub fn discover_to_read(dir: &Path) -> Result<Self, GitError> {
        let objects = Arc::new(Objects::new(dir.into()));
        objects.start_spare()?;
        let repo = Self::discover(dir)?;
        objects.prefer_reading_directly(&repo.git_dir);
        Ok(Self { objects, ..repo })
    }

    /// The repository whose [`Repo::git_dir`] this was, if it is still there.
    pub fn open(git_dir: &Path) -> Option<Self> {
        git_dir.join("HEAD").is_file().then(|| Self::at(git_dir.into()))
    }

    /// A new, bare repository in the empty directory `dir`, and a commit in it that has no files.
    pub fn create_empty(dir: &Path) -> Result<(Self, CommitId), GitError> {
        let git = |command| Git::new(dir, command).without_user_config();
        git("init").args(["--quiet", "--bare", "--template="]).bytes()?;
        let (tree, by) = (git("mktree").text()?, "driveby <driveby@localhost> 0 +0000");
        let commit = format!("tree {tree}\nauthor {by}\ncommitter {by}\n\nStart\n");
        let store = git("hash-object").args(["-w", "-t", "commit", "--stdin"]);
        Ok((Self::at(dir.into()), store.with_whole_input(commit.as_bytes())?.text()?.parse()?))
    }

    pub(crate) fn at(git_dir: PathBuf) -> Self {
        Self { objects: Arc::new(Objects::new(git_dir.clone())), git_dir, work_tree: None }
    }

    /// The directory that all worktrees of this clone share.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    pub fn work_tree(&self) -> Option<&Path> {
        self.work_tree.as_deref()
    }

    pub fn is_shallow(&self) -> bool {
        self.git_dir.join("shallow").exists()
    }

    /// The commit that a revision names, if any.
    pub fn resolve(&self, revision: &str) -> Result<Option<CommitId>, GitError> {
        let commit = format!("{revision}^{{commit}}");
        let git = self.git("rev-parse").args(["--verify", "--quiet", "--end-of-options", &commit]);
        git.answer()?.map(|id| Ok(lossy_line(&id).parse()?)).transpose()
    }

    /// Like [`Repo::resolve`], but by the reader that trees use, which saves starting git again.
    /// It is for a short command, since a reader may not see a ref move.
    pub fn resolve_quickly(&self, revision: &str) -> Result<Option<CommitId>, GitError> {
        // A reader that stands in the shared git directory knows only the main worktree's HEAD.
        let is_linked = self.work_tree().is_some_and(|dir| dir.join(".git") != self.git_dir);
        if is_linked && self.objects.dir() == self.git_dir || revision.contains(char::is_control) {
            return self.resolve(revision);
        }
        let id = self.objects.identify(&format!("{revision}^{{commit}}"))?;
        Ok(id.map(|id| id.parse()).transpose()?)
    }

    pub fn tree_id(&self, commit: &CommitId) -> Result<Option<String>, GitError> {
        self.objects.identify(&format!("{commit}^{{tree}}"))
    }

    pub fn tree(&self, commit: &CommitId) -> GitTree {
        GitTree::new(self.clone(), commit.clone())
    }

    pub(crate) fn git(&self, command: &'static str) -> Git {
        Git::new(self.work_tree().unwrap_or(&self.git_dir), command)
    }
}
