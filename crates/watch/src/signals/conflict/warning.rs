//! What is said of a conflict, and how much it matters.

use std::collections::BTreeSet;

use driveby_core::insight::{
    Concerns, Confidence, Evidence, Observation, Severity, Signal, Urgency,
};
use driveby_core::{ReadError, RepoPath};

use super::clash::Clash;
use super::crowd::Pair;
use super::stake::{Cost, cost};
use crate::signals::OpenBranches;
use crate::signals::branches::{Branch, Work};
use crate::signals::regulars::Regulars;
use crate::signals::wording::list;

const MAX_NAMED: usize = 50;

pub(super) fn between<'a>(
    open: &OpenBranches<'_>,
    both: [&'a Branch; 2],
    files: &[RepoPath],
    clash: &Clash,
) -> Result<Option<Pair<'a>>, ReadError> {
    let [a, b] = both;
    let message = format!("{} and {} will conflict in {}", a.title(), b.title(), list(files));
    let lines = clash.lines.iter().filter(|it| it.path().is_some_and(|path| files.contains(path)));
    let Some(seen) = observation(&both, files, message, lines.cloned().collect()) else {
        return Ok(None);
    };
    let cost =
        cost(both, files, &clash.stakes).filter(|_| !both.iter().any(|it| it.work.gives_way()));
    let is_among_outsiders = cost.is_some()
        && both.iter().all(|it| it.is_offered())
        && !open.regulars()?.are_colleagues([&a.work, &b.work]);
    let is_minor = match cost {
        // The issue's page shows both.
        Some(Cost::SameJob | Cost::SameSmallJob)
            if both.iter().all(|it| it.is_offered())
                && !a.work.issues.is_disjoint(&b.work.issues) =>
        {
            true
        }
        Some(cost) => is_among_outsiders && !is_news(cost, both, open.regulars()?),
        None => true,
    };
    let urgency = match () {
        // Its conflicts grow as a matter of course, which must not raise them.
        () if both.iter().any(|it| it.is_long_lived()) => Urgency::Someday,
        () if is_minor || !both.iter().all(|it| it.is_active(open.now)) => Urgency::Weeks,
        () => Urgency::Days,
    };
    let names = format!("{} and {}", a.name, b.name);
    let step = match cost {
        Some(Cost::SameJob | Cost::SameSmallJob) => {
            format!("Compare {names}, which seem to do the same job, and go on with one")
        }
        _ => format!("Agree which of {names} goes first, and rebase the other onto it"),
    };
    let severity = if is_minor { Severity::Low } else { Severity::High };
    let seen = Observation { next_step: Some(step), severity, urgency, ..seen };
    Ok(Some(Pair { seen, both, is_among_outsiders }))
}

/// Among outsiders, pull requests cross all day and most are never merged. A keeper who redoes what
/// was offered means to. Only a large job that two people are doing at once is worth stopping.
fn is_news(cost: Cost, both: [&Branch; 2], regulars: &Regulars) -> bool {
    let [a, b] = both.map(|it| &it.work);
    let takes_over =
        |one: &Work, other: &Work| one.begun >= other.begun && regulars.is_by_a_keeper(one);
    // Once both are finished, there is no work left to save.
    let goes_on =
        |one: &Work, later: &Work| one.begun < later.begun && later.begun < one.last_commit;
    matches!(cost, Cost::SameJob)
        && !takes_over(a, b)
        && !takes_over(b, a)
        && (goes_on(a, b) || goes_on(b, a))
}

/// The forge and the next rebase say so too, so it never interrupts.
pub(super) fn with_default(branch: &Branch, files: &[RepoPath]) -> Option<Observation> {
    if files.is_empty() {
        return None;
    }
    let message =
        format!("{} conflicts with the default branch in {}", branch.title(), list(files));
    Some(Observation {
        next_step: Some(format!("Rebase {} onto the default branch", branch.name)),
        severity: Severity::Low,
        urgency: Urgency::Weeks,
        ..observation(&[branch], files, message, Vec::new())?
    })
}

fn observation(
    branches: &[&Branch],
    files: &[RepoPath],
    message: String,
    lines: Vec<Evidence>,
) -> Option<Observation> {
    let named: Vec<_> = files.iter().take(MAX_NAMED).map(RepoPath::as_str).collect();
    let merge =
        Evidence::Log { excerpt: format!("a trial merge conflicts in {}", named.join(", ")) };
    let heads = branches.iter().map(|it| Evidence::commit(it.head.clone(), &it.work.subject));
    let evidence = lines.into_iter().chain([merge]).chain(heads);
    let names: Vec<_> = branches.iter().map(|it| it.name.clone()).collect();
    let key = names.join(" ");
    let authors: BTreeSet<_> = branches.iter().flat_map(|it| &it.work.authors).collect();
    Some(Observation {
        confidence: Confidence::Certain,
        concerns: Concerns {
            authors: authors.into_iter().take(20).cloned().collect(),
            branches: names,
            pulls: branches.iter().filter_map(|it| it.pull).collect(),
            paths: files.iter().take(MAX_NAMED).cloned().collect(),
            ..Concerns::default()
        },
        ..Observation::new(Signal::Conflict, key, message, evidence).ok()?
    })
}
