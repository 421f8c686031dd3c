//! Clusters as a token for some repositories sees them. A cluster may span repositories, so it is
//! counted again from the token's own lines, and what was decided about it shows only to its owner.

use std::collections::HashMap;

use driveby_cluster::{Mention, SpreadCap, Tally};
use driveby_core::{Channel, ClusterId, ClusterState, Line, LineId, Promotion, RepoId};
use driveby_store::{HeardLine, Store};

use super::ruling::no_such_line;
use super::{ClusterView, Gallery, find, no_such_cluster};
use crate::ledger::now;
use crate::time::rfc3339;
use crate::{Caller, Code, Engine, Error, Result};

/// So many of the best clusters that began elsewhere are searched for the token's lines.
const FOREIGN_CLUSTERS_READ: usize = 200;

pub(crate) struct Lens<'a> {
    store: &'a Store,
    cap: SpreadCap,
    /// `None` for a caller who sees all.
    repos: Option<HashMap<RepoId, String>>,
}

/// What a token has of one cluster.
struct Share {
    lines: Vec<HeardLine>,
    has_all_lines: bool,
    /// Its finding or its draft is in the token's repositories or, with neither, all of its lines.
    is_the_owner: bool,
}

impl<'a> Lens<'a> {
    pub(crate) fn of(engine: &'a Engine, caller: &Caller) -> Result<Self> {
        let (store, cap) = (engine.store()?, engine.config()?.clusters.sessions_per_token);
        let repos = (!caller.sees_all()).then(|| caller.repos_in_scope(store)).transpose()?;
        let repos = repos.map(|it| it.into_iter().map(|it| (it.id, it.record.identity)).collect());
        Ok(Self { store, cap, repos })
    }

    fn shows(&self, repo: Option<RepoId>) -> bool {
        self.repos.as_ref().is_none_or(|repos| repo.is_some_and(|it| repos.contains_key(&it)))
    }

    fn share(&self, id: ClusterId) -> Result<Share> {
        let (lines, others): (Vec<_>, Vec<_>) =
            self.store.lines_of(id)?.into_iter().partition(|heard| self.shows(heard.line.repo));
        let owner = self.owners(&[id])?.remove(&id);
        let has_all_lines = others.is_empty();
        let is_the_owner = if owner.is_some() { self.shows(owner) } else { has_all_lines };
        Ok(Share { lines, has_all_lines, is_the_owner })
    }

    /// The `most` best after the first `skip`.
    pub(crate) fn ranked(
        &self,
        gallery: &mut Gallery<'_>,
        channel: Channel,
        (skip, most): (usize, usize),
    ) -> Result<Vec<ClusterView>> {
        if self.repos.is_none() {
            return gallery.ranked(channel, skip, most, |_| true);
        }
        let mut views =
            gallery.ranked(channel, 0, skip.saturating_add(most), |it| self.shows(it))?;
        views.extend(gallery.ranked(channel, 0, FOREIGN_CLUSTERS_READ, |it| !self.shows(it))?);
        let mut views = self.narrow(views)?;
        let place = |it: &ClusterView| {
            [ClusterState::Muted, ClusterState::Resolved, ClusterState::Grumble]
                .map(|last| it.state == last)
        };
        views.sort_by(|a, b| place(a).cmp(&place(b)).then(b.score.total_cmp(&a.score)));
        Ok(views.into_iter().skip(skip).take(most).collect())
    }

    /// Without those in which the token has no line.
    pub(crate) fn narrow(&self, views: Vec<ClusterView>) -> Result<Vec<ClusterView>> {
        let Some(repos) = &self.repos else { return Ok(views) };
        let (store, seen) = (self.store, Vec::from_iter(repos.keys().copied()));
        let ids: Vec<_> = views.iter().map(|it| it.id).collect();
        let (counts, owners) = (store.counts_in(&seen, &ids)?, self.owners(&ids)?);
        let has_all_lines =
            |it: &ClusterView| counts.get(&it.id).is_some_and(|own| *own >= it.count);
        let is_the_owner = |it: &ClusterView| {
            owners.get(&it.id).map_or(has_all_lines(it), |it| repos.contains_key(it))
        };
        let is_whole = |it: &ClusterView| has_all_lines(it) && is_the_owner(it);
        let shared: Vec<_> = views.iter().filter(|it| !is_whole(it)).map(|it| it.id).collect();
        let mut tallies = HashMap::new();
        for (cluster, line, agent, at) in store.mentions_in(&seen, &shared)? {
            let (first, own) = tallies.entry(cluster).or_insert((line, Tally::default()));
            *first = line.min(*first);
            own.hear(Mention { line, agent: &agent, at }, self.cap);
        }
        let firsts = store.lines(&Vec::from_iter(tallies.values().map(|(first, _)| *first)))?;
        let firsts: HashMap<_, _> = firsts.into_iter().map(|it| (it.id, it.line)).collect();
        let narrow = |view: ClusterView| {
            if is_whole(&view) {
                return Some(view);
            }
            let (first, own) = tallies.get(&view.id)?;
            let cut = Cut { first: firsts.get(first)?, own, is_the_owner: is_the_owner(&view) };
            Some(cut.of(view, repos, self.cap))
        };
        Ok(views.into_iter().filter_map(narrow).collect())
    }

    /// The repository of each one's finding, or else of its draft.
    fn owners(&self, clusters: &[ClusterId]) -> Result<HashMap<ClusterId, RepoId>> {
        let records = self.store.these_clusters(clusters)?;
        let findings = Vec::from_iter(records.iter().filter_map(|it| it.finding()));
        let findings = self.store.these_findings(&findings)?;
        let repos: HashMap<_, _> = findings.iter().map(|it| (it.id, it.repo)).collect();
        let owner =
            |it: &Promotion| it.finding.map_or(it.draft.owner, |id| repos.get(&id).copied());
        Ok(records.iter().filter_map(|it| Some((it.id, owner(it.promotion.as_ref()?)?))).collect())
    }

    /// The cluster that `id` leads to, and the token's lines unless all of it is the token's.
    pub(crate) fn open(&self, id: ClusterId) -> Result<(ClusterId, Option<Vec<HeardLine>>)> {
        let (heir, _) = find(self.store, id)?;
        match self.repos.is_some().then(|| self.share(heir)).transpose()? {
            Some(share) if share.lines.is_empty() => Err(no_such_cluster(id)),
            Some(share) if !(share.has_all_lines && share.is_the_owner) => {
                Ok((heir, Some(share.lines)))
            }
            _ => Ok((heir, None)),
        }
    }

    pub(crate) fn must_own(&self, id: ClusterId) -> Result<()> {
        self.open(id)?.1.map_or(Ok(()), |_| {
            let message = format!("a ruling on {id} would reach beyond this token's repositories");
            Err(Error::new(Code::Forbidden, message, "ask an operator of every repository"))
        })
    }

    pub(crate) fn must_own_line(&self, id: LineId) -> Result<()> {
        if self.repos.is_none() {
            return Ok(());
        }
        let heard = self.store.line(id)?.filter(|heard| self.shows(heard.line.repo));
        self.must_own(heard.and_then(|heard| heard.cluster).ok_or_else(|| no_such_line(id))?)
    }
}

/// A token's own lines of a cluster that is not all its own.
struct Cut<'a> {
    first: &'a Line,
    own: &'a Tally,
    is_the_owner: bool,
}

impl Cut<'_> {
    fn of(self, view: ClusterView, repos: &HashMap<RepoId, String>, cap: SpreadCap) -> ClusterView {
        let Self { first, own, is_the_owner } = self;
        let score = own.heat(cap).score(now().max(own.last()));
        let counted = ClusterView {
            count: own.lines(),
            agents: own.agents(),
            score: (score * 100.0).round() / 100.0,
            last_heard: rfc3339(own.last()),
            sample: view.sample.as_ref().map(|_| first.text.clone()),
            rate: None,
            ..view
        };
        let repo = first.repo.and_then(|repo| repos.get(&repo).cloned());
        match is_the_owner {
            true if counted.finding.is_some() => counted,
            true => ClusterView { repo, ..counted },
            false => ClusterView {
                state: if own.recurs() { ClusterState::Recurring } else { ClusterState::Grumble },
                repo,
                title: None,
                finding: None,
                issue: None,
                workaround: None,
                next: None,
                ..counted
            },
        }
    }
}
