//! The eval gate's figures: what gossip has found, against retro, and what it has cost.

use std::collections::BTreeMap;

use driveby_core::{Channel, Cluster, Promotion, Remedy, RepoId, Spread, State, Status};
use driveby_store::{SessionTally, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::eval_rule::{EvalReason, EvalVerdict, judge};
use crate::Result;
use crate::ledger::carrier;

const OBSERVATIONAL: &str = "The cost is observational: agents choose when to gossip, and a long \
                             or troubled session gives them more cause to.";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct EvalGate {
    pub verdict: EvalVerdict,
    pub reasons: Vec<EvalReason>,
    pub gossip: ChannelFigures,
    /// The baseline.
    pub retro: ChannelFigures,
    pub cost: GossipCost,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChannelFigures {
    pub promoted: u32,
    pub confirmed: u32,
    pub rejected: u32,
    /// Of those that are confirmed or rejected.
    pub precision: Option<f64>,
    pub landed: usize,
    pub median_seconds_to_landed_fix: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GossipCost {
    /// Over all sessions, with gossip or without.
    pub emissions_per_session: Option<f64>,
    pub with_gossip: SessionFigures,
    pub without_gossip: SessionFigures,
    pub caveat: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionFigures {
    pub sessions: usize,
    pub emissions_per_session: Option<f64>,
    pub median_tokens_per_session: Option<u64>,
    pub tool_failure_rate: Option<f64>,
}

impl Default for EvalGate {
    fn default() -> Self {
        Self::of(ChannelFigures::default(), ChannelFigures::default(), Vec::new())
    }
}

impl EvalGate {
    /// With no `repos`, over everything, even what belongs to no repository.
    pub(crate) fn measure(store: &Store, repos: Option<&[RepoId]>) -> Result<Self> {
        let counts =
            |repo: Option<RepoId>| repos.is_none_or(|it| it.iter().any(|id| Some(*id) == repo));
        let clusters = store.clusters()?;
        let [gossip, retro] = Channel::ALL.map(|channel| {
            let promoted = clusters.iter().filter(|it| it.channel == channel);
            let mut fates = promoted
                .filter_map(|it| Some(Fate::of(store, it, it.promotion.as_ref()?)))
                .collect::<Result<Vec<_>>>()?;
            fates.retain(|fate| counts(fate.repo));
            Result::<_>::Ok(ChannelFigures::of(&fates))
        });
        let mut tallies = store.session_tallies()?;
        tallies.retain(|tally| counts(tally.repo));
        Ok(Self::of(gossip?, retro?, tallies))
    }

    fn of(gossip: ChannelFigures, retro: ChannelFigures, tallies: Vec<SessionTally>) -> Self {
        let cost = GossipCost::of(tallies);
        let (verdict, reasons) = judge(&gossip, &retro, &cost);
        Self { verdict, reasons, gossip, retro, cost }
    }
}

/// What has become of one promoted cluster.
struct Fate {
    repo: Option<RepoId>,
    /// `None` until it is decided.
    is_real: Option<bool>,
    seconds_to_landed_fix: Option<u64>,
}

impl Fate {
    fn of(store: &Store, cluster: &Cluster, promotion: &Promotion) -> Result<Self> {
        let finding = promotion.finding.map(|id| carrier(store, id)).transpose()?;
        let finding = finding.as_deref();
        let landing = match finding.map(|it| (it.id, &it.status)) {
            Some((id, Status::Landed { proposal, .. })) => store.landing(*proposal, id)?,
            _ => None,
        };
        let resolved =
            cluster.resolutions.iter().filter(|it| matches!(it.by, Remedy::Landed { .. }));
        let landed_at = resolved.map(|it| it.at).chain(landing.map(|it| it.at)).min();
        let is_reproduced = finding.is_some_and(|it| it.fails_on.is_some() || it.proof.is_some());
        let is_fixed = landed_at.is_some() || !cluster.resolutions.is_empty();
        // A person's no outranks a check that failed.
        let is_real = match finding.map(|it| it.state()) {
            _ if is_fixed => Some(true),
            Some(State::Declined | State::Bounced | State::Refused) => Some(false),
            _ if cluster.muted => Some(false),
            _ => is_reproduced.then_some(true),
        };
        // A fix that landed before the first line was not brought about by it.
        let since_heard = |at: i64| at.saturating_sub(promotion.first_heard.0).try_into().ok();
        Ok(Self {
            repo: finding.map(|it| it.repo).or(promotion.draft.owner),
            is_real,
            seconds_to_landed_fix: landed_at.and_then(|at| since_heard(at.0)),
        })
    }
}

impl ChannelFigures {
    fn of(fates: &[Fate]) -> Self {
        let count = |is_real| fates.iter().filter(|it| it.is_real == Some(is_real)).count() as u32;
        let (confirmed, rejected) = (count(true), count(false));
        let times: Vec<_> = fates.iter().filter_map(|it| it.seconds_to_landed_fix).collect();
        Self {
            promoted: fates.len() as u32,
            confirmed,
            rejected,
            precision: ratio(confirmed.into(), (confirmed + rejected).into()),
            landed: times.len(),
            median_seconds_to_landed_fix: Spread::of(times).map(|it| it.median),
        }
    }
}

impl GossipCost {
    fn of(tallies: Vec<SessionTally>) -> Self {
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for tally in tallies {
            parts.entry(tally.session.clone()).or_default().push(tally);
        }
        // A session that called no tool could not have gossiped.
        let sessions = parts.values().map(Vec::as_slice);
        let sessions: Vec<_> = sessions.filter(|it| sum(it, |it| it.tool_calls) > 0).collect();
        let (with, without): (Vec<_>, Vec<_>) =
            sessions.iter().copied().partition(|it| sum(it, |it| it.emissions) > 0);
        Self {
            emissions_per_session: SessionFigures::of(&sessions).emissions_per_session,
            with_gossip: SessionFigures::of(&with),
            without_gossip: SessionFigures::of(&without),
            caveat: OBSERVATIONAL.into(),
        }
    }
}

impl SessionFigures {
    fn of(sessions: &[&[SessionTally]]) -> Self {
        let each = |figure: Figure| sessions.iter().map(move |parts| sum(parts, figure));
        let total = |figure: Figure| each(figure).fold(0, u64::saturating_add);
        Self {
            sessions: sessions.len(),
            emissions_per_session: ratio(total(|it| it.emissions), sessions.len() as u64),
            median_tokens_per_session: Spread::of(each(|it| it.tokens).collect())
                .map(|it| it.median),
            tool_failure_rate: ratio(total(|it| it.failures), total(|it| it.tool_calls)),
        }
    }
}

type Figure = fn(&SessionTally) -> u64;

fn sum(parts: &[SessionTally], figure: Figure) -> u64 {
    parts.iter().map(figure).fold(0, u64::saturating_add)
}

fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
