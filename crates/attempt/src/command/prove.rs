//! From a patch to a fix that may be proposed: the gate, the proof and the review.

use driveby_core::{CheckRun, Class, FixedBy, Judgement, Patch, Proof, Verdict};

use super::{Case, Stop};
use crate::reading::{Reading, for_approval};
use crate::review::review;
use crate::{Fix, Setback};

impl Case<'_> {
    /// The gate goes first, so that a patch which it refuses is never run.
    pub(super) fn prove(
        &self,
        patch: Patch,
        fixed_by: FixedBy,
        before: &[CheckRun; 2],
    ) -> Result<Fix, Stop> {
        let gate = self.judge(&patch)?;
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
            before: before.clone(),
            after: [passing_run("proving (1 of 2)")?, passing_run("proving (2 of 2)")?],
            verify: self.lab.verify(&whole)??,
            gate,
            fixed_by,
            review: None,
            patch_digest: whole.digest(),
            diff: for_approval(&whole.to_diff()),
            worker: None,
        };
        Setback::awaiting_release(&self.task.task, &patch, &proof).map_or(Ok(()), Err)?;
        let finding = self.task.task.finding;
        Ok(Fix { finding, summary: None, test: self.test.clone(), patch, proof })
    }

    pub(super) fn reviewed(&self, mut fix: Fix) -> Result<Fix, Stop> {
        let check = match &self.task.name {
            Some(name) => format!("the repository's `{name}` check: {}", self.task.check.command),
            None => "a command that the reporter wrote, which is not shown".into(),
        };
        for ruling in review(self.context, &check, std::slice::from_ref(&fix))? {
            fix.proof.review = ruling?;
        }
        Ok(fix)
    }
}

impl<L> Case<'_, L> {
    pub(crate) fn judge(&self, patch: &Patch) -> Result<Judgement, Stop> {
        let mut gate = self.gate.judge(patch, &self.task.scope)?;
        Setback::refusal(&gate, patch).map_or(Ok(()), Err)?;
        if let Some(test) = &self.test_judgement {
            gate.verdict = gate.verdict.max(test.verdict).max(Verdict::Review);
            gate.class = gate.class.max(Class::Test);
            gate.releasable &= test.releasable;
            gate.reasons.extend(test.reasons.iter().cloned());
        }
        gate.class = gate.class.refined_by(self.task.expected);
        Ok(gate)
    }
}
