//! Whether a workflow would fail, unasked, at a line that names what is gone.

use crate::signals::role::is_one_of;
use crate::signals::text::{Source, is_word_char};

const TRIGGERS: &str = "push pull_request pull_request_target merge_group schedule release \
    workflow_call workflow_run";
/// Keys that only say when a job runs, and keys that say what it does.
const FILTERS: &str = "paths paths-ignore filters changes";
const WORK: &str = "run script uses steps";

pub(super) fn fails_at(workflow: &Source, offset: usize) -> bool {
    !is_started_by_hand(workflow)
        && !is_a_filter(workflow, offset)
        && !runs_a_release(workflow, offset)
}

/// Whoever starts it sees it fail.
fn is_started_by_hand(workflow: &Source) -> bool {
    let head = workflow.text.split("\njobs:").next().unwrap_or_default();
    let lines = head.lines().filter(|it| !it.trim_start().starts_with('#'));
    let mut words = lines.flat_map(|it| it.split(|c| !is_word_char(c)));
    head.contains("workflow_dispatch") && !words.any(|it| is_one_of(it, TRIGGERS))
}

fn is_a_filter(workflow: &Source, offset: usize) -> bool {
    let mut keys = enclosing(workflow, offset).map(|(_, key)| key);
    keys.find(|it| is_one_of(it, FILTERS) || is_one_of(it, WORK))
        .is_some_and(|it| is_one_of(it, FILTERS))
}

/// The job has checked out a version or a commit, which the removal did not change.
fn runs_a_release(workflow: &Source, offset: usize) -> bool {
    let steps = enclosing(workflow, offset).find(|(_, key)| *key == "steps");
    let checkout =
        steps.and_then(|(at, _)| workflow.text[at..offset].rsplit_once("actions/checkout"));
    let Some((_, since)) = checkout else { return false };
    let step = since.lines().map(str::trim).take_while(|it| !it.starts_with("- "));
    let settings = Vec::from_iter(step.filter_map(|it| it.split_once(':')));
    let is_a_version = |value: &str| {
        let value = value.split('#').next().unwrap_or_default();
        !value.contains('$') && value.contains(|c: char| c.is_ascii_digit())
    };
    settings.iter().any(|(key, value)| *key == "ref" && is_a_version(value))
        // One that goes to a directory of its own leaves the first where it was.
        && settings.iter().all(|(key, _)| *key != "path")
}

/// The keys that `offset` is under, nearest first, each with where its line begins.
fn enclosing(workflow: &Source, offset: usize) -> impl Iterator<Item = (usize, &str)> {
    let (mut start, mut outer) = (workflow.line_around(offset).end, usize::MAX);
    workflow.text[..start].split_inclusive('\n').rev().filter_map(move |line| {
        start -= line.len();
        let entry = line.trim_start_matches([' ', '-']);
        let depth = line.len() - entry.len();
        if depth >= outer || !entry.contains(is_word_char) || entry.starts_with('#') {
            return None;
        }
        outer = depth;
        Some((start, entry.split_once(':')?.0))
    })
}
