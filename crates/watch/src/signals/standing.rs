//! Whether what was seen in earlier commits is still so.

use std::collections::BTreeSet;

use driveby_core::insight::{Observation, Signal};
use driveby_core::{CommitId, ReadError, RepoPath};
use driveby_git::{Repo, TouchedFile};

use super::settling::breaks_an_invariant;
use super::text::Source;
use super::{assumption, bug_family, invariant, is_about_open_branches, posture};
use crate::lockfile::Format;

/// Whether what [`super::NewCommits`] saw is still true at `head`. True for any other observation.
fn still_holds(repo: &Repo, head: &CommitId, observation: &Observation) -> Result<bool, ReadError> {
    match observation.signal {
        _ if is_about_open_branches(observation) => Ok(true),
        Signal::BugFamily => bug_family::still_holds(repo, head, observation),
        _ if breaks_an_invariant(observation) => invariant::still_holds(repo, head, observation),
        Signal::BrokenAssumption => assumption::still_holds(repo, head, observation),
        Signal::DependencyPosture => posture::still_holds(repo, head, observation),
        _ => Ok(true),
    }
}

/// Those of `earlier` that are true at `head`. If all were true at `since`, only those are searched
/// for again that the files changed since then can bear on.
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
        if changed.as_ref().is_some_and(|it| !it.bears_on(&seen)) || still_holds(repo, head, &seen)?
        {
            standing.push(seen);
        }
    }
    Ok(standing)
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
