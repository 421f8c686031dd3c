//! Who has lately landed work. Where many people do, most of what others offer is never merged.

use std::collections::BTreeSet;

use driveby_core::insight::{Observation, Urgency};
use driveby_core::{CommitId, ReadError};
use driveby_git::{Repo, Walk};

const RECENT_COMMITS: usize = 500;
/// With fewer authors it is a team, and a new name in it is a new colleague.
const OPEN_PROJECT_AUTHORS: usize = 30;

/// What concerns only people who have landed nothing can wait.
pub(super) fn defer_visitors(
    repo: &Repo,
    default_head: &CommitId,
    observations: &mut [Observation],
) -> Result<(), ReadError> {
    let mut pressing = observations.iter_mut().filter(|it| it.urgency >= Urgency::Days).peekable();
    if pressing.peek().is_none() {
        return Ok(());
    }
    let Some(start) = repo.first_parents(default_head, RECENT_COMMITS)?.pop() else {
        return Ok(());
    };
    let commits = repo.authored_commits(default_head, &start, Walk::All, 2 * RECENT_COMMITS)?;
    let regulars: BTreeSet<_> = commits.iter().map(|it| it.author_email.to_lowercase()).collect();
    for seen in pressing.filter(|_| regulars.len() >= OPEN_PROJECT_AUTHORS) {
        if !seen.concerns.authors.iter().any(|it| regulars.contains(&it.to_lowercase())) {
            seen.urgency = Urgency::Weeks;
        }
    }
    Ok(())
}
