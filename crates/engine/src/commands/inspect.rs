//! The commands that only read: bare `driveby`, `list` and `show`.

use std::collections::BTreeMap;

use driveby_core::{Actor, FindingId, Proof, State};
use driveby_store::{Page, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::drill_schedule::warning;
use crate::gossip::deliver_if_possible;
use crate::gossip::{ClusterView, Gallery, Lens};
use crate::intake::paused_nominators;
use crate::ledger::{Ruling, finding, no_such_finding, now};
use crate::sight::Seat;
use crate::view::Viewer;
use crate::watch::{InsightView, current, is_watched};
use crate::{Caller, Command, Engine, EventView, FindingView, ProposalView, Result};

const FINDINGS_A_PAGE: usize = 1000;
const FINDINGS_IN_AN_OVERVIEW: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Status;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Overview {
    /// Whether a standing `driveby run` is there.
    pub engine_running: bool,
    /// Who ran `driveby pause`, if that is in force.
    pub paused_by: Option<Actor>,
    /// The phase of each test session that is on, by repository.
    pub pools: BTreeMap<String, driveby_core::Phase>,
    pub counts: BTreeMap<State, u32>,
    /// Of these and of the held, the newest 100. `counts` says how many there are.
    pub working: Vec<FindingView>,
    pub held: Vec<FindingView>,
    pub proposals: Vec<ProposalView>,
    /// Those that have regressed, or that no repository is known to own.
    pub clusters: Vec<ClusterView>,
    /// That of the caller's clone. A proposal's branch may be in another.
    pub git_dir: Option<String>,
    pub paused_nominators: Vec<Actor>,
    /// Why model work cannot start, if findings are queued.
    pub model_wait: Option<String>,
    /// One sentence for each repository whose last drills failed.
    pub failed_drills: Vec<String>,
    /// Whether `run` watches the caller's clone. `None` outside any.
    pub is_watched: Option<bool>,
    /// The caller's notifications and questions there.
    pub insights: Vec<InsightView>,
}

impl Command for Status {
    type Response = Overview;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Overview> {
        engine.config()?;
        deliver_if_possible(engine, &caller.dir)?;
        let seat = caller.seat_if_any(engine.existing_store()?)?;
        let Some(store) = engine.existing_store()? else {
            return Ok(Overview { is_watched: seat.map(|_| false), ..Overview::default() });
        };
        let viewer = Viewer::new(store)?;
        let mut overview = Overview {
            git_dir: (seat.as_ref().filter(|_| !caller.is_remote()))
                .map(|seat| seat.clone.display().to_string()),
            engine_running: crate::standing::is_running(engine)?,
            paused_by: store.pause()?.map(|pause| pause.by),
            paused_nominators: paused_nominators(store)?,
            clusters: Lens::of(engine, caller)?.narrow(Gallery::new(store, false)?.waiting()?)?,
            ..Overview::default()
        };
        overview.paused_nominators.retain(|nominator| caller.may_know_of(nominator));
        if let Some(seat) = &seat {
            overview.is_watched = Some(is_watched(store, seat)?);
            overview.insights = interruptions(store, seat, caller)?;
        }
        let repos = caller.repos_from(store, seat.as_ref())?;
        let drilled = match &seat {
            Some(seat) => vec![seat.identity.clone()],
            None => repos.iter().map(|repo| repo.identity.clone()).collect(),
        };
        for repo in &drilled {
            overview.failed_drills.extend(warning(store, repo)?);
        }
        let repos: Vec<_> = repos.iter().map(|repo| repo.id).collect();
        let newest =
            Page { repos: &repos, states: &[], before: None, most: FINDINGS_IN_AN_OVERVIEW };
        overview.working = page(store, &viewer, Page { states: &[State::Working], ..newest })?;
        overview.held = page(store, &viewer, Page { states: &[State::Held], ..newest })?;
        for repo in repos {
            let session =
                store.repo(repo)?.and_then(|it| Some((it.identity.clone(), it.session()?.phase)));
            if session.is_some() && store.removal(repo)?.is_none() {
                overview.pools.extend(session);
            }
            for (state, count) in store.count_by_state(repo)? {
                *overview.counts.entry(state).or_default() += count;
            }
            for proposal in store.open_proposals(repo)? {
                overview.proposals.push(ProposalView::of(&proposal, store)?);
            }
            overview.model_wait = overview.model_wait.or(engine.model_wait(repo)?);
        }
        Ok(overview)
    }
}

fn interruptions(store: &Store, seat: &Seat, caller: &Caller) -> Result<Vec<InsightView>> {
    let Some(repo) = &seat.repo else { return Ok(Vec::new()) };
    let mut pairs = current(store, repo.id, &seat.developer, now())?;
    pairs.retain(|(_, notice)| notice.decision.action.interrupts());
    Ok(pairs.iter().map(|(insight, notice)| InsightView::of(insight, notice, caller)).collect())
}

/// By repository, and oldest first.
fn page(store: &Store, viewer: &Viewer<'_>, page: Page<'_>) -> Result<Vec<FindingView>> {
    let mut findings = store.page_of_findings(page)?;
    findings.sort_by_key(|finding| (finding.repo, finding.id));
    viewer.views(&findings)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct List {
    /// With none, every state.
    pub states: Vec<State>,
    pub all_repos: bool,
    /// Only the newest so many: 1,000 unless it is given. A page that is full may not be the last.
    pub limit: Option<usize>,
    /// Only those older than this, for the next page.
    pub before: Option<FindingId>,
}

impl Command for List {
    type Response = Vec<FindingView>;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Vec<FindingView>> {
        deliver_if_possible(engine, &caller.dir)?;
        let Some(store) = engine.existing_store()? else { return Ok(Vec::new()) };
        let states = if self.states.is_empty() { &State::ALL[..] } else { &self.states };
        let seat = if self.all_repos { None } else { caller.seat_if_any(Some(store))? };
        let repos = caller.repos_from(store, seat.as_ref())?;
        let repos: Vec<_> = repos.iter().map(|repo| repo.id).collect();
        let (before, most) = (self.before, self.limit.unwrap_or(FINDINGS_A_PAGE));
        page(store, &Viewer::new(store)?, Page { repos: &repos, states, before, most })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Show {
    pub id: FindingId,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FindingDetail {
    #[serde(flatten)]
    pub finding: FindingView,
    pub cited_line: Option<String>,
    /// The story that it began as, with its triage and investigation.
    pub inquiry: Option<Box<driveby_core::Inquiry>>,
    pub failed_attempts: u32,
    /// Of the check, or the patch that was refused. It is redacted.
    pub output: Option<String>,
    pub proof: Option<Proof>,
    /// What the agents of its last attempt said and did, redacted, and what that attempt cost.
    pub transcript: Option<String>,
    pub tokens: u64,
    pub events: Vec<EventView>,
    /// Those that would move it on from where it stands.
    pub rulings: Vec<Ruling>,
}

impl Command for Show {
    type Response = FindingDetail;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<FindingDetail> {
        deliver_if_possible(engine, &caller.dir)?;
        let store = engine.existing_store()?.ok_or_else(|| no_such_finding(self.id))?;
        caller.must_see_finding(store, self.id)?;
        FindingDetail::of(self.id, store, &Viewer::new(store)?, caller)
    }
}

impl FindingDetail {
    pub(super) fn of(
        id: FindingId,
        store: &Store,
        viewer: &Viewer<'_>,
        caller: &Caller,
    ) -> Result<Self> {
        let finding = finding(store, id)?.record;
        // A patch that is held or refused, and what agents and testers said, is for operators.
        let is_told_all = caller.is_an_operator();
        let is_under_review = matches!(finding.state(), State::Held | State::Refused);
        let attempt = finding.last_attempt.map(|id| store.attempt(id)).transpose()?.flatten();
        Ok(Self {
            rulings: Ruling::open_on(store, &finding)?,
            tokens: attempt.as_ref().map_or(0, |attempt| attempt.tokens),
            transcript: attempt
                .map(|it| it.record.transcript)
                .filter(|it| is_told_all && !it.is_empty()),
            finding: viewer.view(&finding)?,
            cited_line: finding.location.as_ref().map(|it| driveby_spool::redact(it.cited_line())),
            inquiry: finding.inquiry.filter(|_| is_told_all),
            failed_attempts: finding.failed_attempts,
            output: finding.output.filter(|_| is_told_all || !is_under_review),
            proof: finding.proof.filter(|_| is_told_all || !is_under_review),
            events: store.events(&id.to_string())?.into_iter().map(Into::into).collect(),
        })
    }
}
