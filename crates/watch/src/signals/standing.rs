//! Whether what was seen earlier, or by others, is so.

use std::collections::BTreeSet;

use driveby_core::insight::{Evidence, Observation, Signal};
use driveby_core::{CommitId, ReadError, RepoPath, Tree};
use driveby_git::{Repo, TouchedFile};

use super::settling::breaks_an_invariant;
use super::text::Source;
use super::{assumption, bug_family, invariant, is_about_open_branches, posture};
use crate::lockfile::Format;

/// What is left at `head` of what [`super::NewCommits`] saw. Any other observation stays as it is.
fn remainder(
    repo: &Repo,
    head: &CommitId,
    seen: Observation,
) -> Result<Option<Observation>, ReadError> {
    match seen.signal {
        _ if is_about_open_branches(&seen) => Ok(Some(seen)),
        Signal::BugFamily => bug_family::remainder(repo, head, seen),
        _ if breaks_an_invariant(&seen) => {
            Ok(invariant::still_holds(repo, head, &seen)?.then_some(seen))
        }
        Signal::BrokenAssumption => assumption::remainder(repo, head, seen),
        Signal::DependencyPosture => posture::remainder(repo, head, seen),
        _ => Ok(Some(seen)),
    }
}

/// Those of `earlier` that are true at `head`, each under its key and citing what stands there. If all
/// were true at `since`, only those are searched for again that the files changed since can bear on.
pub fn those_that_hold(
    repo: &Repo,
    since: Option<&CommitId>,
    head: &CommitId,
    earlier: Vec<Observation>,
) -> Result<Vec<Observation>, ReadError> {
    let since = since.filter(|_| !earlier.is_empty());
    // If that cannot be read, each is simply searched for.
    let changed = since.and_then(|since| Changed::read(repo, since, head).ok());
    let mut standing = Vec::new();
    for seen in earlier {
        match &changed {
            Some(changed) if !changed.bears_on(&seen) => standing.push(seen),
            _ => standing.extend(remainder(repo, head, seen)?),
        }
    }
    Ok(standing)
}

/// Whether some of its evidence is in one of these commits, or is of a kind that git cannot tell of.
pub fn is_borne_out(repo: &Repo, heads: &[&CommitId], seen: &Observation) -> bool {
    let has_line = |head: &CommitId, path: &RepoPath, line: u32| match repo.tree(head).read(path) {
        Ok(file) => file.is_some_and(|it| {
            line as usize <= it.bytes.split_inclusive(|byte| *byte == b'\n').count()
        }),
        Err(_) => true,
    };
    seen.evidence.iter().any(|piece| match piece {
        Evidence::Line { path, line, .. } => heads.iter().any(|it| has_line(it, path, *line)),
        Evidence::Commit { commit, .. } => {
            !matches!(repo.resolve_quickly(commit.as_str()), Ok(None))
        }
        Evidence::Ci { .. } | Evidence::Log { .. } | Evidence::Diff { .. } => true,
    })
}

struct Changed {
    paths: Vec<RepoPath>,
    /// As they were, and as they are.
    sources: Vec<Source>,
}

impl Changed {
    fn read(repo: &Repo, since: &CommitId, head: &CommitId) -> Result<Self, ReadError> {
        let files = repo.touched_files(&[(since, head)])?.concat();
        let paths = BTreeSet::from_iter(files.iter().flat_map(TouchedFile::paths));
        let paths = Vec::from_iter(paths);
        let mut sources = Source::read_all(&repo.tree(since), &paths)?;
        sources.extend(Source::read_all(&repo.tree(head), &paths)?);
        Ok(Self { paths: paths.into_iter().cloned().collect(), sources })
    }

    fn bears_on(&self, seen: &Observation) -> bool {
        let needles = match seen.signal {
            Signal::DependencyPosture => {
                return self.paths.iter().any(|it| Format::of(it).is_some());
            }
            Signal::BugFamily => Vec::from_iter(bug_family::needle(seen)),
            _ => assumption::needles(seen),
        };
        let has_one = |text: &str| needles.iter().any(|it| text.contains(it));
        needles.is_empty()
            || self.paths.iter().any(|it| has_one(it.as_str()) || it.file_name() == ".gitignore")
            || self.sources.iter().any(|it| has_one(&it.text))
    }
}
