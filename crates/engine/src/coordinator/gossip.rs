//! The round's share of gossip.

use driveby_core::{Cluster, RepoId};

use super::{Coordinator, Subject};
use crate::Result;
use crate::gossip::{awaiting_a_finding, give_a_finding};

impl Coordinator<'_> {
    /// Says whether anything moved. Its faults keep no repository waiting.
    pub(super) fn tend_gossip(&mut self) -> bool {
        if self.is_backing_off(Subject::Gossip) {
            return false;
        }
        self.step_gossip().unwrap_or_else(|fault| {
            self.back_off([Subject::Gossip], fault.about("gossip"));
            false
        })
    }

    fn step_gossip(&mut self) -> Result<bool> {
        let mut moved = self.grapevine.step(self.engine)?;
        let (start, end) = (self.grapevine.nothing_to_assign_at, self.store.end_of_log()?);
        if start == end || self.store.pause()?.is_some() {
            return Ok(moved);
        }
        let awaiting = awaiting_a_finding(self.store, start)?;
        if awaiting.is_empty() {
            self.grapevine.nothing_to_assign_at = end;
        }
        for (cluster, repo) in awaiting {
            let subject = Subject::Issues(repo);
            if !self.is_backing_off(subject) && self.store.removal(repo)?.is_none() {
                match self.promote(cluster, repo) {
                    Ok(()) => moved = true,
                    Err(fault) => self.back_off([subject], fault),
                }
            }
        }
        Ok(moved)
    }

    fn promote(&mut self, cluster: Cluster, repo: RepoId) -> Result<()> {
        let link = self.store.repo(repo)?.map(|repo| self.link(&repo)).transpose()?.flatten();
        let is_public = link.map_or(Ok(false), |link| link.has_a_public_tracker())?;
        // Its issue is filed by the next poll, which need not wait.
        self.polled.remove(&repo);
        self.store.write(|store| give_a_finding(store, cluster, repo, is_public))
    }
}
