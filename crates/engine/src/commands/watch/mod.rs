//! `driveby watch`, and the commands that read and answer what it finds.

mod context;
mod feedback;
mod insights;

use driveby_core::insight::{Context, Developer, Outlet, Why};
use driveby_core::{CommitId, Repository};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use context::{ContextView, ReadContext, ShowContext, SignalStanding};
pub use feedback::{Feedback, Rated};
pub use insights::{Explain, Explanation, InsightList, Insights, Shown};

use crate::config::Patrol;
use crate::ledger::now;
use crate::project::{LocalClone, Preference, Project, working_clone};
use crate::watch::{
    Guest, InsightView, Occasion, Vantage, Watched, current, is_watched, note_told, own_context,
    patrols_named, watch,
};
use crate::{Caller, Code, Command, Engine, Error, Result};

/// The server looks at a repository once for each.
const MOST_WATCHERS: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Watch {
    /// By name. They run whether they are due or not.
    pub patrols: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct WatchReport {
    pub developer: Developer,
    /// Of the default branch, as far as it has been read.
    pub commit: Option<CommitId>,
    /// The notifications and questions that no earlier watch has shown.
    pub insights: Vec<InsightView>,
    /// How many the daily budget holds back.
    pub held_back: usize,
    /// How many await the sceptic's verdict.
    pub unread: usize,
    /// How many `driveby insights` lists.
    pub standing: usize,
    /// Whether `run` has not been watching this clone, and will from now on.
    pub is_first: bool,
    #[serde(flatten)]
    pub watched: Watched,
}

/// `watch`, as a server takes it. It sees what has been pushed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WatchFor {
    pub patrols: Vec<String>,
    /// The developer's context file. With none, the one that they last sent.
    pub context: Option<Context>,
}

impl Command for Watch {
    type Response = WatchReport;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<WatchReport> {
        let forced = patrols_named(&self.patrols)?;
        if engine.is_a_client() {
            let context = Some(own_context(engine, caller, &caller.seat(None)?)?);
            return engine.dispatch(WatchFor { patrols: self.patrols, context }, caller);
        }
        let clone = LocalClone::around(&caller.dir)?;
        let here = clone.repo.git_dir().to_owned();
        engine.config()?;
        let store = engine.store()?;
        let is_enrolled =
            |it: &Repository| it.clones.contains(&here) && it.identity == clone.identity();
        let (repo, clone) = match clone.stored(store)?.filter(|it| is_enrolled(it)) {
            Some(repo) => (repo, clone),
            None => {
                let project = Project::of(clone)?;
                (store.write(|store| project.enrolled(store, Preference::IfAhead))?, project.clone)
            }
        };
        WatchReport::of(engine, caller, &repo, clone, None, &forced)
    }
}

impl Command for WatchFor {
    type Response = WatchReport;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<WatchReport> {
        let forced = patrols_named(&self.patrols)?;
        if !forced.is_empty() {
            caller.must_be_an_operator("watch --patrol")?;
        }
        let (store, repo) = (engine.store()?, caller.enrolled_repo(engine)?);
        let seat = caller.seat(Some(store))?;
        if !is_watched(store, &seat)? && Vantage::all(store, repo.id)?.len() >= MOST_WATCHERS {
            let message = format!("{MOST_WATCHERS} developers watch {} already", repo.identity);
            return Err(Error::new(Code::WrongState, message, "`driveby watch --stop` makes room"));
        }
        let context = self.context.map_or_else(|| own_context(engine, caller, &seat), Ok)?;
        let guest = Guest { name: seat.clone, developer: seat.developer, context };
        WatchReport::of(engine, caller, &repo, working_clone(&repo)?, Some(guest), &forced)
    }
}

impl WatchReport {
    fn of(
        engine: &Engine,
        caller: &Caller,
        repo: &Repository,
        clone: LocalClone,
        guest: Option<Guest>,
        forced: &[Patrol],
    ) -> Result<Self> {
        let (developer, here) = match &guest {
            Some(guest) => (guest.developer.clone(), guest.name.clone()),
            None => (clone.developer(), clone.repo.git_dir().to_owned()),
        };
        let store = engine.store()?;
        let is_first = Vantage::at(store, repo.id, &here)?.is_none();
        // What an agent has read is still news to the person.
        let outlet = if caller.in_agent_session { Outlet::Hook } else { Outlet::Terminal };
        let watched = watch(engine, repo, clone, guest, Occasion::Request(forced))?;
        let insights = store.write(|store| -> Result<_> {
            let mut insights = Vec::new();
            for (insight, notice) in current(store, repo.id, &developer, now())? {
                if notice.is_due(outlet, now()) {
                    note_told(store, insight.id, &developer, outlet)?;
                    insights.push(InsightView::of(&insight, &notice, caller));
                }
            }
            Ok(insights)
        })?;
        let notices = store.standing_notices(repo.id, &developer)?;
        let silent_for = |why| notices.iter().filter(|it| it.decision.why == why).count();
        Ok(Self {
            commit: Vantage::at(store, repo.id, &here)?.and_then(|vantage| vantage.head),
            held_back: silent_for(Why::OverBudget),
            unread: silent_for(Why::AwaitsTheSceptic),
            standing: notices.iter().filter(|it| it.is_current(now())).count(),
            is_first,
            developer,
            insights,
            watched,
        })
    }
}

/// `run` no longer watches from this clone. What was noticed stays.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StopWatching;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StoppedWatching {
    pub was_watched: bool,
}

impl Command for StopWatching {
    type Response = StoppedWatching;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<StoppedWatching> {
        caller.must_be_a_person("watch --stop")?;
        let store = engine.existing_store()?;
        let seat = caller.seat(store)?;
        let (here, mut was_watched) = (&seat.clone, false);
        if let Some((store, repo)) = store.zip(seat.repo.as_ref()) {
            was_watched = Vantage::at(store, repo.id, here)?.is_some();
            store.write(|store| Vantage::remove(store, repo.id, here))?;
        }
        Ok(StoppedWatching { was_watched })
    }
}
