//! Proposals that are pull requests: opening them, and keeping them true to what the forge says.

mod ci;
mod ending;
mod land;
mod open;
mod redo;
mod remarks;
mod reopened;
mod revise;
mod tend;

use std::rc::Rc;

use driveby_core::{
    Actor, EventKind, Finding, Proposal, ProposalId, ProposalStatus, PullNumber, PullRecord,
    Repository, Step,
};
use driveby_forge::{ForgeError, Head, Pull, PullState};
use driveby_store::{Store, Stored, Transaction};

pub(crate) use land::dequeue_all;

use super::follow::members_waiting;
use super::{Coordinator, Subject};
use crate::ledger::event;
use crate::link::{Link, Thread};
use crate::project::Project;
use crate::{Code, Result};

/// One look at one pull request.
struct Visit<'v, 'a> {
    coordinator: &'v mut Coordinator<'a>,
    store: &'a Store,
    link: &'v Link<'a>,
    repo: &'v Repository,
    project: &'v Project,
    proposal: Stored<Proposal>,
    /// Always the same as the proposal's own.
    record: PullRecord,
}

/// What a look at a pull request shows.
enum Seen {
    Open(Box<Pull>),
    Ended,
    /// It was merged after the mirror was fetched.
    TooSoon,
}

/// What a look at all of a repository's pull requests shows.
#[derive(Default)]
pub(super) struct Reading {
    open: Vec<(ProposalId, Pull)>,
    pub some_unread: bool,
    pub needs_a_fetch: bool,
}

impl<'a> Coordinator<'a> {
    /// Records those that have been merged or closed.
    pub(super) fn read_pulls(
        &mut self,
        link: &Link<'a>,
        repo: &Repository,
        project: &Rc<Project>,
    ) -> Result<Reading> {
        reopened::reinstate(self.store, link, repo.id, project)?;
        let mut reading = Reading::default();
        for proposal in self.store.open_proposals(repo.id)? {
            let (id, exists) =
                (proposal.id, proposal.pull.as_ref().is_some_and(|it| it.link.is_some()));
            match exists.then(|| self.visit(link, repo, project, proposal, |it| it.look())) {
                Some(Some(Seen::Open(pull))) => reading.open.push((id, *pull)),
                Some(Some(Seen::TooSoon)) => reading.needs_a_fetch = true,
                Some(None) => reading.some_unread = true,
                Some(Some(Seen::Ended)) | None => {}
            }
        }
        Ok(reading)
    }

    /// Opens those that wait for it, and tends those that have just been read.
    pub(super) fn act_on_pulls(
        &mut self,
        link: &Link<'a>,
        repo: &Repository,
        project: &Rc<Project>,
        reading: &Reading,
    ) -> Result<()> {
        for proposal in self.store.open_proposals(repo.id)? {
            let read = reading.open.iter().find(|(id, _)| *id == proposal.id);
            match (proposal.status, read) {
                _ if self.is_backing_off(Subject::Proposal(proposal.id)) => None,
                (ProposalStatus::Opening, _) => {
                    self.visit(link, repo, project, proposal, |it| it.open())
                }
                // Once one has landed, the others would be judged against yesterday's base.
                (_, Some((_, pull))) if self.polled.contains_key(&repo.id) => {
                    self.visit(link, repo, project, proposal, |it| it.tend(pull))
                }
                _ => None,
            };
        }
        Ok(())
    }

    /// A fault with one pull request keeps no other waiting. `None` if `act` did not go through.
    fn visit<T>(
        &mut self,
        link: &Link<'a>,
        repo: &Repository,
        default: &Rc<Project>,
        proposal: Stored<Proposal>,
        act: impl FnOnce(&mut Visit<'_, 'a>) -> Result<T>,
    ) -> Option<T> {
        let (subject, store, branch) =
            (Subject::Proposal(proposal.id), self.store, proposal.branch.clone());
        let record = proposal.pull.clone()?;
        let outcome = self.target_of(repo, default, &proposal).and_then(|project| {
            act(&mut Visit {
                coordinator: self,
                store,
                link,
                repo,
                project: &project,
                proposal,
                record,
            })
        });
        outcome.map_err(|error| self.back_off([subject], error.about(&branch))).ok()
    }
}

impl Visit<'_, '_> {
    fn look(&mut self) -> Result<Seen> {
        let number = self.record.link.as_ref().map(|link| link.number);
        match number.map(|number| self.link.forge().pull(number)).transpose()?.flatten() {
            None => self.finish(Step::Decline { why: "its pull request was deleted".into() })?,
            Some(pull) => match &pull.state {
                PullState::Open => return Ok(Seen::Open(pull.into())),
                PullState::Closed => self.closed(&pull)?,
                PullState::Merged { commit, .. } => return self.merged(&pull, commit.as_ref()),
            },
        }
        Ok(Seen::Ended)
    }

    /// A branch that was renamed has its pull requests moved along, which is nobody's doing.
    fn is_retargeted(&self, pull: &Pull) -> bool {
        pull.target != self.project.branch.name && pull.target != self.record.target
    }

    /// Whether a member's issue may have been closed, for all that we could read.
    fn is_unconfirmed(&self) -> Result<bool> {
        Ok(self.coordinator.is_backing_off(Subject::Issues(self.repo.id))
            && self.waiting()?.iter().any(|finding| finding.issue.is_some()))
    }

    /// As the error that says so, if a member's issue is confidential.
    fn confidentiality(&self) -> Result<Option<ForgeError>> {
        let members = self.waiting()?;
        let key = self.link.confidential_issue(members.iter().map(|it| &it.record))?;
        Ok(key.map(ForgeError::Confidential))
    }

    fn has_its_target_moved(&self) -> Result<bool> {
        let head = self.link.forge().branch_head(&self.project.branch.name)?;
        Ok(head.as_ref() != Some(self.project.head()))
    }

    /// For findings that lose their place in it. A fresh start would forget a writer's objection.
    fn start_afresh(&self, why: String) -> Step {
        match self.record.has_had_a_change_request() {
            true => Step::Decline { why: format!("changes were requested, and then {why}") },
            false => Step::Requeue { why },
        }
    }

    fn head(&self) -> Head {
        Head { fork: self.record.fork.clone(), branch: self.proposal.branch.clone() }
    }

    fn waiting(&self) -> Result<Vec<Stored<Finding>>> {
        members_waiting(self.store, &self.proposal)
    }

    /// Stores a change to the record. No change, no event.
    fn note(&mut self, detail: &str, change: impl FnOnce(&mut PullRecord)) -> Result<()> {
        let mut record = self.record.clone();
        change(&mut record);
        if record == self.record {
            return Ok(());
        }
        self.amend(EventKind::Followed, detail, |_, proposal| {
            proposal.pull = Some(record);
            Ok(())
        })
    }

    /// Stores a change to the proposal, in one transaction with whatever else `change` writes.
    fn amend(
        &mut self,
        kind: EventKind,
        detail: &str,
        change: impl FnOnce(&Transaction<'_>, &mut Proposal) -> Result<()>,
    ) -> Result<()> {
        let amended = self.store.write(|store| {
            let mut proposal = self.proposal.record.clone();
            change(store, &mut proposal)?;
            let event = event(&Actor::engine(), kind, detail);
            Ok::<_, crate::Error>(store.swap(&self.proposal, proposal, &event)?)
        })?;
        self.adopt(amended);
        Ok(())
    }

    fn adopt(&mut self, proposal: Stored<Proposal>) {
        if let Some(record) = &proposal.pull {
            self.record = record.clone();
        }
        self.proposal = proposal;
    }

    fn wait_for(&mut self, what: impl Into<String>) -> Result<()> {
        let what = what.into();
        self.note(&what.clone(), |record| record.waits_for = Some(what))
    }

    /// Comments once for each `occasion`. `false` if the comment was held back.
    fn say(&self, number: PullNumber, occasion: &str, text: &str) -> Result<bool> {
        let marker = self.link.marker("remark", [number.to_string().as_str(), occasion]);
        match self.link.say_once(Thread::Pull(number), &marker, text) {
            // A locked conversation must not keep us from going on.
            Err(error) if error.code == Code::NoAccess => Ok(true),
            said => Ok(said?.is_some()),
        }
    }
}
