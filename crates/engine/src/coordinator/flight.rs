//! Attempts in flight, and their places. The loop goes on polling meanwhile, and only the loop
//! records what comes of them.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use driveby_attempt::{Report, Spec, Work};
use driveby_core::{Attempt, AttemptId, RepoId, Repository};
use driveby_store::{Stored, Transaction};
use serde::{Deserialize, Serialize};

use super::Coordinator;
use super::errands::Redo;
use super::inquiry::Referents;
use crate::config::WorkersTable;
use crate::project::Project;
use crate::runner::order::Order;
use crate::runner::{InProcess, News, Remote, Runner};
use crate::{Carrier, Result};

pub(super) struct Flight {
    /// As it was recorded. Each delivery to a worker changes the stored one.
    pub attempt: Stored<Attempt>,
    pub memo: Memo,
    /// `None` where it has to be made again from the attempt's base.
    pub project: Option<Rc<Project>>,
    pub stage: Stage,
}

/// All that another coordinator would need to conclude an attempt.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Memo {
    /// The branch whose head was its base.
    pub(super) branch: String,
    /// Whether it has one of a pool's places, rather than the one that all other work shares.
    pub(super) is_pooled: bool,
    pub(super) purpose: Purpose,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Purpose {
    /// `room` is how many proposals it may make.
    Fix {
        room: usize,
    },
    Inquire(Referents),
    Recheck {
        is_held: bool,
    },
    Redo(Redo),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// It has the next place that comes free.
    Booked,
    Out,
    /// It has given up its place, and its result waits for a look at its pull request.
    Back,
}

pub(super) struct Flights {
    /// Oldest first.
    pub all: Vec<Flight>,
    pub runner: Box<dyn Runner>,
    /// How many may be out in all, and for each repository, if they go to workers.
    places: Option<(usize, usize)>,
    pub ended: Vec<(AttemptId, Report)>,
    pub dropped: Vec<(AttemptId, String)>,
    sender: Sender<News>,
    receiver: Receiver<News>,
}

impl Default for Flights {
    fn default() -> Self {
        let ((sender, receiver), (all, ended, dropped)) = (channel(), <_>::default());
        let runner = Box::new(InProcess::new(sender.clone()));
        Self { all, runner, places: None, ended, dropped, sender, receiver }
    }
}

impl Flight {
    pub(super) fn room(&self) -> usize {
        match self.memo.purpose {
            Purpose::Fix { room } => room,
            _ => 0,
        }
    }
}

impl Flights {
    pub(super) fn are_remote(&self) -> bool {
        self.runner.is_remote()
    }

    fn aloft(&self) -> impl Iterator<Item = &Flight> {
        self.all.iter().filter(|flight| flight.stage != Stage::Back)
    }

    pub(super) fn of(&self, repo: RepoId) -> impl Iterator<Item = &Flight> {
        self.aloft().filter(move |flight| flight.attempt.repo == repo)
    }

    pub(super) fn take(&mut self, id: AttemptId) -> Option<Flight> {
        self.all.iter().position(|it| it.attempt.id == id).map(|at| self.all.remove(at))
    }

    pub(super) fn has_a_place_for(&self, repo: &Repository) -> bool {
        self.places_for(repo) > 0
    }

    /// How many more of its attempts could start now.
    pub(super) fn places_for(&self, repo: &Repository) -> usize {
        let pool = repo.session().map(|pool| pool.max_agents as usize);
        let left_of = |most: usize| most.saturating_sub(self.of(repo.id).count());
        match (self.places, pool) {
            (Some((in_all, per_repo)), _) => left_of(per_repo.min(pool.unwrap_or(per_repo)))
                .min(in_all.saturating_sub(self.aloft().count())),
            (None, Some(most)) => left_of(most),
            (None, None) => left_of(self.aloft().all(|flight| flight.memo.is_pooled).into()),
        }
    }

    /// Rechecks of held findings go ahead of fixes, and on busy branches they never end. So they
    /// get half of the places at most.
    pub(super) fn has_a_place_to_recheck_the_held(&self) -> bool {
        let is_one = |it: &&Flight| matches!(it.memo.purpose, Purpose::Recheck { is_held: true });
        let taken = self.aloft().filter(is_one).count();
        self.places.is_none_or(|(in_all, _)| taken < (in_all / 2).max(1))
    }

    fn next_to_start(&self) -> Option<usize> {
        let (in_all, per_repo) = self.places.unwrap_or((usize::MAX, usize::MAX));
        let out = || self.all.iter().filter(|flight| flight.stage == Stage::Out);
        self.all.iter().position(|flight| {
            flight.stage == Stage::Booked
                && out().count() < in_all
                && out().filter(|it| it.attempt.repo == flight.attempt.repo).count() < per_repo
        })
    }
}

impl Coordinator<'_> {
    /// Has attempts run on workers. It must come before the first round.
    pub(crate) fn with_carrier(mut self, carrier: Arc<dyn Carrier>) -> Self {
        let (workers, news): (&WorkersTable, _) =
            (&self.operator.workers, self.flights.sender.clone());
        self.flights.runner =
            Box::new(Remote::new(carrier, self.store.id(), workers.timeout(), news));
        self.flights.places = Some((workers.attempts(), workers.per_repo()));
        self
    }

    /// Ends [`Coordinator::wait`], from any thread.
    pub(crate) fn waker(&self) -> impl Fn() + Send + Sync + use<> {
        let news = self.flights.sender.clone();
        move || drop(news.send(News::Wake))
    }

    /// In the transaction that records the attempt.
    pub(super) fn book(
        &self,
        store: &Transaction<'_>,
        attempt: Stored<Attempt>,
        project: &Project,
        purpose: Purpose,
    ) -> Result<Flight> {
        let is_pooled = store.repo(attempt.repo)?.is_some_and(|repo| repo.session().is_some());
        let memo = Memo { branch: project.branch.name.clone(), is_pooled, purpose };
        self.flights.runner.book(store, attempt.id, &memo)?;
        Ok(Flight { attempt, memo, project: None, stage: Stage::Booked })
    }

    pub(super) fn order(
        &self,
        store: &Transaction<'_>,
        attempt: &Attempt,
        project: &Project,
        work: Work,
    ) -> Result<()> {
        let order = Order {
            repo: store.repo(attempt.repo)?.map(|it| it.record.identity).unwrap_or_default(),
            spec: Spec { tokens: attempt.tokens, ..project.spec(self.operator) },
            roles: work.roles().iter().copied().filter(|role| self.operator.has(*role)).collect(),
            work,
        };
        self.flights.runner.order(store, attempt.id, order)
    }

    /// For one whose order has been given.
    pub(super) fn launch(&mut self, flight: Flight) -> Result<()> {
        // It will know better than a recheck that nobody has asked for since.
        self.rechecked.retain(|id, _| !flight.attempt.findings.contains(id));
        self.flights.all.push(flight);
        self.start_the_booked()
    }

    pub(super) fn start_the_booked(&mut self) -> Result<()> {
        while let Some(at) = self.flights.next_to_start() {
            self.flights.runner.start(self.engine, self.flights.all[at].attempt.id)?;
            self.flights.all[at].stage = Stage::Out;
        }
        Ok(())
    }

    /// Returns when an attempt has ended, when it is woken, or after `longest`.
    pub(crate) fn wait(&mut self, longest: Duration) {
        let (deadline, mut is_woken) = (Instant::now() + longest, false);
        loop {
            let Flights { ended, dropped, receiver, .. } = &mut self.flights;
            let is_over = is_woken || !ended.is_empty() || !dropped.is_empty();
            let left = deadline.saturating_duration_since(Instant::now());
            match receiver.recv_timeout(if is_over { Duration::ZERO } else { left }) {
                Ok(News::Step(doing)) => self.engine.step(&doing),
                Ok(News::Notice(text)) => self.engine.notice(&text),
                Ok(News::Ended(id, report)) => ended.push((id, *report)),
                Ok(News::Dropped(id, why)) => dropped.push((id, why)),
                Ok(News::Wake) => is_woken = true,
                Err(_) => return,
            }
        }
    }

    pub(crate) fn is_at_work(&self) -> bool {
        self.flights.aloft().next().is_some()
    }
}
