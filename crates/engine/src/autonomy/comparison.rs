//! File-first against fix-now, class by class.

use std::collections::{BTreeMap, HashMap, HashSet};

use driveby_core::{
    Attention, Class, Finding, FindingId, Mode, Proposal, RepoId, RevertRate, Source, Spread, State,
};
use driveby_store::{Spending, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ModeComparison {
    /// Those that can graduate, and any other that has been worked on.
    pub classes: BTreeMap<Class, BTreeMap<Mode, ModeFigures>>,
    pub review_minutes_method: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ModeFigures {
    /// Fixes, the reverted ones too.
    pub landed: u32,
    pub revert_rate: Option<RevertRate>,
    pub seconds_from_noticed_to_landed: Option<Spread>,
    pub estimated_review_minutes_per_landed_fix: Option<f64>,
    /// With those of the attempts that came to nothing.
    pub tokens_per_landed_fix: Option<f64>,
}

#[derive(Default)]
pub(crate) struct Totals(BTreeMap<(Class, Mode), Total>);

#[derive(Default)]
struct Total {
    seconds_to_land: Vec<u64>,
    reverted: u32,
    attention: Attention,
    tokens: f64,
}

type Findings = HashMap<FindingId, Finding>;

impl Totals {
    pub(crate) fn add_repo(&mut self, store: &Store, repo: RepoId) -> Result<()> {
        let findings = store.findings(repo, &State::ALL)?.into_iter();
        let findings: Findings = findings.map(|it| (it.id, it.record)).collect();
        let proposals = Vec::from_iter(store.proposals(repo)?.into_iter().map(|it| it.record));
        let by_id: HashMap<_, _> =
            proposals.iter().map(|it| (it.id, (it.class, it.mode))).collect();
        for landing in store.landings(repo)? {
            let Some((key, finding)) =
                by_id.get(&landing.proposal).zip(findings.get(&landing.finding))
            else {
                continue;
            };
            let total = self.of(*key);
            total
                .seconds_to_land
                .push((landing.at.0 - finding.noticed_at.0).try_into().unwrap_or(0));
            total.reverted += u32::from(landing.reverted_at.is_some());
        }
        for proposal in &proposals {
            self.of((proposal.class, proposal.mode)).attention.add_proposal(proposal);
        }
        self.add_issues(&findings);
        self.add_spending(&store.spending(repo)?, &proposals, |id| findings.get(id)?.class);
        Ok(())
    }

    fn of(&mut self, key: (Class, Mode)) -> &mut Total {
        self.0.entry(key).or_default()
    }

    /// Only a file-first class has issues filed for it, and a batch shares one.
    fn add_issues(&mut self, findings: &Findings) {
        let ours = findings.values().filter(|finding| finding.source != Source::Issue);
        let filed: HashSet<_> =
            ours.filter_map(|it| Some((it.class?, &it.issue.as_ref()?.key))).collect();
        for (class, _) in filed {
            self.of((class, Mode::FileFirst)).attention.add_issue();
        }
    }

    /// An attempt's tokens are split evenly over its findings, of which a drill has none. A share
    /// that led to no proposal goes to the mode in which its class was last proposed.
    fn add_spending(
        &mut self,
        attempts: &[Spending],
        proposals: &[Proposal],
        class_of: impl Fn(&FindingId) -> Option<Class>,
    ) {
        let made = proposals.iter().flat_map(|it| {
            it.members.iter().map(|member| ((member.finding, &it.base), (it.class, it.mode)))
        });
        let made: HashMap<_, _> = made.collect();
        let mut last_modes = HashMap::new();
        for attempt in attempts {
            for id in &attempt.findings {
                let (class, mode) = made.get(&(*id, &attempt.base)).copied().unwrap_or_else(|| {
                    let class = class_of(id).unwrap_or(Class::Code);
                    (class, last_modes.get(&class).copied().unwrap_or(Mode::FileFirst))
                });
                last_modes.insert(class, mode);
                self.of((class, mode)).tokens +=
                    attempt.tokens as f64 / attempt.findings.len() as f64;
            }
        }
    }

    pub(crate) fn compare(mut self) -> ModeComparison {
        let mut classes = Class::ALL.to_vec();
        classes.retain(|class| {
            Class::CAN_GRADUATE.contains(class) || self.0.keys().any(|(it, _)| it == class)
        });
        let classes = classes.into_iter().map(|class| {
            let modes = [Mode::FileFirst, Mode::FixNow]
                .map(|mode| (mode, self.0.remove(&(class, mode)).unwrap_or_default().figures()));
            (class, modes.into())
        });
        ModeComparison { classes: classes.collect(), review_minutes_method: Attention::method() }
    }
}

impl Total {
    fn figures(self) -> ModeFigures {
        let landed = u32::try_from(self.seconds_to_land.len()).unwrap_or(u32::MAX);
        let per_fix = |sum: f64| (landed > 0).then(|| sum / f64::from(landed));
        ModeFigures {
            landed,
            revert_rate: RevertRate::new(self.reverted, landed),
            seconds_from_noticed_to_landed: Spread::of(self.seconds_to_land),
            estimated_review_minutes_per_landed_fix: per_fix(self.attention.minutes()),
            tokens_per_landed_fix: per_fix(self.tokens),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_batch_shares_its_tokens_a_failure_is_charged_and_a_drill_is_not() {
        let [before, after] = ["a", "b"].map(|digit| digit.repeat(40));
        let proposal = |class, mode, finding, base| {
            from_value::<Proposal>(json!({
                "id": "p1", "repo": "r1", "git_dir": "/", "branch": "b", "base": base,
                "head": base, "class": class, "verdict": "inert", "mode": mode, "status": "closed",
                "members": [{"finding": finding, "commit": base, "marker": ""}],
            }))
        };
        let proposals = [
            proposal("typo", "file-first", "f1", &before),
            proposal("typo", "fix-now", "f2", &after),
            proposal("dead-link", "file-first", "f3", &after),
        ];
        let attempts = json!([
            {"id": "a1", "base": before, "findings": ["f1", "f2"], "tokens": 100},
            {"id": "a2", "base": after, "findings": ["f2", "f3"], "tokens": 40},
            {"id": "a3", "base": after, "findings": ["f4"], "tokens": 7},
            {"id": "a4", "base": after, "findings": [], "tokens": 9000},
        ]);
        let mut totals = Totals::default();
        let attempts: Vec<Spending> = from_value(attempts).unwrap();
        totals.add_spending(&attempts, &proposals.map(Result::unwrap), |_| Some(Class::Typo));
        let tokens: Vec<_> = totals.0.values().map(|total| total.tokens).collect();
        assert_eq!(tokens, [100.0, 27.0, 20.0]);
    }
}
