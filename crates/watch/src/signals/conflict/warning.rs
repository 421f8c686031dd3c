//! What is said of a conflict, and how much it matters.

use std::collections::BTreeSet;

use driveby_core::insight::{
    Concerns, Confidence, Evidence, Observation, Severity, Signal, Urgency,
};
use driveby_core::{RepoPath, Timestamp};

use super::clash::Clash;
use super::stake::is_costly;
use crate::signals::branches::Branch;
use crate::signals::wording::list;

const MAX_NAMED: usize = 50;

pub(super) fn between(
    now: Timestamp,
    both: [&Branch; 2],
    files: &[RepoPath],
    clash: &Clash,
) -> Option<Observation> {
    let [a, b] = both;
    let message = format!("{} and {} will conflict in {}", a.title(), b.title(), list(files));
    let lines = clash.lines.iter().filter(|it| it.path().is_some_and(|path| files.contains(path)));
    // A bot rebases its own branch, and tidying is simply done again.
    let gives_way = |it: &&Branch| {
        it.work.is_tidying || it.work.authors.iter().all(|author| author.contains("[bot]"))
    };
    let is_minor = !is_costly(both, files, &clash.stakes) || both.iter().any(gives_way);
    let urgency = match () {
        // Its conflicts grow as a matter of course, which must not raise them.
        () if both.iter().any(|it| it.is_long_lived()) => Urgency::Someday,
        () if is_minor || !both.iter().all(|it| it.is_active(now)) => Urgency::Weeks,
        () => Urgency::Days,
    };
    Some(Observation {
        next_step: Some(format!(
            "Agree which of {} and {} goes first, and rebase the other onto it",
            a.name, b.name
        )),
        severity: if is_minor { Severity::Low } else { Severity::High },
        urgency,
        ..observation(&both, files, message, lines.cloned().collect())?
    })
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
