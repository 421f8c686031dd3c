//! Questions about many commits or many files, each answered by one run of git.

use driveby_core::{CommitId, RepoPath, Timestamp};

use crate::name_status::{self, Status};
use crate::renames::with_renames;
use crate::{GitError, Repo};

/// Which of the commits in a range to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Walk {
    All,
    /// Those that the branch itself pointed to.
    FirstParents,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AuthoredCommit {
    pub id: CommitId,
    pub parents: Vec<CommitId>,
    pub author_name: String,
    pub author_email: String,
    /// A rebase keeps this one.
    pub authored: Timestamp,
    pub committed: Timestamp,
    pub message: String,
}

impl AuthoredCommit {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default().trim()
    }
}

/// `None` on one side is a file added or deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TouchedFile {
    pub before: Option<RepoPath>,
    pub after: Option<RepoPath>,
}

impl TouchedFile {
    fn of(status: Status) -> Option<Self> {
        let (before, after) = match status {
            Status::Added(path) => (None, path),
            Status::Deleted(path) => (path, None),
            Status::Changed(before, after) => (before, after),
        };
        (before.is_some() || after.is_some()).then_some(Self { before, after })
    }

    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.before.iter().chain(&self.after)
    }
}

impl Repo {
    /// The newest `most` commits that `head` has and `without` lacks, children first.
    pub fn authored_commits(
        &self,
        head: &CommitId,
        without: &CommitId,
        walk: Walk,
        most: usize,
    ) -> Result<Vec<AuthoredCommit>, GitError> {
        let format = "--format=%x00%H%x00%P%x00%an%x00%ae%x00%at%x00%ct%x00%B%x00";
        let git = self.git("rev-list").args(["--date-order", "--encoding=UTF-8", format]);
        let git = git.args((walk == Walk::FirstParents).then_some("--first-parent"));
        let git = git.args([format!("--max-count={most}"), format!("{without}..{head}")]);
        let text = git.args(["--"]).text()?;
        let fields: Vec<_> = text.split('\0').collect();
        let commits =
            fields.as_chunks().0.iter().map(|[_, id, parents, name, email, at, ct, message]| {
                Ok(AuthoredCommit {
                    id: id.parse()?,
                    parents: parents
                        .split_whitespace()
                        .map(str::parse)
                        .collect::<Result<_, _>>()?,
                    author_name: (*name).into(),
                    author_email: email.to_lowercase(),
                    authored: Timestamp(at.parse().unwrap_or_default()),
                    committed: Timestamp(ct.parse().unwrap_or_default()),
                    message: (*message).into(),
                })
            });
        commits.collect()
    }

    /// For each pair of an old and a new commit, the files that differ, with renames found.
    pub fn touched_files(
        &self,
        pairs: &[(&CommitId, &CommitId)],
    ) -> Result<Vec<Vec<TouchedFile>>, GitError> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let mut answers: Vec<Vec<TouchedFile>> = Vec::new();
        let mut rest = pairs;
        while !rest.is_empty() {
            // Git keeps the parent that a line gave to a commit, so no commit may come twice.
            let mut seen = std::collections::HashSet::new();
            let run = rest.iter().take_while(|(_, new)| seen.insert(new)).count();
            let input: String =
                rest[..run].iter().map(|(old, new)| format!("{new} {old}\n")).collect();
            let diff = |renames: &str| -> Result<Vec<u8>, GitError> {
                let git = self.git("diff-tree").args(["--stdin", "--always", "-r", "-z"]);
                let git = git.args(["--name-status", renames, "--no-rename-empty"]);
                git.with_whole_input(input.as_bytes())?.bytes()
            };
            for (_, files) in name_status::parse(&with_renames(diff)?) {
                answers.push(files.into_iter().filter_map(TouchedFile::of).collect());
            }
            rest = &rest[run..];
        }
        if answers.len() != pairs.len() {
            let counts = format!("{} diffs for {} commits", answers.len(), pairs.len());
            return Err(GitError::Unexpected(counts));
        }
        Ok(answers)
    }

    /// The text files of `commit` that hold any of `needles`, each of which is part of one line.
    pub fn files_holding(
        &self,
        commit: &CommitId,
        needles: &[&str],
    ) -> Result<Vec<RepoPath>, GitError> {
        let needles: Vec<_> = needles.iter().copied().filter(|it| !it.is_empty()).collect();
        if needles.is_empty() {
            return Ok(Vec::new());
        }
        let git = self.git("grep").args(["-F", "-I", "-l", "-z", "--full-name", "--no-color"]);
        let git = git.args(["--no-recurse-submodules", "--no-textconv", "-f", "-"]);
        let git = git.args([commit.as_str(), "--"]);
        let git = git.with_whole_input(needles.join("\n").as_bytes())?;
        // Contents that the clone lacks cost only their own file.
        let found = git.answer_despite(|error| error.contains("': unable to read "))?;
        let path = |name: &[u8]| str::from_utf8(name).ok()?.split_once(':')?.1.parse().ok();
        Ok(found.unwrap_or_default().split(|&byte| byte == 0).filter_map(path).collect())
    }
}
