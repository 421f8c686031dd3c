//! When the distiller is asked, what it is shown, and what its answer promotes.
//!
//! Similarity finds the candidates but cannot tell a cause from another complaint about the same
//! tool, so only lines that the distiller has grouped are ever promoted.

use std::collections::{BTreeSet, HashMap, HashSet};

use driveby_core::Actor;

use crate::{
    AGENTS_TO_RECUR, Change, ClusterError, ClusterId, Clustering, Crowd, LineId, Neighbour,
    SpreadCap,
};

pub const MOST_LINES_SHOWN: usize = 40;
/// Of the cluster itself. The rest of the room is for its neighbours.
const MEMBERS_SHOWN: usize = 16;
/// Lines this similar may share a cause, though they are not in one cluster.
const NEAR: f32 = 0.35;
/// A neighbourhood that was shown in part is worth another call with this many unshown lines.
const NEWS_WORTH_A_CALL: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    /// The line that gave rise to it, others of its cluster, then neighbours, the nearest first.
    pub lines: Vec<LineId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Promotion {
    pub cluster: ClusterId,
    /// The lines that were ruled to share the cause.
    pub evidence: Vec<LineId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub changes: Vec<Change>,
    /// Each cluster is promoted once, and is settled from then on.
    pub promotions: Vec<Promotion>,
}

/// Rebuilt from stored state by calling `heard`, `shown` and `settle` again, in any order.
#[derive(Default)]
pub struct Planner {
    cap: SpreadCap,
    agents: HashMap<LineId, Actor>,
    shown: HashSet<LineId>,
    settled: HashSet<ClusterId>,
}

impl Planner {
    pub fn new(cap: SpreadCap) -> Self {
        Self { cap, ..Self::default() }
    }

    pub fn heard(&mut self, line: LineId, agent: Actor) {
        self.agents.insert(line, agent);
    }

    /// The line was part of a question that has been answered.
    pub fn shown(&mut self, line: LineId) {
        self.shown.insert(line);
    }

    /// As if they had never been part of one.
    pub fn unshow(&mut self, lines: impl IntoIterator<Item = LineId>) {
        lines.into_iter().for_each(|line| _ = self.shown.remove(&line));
    }

    /// The cluster is promoted or muted, so nothing is asked for its sake.
    pub fn settle(&mut self, cluster: ClusterId) {
        self.settled.insert(cluster);
    }

    pub fn unsettle(&mut self, cluster: ClusterId) {
        self.settled.remove(&cluster);
    }

    /// What to ask now that `line` has come, if anything. The same until it is answered, so after
    /// an outage or a restart, call it for the lines that were never shown.
    pub fn question(&self, clustering: &Clustering, line: LineId) -> Option<Question> {
        let cluster = clustering.cluster_of(line)?;
        if self.shown.contains(&line) || self.settled.contains(&cluster) {
            return None;
        }
        let members: Vec<LineId> = clustering.lines_of(cluster).collect();
        let agent = self.agents.get(&line);
        // An agent that repeats itself brings no news.
        if members.iter().any(|other| self.shown.contains(other) && self.agents.get(other) == agent)
        {
            return None;
        }
        let around = clustering.neighbourhood(line, MOST_LINES_SHOWN);
        let lines = self.selection(clustering, line, &members, &around);
        let is_due = if self.recurs(&members) {
            self.has_grown(&members)
        } else {
            let near: Vec<LineId> = (around.iter())
                .filter(|near| near.similarity >= NEAR && !self.settled.contains(&near.cluster))
                .flat_map(|near| self.witnesses(clustering.repeats_of(near.line), AGENTS_TO_RECUR))
                .chain(members)
                .collect();
            let news = |lines: &[LineId]| lines.iter().filter(|l| !self.shown.contains(l)).count();
            self.recurs(&near) && (news(&near) == near.len() || news(&lines) >= NEWS_WORTH_A_CALL)
        };
        is_due.then_some(Question { lines })
    }

    /// By half, in agents: a cluster that the distiller keeps turning down costs ever fewer calls.
    fn has_grown(&self, members: &[LineId]) -> bool {
        let shown: Vec<_> = members.iter().copied().filter(|l| self.shown.contains(l)).collect();
        let agents = |lines| self.witnesses(lines, usize::MAX).len();
        2 * agents(members) >= 3 * agents(&shown)
    }

    /// Takes the distiller's answer: groups of lines, each with one cause. A line that was not
    /// shown is ignored, as is a line's second mention.
    pub fn answer(
        &mut self,
        clustering: &mut Clustering,
        question: &Question,
        groups: &[Vec<LineId>],
    ) -> Result<Outcome, ClusterError> {
        let mut unclaimed: HashSet<LineId> = question.lines.iter().copied().collect();
        let groups: Vec<Vec<LineId>> = (groups.iter())
            .map(|group| group.iter().copied().filter(|line| unclaimed.remove(line)).collect())
            .filter(|group: &Vec<_>| group.len() > 1)
            .collect();
        let (homes, changes) = clustering.confirm(&question.lines, &groups)?;
        self.shown.extend(&question.lines);
        self.follow(&changes);
        let promotions = self.promote(clustering, homes);
        Ok(Outcome { changes, promotions })
    }

    /// Whatever a settled cluster is merged into is settled too.
    pub fn follow(&mut self, changes: &[Change]) {
        for change in changes {
            if let Change::Merged { from, into } = change
                && self.settled.remove(from)
            {
                self.settled.insert(*into);
            }
        }
    }

    fn promote(&mut self, clustering: &Clustering, homes: BTreeSet<ClusterId>) -> Vec<Promotion> {
        let mut promotions = Vec::new();
        for cluster in homes {
            let ruled = clustering.lines_of(cluster).filter(|&l| clustering.pinned_by(l).is_some());
            let evidence: Vec<LineId> = ruled.collect();
            if self.recurs(&evidence) && self.settled.insert(cluster) {
                promotions.push(Promotion { cluster, evidence });
            }
        }
        promotions
    }

    /// No agent and no wording can crowd the others out.
    fn selection(
        &self,
        clustering: &Clustering,
        line: LineId,
        members: &[LineId],
        around: &[Neighbour],
    ) -> Vec<LineId> {
        // A pinned line ties the answer to what was ruled before.
        let anchor = members.iter().copied().find(|&line| clustering.pinned_by(line).is_some());
        let mut chosen: Vec<LineId> = [line].into_iter().chain(anchor).collect();
        chosen.extend(self.witnesses(members, MEMBERS_SHOWN - chosen.len()));
        for near in around {
            chosen.extend(self.witnesses(clustering.repeats_of(near.line), AGENTS_TO_RECUR));
        }
        let mut seen = HashSet::new();
        chosen.into_iter().filter(|&line| seen.insert(line)).take(MOST_LINES_SHOWN).collect()
    }

    /// The latest of `lines` from each of at most `most` agents.
    fn witnesses(&self, lines: &[LineId], most: usize) -> Vec<LineId> {
        let mut crowd = Crowd::new(self.cap);
        let is_new = |line: &LineId| self.agents.get(line).is_some_and(|agent| crowd.admits(agent));
        lines.iter().rev().copied().filter(is_new).take(most).collect()
    }

    fn recurs(&self, lines: &[LineId]) -> bool {
        self.witnesses(lines, AGENTS_TO_RECUR).len() == AGENTS_TO_RECUR
    }
}
