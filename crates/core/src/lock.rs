//! The surfaces that testers have locked, and the findings that wait for them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Finding, Globs, Inquiry, RepoPath, Repository, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SurfaceLock {
    pub surface: String,
    /// As they were configured when it was locked.
    pub paths: Globs,
    pub by: String,
    pub until: Option<Timestamp>,
}

impl SurfaceLock {
    pub fn holds_at(&self, now: Timestamp) -> bool {
        self.until.is_none_or(|until| now < until)
    }

    pub fn reason(&self) -> String {
        format!("{} has locked the surface {}", self.by, self.surface)
    }
}

impl Repository {
    pub fn lock_over<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p RepoPath>,
        now: Timestamp,
    ) -> Option<&SurfaceLock> {
        let held = || self.locks.iter().filter(|lock| lock.holds_at(now));
        paths.into_iter().find_map(|path| held().find(|lock| lock.paths.matches_in_any_case(path)))
    }

    /// The lock that a queued finding waits for. Triage touches no code, and waits for none.
    pub fn lock_on(&self, finding: &Finding, now: Timestamp) -> Option<&SurfaceLock> {
        if self.locks.is_empty() || finding.awaits_triage() {
            return None;
        }
        let by_label = |inquiry: &Inquiry| {
            self.locks.iter().find(|lock| lock.holds_at(now) && inquiry.has_label(&lock.surface))
        };
        self.lock_over(&finding.paths_at_stake(), now)
            .or_else(|| by_label(finding.inquiry.as_ref()?))
    }
}

impl Finding {
    /// The files that its fix would touch, as far as is known.
    pub fn paths_at_stake(&self) -> Vec<RepoPath> {
        let mut paths: Vec<_> = match (&self.location, &self.inquiry) {
            (Some(location), _) => vec![location.path.clone()],
            (None, inquiry) => inquiry.iter().flat_map(|it| it.paths_named()).collect(),
        };
        let patches = self.status.approved_patch().into_iter().chain(&self.test);
        paths.extend(patches.flat_map(|patch| patch.paths().cloned()));
        paths
    }
}
