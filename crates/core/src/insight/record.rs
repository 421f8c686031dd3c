//! An insight, and what has become of it for each developer.

use std::collections::BTreeSet;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Decision, Developer, Observation, Opinion, Reaction, Signal, Why};
use crate::{FindingId, InsightId, RepoId, Timestamp};

const IGNORED_AFTER_SECONDS: i64 = 7 * 24 * 3600;

/// Who saw it last. Only they can tell that it no longer holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Witness {
    /// A signal, a patrol or a plug-in.
    pub source: String,
    /// Clones differ in their branches.
    pub clone: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Insight {
    pub id: InsightId,
    pub repo: RepoId,
    /// As it was last seen.
    pub seen: Observation,
    pub witness: Witness,
    pub noticed_at: Timestamp,
    /// How many pieces of evidence it had then.
    pub first_evidence: usize,
    pub withdrawn_at: Option<Timestamp>,
    /// It was withdrawn because its source was turned off, and so may never have been mended.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unwatched: bool,
    pub finding: Option<FindingId>,
    /// Whether the webhook has had it, which is once for all developers.
    pub posted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opinion: Option<Opinion>,
}

impl Insight {
    pub fn current_opinion(&self) -> Option<&Opinion> {
        self.opinion.as_ref().filter(|it| it.is_about(&self.seen))
    }

    /// Whether to see this now is news, and not the same insight coming and going. These two take a
    /// new commit to come back, and must not be missed.
    pub fn is_a_relapse(&self, seen: &Observation, now: Timestamp) -> bool {
        (seen.is_critical_advisory() || seen.signal == Signal::Guard)
            && !self.is_unwatched
            && self.withdrawn_at.is_some_and(|at| at <= now.a_day_before())
    }
}

/// Each says an insight to a developer once.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Outlet {
    Terminal,
    Hook,
    Pull,
    Webhook,
}

/// One insight for one developer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Notice {
    pub insight: InsightId,
    pub developer: Developer,
    pub decision: Decision,
    /// What the policy would have done had it learned nothing.
    pub frozen: Action,
    /// When either action last changed.
    pub decided_at: Timestamp,
    /// Whether the developer had given any feedback by then.
    pub after_feedback: bool,
    pub told: BTreeSet<Outlet>,
    pub first_told_at: Option<Timestamp>,
    pub reaction: Option<(Reaction, Timestamp)>,
    pub snoozed_until: Option<Timestamp>,
    /// Why one that was raised is silent for now. The decision stands, for the budget and the metrics.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lapsed: Option<Why>,
}

impl Notice {
    pub fn reaction(&self) -> Option<Reaction> {
        self.reaction.map(|(reaction, _)| reaction)
    }

    /// When it took its share of the daily budget. From then on the decision stands.
    pub fn raised_at(&self) -> Option<Timestamp> {
        self.decision.action.interrupts().then_some(self.decided_at)
    }

    /// What holds for the developer now, and why.
    pub fn outcome(&self) -> (Action, Why) {
        self.lapsed.map_or((self.decision.action, self.decision.why), |why| (Action::Silent, why))
    }

    /// Lets one that was raised lapse, for as long as a later decision finds its grounds gone.
    pub fn reconsider(&mut self, later: &Decision, now: Timestamp) {
        let has_eased = self.decision.conditions.costly_soon && !later.conditions.costly_soon;
        let lapsed = match later.why {
            Why::CriticalAdvisory => None,
            Why::NeverTopic | Why::BelowThreshold | Why::Unsure | Why::NoNextStep => {
                Some(later.why)
            }
            Why::NotTheirs => has_eased.then_some(Why::NotTheirs),
            _ => has_eased.then_some(Why::NotCostlySoon),
        };
        // They cannot have ignored what was not in their list.
        if self.lapsed.is_some() && lapsed.is_none() {
            self.first_told_at = self.first_told_at.and(Some(now));
        }
        self.lapsed = lapsed;
    }

    pub fn is_dismissed(&self) -> bool {
        self.reaction().is_some_and(Reaction::dismisses)
    }

    /// Whether it belongs in the developer's list.
    pub fn is_current(&self, now: Timestamp) -> bool {
        self.outcome().0 >= Action::Draft
            && !self.is_dismissed()
            && self.snoozed_until.is_none_or(|until| now >= until)
    }

    /// From when this outlet may say it, if it is still to. Whoever has rated it has heard it.
    pub fn due(&self, outlet: Outlet) -> Option<Timestamp> {
        let is_heard = self.reaction().is_some_and(|it| it != Reaction::Later);
        let is_to_be_said =
            self.outcome().0.interrupts() && !is_heard && !self.told.contains(&outlet);
        is_to_be_said.then(|| self.snoozed_until.unwrap_or(Timestamp(0)))
    }

    pub fn is_due(&self, outlet: Outlet, now: Timestamp) -> bool {
        self.due(outlet).is_some_and(|from| now >= from)
    }

    pub fn tell(&mut self, outlet: Outlet, now: Timestamp) {
        self.told.insert(outlet);
        self.first_told_at.get_or_insert(now);
    }

    /// The one repeat that is asked for. Outlets that others read do not repeat it.
    pub fn snooze(&mut self, until: Timestamp) {
        self.told.retain(|outlet| matches!(outlet, Outlet::Pull | Outlet::Webhook));
        (self.snoozed_until, self.first_told_at) = (Some(until), None);
    }

    /// What the developer's conduct says, if that is news. It never replaces a rating.
    pub fn inferred(&self, insight: &Insight, now: Timestamp) -> Option<Reaction> {
        let told_at = self.first_told_at?;
        let is_open = matches!(self.reaction(), None | Some(Reaction::Later));
        match insight.withdrawn_at {
            Some(_) if is_open || self.reaction() == Some(Reaction::Ignored) => {
                Some(Reaction::ActedOn)
            }
            None if is_open
                && self.lapsed.is_none()
                && now.0 - told_at.0 >= IGNORED_AFTER_SECONDS =>
            {
                Some(Reaction::Ignored)
            }
            _ => None,
        }
    }
}
