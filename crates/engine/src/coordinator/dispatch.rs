//! Choosing the next attempts.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use driveby_attempt::{BuiltinTask, Work};
use driveby_core::{
    Actor, Attempt, AttemptId, AttemptStatus, Check, EventKind, Finding, Hold, Limits, Proposal,
    RepoId, Repository, Role, Step,
};
use driveby_store::{OrderPart, Store, Stored, Transaction};

use super::allowance::allowance;
use super::flight::{Flight, Purpose};
use super::inquiry::Referents;
use super::{Coordinator, Subject};
use crate::Result;
use crate::autonomy::modes;
use crate::issues::awaits_a_glance;
use crate::ledger::{advance, event, now};
use crate::project::Project;
use crate::provenance::Keyring;
use crate::tasks::{Plan, group_by_owners, plan};

/// Triage is one answer with no tools, and a killed attempt is charged all that it reserved.
const TRIAGE_TOKENS: u64 = 400_000;

/// The project at each base that a queued finding has. `None` for a branch that is gone.
type Bases = BTreeMap<Option<String>, Option<Rc<Project>>>;

struct Claim {
    flight: Flight,
    project: Rc<Project>,
    /// Its order has yet to be made, from what the tracker says.
    story: Option<Box<Finding>>,
}

enum Job {
    Fix { work: Work, room: usize },
    Inquire(Box<Finding>),
}

impl Coordinator<'_> {
    /// Starts as many attempts as there are places for, and says whether any finding moved. The
    /// workers' places are shared, so there each repository gets one in a round.
    pub(super) fn dispatch(&mut self, repo: &Repository, default: &Rc<Project>) -> Result<bool> {
        let queue = self.queues.get_mut().of(self.store, repo.id)?;
        if queue.iter().next().is_none() {
            return Ok(false);
        }
        let mut bases = Bases::new();
        for base in queue.iter().map(|finding| &finding.base).collect::<BTreeSet<_>>() {
            bases.insert(base.clone(), self.at_base(repo, default, base.as_deref())?);
        }
        let has_a_story = queue.iter().any(|finding| finding.inquiry.is_some());
        // While it is shared, keeping it up would copy it.
        drop(queue);
        // A fix that could not be signed would be paid for and then lost.
        Keyring::of(&self.engine.home).current()?;
        let mut moved = false;
        if has_a_story {
            moved = self.store.write(|store| self.screen_all(store, repo.id, default, &bases))?;
        }
        while self.flights.has_a_place_for(repo)
            && let Some(claim) =
                self.store.write(|store| self.claim(store, repo.id, default, &bases))?
        {
            self.served.retain(|id| *id != repo.id);
            self.served.push(repo.id);
            self.take_off(repo, claim)?;
            moved = true;
            if self.flights.are_remote() {
                break;
            }
        }
        Ok(moved)
    }

    /// The rules need neither a place nor a budget, so what they hold is held at once.
    fn screen_all(
        &self,
        store: &Transaction<'_>,
        repo: RepoId,
        default: &Project,
        bases: &Bases,
    ) -> Result<bool> {
        let mut moved = false;
        let queue = self.queues.borrow_mut().of(store, repo)?;
        for finding in queue.iter() {
            let is_adrift = bases.get(&finding.base).is_some_and(Option::is_none);
            let adrift = finding.base.as_ref().filter(|_| is_adrift).map(|base| {
                let why = format!("the branch {base}, on which it was found, is gone");
                Step::Hold {
                    hold: Hold::CannotRun { why, remedy: "push that branch again".into() },
                    output: None,
                }
            });
            if let Some(step) = self.screen(default, finding).or(adrift) {
                advance(store, finding, step)?;
                moved = true;
            }
        }
        Ok(moved)
    }

    fn take_off(&mut self, repo: &Repository, claim: Claim) -> Result<()> {
        let Claim { mut flight, project, story } = claim;
        if let Some(finding) = story {
            let ordered = (self.link(repo))
                .and_then(|link| self.inquire(link.as_ref(), &project, &finding))
                .and_then(|(work, referents)| {
                    self.store.write(|store| {
                        let (attempt, purpose) = (&flight.attempt, Purpose::Inquire(referents));
                        self.order(store, attempt, &project, work)?;
                        flight.memo.purpose = purpose;
                        Ok(store.set_order_part(attempt.id, OrderPart::Memo, &flight.memo)?)
                    })
                });
            if let Err(fault) = ordered {
                let ended = Attempt { tokens: 0, ..flight.attempt.record.clone() };
                return self.end_with_a_fault(&flight.attempt, ended, fault);
            }
        }
        self.launch(Flight { project: Some(project), ..flight })
    }

    /// Whether it waits for nothing but a place.
    fn is_ready(&self, repo: &Repository, default: &Project, finding: &Finding) -> bool {
        // One that was told anew must wait for the agent that has its old words.
        let is_in_flight =
            self.flights.of(repo.id).any(|it| it.attempt.findings.contains(&finding.id));
        // Its issue may have been closed, for all that we know.
        let is_unconfirmed =
            finding.issue.is_some() && self.is_backing_off(Subject::Issues(repo.id));
        !is_in_flight
            && !is_unconfirmed
            && !self.is_backing_off(Subject::Finding(finding.id))
            && repo.lock_on(finding, now()).is_none()
            && self.screen(default, finding).is_none()
    }

    /// How many more proposals it may have, beside those that are open or promised.
    fn room(&self, store: &Store, repo: RepoId, limits: Limits) -> Result<usize> {
        // One that a person has taken over is theirs, and we could never close it to make room.
        let is_ours = |it: &&Stored<Proposal>| it.pull.as_ref().is_none_or(|pull| !pull.taken_over);
        let open = store.open_proposals(repo)?.iter().filter(is_ours).count();
        let flights = self.flights.all.iter().filter(|flight| flight.attempt.repo == repo);
        let promised: usize = flights.map(Flight::room).sum();
        Ok((limits.open_proposals as usize).saturating_sub(open + promised))
    }

    /// Takes the oldest finding that can go ahead. With a built-in one go others of its kind, as
    /// many as there is room for without passing a command's finding that waits too.
    fn claim(
        &self,
        store: &Transaction<'_>,
        repo: RepoId,
        default: &Rc<Project>,
        bases: &Bases,
    ) -> Result<Option<Claim>> {
        // Read afresh, since a tester may have locked a surface a moment ago.
        let (Some(repo), None) = (store.repo(repo)?, store.pause()?) else {
            return Ok(None);
        };
        let queue = self.queues.borrow_mut().of(store, repo.id)?;
        let modes = repo.forge.as_ref().map(|_| modes(self.engine, default)).transpose()?;
        let limits = default.limits(self.operator);
        let (room, batch_size) = (self.room(store, repo.id, limits)?, limits.batch_size as usize);
        // One worker with all the room would leave the others idle.
        let is_shared = self.flights.are_remote();
        let sharers = if is_shared { self.flights.places_for(&repo).max(1) } else { 1 };
        let mut max_batches = room.div_ceil(sharers);
        let [has_fixer, has_reviewer] =
            [Role::Fixer, Role::Reviewer].map(|role| self.operator.has(role));
        let allowed = allowance(store, self.operator, repo.id)?.ok();
        // The tokens to reserve for some work, or `None` if it has to wait for them.
        let tokens_for = |needs_a_model: bool| if needs_a_model { allowed } else { Some(0) };
        let start = |project, findings: &[Stored<Finding>], tokens, job| {
            self.start(store, repo.id, project, findings, tokens, job).map(Some)
        };
        let (mut findings, mut tasks) = (Vec::new(), Vec::<BuiltinTask>::new());
        for finding in queue.iter() {
            let is_full = tasks.len() >= max_batches.saturating_mul(batch_size);
            if is_full && !tasks.is_empty() {
                break;
            }
            // These cost nothing to pass over, however many there are.
            let must_wait = match &finding.check {
                // Two checks never share a batch, so a share of the room is best filled with one.
                Some(Check::Builtin(check)) => {
                    is_full || (is_shared && tasks.first().is_some_and(|it| it.check != *check))
                }
                Some(Check::Named(name)) if default.config.check(name).is_err() => false,
                Some(_) => has_fixer && tasks.is_empty() && (room == 0 || allowed.is_none()),
                None => false,
            };
            if must_wait
                || modes.as_ref().is_some_and(|modes| awaits_a_glance(finding, modes))
                || !self.is_ready(&repo, default, finding)
            {
                continue;
            }
            let Some(Some(project)) = bases.get(&finding.base) else { continue };
            let alone = std::slice::from_ref(finding);
            match plan(finding, project, self.operator)? {
                Plan::Impossible(why) => {
                    advance(store, finding, Step::Bounce { why, advice: None, output: None })?;
                }
                Plan::Builtin(task) => {
                    tasks.push(*task);
                    findings.push(finding.clone());
                }
                Plan::Command(_) | Plan::Inquiry if !tasks.is_empty() => {
                    max_batches = max_batches.min(tasks.len().div_ceil(batch_size));
                }
                Plan::Inquiry => {
                    if let Some(tokens) = allowed {
                        let most = if finding.awaits_triage() { TRIAGE_TOKENS } else { tokens };
                        let job = Job::Inquire(finding.record.clone().into());
                        return start(project, alone, tokens.min(most), job);
                    }
                }
                Plan::Command(task) => {
                    // With no fixer it can only be reproduced, which needs no room.
                    let can_fix = has_fixer || task.fix.is_some();
                    if (room > 0 || !can_fix)
                        && let Some(tokens) = tokens_for(has_fixer || (can_fix && has_reviewer))
                    {
                        let job = Job::Fix { work: Work::FixCommand(task), room: can_fix.into() };
                        return start(project, alone, tokens, job);
                    }
                }
            }
        }
        let Some(tokens) = tokens_for(has_reviewer).filter(|_| !tasks.is_empty()) else {
            return Ok(None);
        };
        group_by_owners(store, repo.id, default, &mut tasks)?;
        let room = max_batches.min(tasks.len());
        let work = Work::FixBuiltin { tasks, batch_size, max_batches };
        start(default, &findings, tokens, Job::Fix { work, room })
    }

    fn start(
        &self,
        store: &Transaction<'_>,
        repo: RepoId,
        project: &Rc<Project>,
        findings: &[Stored<Finding>],
        tokens: u64,
        job: Job,
    ) -> Result<Claim> {
        let attempt = record_attempt(store, repo, project, findings, tokens)?;
        for finding in findings {
            advance(store, finding, Step::Start(attempt.id))?;
        }
        let (purpose, work, story) = match job {
            Job::Fix { work, room } => (Purpose::Fix { room }, Some(work), None),
            Job::Inquire(finding) => (Purpose::Inquire(Referents::new()), None, Some(finding)),
        };
        let flight = self.book(store, attempt, project, purpose)?;
        if let Some(work) = work {
            self.order(store, &flight.attempt, project, work)?;
        }
        Ok(Claim { flight, project: project.clone(), story })
    }
}

/// Reserves its tokens, and moves no finding.
pub(super) fn record_attempt(
    store: &Transaction<'_>,
    repo: RepoId,
    project: &Project,
    findings: &[Stored<Finding>],
    tokens: u64,
) -> Result<Stored<Attempt>> {
    let new = |id| Attempt {
        id: AttemptId(id),
        repo,
        base: project.head().clone(),
        findings: findings.iter().map(|finding| finding.id).collect(),
        started_at: now(),
        tokens,
        transcript: String::new(),
        status: AttemptStatus::Running,
    };
    Ok(store.insert(new, &event(&Actor::engine(), EventKind::Started, ""))?)
}
