//! The patrols that read other tools' reports: SARIF and JUnit XML.

use driveby_core::insight::Observation;
use driveby_core::{CommitId, Digest, Timestamp};
use driveby_sandbox::INSIDE_CHECKOUT;
use driveby_watch::patrols::{
    Linted, Report, Seen, TestRun, flaky_tests, lint_results, read_reports,
};

use super::beat::{Beat, Input};
use super::output::Written;
use super::{Round, Standing};
use crate::Result;
use crate::config::{Delay, ReportCommand, ReportFiles};

/// A flaky test mostly passes, so it takes this long without a failure to be cleared.
const FLAKY_FOR: Delay = Delay(14 * 24 * 3600);
const SHORTEST_COMMIT_ID: usize = 7;

/// The head of the default branch when the reports were first seen as they are.
pub(super) type FirstRead = Option<(Digest, CommitId)>;

impl Round<'_> {
    pub(super) fn lint(&self, beat: &Beat<'_>, input: Input<'_>) -> Result<Seen> {
        let project = &self.scene.project;
        let (Input::Command(ReportCommand { check, .. }) | Input::Files(ReportFiles { check, .. })) =
            input;
        let check = check.as_deref().map(|name| name.trim().to_lowercase());
        check.as_deref().map(|name| project.config.check(name)).transpose()?;
        let linted =
            Linted { then: &project.tree, now: &project.tree, root: None, check: check.as_deref() };
        match input {
            Input::Command(command) => {
                let Written { reports, exit_code } = self.run_for_reports(command, 1)?.remove(0)?;
                let mut seen =
                    lint_results(&reports, &Linted { root: Some(INSIDE_CHECKOUT), ..linted })?;
                if exit_code != 0 && seen.observations.is_empty() && seen.gaps.is_empty() {
                    seen.gaps.push(format!("it exited with {exit_code}, but reported no problem"));
                }
                Ok(seen)
            }
            Input::Files(files) => self.with_notes(beat, |first: &mut FirstRead| {
                let reports = read_reports(&self.operators_path(&files.path), &["sarif", "json"])?;
                let digest = Digest::of_parts(reports.iter().map(|report| &report.bytes[..]));
                let commit = match first.take().filter(|(earlier, _)| *earlier == digest) {
                    Some((_, commit)) => project.repo().resolve_quickly(commit.as_str())?,
                    None => None,
                };
                let (_, commit) = first.insert((digest, commit.unwrap_or(project.head().clone())));
                Ok(lint_results(
                    &reports,
                    &Linted { then: &project.repo().tree(commit), ..linted },
                )?)
            }),
        }
    }

    pub(super) fn flaky_tests(&self, input: Input<'_>, standing: &Standing) -> Result<Seen> {
        let project = &self.scene.project;
        let command = match input {
            Input::Command(command) => command,
            Input::Files(files) => {
                let path = self.operators_path(&files.path);
                let mut runs = Vec::new();
                for report in read_reports(&path, &["xml"])? {
                    let commit = self.commit_in(&report, &path.to_string_lossy());
                    runs.push(TestRun { commit, reports: vec![report] });
                }
                return Ok(flaky_tests(&runs, &project.tree)?);
            }
        };
        let times = self.engine.config()?.patrols.test_runs(&project.config.patrols);
        let (mut runs, mut gaps) = (Vec::new(), Vec::new());
        for written in self.run_for_reports(command, times)? {
            match written {
                Ok(Written { reports, .. }) => {
                    runs.push(TestRun { commit: String::new(), reports })
                }
                Err(fault) => gaps.push(fault.message),
            }
        }
        let mut seen = flaky_tests(&runs, &project.tree)?;
        seen.gaps.append(&mut gaps);
        seen.observations.iter_mut().for_each(|it| it.memo = vec![self.now.0.to_string()]);
        let is_recent = |it: &&Observation| {
            let last_seen = it.memo.first().and_then(|at| at.parse().ok()).map(Timestamp);
            last_seen.is_some_and(|at| !FLAKY_FOR.has_passed(at, self.now))
        };
        // Of two with one key, the first counts.
        seen.observations.extend(standing.iter().map(|it| &it.seen).filter(is_recent).cloned());
        Ok(seen)
    }

    /// The commit that a report's path names below `root`, or else nothing.
    fn commit_in(&self, report: &Report, root: &str) -> String {
        let below = report.name.strip_prefix(root).unwrap_or_default().to_ascii_lowercase();
        let words = below.split(|c: char| !c.is_ascii_alphanumeric());
        let ids = words.filter(|it| {
            it.len() >= SHORTEST_COMMIT_ID && it.bytes().all(|c| c.is_ascii_hexdigit())
        });
        let known = |id: &str| self.scene.project.repo().resolve_quickly(id).ok().flatten();
        let commit = ids.clone().find_map(known);
        // A number alone may be a date or a build. A short word may be part of a run's id.
        let likeliest =
            || ids.rev().filter(|id| id.contains(char::is_alphabetic)).max_by_key(|id| id.len());
        let found = commit.as_ref().map(CommitId::as_str).or_else(likeliest);
        found.map(|id| id[..SHORTEST_COMMIT_ID].into()).unwrap_or_default()
    }
}
