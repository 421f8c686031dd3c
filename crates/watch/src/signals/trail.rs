//! What has become of the lines that an observation cites.

use driveby_core::RepoPath;
use driveby_core::insight::{Evidence, Observation};
use driveby_git::Repo;

use super::text::Source;
use super::wording::clipped;

/// A longer line may be cited by its start alone.
pub(super) const CITED_BYTES: usize = 300;

/// Those of `suspects` that `seen` cites, even if they have since been shifted, edited or moved. A line
/// that stood there all along and was not cited had been found not to matter.
pub(super) fn follow(repo: &Repo, seen: &Observation, suspects: Vec<Evidence>) -> Vec<Evidence> {
    let mut is_cited = vec![false; suspects.len()];
    let mut claim = |fits: &dyn Fn(Place<'_>) -> bool| {
        let mut free = suspects.iter().zip(&mut is_cited).filter(|(_, is_taken)| !**is_taken);
        let found = free.find(|(it, _)| Place::of(it).is_some_and(fits));
        found.map(|(_, is_taken)| *is_taken = true).is_some()
    };
    let mut lost = Vec::from_iter(seen.evidence.iter().filter_map(Place::of));
    lost.retain(|was| !claim(&|now| now.path == was.path && was.reads_as(now.text)));
    let cause = seen.evidence.iter().find_map(Evidence::commit_id).map(|it| repo.tree(it));
    let is_new = |now: Place<'_>| {
        let then = cause.as_ref().and_then(|tree| Source::read(tree, now.path).ok()?);
        then.is_none_or(|file| !file.text.lines().any(|line| now.reads_as(line)))
    };
    lost.retain(|was| !claim(&|now| was.reads_as(now.text) && is_new(now)));
    lost.retain(|was| !claim(&|now| now.path.file_name() == was.path.file_name() && is_new(now)));
    lost.retain(|_| !claim(&is_new));
    suspects.into_iter().zip(is_cited).filter_map(|(it, is_cited)| is_cited.then_some(it)).collect()
}

#[derive(Clone, Copy)]
struct Place<'a> {
    path: &'a RepoPath,
    text: &'a str,
}

impl<'a> Place<'a> {
    fn of(evidence: &'a Evidence) -> Option<Self> {
        match evidence {
            Evidence::Line { path, text, .. } => Some(Self { path, text }),
            _ => None,
        }
    }

    /// What was stored has lost its secrets.
    fn reads_as(self, line: &str) -> bool {
        clipped(self.text, CITED_BYTES) == clipped(line, CITED_BYTES)
            || self.text == driveby_spool::redact(line)
    }
}
