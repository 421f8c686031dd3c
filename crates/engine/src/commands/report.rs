//! `driveby report`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inspect::repos_in_view;
use crate::autonomy::comparison::{ModeComparison, Totals};
use crate::gossip::EvalGate;
use crate::project::LocalClone;
use crate::watch::InsightFigures;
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

impl Command for Report {
    type Response = Figures;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Figures> {
        let (mut totals, mut repos) = (Totals::default(), Vec::new());
        let mut eval_gate = EvalGate::default();
        if let Some(store) = engine.existing_store()? {
            let clone = if self.all_repos { None } else { LocalClone::around_if_any(&caller.dir)? };
            let is_everywhere = clone.is_none();
            repos = repos_in_view(store, clone)?;
            eval_gate = EvalGate::measure(store, (!is_everywhere).then_some(&repos[..]))?;
            for &repo in &repos {
                totals.add_repo(store, repo)?;
            }
        }
        let labels = self.labels.map(|file| caller.dir.join(file));
        let insights = InsightFigures::of(engine.existing_store()?, &repos, labels.as_deref())?;
        Ok(Figures { insights, modes: totals.compare(), eval_gate })
    }
}
