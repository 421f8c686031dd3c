//! Reproducing, fixing and proving a defect whose check is a command.

use driveby_checks::command::propose_setup;
use driveby_core::{
    CitedFile, Class, FixedBy, Hold, Judgement, Likeness, Location, Patch, Proof, Scope, Tree,
    Verdict, current_path,
};
use driveby_gate::Gate;
use driveby_sandbox::Job;

use crate::harvest::harvest;
use crate::lab::{Blocked, Lab};
use crate::reading::{Invalid, Reading, Run, for_the_record};
use crate::{Batch, CommandTask, Context, Fault, Fix, Report, Reproduced, Setback};

/// Ends an attempt early, with a result about the finding or with a fault of the machine.
enum Stop {
    Setback(Setback),
    Fault(Fault),
}

impl From<Setback> for Stop {
    fn from(setback: Setback) -> Self {
        Self::Setback(setback)
    }
}

impl<E: Into<Fault>> From<E> for Stop {
    fn from(fault: E) -> Self {
        Self::Fault(fault.into())
    }
}

pub(crate) fn fix(context: &Context<'_>, task: &CommandTask) -> Result<Report, Fault> {
    report_on(task, |report| {
        let case = Case::open(context, task)?;
        let before = case.reproduce()?;
        report.reproduced.push(case.reproduced(&before[0]));
        let fix = case.prove(case.make_patch()?, before)?;
        let Judgement { class, verdict, .. } = fix.proof.gate;
        report.batches.push(Batch { class, verdict, fixes: vec![fix] });
        Ok(())
    })
}

pub(crate) fn recheck(context: &Context<'_>, task: &CommandTask) -> Result<Report, Fault> {
    report_on(task, |report| {
        let case = Case::open(context, task)?;
        let run = case.check("checking whether it is still there", &case.test)?;
        // One pass could be luck, so only a second one ends the finding.
        if run.reading == Reading::Passed
            && case.check("checking again", &case.test)?.reading == Reading::Passed
        {
            return Err(gone("its check passes now").into());
        }
        report.reproduced.push(case.reproduced(&run));
        Ok(())
    })
}

fn report_on(
    task: &CommandTask,
    work: impl FnOnce(&mut Report) -> Result<(), Stop>,
) -> Result<Report, Fault> {
    let mut report = Report::default();
    match work(&mut report) {
        Ok(()) => {}
        Err(Stop::Setback(setback)) => report.setbacks.push((task.task.finding, setback)),
        Err(Stop::Fault(fault)) => return Err(fault),
    }
    Ok(report)
}

fn gone(why: &str) -> Setback {
    Setback::Gone { why: why.into() }
}

struct Case<'a> {
    context: &'a Context<'a>,
    task: &'a CommandTask,
    gate: Gate<'a>,
    lab: Lab<'a>,
    location: Location,
    cited_line_remains: bool,
    /// The regression test against today's base, or an empty patch.
    test: Patch,
    test_judgement: Option<Judgement>,
}

impl<'a> Case<'a> {
    fn open(context: &'a Context<'a>, task: &'a CommandTask) -> Result<Self, Stop> {
        let mut location = task.task.location.clone();
        location.path =
            current_path(&context.base, &location.path)?.ok_or(gone("its file is gone"))?;
        let file = CitedFile::find(&context.base, &location.path)?;
        let line = file.as_ref().and_then(|file| location.find_in(&file.text, Likeness::Similar));
        location.line = line.unwrap_or(location.line);

        let gate = Gate::new(&context.base, &context.spec.policy);
        let test = test_on_base(context, task)?;
        let mut test_judgement = None;
        if !test.is_empty() {
            let judgement = gate.judge(&test, &Scope::Paths(test.paths().cloned().collect()))?;
            Setback::refusal(&judgement, &test).map_or(Ok(()), Err)?;
            test_judgement = Some(judgement);
        }
        let lab = Lab::open(context)?.map_err(|blocked| match blocked {
            Blocked::NoSandbox(_) => blocked.hold(),
            Blocked::SetupFailed(_) => {
                let (why, advice, output) = blocked.explain();
                Setback::Bounced { why, advice: Some(advice), output }
            }
        })?;
        let cited_line_remains = line.is_some();
        Ok(Self { context, task, gate, lab, location, cited_line_remains, test, test_judgement })
    }

    /// The location travels in variables, so that it never becomes shell words.
    fn located(&self, job: &Job) -> Job {
        let mut job = job.clone();
        job.env.push(("DRIVEBY_PATH".into(), self.location.path.to_string()));
        job.env.push(("DRIVEBY_LINE".into(), self.location.line.to_string()));
        job
    }

    fn check(&self, doing: &str, patch: &Patch) -> Result<Run, Fault> {
        let doing = format!("{}: {doing}", self.task.task.finding);
        self.lab.run(&doing, &self.located(&self.task.check), patch)
    }

    fn reproduced(&self, run: &Run) -> Reproduced {
        let (finding, location) = (self.task.task.finding, self.location.clone());
        Reproduced { finding, location, output: Some(run.output.clone()) }
    }

    fn reproduce(&self) -> Result<[Run; 2], Stop> {
        let valid_run = |doing| match self.check(doing, &self.test)? {
            Run { reading: Reading::Invalid(invalid), output, .. } => {
                Err(Stop::from(Setback::Bounced {
                    why: format!("the check failed for the wrong reason: {}", invalid.why),
                    advice: advice_for(self.context, invalid)?,
                    output: Some(output),
                }))
            }
            run => Ok(run),
        };
        let runs = [valid_run("reproducing (1 of 2)")?, valid_run("reproducing (2 of 2)")?];
        let (why, advice) = match runs.each_ref().map(|run| run.record.exit_code) {
            [0, 0] if self.task.task.has_failed || !self.cited_line_remains => {
                return Err(gone("its check passes now").into());
            }
            [0, 0] => (
                "the check passes on the default branch".into(),
                "nominate it again with a check that fails because of the defect",
            ),
            [first, second] if first != second => (
                format!("the check is flaky: it exited with {first}, and then with {second}"),
                "nominate it again with a check that fails every time",
            ),
            _ => return Ok(runs),
        };
        let telling = runs.into_iter().max_by_key(|run| run.reading == Reading::Failed);
        let output = telling.map(|run| run.output);
        Err(Setback::Bounced { why, advice: Some(advice.into()), output }.into())
    }

    fn make_patch(&self) -> Result<Patch, Stop> {
        if let Some(approved) = &self.task.task.approved
            && applies(approved, &self.context.base)?
        {
            return Ok(approved.clone());
        }
        let no_fix = |why: &str, output| Setback::held(Hold::NoFix { why: why.into() }, output);
        let Some(fix) = &self.task.fix else {
            return Err(no_fix("reproduced, but its check has no `fix` command", None).into());
        };
        (self.context.host.progress)(&format!("{}: fixing", self.task.task.finding));
        let workspace = self.lab.workspace(&self.test)?;
        let mark = workspace.mark()?;
        let run = self.lab.run_in(&workspace, &self.located(fix))?;
        let failed = |why| Setback::Failed { why, output: Some(run.output.clone()) };
        // A fix that was cut off may be half done. Any exit code is fine: many tools give 1 while
        // other findings remain.
        if run.record.exit_code < 0 {
            return Err(failed(format!("the fix command was stopped: {}", run.ending())).into());
        }
        match harvest(&workspace, &mark, &self.context.base, &self.test)? {
            Err(why) => {
                let why = format!("the patch is too large: {why}");
                Err(Setback::Refused { why, diff: String::new() }.into())
            }
            Ok(patch) if !patch.is_empty() => Ok(patch),
            Ok(_) if run.record.exit_code == 0 => {
                Err(no_fix("its `fix` command changed nothing", Some(run.output)).into())
            }
            Ok(_) => Err(failed(format!("the fix command failed: {}", run.ending())).into()),
        }
    }

    fn prove(&self, patch: Patch, before: [Run; 2]) -> Result<Fix, Stop> {
        let mut gate = self.gate.judge(&patch, &self.task.scope)?;
        Setback::refusal(&gate, &patch).map_or(Ok(()), Err)?;
        if let Some(test) = &self.test_judgement {
            gate.verdict = gate.verdict.max(test.verdict).max(Verdict::Review);
            gate.class = gate.class.max(Class::Test);
            gate.releasable &= test.releasable;
            gate.reasons.extend(test.reasons.iter().cloned());
        }
        gate.class = gate.class.refined_by(self.task.expected);

        let whole = self.test.clone().then(&patch);
        let passing_run = |doing| match self.check(doing, &whole)? {
            run if run.reading == Reading::Passed => Ok(run.record),
            run => Err(Stop::from(Setback::Failed {
                why: format!("the check does not pass with the patch: {}", run.ending()),
                output: Some(run.output),
            })),
        };
        let proof = Proof {
            base: self.context.spec.base.clone(),
            before: before.map(|run| run.record),
            after: [passing_run("proving (1 of 2)")?, passing_run("proving (2 of 2)")?],
            verify: self.lab.verify(&whole)??,
            gate,
            fixed_by: FixedBy::Command,
            review: None,
            patch_digest: whole.digest(),
            diff: for_the_record(&whole.to_diff()),
        };
        Setback::awaiting_release(&self.task.task, &patch, &proof).map_or(Ok(()), Err)?;
        Ok(Fix {
            finding: self.task.task.finding,
            summary: None,
            test: self.test.clone(),
            patch,
            proof,
        })
    }
}

/// The regression test, less what the base has gained of it since.
fn test_on_base(context: &Context<'_>, task: &CommandTask) -> Result<Patch, Stop> {
    let mut test = Patch::default();
    for change in task.test.iter().flat_map(|test| &test.changes) {
        match context.base.read(&change.path)? {
            now if now == change.after => {}
            now if now == change.before => test.changes.push(change.clone()),
            _ => {
                let why = format!("{} has changed since the test was written", change.path);
                let advice = Some("update the test and nominate it again".into());
                return Err(Setback::Bounced { why, advice, output: None }.into());
            }
        }
    }
    Ok(test)
}

fn applies(patch: &Patch, base: &dyn Tree) -> Result<bool, Fault> {
    for change in &patch.changes {
        if base.read(&change.path)? != change.before {
            return Ok(false);
        }
    }
    Ok(true)
}

pub(crate) fn advice_for(context: &Context<'_>, invalid: Invalid) -> Result<Option<String>, Fault> {
    if !invalid.lacks_dependencies {
        return Ok(invalid.advice);
    }
    Ok(Some(match (&context.spec.setup, propose_setup(&context.base)?) {
        (None, Some(setup)) => format!("add `setup = {setup:?}` to .driveby.toml"),
        _ => "install it through `setup` in .driveby.toml, or list it under `sandbox.mounts` in \
              config.toml"
            .into(),
    }))
}
