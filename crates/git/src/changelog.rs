//! A branch's recent commits with the files that each changed, in two runs of git.

use std::collections::HashMap;

use driveby_core::{CommitId, RepoPath};

use crate::name_status::{self, Status};
use crate::renames::with_renames;
use crate::{GitError, Repo};

/// A commit, compared with its first parent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangeSet {
    pub id: CommitId,
    /// `None` for the first commit, and where a shallow clone ends. It then has no changes.
    pub parent: Option<CommitId>,
    pub changes: Vec<ChangedPath>,
}

/// `from` differs from `to` where the file was renamed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedPath {
    pub from: RepoPath,
    pub to: RepoPath,
}

impl ChangedPath {
    fn of(status: Status) -> Option<Self> {
        match status {
            Status::Added(path) | Status::Deleted(path) => {
                Some(Self { from: path.clone()?, to: path? })
            }
            Status::Changed(from, to) => Some(Self { from: from?, to: to? }),
        }
    }
}

impl Repo {
    /// The newest `most` commits that `head` has and `since` lacks, parents first. A `since` that
    /// this clone does not know holds nothing back.
    pub fn changelog(
        &self,
        since: &CommitId,
        head: &CommitId,
        most: usize,
    ) -> Result<Vec<ChangeSet>, GitError> {
        let git = self.git("rev-list").args(["--parents", "--topo-order", "--reverse"]);
        let git = git.args([format!("--max-count={most}"), head.to_string()]);
        let git = git.args(self.resolve(since.as_str())?.map(|since| format!("^{since}")));
        let (mut commits, mut pairs) = (Vec::new(), String::new());
        for line in git.args(["--"]).text()?.lines() {
            let mut ids = line.split(' ');
            let id: CommitId = ids.next().unwrap_or_default().parse()?;
            let parent: Option<CommitId> = ids.next().map(str::parse).transpose()?;
            pairs.extend(parent.iter().map(|parent| format!("{id} {parent}\n")));
            commits.push(ChangeSet { id, parent, changes: Vec::new() });
        }
        let output = with_renames(|renames| {
            let git = self.git("diff-tree").args(["--stdin", "-r", "-z", "--name-status"]);
            let git = git.args([renames, "--no-rename-empty", "--ignore-submodules"]);
            git.with_whole_input(pairs.as_bytes())?.bytes()
        })?;
        let mut statuses: HashMap<_, _> = name_status::parse(&output).into_iter().collect();
        for commit in &mut commits {
            let files = statuses.remove(&commit.id).unwrap_or_default();
            commit.changes = files.into_iter().filter_map(ChangedPath::of).collect();
        }
        Ok(commits)
    }
}
