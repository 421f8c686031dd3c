//! Asking the triager where a story goes next.

use driveby_agent::Sorted;
use driveby_core::{Hold, Role, Triage};
use driveby_sandbox::Workspace;

use crate::lab::Lab;
use crate::{Context, Fault, Report, Setback, TriageTask};

pub(crate) fn triage(context: &Context<'_>, task: &TriageTask) -> Result<Report, Fault> {
    let mut report = Report::default();
    match ask(context, task)? {
        Ok(triage) => report.triaged.push((task.finding, triage)),
        Err(setback) => report.setbacks.push((task.finding, setback)),
    }
    Ok(report)
}

fn ask(context: &Context<'_>, task: &TriageTask) -> Result<Result<Triage, Setback>, Fault> {
    let ready = context.host.triager.required(Role::Triager).and_then(|triager| {
        Ok((triager, Lab::without_dependencies(context).map_err(|blocked| blocked.hold())?))
    });
    let (triager, lab) = match ready {
        Ok(ready) => ready,
        Err(setback) => return Ok(Err(setback)),
    };
    (context.host.progress)(&format!("{}: triaging", task.finding));
    let empty = Workspace::create(&context.host.scratch)?;
    let tokens = context.meter.left_of(context.spec.tokens);
    let session = triager.triage(lab.sandbox(), &empty, &task.story, &task.candidates, tokens)?;
    let (answer, run) = context.meter.record("triager", session)?;
    Ok(match answer.and_then(|sorted| sorted.map_err(|none| none.0)) {
        Ok(Sorted { verdict, reason }) => Ok(Triage { verdict, reason, run }),
        Err(why) => {
            let why = format!("the triager gave no verdict: {why}");
            Err(Setback::held(Hold::NoVerdict { why }, None))
        }
    })
}
