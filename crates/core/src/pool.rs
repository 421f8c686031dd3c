//! A test session: its pool, the surfaces that testers have locked, and other people's domains.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Digest, Finding, FindingId, Globs, Hold, Inquiry, IssueKey, IssueLink, RepoPath, Repository,
    State, Status, Timestamp, TriageVerdict,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Pool {
    pub phase: Phase,
    pub max_agents: u32,
    /// The branch under test, where that is not the default one.
    pub base: Option<String>,
    /// Seconds between two polls.
    pub interval: u32,
    /// Only for people to read. `cutoff` is what decides.
    pub since: Timestamp,
    pub cutoff: Cutoff,
    pub team: Option<String>,
    pub project: Option<String>,
    /// With any, an issue needs one of them.
    pub labels: Vec<String>,
    pub report_to: Option<IssueLink>,
    /// The place in the log at which it was armed.
    pub began: i64,
    /// Of the line that each finding last had in a report.
    pub reported: BTreeMap<FindingId, Digest>,
    pub unsent: Vec<Bulletin>,
    /// A drain has begun, and the issues filed since the last poll are yet to be taken in.
    #[serde(default)]
    pub owes_an_intake: bool,
}

impl Pool {
    pub fn new(began: i64, since: Timestamp) -> Self {
        Self {
            phase: Phase::Armed,
            max_agents: 3,
            base: None,
            interval: 600,
            since,
            cutoff: Cutoff::default(),
            team: None,
            project: None,
            labels: Vec::new(),
            report_to: None,
            began,
            reported: BTreeMap::new(),
            unsent: Vec::new(),
            owes_an_intake: false,
        }
    }
}

/// Where a session's issues begin. It is taken from the issues that were there when the pool was
/// armed, so our own clock has no say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Cutoff {
    /// When the last of the older issues was filed, by the tracker's clock.
    second: Option<Timestamp>,
    /// The older issues of that very second. Any other of it is new.
    within_it: BTreeSet<IssueKey>,
    /// The older issues that had one of the pool's labels before it was the pool's.
    pub labelled: BTreeSet<IssueKey>,
}

impl Cutoff {
    pub fn after<'a>(older: impl Iterator<Item = (&'a IssueKey, Timestamp)> + Clone) -> Self {
        let second = older.clone().map(|(_, at)| at).max();
        let within_it = older.filter(|(_, at)| Some(*at) == second).map(|(key, _)| key.clone());
        Self { second, within_it: within_it.collect(), labelled: BTreeSet::new() }
    }

    pub fn is_older(&self, key: &IssueKey, filed_at: Timestamp) -> bool {
        Some(filed_at) < self.second || self.within_it.contains(key)
    }
}

/// A report, stored before it is posted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Bulletin {
    pub to: IssueKey,
    /// What its marker is made from.
    pub key: Digest,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    Armed,
    /// It takes nothing new, and waits for the work in flight.
    Draining,
    Drained,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SurfaceLock {
    pub surface: String,
    /// As they were configured when it was locked.
    pub paths: Globs,
    pub by: String,
    pub until: Option<Timestamp>,
}

impl SurfaceLock {
    pub fn holds_at(&self, now: Timestamp) -> bool {
        self.until.is_none_or(|until| now < until)
    }

    pub fn reason(&self) -> String {
        format!("{} has locked the surface {}", self.by, self.surface)
    }
}

impl Repository {
    /// The pool, while a test session is on.
    pub fn session(&self) -> Option<&Pool> {
        self.pool.as_ref().filter(|pool| pool.phase != Phase::Drained)
    }

    pub fn armed(&self) -> Option<&Pool> {
        self.pool.as_ref().filter(|pool| pool.phase == Phase::Armed)
    }

    pub fn lock_over<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p RepoPath>,
        now: Timestamp,
    ) -> Option<&SurfaceLock> {
        let held = || self.locks.iter().filter(|lock| lock.holds_at(now));
        paths.into_iter().find_map(|path| held().find(|lock| lock.paths.matches_in_any_case(path)))
    }

    /// The lock that a queued finding waits for. Triage touches no code, and waits for none.
    pub fn lock_on(&self, finding: &Finding, now: Timestamp) -> Option<&SurfaceLock> {
        if self.locks.is_empty() || finding.awaits_triage() {
            return None;
        }
        let by_label = |inquiry: &Inquiry| {
            self.locks.iter().find(|lock| lock.holds_at(now) && inquiry.has_label(&lock.surface))
        };
        self.lock_over(&finding.paths_at_stake(), now)
            .or_else(|| by_label(finding.inquiry.as_ref()?))
    }
}

impl Finding {
    pub fn awaits_triage(&self) -> bool {
        self.check.is_none() && self.inquiry.as_ref().is_some_and(|inquiry| inquiry.needs_triage())
    }

    /// What rules, agents and rulings together have made of its story so far.
    pub fn triage_verdict(&self) -> Option<&'static str> {
        let inquiry = self.inquiry.as_ref()?;
        match (&self.status, inquiry.triage.as_ref().map(|it| &it.verdict)) {
            (Status::Held { hold: Hold::ForAPerson { .. } | Hold::Sensitive { .. } }, _) => {
                Some("HOLD")
            }
            (Status::Duplicate { .. } | Status::Reported { .. }, _) => Some("DUP"),
            (Status::Declined { .. } | Status::Refused { .. } | Status::Obsolete { .. }, _) => None,
            (_, Some(verdict @ TriageVerdict::AutoFix { .. })) => Some(verdict.name()),
            _ => (!inquiry.needs_triage()).then(|| TriageVerdict::Investigate.name()),
        }
    }

    /// Whether new words would start it afresh. `carrier` is the finding that does its work.
    pub fn can_be_retold(&self, carrier: &Self) -> bool {
        use State::*;
        let is_fixed = |it: &Self| {
            matches!(it.state(), Proposed | Landed) || (it.state() == Working && it.proof.is_some())
        };
        matches!(self.state(), New | Queued | Working | Held | Bounced | Refused | Duplicate)
            && !is_fixed(carrier)
    }

    /// The files that its fix would touch, as far as is known.
    pub fn paths_at_stake(&self) -> Vec<RepoPath> {
        let mut paths: Vec<_> = match (&self.location, &self.inquiry) {
            (Some(location), _) => vec![location.path.clone()],
            (None, inquiry) => inquiry.iter().flat_map(|it| it.paths_named()).collect(),
        };
        let patches = self.status.approved_patch().into_iter().chain(&self.test);
        paths.extend(patches.flat_map(|patch| patch.paths().cloned()));
        paths
    }
}

/// Work that someone else has in hand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workstream {
    pub name: String,
    pub owner: String,
    pub paths: Globs,
    pub labels: Vec<String>,
    pub words: Vec<String>,
}

impl Workstream {
    /// What puts a story, whose fix would touch `paths`, in its domain.
    pub fn claim_on(&self, inquiry: &Inquiry, paths: &[RepoPath]) -> Option<String> {
        let spaced = |text: &str| {
            let lower = text.to_lowercase();
            let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            format!(" {} ", words.collect::<Vec<_>>().join(" "))
        };
        let is_said = |word: &&String| {
            !spaced(word).trim().is_empty()
                && inquiry.story.parts().any(|part| spaced(part).contains(&spaced(word)))
        };
        let label = self.labels.iter().find(|label| inquiry.has_label(label));
        let path = paths.iter().find(|path| self.paths.matches_in_any_case(path));
        (label.map(|label| format!("it is labelled {label}")))
            .or_else(|| path.map(|path| format!("it concerns {path}")))
            .or_else(|| self.words.iter().find(is_said).map(|word| format!("it speaks of {word}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Story;

    #[test]
    fn an_issue_of_the_same_second_is_new_unless_it_was_there() {
        let [a, b, c] = ["1", "2", "3"].map(|key| IssueKey(key.into()));
        let cutoff = Cutoff::after([(&a, Timestamp(5)), (&b, Timestamp(9))].into_iter());
        let is_older = |(key, at)| cutoff.is_older(key, Timestamp(at));
        assert_eq!([(&a, 5), (&b, 9), (&c, 9), (&c, 10)].map(is_older), [true, true, false, false]);
        assert!(!Cutoff::default().is_older(&a, Timestamp(0)));
    }

    #[test]
    fn a_domain_is_known_by_label_path_or_whole_words_in_any_case() {
        let workstream = Workstream {
            name: "search".into(),
            owner: "the search team".into(),
            paths: Globs::new(vec!["src/search".into()]).unwrap(),
            labels: vec!["area/search".into()],
            words: vec!["Search box".into(), " ".into()],
        };
        let claim = |body: &str, label: &str| {
            let story = Story { body: body.into(), ..Story::default() };
            let inquiry = Inquiry::new(story, vec![label.into()]);
            workstream.claim_on(&inquiry, &inquiry.paths_named().collect::<Vec<_>>())
        };
        assert_eq!(claim("", "Area/Search").unwrap(), "it is labelled area/search");
        assert_eq!(claim("See `./src/search/a.js:3`.", "").unwrap(), "it concerns src/search/a.js");
        assert_eq!(claim("The SEARCH-box\r\nhangs", "").unwrap(), "it speaks of Search box");
        assert_eq!(claim("The research boxes in src/searching.js", "search"), None);
    }
}
