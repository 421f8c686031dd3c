//! Getting a patch for a reproduced defect: a released one, the check's own fix, or an agent's.

use driveby_agent::{Agent, EarlierRound, FixBrief};
use driveby_core::{CheckRun, FixedBy, Hold, Patch, Scope, Tokens, Tree};
use driveby_sandbox::{Job, Mark, Workspace};

use super::{Case, Stop};
use crate::harvest::harvest;
use crate::reading::{Run, for_the_record};
use crate::{Fault, Fix, Objection, Setback};

/// The fixer may not spend this part of the attempt's tokens, so that its patch can be reviewed.
const REVIEWERS_SHARE: u64 = 5;
const MAX_REASON_CHARS: usize = 500;

fn no_fix(why: impl Into<String>, output: Option<String>) -> Stop {
    Setback::held(Hold::NoFix { why: why.into() }, output).into()
}

impl Case<'_> {
    /// A model is asked only for what no tool can do.
    pub(super) fn repair(
        &self,
        before: &[Run; 2],
        objection: Option<&Objection>,
    ) -> Result<Fix, Stop> {
        let failures = before.each_ref().map(|run| run.record.clone());
        if objection.is_some() {
            let nobody = || no_fix("no agent is configured, and a tool's fix has one form", None);
            let agent = self.context.host.fixer.agent()?.ok_or_else(nobody)?;
            return self.ask(agent, &before[0].output, &failures, objection);
        }
        if let Some(approved) = &self.task.task.approved
            && applies(&approved.patch, &self.context.base)?
        {
            return self.prove(approved.patch.clone(), approved.fixed_by.clone(), &failures);
        }
        let by_command = match &self.task.fix {
            Some(fix) => {
                self.run_fix(fix).and_then(|it| self.prove(it, FixedBy::Command, &failures))
            }
            None => Err(no_fix(
                "reproduced, but its check has no `fix` and no agent is configured",
                None,
            )),
        };
        let Err(Stop::Setback(
            Setback::Failed { .. } | Setback::Held { hold: Hold::NoFix { .. }, .. },
        )) = by_command
        else {
            return by_command;
        };
        match self.context.host.fixer.agent()? {
            Some(agent) => self.ask(agent, &before[0].output, &failures, None),
            None => by_command,
        }
    }

    fn run_fix(&self, fix: &Job) -> Result<Patch, Stop> {
        let (workspace, mark) = self.bench("running the fix command")?;
        let run = self.lab.run_in(&workspace, &self.located(fix))?;
        let failed = |why| Stop::from(Setback::Failed { why, output: Some(run.output.clone()) });
        // A fix that was cut off may be half done. Any exit code is fine: many tools give 1 while
        // other findings remain.
        if run.was_cut_off() {
            return Err(failed(format!("the fix command was stopped: {}", run.ending())));
        }
        match self.take_patch(&workspace, &mark)? {
            patch if !patch.is_empty() => Ok(patch),
            _ if run.record.exit_code == 0 => {
                Err(no_fix("its `fix` command changed nothing", Some(run.output)))
            }
            _ => Err(failed(format!("the fix command failed: {}", run.ending()))),
        }
    }

    /// Each round starts from a fresh checkout. Only a failed proof earns another: a fixer that
    /// the gate has refused is not told how to get past it.
    fn ask(
        &self,
        agent: &Agent,
        check_output: &str,
        failures: &[CheckRun; 2],
        objection: Option<&Objection>,
    ) -> Result<Fix, Stop> {
        let (spec, meter) = (self.context.spec, &self.context.meter);
        // Asked now, since a patch that cannot be reviewed would be paid for and then lost.
        let reviewer = self.context.host.reviewer.agent()?;
        let kept = reviewer.map_or(0, |_| spec.tokens / REVIEWERS_SHARE);
        let mut brief = FixBrief {
            path: self.location.path.clone(),
            line: self.location.line,
            claim: self.task.claim.clone(),
            check: self.task.check.command.clone(),
            check_output: check_output.into(),
            scope: in_words(&self.task.scope),
            earlier: objection.cloned().map(|Objection { diff, why }| EarlierRound {
                diff,
                why,
                output: String::new(),
            }),
        };
        let (mut tokens, mut round) = (Tokens::default(), 0);
        loop {
            round += 1;
            let title = format!("fixer, round {round}");
            let (workspace, mark) = self.bench(&title)?;
            let session = agent.fix(
                self.lab.sandbox(),
                &workspace,
                &brief,
                meter.left_of(spec.tokens - kept),
            )?;
            let (answer, mut run) = meter.record(&title, session)?;
            tokens += run.tokens;
            run.tokens = tokens;
            let said = answer.map_err(|why| Setback::Failed {
                why: format!("the fixer was stopped: {why}"),
                output: None,
            })?;
            let patch = self.take_patch(&workspace, &mark)?;
            self.context.checkouts.discard(workspace);
            if patch.is_empty() {
                let reason: String =
                    for_the_record(said.trim()).chars().take(MAX_REASON_CHARS).collect();
                let reason = if reason.is_empty() { "it gave no reason" } else { &reason };
                return Err(no_fix(format!("the fixer changed nothing: {reason}"), None));
            }
            let diff = patch.to_diff();
            match self.prove(patch, FixedBy::Agent(run), failures) {
                Err(Stop::Setback(Setback::Failed { why, output })) if round < spec.rounds => {
                    let standing = objection.map(|it| format!("\n\nThis still holds: {}", it.why));
                    let why = why + &standing.unwrap_or_default();
                    brief.earlier =
                        Some(EarlierRound { diff, why, output: output.unwrap_or_default() });
                }
                outcome => return outcome,
            }
        }
    }

    /// A checkout for a fixer to work in, and its state beforehand.
    fn bench(&self, doing: &str) -> Result<(Workspace, Mark), Fault> {
        (self.context.host.progress)(&format!("{}: {doing}", self.task.task.finding));
        let workspace = self.lab.workspace(&self.test)?;
        let mark = workspace.mark()?;
        Ok((workspace, mark))
    }

    fn take_patch(&self, workspace: &Workspace, mark: &Mark) -> Result<Patch, Stop> {
        harvest(workspace, mark, &self.context.base, &self.test)?.map_err(|why| {
            Setback::Refused { why: format!("the patch is too large: {why}"), diff: String::new() }
                .into()
        })
    }
}

fn applies(patch: &Patch, base: &dyn Tree) -> Result<bool, Fault> {
    for change in &patch.changes {
        if base.read(&change.path)? != change.before {
            return Ok(false);
        }
    }
    Ok(true)
}

fn in_words(scope: &Scope) -> String {
    let list = |paths: &[driveby_core::RepoPath]| {
        paths.iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    match scope {
        Scope::Anywhere => "any file".into(),
        Scope::Paths(paths) => list(paths).join(", "),
        Scope::Check { globs, inputs, frozen, defective_test } => {
            let mut words = match globs.is_empty() {
                true => "any file that is not a test".into(),
                false => format!("files matching {}", globs.patterns().join(", ")),
            };
            words.extend(defective_test.iter().map(|test| format!("\nand the test {test}")));
            let barred = [list(frozen), inputs.patterns().to_vec()].concat();
            if !barred.is_empty() {
                words.push_str(&format!("\nbut never {}", barred.join(", ")));
            }
            words
        }
    }
}
