//! The insights' section of `driveby report`.

use std::collections::BTreeMap;

use driveby_core::RepoId;
use driveby_core::insight::{Action, Case, Notice, PARTIAL_CREDIT, Quality, Signal, overlap};
use driveby_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::labels::{self, Labels, bad_labels};
use crate::Result;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct InsightFigures {
    pub basis: Basis,
    /// One for each insight and developer, silent ones too.
    pub decisions: usize,
    /// Those with a label, or with feedback.
    pub scored: usize,
    pub by_signal: BTreeMap<Signal, BTreeMap<Action, u32>>,
    #[serde(flatten)]
    pub quality: Quality,
    /// The same action as the reference gets 1, and one that is not listed gets 0.
    pub weights: Vec<Credit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// Against a labelled replay.
    Exact,
    /// From live feedback.
    Proxy,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Credit {
    pub reference: Action,
    pub taken: Action,
    pub credit: f64,
}

impl InsightFigures {
    pub(crate) fn of(
        store: Option<&Store>,
        repos: &[RepoId],
        labels: Option<&Labels>,
    ) -> Result<Self> {
        let (mut insights, mut notices) = (BTreeMap::new(), Vec::new());
        for (store, repo) in store.iter().flat_map(|store| repos.iter().map(move |id| (store, *id)))
        {
            notices.extend(store.notices(repo)?);
            insights.extend(store.insights(repo)?.into_iter().map(|it| (it.id, it.seen)));
        }
        let mut by_signal = BTreeMap::<_, BTreeMap<_, _>>::new();
        for Notice { insight, decision, .. } in &notices {
            let actions = by_signal.entry(insights[insight].signal.clone()).or_default();
            *actions.entry(decision.action).or_default() += 1;
        }
        let mut cases = Vec::new();
        match labels {
            None => cases.extend(notices.iter().filter_map(Case::by_proxy)),
            Some(file) => {
                for label in labels::read(file)? {
                    let is_meant = |it: &&Notice| {
                        it.insight == label.id
                            && label.developer.as_ref().is_none_or(|who| *who == it.developer)
                    };
                    if !notices.iter().any(|it| is_meant(&it)) {
                        return Err(bad_labels(
                            &file.name,
                            format!(": no decision on {} is stored", label.id),
                        ));
                    }
                    let cited = &insights[&label.id].evidence;
                    let grounding = match label.supported {
                        Some(false) => Some(0.0),
                        _ => label.evidence.as_ref().map(|reference| overlap(cited, reference)),
                    };
                    let meant = notices.iter().filter(is_meant);
                    cases.extend(meant.map(|notice| Case {
                        notice,
                        reference: label.action,
                        grounding,
                    }));
                }
            }
        }
        let weights =
            PARTIAL_CREDIT.map(|(reference, taken, credit)| Credit { reference, taken, credit });
        Ok(Self {
            basis: if labels.is_some() { Basis::Exact } else { Basis::Proxy },
            decisions: notices.len(),
            scored: cases.len(),
            by_signal,
            quality: Quality::of(&cases),
            weights: weights.into(),
        })
    }
}
