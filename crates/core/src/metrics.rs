//! Figures that say "no data" where there is none.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Proposal, State};

const CONFIDENCE: f64 = 0.95;

const MINUTES_PER_PROPOSAL: f64 = 1.0;
const MINUTES_PER_FIX: f64 = 0.25;
const MINUTES_PER_REMARK: f64 = 2.0;
const MINUTES_PER_EDIT: f64 = 5.0;
const MINUTES_PER_ISSUE: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RevertRate {
    pub reverted: u32,
    pub of: u32,
    pub rate: f64,
    /// Exact (Clopper-Pearson).
    pub one_sided_95_upper_bound: f64,
}

impl RevertRate {
    pub fn new(reverted: u32, of: u32) -> Option<Self> {
        (of > 0).then(|| Self {
            reverted,
            of,
            rate: f64::from(reverted) / f64::from(of),
            one_sided_95_upper_bound: upper_bound(reverted, of),
        })
    }
}

/// The rate at which so few events would be seen only one time in twenty.
fn upper_bound(events: u32, trials: u32) -> f64 {
    if events >= trials {
        return 1.0;
    }
    let (mut low, mut high) = (f64::from(events) / f64::from(trials), 1.0);
    for _ in 0..50 {
        let rate = f64::midpoint(low, high);
        match chance_of_at_most(events, trials, rate) > 1.0 - CONFIDENCE {
            true => low = rate,
            false => high = rate,
        }
    }
    high
}

/// Each term is carried as a logarithm, since the first ones underflow in a large sample.
fn chance_of_at_most(events: u32, trials: u32, rate: f64) -> f64 {
    let mut term = f64::from(trials) * (-rate).ln_1p();
    let mut chance = term.exp();
    for seen in 0..events {
        term += (f64::from(trials - seen) / f64::from(seen + 1) * rate / (1.0 - rate)).ln();
        chance += term.exp();
    }
    chance
}

/// By nearest rank, so both are times that really occurred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Spread {
    pub median: u64,
    pub p90: u64,
}

impl Spread {
    pub fn of(mut values: Vec<u64>) -> Option<Self> {
        values.sort_unstable();
        let at =
            |percent: usize| values.get((values.len() * percent).div_ceil(100).checked_sub(1)?);
        Some(Self { median: *at(50)?, p90: *at(90)? })
    }
}

/// What people had to read and write. Nobody's time is measured, so minutes are an estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attention {
    proposals: u32,
    fixes: usize,
    remarks: u32,
    edits: u32,
    issues: u32,
}

impl Attention {
    pub fn method() -> String {
        format!(
            "An estimate from assumed weights, not a measurement. In minutes: \
             {MINUTES_PER_PROPOSAL} for each proposal that a person merged or turned down, \
             {MINUTES_PER_FIX} for each fix in it, {MINUTES_PER_REMARK} for each remark on a \
             merged one, {MINUTES_PER_EDIT} if it was edited, and {MINUTES_PER_ISSUE} for each \
             issue filed first. An unattended landing takes none. The sum is divided by the fixes \
             that landed."
        )
    }

    pub fn add_proposal(&mut self, proposal: &Proposal) {
        let mut outcomes = proposal.members.iter().map(|member| member.outcome);
        let is_decided = outcomes.any(|it| matches!(it, Some(State::Landed | State::Declined)));
        let merge = proposal.merge.as_ref();
        if is_decided && !merge.is_some_and(|merge| merge.unattended) {
            self.proposals += 1;
            self.fixes += proposal.members.len();
        }
        self.remarks += merge.map_or(0, |merge| merge.remarks);
        self.edits += u32::from(merge.is_some_and(|merge| merge.edited));
    }

    pub fn add_issue(&mut self) {
        self.issues += 1;
    }

    pub fn minutes(&self) -> f64 {
        f64::from(self.proposals) * MINUTES_PER_PROPOSAL
            + self.fixes as f64 * MINUTES_PER_FIX
            + f64::from(self.remarks) * MINUTES_PER_REMARK
            + f64::from(self.edits) * MINUTES_PER_EDIT
            + f64::from(self.issues) * MINUTES_PER_ISSUE
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_bound_agrees_with_closed_forms_and_tables() {
        for trials in [1, 30, 100_000] {
            let none = 1.0 - 0.05f64.powf(1.0 / f64::from(trials));
            let all_but_one = 0.95f64.powf(1.0 / f64::from(trials));
            assert!((upper_bound(0, trials) - none).abs() < 1e-9);
            assert!((upper_bound(trials - 1, trials) - all_but_one).abs() < 1e-7);
        }
        assert!((upper_bound(1, 30) - 0.1486).abs() < 1e-4);
        assert!((upper_bound(5, 10) - 0.7776).abs() < 1e-4);
        assert_eq!(upper_bound(3, 3), 1.0);
    }

    #[test]
    fn nothing_gives_no_figure() {
        assert_eq!((RevertRate::new(0, 0), Spread::of(vec![])), (None, None));
        assert_eq!(Spread::of(vec![7]), Some(Spread { median: 7, p90: 7 }));
        assert_eq!(Spread::of((1..=10).rev().collect()), Some(Spread { median: 5, p90: 9 }));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn a_revert_raises_the_bound_and_a_fix_that_stands_lowers_it(
            reverted in 0..50u32, standing in 1..3000u32,
        ) {
            let of = reverted + standing;
            let bound = upper_bound(reverted, of);
            prop_assert!(bound > f64::from(reverted) / f64::from(of) && bound < 1.0);
            prop_assert!(upper_bound(reverted + 1, of) > bound);
            prop_assert!(upper_bound(reverted, of + 1) < bound);
        }
    }
}
