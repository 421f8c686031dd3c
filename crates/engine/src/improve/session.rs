//! The loop: choose a finding, take its step to an end, and choose again.

use std::collections::BTreeSet;

use driveby_assets::audit::{Finding, Key, Options};
use driveby_core::{CommitId, Patch, RepoPath, Role, Tree};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::atomic::{files_of, has_a_small_answer};
use super::commits::frozen_commit;
use super::ledger::{Entry, FROZEN, Failed, Ledger, TRIED, Tried};
use super::step::{Next, Step};
use super::stopping::leave_to_change;
use super::workshop::{Flow, Halt, Workshop, audit_with};
use super::{StepView, WaitingFor};
use crate::working_copy::find_file;
use crate::{Code, Error, Result};

const STEP: &str = "step.json";

#[derive(Default, Serialize, Deserialize)]
struct UnderWay {
    step: Option<Step>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Improved {
    pub kept: Vec<StepView>,
    pub undone: Vec<StepView>,
    pub skipped: Vec<SkippedFinding>,
    pub waiting: Option<Waiting>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SkippedFinding {
    pub finding: Finding,
    pub why: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Waiting {
    #[serde(rename = "for")]
    pub what: WaitingFor,
    pub why: String,
    pub step: Option<StepView>,
}

impl Workshop<'_> {
    pub(crate) fn improve(&self, typed: &[String], retry: bool) -> Result<Improved> {
        let options = Options { paths: self.paths(typed)?, ..Options::default() };
        self.reporting(|report| {
            let mut undone = BTreeSet::new();
            let mut audited: Option<(CommitId, Vec<Finding>)> = None;
            if let Some(mut step) = self.under_way()? {
                self.engine.notice(&format!("Going on with {}", headline(&step.finding)));
                self.finish(&mut step, report)?;
                undone.extend(step.undoing().filter(|it| it.is_verdict).map(|_| step.finding.key));
            }
            loop {
                self.mind_the_pause()?;
                let (branch, head) = (self.branch()?, self.head()?);
                let findings = match audited.take().filter(|(at, _)| *at == head) {
                    Some((_, findings)) => findings,
                    None => {
                        self.audit(&head, &options, report.kept.is_empty() && undone.is_empty())?
                    }
                };
                let Some(finding) = self.choose(&findings, &head, &undone, retry, report)? else {
                    return Ok(());
                };
                self.required(Role::Editor)?;
                self.engine.notice(&format!("\nImproving {}", headline(&finding)));
                let mut step = Step::new(finding, branch, head.clone());
                self.finish(&mut step, report)?;
                undone.extend(step.undoing().map(|_| step.finding.key));
                audited = Some((head, findings));
            }
        })
    }

    /// A step that is not frozen has changed nothing, and waits. A frozen one is settled now.
    pub(crate) fn stop(&self) -> Result<Improved> {
        self.reporting(|report| {
            if let Some(mut step) = self.under_way()?.filter(|step| step.freeze.is_some()) {
                if matches!(step.next(), Next::Freeze | Next::PassB) {
                    step.abandon("it was stopped before Pass B");
                }
                self.finish(&mut step, report)?;
            }
            Err(Halt::Wait(WaitingFor::Restart, "stopped; `driveby improve` goes on".into()))
        })
    }

    fn reporting(&self, work: impl FnOnce(&mut Improved) -> Flow) -> Result<Improved> {
        let mut report = Improved::default();
        match work(&mut report) {
            Ok(()) => {}
            Err(Halt::Error(error)) => return Err(error),
            Err(Halt::Wait(what, why)) => {
                let step = self.under_way()?.as_ref().map(StepView::of);
                report.waiting = Some(Waiting { what, why, step });
            }
        }
        Ok(report)
    }

    fn paths(&self, typed: &[String]) -> Result<Vec<RepoPath>> {
        let (tree, mut paths) = (self.repo().tree(&self.head()?), Vec::new());
        for typed in typed {
            let full = self.caller.dir.join(typed).canonicalize().ok();
            if full.as_ref() == Some(&self.root) {
                return Ok(Vec::new());
            }
            let path = find_file(&self.project, &self.caller.dir, typed).map_err(|error| {
                let hint = "an installed skill is improved in the repository that it came from: \
                            pass -C DIR. If it has none, `git init` and commit its directory";
                let is_outside = full.is_some_and(|full| !full.starts_with(&self.root));
                if is_outside { Error { hint: hint.into(), ..error } } else { error }
            })?;
            if tree.entry(&path)?.is_none() {
                let message = format!("{path} is not committed on this branch");
                return Err(Error::new(Code::BadLocation, message, "commit it first"));
            }
            paths.push(path);
        }
        Ok(paths)
    }

    fn audit(&self, head: &CommitId, options: &Options, is_first: bool) -> Flow<Vec<Finding>> {
        self.engine.step("auditing");
        let report =
            self.at_bench(head, |bench| Ok(audit_with(bench, &Patch::default(), options)?))?;
        report.notices.iter().filter(|_| is_first).for_each(|notice| self.engine.notice(notice));
        Ok(report.findings)
    }

    /// The gravest finding that can be worked on. Those before it are reported as skipped.
    fn choose(
        &self,
        findings: &[Finding],
        head: &CommitId,
        undone: &BTreeSet<Key>,
        retry: bool,
        report: &mut Improved,
    ) -> Result<Option<Finding>> {
        let tried: Tried = if retry { Tried::default() } else { self.folder.load(TRIED)? };
        report.skipped.clear();
        for finding in findings.iter().filter(|finding| !undone.contains(&finding.key)) {
            let files = files_of(finding);
            let why = match tried.why_not_again(&finding.key, &self.digest_of(&files, head)?) {
                Some(why) => Some(format!("tried before ({why}); `--retry` tries again")),
                None if !has_a_small_answer(finding) => Some("no small change mends it".into()),
                None => self.obstacle(&files)?,
            };
            match why {
                Some(why) => report.skipped.push(SkippedFinding { finding: finding.clone(), why }),
                None => return Ok(Some(finding.clone())),
            }
        }
        Ok(None)
    }

    fn finish(&self, step: &mut Step, report: &mut Improved) -> Flow {
        let (mut last_word, mut is_taken_up) = (None, true);
        loop {
            if step.freeze.is_none() && step.undoing().is_none() {
                self.mind_the_pause()?;
                // Before what costs the person most. The freeze looks for itself.
                if is_taken_up || matches!(step.next(), Next::Approve | Next::Verify) {
                    self.follow_head(step)?;
                }
            }
            is_taken_up = false;
            match step.next() {
                Next::Research => self.research(step)?,
                Next::Edit => self.edit(step)?,
                Next::PassA => self.pass_a(step)?,
                Next::Approve => self.approve(step)?,
                Next::Draft => self.draft(step)?,
                Next::Label => self.label(step)?,
                Next::Verify => self.verify(step)?,
                Next::AcceptUnverified => self.accept_unverified(step)?,
                Next::Guard => last_word = self.guard(step)?,
                Next::Freeze => self.freeze(step)?,
                // The person may have been at work while the critic read, or a question waited.
                Next::PassB
                | Next::OverridePassB
                | Next::NoteOverride
                | Next::Keep
                | Next::Revert
                    if step.revert.is_none() && self.is_withdrawn(step)? =>
                {
                    step.withdraw();
                }
                Next::PassB => self.pass_b(step)?,
                Next::OverridePassB => self.override_pass_b(step),
                Next::NoteOverride => self.note_override(step)?,
                Next::Revert => self.revert(step)?,
                Next::Keep => break report.kept.push(self.keep(step)?),
                Next::Discard => break report.undone.push(self.discard(step)?),
            }
            self.save(Some(step))?;
        }
        // They may have been marked in a review that was never finished.
        if step.drafted && step.cases.as_ref().is_none_or(|cases| !cases.is_empty()) {
            self.clear_bug_labels(&step.finding.asset)?;
        }
        self.save(None)?;
        last_word.map_or(Ok(()), |error| Err(error.into()))
    }

    fn keep(&self, step: &Step) -> Result<StepView> {
        let (Some(candidate), Some(verification)) = (&step.candidate, &step.verification) else {
            unreachable!("it has been verified")
        };
        let (commit, paths) = (frozen_commit(step), step.paths());
        let mut ledger: Ledger = self.folder.load(FROZEN)?;
        ledger.steps.retain(|entry| entry.commit != commit);
        ledger.steps.push(Entry {
            branch: step.branch.clone(),
            finding: Finding { key: candidate.answers.clone(), ..step.finding.clone() },
            before: self.digest_of(&paths, &step.base)?,
            after: self.digest_of(&paths, &commit)?,
            checks: verification.frozen.clone(),
            labelled: step.cases.clone().unwrap_or_default(),
            commit: commit.clone(),
            paths,
        });
        self.folder.save(FROZEN, &ledger)?;
        self.engine.notice(&format!("Kept as {}.", commit.short()));
        Ok(StepView::of(step))
    }

    fn discard(&self, step: &Step) -> Result<StepView> {
        let Some(given_up) = step.undoing() else { return Ok(StepView::of(step)) };
        if given_up.is_verdict {
            let (key, mut tried) = (step.finding.key.clone(), self.folder.load::<Tried>(TRIED)?);
            let files = self.digest_of(&files_of(&step.finding), &step.base)?;
            tried.forget(&key);
            tried.findings.push(Failed { key, files, why: given_up.why.clone() });
            self.folder.save(TRIED, &tried)?;
        }
        self.engine.notice(&format!("Undone: {}", given_up.why.replace('\n', " ")));
        Ok(StepView::of(step))
    }

    fn under_way(&self) -> Result<Option<Step>> {
        Ok(self.folder.load::<UnderWay>(STEP)?.step)
    }

    pub(super) fn save(&self, step: Option<&Step>) -> Result<()> {
        let _leave = leave_to_change()?;
        self.folder.save(STEP, &UnderWay { step: step.cloned() })
    }
}

fn headline(finding: &Finding) -> String {
    format!("{}:{} ({})", finding.path, finding.line, finding.rule).replace('\n', " ")
}
