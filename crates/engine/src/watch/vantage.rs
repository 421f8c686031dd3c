//! A clone from which somebody watches: how far it has been read, and what they are working on.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use driveby_core::insight::{Context, Developer, Focus};
use driveby_core::{CommitId, Digest, RepoId};
use driveby_git::{AuthoredCommit, Repo, Walk};
use driveby_store::{MemoryKind, Store, Transaction};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::sight::Seat;

const MOST_COMMITS: usize = 50;
const MOST_FILES: usize = 100;
const MOST_ISSUES: usize = 20;
/// Written like the key of an issue.
const STANDARDS: [&str; 6] = ["UTF-", "SHA-", "ISO-", "RFC-", "AES-", "PEP-"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Vantage {
    pub clone: PathBuf,
    pub developer: Developer,
    /// The default branch, when its commits were last read.
    pub head: Option<CommitId>,
    /// Of all that the signals of open branches were last given.
    pub branches: Option<Digest>,
    pub focus: Focus,
    /// The heads that `focus` has learned from.
    pub learned_from: Vec<CommitId>,
    /// A guest's context file, as their last `driveby watch` sent it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<Context>,
}

/// Whether `run` watches from this clone.
pub(crate) fn is_watched(store: &Store, seat: &Seat) -> Result<bool> {
    let Some(repo) = &seat.repo else { return Ok(false) };
    Ok(Vantage::at(store, repo.id, &seat.clone)?.is_some())
}

/// A developer on a client, for whom the server watches from its own clone.
#[derive(Clone)]
pub(crate) struct Guest {
    /// It stands for their clone.
    pub name: PathBuf,
    pub developer: Developer,
    pub context: Context,
}

impl Vantage {
    pub(crate) fn all(store: &Store, repo: RepoId) -> Result<Vec<Self>> {
        Ok(store.watch_memories(repo, MemoryKind::Vantage)?)
    }

    pub(crate) fn at(store: &Store, repo: RepoId, clone: &Path) -> Result<Option<Self>> {
        Ok(store.watch_memory(repo, MemoryKind::Vantage, &clone.to_string_lossy())?)
    }

    /// What was learned of another developer is not carried over.
    pub(super) fn after(earlier: Option<&Self>, clone: &Path, developer: &Developer) -> Self {
        earlier.filter(|it| it.developer == *developer).cloned().unwrap_or_else(|| Self {
            clone: clone.into(),
            developer: developer.clone(),
            head: earlier.and_then(|it| it.head.clone()),
            branches: None,
            focus: Focus::default(),
            learned_from: Vec::new(),
            context: None,
        })
    }

    pub(super) fn save(&self, store: &Transaction<'_>, repo: RepoId) -> Result<()> {
        Ok(store.remember(repo, MemoryKind::Vantage, &self.clone.to_string_lossy(), self)?)
    }

    pub(crate) fn remove(store: &Transaction<'_>, repo: RepoId, clone: &Path) -> Result<()> {
        Ok(store.forget(repo, MemoryKind::Vantage, &clone.to_string_lossy())?)
    }

    /// Adds the files and issues of the developer's own commits after `base`, up to `head`.
    pub(super) fn learn(
        &mut self,
        repo: &Repo,
        aliases: &[Developer],
        base: &CommitId,
        head: &CommitId,
    ) -> Result<()> {
        static ISSUE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"#[0-9]+\b|\b[A-Z]{2,}(?:-[0-9]+)+\b").expect("a literal pattern is valid")
        });
        let is_own = |commit: &AuthoredCommit| {
            let author = Developer::from(commit.author_email.as_str());
            commit.parents.len() == 1 && (author == self.developer || aliases.contains(&author))
        };
        let mut commits = repo.authored_commits(head, base, Walk::All, MOST_COMMITS)?;
        commits.retain(is_own);
        let pairs: Vec<_> = commits.iter().map(|it| (&it.parents[0], &it.id)).collect();
        let files = repo.touched_files(&pairs)?.into_iter().flatten().filter_map(|it| it.after);
        put_first(&mut self.focus.files, files, MOST_FILES);
        let issues = commits.iter().flat_map(|commit| ISSUE.find_iter(&commit.message));
        let issues = issues.map(|it| it.as_str().to_owned());
        let issues = issues.filter(|it| !STANDARDS.iter().any(|name| it.starts_with(name)));
        put_first(&mut self.focus.issues, issues, MOST_ISSUES);
        Ok(())
    }
}

fn put_first<T: PartialEq>(list: &mut Vec<T>, latest: impl Iterator<Item = T>, most: usize) {
    for item in latest.chain(std::mem::take(list)) {
        if list.len() < most && !list.contains(&item) {
            list.push(item);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vantage_of_format_1_reads_whole() {
        let stored = driveby_testkit::Backup::of_format_1().with_json("kind", MemoryKind::Vantage);
        stored.reads_whole::<Vantage>("watch_memory", "body");
    }
}
