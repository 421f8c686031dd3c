//! Rechecks and revisions, where they go to workers. Whoever needs one asks on each look, until
//! the answer has come.

use std::collections::HashMap;
use std::rc::Rc;

use driveby_attempt::{CommandTask, Report, Work};
use driveby_core::{
    Attempt, AttemptId, CommitId, Digest, Finding, FindingId, Proposal, ProposalId, RepoId, State,
};
use driveby_store::Stored;
use serde::{Deserialize, Serialize};

use super::collect::Landed;
use super::dispatch::record_attempt;
use super::flight::{Flight, Purpose, Stage};
use super::{Coordinator, Subject};
use crate::Result;
use crate::project::Project;

/// Each finding's latest recheck that has yet to be acted on, and the commit that it ran on.
pub(super) type Rechecked = HashMap<FindingId, (CommitId, Report)>;

/// What a pull request is made again for.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Redo {
    pub proposal: ProposalId,
    /// The proposal's, which it is to replace.
    pub head: CommitId,
    /// Of the members and the complaint. With another, the result answers the wrong question.
    pub occasion: Digest,
    pub why: String,
    pub answers_a_complaint: bool,
}

pub(super) enum Awaited {
    NotSent,
    /// It is still out, or has just come to nothing.
    NotYet,
    /// With the project at its own base, since the branch may have moved meanwhile.
    Landed(Rc<Project>, Box<Landed>),
}

impl Coordinator<'_> {
    pub(super) fn send_on_an_errand(
        &mut self,
        repo: RepoId,
        project: &Project,
        findings: &[Stored<Finding>],
        tokens: u64,
        (purpose, work): (Purpose, Work),
    ) -> Result<()> {
        let flight = self.store.write(|store| {
            let attempt = record_attempt(store, repo, project, findings, tokens)?;
            let flight = self.book(store, attempt, project, purpose)?;
            self.order(store, &flight.attempt, project, work).map(|()| flight)
        })?;
        self.launch(flight)
    }

    /// A worker's report on the finding and the commit that it ran on, if one has come.
    pub(super) fn recheck_afar(
        &mut self,
        project: &Project,
        finding: &Stored<Finding>,
        task: Box<CommandTask>,
    ) -> Result<Option<(CommitId, Report)>> {
        if let Some(answer) = self.rechecked.remove(&finding.id) {
            return Ok(Some(answer));
        }
        // Every move of the branch concerns all held findings, so they go one at a time.
        let is_held = finding.state() == State::Held;
        let is_in_the_way = |flight: &Flight| match flight.memo.purpose {
            Purpose::Recheck { is_held: other } if flight.attempt.repo == finding.repo => {
                (is_held && other) || flight.attempt.findings.contains(&finding.id)
            }
            _ => false,
        };
        if !self.flights.all.iter().any(is_in_the_way)
            && (!is_held || self.flights.has_a_place_to_recheck_the_held())
            && !self.is_backing_off(Subject::Finding(finding.id))
            && self.store.pause()?.is_none()
        {
            let errand = (Purpose::Recheck { is_held }, Work::RecheckCommand(task));
            let findings = std::slice::from_ref(finding);
            self.send_on_an_errand(finding.repo, project, findings, 0, errand)?;
        }
        Ok(None)
    }

    pub(super) fn note_rechecked(&mut self, attempt: &Attempt, report: Report, is_held: bool) {
        if let Some(finding) = attempt.findings.first() {
            self.rechecked.insert(*finding, (attempt.base.clone(), report));
        }
        if !is_held {
            self.polled.remove(&attempt.repo);
        }
    }

    /// Whether one of its fixes may turn out to have been made by someone else.
    pub(super) fn is_being_rechecked(&self, proposal: &Proposal) -> bool {
        let rechecks = self.flights.all.iter();
        let rechecks = rechecks.filter(|it| matches!(it.memo.purpose, Purpose::Recheck { .. }));
        let mut findings = rechecks.flat_map(|flight| &flight.attempt.findings);
        findings.any(|id| proposal.undecided().any(|member| member.finding == *id))
    }

    pub(super) fn redo_of(&self, proposal: ProposalId) -> Option<(AttemptId, Stage, Redo)> {
        self.flights.all.iter().find_map(|flight| match &flight.memo.purpose {
            Purpose::Redo(redo) if redo.proposal == proposal => {
                Some((flight.attempt.id, flight.stage, redo.clone()))
            }
            _ => None,
        })
    }

    pub(super) fn await_redo(&mut self, wanted: &Redo) -> Result<Awaited> {
        Ok(match self.redo_of(wanted.proposal) {
            None => Awaited::NotSent,
            Some((id, _, sent))
                if (&sent.head, &sent.occasion) != (&wanted.head, &wanted.occasion) =>
            {
                self.discard(id)?;
                Awaited::NotSent
            }
            Some((id, Stage::Back, _)) => match self.receive(id)? {
                Some((project, landed)) => Awaited::Landed(project, landed.into()),
                None => Awaited::NotYet,
            },
            Some(_) => Awaited::NotYet,
        })
    }
}
