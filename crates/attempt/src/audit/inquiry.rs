//! What a worker says that a triager or an investigator said.

use driveby_agent::Cited;
use driveby_core::{Check, Evidence, Location, Patch, Role, Scope, TriageVerdict};
use driveby_gate::Gate;
use driveby_gate::files::is_test;

use super::{Flaw, Terms, patch, require, untrue, words};
use crate::investigate::{adds_to_tests, locate};
use crate::{Context, InvestigationTask, Report, Setback};

const MAX_COMMAND_BYTES: usize = 16 << 10;

pub(super) fn check_triage(terms: &Terms<'_>, mut report: Report) -> Result<Report, Flaw> {
    for (_, triage) in &mut report.triaged {
        triage.reason = words::why(&triage.reason);
        triage.run = words::agent_run(terms, Role::Triager, &triage.run)?;
        if let TriageVerdict::Duplicate { of } = &mut triage.verdict {
            *of = words::why(of);
        }
    }
    Ok(Report { triaged: report.triaged, setbacks: report.setbacks, ..Report::default() })
}

pub(super) fn check_investigation(
    context: &Context<'_>,
    terms: &Terms<'_>,
    task: &InvestigationTask,
    mut report: Report,
) -> Result<Report, Flaw> {
    for (_, found) in &mut report.investigated {
        let texts = [&mut found.repro, &mut found.root_cause, &mut found.proposed_fix];
        for text in texts.into_iter().chain(&mut found.same_cause_as) {
            *text = words::why(text);
        }
        found.run = words::agent_run(terms, Role::Investigator, &found.run)?;
        found.images_left_out = found.images_left_out.min(task.images.len());
        if let Some(Location { path, line, .. }) = &found.location {
            let cited = Cited { path: path.to_string(), line: *line };
            found.location = Some(locate(&context.base, Some(&cited))?.map_err(untrue)?);
        }
        found.test_is_defect &= found.location.as_ref().is_some_and(|it| is_test(&it.path));
        match &mut found.evidence {
            Evidence::NoCheck { why } => *why = words::why(why),
            Evidence::Failing { check, test, output } => {
                let cited = found.location.as_ref();
                let cited = cited.ok_or_else(|| untrue("it has a check and no location"))?;
                require(is_known(check, task), "its check is not one that it could have run")?;
                test.iter().try_for_each(|test| screen(context, test, cited))?;
                *output = words::output(output);
            }
        }
    }
    Ok(Report { investigated: report.investigated, setbacks: report.setbacks, ..Report::default() })
}

fn is_known(check: &Check, task: &InvestigationTask) -> bool {
    match check {
        Check::FreeForm(command) => command.len() <= MAX_COMMAND_BYTES,
        Check::Named(name) => task.checks.iter().any(|(known, _)| known == name),
        Check::Builtin(_) => false,
    }
}

fn screen(context: &Context<'_>, test: &Patch, cited: &Location) -> Result<(), Flaw> {
    patch::applies(test, &context.base, &Patch::default())?;
    let only_adds = test.changes.iter().all(|it| adds_to_tests(it) && it.path != cited.path);
    require(only_adds, "its regression test does more than add to the tests")?;
    let gate = Gate::new(&context.base, &context.spec.policy);
    let judgement = gate.judge(test, &Scope::of(test))?;
    Setback::refusal(&judgement, test).map_or(Ok(()), |refusal| Err(untrue(refusal.why())))
}
