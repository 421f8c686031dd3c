//! One commit, read from its object so that neither grafts nor config can change what it says.

use driveby_core::{CommitId, Timestamp};

use crate::{GitError, Repo};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub parents: Vec<CommitId>,
    /// By its committer's clock.
    pub committed: Timestamp,
    pub message: String,
}

impl Repo {
    pub fn commit(&self, id: &CommitId) -> Result<Commit, GitError> {
        let object = self.objects.read(id.as_str())?;
        let object = String::from_utf8_lossy(&object);
        let (headers, message) = object.split_once("\n\n").unwrap_or((&object, ""));
        // To git, only the lines that directly follow `tree` are parents.
        let parents = headers.split('\n').skip(1).map_while(|line| line.strip_prefix("parent "));
        let parents = parents.map(str::parse).collect::<Result<_, _>>()?;
        let committer = headers.split('\n').find(|line| line.starts_with("committer "));
        let seconds = committer.and_then(|line| line.rsplit(' ').nth(1)?.parse().ok());
        Ok(Commit {
            parents,
            committed: Timestamp(seconds.unwrap_or_default()),
            message: message.into(),
        })
    }
}
