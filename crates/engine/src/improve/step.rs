//! One step's life cycle. What comes next follows from what is known, so a step resumes anywhere.

use driveby_agent::{Citation, Rationale};
use driveby_assets::audit::{Finding, Key};
use driveby_assets::verify::{Cases, Outcome, Verification};
use driveby_core::{CommitId, Patch, RepoPath};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Step {
    pub finding: Finding,
    /// Its full name.
    pub branch: String,
    pub base: CommitId,
    pub research: Option<Sources>,
    pub candidate: Option<Candidate>,
    pub pass_a: Option<Pass>,
    pub approved: bool,
    pub drafted: bool,
    /// As the person labelled them.
    pub cases: Option<Cases>,
    pub verification: Option<Verification>,
    /// The person's reason for going on with a change that is UNVERIFIED.
    pub accepted: Option<String>,
    /// The earlier steps that the guard found green, which is all of them.
    pub guarded: Option<Vec<CommitId>>,
    pub freeze: Option<Landing>,
    pub pass_b: Option<Pass>,
    /// An empty commit with the reason for overriding Pass B, since the frozen one is never amended.
    pub note: Option<Landing>,
    pub given_up: Option<GivenUp>,
    pub revert: Option<Landing>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Sources {
    /// The researcher's advice, or why there is none.
    pub summary: String,
    pub checked: Vec<Citation>,
    /// The address of each citation that did not hold, and why.
    pub dropped: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Candidate {
    pub patch: Patch,
    /// The finding that it takes out of the audit.
    pub answers: Key,
    pub rationale: Rationale,
    pub model: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Pass {
    pub go: bool,
    pub reason: String,
    /// As the broker saw it.
    pub model: Option<String>,
    /// A person's reason for going on after a NO-GO.
    pub overridden: Option<String>,
}

/// A commit that is stored here before the branch moves to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Landing {
    pub parent: CommitId,
    pub commit: CommitId,
    pub landed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct GivenUp {
    pub why: String,
    /// Whether that says something about the finding, which is then not tried again.
    pub is_verdict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    Research,
    Edit,
    PassA,
    Approve,
    Draft,
    Label,
    Verify,
    AcceptUnverified,
    Guard,
    Freeze,
    PassB,
    OverridePassB,
    NoteOverride,
    Keep,
    Revert,
    Discard,
}

impl Pass {
    fn lets_through(&self) -> bool {
        self.go || self.overridden.is_some()
    }
}

fn has_landed(landing: Option<&Landing>) -> bool {
    landing.is_some_and(|landing| landing.landed)
}

impl Step {
    pub(super) fn new(finding: Finding, branch: String, base: CommitId) -> Self {
        Self {
            finding,
            branch,
            base,
            research: None,
            candidate: None,
            pass_a: None,
            approved: false,
            drafted: false,
            cases: None,
            verification: None,
            accepted: None,
            guarded: None,
            freeze: None,
            pass_b: None,
            note: None,
            given_up: None,
            revert: None,
        }
    }

    pub(super) fn next(&self) -> Next {
        match &self.freeze {
            None if self.undoing().is_some() => Next::Discard,
            None => self.next_before_freezing(),
            Some(freeze) if !freeze.landed => Next::Freeze,
            Some(_) if has_landed(self.revert.as_ref()) => Next::Discard,
            Some(_) if self.undoing().is_some() || self.next_before_freezing() != Next::Freeze => {
                Next::Revert
            }
            Some(_) => match &self.pass_b {
                None => Next::PassB,
                Some(pass) if !pass.lets_through() => Next::OverridePassB,
                Some(pass) if !pass.go && !has_landed(self.note.as_ref()) => Next::NoteOverride,
                Some(_) => Next::Keep,
            },
        }
    }

    fn next_before_freezing(&self) -> Next {
        let is_unverified = matches!(self.outcome(), Some(Outcome::Unverified(_)));
        let pass_a_lets_through = self.pass_a.as_ref().is_some_and(Pass::lets_through);
        let lacking = [
            (self.research.is_none(), Next::Research),
            (self.candidate.is_none(), Next::Edit),
            (self.pass_a.is_none(), Next::PassA),
            (!(self.approved && pass_a_lets_through), Next::Approve),
            (!self.drafted, Next::Draft),
            (self.cases.is_none(), Next::Label),
            (self.verification.is_none(), Next::Verify),
            (is_unverified && self.accepted.is_none(), Next::AcceptUnverified),
            (self.guarded.is_none(), Next::Guard),
        ];
        lacking.into_iter().find(|(is_lacking, _)| *is_lacking).map_or(Next::Freeze, |it| it.1)
    }

    pub(super) fn outcome(&self) -> Option<&Outcome> {
        self.verification.as_ref().map(|verification| &verification.outcome)
    }

    /// Why the step is not to be kept. No override has a say here.
    pub(super) fn undoing(&self) -> Option<GivenUp> {
        match self.outcome() {
            Some(failed @ Outcome::Fail(_)) => {
                Some(GivenUp { why: format!("verification: {failed}"), is_verdict: true })
            }
            _ => self.given_up.clone(),
        }
    }

    pub(super) fn fail(&mut self, why: impl Into<String>) {
        self.given_up = Some(GivenUp { why: why.into(), is_verdict: true });
    }

    /// Ends the step for a reason that is not its own fault.
    pub(super) fn abandon(&mut self, why: impl Into<String>) {
        self.given_up = Some(GivenUp { why: why.into(), is_verdict: false });
    }

    /// The person has taken its commit back, so there is none left to revert.
    pub(super) fn withdraw(&mut self) {
        self.freeze = None;
        if self.undoing().is_none() {
            self.fail("a person undid its commit");
        }
    }

    /// The diff is the same on `base`, so its approval stands. What was run must be run again.
    pub(super) fn move_to(&mut self, base: CommitId) {
        self.base = base;
        (self.verification, self.accepted, self.guarded) = (None, None, None);
    }

    pub(super) fn paths(&self) -> Vec<RepoPath> {
        self.patch().paths().cloned().collect()
    }

    /// Empty until there is a candidate.
    pub(super) fn patch(&self) -> Patch {
        self.candidate.as_ref().map(|candidate| candidate.patch.clone()).unwrap_or_default()
    }
}

#[cfg(test)]
pub(super) mod tests {
    use driveby_assets::verify::{Failure, Unverified};
    use serde_json::json;

    use super::*;

    fn commit() -> CommitId {
        "a".repeat(40).parse().unwrap()
    }

    fn landing(landed: bool) -> Option<Landing> {
        Some(Landing { parent: commit(), commit: commit(), landed })
    }

    fn pass(go: bool, overridden: bool) -> Option<Pass> {
        let overridden = overridden.then(|| "I know better".into());
        Some(Pass { go, reason: "so".into(), model: Some("second".into()), overridden })
    }

    pub(in crate::improve) fn ready_to_freeze() -> Step {
        let finding = json!({"path": "a.sh", "line": 1, "severity": "error", "rule": "shellcheck",
            "message": "m", "asset": {"kind": "script", "path": "a.sh"}, "key": "k"});
        let candidate = json!({"patch": {"changes": []}, "model": "first", "answers": "k", "rationale": {
            "subject": "s", "constraint": "c", "rejected": "r", "confidence": "high",
            "scope_risk": "narrow", "not_tested": "n"}});
        let verification = json!({"outcome": "pass", "cases": [], "floor": [],
            "frozen": {"asset": {"kind": "script", "path": "a.sh"}}, "tokens": {"input": 0, "output": 0}});
        Step {
            research: Some(Sources::default()),
            candidate: serde_json::from_value(candidate).unwrap(),
            pass_a: pass(true, false),
            approved: true,
            drafted: true,
            cases: Some(Cases::default()),
            verification: serde_json::from_value(verification).unwrap(),
            guarded: Some(Vec::new()),
            ..Step::new(serde_json::from_value(finding).unwrap(), "main".into(), commit())
        }
    }

    #[test]
    fn a_step_is_kept_only_with_all_that_it_needs_and_no_override_saves_a_fail() {
        let outcomes = [
            Outcome::Pass,
            Outcome::StaticOnly,
            Outcome::Unverified(Unverified::NeverTriggered),
            Outcome::Fail(vec![Failure::Diverged("case".into())]),
        ];
        for (outcome, bits) in outcomes.iter().flat_map(|it| (0..512).map(move |bits| (it, bits))) {
            let [go_a, over_a, approved, accepted, guarded, go_b, over_b, noted, given_up] =
                std::array::from_fn(|bit| bits >> bit & 1 == 1);
            let mut step = Step {
                pass_a: pass(go_a, over_a),
                approved,
                accepted: accepted.then(|| "I tried it".into()),
                guarded: guarded.then(Vec::new),
                pass_b: pass(go_b, over_b),
                note: landing(noted),
                ..ready_to_freeze()
            };
            step.verification.as_mut().unwrap().outcome = outcome.clone();
            if given_up {
                step.fail("the guard is red");
            }
            let verified = match outcome {
                Outcome::Pass | Outcome::StaticOnly => true,
                Outcome::Unverified(_) => accepted,
                Outcome::Fail(_) => false,
            };
            let may_freeze = (go_a || over_a) && approved && verified && guarded && !given_up;
            assert_eq!(step.next() == Next::Freeze, may_freeze, "{step:?}");
            step.freeze = landing(true);
            assert_eq!(step.next() == Next::Revert, !may_freeze, "{step:?}");
            let may_stay = may_freeze && (go_b || over_b && noted);
            assert_eq!(step.next() == Next::Keep, may_stay, "{step:?}");
        }
    }

    #[test]
    fn a_commit_that_may_have_landed_is_looked_for_before_anything_else() {
        let mut step = Step { freeze: landing(false), ..ready_to_freeze() };
        step.abandon("stopped");
        assert_eq!(step.next(), Next::Freeze);
        (step.freeze, step.revert) = (landing(true), landing(false));
        assert_eq!(step.next(), Next::Revert);
        step.revert = landing(true);
        assert_eq!(step.next(), Next::Discard);
    }

    #[test]
    fn on_a_new_base_everything_is_run_again_and_nothing_asked_again() {
        let mut step = ready_to_freeze();
        step.move_to(commit());
        assert_eq!((step.next(), step.guarded), (Next::Verify, None));
    }
}
