//! History as text, for a reader and not for a parser.

use std::io::Read;

use driveby_core::{CommitId, RepoPath};

use crate::command::{fields, lossy_line};
use crate::{GitError, Repo};

impl Repo {
    /// A line for each of the newest commits by first parents, or of those that change `path`.
    pub fn log_lines(
        &self,
        head: &CommitId,
        path: Option<&RepoPath>,
        most: usize,
    ) -> Result<String, GitError> {
        let git = self.git("rev-list").envs([("GIT_NO_LAZY_FETCH", "1")]);
        let git = git.args(["--first-parent", "--encoding=UTF-8"]);
        let git = git.args(["--format=%x00%h %cs %an: %s%x00", &format!("--max-count={most}")]);
        let git = git.args([head.as_str(), "--"]).args(path.map(RepoPath::as_str));
        let fields = fields(&git.bytes()?);
        Ok(fields.as_chunks().0.iter().map(|[_header, line]| format!("{line}\n")).collect())
    }

    /// The names of the files that differ, and then the diff: of `paths`, or of all if there are none.
    /// It ends after `most_bytes`, or at a file that the clone lacks.
    pub fn start_of_diff(
        &self,
        old: &CommitId,
        new: &CommitId,
        paths: &[&RepoPath],
        most_bytes: u64,
    ) -> Result<String, GitError> {
        let git = self.git("diff-tree").args(["-r", "--find-renames", "--compact-summary", "-p"]);
        let git =
            git.args(["--stat-width=400", "--stat-graph-width=1", old.as_str(), new.as_str()]);
        let git = git.args(["--"]).args(paths.iter().map(|path| path.as_str()));
        let (mut git, mut start) = (git.spawn_piped()?, Vec::new());
        // Git ends when its output is closed.
        let read = git.stdout.take().map(|it| it.take(most_bytes).read_to_end(&mut start));
        git.wait()?;
        read.transpose()?;
        Ok(lossy_line(&start))
    }
}
