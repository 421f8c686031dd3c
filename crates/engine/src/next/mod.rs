//! What is most worth doing now. Each source offers candidates, and the best few are listed.

mod clusters;
mod findings;
mod insights;
mod retro;
mod stops;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use driveby_core::{FindingId, Repository};
use driveby_store::{Store, Stored};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sight::Seat;
use crate::{Caller, Engine, Result};

const MOST_ACTIONS: usize = 5;
/// No kind gets more places than this while another has something to list.
const FAIR_SHARE: usize = 2;

type Source = for<'a> fn(&'a Outlook<'a>) -> Result<Vec<Candidate<'a>>>;

const SOURCES: &[Source] = &[
    stops::pause,
    stops::floods,
    findings::bounces,
    insights::insights,
    findings::held,
    findings::proposals,
    clusters::clusters,
    retro::items,
];

/// The most pressing comes first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum ActionKind {
    Pause,
    Flood,
    Regression,
    Bounce,
    Insight,
    Held,
    Proposal,
    Cluster,
    Retro,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NextAction {
    pub kind: ActionKind,
    pub title: String,
    pub evidence: Vec<String>,
    pub command: String,
    /// The identity of its repository, if it has one.
    pub repo: Option<String>,
    /// The finding that it is about, or has been nominated as.
    pub finding: Option<FindingId>,
}

/// Gives `None` if the item turns out to have no location or no check.
type Nominator<'a> = Box<dyn FnOnce() -> Result<Option<FindingId>> + 'a>;

struct Candidate<'a> {
    action: NextAction,
    /// Orders the candidates of one kind, heaviest first. Equals keep their source's order.
    weight: u64,
    /// Called only if the candidate is listed.
    nominator: Option<Nominator<'a>>,
}

impl From<NextAction> for Candidate<'_> {
    fn from(action: NextAction) -> Self {
        Self { action, weight: 0, nominator: None }
    }
}

/// Who asks, and about which repositories.
pub(crate) struct Outlook<'a> {
    pub engine: &'a Engine,
    pub store: &'a Store,
    pub caller: &'a Caller,
    pub repos: Vec<Stored<Repository>>,
    /// `None` if the caller is outside any repository.
    pub seat: Option<Seat>,
}

impl Outlook<'_> {
    pub(crate) fn best_actions(&self) -> Result<Vec<NextAction>> {
        let mut candidates = Vec::new();
        for source in SOURCES {
            candidates.extend(source(self)?);
        }
        shortlist(candidates).into_iter().map(Candidate::into_action).collect()
    }

    /// What belongs to no repository concerns them all.
    fn takes_in(&self, repo: Option<&str>) -> bool {
        repo.is_none_or(|repo| self.repos.iter().any(|it| it.identity == repo))
    }

    fn is_for_a_person(&self) -> bool {
        self.caller.is_a_person()
    }
}

impl Candidate<'_> {
    fn into_action(self) -> Result<NextAction> {
        let mut action = self.action;
        if let Some(id) = self.nominator.map(|nominate| nominate()).transpose()?.flatten() {
            action.evidence.push(format!("it has a location and a check, so it is now {id}"));
            (action.finding, action.command) = (Some(id), format!("driveby show {id}"));
        }
        Ok(action)
    }
}

fn shortlist(mut candidates: Vec<Candidate<'_>>) -> Vec<Candidate<'_>> {
    let rank = |it: &Candidate<'_>| (it.action.kind, Reverse(it.weight));
    candidates.sort_by_key(rank);
    let mut places = BTreeMap::new();
    let (mut listed, spare): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|it| {
        let taken = places.entry(it.action.kind).or_insert(0);
        *taken += 1;
        *taken <= FAIR_SHARE
    });
    listed.extend(spare);
    listed.truncate(MOST_ACTIONS);
    listed.sort_by_key(rank);
    listed
}

#[cfg(test)]
mod tests {
    use super::ActionKind::{Held, Pause, Retro};
    use super::*;

    fn listed(offered: &[(ActionKind, u64)]) -> Vec<(ActionKind, u64)> {
        let candidate = |&(kind, weight)| {
            let (title, command, evidence) = Default::default();
            let action = NextAction { kind, title, evidence, command, repo: None, finding: None };
            Candidate { weight, ..action.into() }
        };
        let listed = shortlist(offered.iter().map(candidate).collect());
        listed.iter().map(|it| (it.action.kind, it.weight)).collect()
    }

    #[test]
    fn one_kind_does_not_crowd_out_the_others_but_fills_what_they_leave() {
        let mut offered: Vec<_> = (1..=9).map(|weight| (Held, weight)).collect();
        offered.extend([(Retro, 50), (Pause, 0)]);
        assert_eq!(listed(&offered), [(Pause, 0), (Held, 9), (Held, 8), (Held, 7), (Retro, 50)]);
    }
}
