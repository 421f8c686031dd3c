//! How a pull request ends: merged, closed by a person, or closed by us.

use driveby_core::{Closing, CommitId, EventKind, Merge, PullNumber, Step};
use driveby_forge::Pull;

use super::reopened::declined_by_closing;
use super::{Seen, Visit, remarks};
use crate::Result;
use crate::coordinator::recheck::Steps;
use crate::ledger::now;
use crate::mirror::remote;
use crate::project::Project;

impl Visit<'_, '_> {
    pub(super) fn merged(&mut self, pull: &Pull, commit: Option<&CommitId>) -> Result<Seen> {
        let project = self.project;
        if self.is_retargeted(pull) {
            self.finish(Step::Obsolete {
                why: format!("its pull request was merged into {}", pull.target),
            })?;
            return Ok(Seen::Ended);
        }
        let is_fetched =
            commit.map(|it| project.repo().is_ancestor(it, project.head())).transpose()?;
        if is_fetched != Some(true) && self.has_its_target_moved()? {
            return Ok(Seen::TooSoon);
        }
        let is_as_proved = pull.head == self.proposal.head;
        if !is_as_proved && !self.decline_what_was_taken_out(project)? {
            return Ok(Seen::Ended);
        }
        if self.proposal.merge.is_none() {
            let merge = Merge {
                at: now(),
                commit: commit.cloned(),
                unattended: self.record.landing.as_ref() == Some(&pull.head),
                edited: !is_as_proved || self.record.has_had_a_change_request(),
                remarks: self.what_people_said(pull.link.number)?.count(),
            };
            self.amend(EventKind::Landed, &pull.link.url, |_, proposal| {
                proposal.merge = Some(merge);
                Ok(())
            })?;
        }
        let on = project.head().clone();
        self.tidy_and_finish(self.record.pushed_head().cloned(), Step::Land { on })?;
        Ok(Seen::Ended)
    }

    /// A person who edits a pull request may drop some of its fixes. `false` until that is known.
    fn decline_what_was_taken_out(&mut self, project: &Project) -> Result<bool> {
        let waiting = self.waiting()?;
        let Some(gone) = self.coordinator.passing_now(project, &waiting)? else { return Ok(false) };
        let no = Step::Decline { why: "its pull request was merged without this fix".into() };
        let left = waiting.iter().filter(|finding| !gone.contains(&finding.id));
        self.settle(left.map(|finding| (finding.id, no.clone())).collect())?;
        Ok(true)
    }

    pub(super) fn closed(&mut self, pull: &Pull) -> Result<()> {
        self.notice_fixes_made_elsewhere()?;
        if self.coordinator.is_being_rechecked(&self.proposal) {
            return Ok(());
        }
        let fate = match self.record.closing.clone() {
            Some(Closing::Withdrawn { why }) => self.start_afresh(why),
            Some(Closing::Ignored { why }) => Step::Decline { why },
            // The branch stays, in case they reopen it.
            None => {
                let why = declined_by_closing(pull.link.number);
                return self.finish(Step::Decline { why });
            }
        };
        self.tidy_and_finish(self.record.pushed_head().cloned(), fate)
    }

    /// It is read again afterwards, since a person may have merged it at the last moment.
    pub(super) fn close(&mut self, number: PullNumber, closing: Closing) -> Result<()> {
        if !self.say(number, "closing", &remarks::closing(&closing))? {
            self.link.foresee(&format!("close pull request {number}"));
            return Ok(());
        }
        let link = self.link;
        let closed = link.write(&format!("close pull request {number}"), || {
            self.note("it is to be closed", |record| record.closing = Some(closing))?;
            Ok::<_, crate::Error>(link.forge().close_pull(number)?)
        })?;
        match closed.map(|()| link.forge().pull(number)).transpose()?.flatten() {
            Some(pull) if pull.state == driveby_forge::PullState::Closed => self.closed(&pull),
            _ => Ok(()),
        }
    }

    pub(super) fn notice_fixes_made_elsewhere(&mut self) -> Result<()> {
        let Self { project, proposal, .. } = self;
        let steps = self.coordinator.fixed_elsewhere(project, &project.clone, proposal)?;
        self.settle(steps)
    }

    pub(super) fn settle(&mut self, steps: Steps) -> Result<()> {
        let settled = self.coordinator.settle(self.proposal.clone(), steps)?;
        self.adopt(settled);
        Ok(())
    }

    /// Deletes the branch if it is still at `ours`, and finishes unless that was held back. A branch
    /// that cannot be deleted is only untidy.
    pub(super) fn tidy_and_finish(&mut self, ours: Option<CommitId>, fate: Step) -> Result<()> {
        let (mirror, branch) = (self.project.repo(), &self.proposal.branch);
        if let Ok(access) = self.link.forge().git_access(self.record.fork.as_deref())
            && mirror
                .remote_tip(remote(&access), branch)
                .is_ok_and(|tip| tip.is_some() && tip == ours)
        {
            let delete = || {
                Ok::<_, crate::Error>(
                    mirror.push(remote(&access), branch, ours.as_ref(), None).ok(),
                )
            };
            if self.link.write(&format!("delete the branch {branch}"), delete)?.is_none() {
                return Ok(());
            }
        }
        self.finish(fate)
    }

    pub(super) fn finish(&mut self, fate_of_the_rest: Step) -> Result<()> {
        self.coordinator.close(&self.proposal, fate_of_the_rest)?;
        self.coordinator.remove_witness(self.project.repo(), &self.proposal)
    }
}
