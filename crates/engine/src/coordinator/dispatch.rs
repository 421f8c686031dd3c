//! Choosing the next attempt, and running it.

use driveby_attempt::{Report, Work};
use driveby_core::{
    Actor, Attempt, AttemptId, AttemptStatus, EventKind, Finding, Limits, RepoId, State, Step,
};
use driveby_store::{Stored, Transaction};

use super::tasks::{Plan, plan};
use super::{Coordinator, Subject, conclude};
use crate::Result;
use crate::ledger::{advance, event, now};
use crate::project::Project;

impl Coordinator<'_> {
    /// Runs one attempt, if anything can be attempted.
    pub(super) fn dispatch(
        &mut self,
        repo: RepoId,
        project: &Project,
        limits: Limits,
    ) -> Result<bool> {
        if self.store.findings(repo, &[State::Queued])?.is_empty() {
            return Ok(false);
        }
        let Some((attempt, work)) =
            self.store.write(|store| self.claim(store, repo, project, limits))?
        else {
            return Ok(false);
        };
        if let Work::FixBuiltin { tasks, .. } = &work {
            self.engine.step(&format!("fixing and proving {} of the findings", tasks.len()));
        }
        let concluded = self
            .attempt(project, &work)
            .and_then(|report| self.conclude(&attempt, project, limits, report));
        match concluded {
            Ok(proposals) => {
                for proposal in proposals {
                    self.open(project.repo(), &proposal)?;
                }
            }
            Err(fault) => {
                let status = AttemptStatus::Faulted { why: fault.message.clone() };
                self.store.write(|store| conclude::end(store, &attempt, status))?;
                self.back_off(attempt.findings.iter().copied().map(Subject::Finding), fault);
            }
        }
        Ok(true)
    }

    pub(super) fn attempt(&self, project: &Project, work: &Work) -> Result<Report> {
        let spec = project.spec(self.operator);
        self.engine.with_host(|host| Ok(driveby_attempt::run(&spec, work, host)?))
    }

    /// Takes the oldest finding that can go ahead. With a built-in one go others of its kind, as
    /// many as there is room for without passing a command's finding that waits too.
    fn claim(
        &self,
        store: &Transaction<'_>,
        repo: RepoId,
        project: &Project,
        limits: Limits,
    ) -> Result<Option<(Stored<Attempt>, Work)>> {
        let open = store.open_proposals(repo)?.len();
        let mut max_batches = (limits.open_proposals as usize).saturating_sub(open);
        let batch_size = limits.batch_size as usize;
        let (mut findings, mut tasks) = (Vec::new(), Vec::new());
        for finding in store.findings(repo, &[State::Queued])? {
            if self.is_backing_off(Subject::Finding(finding.id)) {
                continue;
            }
            match plan(&finding, project, self.operator)? {
                Plan::Impossible(why) => {
                    advance(store, &finding, Step::Bounce { why, advice: None, output: None })?;
                }
                Plan::Builtin(task) if tasks.len() < max_batches.saturating_mul(batch_size) => {
                    tasks.push(*task);
                    findings.push(finding);
                }
                Plan::Builtin(_) => {}
                Plan::Command(_) if !tasks.is_empty() => {
                    max_batches = max_batches.min(tasks.len().div_ceil(batch_size));
                }
                // With no fixer it can only be reproduced, which needs no room.
                Plan::Command(task) if max_batches > 0 || task.fix.is_none() => {
                    let attempt = start(store, repo, project, &[finding])?;
                    return Ok(Some((attempt, Work::FixCommand(task))));
                }
                Plan::Command(_) => {}
            }
        }
        if tasks.is_empty() {
            return Ok(None);
        }
        let attempt = start(store, repo, project, &findings)?;
        Ok(Some((attempt, Work::FixBuiltin { tasks, batch_size, max_batches })))
    }
}

fn start(
    store: &Transaction<'_>,
    repo: RepoId,
    project: &Project,
    findings: &[Stored<Finding>],
) -> Result<Stored<Attempt>> {
    let new = |id| Attempt {
        id: AttemptId(id),
        repo,
        base: project.head().clone(),
        findings: findings.iter().map(|finding| finding.id).collect(),
        started_at: now(),
        tokens: 0,
        transcript: String::new(),
        status: AttemptStatus::Running,
    };
    let attempt = store.insert(new, &event(&Actor::engine(), EventKind::Started, ""))?;
    for finding in findings {
        advance(store, finding, Step::Start(attempt.id))?;
    }
    Ok(attempt)
}
