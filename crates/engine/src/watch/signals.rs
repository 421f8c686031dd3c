//! Giving the signals whatever has changed since this clone was last watched.

use std::collections::BTreeSet;

use driveby_core::insight::{Context, Evidence, Observation};
use driveby_core::{CommitId, Digest};
use driveby_store::MemoryKind;
use driveby_watch::signals::{
    BranchCache, NewCommits, OpenBranches, may_be_in_hand, those_that_hold,
};

use super::record::{Reach, Source};
use super::{Round, Vantage, context_file};
use crate::Result;
use crate::config::load_context;
use crate::time::DAY;
use crate::wording::message::has_a_marker;

/// A first watch looks so many commits back, and so does one that has lost its place.
const FIRST_LOOK: usize = 20;
/// Branches go stale with time alone, so they are read again after this many seconds.
const BRANCHES_KEEP: i64 = DAY;
/// In one watch. So many say enough about a developer's focus.
const MOST_BRANCHES_LEARNED: usize = 10;

const COMMITS: Source<'_> = Source { name: "new commits", reach: Reach::Clone };
const BRANCHES: Source<'_> = Source { name: "open branches", reach: Reach::Clone };

impl Round<'_> {
    pub(super) fn read_signals(&mut self) -> Result<()> {
        let (scene, head) = (self.scene, self.scene.project.head());
        let (own, clone) = match &scene.guest {
            Some(guest) => (guest.context.clone(), &guest.name),
            None => (load_context(&context_file(self.engine, &scene.developer))?, &scene.clone),
        };
        let earlier = Vantage::at(self.store, self.repo.id, clone)?;
        let mut vantage = Vantage::after(earlier.as_ref(), clone, &scene.developer);
        vantage.context = scene.guest.is_some().then(|| own.clone());
        if vantage.head.as_ref() != Some(head) {
            let since = self.starting_point(vantage.head.as_ref())?;
            vantage.learn(scene.project.repo(), &own.aliases, &since, head)?;
            if self.take_in(COMMITS, self.commit_signals(&since, vantage.head.as_ref(), &own))? {
                vantage.head = Some(head.clone());
            }
        }
        let doubted = self.doubted_conflicts()?;
        let branches = Some(self.branches_digest(&doubted));
        if vantage.branches != branches && self.take_in(BRANCHES, self.branch_signals(doubted))? {
            vantage.branches = branches.filter(|_| scene.faults.is_empty());
        }
        self.refocus(&mut vantage, &own)?;
        if earlier.as_ref() != Some(&vantage) {
            self.store.write(|store| vantage.save(store, self.repo.id))?;
        }
        Ok(())
    }

    fn starting_point(&self, last_read: Option<&CommitId>) -> Result<CommitId> {
        let (repo, head) = (self.scene.project.repo(), self.scene.project.head());
        match last_read {
            Some(last) if repo.resolve_quickly(last.as_str())?.is_some() => Ok(last.clone()),
            _ => Ok(repo.first_parents(head, FIRST_LOOK + 1)?.pop().unwrap_or(head.clone())),
        }
    }

    /// What the new commits show, and what earlier ones showed that still holds.
    fn commit_signals(
        &self,
        since: &CommitId,
        last_read: Option<&CommitId>,
        own: &Context,
    ) -> Result<Vec<Observation>> {
        self.engine.step("reading new commits");
        let project = &self.scene.project;
        let invariants = project.config.watch.state_with(&own.project)?.invariants;
        let new = NewCommits::read(project.repo(), since, project.head())?;
        let mut seen = [new.bug_family()?, new.broken_assumption(&invariants)?].concat();
        seen.retain(|it| !self.comes_of_our_own_commits(it));
        // Anyone can write our trailer, so it does not excuse a change of dependencies.
        seen.extend(new.dependency_posture()?);
        let earlier = self.witnessed(self.store, COMMITS)?;
        // What a clone that is gone saw was true of its head, and not of ours.
        let are_ours = earlier.iter().all(|it| it.witness.clone == self.scene.clone);
        let (since, earlier) =
            (last_read.filter(|_| are_ours), earlier.into_iter().map(|it| it.seen));
        seen.extend(those_that_hold(project.repo(), since, project.head(), earlier.collect())?);
        if seen.iter().any(may_be_in_hand) {
            self.open_branches(&mut self.branch_cache())?.defer_what_they_mend(&mut seen)?;
        }
        Ok(seen)
    }

    fn comes_of_our_own_commits(&self, seen: &Observation) -> bool {
        let ids = seen.evidence.iter().filter_map(Evidence::commit_id);
        let mut commits = ids.map(|id| self.scene.project.repo().commit(id)).peekable();
        commits.peek().is_some()
            && commits.all(|commit| commit.is_ok_and(|it| has_a_marker(&it.message)))
    }

    fn branches_digest(&self, doubted: &BTreeSet<String>) -> Digest {
        let (head, day) = (self.scene.project.head(), self.now.0 / BRANCHES_KEEP);
        Digest::of(format!("{head} {day} {doubted:?} {:?}", self.scene.branches()).as_bytes())
    }

    pub(super) fn branch_cache(&self) -> BranchCache {
        let name = self.scene.clone.to_string_lossy();
        // One that an earlier release wrote is only work to be done again.
        let stored = self.store.watch_memory(self.repo.id, MemoryKind::BranchCache, &name);
        stored.ok().flatten().unwrap_or_default()
    }

    pub(super) fn open_branches(&self, cache: &mut BranchCache) -> Result<OpenBranches<'_>> {
        let (project, heads) = (&self.scene.project, self.scene.branches());
        Ok(OpenBranches::read(project.repo(), project.head(), &heads, self.now, cache)?)
    }

    fn branch_signals(&self, doubted: BTreeSet<String>) -> Result<Vec<Observation>> {
        let scene = self.scene;
        if scene.branches().is_empty() {
            return Ok(Vec::new());
        }
        self.engine.step("comparing open branches");
        let (stored, name) = (self.branch_cache(), scene.clone.to_string_lossy());
        let mut cache = stored.clone();
        let open = self.open_branches(&mut cache)?.despite(doubted);
        let mut seen = [open.conflict(&mut cache)?, open.broken_assumption(&mut cache)?].concat();
        if cache != stored {
            self.store.write(|store| {
                store.remember(self.repo.id, MemoryKind::BranchCache, &name, &cache)
            })?;
        }
        if !scene.faults.is_empty() {
            seen.extend(self.witnessed(self.store, BRANCHES)?.into_iter().map(|it| it.seen));
        }
        Ok(seen)
    }

    fn refocus(&self, vantage: &mut Vantage, own: &Context) -> Result<()> {
        let (scene, local) = (self.scene, &self.scene.local_branches);
        let repo = scene.project.repo();
        let moved = local.iter().filter(|it| !vantage.learned_from.contains(&it.head));
        for branch in moved.take(MOST_BRANCHES_LEARNED).collect::<Vec<_>>() {
            if repo.resolve_quickly(branch.head.as_str())?.is_some() {
                vantage.learn(repo, &own.aliases, scene.project.head(), &branch.head)?;
            }
        }
        vantage.learned_from = local.iter().map(|it| it.head.clone()).collect();
        vantage.focus.branches = local.iter().map(|it| it.name.clone()).collect();
        let theirs = scene.pulls.iter().filter(|pull| {
            pull.author.as_ref().is_some_and(|login| own.aliases.contains(&login.as_str().into()))
                || !pull.is_from_a_fork && vantage.focus.branches.contains(&pull.branch)
        });
        vantage.focus.pulls = theirs.map(|pull| pull.number).collect();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_branch_cache_of_format_1_reads_whole() {
        let stored =
            driveby_testkit::Backup::of_format_1().with_json("kind", MemoryKind::BranchCache);
        stored.reads_whole::<BranchCache>("watch_memory", "body");
    }
}
