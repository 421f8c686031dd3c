//! Making a pull request's fixes again, through the same proof and gates. Its findings stay
//! `proposed` meanwhile.

use driveby_attempt::{Approved, Batch, Fix, Objection, Report, Setback, Work};
use driveby_core::{
    Closing, Digest, EventKind, Finding, Hold, ProposalStatus, PullNumber, PullRecord, Step,
};
use driveby_store::Stored;

use super::Visit;
use super::revise::Complaint;
use crate::Result;
use crate::coordinator::allowance::allowance;
use crate::coordinator::collect::Landed;
use crate::coordinator::dispatch::record_attempt;
use crate::coordinator::errands::{Awaited, Redo};
use crate::coordinator::flight::Purpose;
use crate::coordinator::publish::may_be_pushed;
use crate::coordinator::recheck::Steps;
use crate::coordinator::{Subject, conclude};
use crate::ledger::{advance, finding, now};
use crate::project::Project;
use crate::tasks::{Plan, approved, plan};

pub(super) enum Outcome {
    Replaced,
    /// No fix came of it, for this reason.
    Failed(String),
    /// An outage or a budget stands in the way, which is no verdict.
    Postponed,
}

impl Visit<'_, '_> {
    /// Makes the same fixes on today's default branch. If that fails, they start afresh.
    pub(super) fn redo(&mut self, number: PullNumber, why: &str) -> Result<()> {
        let why_not = |failure: &str| format!("{why}, and it could not be redone: {failure}");
        let account = |record: &mut PullRecord, failure: Option<&str>| {
            record.beyond_repair = failure.map(why_not)
        };
        match self.make_again(number, why, None, account)? {
            Outcome::Failed(failure) => {
                self.close(number, Closing::Withdrawn { why: why_not(&failure) })
            }
            Outcome::Replaced | Outcome::Postponed => Ok(()),
        }
    }

    /// `account` is stored with the attempt's result, whatever that is, so it is never made twice.
    pub(super) fn make_again(
        &mut self,
        number: PullNumber,
        why: &str,
        complaint: Option<&Complaint<'_>>,
        account: impl FnOnce(&mut PullRecord, Option<&str>),
    ) -> Result<Outcome> {
        self.dequeue(number)?;
        if let Some(obstacle) = self.confidentiality()? {
            return self.wait_for(format!("{why}; {obstacle}")).map(|()| Outcome::Postponed);
        }
        let members = self.waiting()?;
        let redo = self.occasion(&members, why, complaint);
        let (its_own, landed) = match self.coordinator.await_redo(&redo)? {
            Awaited::Landed(project, landed) => (Some(project), *landed),
            Awaited::NotYet => return Ok(Outcome::Postponed),
            Awaited::NotSent => match self.begin(&members, redo, complaint)? {
                Ok(landed) => (None, landed),
                Err(outcome) => return Ok(outcome),
            },
        };
        let project = its_own.as_deref().unwrap_or(self.project);
        let Landed { attempt, ended, report } = landed;

        let mut record = self.record.clone();
        let mut refusals = refusals(&report);
        let batch = self.replacement(project, &members, report, complaint.is_some());
        account(&mut record, batch.as_ref().err().map(String::as_str));
        let dropped = self.start_afresh(format!("{why}, and the rest was redone without it"));
        let draft = batch.as_ref().ok().map(|batch| self.coordinator.draft(project, batch));
        let (draft, base) = (draft.transpose()?, project.head());
        let outcome =
            batch.as_ref().map_or_else(|why| Outcome::Failed(why.clone()), |_| Outcome::Replaced);
        let is_whole = |store: &driveby_store::Store| -> Result<bool> {
            members
                .iter()
                .try_fold(true, |whole, it| Ok(whole && finding(store, it.id)?.status == it.status))
        };
        self.amend(EventKind::Revised, why, |store, proposal| {
            conclude::end(store, &attempt, ended)?;
            let is_whole = is_whole(store)?;
            let fixes = batch.as_ref().ok().map(|batch| &batch.fixes);
            // A failed revision leaves the fix as it was, and says nothing against that.
            let is_judged = is_whole && (fixes.is_some() || complaint.is_none());
            for member in proposal.members.iter_mut().filter(|it| is_judged && it.outcome.is_none())
            {
                let fix =
                    fixes.and_then(|fixes| fixes.iter().find(|fix| fix.finding == member.finding));
                let step = (fix.map(|fix| Step::Prove(fix.proof.clone().into())))
                    .or_else(|| refusals.remove(&member.finding))
                    .or_else(|| fixes.map(|_| dropped.clone()));
                if let Some(step) = step {
                    let moved = advance(store, &finding(store, member.finding)?, step)?;
                    member.outcome = fix.is_none().then(|| moved.state());
                }
            }
            if let Some(draft) = draft.filter(|_| is_whole) {
                draft.replace(proposal, base);
                proposal.status = ProposalStatus::Opening;
                (record.sealed, record.waits_for) = (false, None);
            }
            proposal.pull = Some(record);
            Ok(())
        })?;
        Ok(outcome)
    }

    fn occasion(
        &self,
        members: &[Stored<Finding>],
        why: &str,
        complaint: Option<&Complaint<'_>>,
    ) -> Redo {
        let members = members.iter().map(|finding| finding.id.to_string());
        let parts: Vec<_> = members.chain(complaint.map(Complaint::for_the_fixer)).collect();
        Redo {
            proposal: self.proposal.id,
            head: self.proposal.head.clone(),
            occasion: Digest::of_parts(parts.iter().map(String::as_bytes)),
            why: why.into(),
            answers_a_complaint: complaint.is_some(),
        }
    }

    /// Runs the attempt here, or sends it to a worker. The inner error is why there is no report.
    fn begin(
        &mut self,
        members: &[Stored<Finding>],
        redo: Redo,
        complaint: Option<&Complaint<'_>>,
    ) -> Result<Result<Landed, Outcome>> {
        let (operator, why) = (self.coordinator.operator, &redo.why);
        let postponed = |()| Err(Outcome::Postponed);
        let work = match self.work_for(members, complaint)? {
            Ok(work) => work,
            Err(why) => return Ok(Err(Outcome::Failed(why))),
        };
        let needs_a_model = work.roles().iter().any(|role| operator.has(*role));
        let tokens =
            if needs_a_model { allowance(self.store, operator, self.repo.id)? } else { Ok(0) };
        let tokens = match tokens {
            Ok(tokens) => tokens,
            Err(wait) => return self.wait_for(format!("{why}; {wait}")).map(postponed),
        };
        let repo = self.store.repo(self.repo.id)?;
        if let Some(lock) = members.iter().find_map(|it| repo.as_ref()?.lock_on(it, now())) {
            return self.wait_for(format!("{why}; {}", lock.reason())).map(postponed);
        }
        let is_crowded =
            self.repo.session().is_some() && !self.coordinator.flights.has_a_place_for(self.repo);
        if is_crowded
            || self.store.pause()?.is_some()
            || members.iter().any(|it| self.coordinator.is_backing_off(Subject::Finding(it.id)))
        {
            return Ok(postponed(()));
        }
        let (repo, project) = (self.repo.id, self.project);
        if self.coordinator.flights.are_remote() {
            let errand = (Purpose::Redo(redo), work);
            let sent = self.coordinator.send_on_an_errand(repo, project, members, tokens, errand);
            return sent.map(postponed);
        }
        let attempt =
            self.store.write(|store| record_attempt(store, repo, project, members, tokens))?;
        Ok(self.coordinator.carry_out(attempt, project, &work)?.ok_or(Outcome::Postponed))
    }

    fn work_for(
        &self,
        members: &[Stored<Finding>],
        complaint: Option<&Complaint<'_>>,
    ) -> Result<Result<Work, String>> {
        let mut tasks = Vec::new();
        for finding in members {
            match plan(finding, self.project, self.coordinator.operator)? {
                Plan::Impossible(why) => return Ok(Err(why)),
                Plan::Inquiry => return Ok(Err("it has no check".into())),
                Plan::Builtin(mut task) => {
                    task.task.approved = self.as_proposed(finding)?;
                    tasks.push(*task);
                }
                Plan::Command(mut task) => {
                    let diff = finding.proof.as_ref().map(|it| it.diff.clone()).unwrap_or_default();
                    return Ok(Ok(match complaint {
                        Some(it) => Work::Revise(task, Objection { diff, why: it.for_the_fixer() }),
                        None => {
                            task.task.approved = self.as_proposed(finding)?;
                            Work::FixCommand(task)
                        }
                    }));
                }
            }
        }
        Ok(Ok(Work::FixBuiltin { batch_size: tasks.len(), tasks, max_batches: 1 }))
    }

    /// Where the same patch still applies, neither a fixer nor a second release is needed for it.
    fn as_proposed(&self, finding: &Finding) -> Result<Option<Approved>> {
        let mirror = self.project.repo();
        let member = self.proposal.undecided().find(|member| member.finding == finding.id);
        let Some((member, proof)) = member.zip(finding.proof.as_ref()) else { return Ok(None) };
        let Some(parent) = mirror.resolve(&format!("{}^", member.commit))? else { return Ok(None) };
        let patch = mirror.diff(&parent, &member.commit)?;
        Ok(Some(approved(patch, proof)))
    }

    /// The batch that may take the pull request's place, or why there is none.
    fn replacement(
        &self,
        project: &Project,
        members: &[Stored<Finding>],
        report: Report,
        must_differ: bool,
    ) -> Result<Batch, String> {
        let Some(batch) = report.batches.into_iter().next() else {
            return Err(report
                .setbacks
                .first()
                .map_or("no fix came of it", |(_, it)| in_public(it))
                .into());
        };
        let is_known = |digest| {
            members.iter().filter_map(|it| it.proof.as_ref()).any(|it| it.patch_digest == digest)
        };
        let is_the_same = self.proposal.base == *project.head()
            && batch.fixes.iter().all(|fix| is_known(fix.proof.patch_digest.clone()));
        let strays = |fix: &Fix| {
            let mut own = members.iter().filter(|it| it.id == fix.finding);
            own.any(|it| {
                matches!(
                    self.coordinator.objection_to(self.repo, project, it, fix),
                    Some(Step::Hold { .. })
                )
            })
        };
        if batch.fixes.iter().any(strays) {
            Err("the new patch touches someone else's workstream".into())
        } else if must_differ && is_the_same {
            Err("the fixer made the same patch again".into())
        } else if !may_be_pushed(batch.verdict, batch.is_reviewed()) {
            Err("the new patch is neither reviewed nor proved harmless".into())
        } else {
            Ok(batch)
        }
    }
}

fn refusals(report: &Report) -> Steps {
    let refused = report.setbacks.iter().filter_map(|(id, setback)| match setback.clone() {
        Setback::Refused { why, diff } | Setback::Struck { why, diff } => {
            Some((*id, Step::Refuse { why, diff: Some(diff) }))
        }
        _ => None,
    });
    refused.collect()
}

/// The other reasons may tell of this machine, or repeat a command's output.
fn in_public(setback: &Setback) -> &str {
    match setback {
        Setback::Gone { .. }
        | Setback::Refused { .. }
        | Setback::Struck { .. }
        | Setback::Held { hold: Hold::NoFix { .. } | Hold::Sensitive { .. }, .. } => setback.why(),
        _ => "no fix could be proved and reviewed",
    }
}
