//! The level-triggered loop. Each round reads what is stored and what git holds, and takes the
//! next step from there, so a crash at any point is mended by the round after it.

mod allowance;
mod attention;
mod bases;
mod candidates;
mod collect;
mod conclude;
mod dispatch;
mod errands;
mod flight;
mod follow;
mod gossip;
mod inquiry;
mod landing;
mod orders;
mod publish;
mod pulls;
mod queue;
mod recheck;
mod rest;
mod rounds;
mod side_run;
mod turn;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use driveby_core::{Attempt, AttemptStatus, CommitId, FindingId, ProposalId, RepoId};
use driveby_git::Repo;
use driveby_store::Store;

use crate::config::OperatorConfig;
use crate::link::Link;
use crate::project::{LocalClone, Project};
use crate::{Engine, Error, Result};
pub(crate) use allowance::allowance;
use flight::Flights;
pub(crate) use flight::Memo;
pub(crate) use pulls::dequeue_all;
pub(crate) use rounds::REST;
use turn::{Lead, Turn};

const FIRST_BACKOFF: Duration = Duration::from_secs(5);
const LONGEST_BACKOFF: Duration = Duration::from_secs(600);

/// What a fault keeps waiting.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Repo(RepoId),
    Finding(FindingId),
    Proposal(ProposalId),
    Issues(RepoId),
    Gossip,
}

struct Backoff {
    faults: u32,
    until: Instant,
}

/// What it remembers between rounds only saves work. All that matters is in the store.
pub(crate) struct Coordinator<'a> {
    engine: &'a Engine,
    store: &'a Store,
    operator: &'a OperatorConfig,
    backoff: HashMap<Subject, Backoff>,
    /// The head against which each waiting finding was last examined.
    examined: HashMap<FindingId, CommitId>,
    links: HashMap<RepoId, Link<'a>>,
    /// When each connected repository's forge was last read.
    polled: HashMap<RepoId, Instant>,
    looks: rest::Looks,
    bases: HashMap<(RepoId, String), Option<Rc<Project>>>,
    flights: Flights,
    queues: RefCell<queue::Queues>,
    rechecked: errands::Rechecked,
    grapevine: crate::gossip::Grapevine,
    pub cycles: crate::pool::Cycles,
    /// Kept from round to round while an attempt is in flight.
    held_turn: Option<Turn>,
    lead: Option<Lead<'a>>,
    /// In the order in which they last had an attempt started.
    served: Vec<RepoId>,
    lost_repos: HashSet<RepoId>,
    faults: Vec<Error>,
}

impl<'a> Coordinator<'a> {
    pub(crate) fn new(engine: &'a Engine) -> Result<Self> {
        Ok(Self {
            engine,
            operator: engine.config()?,
            store: engine.store()?,
            backoff: HashMap::new(),
            examined: HashMap::new(),
            links: HashMap::new(),
            polled: HashMap::new(),
            looks: <_>::default(),
            bases: HashMap::new(),
            flights: Flights::default(),
            queues: <_>::default(),
            rechecked: <_>::default(),
            grapevine: <_>::default(),
            held_turn: None,
            lead: None,
            served: Vec::new(),
            cycles: <_>::default(),
            lost_repos: HashSet::new(),
            faults: Vec::new(),
        })
    }

    /// Attempts run only during a turn, so one that is running as a turn begins has lost its process,
    /// unless it is out with workers.
    fn recover(&self, turn: Turn) -> Result<Turn> {
        let orders = self.store.orders()?;
        let mut lost = self.store.running_attempts()?;
        lost.retain(|attempt| orders.iter().all(|(id, _)| *id != attempt.id));
        for attempt in lost {
            let why = "the engine stopped during the attempt".into();
            self.store.write(|store| {
                conclude::end(
                    store,
                    &attempt,
                    Attempt { status: AttemptStatus::Faulted { why }, ..attempt.record.clone() },
                )
            })?;
        }
        let scratch = self.engine.home.scratch_dir();
        if scratch.exists()
            && let Err(cause) = driveby_sandbox::remove_leftovers(&scratch)
        {
            self.engine.notice(&Error::io("clear", &scratch, &cause).message);
        }
        Ok(turn)
    }

    /// Takes back the branches that hold a dismissed fix, unless another process is at work and
    /// will do so itself.
    pub(crate) fn withdraw_dismissed(&mut self, repo: RepoId) -> Result<()> {
        let Some(_turn) = self.try_turn()? else { return Ok(()) };
        for proposal in self.store.open_proposals(repo)? {
            if proposal.pull.is_none()
                && let Some(clone) = Repo::open(&proposal.git_dir)
                && self.has_lost_a_member(&proposal)?
            {
                let project = Project::of(LocalClone::of(clone)?)?;
                self.follow_proposal(&project, &project.clone, proposal)?;
            }
        }
        Ok(())
    }

    fn is_backing_off(&self, subject: Subject) -> bool {
        self.backoff.get(&subject).is_some_and(|backoff| Instant::now() < backoff.until)
    }

    fn back_off(&mut self, subjects: impl IntoIterator<Item = Subject>, error: Error) {
        for subject in subjects {
            // Faults count as a run only while each follows soon after the last one's wait.
            let is_recent = |it: &&Backoff| it.until.elapsed() < LONGEST_BACKOFF / 4;
            let faults = self.backoff.get(&subject).filter(is_recent).map_or(0, |it| it.faults);
            let wait = FIRST_BACKOFF.saturating_mul(1 << faults.min(16)).min(LONGEST_BACKOFF);
            self.backoff
                .insert(subject, Backoff { faults: faults + 1, until: Instant::now() + wait });
        }
        self.note_fault(error);
    }

    fn note_fault(&mut self, error: Error) {
        if !self.faults.contains(&error) {
            self.faults.push(error);
        }
    }

    /// The faults since this was last asked. None of them has cost a finding an attempt.
    pub(crate) fn take_faults(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.faults)
    }
}
