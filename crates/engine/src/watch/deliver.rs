//! The outlets that push: a comment on a pull request, and the webhook.

use driveby_core::InsightId;
use driveby_core::insight::{Developer, Insight, Notice, Observation, Outlet};
use driveby_forge::quote::inline;
use driveby_forge::{Secret, WebhookError, post_to_webhook};

use super::telling::current;
use super::view::{citations, question};
use super::{Person, Round};
use crate::link::{Link, Thread};
use crate::time::DAY;
use crate::{Code, Error, Result};

/// A webhook that is new, or has been down, does not get what was raised longer ago.
const WEBHOOK_BACKLOG_SECONDS: i64 = 7 * DAY;
const MOST_CITED: usize = 5;

impl Round<'_> {
    pub(super) fn deliver(&mut self, audience: &[Person]) -> Result<()> {
        if let Some(link) = &self.scene.link {
            for author in audience.iter().filter(|person| !person.pulls.is_empty()) {
                let commented = self.comment_for(link, author);
                self.survive("commenting", commented);
            }
        }
        let posted = self.post(audience);
        self.survive("posting", posted);
        Ok(())
    }

    fn due(&self, developer: &Developer, outlet: Outlet) -> Result<Vec<(Insight, Notice)>> {
        let mut due = current(self.store, self.repo.id, developer, self.now)?;
        due.retain(|(it, notice)| notice.is_due(outlet, self.now) && self.is_as_it_was_left(it));
        Ok(due)
    }

    fn comment_for(&self, link: &Link<'_>, author: &Person) -> Result<()> {
        for (Insight { id, seen, .. }, notice) in self.due(&author.developer, Outlet::Pull)? {
            let Some(pull) = author.pull_for(&seen).filter(|_| self.is_public(&seen)) else {
                continue;
            };
            // By its key and not its id, so that a store that is lost repeats nothing.
            let marker = link.marker("insight", [&*seen.signal.to_string(), &seen.key]);
            let text = comment(&seen, &notice);
            if link.say_once(Thread::Pull(pull.number), &marker, &text)?.is_some() {
                self.note_told(id, &author.developer, Outlet::Pull)?;
            }
        }
        Ok(())
    }

    /// A branch that is only in somebody's clone is not for the forge to hear of.
    fn is_public(&self, seen: &Observation) -> bool {
        let is_a_pull = |name: &String| {
            let published = self.scene.other_branches.iter().find(|it| it.name == *name);
            let local = self.scene.local_branches.iter().find(|it| it.name == *name);
            published.is_some_and(|published| {
                let repo = self.scene.project.repo();
                local.is_none_or(|it| repo.is_ancestor(&it.head, &published.head).unwrap_or(false))
            })
        };
        seen.concerns.branches.iter().all(is_a_pull)
    }

    fn post(&self, audience: &[Person]) -> Result<()> {
        let mut due = Vec::new();
        for person in audience.iter().filter(|person| person.watches) {
            due.extend(self.due(&person.developer, Outlet::Webhook)?);
        }
        due.retain(|(insight, notice)| {
            !insight.posted && self.now.0 - notice.decided_at.0 < WEBHOOK_BACKLOG_SECONDS
        });
        due.sort_by_key(|(insight, _)| insight.id);
        due.dedup_by_key(|(insight, _)| insight.id);
        if due.is_empty() {
            return Ok(());
        }
        let Some(url) = self.config.webhook()? else { return Ok(()) };
        for (insight, notice) in due {
            let what = format!("post {} to the webhook", insight.id);
            self.engine.write_outside(&what, || self.post_one(&url, &insight, &notice))?;
        }
        Ok(())
    }

    /// A webhook cannot be asked what it has had. So a message counts as posted from just before it
    /// is sent, unless it is then known not to have arrived.
    fn post_one(&self, url: &Secret, insight: &Insight, notice: &Notice) -> Result<()> {
        let mark = |posted| {
            self.store.write(|store| match store.insight(insight.id)? {
                Some(stored) => store.save_insight(&Insight { posted, ..stored }),
                None => Ok(()),
            })
        };
        mark(true)?;
        match post_to_webhook(url, &message(&self.repo.identity, insight, notice)) {
            Ok(()) => self.note_told(insight.id, &notice.developer, Outlet::Webhook),
            Err(error @ WebhookError::Unconfirmed) => Err(Error::new(
                Code::Fault,
                error,
                "it is not sent again; `driveby insights` has it",
            )),
            Err(error) => {
                mark(false)?;
                Err(Error::new(Code::Fault, error, "nothing is lost; the next watch sends it"))
            }
        }
    }

    fn note_told(&self, id: InsightId, developer: &Developer, outlet: Outlet) -> Result<()> {
        self.store.write(|store| super::note_told(store, id, developer, outlet))
    }
}

fn comment(seen: &Observation, notice: &Notice) -> String {
    let mut parts = vec![format!("**{}**: {}", seen.signal, inline(&seen.message))];
    parts.extend(question(seen, notice).map(|it| format!("Question: {}", inline(it))));
    parts.extend(seen.next_step.iter().map(|step| format!("Next step: {}", inline(step))));
    let cited = first_citations(seen).map(|it| format!("- {}", inline(&it)));
    parts.push(cited.collect::<Vec<_>>().join("\n"));
    parts.join("\n\n")
}

fn message(repo: &str, Insight { id, seen, .. }: &Insight, notice: &Notice) -> String {
    let mut lines = vec![format!("{repo}: {} ({} {id})", seen.message, seen.signal)];
    lines.extend(question(seen, notice).map(|it| format!("Question: {it}")));
    lines.extend(seen.next_step.iter().map(|step| format!("Next step: {step}")));
    lines.push(format!("Evidence: {}", first_citations(seen).collect::<Vec<_>>().join(", ")));
    lines.join("\n")
}

fn first_citations(seen: &Observation) -> impl Iterator<Item = String> {
    citations(seen).take(MOST_CITED).map(|it| it.chars().take(200).collect())
}
