//! What a reader needs of the history to judge an oversight, beside the files as they are.

use std::collections::BTreeSet;

use driveby_core::insight::{Evidence, Observation};
use driveby_core::{CommitId, ReadError};

use super::OpenBranches;
use super::branches::Branch;
use super::text::Source;

/// Far more than is shown, so that a secret in that part is whole when it is redacted.
const DIFF_BYTES: u64 = 128 << 10;
const NEWEST_COMMITS: usize = 40;
const FILES_TRACED: usize = 4;
const CHANGES_OF_A_FILE: usize = 3;

#[derive(Debug)]
pub struct Backstory {
    /// With their titles.
    pub passages: Vec<(&'static str, String)>,
    /// Whether an open branch changes a cited line.
    pub is_in_hand: bool,
}

impl OpenBranches<'_> {
    pub fn backstory(&self, seen: &Observation) -> Result<Backstory, ReadError> {
        let (repo, head, mut passages) = (self.repo, &self.default_head, Vec::new());
        for piece in seen.evidence.iter() {
            let Evidence::Commit { commit: id, .. } = piece else { continue };
            let commit = repo.commit(id)?;
            passages.push(("The commit", repo.log_lines(id, None, 1)? + "\n" + &commit.message));
            if let Some(parent) = commit.parents.first() {
                passages.push(("What it changed", repo.start_of_diff(parent, id, DIFF_BYTES)?));
            }
        }
        let newest = repo.log_lines(head, None, NEWEST_COMMITS)?;
        passages.push(("The newest commits of the default branch", newest));
        let cited = BTreeSet::from_iter(seen.evidence.iter().filter_map(Evidence::path));
        for path in cited.into_iter().take(FILES_TRACED) {
            // A partial clone may lack the past.
            if let Ok(changes) = repo.log_lines(head, Some(path), CHANGES_OF_A_FILE) {
                passages.push(("The last changes to a cited file", format!("{path}\n{changes}")));
            }
        }
        passages.extend(repo.last_tag(head)?.map(|tag| ("The last tag", tag)));
        let active = self.branches.iter().filter(|it| it.is_active(self.now));
        let at_work = active.filter(|branch| self.changes_a_cited_line(branch, seen));
        let at_work =
            String::from_iter(at_work.map(|it| format!("{}: {}\n", it.title(), it.work.subject)));
        let is_in_hand = !at_work.is_empty();
        passages.push(("Open branches that change a cited line", at_work));
        Ok(Backstory { passages, is_in_hand })
    }

    fn changes_a_cited_line(&self, branch: &Branch, seen: &Observation) -> bool {
        seen.evidence.iter().any(|piece| {
            let Evidence::Line { path, text, .. } = piece else { return false };
            let has_it = |commit: &CommitId| {
                let source = Source::read(&self.repo.tree(commit), path).unwrap_or_default();
                source.is_some_and(|it| it.has_line(text))
            };
            branch.work.files.changed.contains(path)
                && has_it(&branch.work.fork)
                && !has_it(&branch.head)
        })
    }
}
