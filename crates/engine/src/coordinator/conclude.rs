//! Recording what an attempt found, all in one transaction.

use driveby_attempt::{Batch, Report, Reproduced, Setback};
use driveby_core::{
    Actor, Attempt, AttemptStatus, EventKind, Finding, FindingId, Hold, Limits, State, Status, Step,
};
use driveby_store::{Store, Stored, Transaction};

use super::Coordinator;
use super::inquiry::{Referents, record_investigation, record_triage};
use crate::Result;
use crate::autonomy::modes;
use crate::issues::awaits_a_glance;
use crate::ledger::{advance, event, finding, repository};
use crate::project::Project;

/// A finding is held once so many of its attempts in a row were paid for and then interrupted.
const MAX_PAID_INTERRUPTIONS: usize = 3;
/// Ends the log's entry for each of them.
const PAID: &str = "; its tokens stay charged";

impl Coordinator<'_> {
    /// Its proposals are stored as intents, which the next round carries out.
    pub(super) fn conclude(
        &self,
        attempt: &Stored<Attempt>,
        project: &Project,
        referents: &Referents,
        ended: Attempt,
        report: Report,
    ) -> Result<()> {
        let repo = &repository(self.store, attempt.repo)?;
        let (limits, modes) = (project.limits(self.operator), modes(self.engine, project)?);
        let mut drafts = Vec::new();
        for batch in &report.batches {
            let draft = self.draft(project, batch)?;
            drafts.push((self.venue(repo, project, batch, &draft)?, draft));
        }
        self.store.write(|store| {
            for Reproduced { finding, location, output } in report.reproduced {
                let step = Step::Reproduce { on: attempt.base.clone(), location, output };
                advance_if_working(store, attempt, finding, [step])?;
            }
            for (finding, setback) in report.setbacks {
                advance_if_working(store, attempt, finding, steps_for(setback, limits))?;
            }
            for (id, triage) in report.triaged {
                if let Some(finding) = working_in(store, attempt, id)? {
                    record_triage(store, &finding, triage, referents)?;
                }
            }
            for (id, investigation) in report.investigated {
                if let Some(finding) = working_in(store, attempt, id)? {
                    record_investigation(store, project, &finding, investigation, referents)?;
                }
            }
            for (batch, (venue, draft)) in report.batches.into_iter().zip(drafts) {
                if !may_be_proposed(store, attempt, &batch)? {
                    continue;
                }
                // The check's class and the patch's class must both have earned it.
                let (mut mode, mut must_wait) = (modes.of(batch.class), false);
                for fix in &batch.fixes {
                    let proved = advance(
                        store,
                        &finding(store, fix.finding)?,
                        Step::Prove(fix.proof.clone().into()),
                    )?;
                    mode = mode.min(modes.of(project.config.class_of(proved.check.as_ref())));
                    must_wait |= repo.forge.is_some() && awaits_a_glance(&proved, &modes);
                    if let Some(objection) = self.objection_to(repo, project, &proved, fix) {
                        advance(store, &proved, objection)?;
                        must_wait = true;
                    }
                }
                if !must_wait {
                    draft.intend(store, attempt.repo, project, &venue, mode)?;
                }
            }
            end(store, attempt, ended)
        })
    }
}

/// Ends an attempt. Its findings that have neither a result nor a proposal go back in line.
pub(super) fn end(
    store: &Transaction<'_>,
    attempt: &Stored<Attempt>,
    ended: Attempt,
) -> Result<()> {
    let fault = match &ended.status {
        AttemptStatus::Faulted { why } => Some(why.clone()),
        _ => None,
    };
    let proposals = store.open_proposals(attempt.repo)?;
    let is_proposed = |id| proposals.iter().flat_map(|p| p.undecided()).any(|m| m.finding == id);
    for &id in &attempt.findings {
        let step = match &fault {
            Some(why) if ended.tokens > 0 => after_a_paid_interruption(store, id, why)?,
            Some(why) => Step::Requeue { why: why.clone() },
            None if is_proposed(id) => continue,
            None => Step::Requeue { why: "it waits for the next batch".into() },
        };
        advance_if_working(store, attempt, id, [step])?;
    }
    let finished = event(&Actor::engine(), EventKind::Finished, fault.unwrap_or_default());
    store.swap(attempt, ended, &finished)?;
    Ok(store.remove_order(attempt.id)?)
}

/// A fault uses up no attempt, so one that a finding always provokes would be paid for without end.
fn after_a_paid_interruption(store: &Store, id: FindingId, why: &str) -> Result<Step> {
    use EventKind::{Requeued, Seconded, Started};
    let events = store.events(&id.to_string())?;
    let since_a_result =
        events.iter().rev().take_while(|event| matches!(event.kind, Started | Requeued | Seconded));
    let times = 1 + since_a_result.filter(|event| event.detail.ends_with(PAID)).count();
    if times < MAX_PAID_INTERRUPTIONS {
        return Ok(Step::Requeue { why: format!("{why}{PAID}") });
    }
    let hold = Hold::CannotRun {
        why: format!("{times} attempts were charged and then interrupted, the last one so: {why}"),
        remedy: "mend the cause, which may be this finding's own code or check".into(),
    };
    Ok(Step::Hold { hold, output: None })
}

/// A person may have dismissed a finding while it was being worked on.
pub(super) fn working_in(
    store: &Store,
    attempt: &Attempt,
    id: FindingId,
) -> Result<Option<Stored<Finding>>> {
    let finding = finding(store, id)?;
    let ours = matches!(finding.status, Status::Working { attempt: by, .. } if by == attempt.id);
    Ok(ours.then_some(finding))
}

fn advance_if_working(
    store: &Transaction<'_>,
    attempt: &Attempt,
    id: FindingId,
    steps: impl IntoIterator<Item = Step>,
) -> Result<()> {
    let Some(finding) = working_in(store, attempt, id)? else { return Ok(()) };
    steps.into_iter().try_fold(finding, |finding, step| advance(store, &finding, step)).map(drop)
}

/// A batch was proved as a whole, so it goes out whole or is made again.
fn may_be_proposed(store: &Transaction<'_>, attempt: &Attempt, batch: &Batch) -> Result<bool> {
    let mut whole = true;
    for fix in &batch.fixes {
        let Some(finding) = working_in(store, attempt, fix.finding)? else {
            whole = false;
            continue;
        };
        if fix.summary.is_some() {
            continue;
        }
        // Needing the very same patch again means that a person has undone it.
        let same_patch = |earlier: &Stored<Finding>| {
            let digest = earlier.proof.as_ref().map(|proof| &proof.patch_digest);
            matches!(earlier.state(), State::Landed | State::Reverted)
                && digest == Some(&fix.proof.patch_digest)
        };
        let same_defect = store.findings_of_defect(finding.repo, &finding.key())?;
        if let Some(undone) = same_defect.into_iter().find(same_patch) {
            // The scan for reverts may have seen it first.
            if undone.state() == State::Landed {
                let why = "the very same patch is needed again".into();
                advance(store, &undone, Step::Revert { why })?;
            }
            advance(store, &finding, Step::Link(undone.id))?;
            whole = false;
        }
    }
    Ok(whole)
}

fn steps_for(setback: Setback, limits: Limits) -> Vec<Step> {
    match setback {
        Setback::Gone { why } => vec![Step::Obsolete { why }],
        Setback::Bounced { why, advice, output } => vec![Step::Bounce { why, advice, output }],
        Setback::Refused { why, diff } | Setback::Struck { why, diff } => {
            vec![Step::Refuse { why, diff: Some(diff) }]
        }
        Setback::Failed { why, output } => {
            vec![Step::Fail { why, output, allowed: limits.attempts }]
        }
        Setback::Held { hold, output, proof } => {
            let proved = proof.map(Step::Prove);
            proved.into_iter().chain([Step::Hold { hold, output }]).collect()
        }
    }
}
