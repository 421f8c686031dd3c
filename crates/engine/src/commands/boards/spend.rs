//! What model work has cost, beside its budgets. All figures are tokens.

use std::cmp::Reverse;

use driveby_store::DailyCharge;
use serde::{Deserialize, Serialize};

use super::recent_days;
use crate::ledger::now;
use crate::time::rfc3339;
use crate::{Caller, Command, Engine, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShowSpend;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spend {
    /// The past two weeks.
    pub days: Vec<DaySpend>,
    /// The costliest first.
    pub repos: Vec<RepoSpend>,
    /// Of everything, with the work that belongs to no repository. Only for a view of them all.
    pub in_all: Option<RepoSpend>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DaySpend {
    pub start: String,
    pub tokens: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RepoSpend {
    pub repo: Option<String>,
    /// The past 24 hours, as the budget counts them.
    pub last_day: u64,
    pub budget_per_day: u64,
    pub two_weeks: u64,
}

impl Command for ShowSpend {
    type Response = Spend;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Spend> {
        let (store, operator, days) = (engine.store()?, engine.config()?, recent_days());
        let seat = caller.seat_if_any(Some(store))?;
        let repos = caller.repos_from(store, seat.as_ref())?;
        let is_everywhere = seat.is_none() && caller.sees_all();
        let mut charges = store.daily_charges(days[0])?;
        charges.retain(|it| is_everywhere || repos.iter().any(|repo| it.repo == Some(repo.id)));
        let last_day = store.daily_charges(now().a_day_before())?;
        let of_repos = repos.iter().map(|repo| RepoSpend {
            repo: Some(repo.identity.clone()),
            last_day: sum(&last_day, |it| it.repo == Some(repo.id)),
            budget_per_day: operator.budget_of(&repo.identity).repo_per_day,
            two_weeks: sum(&charges, |it| it.repo == Some(repo.id)),
        });
        let mut of_repos = Vec::from_iter(of_repos);
        of_repos.sort_by_key(|it| Reverse((it.last_day, it.two_weeks)));
        let on = |day| DaySpend { start: rfc3339(day), tokens: sum(&charges, |it| it.day == day) };
        Ok(Spend {
            days: days.into_iter().map(on).collect(),
            repos: of_repos,
            in_all: is_everywhere.then(|| RepoSpend {
                repo: None,
                last_day: sum(&last_day, |_| true),
                budget_per_day: operator.budget.per_day,
                two_weeks: sum(&charges, |_| true),
            }),
        })
    }
}

fn sum(charges: &[DailyCharge], counts: impl Fn(&DailyCharge) -> bool) -> u64 {
    charges.iter().filter(|it| counts(it)).map(|it| it.tokens).sum()
}
