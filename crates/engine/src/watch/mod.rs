//! Watching a repository: look, store what was seen, judge it for each developer, and deliver.
//! Each step starts from what is stored, so a watch that was cut short is mended by the next.

mod audience;
mod ci;
mod deliver;
mod drafts;
mod judge;
mod labels;
mod metrics;
mod patrols;
mod plugins;
mod record;
mod scene;
mod sceptic;
mod schedule;
mod signals;
mod telling;
mod vantage;
mod view;

use std::collections::BTreeMap;

use driveby_core::insight::{Insight, Observation};
use driveby_core::{InsightId, Repository, Timestamp};
use driveby_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use audience::{Person, context_file, own_context};
pub(crate) use drafts::act_on_a_yes;
pub use labels::Labels;
pub use metrics::{Basis, Credit, InsightFigures};
pub(crate) use patrols::patrols_named;
pub(crate) use schedule::{Schedule, watch_once};
pub(crate) use telling::{current, is_fit_for_an_agent, note_told, with_insights};
pub(crate) use vantage::{Guest, Vantage, is_watched};
pub use view::InsightView;
pub(crate) use view::{citations, question};

use crate::config::{Patrol, WatchTable};
use crate::ledger::now;
use crate::project::LocalClone;
use crate::storage::Lock;
use crate::{Engine, Error, Result};
use scene::Scene;
use sceptic::Sceptic;

const LOCK: &str = "watch";

/// What one watch changed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Watched {
    /// Insights that are new, or have come back.
    pub noticed: u32,
    pub withdrawn: u32,
    /// Those that became notifications or questions for the clone's developer.
    pub raised: u32,
    /// Findings that were made of drafts.
    pub drafted: u32,
    /// The patrols that ran.
    pub patrolled: Vec<String>,
    /// What could not be read or delivered. It withdraws nothing, and is tried again.
    pub faults: Vec<Error>,
}

/// What has begun a watch.
#[derive(Clone, Copy)]
pub(crate) enum Occasion<'a> {
    Schedule,
    /// `driveby watch`, with the patrols that are to run even if they are not due.
    Request(&'a [Patrol]),
}

/// One watch, from one clone.
struct Round<'a> {
    engine: &'a Engine,
    store: &'a Store,
    config: &'a WatchTable,
    repo: &'a Repository,
    scene: &'a Scene<'a>,
    /// One time for all that it stores.
    now: Timestamp,
    /// Whether `run` began it, and not a person.
    is_scheduled: bool,
    /// What stood when it gave up the lock, if it has.
    left: Option<BTreeMap<InsightId, Observation>>,
    watched: Watched,
}

pub(crate) fn watch(
    engine: &Engine,
    repo: &Repository,
    clone: LocalClone,
    guest: Option<Guest>,
    occasion: Occasion<'_>,
) -> Result<Watched> {
    let lock = engine.lock(LOCK)?;
    let scene = &Scene::of(engine, repo, clone)?.seen_by(guest);
    let (store, config) = (engine.store()?, &engine.config()?.watch);
    let watched = Watched { faults: scene.faults.clone(), ..Watched::default() };
    let (is_scheduled, forced) = match occasion {
        Occasion::Schedule => (true, &[][..]),
        Occasion::Request(forced) => (false, forced),
    };
    Round { engine, store, config, repo, scene, now: now(), is_scheduled, left: None, watched }
        .run(lock, forced)
}

impl Round<'_> {
    fn run(mut self, lock: Lock, forced: &[Patrol]) -> Result<Watched> {
        self.look(forced)?;
        let audience = self.audience()?;
        let awaited = self.judge(&audience, Sceptic::before_reading(self.engine.config()?))?;
        self.draft()?;
        self.deliver(&audience)?;
        if awaited.is_empty() {
            return Ok(self.watched);
        }
        // Last, and without the lock, so that nothing else waits for a model.
        let standing = self.store.standing_insights(self.repo.id)?;
        self.left = Some(standing.into_iter().map(|it| (it.id, it.seen)).collect());
        drop(lock);
        if let Some(sceptic) = self.consult_the_sceptic(&awaited)? {
            let _lock = self.engine.lock(LOCK)?;
            self.judge(&audience, sceptic)?;
            self.deliver(&audience)?;
        }
        Ok(self.watched)
    }

    /// What another watch has noticed or changed meanwhile is of commits that this one does not know.
    fn is_as_it_was_left(&self, insight: &Insight) -> bool {
        self.left.as_ref().is_none_or(|left| left.get(&insight.id) == Some(&insight.seen))
    }

    /// Every source is called from here, and hands what it saw to [`Round::take_in`].
    fn look(&mut self, forced: &[Patrol]) -> Result<()> {
        self.read_signals()?;
        self.read_ci()?;
        self.run_patrols(forced)?;
        self.run_plugins()
    }

    /// Notes a fault that stops nothing else.
    fn survive<T>(&mut self, subject: &str, result: Result<T>) -> Option<T> {
        result.map_err(|fault| self.watched.faults.push(fault.about(subject))).ok()
    }
}
