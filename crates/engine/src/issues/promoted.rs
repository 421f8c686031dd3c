//! The issue of a promoted cluster. It is for people as much as for the fixer, so it stays open
//! until the trouble is over or a person says no.

use driveby_core::{
    Cause, Filed, Filing, Finding, Glance, Stage, State, Status, Step, Timestamp, Topic, Unvetted,
};
use driveby_forge::{Issue, IssueState, Post, Resolution, quote};
use driveby_store::{Stored, Transaction};

use super::desk::{Desk, Sight};
use super::glance::members;
use super::words::{self, Entry, block};
use crate::Result;
use crate::gossip::{closed_as_done, hold_for, is_a_draft};
use crate::ledger::{advance, carrier};
use crate::link::Thread;
use crate::provenance::publishable;
use crate::time::rfc3339;

const TO_FILE: [State; 4] = [State::Queued, State::Working, State::Held, State::Proposed];
/// Where a tracker keeps no reason for closing, these say that it was a no.
const REFUSALS: [&str; 5] = ["wontfix", "notplanned", "invalid", "duplicate", "declined"];

fn is_closed_as_done(sight: &Sight) -> bool {
    let is_refused = |Issue { labels, .. }: &Issue| {
        labels.iter().any(|label| {
            let letters = label.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
            REFUSALS.iter().any(|refusal| letters.ends_with(refusal))
        })
    };
    let Sight::Seen(issue) = sight else { return false };
    match issue.state {
        IssueState::Closed(Some(resolution)) => resolution == Resolution::Done,
        IssueState::Closed(None) => !is_refused(issue),
        IssueState::Open => false,
    }
}

impl Desk<'_> {
    /// Stores the intent to file each promoted finding that may be published.
    pub(super) fn intend_the_promoted(&self) -> Result<()> {
        let filings = self.store.unfinished_filings(self.repo)?;
        let mut unfiled = self.store.findings_from_gossip(self.repo, &TO_FILE)?;
        unfiled.retain(|it| {
            it.issue.is_none()
                && !is_a_draft(it)
                && !filings.iter().any(|filing| filing.members.contains(&it.id))
        });
        let is_public = !unfiled.is_empty() && self.link.has_a_public_tracker()?;
        for finding in unfiled {
            let publicity = Cause::Draft(Unvetted::PublicTracker);
            let is_vetted = finding.inquiry.iter().any(|it| it.waived.contains(&publicity));
            let hold = hold_for(&[Unvetted::PublicTracker]).filter(|_| is_public && !is_vetted);
            match hold {
                Some(hold) if finding.state() == State::Queued => {
                    let step = Step::Hold { hold, output: None };
                    self.store.write(|store| advance(store, &finding, step).map(drop))?;
                }
                Some(_) => {}
                None => self.store.write(|store| self.intend_one(store, &finding))?,
            }
        }
        Ok(())
    }

    fn intend_one(&self, store: &Transaction<'_>, finding: &Stored<Finding>) -> Result<()> {
        let stage = if finding.glance == Glance::Given { Stage::Cleared } else { Stage::Waiting };
        self.store_intent(store, Topic::Gossip, &[&finding.record], stage)?;
        advance(store, finding, Step::File(None)).map(drop)
    }

    /// Says whether a person has closed it as done, or the issue that it was found to repeat.
    pub(super) fn note_if_done(
        &self,
        filing: &Filing,
        filed: &Filed,
        sight: &Sight,
    ) -> Result<bool> {
        let Some(own) = members(self.store, filing)?.pop() else { return Ok(false) };
        let carrier = carrier(self.store, own.id)?;
        let key = match &carrier.status {
            // A person's no stands, whoever has closed the issue since: we may have, before a crash.
            Status::Declined { .. } if carrier.id == own.id => return Ok(false),
            _ if is_closed_as_done(sight) => &filed.link.key,
            Status::Reported { issue } if is_closed_as_done(&self.look_at(&issue.key)?) => {
                &issue.key
            }
            _ => return Ok(false),
        };
        // Our own fix says more exactly which checkouts have it.
        if carrier.state() != State::Landed && !self.is_about_to_land(&carrier)? {
            self.store.write(|store| {
                closed_as_done(store, own.id, self.repo, self.project.head())?;
                let why = format!("issue {key} was closed as done");
                match own.state().is_unfinished() || matches!(own.status, Status::Reported { .. }) {
                    true => advance(store, &own, Step::Supersede { why }).map(drop),
                    false => Ok(()),
                }
            })?;
        }
        Ok(*key == filed.link.key)
    }

    /// How to close it, if the time has come.
    pub(super) fn ending_of_the_promoted(&self, filing: &Filing) -> Result<Option<Resolution>> {
        let Some(own) = members(self.store, filing)?.pop() else { return Ok(None) };
        let has_a_cluster = self.store.cluster_behind(own.id)?.is_some();
        Ok(match carrier(self.store, own.id)?.state() {
            State::Landed | State::Reverted => Some(Resolution::Done),
            State::Obsolete if has_a_cluster => Some(Resolution::Done),
            State::Obsolete | State::Declined => Some(Resolution::NotPlanned),
            _ => None,
        })
    }

    /// One comment for each regression, on the issue that was thought to be done.
    pub(super) fn tell_of_regressions(&self) -> Result<()> {
        for cluster in self.store.clusters()?.iter().filter(|it| !it.muted) {
            let Some(resolution) = cluster.resolutions.last() else { continue };
            let Some(regression) = &resolution.regression else { continue };
            let finding = crate::ledger::finding(self.store, resolution.finding)?;
            let Some(issue) = finding.issue.as_ref().filter(|_| finding.repo == self.repo) else {
                continue;
            };
            let parts = [issue.key.0.clone(), resolution.at.0.to_string()];
            let marker = self.link.marker("regression", parts.iter().map(String::as_str));
            if self.store.was_delivered(marker.as_str())? {
                continue;
            }
            let what = match regression.line {
                Some(_) => "Agents have met this again since it was fixed",
                None => "The fix for this was reverted",
            };
            let text = format!(
                "{what} ({}). `driveby clusters promote {}` gives it a new finding.",
                rfc3339(regression.at),
                cluster.id
            );
            let is_over = !self.look_at(&issue.key)?.is_seen()
                || self.link.say_once(Thread::Issue(&issue.key), &marker, &text)?.is_some();
            if is_over {
                self.store.write(|store| store.is_first_delivery(marker.as_str()))?;
            }
        }
        Ok(())
    }
}

/// `due` is when the wait for a glance ends, unless it is over.
pub(super) fn post(Entry { finding, pull }: &Entry, due: Option<Timestamp>) -> Post {
    let story = finding.inquiry.as_ref().map(|it| it.story.clone()).unwrap_or_default();
    let (id, progress) = (finding.id, words::progress(finding, pull.as_deref()));
    let mut parts = vec![
        format!("Agents ran into this. driveby has it as {id}. It {progress}."),
        block(&super::story_words::wrapped(&story.body), "text"),
        "**What they said**".into(),
        block(&story.replies.join("\n"), "text"),
    ];
    if let Some(due) = due.filter(|_| finding.state() == State::Queued) {
        let due = rfc3339(due);
        parts.push(format!("driveby starts on it at {due}, or after `driveby release {id}`."));
    }
    parts.push(format!(
        "Closing this issue says that the trouble is over. To say no instead, close it as not \
         planned or with the label `wontfix`, or run `driveby dismiss {id}`."
    ));
    Post { title: quote::title(&publishable(&finding.claim)), body: parts.join("\n\n") }
}
