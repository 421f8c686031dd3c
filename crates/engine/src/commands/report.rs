//! `driveby report`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::autonomy::comparison::{ModeComparison, Totals};
use crate::gossip::EvalGate;
use crate::watch::{InsightFigures, Labels};
use crate::{Caller, Command, Engine, Result};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub all_repos: bool,
    /// A labelled replay, to score the insights against.
    pub labels: Option<std::path::PathBuf>,
}

/// One key for each section.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Figures {
    pub modes: ModeComparison,
    pub insights: InsightFigures,
    pub eval_gate: EvalGate,
}

/// `report`, with its labels read.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Measure {
    pub all_repos: bool,
    pub labels: Option<Labels>,
}

impl Command for Report {
    type Response = Figures;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Figures> {
        let labels = self.labels.map(|file| Labels::in_file(&caller.dir.join(file))).transpose()?;
        engine.dispatch(Measure { all_repos: self.all_repos, labels }, caller)
    }
}

impl Command for Measure {
    type Response = Figures;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Figures> {
        let (mut totals, mut repos) = (Totals::default(), Vec::new());
        let mut eval_gate = EvalGate::default();
        if let Some(store) = engine.existing_store()? {
            let seat = if self.all_repos { None } else { caller.seat_if_any(Some(store))? };
            let is_everywhere = seat.is_none() && caller.sees_all();
            repos.extend(caller.repos_from(store, seat.as_ref())?.iter().map(|repo| repo.id));
            eval_gate = EvalGate::measure(store, (!is_everywhere).then_some(&repos[..]))?;
            for &repo in &repos {
                totals.add_repo(store, repo)?;
            }
        }
        let insights = InsightFigures::of(engine.existing_store()?, &repos, self.labels.as_ref())?;
        Ok(Figures { insights, modes: totals.compare(), eval_gate })
    }
}
