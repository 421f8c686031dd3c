//! The insights of everyone who watches.

use std::collections::BTreeSet;

use driveby_core::insight::{Action, Developer};
use serde::{Deserialize, Serialize};

use crate::ledger::now;
use crate::watch::{InsightView, Vantage, with_insights};
use crate::{Caller, Command, Engine, Result};

const MOST_INSIGHTS: usize = 50;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShowInsights {
    /// With none, everyone's.
    pub developer: Option<Developer>,
    /// Also the silent, the snoozed and the dismissed.
    pub all: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InsightBoard {
    pub watchers: BTreeSet<Developer>,
    /// The most pressing, of `total`.
    pub insights: Vec<AddressedInsight>,
    pub total: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AddressedInsight {
    pub repo: String,
    pub developer: Developer,
    pub insight: InsightView,
}

impl Command for ShowInsights {
    type Response = InsightBoard;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<InsightBoard> {
        let store = engine.store()?;
        let (repos, mut board) = (caller.repos_in_view(store)?, InsightBoard::default());
        let mut notices = Vec::new();
        for repo in &repos {
            let vantages = Vantage::all(store, repo.id)?.into_iter();
            for watcher in BTreeSet::from_iter(vantages.map(|vantage| vantage.developer)) {
                if self.developer.as_ref().is_none_or(|wanted| *wanted == watcher) {
                    notices.extend(store.standing_notices(repo.id, &watcher)?);
                }
                board.watchers.insert(watcher);
            }
        }
        notices.retain(|notice| match self.all {
            true => notice.decision.action != Action::Discard,
            false => notice.is_current(now()),
        });
        notices.sort_by(|a, b| a.rank(b));
        board.total = notices.len();
        notices.truncate(MOST_INSIGHTS);
        for (insight, notice) in with_insights(store, notices)? {
            let repo = repos.iter().find(|repo| repo.id == insight.repo);
            board.insights.push(AddressedInsight {
                repo: repo.map(|repo| repo.identity.clone()).unwrap_or_default(),
                insight: InsightView::of(&insight, &notice, caller),
                developer: notice.developer,
            });
        }
        Ok(board)
    }
}
