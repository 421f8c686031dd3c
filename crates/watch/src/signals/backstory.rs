//! What a reader needs of the history to judge a warning, beside the default branch's files.

use std::collections::BTreeSet;

use driveby_core::insight::{Evidence, Observation, Signal};
use driveby_core::{CommitId, ReadError, RepoPath};
use driveby_git::Walk;

use super::branches::Branch;
use super::text::Source;
use super::{OpenBranches, is_about_open_branches};

/// Far more than is shown, so that a secret in that part is whole when it is redacted.
const DIFF_BYTES: u64 = 128 << 10;
const NEWEST_COMMITS: usize = 40;
const FILES_TRACED: usize = 4;
const CHANGES_OF_A_FILE: usize = 3;

/// With its title.
type Passage = (&'static str, String);

#[derive(Debug)]
pub struct Backstory {
    pub passages: Vec<Passage>,
    /// Whether the warning is about an open branch, or one changes a cited line.
    pub is_in_hand: bool,
}

impl OpenBranches<'_> {
    pub fn backstory(&self, seen: &Observation) -> Result<Backstory, ReadError> {
        let mut cited = BTreeSet::from_iter(seen.evidence.iter().filter_map(Evidence::path));
        if cited.is_empty() {
            // A conflict in a picture has no line to cite.
            cited.extend(&seen.concerns.paths);
        }
        let cited = Vec::from_iter(cited.into_iter().take(FILES_TRACED));
        // A conflict cites only the heads of its branches.
        let mut passages = if seen.signal == Signal::Conflict { vec![] } else { self.cause(seen)? };
        passages.extend(self.of_the_default_branch(&cited)?);
        if is_about_open_branches(seen) {
            let is_named = |it: &&Branch| seen.concerns.branches.contains(&it.name);
            for branch in self.branches.iter().filter(is_named) {
                passages.extend(self.of_a_branch(branch, &cited)?);
            }
            return Ok(Backstory { passages, is_in_hand: true });
        }
        let active = self.branches.iter().filter(|it| it.is_active(self.now));
        let at_work = active.filter(|branch| self.changes_a_cited_line(branch, seen));
        let at_work =
            String::from_iter(at_work.map(|it| format!("{}: {}\n", it.title(), it.work.subject)));
        let is_in_hand = !at_work.is_empty();
        passages.push(("Open branches that change a cited line", at_work));
        Ok(Backstory { passages, is_in_hand })
    }

    fn cause(&self, seen: &Observation) -> Result<Vec<Passage>, ReadError> {
        let (repo, mut passages) = (self.repo, Vec::new());
        for id in seen.evidence.iter().filter_map(Evidence::commit_id) {
            let commit = repo.commit(id)?;
            passages.push(("The commit", repo.log_lines(id, None, 1)? + "\n" + &commit.message));
            if let Some(parent) = commit.parents.first() {
                let diff = repo.start_of_diff(parent, id, &[], DIFF_BYTES)?;
                passages.push(("What it changed", diff));
            }
        }
        Ok(passages)
    }

    fn of_the_default_branch(&self, cited: &[&RepoPath]) -> Result<Vec<Passage>, ReadError> {
        let (repo, head) = (self.repo, &self.default_head);
        let newest = repo.log_lines(head, None, NEWEST_COMMITS)?;
        let mut passages = vec![("The newest commits of the default branch", newest)];
        for path in cited {
            // A partial clone may lack the past.
            if let Ok(changes) = repo.log_lines(head, Some(path), CHANGES_OF_A_FILE) {
                passages.push(("The last changes to a cited file", format!("{path}\n{changes}")));
            }
        }
        passages.extend(repo.last_tag(head)?.map(|tag| ("The last tag", tag)));
        Ok(passages)
    }

    fn of_a_branch(&self, branch: &Branch, cited: &[&RepoPath]) -> Result<[Passage; 3], ReadError> {
        let Branch { head, work, .. } = branch;
        let commits = self.repo.authored_commits(head, &work.fork, Walk::All, NEWEST_COMMITS)?;
        let commits = String::from_iter(commits.iter().map(|it| {
            let hours = self.now.0.saturating_sub(it.authored.0).max(0) / 3600;
            format!("\n{hours} hours ago, {}: {}\n", it.author_name, it.message.trim())
        }));
        let fork = self.repo.log_lines(&work.fork, None, 1)?;
        let files = String::from_iter(work.files.changed.iter().map(|path| format!("{path}\n")));
        let diff = self.repo.start_of_diff(&work.fork, head, cited, DIFF_BYTES)?;
        Ok([
            ("An open branch", format!("{}, which builds on {fork}{commits}", branch.title())),
            ("The files that this branch changes", files),
            ("What it changes in the cited files", diff),
        ])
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
