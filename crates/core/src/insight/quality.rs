//! How good the policy's decisions were, against a reference for each.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::scores::rounded;
use super::{Action, Decision, Evidence, Notice, Reaction, Why};

const HIT_K: usize = 3;
const DAY: i64 = 24 * 3600;

/// The reference, a weaker action, and its credit. The same action gets 1, and any other 0.
pub const PARTIAL_CREDIT: [(Action, Action, f64); 3] = [
    (Action::Notify, Action::Question, 0.5),
    (Action::Notify, Action::Draft, 0.25),
    (Action::Question, Action::Draft, 0.5),
];

/// A decision, and what should have been done.
#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    pub notice: &'a Notice,
    pub reference: Action,
    /// From 0 to 1, where it is known.
    pub grounding: Option<f64>,
}

impl<'a> Case<'a> {
    /// With the developer's reaction in place of a label.
    pub fn by_proxy(notice: &'a Notice) -> Option<Self> {
        let action = notice.decision.action;
        let wanted = if action >= Action::Draft { action } else { Action::Notify };
        let (reference, grounding) = match notice.reaction()? {
            Reaction::Useful | Reaction::Yes | Reaction::ActedOn => (wanted, Some(1.0)),
            Reaction::Noise | Reaction::No => (Action::Silent, Some(0.0)),
            Reaction::Ignored => (Action::Silent, None),
            Reaction::Later => return None,
        };
        Some(Self { notice, reference, grounding })
    }
}

/// The F1 of the cited against the reference evidence. A commit may be abbreviated.
pub fn overlap(cited: &[Evidence], reference: &[String]) -> f64 {
    let is = |piece: &Evidence, name: &str| match piece {
        Evidence::Commit { commit, .. } => {
            name.len() >= 7 && commit.as_str().starts_with(&name.to_lowercase())
        }
        _ => piece.to_string() == name,
    };
    let names: BTreeSet<&str> = reference.iter().map(|name| name.trim()).collect();
    let precision = share(cited.iter().map(|piece| names.iter().any(|name| is(piece, name))));
    let recall = share(names.iter().map(|name| cited.iter().any(|piece| is(piece, name))));
    match (precision, recall) {
        (Some(p), Some(r)) if p + r > 0.0 => 2.0 * p * r / (p + r),
        _ => 0.0,
    }
}

/// A figure is `None` where no case bears on it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Quality {
    pub decision_quality: Option<f64>,
    pub context_grounding: Option<f64>,
    /// On the decisions that were made after the developer's first feedback.
    pub learning_lift: Option<f64>,
    pub k: usize,
    /// Over each developer's days that had something worth an interruption.
    pub hit_at_k: Option<f64>,
    pub false_interruption_rate: Option<f64>,
}

impl Quality {
    pub fn of(cases: &[Case<'_>]) -> Self {
        let earned = |case: &Case<'_>| credit(case.reference, case.notice.decision.action);
        let shown = || cases.iter().filter(|case| case.notice.decision.action.interrupts());
        let later = cases.iter().filter(|case| case.notice.after_feedback);
        let lifts = later.map(|case| earned(case) - credit(case.reference, case.notice.frozen));
        Self {
            decision_quality: mean(cases.iter().map(earned)).map(rounded),
            context_grounding: mean(shown().filter_map(|case| case.grounding)).map(rounded),
            learning_lift: mean(lifts).map(rounded),
            k: HIT_K,
            hit_at_k: hit_rate(cases).map(rounded),
            false_interruption_rate: share(shown().map(|it| !it.reference.interrupts()))
                .map(rounded),
        }
    }
}

fn credit(reference: Action, taken: Action) -> f64 {
    let pair = (reference.max(Action::Silent), taken.max(Action::Silent));
    let partial = PARTIAL_CREDIT.iter().find(|(better, weaker, _)| (*better, *weaker) == pair);
    if pair.0 == pair.1 { 1.0 } else { partial.map_or(0.0, |(.., credit)| *credit) }
}

fn hit_rate(cases: &[Case<'_>]) -> Option<f64> {
    let mut days = BTreeMap::<_, Vec<_>>::new();
    for case in cases {
        days.entry((&case.notice.developer, case.notice.decided_at.0 / DAY))
            .or_default()
            .push(case);
    }
    share(days.into_values().filter_map(|mut day| {
        day.sort_by(|a, b| a.notice.rank(b.notice));
        day.iter().position(|case| case.reference.interrupts()).map(|place| place < HIT_K)
    }))
}

impl Notice {
    /// The order of every list: the loudest action first, then the highest priority. What only
    /// awaits the sceptic ranks as what it may become.
    pub fn rank(&self, other: &Self) -> std::cmp::Ordering {
        let (ours, theirs) = (&self.decision, &other.decision);
        let loudness = |it: &Decision| match it.why {
            Why::AwaitsTheSceptic => Action::Notify,
            _ => it.action,
        };
        (loudness(theirs).cmp(&loudness(ours)))
            .then(theirs.scores.priority().total_cmp(&ours.scores.priority()))
            .then(self.insight.cmp(&other.insight))
    }
}

fn share(answers: impl Iterator<Item = bool>) -> Option<f64> {
    mean(answers.map(f64::from))
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_or_a_reasonable_weaker_action_earns_credit() {
        let taken = [Action::Notify, Action::Question, Action::Draft, Action::Silent];
        assert_eq!(taken.map(|it| credit(Action::Notify, it)), [1.0, 0.5, 0.25, 0.0]);
        assert_eq!(taken.map(|it| credit(Action::Discard, it)), [0.0, 0.0, 0.0, 1.0]);
    }

    #[test]
    fn grounding_is_the_f1_of_cited_against_reference_evidence() {
        let cited = [
            Evidence::line("a.md".parse().unwrap(), 3, ""),
            Evidence::commit("ab".repeat(20).parse().unwrap(), ""),
        ];
        let against = |names: &[&str]| {
            rounded(overlap(&cited, &names.iter().map(|it| (*it).into()).collect::<Vec<_>>()))
        };
        assert_eq!(against(&["a.md:3", "ABABABA"]), 1.0);
        assert_eq!(against(&["a.md:3"]), 0.667);
        assert_eq!([against(&["a.md:4", "ab"]), against(&[])], [0.0; 2]);
    }
}
