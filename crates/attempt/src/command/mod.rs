//! A defect whose check is a command: the order of the steps, and reproducing it.

pub(crate) mod guard;
mod prove;
mod repair;

use driveby_checks::command::propose_setup;
use driveby_core::{CitedFile, Judgement, Likeness, Location, Patch, Scope, Tree, current_path};
use driveby_gate::Gate;
use driveby_sandbox::Job;

use crate::lab::{Blocked, Explanation, Lab, located};
use crate::reading::{Invalid, Reading, Run};
use crate::{Batch, CommandTask, Context, Fault, Objection, Report, Reproduced, Setback};

/// Ends an attempt early, with a result about the finding or with a fault of the machine.
pub(crate) enum Stop {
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

pub(crate) fn fix(
    context: &Context<'_>,
    task: &CommandTask,
    objection: Option<&Objection>,
) -> Result<Report, Fault> {
    report_on(task, |report| {
        let case = Case::open(context, task)?;
        let before = case.reproduce()?;
        report.reproduced.push(case.reproduced(&before[0]));
        let fix = case.reviewed(case.repair(&before, objection)?)?;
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

/// `L` is where its commands run.
pub(crate) struct Case<'a, L = Lab<'a>> {
    context: &'a Context<'a>,
    task: &'a CommandTask,
    gate: Gate<'a>,
    lab: L,
    pub location: Location,
    cited_line_remains: bool,
    /// The regression test against today's base, or an empty patch.
    pub test: Patch,
    test_judgement: Option<Judgement>,
}

impl<'a> Case<'a, ()> {
    /// All that can be known of it without running anything.
    pub(crate) fn on_paper(context: &'a Context<'a>, task: &'a CommandTask) -> Result<Self, Stop> {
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
            let judgement = gate.judge(&test, &Scope::of(&test))?;
            Setback::refusal(&judgement, &test).map_or(Ok(()), Err)?;
            test_judgement = Some(judgement);
        }
        let cited_line_remains = line.is_some();
        Ok(Self {
            context,
            task,
            gate,
            lab: (),
            location,
            cited_line_remains,
            test,
            test_judgement,
        })
    }
}

impl<'a> Case<'a> {
    fn open(context: &'a Context<'a>, task: &'a CommandTask) -> Result<Self, Stop> {
        let Case { gate, location, cited_line_remains, test, test_judgement, .. } =
            Case::on_paper(context, task)?;
        let lab = Lab::open(context)?.map_err(|blocked| match blocked {
            Blocked::NoSandbox(_) => blocked.hold(),
            Blocked::SetupFailed(_) => {
                let Explanation { why, remedy, output } = blocked.explain();
                Setback::Bounced { why, advice: Some(remedy), output }
            }
        })?;
        Ok(Self { context, task, gate, lab, location, cited_line_remains, test, test_judgement })
    }

    fn located(&self, job: &Job) -> Job {
        located(job, &self.location.path, self.location.line)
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
                "the check passes without any fix".into(),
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

pub(crate) fn advice_for(context: &Context<'_>, invalid: Invalid) -> Result<Option<String>, Fault> {
    if !invalid.lacks_dependencies {
        return Ok(invalid.advice);
    }
    Ok(Some(match (&context.spec.setup, propose_setup(&context.base)?.command) {
        (None, Some(setup)) => format!("add `setup = {setup:?}` to .driveby.toml"),
        _ => "install it through `setup` in .driveby.toml, or list it under `sandbox.mounts` in \
              config.toml"
            .into(),
    }))
}
