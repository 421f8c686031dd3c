//! What the checks on one commit amount to. No checks is not green.

use driveby_forge::{CheckResult, CheckState};

use crate::wording::is_our_check;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Ci {
    /// Required or not.
    pub red: Vec<CheckResult>,
    /// Required names that have no result at all.
    missing: Vec<String>,
    /// Required checks that have not finished.
    pending: Vec<String>,
    awaits_approval: bool,
    has_results: bool,
    requires_another: bool,
    /// A required check that is not ours has run and passed.
    vouched: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Silence {
    AwaitsApproval,
    /// These are required, and only others have reported.
    Missing(Vec<String>),
    /// These are required, and nothing has reported.
    NoRunner(Vec<String>),
    NoneAtAll,
}

/// Gitea takes a required name for a glob, and GitHub takes it as it stands.
fn matches(required: &str, name: &str) -> bool {
    let as_glob =
        || globset::Glob::new(required).is_ok_and(|it| it.compile_matcher().is_match(name));
    required == name || (required.contains(['*', '?', '{']) && as_glob())
}

impl Ci {
    pub(super) fn of(results: &[CheckResult], required: &[String]) -> Self {
        let others: Vec<_> = results.iter().filter(|check| !is_our_check(&check.name)).collect();
        let mut ci = Self {
            red: others
                .iter()
                .filter(|it| it.state == CheckState::Red)
                .map(|it| (*it).clone())
                .collect(),
            awaits_approval: others.iter().any(|check| check.state == CheckState::AwaitsApproval),
            has_results: !others.is_empty(),
            ..Self::default()
        };
        for name in required.iter().filter(|name| !is_our_check(name)) {
            ci.requires_another = true;
            let matching: Vec<_> = others.iter().filter(|it| matches(name, &it.name)).collect();
            if matching.is_empty() {
                ci.missing.push(name.clone());
            }
            for check in matching {
                match check.state {
                    CheckState::Green => ci.vouched = true,
                    CheckState::Excused | CheckState::Red => {}
                    CheckState::Pending | CheckState::AwaitsApproval => {
                        ci.pending.push(check.name.clone())
                    }
                }
            }
        }
        ci
    }

    pub(super) fn silence(&self) -> Option<Silence> {
        match (self.missing.is_empty(), self.has_results) {
            _ if self.awaits_approval => Some(Silence::AwaitsApproval),
            (false, true) => Some(Silence::Missing(self.missing.clone())),
            (false, false) => Some(Silence::NoRunner(self.missing.clone())),
            (true, false) => Some(Silence::NoneAtAll),
            (true, true) => None,
        }
    }

    /// Why these checks are not enough to land on.
    pub(super) fn shortfall(&self) -> Option<String> {
        let unfinished = self.missing.iter().chain(&self.pending).next();
        Some(match (self.red.first(), unfinished) {
            (Some(red), _) => format!("the check {} is red", red.name),
            _ if !self.requires_another => "its target requires no check but driveby's own".into(),
            (_, Some(name)) => format!("the check {name} has not passed yet"),
            _ if !self.vouched => "every required check was skipped".into(),
            _ => return None,
        })
    }
}

impl Silence {
    pub(super) fn likely_cause(&self, from_a_fork: bool, in_actions: bool) -> &'static str {
        match self {
            Self::AwaitsApproval => "a maintainer has to approve its workflow runs",
            Self::Missing(_) => {
                "other checks ran, so a path filter probably skips these, or they were renamed"
            }
            _ if in_actions => {
                "a pull request that is opened with a workflow's own token starts no workflow, so \
                 give driveby an App or a token of its own"
            }
            _ if from_a_fork => "CI may not run for forks, or not without a maintainer's approval",
            _ => {
                "no runner may be online, or CI's branch or path filters may leave this branch out"
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use CheckState::*;

    use super::*;

    fn ci(results: &[(&str, CheckState)], required: &[&str]) -> Ci {
        let result = |(name, state): &(&str, _)| CheckResult {
            name: (*name).into(),
            state: *state,
            summary: String::new(),
            url: None,
            was_cancelled: false,
        };
        let required: Vec<_> = required.iter().map(ToString::to_string).collect();
        Ci::of(&results.iter().map(result).collect::<Vec<_>>(), &required)
    }

    #[test]
    fn only_a_required_check_that_is_not_ours_and_has_passed_is_enough() {
        let ours = ("driveby/gate", Green);
        for (results, required) in [
            (&[("ci", Green)][..], &["ci"][..]),
            (
                &[ours, ("ci", Green), ("docs", Excused), ("slow", Pending)],
                &["ci", "docs", "driveby/gate"],
            ),
            (&[ours, ("ci / test (linux)", Green)], &["ci / *"]),
            (&[("test [a]", Green)], &["test [a]"]),
        ] {
            assert_eq!(ci(results, required).shortfall(), None, "{results:?}");
        }
        for (results, required, words) in [
            (&[][..], &["ci"][..], "ci has not passed"),
            (&[("ci", Green)], &[], "requires no check"),
            (&[ours], &["Driveby/gate"], "requires no check"),
            (&[ours], &["*"], "has not passed"),
            (&[("ci", Excused), ("other", Green)], &["ci"], "skipped"),
            (&[("ci", Green), ("optional", Red)], &["ci"], "optional is red"),
            (&[("ci/a", Green), ("ci/b", Pending)], &["ci/*"], "ci/b has not passed"),
        ] {
            assert!(ci(results, required).shortfall().unwrap().contains(words), "{results:?}");
        }
    }

    #[test]
    fn silence_is_told_apart_by_its_cause() {
        assert_eq!(ci(&[("ci", Pending)], &["ci"]).silence(), None);
        assert_eq!(ci(&[("driveby/gate", Green)], &[]).silence(), Some(Silence::NoneAtAll));
        assert_eq!(ci(&[], &["ci"]).silence(), Some(Silence::NoRunner(vec!["ci".into()])));
        assert_eq!(
            ci(&[("a", Green)], &["ci"]).silence(),
            Some(Silence::Missing(vec!["ci".into()]))
        );
        assert_eq!(ci(&[("ci", AwaitsApproval)], &["ci"]).silence(), Some(Silence::AwaitsApproval));
        assert!(Silence::NoneAtAll.likely_cause(false, true).contains("workflow's own token"));
    }
}
