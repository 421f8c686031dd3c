//! Clusters as users see them. These shapes are the public JSON.

use std::collections::HashMap;

use driveby_cluster::{AGENTS_TO_RECUR, Heat};
use driveby_core::{
    Channel, Cluster, ClusterId, ClusterState, Finding, FindingId, LineId, RepoId, State, Status,
};
use driveby_store::{Figures, HeardLine, Marks, Standing, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::draft;
use super::outcome::Checkouts;
use super::ranking::Ranking;
use super::rate::{self, RateChange};
use super::trend::{self, Trend};
use crate::Result;
use crate::ledger::{carrier, now};
use crate::time::rfc3339;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ClusterView {
    pub id: ClusterId,
    pub state: ClusterState,
    pub count: usize,
    pub agents: usize,
    pub score: f64,
    pub last_heard: String,
    /// The distiller's words, and never an agent's own.
    pub title: Option<String>,
    /// Its first line, which only a person is shown.
    pub sample: Option<String>,
    pub repo: Option<String>,
    pub finding: Option<FindingId>,
    /// The address of its issue.
    pub issue: Option<String>,
    pub workaround: Option<String>,
    /// Around its latest fix. A long list leaves it out for large clusters.
    pub rate: Option<RateChange>,
    /// What happens next, or the command that moves it on.
    pub next: Option<String>,
}

/// In one list, rates are worked out until so many lines have been read for them.
const LINES_READ_FOR_RATES: usize = 5000;
/// In lines, for the statements that even the smallest cluster's rate takes.
const COST_OF_A_RATE: usize = 100;
/// Of each kind that `status` and `next` choose from.
const MOST_CALLING: usize = 100;

pub(crate) struct Gallery<'a> {
    store: &'a Store,
    is_for_a_person: bool,
    repos: HashMap<RepoId, String>,
    checkouts: Checkouts,
}

/// All that is stored of some clusters, read in a few statements.
struct Stock {
    records: HashMap<ClusterId, Cluster>,
    findings: HashMap<FindingId, Finding>,
    lines: HashMap<LineId, HeardLine>,
}

impl<'a> Gallery<'a> {
    pub(crate) fn new(store: &'a Store, is_for_a_person: bool) -> Result<Self> {
        let repos = store.repo_identities()?.into_iter().collect();
        Ok(Self { store, is_for_a_person, repos, checkouts: Checkouts::default() })
    }

    /// The `most` best after the first `skip`, of those whose repository is to be kept.
    pub(crate) fn ranked(
        &mut self,
        channel: Channel,
        skip: usize,
        most: usize,
        keep: impl Fn(Option<RepoId>) -> bool,
    ) -> Result<Vec<ClusterView>> {
        let is_kept = |it: &Standing, marks| keep(repo_of(it, marks));
        let best = Ranking::read(self.store)?.best(channel, skip.saturating_add(most), is_kept)?;
        self.views(best.get(skip..).unwrap_or_default(), LINES_READ_FOR_RATES)
    }

    /// The best of those that have regressed, are held, or recur and are not promoted.
    pub(crate) fn calling(
        &mut self,
        channel: Channel,
        keep: impl Fn(Option<RepoId>) -> bool,
    ) -> Result<Vec<ClusterView>> {
        let ranking = Ranking::read(self.store)?;
        let recurs = |it: &Standing, marks: Marks| {
            it.recurs && !marks.promoted && !marks.muted && keep(repo_of(it, marks))
        };
        let mut ids = ranking.best(channel, MOST_CALLING, recurs)?;
        let lacks = |marks: Marks| marks.lacks_a_finding;
        let is_held = |marks: Marks| {
            let is_held = matches!(marks.finding, Some((_, State::Held | State::Duplicate)));
            is_held && !marks.muted && !marks.resolved && !marks.lacks_a_finding
        };
        for calls in [lacks as fn(Marks) -> bool, is_held] {
            let is_kept = |marks: Marks| marks.finding.is_none_or(|(repo, _)| keep(Some(repo)));
            ids.extend(newest(&ranking, |it| calls(it) && is_kept(it)));
        }
        let records = self.store.these_clusters(&ids)?;
        ids.retain(|id| records.iter().all(|it| it.id != *id || it.channel == channel));
        self.views(&ids, 0)
    }

    /// `None` if it has no lines.
    pub(crate) fn one(&mut self, cluster: ClusterId) -> Result<Option<ClusterView>> {
        Ok(self.views(&[cluster], usize::MAX)?.pop())
    }

    /// The newest of those that wait for a person though no finding of theirs is held.
    pub(crate) fn waiting(&mut self) -> Result<Vec<ClusterView>> {
        let ids = newest(&Ranking::read(self.store)?, |marks| marks.lacks_a_finding);
        self.views(&ids, LINES_READ_FOR_RATES)
    }

    /// Of the newest that have had a fix, the latest fix first.
    pub(crate) fn lately_fixed(&mut self) -> Result<Vec<ClusterView>> {
        let ranking = Ranking::read(self.store)?;
        let ids =
            newest(&ranking, |marks| !marks.muted && (marks.resolved || marks.lacks_a_finding));
        let records = self.store.these_clusters(&ids)?;
        let fixes = records.iter().filter_map(|it| Some((it.resolutions.last()?.at, it.id)));
        let mut fixes = Vec::from_iter(fixes);
        fixes.sort();
        self.views(&Vec::from_iter(fixes.iter().rev().map(|(_, id)| *id)), 0)
    }

    pub(crate) fn trend(&mut self, cluster: ClusterId) -> Result<Trend> {
        let record = self.store.cluster(cluster)?;
        let fix = record.as_ref().and_then(|it| it.resolutions.last());
        trend::of(self.store, &mut self.checkouts, cluster, fix)
    }

    /// Rates are left out once they would take more than `lines_for_rates` to be read.
    pub(crate) fn views(
        &mut self,
        ids: &[ClusterId],
        mut lines_for_rates: usize,
    ) -> Result<Vec<ClusterView>> {
        let store = self.store;
        let figures = store.figures(ids)?;
        let records = store.these_clusters(ids)?;
        let findings: Vec<_> = records.iter().filter_map(|it| it.finding()).collect();
        let drafts = records.iter().filter_map(|it| Some(&it.promotion.as_ref()?.draft));
        let evidence = drafts.filter(|it| it.run.is_some()).flat_map(|it| it.evidence.clone());
        let lines: Vec<_> = figures.values().map(|it| it.first_line).chain(evidence).collect();
        let findings = store.these_findings(&findings)?.into_iter();
        let stock = Stock {
            records: records.into_iter().map(|it| (it.id, it.record)).collect(),
            findings: findings.map(|it| (it.id, it.record)).collect(),
            lines: store.lines(&lines)?.into_iter().map(|it| (it.id, it)).collect(),
        };
        let mut views = Vec::new();
        for (id, figures) in ids.iter().filter_map(|id| Some((*id, figures.get(id)?))) {
            let mut view = self.view(id, figures, &stock)?;
            if let Some(fix) = stock.records.get(&id).and_then(|it| it.resolutions.last())
                && let Some(left) = lines_for_rates.checked_sub(figures.lines.max(COST_OF_A_RATE))
            {
                lines_for_rates = left;
                view.rate = Some(rate::around(store, &mut self.checkouts, id, fix)?);
            }
            views.push(view);
        }
        Ok(views)
    }

    fn view(&self, id: ClusterId, figures: &Figures, stock: &Stock) -> Result<ClusterView> {
        let record = stock.records.get(&id);
        let own = record.and_then(|it| stock.findings.get(&it.finding()?));
        let original = own.filter(|own| own.state() == State::Duplicate);
        let original = original.map(|own| carrier(self.store, own.id)).transpose()?;
        let carrier = original.as_deref().or(own);
        let first = stock.lines.get(&figures.first_line).map(|heard| heard.line.clone());
        let title = record.and_then(|it| it.promotion.as_ref()).and_then(|it| {
            let evidence = it.draft.evidence.iter().filter_map(|line| stock.lines.get(line));
            draft::own_title(&it.draft, evidence)
        });
        let issue = match carrier.map(|it| (&it.status, &it.issue)) {
            Some((Status::Reported { issue }, _) | (_, Some(issue))) => Some(issue),
            _ => own.and_then(|own| own.issue.as_ref()),
        };
        let repo = own.map(|it| it.repo).or(first.as_ref().and_then(|line| line.repo));
        let state = state(record, carrier, figures.agents >= AGENTS_TO_RECUR);
        let score = Heat(figures.heat).score(now().max(figures.last));
        Ok(ClusterView {
            id,
            state,
            count: figures.lines,
            agents: figures.agents,
            score: (score * 100.0).round() / 100.0,
            last_heard: rfc3339(figures.last),
            title,
            sample: first.filter(|_| self.is_for_a_person).map(|line| line.text),
            repo: repo.and_then(|repo| self.repos.get(&repo).cloned()),
            finding: own.map(|it| it.id),
            issue: issue.map(|issue| issue.url.clone()),
            workaround: record.and_then(|it| it.workaround.clone()),
            rate: None,
            next: next(id, state, carrier),
        })
    }
}

fn repo_of(standing: &Standing, marks: Marks) -> Option<RepoId> {
    marks.finding.map(|(repo, _)| repo).or(standing.repo)
}

/// Oldest first.
fn newest(ranking: &Ranking<'_>, is_wanted: impl Fn(Marks) -> bool) -> Vec<ClusterId> {
    let wanted = ranking.marks.iter().filter(|(_, marks)| is_wanted(**marks));
    let mut ids: Vec<_> = wanted.map(|(id, _)| *id).collect();
    ids.sort();
    ids.split_off(ids.len().saturating_sub(MOST_CALLING))
}

fn state(record: Option<&Cluster>, carrier: Option<&Finding>, recurs: bool) -> ClusterState {
    match (record, carrier.map(Finding::state)) {
        (Some(it), _) if it.muted => ClusterState::Muted,
        (Some(it), _) if it.resolution().is_some() => ClusterState::Resolved,
        (Some(it), _) if it.has_regressed() => ClusterState::Regressed,
        (_, Some(State::Held)) => ClusterState::Held,
        (_, Some(State::Declined)) => ClusterState::Declined,
        (_, Some(_)) => ClusterState::Promoted,
        (Some(it), None) if it.promotion.is_some() => ClusterState::Held,
        _ if recurs => ClusterState::Recurring,
        _ => ClusterState::Grumble,
    }
}

fn next(id: ClusterId, state: ClusterState, finding: Option<&Finding>) -> Option<String> {
    let promote = format!("`driveby clusters promote {id}`");
    let unmute = format!("`driveby clusters unmute {id}` hears it again");
    Some(match (state, finding.map(|it| (it.id, it.state()))) {
        (ClusterState::Grumble | ClusterState::Resolved, _) => return None,
        (ClusterState::Muted, Some((finding, state))) if state.is_unfinished() => {
            format!("{unmute}; its finding goes on until `driveby dismiss {finding}`")
        }
        (ClusterState::Muted, _) => unmute,
        (ClusterState::Recurring, _) => {
            format!("`driveby run` promotes it once it is found to have one cause; or {promote}")
        }
        (ClusterState::Regressed, _) => format!("{promote} gives it a new finding"),
        (_, None) => format!("{promote}, in the repository that owns it, gives it a finding"),
        (_, Some((finding, state @ (State::Bounced | State::Refused | State::Declined)))) => {
            format!("{finding} is {state}: `driveby show {finding}` says why, and `retry` goes on")
        }
        (_, Some((finding, _))) => format!("`driveby show {finding}` follows the work"),
    })
}
