//! Signals that come from what is going on in a repository. None needs a model or runs its code.

mod assumption;
mod backstory;
mod branches;
mod bug_family;
mod ci_red;
mod conflict;
mod footprint;
mod invariant;
mod landing;
mod past;
mod people;
mod plugin;
mod posture;
mod purpose;
mod regulars;
mod role;
mod settling;
mod standing;
mod text;
mod trail;
pub(crate) mod wording;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use driveby_core::insight::{Observation, Signal};
use driveby_core::{CommitId, ReadError, Timestamp};
use driveby_git::{AuthoredCommit, Repo, TouchedFile, Walk};
use serde::{Deserialize, Serialize};

pub use backstory::Backstory;
pub use branches::OpenBranch;
pub use bug_family::may_be_in_hand;
pub use ci_red::{CheckOutcome, CheckRun, CommitChecks, ci_red};
pub use driveby_core::insight::Invariant;
pub use plugin::{InvalidPluginOutput, MAX_PLUGIN_BYTES, parse_plugin_output};
use regulars::Regulars;
pub use settling::{MOST_SETTLES, USUAL_SETTLE_SECONDS, is_open_to_doubt, time_to_mend};
pub use standing::{is_borne_out, those_that_hold};

use crate::lacking::lacks_contents;

/// After a longer gap, only the newest commits are looked at.
const MAX_COMMITS: usize = 200;

/// The commits that the default branch gained on its way from one head to another.
#[derive(Debug)]
pub struct NewCommits<'a> {
    repo: &'a Repo,
    head: CommitId,
    /// Each against its first parent, oldest first.
    changes: Vec<Change>,
}

#[derive(Clone, Debug)]
struct Change {
    commit: AuthoredCommit,
    parent: CommitId,
    files: Vec<TouchedFile>,
    /// The default branch pointed to it. A merge then stands for all that it brought in.
    is_mainline: bool,
}

impl<'a> NewCommits<'a> {
    /// Empty if the clone no longer has `since`.
    pub fn read(repo: &'a Repo, since: &CommitId, head: &CommitId) -> Result<Self, ReadError> {
        let mut commits = Vec::new();
        if since != head && repo.resolve_quickly(since.as_str())?.is_some() {
            commits = repo.authored_commits(head, since, Walk::All, MAX_COMMITS)?;
        }
        Self::of(repo, head, commits)
    }

    fn of(
        repo: &'a Repo,
        head: &CommitId,
        mut commits: Vec<AuthoredCommit>,
    ) -> Result<Self, ReadError> {
        commits.retain(|commit| !commit.parents.is_empty());
        let pairs: Vec<_> = commits.iter().map(|commit| (&commit.parents[0], &commit.id)).collect();
        let touched = repo.touched_files(&pairs)?;
        let mut next_on_mainline = head.clone();
        let mut changes = Vec::new();
        for (commit, files) in commits.into_iter().zip(touched) {
            let (parent, is_mainline) = (commit.parents[0].clone(), commit.id == next_on_mainline);
            if is_mainline {
                next_on_mainline = parent.clone();
            }
            changes.push(Change { commit, parent, files, is_mainline });
        }
        changes.reverse();
        Ok(Self { repo, head: head.clone(), changes })
    }

    pub fn bug_family(&self) -> Result<Vec<Observation>, ReadError> {
        self.as_far_as_present(bug_family::observe)
    }

    /// What other open branches still use is found by [`OpenBranches::broken_assumption`].
    pub fn broken_assumption(
        &self,
        invariants: &[Invariant],
    ) -> Result<Vec<Observation>, ReadError> {
        let mut observations = self.as_far_as_present(assumption::on_default_branch)?;
        observations.extend(invariant::observe(self, invariants)?);
        Ok(observations)
    }

    pub fn dependency_posture(&self) -> Result<Vec<Observation>, ReadError> {
        self.as_far_as_present(posture::observe)
    }

    /// If `read` fails, it is tried again without the files whose contents the clone lacks.
    fn as_far_as_present<T>(
        &self,
        read: impl Fn(&NewCommits<'_>) -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        read(self).or_else(|_| {
            let mut changes = Vec::new();
            for change in &self.changes {
                let trees = [&change.parent, &change.commit.id].map(|it| self.repo.tree(it));
                let mut files = Vec::new();
                for file in &change.files {
                    files.extend((!lacks_contents(&trees, file)?).then(|| file.clone()));
                }
                changes.push(Change { files, ..change.clone() });
            }
            read(&Self { repo: self.repo, head: self.head.clone(), changes })
        })
    }

    fn mainline(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.is_mainline)
    }
}

/// What need not be worked out again. The caller stores it between runs, and may drop it at will.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BranchCache {
    branches: branches::Cache,
    conflicts: conflict::Cache,
    assumptions: assumption::Cache,
}

/// The branches that somebody is still working on.
///
/// Its signals return all that is true now, so an earlier observation for which
/// [`is_about_open_branches`] holds, and whose key is not among them, is to be withdrawn.
#[derive(Debug)]
pub struct OpenBranches<'a> {
    repo: &'a Repo,
    default_head: CommitId,
    now: Timestamp,
    branches: Vec<branches::Branch>,
    regulars: OnceCell<Regulars>,
    doubted: BTreeSet<String>,
}

impl<'a> OpenBranches<'a> {
    /// Leaves out heads that are merged, stale or not in the clone, and the older of two twins.
    pub fn read(
        repo: &'a Repo,
        default_head: &CommitId,
        heads: &[OpenBranch],
        now: Timestamp,
        cache: &mut BranchCache,
    ) -> Result<Self, ReadError> {
        let branches = branches::read(repo, default_head, heads, now, &mut cache.branches)?;
        Ok(Self {
            repo,
            default_head: default_head.clone(),
            now,
            branches,
            regulars: OnceCell::new(),
            doubted: BTreeSet::new(),
        })
    }

    /// With the keys of the conflicts that the sceptic has kept silent, which do not count as warnings.
    pub fn despite(self, doubted: BTreeSet<String>) -> Self {
        Self { doubted, ..self }
    }

    fn regulars(&self) -> Result<&Regulars, ReadError> {
        if let Some(known) = self.regulars.get() {
            return Ok(known);
        }
        let read = Regulars::read(self.repo, &self.default_head)?;
        Ok(self.regulars.get_or_init(|| read))
    }

    pub fn conflict(&self, cache: &mut BranchCache) -> Result<Vec<Observation>, ReadError> {
        conflict::observe(self, &mut cache.conflicts)
    }

    /// Lets each bug family wait that one of these is already mending, and no longer than that.
    pub fn defer_what_they_mend(&self, seen: &mut [Observation]) -> Result<(), ReadError> {
        bug_family::defer_if_in_hand(self, seen)
    }

    /// Lines that a branch adds, and that use what the default branch has since removed.
    pub fn broken_assumption(
        &self,
        cache: &mut BranchCache,
    ) -> Result<Vec<Observation>, ReadError> {
        let conflicted = conflict::with_default(self, &mut cache.conflicts)?;
        assumption::on_open_branches(self, &conflicted, &mut cache.assumptions)
    }
}

/// Whether it came from [`OpenBranches`].
pub fn is_about_open_branches(observation: &Observation) -> bool {
    observation.signal == Signal::Conflict
        || observation.signal == Signal::BrokenAssumption
            && observation.key.starts_with(assumption::BRANCH_KEY)
}
