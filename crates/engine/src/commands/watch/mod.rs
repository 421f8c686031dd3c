//! `driveby watch`, and the commands that read and answer what it finds.

mod context;
mod feedback;
mod insights;

use driveby_core::CommitId;
use driveby_core::insight::{Developer, Outlet, Why};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use context::{ContextView, ShowContext, SignalStanding};
pub use feedback::{Feedback, Rated};
pub use insights::{Explain, Explanation, InsightList, Insights, Shown};

use crate::ledger::now;
use crate::project::{LocalClone, Preference, Project};
use crate::watch::{
    InsightView, Vantage, Watched, current, developer_of, note_told, patrols_named, watch,
};
use crate::{Caller, Command, Engine, Result};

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
    /// How many `driveby insights` lists.
    pub standing: usize,
    /// Whether `run` has not been watching this clone, and will from now on.
    pub is_first: bool,
    #[serde(flatten)]
    pub watched: Watched,
}

impl Command for Watch {
    type Response = WatchReport;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<WatchReport> {
        let forced = patrols_named(&self.patrols)?;
        let clone = LocalClone::around(&caller.dir)?;
        let (developer, here) = (developer_of(&clone), clone.repo.git_dir().to_owned());
        engine.config()?;
        let store = engine.store()?;
        let is_enrolled = |it: &driveby_core::Repository| {
            it.clones.contains(&here) && it.identity == clone.identity()
        };
        let (repo, clone) = match clone.stored(store)?.filter(|it| is_enrolled(it)) {
            Some(repo) => (repo, clone),
            None => {
                let project = Project::of(clone)?;
                (store.write(|store| project.enrolled(store, Preference::IfAhead))?, project.clone)
            }
        };
        let is_first = Vantage::at(store, repo.id, &here)?.is_none();
        // What an agent has read is still news to the person.
        let outlet = if caller.in_agent_session { Outlet::Hook } else { Outlet::Terminal };
        let watched = watch(engine, &repo, clone, false, &forced)?;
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
        Ok(WatchReport {
            commit: Vantage::at(store, repo.id, &here)?.and_then(|vantage| vantage.head),
            held_back: notices.iter().filter(|it| it.decision.why == Why::OverBudget).count(),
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
        let clone = LocalClone::around(&caller.dir)?;
        let (here, mut was_watched) = (clone.repo.git_dir(), false);
        if let Some(store) = engine.existing_store()?
            && let Some(repo) = clone.stored(store)?
        {
            was_watched = Vantage::at(store, repo.id, here)?.is_some();
            store.write(|store| Vantage::remove(store, repo.id, here))?;
        }
        Ok(StoppedWatching { was_watched })
    }
}
