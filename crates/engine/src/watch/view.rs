//! An insight as one developer sees it.

use driveby_core::insight::{
    Action, Evidence, Grounds, Insight, Notice, Observation, Reaction, Severity, Signal,
};
use driveby_core::{FindingId, InsightId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_fit_for_an_agent;
use crate::Caller;
use crate::ledger::now;
use crate::time::rfc3339;

const WITHHELD: &str = "This is for a person to read; tell them that it is there";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct InsightView {
    pub id: InsightId,
    pub signal: Signal,
    pub action: Action,
    pub message: String,
    pub question: Option<String>,
    pub next_step: Option<String>,
    pub severity: Severity,
    pub evidence: Grounds,
    /// Why the policy chose this action.
    pub reason: String,
    pub feedback: Option<Reaction>,
    pub finding: Option<FindingId>,
    pub noticed_at: String,
    pub snoozed_until: Option<String>,
    pub withdrawn_at: Option<String>,
}

impl InsightView {
    pub(crate) fn of(insight: &Insight, notice: &Notice, caller: &Caller) -> Self {
        let mut seen = insight.seen.clone();
        if caller.in_agent_session && !is_fit_for_an_agent(&seen) {
            let evidence = Grounds::new([Evidence::Log { excerpt: "withheld".into() }]);
            seen.evidence = evidence.expect("the excerpt is not blank");
            (seen.message, seen.next_step) = (WITHHELD.into(), None);
            seen.question = Some(WITHHELD.into());
        }
        let (action, why) = notice.outcome();
        Self {
            id: insight.id,
            action,
            question: question(&seen, notice).map(Into::into),
            signal: seen.signal,
            message: seen.message,
            next_step: seen.next_step,
            severity: seen.severity,
            evidence: seen.evidence,
            reason: why.to_string(),
            feedback: notice.reaction(),
            finding: insight.finding,
            noticed_at: rfc3339(insight.noticed_at),
            snoozed_until: notice.snoozed_until.filter(|until| *until >= now()).map(rfc3339),
            withdrawn_at: insight.withdrawn_at.map(rfc3339),
        }
    }
}

/// What is asked of the developer, until they have answered.
pub(crate) fn question<'a>(seen: &'a Observation, notice: &Notice) -> Option<&'a str> {
    let is_answered = matches!(notice.reaction(), Some(Reaction::Yes | Reaction::No));
    (notice.outcome().0 == Action::Question && !is_answered)
        .then(|| seen.question.as_deref().unwrap_or("Should driveby fix it?"))
}

/// Its evidence in a few words each. The same line on two branches is told apart.
pub(crate) fn citations(seen: &Observation) -> impl Iterator<Item = String> {
    seen.evidence.iter().map(|piece| match piece {
        Evidence::Line { branch: Some(branch), .. } => format!("{piece} on {branch}"),
        _ => piece.to_string(),
    })
}
