//! How long an author is left to mend what they broke, before anyone is interrupted.

use driveby_core::insight::{Evidence, Observation, Signal};
use driveby_git::Repo;

use super::landing::was_pushed_directly;
use super::{invariant, is_about_open_branches};

/// The default of `watch.settle`.
pub const USUAL_SETTLE_SECONDS: u32 = 3 * 3600;
/// Who pushes directly often goes on the next day. By default this makes two days.
pub const MOST_SETTLES: i64 = 16;
/// Who pushes directly mostly looks at the run, and mends it in that sitting. By default an hour.
const RED_WAITS_PER_SETTLE: i64 = 3;

/// Whether only a guess at what people know and do makes it pressing. The other signals tell of what
/// was declared, has failed, or may be an attack.
pub fn is_open_to_doubt(seen: &Observation) -> bool {
    is_an_oversight(seen) || is_about_open_branches(seen)
}

/// Whether the rules took something that a commit left on the default branch for a mistake.
fn is_an_oversight(seen: &Observation) -> bool {
    matches!(seen.signal, Signal::BugFamily | Signal::BrokenAssumption)
        && !is_about_open_branches(seen)
        && !breaks_an_invariant(seen)
}

pub(super) fn breaks_an_invariant(seen: &Observation) -> bool {
    seen.signal == Signal::BrokenAssumption && seen.key.starts_with(invariant::KEY)
}

/// In seconds, and at most [`MOST_SETTLES`] times `settle`.
pub fn time_to_mend(repo: &Repo, seen: &Observation, settle: i64) -> i64 {
    let comes_of_direct_pushes = || {
        seen.evidence.iter().filter_map(Evidence::commit_id).all(|commit| {
            repo.commit(commit).is_ok_and(|it| was_pushed_directly(&it.parents, &it.message))
        })
    };
    match seen.signal {
        Signal::CiRed if comes_of_direct_pushes() => settle / RED_WAITS_PER_SETTLE,
        Signal::BrokenAssumption if is_an_oversight(seen) && comes_of_direct_pushes() => {
            settle * MOST_SETTLES
        }
        _ if is_an_oversight(seen) || breaks_an_invariant(seen) => settle,
        _ => 0,
    }
}
