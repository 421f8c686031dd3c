//! Reading the default branch's checks from the forge, for `ci-red`.

use std::collections::BTreeSet;

use driveby_core::insight::Observation;
use driveby_forge::{CheckResult, CheckState, Forge};
use driveby_git::Walk;
use driveby_watch::signals::{CheckOutcome, CheckRun, CommitChecks, ci_red};

use super::Round;
use super::record::{Reach, Source};
use crate::Result;
use crate::wording::is_our_check;

/// How far back a red check is followed to where it was green.
const MOST_COMMITS: usize = 30;
/// On so many of the newest commits, checks may be yet to start or finish.
const MOST_UNCHECKED: usize = 3;

const CI: Source<'_> = Source { name: "ci-red", reach: Reach::Repository };

impl Round<'_> {
    pub(super) fn read_ci(&mut self) -> Result<()> {
        let Some(link) = &self.scene.link else { return Ok(()) };
        self.take_in(CI, self.ci_signal(link.forge())).map(drop)
    }

    fn ci_signal(&self, forge: &dyn Forge) -> Result<Vec<Observation>> {
        let (repo, head) = (self.scene.project.repo(), self.scene.project.head());
        let known = self.witnessed(self.store, CI)?;
        let mut history = Vec::new();
        for commit in repo.first_parents(head, MOST_COMMITS)? {
            let theirs = forge.checks(&commit)?.into_iter().filter(|it| !is_our_check(&it.name));
            let (subject, author, checks) = (String::new(), String::new(), theirs.map(as_run));
            history.push(CommitChecks { commit, subject, author, checks: checks.collect() });
            let is_all_green = !history[0].checks.is_empty() && never_green(&history).is_empty();
            let is_past_the_newest = history.len() >= MOST_UNCHECKED;
            let is_far_enough = match known.is_empty() {
                true => is_all_green || is_past_the_newest && still_red(&history).is_empty(),
                false => is_past_the_newest && never_green(&history).is_empty(),
            };
            if is_far_enough {
                break;
            }
        }
        if let [_, .., oldest] = &history[..] {
            let commits =
                repo.authored_commits(head, &oldest.commit, Walk::FirstParents, MOST_COMMITS)?;
            for (checked, commit) in history.iter_mut().zip(commits) {
                (checked.subject, checked.author) = (commit.subject().into(), commit.author_email);
            }
        }
        let (mut seen, still_red) = (ci_red(&history), still_red(&history));
        let broken: Vec<_> = failed(&history).difference(&still_red).map(|&it| it.into()).collect();
        seen.iter_mut().for_each(|it| it.memo.clone_from(&broken));
        // Red for longer than we look back is still red.
        let known = known.into_iter().map(|insight| insight.seen);
        seen.extend(
            known.filter(|it| it.memo.iter().any(|name| still_red.contains(name.as_str()))),
        );
        Ok(seen)
    }
}

/// The checks that are in `history`, and have passed on none of its commits.
fn never_green(history: &[CommitChecks]) -> BTreeSet<&str> {
    let passed = |commit: &CommitChecks, name: &str| {
        let has = |outcome| commit.checks.iter().any(|it| it.name == name && it.outcome == outcome);
        has(CheckOutcome::Passed) && !has(CheckOutcome::Failed)
    };
    let names = history.iter().flat_map(|commit| &commit.checks).map(|run| run.name.as_str());
    names.filter(|name| !history.iter().any(|commit| passed(commit, name))).collect()
}

/// Of those, the ones that have failed.
fn still_red(history: &[CommitChecks]) -> BTreeSet<&str> {
    &failed(history) & &never_green(history)
}

fn failed(history: &[CommitChecks]) -> BTreeSet<&str> {
    let runs = history.iter().flat_map(|commit| &commit.checks);
    runs.filter(|run| run.outcome == CheckOutcome::Failed).map(|run| &*run.name).collect()
}

fn as_run(CheckResult { name, state, summary, url, was_cancelled }: CheckResult) -> CheckRun {
    let outcome = match state {
        CheckState::Green => CheckOutcome::Passed,
        CheckState::Red if was_cancelled => CheckOutcome::Unknown,
        CheckState::Red => CheckOutcome::Failed,
        CheckState::Excused | CheckState::Pending | CheckState::AwaitsApproval => {
            CheckOutcome::Unknown
        }
    };
    CheckRun { name, outcome, url, summary }
}
