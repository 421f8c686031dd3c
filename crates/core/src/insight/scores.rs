//! How much an observation is worth to one developer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::context::mentions;
use super::{
    Confidence, Context, Developer, Evidence, Observation, Reaction, Scrutiny, Severity, Signal,
};

const TRUSTED_PRIOR: f64 = 0.95;

const OWN_WORK: f64 = 1.0;
const NEARBY: f64 = 0.8;
/// What is on the default branch is everybody's.
pub(super) const SHARED: f64 = 0.5;
const ELSEWHERE: f64 = 0.3;

/// Each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scores {
    pub relevance: f64,
    pub severity: f64,
    pub confidence: f64,
    pub actionability: f64,
    /// The geometric mean of the four above.
    pub worth: f64,
    pub welcome: f64,
}

impl Scores {
    pub(super) fn of(seen: &Observation, confidence: Confidence, reader: &Reader<'_>) -> Self {
        let relevance = reader.relevance(seen);
        let severity = match seen.severity {
            Severity::Info => 0.15,
            Severity::Low => 0.3,
            Severity::Medium => 0.55,
            Severity::High => 0.8,
            Severity::Critical => 1.0,
        };
        let confidence = match confidence {
            Confidence::Guess => 0.1,
            Confidence::Possible => 0.45,
            Confidence::Likely => 0.75,
            Confidence::Certain => 1.0,
        };
        let actionability = match () {
            () if seen.is_fixable() => 1.0,
            () if seen.has_next_step() => 0.8,
            () if seen.question.is_some() => 0.6,
            () => 0.3,
        };
        let worth = rounded(f64::powf(relevance * severity * confidence * actionability, 0.25));
        let welcome = reader.context.welcome(&seen.signal, reader.reactions);
        Self { relevance, severity, confidence, actionability, worth, welcome }
    }

    /// The order in which insights get their turn.
    pub fn priority(&self) -> f64 {
        self.worth * self.welcome
    }
}

/// To three places, which also lets it be stored and read back unchanged.
pub(super) fn rounded(score: f64) -> f64 {
    (score * 1000.0).round() / 1000.0
}

impl Context {
    /// How likely the signal is to be welcome, after these reactions to it, oldest first.
    pub fn welcome(&self, signal: &Signal, reactions: &[Reaction]) -> f64 {
        let is_trusted = self.preferences.trusted.contains(signal);
        let prior = if is_trusted { TRUSTED_PRIOR } else { signal.prior() };
        rounded(super::learning::welcome(prior, reactions))
    }
}

/// A developer, as they stand towards one observation.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    pub developer: &'a Developer,
    pub context: &'a Context,
    /// To its signal, oldest first.
    pub reactions: &'a [Reaction],
    pub has_dismissed_it: bool,
    pub has_budget_left: bool,
    /// They did not ask, and whoever caused it may still be about to mend it.
    pub is_too_soon: bool,
    /// What needs no reading by the sceptic counts as upheld.
    pub scrutiny: Scrutiny,
}

impl<'a> Reader<'a> {
    /// One who has asked, and has neither given feedback nor spent their budget.
    pub fn fresh(developer: &'a Developer, context: &'a Context) -> Self {
        Self {
            developer,
            context,
            reactions: &[],
            has_dismissed_it: false,
            has_budget_left: true,
            is_too_soon: false,
            scrutiny: Scrutiny::Upheld,
        }
    }

    fn wrote(&self, seen: &Observation) -> bool {
        let mut authors = seen.concerns.authors.iter().map(|name| Developer::from(name.as_str()));
        authors.any(|author| author == *self.developer || self.context.aliases.contains(&author))
    }

    /// Whether all that it cites is in a change that they have just made.
    pub(super) fn has_in_view(&self, seen: &Observation) -> bool {
        let mut cited = seen.evidence.iter().filter_map(Evidence::path).peekable();
        self.wrote(seen)
            && cited.peek().is_some()
            && cited.all(|path| seen.concerns.in_view.contains(path))
    }

    fn relevance(&self, seen: &Observation) -> f64 {
        let (Context { focus, preferences, project, .. }, concerns) =
            (self.context, &seen.concerns);
        let is_own_work = self.wrote(seen)
            || concerns.branches.iter().any(|branch| focus.branches.contains(branch))
            || concerns.pulls.iter().any(|pull| focus.pulls.contains(pull))
            || focus.issues.iter().any(|issue| mentions(&seen.message, issue))
            || preferences.always.cover(seen);
        let is_watched = |name: &String| {
            project.dependencies.iter().any(|watched| watched.eq_ignore_ascii_case(name))
        };
        let is_nearby = concerns.dependencies.iter().any(is_watched)
            || seen.paths().any(|path| {
                focus.files.contains(path)
                    || project.risks.matches_in_any_case(path)
                    || project.invariants.iter().any(|it| it.paths.matches_in_any_case(path))
            });
        let is_known_to_flake = matches!(seen.signal, Signal::FlakyTest | Signal::Guard)
            && seen.paths().any(|path| project.flaky.matches_in_any_case(path));
        let cites_the_default_branch = seen.signal != Signal::Conflict
            && seen.evidence.iter().any(|it| matches!(it, Evidence::Line { branch: None, .. }));
        let is_about_others = !concerns.branches.is_empty() && !cites_the_default_branch;
        match () {
            () if is_own_work => OWN_WORK,
            () if is_known_to_flake || is_about_others => ELSEWHERE,
            () if is_nearby => NEARBY,
            () => SHARED,
        }
    }
}
