//! Noticing that someone else has fixed a finding that was waiting.

use std::collections::BTreeMap;

use driveby_attempt::{Reproduced, Setback, Work};
use driveby_core::{Check, Finding, FindingId, RepoId, State, Step};
use driveby_store::Stored;

use super::{Coordinator, Subject};
use crate::Result;
use crate::ledger::{advance, finding};
use crate::project::Project;
use crate::tasks::{Plan, plan};

pub(super) type Steps = BTreeMap<FindingId, Step>;

impl Coordinator<'_> {
    pub(super) fn recheck_held(&mut self, repo: RepoId, project: &Project) -> Result<()> {
        let mut held = self.store.findings(repo, &[State::Held])?;
        held.retain(|finding| {
            finding.base.is_none() && self.examined.get(&finding.id) != Some(project.head())
        });
        let steps = self.recheck(project, &held)?;
        if !steps.is_empty() {
            self.store.write(|store| {
                for (id, step) in steps {
                    let finding = finding(store, id)?;
                    if finding.state() == State::Held {
                        advance(store, &finding, step)?;
                    }
                }
                Ok::<_, crate::Error>(())
            })?;
        }
        Ok(())
    }

    /// Those whose check passes on today's head, or `None` if one could not be run.
    pub(super) fn passing_now(
        &mut self,
        project: &Project,
        findings: &[Stored<Finding>],
    ) -> Result<Option<Vec<FindingId>>> {
        let mut steps = self.recheck(project, findings)?;
        steps.retain(|_, step| matches!(step, Step::Obsolete { .. }));
        let all_ran = findings.iter().all(|it| self.examined.get(&it.id) == Some(project.head()));
        Ok(all_ran.then(|| steps.into_keys().collect()))
    }

    /// Runs each finding's check on today's head, to see whether someone else has fixed it.
    pub(super) fn recheck(
        &mut self,
        project: &Project,
        findings: &[Stored<Finding>],
    ) -> Result<Steps> {
        let head = project.head();
        let (mut builtin, mut work) = (Vec::new(), Vec::new());
        for finding in findings.iter().filter(|f| f.fails_on.as_ref().is_some_and(|on| on != head))
        {
            match plan(finding, project, self.operator)? {
                Plan::Builtin(task) => builtin.push(*task),
                Plan::Command(task) => work.push((finding, task)),
                Plan::Inquiry | Plan::Impossible(_) => {}
            }
        }
        let mut reports = Vec::new();
        if !builtin.is_empty() {
            reports.push((head.clone(), self.attempt(project, &Work::RecheckBuiltin(builtin), 0)?));
        }
        self.examined.extend(findings.iter().map(|finding| (finding.id, head.clone())));
        for (finding, task) in work {
            let id = finding.id;
            if self.flights.are_remote() {
                // An answer counts though the branch has moved on, or a busy one would get none.
                self.examined.remove(&id);
                if let Some((on, report)) = self.recheck_afar(project, finding, task)? {
                    self.examined.insert(id, on.clone());
                    reports.push((on, report));
                }
                continue;
            }
            let subject = Subject::Finding(id);
            let report = (!self.is_backing_off(subject))
                .then(|| self.attempt(project, &Work::RecheckCommand(task), 0));
            match report {
                Some(Ok(report)) => reports.push((head.clone(), report)),
                postponed => {
                    self.examined.remove(&id);
                    if let Some(Err(fault)) = postponed {
                        self.back_off([subject], fault);
                    }
                }
            }
        }

        let mut steps = Steps::new();
        for (on, report) in reports {
            for Reproduced { finding: id, location, .. } in report.reproduced {
                // A built-in check is cheap to repeat, so it is worth an event only if it has moved.
                let is_news = |known: &Stored<Finding>| {
                    let moved = known
                        .location
                        .as_ref()
                        .is_none_or(|it| (&it.path, it.line) != (&location.path, location.line));
                    known.id == id && (moved || !matches!(known.check, Some(Check::Builtin(_))))
                };
                if findings.iter().any(is_news) {
                    steps.insert(id, Step::Reproduce { on: on.clone(), location, output: None });
                }
            }
            for (id, setback) in report.setbacks {
                if let Setback::Gone { why } = setback {
                    steps.insert(id, Step::Obsolete { why });
                }
            }
        }
        Ok(steps)
    }
}
