//! Following the attempts that are out with workers. The store says which they are, so a
//! coordinator that has just started follows those of the one before.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use driveby_attempt::{Audited, Report, Spec, Terms};
use driveby_core::{
    Actor, Attempt, AttemptId, AttemptStatus, EventKind, ProposalStatus, TokenName, Tokens,
};
use driveby_git::DefaultBranch;
use driveby_store::{OrderPart, Stored};

use super::collect::Landed;
use super::conclude::{self, working_in};
use super::flight::{Flight, Memo, Purpose, Stage};
use super::{Coordinator, Subject};
use crate::config::RepoConfig;
use crate::ledger::event;
use crate::project::{Project, working_clone};
use crate::runner::order::{Delivery, Ending, Order};
use crate::runner::{Release, faulted};
use crate::{Error, Result, mirror};

const MAX_WHY_CHARS: usize = 1000;

impl Coordinator<'_> {
    /// Says whether any has ended.
    pub(super) fn follow_orders(&mut self) -> Result<bool> {
        for (id, why) in std::mem::take(&mut self.flights.dropped) {
            let why = driveby_spool::redact(&why).chars().take(MAX_WHY_CHARS).collect();
            self.close_order(id, &Ending::Lost { why })?;
        }
        let (orders, mut any) = (self.store.orders()?, false);
        let is_remote = self.flights.are_remote();
        self.flights.all.retain(|flight| {
            let is_here = !is_remote && flight.project.is_some();
            is_here || orders.iter().any(|(id, _)| *id == flight.attempt.id)
        });
        for (id, is_open) in orders {
            let Some(at) = self.take_up(id)? else { continue };
            let flight = &self.flights.all[at];
            let (repo, unwanted) = (flight.attempt.repo, self.why_it_is_unwanted(flight)?);
            if is_open {
                let Some(why) = unwanted else { continue };
                self.close_order(id, &Ending::Recalled { why: why.into() })?;
            }
            let is_a_redo = matches!(self.flights.all[at].memo.purpose, Purpose::Redo(_));
            if self.flights.all[at].stage != Stage::Back {
                self.flights.all[at].stage = Stage::Back;
                self.flights.runner.release(id, self.release_of(id, is_open)?);
                if is_a_redo {
                    self.polled.remove(&repo);
                }
                any = true;
            }
            if is_a_redo && unwanted.is_some() {
                self.discard(id)?;
            } else if !is_a_redo && !self.is_backing_off(Subject::Repo(repo)) {
                any |= self.conclude_order(at)?;
            }
        }
        self.start_the_booked()?;
        Ok(any)
    }

    /// Gives its place among the flights, or ends it if it cannot be understood.
    fn take_up(&mut self, id: AttemptId) -> Result<Option<usize>> {
        if let Some(at) = self.flights.all.iter().position(|it| it.attempt.id == id) {
            return Ok(Some(at));
        }
        let attempt = self.stored_attempt(id)?;
        let memo = self.store.order_part(id, OrderPart::Memo)?.map(serde_json::from_value);
        let Some(Ok(memo)) = memo else {
            self.flights.runner.release(id, Release::Cancel);
            return self.end_unheard(id, "another release gave its order".into()).map(|()| None);
        };
        let mut stage = Stage::Booked;
        if self.store.order_part::<serde::de::IgnoredAny>(id, OrderPart::Order)?.is_none() {
            let why = "the engine stopped before it had given the order".into();
            self.close_order(id, &Ending::Recalled { why })?;
            stage = Stage::Back;
        }
        self.flights.all.push(Flight { attempt, memo, project: None, stage });
        Ok(Some(self.flights.all.len() - 1))
    }

    fn why_it_is_unwanted(&self, flight: &Flight) -> Result<Option<&'static str>> {
        let Flight { attempt, memo, stage, .. } = flight;
        if self.store.removal(attempt.repo)?.is_some() {
            return Ok(Some("its repository was removed"));
        }
        // What has begun is paid for, and its result can wait for the end of the pause.
        if *stage != Stage::Back
            && self.store.pause()?.is_some()
            && Delivery::all_of(self.store, attempt.id)?.is_empty()
        {
            return Ok(Some("driveby was paused"));
        }
        match &memo.purpose {
            Purpose::Recheck { .. } => Ok(None),
            Purpose::Redo(redo) => {
                let stands = self.store.proposal(redo.proposal)?.is_some_and(|it| {
                    let is_ours = it.pull.as_ref().is_some_and(|pull| !pull.taken_over);
                    is_ours && it.status != ProposalStatus::Closed && it.head == redo.head
                });
                Ok((!stands).then_some("its pull request has moved on"))
            }
            Purpose::Fix { .. } | Purpose::Inquire(_) => {
                for id in &attempt.findings {
                    if working_in(self.store, attempt, *id)?.is_some() {
                        return Ok(None);
                    }
                }
                Ok(Some("none of its findings waits for it any more"))
            }
        }
    }

    /// A worker that has handed in a result ends its carriage itself, unless another is at it too.
    fn release_of(&self, id: AttemptId, was_just_recalled: bool) -> Result<Release> {
        let is_alone = Delivery::all_of(self.store, id)?.len() == 1;
        Ok(if is_alone && !was_just_recalled { Release::Forget } else { Release::Cancel })
    }

    /// It does nothing to one that has an ending already.
    fn close_order(&self, id: AttemptId, ending: &Ending) -> Result<()> {
        self.store
            .write(|store| Ok(store.set_order_part(id, OrderPart::Ending, ending).map(drop)?))
    }

    /// Ends it without a look at its result, if it has one.
    pub(super) fn discard(&mut self, id: AttemptId) -> Result<()> {
        if self.flights.take(id).is_some_and(|flight| flight.stage != Stage::Back) {
            self.flights.runner.release(id, Release::Cancel);
        }
        self.end_unheard(id, "its result is no longer wanted".into())
    }

    fn end_unheard(&self, id: AttemptId, why: String) -> Result<()> {
        self.store.write(|store| {
            let attempt = self.stored_attempt(id)?;
            let tokens = Delivery::total(&Delivery::all_of(store, id)?);
            let status = AttemptStatus::Faulted { why };
            conclude::end(store, &attempt, Attempt { tokens, status, ..attempt.record.clone() })
        })
    }

    /// `false` if it has to wait for the forge.
    fn conclude_order(&mut self, at: usize) -> Result<bool> {
        let Flight { attempt, memo, project, .. } = &self.flights.all[at];
        let (attempt, purpose) = (attempt.record.clone(), memo.purpose.clone());
        if project.is_none()
            && let Err(fault) = self.fetch_the_base(&attempt, &memo.branch.clone())
        {
            self.back_off([Subject::Repo(attempt.repo)], fault);
            return Ok(false);
        }
        if let Some((project, landed)) = self.receive(attempt.id)? {
            self.record(&project, purpose, landed)?;
        }
        Ok(true)
    }

    /// A standby's clone may be behind that of the coordinator which gave the order. A removed
    /// repository's forge is not asked: it may never answer again.
    fn fetch_the_base(&mut self, attempt: &Attempt, branch: &str) -> Result<()> {
        if self.store.removal(attempt.repo)?.is_some() {
            return Ok(());
        }
        let Some(repo) = self.store.repo(attempt.repo)? else { return Ok(()) };
        let has_it = working_clone(&repo)
            .is_ok_and(|it| it.repo.resolve(attempt.base.as_str()).is_ok_and(|it| it.is_some()));
        if !has_it && let Some((link, connection)) = self.link(&repo)?.zip(repo.forge.as_ref()) {
            let default = Rc::new(mirror::refresh(&link, &repo.identity, connection, None)?);
            self.at_base(&repo, &default, Some(branch))?;
        }
        Ok(())
    }

    /// The audited result of a flight that is back. With `None` it has none, and that is stored.
    pub(super) fn receive(&mut self, id: AttemptId) -> Result<Option<(Rc<Project>, Landed)>> {
        let flight = self.flights.take(id).ok_or_else(|| vanished(id))?;
        let mut attempt = self.stored_attempt(id)?;
        let spent =
            Tokens { input: Delivery::total(&Delivery::all_of(self.store, id)?), output: 0 };
        let heard = match self.store.order_part(id, OrderPart::Ending) {
            Ok(None) => return Err(vanished(id)),
            Ok(Some(Ending::Recalled { why })) => return self.end_unheard(id, why).map(|()| None),
            Ok(Some(Ending::Lost { why })) => Err(Error::fault(why)),
            Ok(Some(Ending::Reported { worker, report })) => (flight.project)
                .map_or_else(|| self.project_of(&attempt, &flight.memo), Ok)
                .and_then(|it| Ok((self.audit(&mut attempt, &it, &worker, *report)?, Some(it)))),
            Err(unreadable) => Err(unreadable.into()),
        };
        let (report, project) = heard.unwrap_or_else(|fault| (faulted(fault.message), None));
        Ok(project.zip(self.account_for(attempt, Report { spent, ..report })?))
    }

    fn audit(
        &self,
        attempt: &mut Stored<Attempt>,
        project: &Project,
        worker: &TokenName,
        report: Report,
    ) -> Result<Report> {
        let id = attempt.id;
        let order = self.store.order_part(id, OrderPart::Order)?;
        let Order { spec, work, roles, .. } = &order.ok_or_else(|| vanished(id))?;
        let spec = &Spec { git_dir: project.repo().git_dir().into(), ..spec.clone() };
        let audit = || driveby_attempt::audit(&Terms { spec, work, roles, worker }, report);
        // The report is stored, so a panic over it would end every coordinator that followed.
        let Audited { report, objection } =
            catch_unwind(AssertUnwindSafe(audit)).map_err(|_| {
                Error::fault(format!(
                    "the audit of worker {worker}'s report panicked, which is a bug"
                ))
            })??;
        if let Some(why) = objection {
            tracing::warn!(token = %worker, attempt = %id, "a worker's report is untrue: {why}");
            let why = format!("the report of worker {worker} is untrue: {why}");
            let refused = event(&Actor::engine(), EventKind::Refused, why);
            *attempt = self.store.write(|it| it.swap(attempt, attempt.record.clone(), &refused))?;
        }
        Ok(report)
    }

    /// The project as it was when the order was given.
    fn project_of(&self, attempt: &Attempt, memo: &Memo) -> Result<Rc<Project>> {
        let repo = self.store.repo(attempt.repo)?.ok_or_else(|| vanished(attempt.id))?;
        let today = Project::unconfigured(working_clone(&repo)?)?;
        let tree = today.repo().tree(&attempt.base);
        let is_the_default = today.branch.name == memo.branch;
        let config = RepoConfig::read(if is_the_default { &tree } else { &today.tree })?;
        let branch = DefaultBranch { name: memo.branch.clone(), head: attempt.base.clone() };
        Ok(Rc::new(Project { branch, tree, config, ..today }))
    }

    fn stored_attempt(&self, id: AttemptId) -> Result<Stored<Attempt>> {
        self.store.attempt(id)?.ok_or_else(|| vanished(id))
    }
}

fn vanished(id: AttemptId) -> Error {
    Error::fault(format!("a record of attempt {id} is gone"))
}
