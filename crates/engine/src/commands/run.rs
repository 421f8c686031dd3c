//! `driveby run`.

use driveby_core::{Finding, RepoId, State};
use driveby_store::Stored;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::coordinator::Coordinator;
use crate::project::{LocalClone, Preference, Project};
use crate::view::Viewer;
use crate::watch::watch_once;
use crate::{Caller, Command, Engine, Error, FindingView, ProposalView, Result, standing};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub once: bool,
    /// Runs once, and lists each write to a forge or a branch in place of making it.
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RunReport {
    /// Those that moved.
    pub findings: Vec<FindingView>,
    /// Those that were opened.
    pub proposals: Vec<ProposalView>,
    /// How many findings wait for the hourly limits, and how many for room.
    pub waiting_for_limits: u32,
    pub waiting_for_room: u32,
    /// Findings that are filed as issues, or are to be, before they are fixed.
    pub waiting_for_a_glance: u32,
    /// Why model work cannot start, if that is what findings wait for.
    pub model_wait: Option<String>,
    /// Whether `driveby pause` is in force.
    pub paused: bool,
    /// The writes that a dry run held back.
    pub would: Vec<String>,
}

impl Command for Run {
    type Response = RunReport;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<RunReport> {
        if engine.is_a_client() {
            return self.on_a_client(engine, caller);
        }
        let mut coordinator = Coordinator::new(engine)?;
        let store = engine.store()?;
        if let Some(clone) = LocalClone::around_if_any(&caller.dir)?
            && clone.stored(store)?.is_some()
        {
            // If it cannot be read, the first round says why and goes on with the others.
            if let Ok(project) = Project::of(clone) {
                store.write(|store| project.enrol(store, Preference::Always))?;
            }
        }
        if self.dry_run {
            engine.dry_run.begin();
        }
        if self.once || self.dry_run {
            watch_once(engine)?;
            let start = store.end_of_log()?;
            finish(&mut coordinator, None)?;
            return report_since(engine, None, start);
        }
        standing::stand(engine, coordinator).map(|()| RunReport::default())
    }
}

/// Runs until nothing more can move. A fault stops nothing else, and is reported at the end.
pub(super) fn finish(coordinator: &mut Coordinator<'_>, only: Option<RepoId>) -> Result<()> {
    coordinator.run_until_idle(only)?;
    let merge = |first: Error, next: Error| Error { message: format!("{first}\n{next}"), ..first };
    coordinator.take_faults().into_iter().reduce(merge).map_or(Ok(()), Err)
}

/// What has changed since this place in the log.
pub(super) fn report_since(engine: &Engine, only: Option<RepoId>, start: i64) -> Result<RunReport> {
    let mut repos: Vec<RepoId> = engine.store()?.repos()?.iter().map(|repo| repo.id).collect();
    repos.retain(|id| only.is_none_or(|only| only == *id));
    report_among(engine, repos, start)
}

pub(super) fn report_among(engine: &Engine, repos: Vec<RepoId>, start: i64) -> Result<RunReport> {
    let store = engine.store()?;
    let mut moved: Vec<Stored<Finding>> = store.findings_changed_after(start)?;
    moved.retain(|finding| repos.contains(&finding.repo));
    let viewer = Viewer::new(store)?;
    let mut report = RunReport {
        findings: viewer.views(&moved)?,
        paused: store.pause()?.is_some(),
        would: engine.dry_run.writes(),
        ..<_>::default()
    };
    for repo in repos {
        for proposal in store.open_proposals(repo)? {
            if store.was_opened_after(proposal.id, start)? {
                report.proposals.push(ProposalView::of(&proposal, store)?);
            }
        }
        let counts = store.count_by_state(repo)?;
        report.waiting_for_limits += counts.get(&State::New).unwrap_or(&0);
        for queued in store.findings(repo, &[State::Queued])? {
            match viewer.waits_for_a_glance(&queued) {
                true => report.waiting_for_a_glance += 1,
                false => report.waiting_for_room += 1,
            }
        }
        report.model_wait = report.model_wait.or(engine.model_wait(repo)?);
    }
    Ok(report)
}
