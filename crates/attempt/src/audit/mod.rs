//! Holding a worker's report to its order and to our own clone. All that can be worked out here is
//! worked out again, and nothing of the repository's is run.

mod builtin;
mod command;
mod inquiry;
mod patch;
#[cfg(test)]
mod tests;
mod words;

use std::collections::HashSet;

use driveby_core::{FindingId, Hold, Role, TokenName};

use crate::{Context, Fault, Host, Interruption, Report, Setback, Spec, Staffing, Work};

/// What a worker was asked, and who it is.
pub struct Terms<'a> {
    /// With the path of our own clone.
    pub spec: &'a Spec,
    pub work: &'a Work,
    /// The agents that it was to use.
    pub roles: &'a [Role],
    pub worker: &'a TokenName,
}

pub struct Audited {
    /// Fit to be recorded. It leaves out what was spent, which is accounted for apart.
    pub report: Report,
    /// What no honest worker would have reported. The report then holds nothing to publish.
    pub objection: Option<String>,
}

enum Flaw {
    Untrue(String),
    /// It is untrue, and the gate's own verdict settles the finding.
    Overruled(String, Box<(FindingId, Setback)>),
    Fault(Fault),
}

impl<E: Into<Fault>> From<E> for Flaw {
    fn from(fault: E) -> Self {
        Self::Fault(fault.into())
    }
}

fn untrue(why: impl Into<String>) -> Flaw {
    Flaw::Untrue(why.into())
}

fn require(holds: bool, otherwise: &str) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(untrue(otherwise)) }
}

pub fn audit(terms: &Terms<'_>, mut report: Report) -> Result<Audited, Fault> {
    let transcript = words::transcript(&std::mem::take(&mut report.transcript));
    let interrupted = |by| Report { interrupted: Some(by), ..Report::default() };
    let checked = match report.interrupted.take() {
        Some(Interruption::Outage(why)) => Ok(interrupted(Interruption::Outage(words::why(&why)))),
        Some(Interruption::Fault(why)) => Ok(interrupted(Interruption::Fault(words::why(&why)))),
        None => check(terms, report),
    };
    let (report, objection) = match checked {
        Ok(report) => (report, None),
        Err(Flaw::Untrue(why)) => {
            let why = words::why(&why);
            let fault = format!("the report of worker {} was set aside: {why}", terms.worker);
            (interrupted(Interruption::Fault(fault)), Some(why))
        }
        Err(Flaw::Overruled(why, setback)) => {
            (Report { setbacks: vec![*setback], ..Report::default() }, Some(why))
        }
        Err(Flaw::Fault(fault)) => return Err(fault),
    };
    Ok(Audited { report: Report { transcript, ..report }, objection })
}

fn check(terms: &Terms<'_>, mut report: Report) -> Result<Report, Flaw> {
    accounts_for_each_finding_once(terms.work, &report)?;
    require(fits(terms.work, &report), "it has a result that such work cannot have")?;
    report.setbacks.iter_mut().for_each(|(_, setback)| words::tidy(setback));
    // With no agents and no `verify` command, nothing that follows needs a sandbox.
    let spec = Spec { verify: None, ..terms.spec.clone() };
    let host = Host {
        sandbox: <_>::default(),
        scratch: <_>::default(),
        fixer: Staffing::Nobody,
        reviewer: Staffing::Nobody,
        triager: Staffing::Nobody,
        investigator: Staffing::Nobody,
        dependency_cache: <_>::default(),
        progress: &|_| {},
    };
    let context = &Context::new(&spec, &host)?;
    match terms.work {
        Work::FixBuiltin { tasks, batch_size, max_batches } => {
            require(
                report.batches.len() <= *max_batches,
                "it has more batches than there is room",
            )?;
            let fits = report.batches.iter().all(|it| (1..=*batch_size).contains(&it.fixes.len()));
            require(fits, "a batch is empty or too large")?;
            builtin::check(context, terms, tasks, report)
        }
        Work::RecheckBuiltin(tasks) => Ok(crate::builtin::recheck(context, tasks)?),
        Work::FixCommand(task) | Work::Revise(task, _) | Work::RecheckCommand(task) => {
            command::check(context, terms, task, report)
        }
        Work::Triage(_) => inquiry::check_triage(terms, report),
        Work::Investigate(task) => inquiry::check_investigation(context, terms, task, report),
    }
}

fn accounts_for_each_finding_once(work: &Work, report: &Report) -> Result<(), Flaw> {
    let ordered: HashSet<_> = work.findings().into_iter().collect();
    let fixed = || report.batches.iter().flat_map(|it| &it.fixes).map(|fix| fix.finding);
    let results: Vec<_> = (report.setbacks.iter().map(|(id, _)| *id))
        .chain(report.triaged.iter().map(|(id, _)| *id))
        .chain(report.investigated.iter().map(|(id, _)| *id))
        .chain(fixed())
        .collect();
    let reproduced: Vec<_> = report.reproduced.iter().map(|it| it.finding).collect();
    for list in [&results, &reproduced] {
        let mut seen = HashSet::new();
        for id in list {
            require(ordered.contains(id), &format!("{id} is not one of the attempt's findings"))?;
            require(seen.insert(id), &format!("it has two results for {id}"))?;
        }
    }
    require(fixed().all(|id| reproduced.contains(&id)), "it fixes what it has not reproduced")?;
    let is_a_recheck = matches!(work, Work::RecheckBuiltin(_) | Work::RecheckCommand(_));
    require(!results.is_empty() || (is_a_recheck && !reproduced.is_empty()), "it has no result")
}

/// Whether work of this kind can come to such results.
fn fits(work: &Work, report: &Report) -> bool {
    let Report { reproduced, setbacks, batches, triaged, investigated, .. } = report;
    let (fixes, triages, investigates) = (
        matches!(work, Work::FixBuiltin { .. } | Work::FixCommand(_) | Work::Revise(..)),
        matches!(work, Work::Triage(_)),
        matches!(work, Work::Investigate(_)),
    );
    let inquires = triages || investigates;
    let can_befall = |setback: &Setback| match setback {
        Setback::Held { hold: Hold::ForAPerson { .. } | Hold::OutOfAttempts { .. }, .. } => false,
        Setback::Held { hold: Hold::CannotRun { .. }, .. } => true,
        Setback::Held { hold: Hold::NoVerdict { .. }, .. } => fixes || inquires,
        Setback::Gone { .. } | Setback::Bounced { .. } | Setback::Refused { .. } => !inquires,
        Setback::Held { .. } | Setback::Struck { .. } | Setback::Failed { .. } => fixes,
    };
    (fixes || batches.is_empty())
        && (triages || triaged.is_empty())
        && (investigates || investigated.is_empty())
        && (!inquires || reproduced.is_empty())
        && setbacks.iter().all(|(_, setback)| can_befall(setback))
}
