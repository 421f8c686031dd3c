//! From a story to a diagnosis and, where there is one, a check that fails.

mod evidence;

use driveby_agent::{Agent, Diagnosis, InvestigationBrief, Screenshots};
use driveby_core::{AgentRun, Hold, Investigation, Patch, Role};
use driveby_gate::files::is_test;

use crate::harvest::harvest;
use crate::lab::Lab;
use crate::{Context, Fault, InvestigationTask, Report, Setback};
use evidence::Tried;
pub(crate) use evidence::{adds_to_tests, locate};

pub(crate) fn investigate(
    context: &Context<'_>,
    task: &InvestigationTask,
) -> Result<Report, Fault> {
    let outcome = match context.host.investigator.required(Role::Investigator) {
        Ok(agent) => match Lab::open(context)? {
            Ok(lab) => Investigator { context, task, agent, lab }.conclude()?,
            Err(blocked) => Err(blocked.hold()),
        },
        Err(setback) => Err(setback),
    };
    let mut report = Report::default();
    match outcome {
        Ok(investigation) => report.investigated.push((task.finding, investigation)),
        Err(setback) => report.setbacks.push((task.finding, setback)),
    }
    Ok(report)
}

struct Investigator<'a> {
    context: &'a Context<'a>,
    task: &'a InvestigationTask,
    agent: &'a Agent,
    lab: Lab<'a>,
}

/// What one round came to, or why it gave no answer.
type Round = (Result<(Diagnosis, Tried), String>, AgentRun);

impl Investigator<'_> {
    fn conclude(&self) -> Result<Result<Investigation, Setback>, Fault> {
        let task = self.task;
        let screenshots = Screenshots::choose(&task.images, self.context.spec.tokens);
        let mut brief = InvestigationBrief {
            story: &task.story,
            screenshots: &screenshots,
            checks: task.checks.iter().map(|(name, job)| (&**name, &*job.command)).collect(),
            candidates: &task.candidates,
            earlier: None,
        };
        let (answer, mut run) = self.round(1, &brief)?;
        let (mut diagnosis, mut tried) = match answer {
            Ok(answer) => answer,
            Err(why) => {
                let why = format!("the investigator gave no diagnosis: {why}");
                return Ok(Err(Setback::held(Hold::NoVerdict { why }, None)));
            }
        };
        brief.earlier = tried.feedback.take();
        if brief.earlier.is_some() {
            let (answer, again) = self.round(2, &brief)?;
            run.tokens += again.tokens;
            // If there is no second answer the first stands, and a concern in it stands anyway.
            if let Ok((second, second_tried)) = answer {
                let concern = diagnosis.concern.into_iter().chain(second.concern).min();
                (diagnosis, tried) = (Diagnosis { concern, ..second }, second_tried);
            }
        }
        let Tried { location, evidence, .. } = tried;
        let cites_a_test = location.as_ref().is_some_and(|cited| is_test(&cited.path));
        Ok(Ok(Investigation {
            repro: diagnosis.repro,
            root_cause: diagnosis.root_cause,
            proposed_fix: diagnosis.proposed_fix,
            location,
            evidence,
            concern: diagnosis.concern,
            test_is_defect: diagnosis.test_is_defect && cites_a_test,
            same_cause_as: diagnosis.same_cause_as,
            images_left_out: screenshots.left_out,
            run,
        }))
    }

    fn round(&self, number: u32, brief: &InvestigationBrief<'_>) -> Result<Round, Fault> {
        let Context { spec, meter, base, checkouts, .. } = self.context;
        let title = format!("investigator, round {number}");
        (self.context.host.progress)(&format!("{}: {title}", self.task.finding));
        let workspace = self.lab.workspace(&Patch::default())?;
        let mark = workspace.mark()?;
        let tokens = meter.left_of(spec.tokens);
        let session = self.agent.investigate(self.lab.sandbox(), &workspace, brief, tokens)?;
        let (answer, run) = meter.record(&title, session)?;
        let diagnosis = match answer.and_then(|diagnosis| diagnosis.map_err(|none| none.0)) {
            Ok(diagnosis) => diagnosis,
            Err(why) => return Ok((Err(why), run)),
        };
        let edits = harvest(&workspace, &mark, base, &Patch::default())?;
        checkouts.discard(workspace);
        let tried = self.try_out(&diagnosis, edits)?;
        Ok((Ok((diagnosis, tried)), run))
    }
}
