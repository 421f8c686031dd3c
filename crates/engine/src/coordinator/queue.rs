//! Each repository's queued findings. They are read once and then kept up from the log, so a claim
//! costs the store no more for a long queue than for a short one.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use driveby_core::{AttemptId, AttemptStatus, Finding, FindingId, RepoId, State};
use driveby_store::{Store, Stored};

use crate::Result;

/// The attempt that was interrupted over it, if its last one was, and then its age. Otherwise a
/// finding that always provokes an outage would be first after every pause.
type Rank = (Option<AttemptId>, FindingId);

#[derive(Default)]
pub(super) struct Queues {
    /// How far the log has been followed.
    read_to: i64,
    by_repo: HashMap<RepoId, Rc<Queue>>,
}

#[derive(Clone, Default)]
pub(super) struct Queue {
    findings: BTreeMap<Rank, Stored<Finding>>,
    ranks: HashMap<FindingId, Rank>,
}

impl Queues {
    /// In a transaction it must come before any write, which might yet be undone.
    pub(super) fn of(&mut self, store: &Store, repo: RepoId) -> Result<Rc<Queue>> {
        let end = store.end_of_log()?;
        if end != self.read_to && !self.by_repo.is_empty() {
            for finding in store.findings_changed_after(self.read_to)? {
                if let Some(queue) = self.by_repo.get_mut(&finding.repo) {
                    Rc::make_mut(queue).note(store, finding)?;
                }
            }
        }
        self.read_to = end;
        if let Some(queue) = self.by_repo.get(&repo) {
            return Ok(queue.clone());
        }
        let mut queue = Queue::default();
        for finding in store.findings(repo, &[State::Queued])? {
            queue.note(store, finding)?;
        }
        Ok(self.by_repo.entry(repo).or_insert(queue.into()).clone())
    }
}

impl Queue {
    /// In the order in which they get a place.
    pub(super) fn iter(&self) -> impl Iterator<Item = &Stored<Finding>> {
        self.findings.values()
    }

    fn note(&mut self, store: &Store, finding: Stored<Finding>) -> Result<()> {
        if let Some(rank) = self.ranks.remove(&finding.id) {
            self.findings.remove(&rank);
        }
        if finding.state() == State::Queued {
            let last = finding.last_attempt.map(|id| store.attempt(id)).transpose()?.flatten();
            let interrupted = last.filter(|it| matches!(it.status, AttemptStatus::Faulted { .. }));
            let rank = (interrupted.map(|attempt| attempt.id), finding.id);
            self.ranks.insert(finding.id, rank);
            self.findings.insert(rank, finding);
        }
        Ok(())
    }
}
