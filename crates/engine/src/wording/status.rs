//! The gate's and the reviewer's verdicts as commit statuses.

use driveby_core::{AgentRun, Class, Verdict};
use driveby_forge::{CommitStatus, quote};

use crate::provenance::publishable;

const OUR_PREFIX: &str = "driveby/";
const GATE: &str = "driveby/gate";
const REVIEW: &str = "driveby/review";

/// Our own statuses say nothing that we did not know.
pub(crate) fn is_our_check(name: &str) -> bool {
    name.to_lowercase().starts_with(OUR_PREFIX)
}

pub(super) fn meaning(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Inert => "it changes nothing that runs",
        Verdict::Review => "a person should read it",
        Verdict::Sensitive => "a person has released this very patch",
        Verdict::Refuse => "it must not be merged",
    }
}

pub(super) fn gate(verdict: Verdict, class: Class) -> CommitStatus {
    let summary = format!("{verdict} ({class}): {}", meaning(verdict));
    CommitStatus { name: GATE.into(), is_green: verdict != Verdict::Refuse, summary }
}

/// `reviews` has one for each fix. Without all of them the status is not green, since a branch
/// that requires it would take that for a review.
pub(super) fn review(reviews: &[Option<AgentRun>]) -> CommitStatus {
    let go = reviews.first().and_then(Option::as_ref).filter(|_| !reviews.contains(&None));
    let summary = match go {
        None => "unreviewed: no reviewer has read it".into(),
        Some(AgentRun { model, harness, .. }) => {
            let model = model.as_ref().map(|it| format!("{it} through ")).unwrap_or_default();
            quote::title(&publishable(&format!("GO from {model}{harness}")))
        }
    };
    CommitStatus { name: REVIEW.into(), is_green: go.is_some(), summary }
}

#[cfg(test)]
mod tests {
    use driveby_core::{Digest, Role, Tokens};

    use super::*;

    fn go(model: &str) -> Option<AgentRun> {
        Some(AgentRun {
            role: Role::Reviewer,
            harness: "codex".into(),
            harness_version: None,
            model: Some(model.into()),
            prompt_digest: Digest::of(b""),
            tokens: Tokens::default(),
        })
    }

    #[test]
    fn a_review_is_claimed_only_if_every_fix_had_one() {
        for reviews in [&[][..], &[None], &[go("m"), None]] {
            let status = review(reviews);
            assert!(!status.is_green && status.summary.starts_with("unreviewed"), "{status:?}");
        }
        let status = review(&[go("/home/ann/m.gguf")]);
        assert_eq!(
            (status.is_green, &*status.summary),
            (true, "GO from (local path) through codex")
        );
        assert!(review(&[go(&"m ".repeat(200))]).summary.chars().count() <= 140);
    }
}
