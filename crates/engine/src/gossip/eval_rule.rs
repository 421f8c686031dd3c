//! Whether gossip has earned its place. The thresholds are judgement, not measurement.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::eval::{ChannelFigures, GossipCost};

const LEAST_PRECISION: f64 = 0.7;
const MOST_PRECISION_BEHIND_RETRO: f64 = 0.1;
const MOST_EMISSIONS_PER_SESSION: f64 = 3.0;
const MOST_TIMES_THE_TOKENS: f64 = 1.5;
const MOST_FAILURE_RATE_ADDED: f64 = 0.05;

const LEAST_DECIDED: u32 = 10;
const LEAST_DECIDED_OF_RETRO: u32 = 5;
const LEAST_LANDED: usize = 5;
const LEAST_SESSIONS: usize = 20;
/// If retro has too little to show after this many sessions, that is its result.
const SESSIONS_THAT_TRY_RETRO: usize = 200;

/// So that a figure which is exactly on its threshold passes.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum EvalVerdict {
    #[serde(rename = "ship")]
    Ship,
    #[serde(rename = "do not ship")]
    DoNotShip,
    #[serde(rename = "too little data")]
    TooLittleData,
}

impl fmt::Display for EvalVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ship => "ship",
            Self::DoNotShip => "do not ship",
            Self::TooLittleData => "too little data",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EvalReason {
    pub condition: String,
    /// `None` while its sample is too small.
    pub met: Option<bool>,
    pub sample: String,
}

/// One condition that fails is enough for a no. A yes needs them all.
pub(super) fn judge(
    gossip: &ChannelFigures,
    retro: &ChannelFigures,
    cost: &GossipCost,
) -> (EvalVerdict, Vec<EvalReason>) {
    let sessions = cost.with_gossip.sessions + cost.without_gossip.sessions;
    let reasons: Vec<_> =
        benefits(gossip, retro, sessions).into_iter().chain(costs(cost, sessions)).collect();
    let has = |met| reasons.iter().any(|reason| reason.met == met);
    let verdict = match (has(Some(false)), has(None)) {
        (true, _) => EvalVerdict::DoNotShip,
        (false, true) => EvalVerdict::TooLittleData,
        (false, false) => EvalVerdict::Ship,
    };
    (verdict, reasons)
}

fn benefits(gossip: &ChannelFigures, retro: &ChannelFigures, sessions: usize) -> [EvalReason; 3] {
    let decided = |it: &ChannelFigures| it.confirmed + it.rejected;
    let precision = |it: &ChannelFigures, least| it.precision.filter(|_| decided(it) >= least);
    let time =
        |it: &ChannelFigures| it.median_seconds_to_landed_fix.filter(|_| it.landed >= LEAST_LANDED);
    let walkover = (sessions >= SESSIONS_THAT_TRY_RETRO).then_some(true);
    let or_walkover = format!("or {sessions} of {SESSIONS_THAT_TRY_RETRO} sessions mined");
    let ours = precision(gossip, LEAST_DECIDED);
    [
        EvalReason {
            condition: format!("precision is at least {LEAST_PRECISION}"),
            met: ours.map(|ours| ours + ROUNDING >= LEAST_PRECISION),
            sample: format!("{} of {LEAST_DECIDED} promotions decided", decided(gossip)),
        },
        EvalReason {
            condition: format!("precision is at most {MOST_PRECISION_BEHIND_RETRO} below retro's"),
            met: ours.and_then(|ours| {
                let keeps_up = |theirs| ours + MOST_PRECISION_BEHIND_RETRO + ROUNDING >= theirs;
                precision(retro, LEAST_DECIDED_OF_RETRO).map(keeps_up).or(walkover)
            }),
            sample: format!(
                "{} of {LEAST_DECIDED_OF_RETRO} of retro's decided, {or_walkover}",
                decided(retro)
            ),
        },
        EvalReason {
            condition: "a fix lands no later than with retro".into(),
            met: time(gossip).and_then(|ours| time(retro).map(|it| ours <= it).or(walkover)),
            sample: format!(
                "{} of {LEAST_LANDED} landed; {} of {LEAST_LANDED} of retro's, {or_walkover}",
                gossip.landed, retro.landed
            ),
        },
    ]
}

fn costs(cost: &GossipCost, sessions: usize) -> [EvalReason; 3] {
    let (with, without) = (&cost.with_gossip, &cost.without_gossip);
    let can_compare = with.sessions.min(without.sessions) >= LEAST_SESSIONS;
    let sample = format!(
        "{} of {LEAST_SESSIONS} sessions with gossip, {} of {LEAST_SESSIONS} without",
        with.sessions, without.sessions
    );
    let emissions = cost.emissions_per_session.filter(|_| sessions >= LEAST_SESSIONS);
    let tokens = with.median_tokens_per_session.zip(without.median_tokens_per_session);
    let failures = with.tool_failure_rate.zip(without.tool_failure_rate);
    [
        EvalReason {
            condition: format!("at most {MOST_EMISSIONS_PER_SESSION} emissions a session"),
            met: emissions.map(|it| it <= MOST_EMISSIONS_PER_SESSION),
            sample: format!("{sessions} of {LEAST_SESSIONS} sessions mined"),
        },
        EvalReason {
            condition: format!("at most {MOST_TIMES_THE_TOKENS} times the tokens"),
            met: (tokens.filter(|_| can_compare))
                .map(|(with, without)| with as f64 <= without as f64 * MOST_TIMES_THE_TOKENS),
            sample: sample.clone(),
        },
        EvalReason {
            condition: format!("tool-failure rate at most {MOST_FAILURE_RATE_ADDED} higher"),
            met: (failures.filter(|_| can_compare))
                .map(|(with, without)| with <= without + MOST_FAILURE_RATE_ADDED + ROUNDING),
            sample,
        },
    ]
}

#[cfg(test)]
mod tests {
    use super::super::eval::SessionFigures;
    use super::EvalVerdict::{DoNotShip, Ship, TooLittleData};
    use super::*;

    struct Case {
        gossip: ChannelFigures,
        retro: ChannelFigures,
        cost: GossipCost,
    }

    /// Every figure and every sample is exactly on its threshold, until `change` moves one.
    fn verdict(change: fn(&mut Case)) -> EvalVerdict {
        let channel = |confirmed: u32, rejected: u32| ChannelFigures {
            promoted: confirmed + rejected,
            confirmed,
            rejected,
            precision: Some(f64::from(confirmed) / f64::from(confirmed + rejected)),
            landed: 5,
            median_seconds_to_landed_fix: Some(3600),
        };
        let sessions = |tokens, rate| SessionFigures {
            sessions: 20,
            emissions_per_session: None,
            median_tokens_per_session: Some(tokens),
            tool_failure_rate: Some(rate),
        };
        let cost = GossipCost {
            emissions_per_session: Some(3.0),
            with_gossip: sessions(1500, 0.15),
            without_gossip: sessions(1000, 0.1),
            caveat: String::new(),
        };
        let mut case = Case { gossip: channel(7, 3), retro: channel(4, 1), cost };
        change(&mut case);
        judge(&case.gossip, &case.retro, &case.cost).0
    }

    #[test]
    fn it_ships_on_the_thresholds_and_not_past_any_one() {
        assert_eq!(verdict(|_| {}), Ship);
        let changes: [fn(&mut Case); 6] = [
            |it| (it.gossip.precision, it.retro.precision) = (Some(0.69), Some(0.1)),
            |it| it.retro.precision = Some(0.81),
            |it| it.gossip.median_seconds_to_landed_fix = Some(3601),
            |it| it.cost.emissions_per_session = Some(3.1),
            |it| it.cost.with_gossip.median_tokens_per_session = Some(1501),
            |it| it.cost.with_gossip.tool_failure_rate = Some(0.16),
        ];
        assert_eq!(changes.map(verdict), [DoNotShip; 6]);
    }

    #[test]
    fn a_small_sample_says_neither_yes_nor_no() {
        let changes: [fn(&mut Case); 6] = [
            |it| (it.gossip.rejected, it.gossip.precision) = (2, Some(0.0)),
            |it| it.retro.rejected = 0,
            |it| it.gossip.landed = 4,
            |it| it.retro.landed = 4,
            |it| it.cost.with_gossip.sessions = 19,
            |it| it.cost.without_gossip.sessions = 19,
        ];
        assert_eq!(changes.map(verdict), [TooLittleData; 6]);
    }

    #[test]
    fn a_clear_failure_does_not_wait_for_the_other_samples() {
        let noisy =
            |it: &mut Case| (it.gossip.precision, it.cost) = (Some(0.2), GossipCost::default());
        assert_eq!(verdict(noisy), DoNotShip);
    }

    #[test]
    fn a_baseline_that_finds_nothing_loses_in_the_end() {
        let barren = |it: &mut Case| {
            (it.retro, it.cost.without_gossip.sessions) = (ChannelFigures::default(), 180);
        };
        assert_eq!(verdict(barren), Ship);
    }
}
