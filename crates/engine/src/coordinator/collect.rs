//! Accounting for attempts that have ended, wherever they ran.

use std::time::Duration;

use driveby_attempt::{Interruption, Report, Spec, Work};
use driveby_core::{Attempt, AttemptStatus};
use driveby_store::Stored;

use super::allowance::note_the_models_health;
use super::flight::Purpose;
use super::inquiry::Referents;
use super::{Coordinator, Subject, conclude};
use crate::project::Project;
use crate::runner::faulted;
use crate::{Error, Result};

/// An attempt that has run to its end, with all that is still to be stored of that.
pub(super) struct Landed {
    pub attempt: Stored<Attempt>,
    pub ended: Attempt,
    pub report: Report,
}

impl Coordinator<'_> {
    /// Records what the attempts that have ended found, and says whether there were any.
    pub(super) fn collect(&mut self) -> Result<bool> {
        self.wait(Duration::ZERO);
        let any = !self.flights.ended.is_empty();
        while let Some((id, report)) = self.flights.ended.pop() {
            if let Some(flight) = self.flights.take(id)
                && let Some(project) = flight.project
                && let Some(landed) = self.account_for(flight.attempt, report)?
            {
                self.record(&project, flight.memo.purpose, landed)?;
            }
        }
        Ok(self.follow_orders()? || any)
    }

    pub(super) fn record(&mut self, project: &Project, of: Purpose, landed: Landed) -> Result<()> {
        let Landed { attempt, ended, report } = landed;
        let referents = match of {
            Purpose::Recheck { is_held } => {
                self.store.write(|store| conclude::end(store, &attempt, ended))?;
                self.note_rechecked(&attempt, report, is_held);
                return Ok(());
            }
            Purpose::Inquire(referents) => referents,
            Purpose::Fix { .. } | Purpose::Redo(_) => Referents::new(),
        };
        match self.conclude(&attempt, project, &referents, ended.clone(), report) {
            Ok(()) => Ok(()),
            Err(fault) => self.end_with_a_fault(&attempt, ended, fault),
        }
    }

    /// Runs it here and now, for what the loop cannot go on without.
    pub(super) fn attempt(&self, project: &Project, work: &Work, tokens: u64) -> Result<Report> {
        let spec = Spec { tokens, ..project.spec(self.operator) };
        self.engine.with_host(|host| Ok(driveby_attempt::run(&spec, work, host)?))
    }

    pub(super) fn carry_out(
        &mut self,
        attempt: Stored<Attempt>,
        project: &Project,
        work: &Work,
    ) -> Result<Option<Landed>> {
        let report = self.attempt(project, work, attempt.tokens);
        self.account_for(attempt, report.unwrap_or_else(|fault| faulted(fault.message)))
    }

    /// With `None` it was interrupted, and that is stored.
    pub(super) fn account_for(
        &mut self,
        attempt: Stored<Attempt>,
        mut report: Report,
    ) -> Result<Option<Landed>> {
        self.store.write(|store| {
            note_the_models_health(store, report.spent, report.interrupted.as_ref())
        })?;
        let ended = Attempt {
            tokens: report.spent.total(),
            transcript: std::mem::take(&mut report.transcript),
            status: AttemptStatus::Finished,
            ..attempt.record.clone()
        };
        match report.interrupted.take() {
            None => return Ok(Some(Landed { attempt, ended, report })),
            Some(Interruption::Fault(why)) => {
                self.end_with_a_fault(&attempt, ended, Error::fault(why))?
            }
            Some(Interruption::Outage(why)) => {
                self.engine
                    .notice(&format!("the model is unavailable, so its work is paused: {why}"));
                let ended = Attempt { status: AttemptStatus::Faulted { why }, ..ended };
                self.store.write(|store| conclude::end(store, &attempt, ended))?;
            }
        }
        Ok(None)
    }

    pub(super) fn end_with_a_fault(
        &mut self,
        attempt: &Stored<Attempt>,
        ended: Attempt,
        fault: Error,
    ) -> Result<()> {
        let ended =
            Attempt { status: AttemptStatus::Faulted { why: fault.message.clone() }, ..ended };
        self.store.write(|store| conclude::end(store, attempt, ended))?;
        self.back_off(attempt.findings.iter().copied().map(Subject::Finding), fault);
        Ok(())
    }
}
