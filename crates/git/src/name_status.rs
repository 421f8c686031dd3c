//! The output of `git diff-tree --stdin --name-status -z`.

use driveby_core::{CommitId, RepoPath};

/// A name that is no [`RepoPath`] is `None`.
pub(crate) enum Status {
    Added(Option<RepoPath>),
    Deleted(Option<RepoPath>),
    /// The two names are the same unless the file was renamed.
    Changed(Option<RepoPath>, Option<RepoPath>),
}

/// A commit's id, then for each file a status and one name, or two after a rename.
pub(crate) fn parse(output: &[u8]) -> Vec<(CommitId, Vec<Status>)> {
    let mut fields = output.split(|&byte| byte == 0).map(|it| str::from_utf8(it).unwrap_or(""));
    let mut commits: Vec<(CommitId, Vec<Status>)> = Vec::new();
    while let Some(field) = fields.next() {
        if let Ok(id) = field.parse() {
            commits.push((id, Vec::new()));
            continue;
        }
        let mut name = || fields.next().and_then(|name| name.parse::<RepoPath>().ok());
        let first = name();
        let status = match field.chars().next() {
            Some('A') => Status::Added(first),
            Some('D') => Status::Deleted(first),
            Some('R') => Status::Changed(first, name()),
            _ => Status::Changed(first.clone(), first),
        };
        if let Some((_, files)) = commits.last_mut() {
            files.push(status);
        }
    }
    commits
}
