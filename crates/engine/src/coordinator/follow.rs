//! Keeping proposals true to what people have done since.

use std::rc::Rc;

use driveby_core::{
    Actor, EventKind, Finding, Proposal, ProposalStatus, Repository, State, Status, Step,
};
use driveby_git::Repo;
use driveby_store::{Store, Stored};

use super::Coordinator;
use super::landing::{conflicts, landed_members};
use super::publish::may_be_pushed;
use super::recheck::Steps;
use crate::Result;
use crate::ledger::{advance, event, finding};
use crate::project::{LocalClone, Project};

impl Coordinator<'_> {
    /// For proposals that are local branches.
    pub(super) fn follow(&mut self, repo: &Repository, default: &Rc<Project>) -> Result<()> {
        for proposal in
            self.store.open_proposals(repo.id)?.into_iter().filter(|it| it.pull.is_none())
        {
            let project = &self.target_of(repo, default, &proposal)?;
            if proposal.git_dir == project.repo().git_dir() {
                self.follow_proposal(project, &project.clone, proposal)?;
            } else if let Some(other) = Repo::open(&proposal.git_dir) {
                // The clone that holds the branch may not have fetched for a long time.
                let other = LocalClone::of(other)?;
                if !Rc::ptr_eq(project, default)
                    || project.repo().is_ancestor(&other.default_branch()?.head, project.head())?
                {
                    self.follow_proposal(project, &other, proposal)?;
                } else {
                    let other = Project::of(other)?;
                    self.follow_proposal(&other, &other.clone, proposal)?;
                }
            } else {
                self.close(
                    &proposal,
                    Step::Requeue { why: "its branch went with its clone".into() },
                )?;
            }
        }
        self.recheck_held(repo.id, default)
    }

    pub(super) fn follow_proposal(
        &mut self,
        project: &Project,
        holder: &LocalClone,
        proposal: Stored<Proposal>,
    ) -> Result<()> {
        let LocalClone { repo, refs } = holder;
        let has = |name: String| refs.tip(&name).is_some();
        let (has_branch, has_witness) = (has(proposal.branch_ref()), has(proposal.witness_ref()));
        let lost = || Step::Requeue { why: "its branch is gone, though nobody declined it".into() };
        if !has_witness && repo.resolve(proposal.head.as_str())?.is_none() {
            return self.close(&proposal, lost());
        }
        if proposal.status == ProposalStatus::Opening {
            return self.open(repo, &proposal);
        }

        let (head, steps) = (project.head(), self.fixed_elsewhere(project, holder, &proposal)?);
        let mut proposal = self.settle(proposal, steps)?;

        let commits: Vec<_> = proposal.members.iter().map(|member| &member.commit).collect();
        if repo.is_being_merged(&proposal.branch_ref(), &commits)
            || self.is_being_rechecked(&proposal)
        {
            return Ok(());
        }
        let any = |state| proposal.members.iter().any(|member| member.outcome == Some(state));
        let redo = |why: &str| Step::Requeue { why: why.into() };
        let fate_of_the_rest = if proposal.undecided().next().is_none() {
            if !any(State::Landed) {
                self.withdraw(repo, refs, &proposal)?;
            }
            lost()
        } else if !has_branch && !has_witness {
            lost()
        } else if !has_branch && !repo.is_on_any_branch(&proposal.head)? {
            // Stored before the witness goes, since nothing else shows that a person said no.
            let no = Step::Decline { why: "its branch was deleted without being merged".into() };
            let steps = proposal.undecided().map(|member| (member.finding, no.clone())).collect();
            proposal = self.settle(proposal, steps)?;
            no
        } else if any(State::Declined) && self.withdraw(repo, refs, &proposal)? {
            redo("another fix on its branch was dismissed")
        } else if *head != proposal.base
            && conflicts(project, repo, &proposal)?
            && self.withdraw(repo, refs, &proposal)?
        {
            redo("its branch no longer merges")
        } else if self.belongs_on_the_forge(&proposal)? && self.withdraw(repo, refs, &proposal)? {
            redo("it is made again as a pull request")
        } else {
            return Ok(());
        };
        // Closing comes last, because nothing looks at a closed proposal again.
        self.remove_witness(repo, &proposal)?;
        self.close(&proposal, fate_of_the_rest)
    }

    /// The steps for members whose fix has reached the default branch, or whose defect has left it.
    pub(super) fn fixed_elsewhere(
        &mut self,
        project: &Project,
        holder: &LocalClone,
        proposal: &Proposal,
    ) -> Result<Steps> {
        let (head, mut waiting) = (project.head(), members_waiting(self.store, proposal)?);
        if *head == proposal.base
            || waiting.iter().all(|finding| self.examined.get(&finding.id) == Some(head))
        {
            return Ok(Steps::new());
        }
        let landed = match holder.repo.resolve(proposal.head.as_str())? {
            Some(_) => landed_members(project, holder, proposal)?,
            None => <_>::default(),
        };
        waiting.retain(|finding| !landed.contains(&finding.id));
        let mut steps = self.recheck(project, &waiting)?;
        steps.extend(landed.into_iter().map(|id| (id, Step::Land { on: head.clone() })));
        Ok(steps)
    }

    /// True of a branch that was made before the repository was connected.
    fn belongs_on_the_forge(&self, proposal: &Proposal) -> Result<bool> {
        let is_reviewed =
            |it: &Stored<Finding>| it.proof.as_ref().is_some_and(|it| it.review.is_some());
        Ok(self.store.repo(proposal.repo)?.is_some_and(|repo| repo.forge.is_some())
            && may_be_pushed(
                proposal.verdict,
                members_waiting(self.store, proposal)?.iter().all(is_reviewed),
            ))
    }

    pub(super) fn has_lost_a_member(&self, proposal: &Proposal) -> Result<bool> {
        Ok(members_waiting(self.store, proposal)?.len() < proposal.undecided().count())
    }

    /// Takes each member's step, and notes the outcome of all that have left the proposal.
    pub(super) fn settle(
        &self,
        proposal: Stored<Proposal>,
        mut steps: Steps,
    ) -> Result<Stored<Proposal>> {
        if steps.is_empty() && !self.has_lost_a_member(&proposal)? {
            return Ok(proposal);
        }
        self.store.write(|store| {
            let mut settled = proposal.record.clone();
            for member in settled.members.iter_mut().filter(|member| member.outcome.is_none()) {
                let finding = finding(store, member.finding)?;
                member.outcome = match steps.remove(&member.finding) {
                    _ if !waits_on(&finding, &proposal) => Some(outcome_of_leaving(&finding)),
                    Some(step) => Some(advance(store, &finding, step)?.state()),
                    None => None,
                }
                .filter(|state| *state != State::Proposed);
            }
            if settled == *proposal {
                return Ok(proposal.clone());
            }
            let left = format!("{} undecided", settled.undecided().count());
            Ok(store.swap(
                &proposal,
                settled,
                &event(&Actor::engine(), EventKind::Settled, left),
            )?)
        })
    }

    pub(super) fn close(&self, proposal: &Stored<Proposal>, fate_of_the_rest: Step) -> Result<()> {
        self.store.write(|store| {
            let mut closed = Proposal { status: ProposalStatus::Closed, ..proposal.record.clone() };
            for member in closed.members.iter_mut().filter(|member| member.outcome.is_none()) {
                let finding = finding(store, member.finding)?;
                member.outcome = Some(match waits_on(&finding, proposal) {
                    true => advance(store, &finding, fate_of_the_rest.clone())?.state(),
                    false => outcome_of_leaving(&finding),
                });
            }
            store.swap(proposal, closed, &event(&Actor::engine(), EventKind::Finished, ""))?;
            Ok(())
        })
    }
}

/// Behind the engine's back, only a person's no or an edit to its issue takes a finding out.
fn outcome_of_leaving(finding: &Finding) -> State {
    if finding.state() == State::Obsolete { State::Obsolete } else { State::Declined }
}

fn waits_on(finding: &Finding, proposal: &Proposal) -> bool {
    match finding.status {
        Status::Proposed { proposal: id, .. } => id == proposal.id,
        Status::Working { .. } => proposal.status == ProposalStatus::Opening,
        _ => false,
    }
}

pub(super) fn members_waiting(store: &Store, proposal: &Proposal) -> Result<Vec<Stored<Finding>>> {
    let members = proposal.undecided().map(|member| finding(store, member.finding));
    let mut members = members.collect::<Result<Vec<_>>>()?;
    members.retain(|finding| waits_on(finding, proposal));
    Ok(members)
}
