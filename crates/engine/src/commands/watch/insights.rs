//! `driveby insights`.

use driveby_core::InsightId;
use driveby_core::insight::{
    Action, Conditions, Developer, Insight, Notice, Outlet, Scores, THRESHOLD,
};
use driveby_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ledger::now;
use crate::sight::Seat;
use crate::watch::{InsightView, own_context, with_insights};
use crate::{Caller, Code, Command, Engine, Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Insights {
    pub shown: Shown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Shown {
    /// Notifications, questions and drafts.
    Current,
    /// Also the silent, the snoozed and the dismissed.
    All,
    /// Also the withdrawn and the discarded.
    History,
}

/// The most pressing first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct InsightList(pub Vec<InsightView>);

impl Command for Insights {
    type Response = InsightList;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<InsightList> {
        let store = engine.existing_store()?;
        let Seat { repo, developer, .. } = caller.seat(store)?;
        let Some((store, repo)) = store.zip(repo) else { return Ok(InsightList(Vec::new())) };
        let mut notices = match self.shown {
            Shown::History => store.notices(repo.id)?,
            Shown::Current | Shown::All => store.standing_notices(repo.id, &developer)?,
        };
        notices.retain(|notice| match self.shown {
            Shown::Current => notice.is_current(now()),
            Shown::All => notice.decision.action != Action::Discard,
            Shown::History => notice.developer == developer,
        });
        let pairs = with_insights(store, notices)?;
        Ok(InsightList(
            pairs
                .iter()
                .map(|(insight, notice)| InsightView::of(insight, notice, caller))
                .collect(),
        ))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Explain {
    pub id: InsightId,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    #[serde(flatten)]
    pub insight: InsightView,
    pub developer: Developer,
    pub scores: Scores,
    /// Of `scores.worth`.
    pub threshold: f64,
    /// What `scores.welcome` is before any feedback.
    pub prior: f64,
    pub conditions: Conditions,
    pub action_without_feedback: Action,
    pub told: Vec<Outlet>,
    /// What the sceptic said of it. A model's words are for a person alone.
    pub sceptic: Option<String>,
}

impl Command for Explain {
    type Response = Explanation;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Explanation> {
        let seat = caller.seat(engine.existing_store()?)?;
        let developer = seat.developer.clone();
        let store = engine.existing_store()?.ok_or_else(|| no_such_insight(self.id, &developer))?;
        let (insight, notice) = find(store, self.id, &developer, caller)?;
        let context = own_context(engine, caller, &seat)?;
        Ok(Explanation {
            insight: InsightView::of(&insight, &notice, caller),
            developer,
            scores: notice.decision.scores,
            threshold: THRESHOLD,
            prior: context.welcome(&insight.seen.signal, &[]),
            conditions: notice.decision.conditions,
            action_without_feedback: notice.frozen,
            told: notice.told.into_iter().collect(),
            sceptic: (insight.current_opinion().map(|it| it.reason.clone()))
                .filter(|_| !caller.in_agent_session),
        })
    }
}

pub(super) fn find(
    store: &Store,
    id: InsightId,
    developer: &Developer,
    caller: &Caller,
) -> Result<(Insight, Notice)> {
    match store.insight(id)?.zip(store.notice(id, developer)?) {
        Some(found) if caller.may_see_id(store, found.0.repo)? => Ok(found),
        _ => Err(no_such_insight(id, developer)),
    }
}

pub(super) fn no_such_insight(id: InsightId, developer: &Developer) -> Error {
    let hint = "`driveby insights --all` lists yours, once you have run `driveby watch`";
    Error::new(Code::NotFound, format!("there is no insight {id} for {developer}"), hint)
}
