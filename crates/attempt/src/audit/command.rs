//! A report on a defect whose check is a command. The runs are the worker's word; the patch is not.

use driveby_core::{FixedBy, Hold, Judgement, Patch, Proof, Role, Verdict};

use super::{Flaw, Terms, patch, require, untrue, words};
use crate::command::{Case, Stop};
use crate::reading::for_approval;
use crate::{Batch, CommandTask, Context, Fix, Report, Reproduced, Setback};

pub(super) fn check(
    context: &Context<'_>,
    terms: &Terms<'_>,
    task: &CommandTask,
    mut theirs: Report,
) -> Result<Report, Flaw> {
    let (finding, mut report) = (task.task.finding, Report::default());
    let case = match Case::on_paper(context, task) {
        Ok(case) => case,
        Err(Stop::Fault(fault)) => return Err(fault.into()),
        Err(Stop::Setback(setback)) => {
            require(theirs.batches.is_empty(), &format!("it has a fix, though {}", setback.why()))?;
            report.setbacks.push((finding, setback));
            return Ok(report);
        }
    };
    report.reproduced.extend(theirs.reproduced.pop().map(|it| Reproduced {
        finding,
        location: case.location.clone(),
        output: it.output.as_deref().map(words::output),
    }));
    let audit = Audit { context, terms, task, case };
    if let Some((_, setback)) = theirs.setbacks.pop() {
        let setback = match setback {
            Setback::Held { hold: Hold::Sensitive { patch, .. }, proof, .. } => {
                let claimed = proof.ok_or_else(|| untrue("a held patch has no proof"))?;
                let proof = audit.proof(&patch, &claimed, claimed.gate.verdict)?;
                Setback::awaiting_release(&task.task, &patch, &proof)
                    .ok_or_else(|| untrue("it holds a patch that needs no release"))?
            }
            other => other,
        };
        report.setbacks.push((finding, setback));
    }
    for batch in theirs.batches {
        let Ok([claimed]) = <[Fix; 1]>::try_from(batch.fixes) else {
            return Err(untrue("a batch is empty or too large"));
        };
        let fix = audit.fix(claimed, batch.verdict)?;
        let Judgement { class, verdict, .. } = fix.proof.gate;
        report.batches.push(Batch { class, verdict, fixes: vec![fix] });
    }
    Ok(report)
}

struct Audit<'a> {
    context: &'a Context<'a>,
    terms: &'a Terms<'a>,
    task: &'a CommandTask,
    case: Case<'a, ()>,
}

impl Audit<'_> {
    fn overruled(&self, said: Verdict, verdict: Verdict, setback: Setback) -> Flaw {
        let why = format!("it let a patch through as {said} that the gate stops as {verdict}");
        Flaw::Overruled(why, (self.task.task.finding, setback).into())
    }

    fn fix(&self, theirs: Fix, said_of_the_batch: Verdict) -> Result<Fix, Flaw> {
        let Fix { finding, test, patch, proof: claimed, .. } = theirs;
        require(test == self.case.test, "its regression test is not the frozen one")?;
        let said = said_of_the_batch.min(claimed.gate.verdict);
        let mut proof = self.proof(&patch, &claimed, said)?;
        let verdict = proof.gate.verdict;
        if let Some(hold) = Setback::awaiting_release(&self.task.task, &patch, &proof) {
            return Err(self.overruled(said, verdict, hold));
        }
        require(
            said >= verdict,
            &format!("it calls a patch {said} that the gate calls {verdict}"),
        )?;
        proof.review = words::review(self.terms, &claimed)?;
        Ok(Fix { finding, summary: None, test, patch, proof })
    }

    /// With our own judgement, and no review.
    fn proof(&self, patch: &Patch, theirs: &Proof, said: Verdict) -> Result<Proof, Flaw> {
        patch::applies(patch, &self.context.base, &self.case.test)?;
        let gate = self.case.judge(patch).map_err(|stop| match stop {
            Stop::Setback(refusal) => self.overruled(said, Verdict::Refuse, refusal),
            Stop::Fault(fault) => fault.into(),
        })?;
        let whole = self.case.test.clone().then(patch);
        let is_ordered =
            theirs.base == self.terms.spec.base && theirs.patch_digest == whole.digest();
        require(is_ordered, "a proof is for another base or another patch")?;
        let [before, after] = [&theirs.before, &theirs.after];
        let fails = before[0].exit_code != 0 && before[0].exit_code == before[1].exit_code;
        let passes = after.iter().all(|run| run.exit_code == 0);
        require(fails && passes, "its check did not fail twice and then pass twice")?;
        before.iter().chain(after).try_for_each(|run| words::digest(&run.output_digest))?;
        Ok(Proof {
            base: theirs.base.clone(),
            before: before.clone(),
            after: after.clone(),
            verify: words::verified(self.terms, theirs)?,
            gate,
            fixed_by: self.fixed_by(patch, &theirs.fixed_by)?,
            review: None,
            patch_digest: whole.digest(),
            diff: for_approval(&whole.to_diff()),
            worker: Some(self.terms.worker.clone()),
        })
    }

    fn fixed_by(&self, patch: &Patch, theirs: &FixedBy) -> Result<FixedBy, Flaw> {
        let approved = self.task.task.approved.as_ref();
        match (approved.filter(|it| it.patch.digest() == patch.digest()), theirs) {
            (Some(approved), _) => Ok(approved.fixed_by.clone()),
            (None, FixedBy::Agent(run)) => {
                words::agent_run(self.terms, Role::Fixer, run).map(FixedBy::Agent)
            }
            (None, FixedBy::Command) if self.task.fix.is_some() => Ok(FixedBy::Command),
            (None, _) => Err(untrue("it names a fixer that this check does not have")),
        }
    }
}
