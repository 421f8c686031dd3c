//! The pool's issues, from their first sight until they are closed. With nothing new, a look at
//! the tracker is one listing.

use driveby_core::{
    Actor, EventKind, Finding, FindingId, Glance, IncomingIssue, Inquiry, Phase, Pool, Pooled,
    Reading, Source, State, Status, Step,
};
use driveby_forge::{Issue, IssueFilter};
use driveby_store::{Stored, Transaction};

use super::admission::{Admission, admission, doubt_about, is_a_tester};
use super::trouble::{Chore, Troubles};
use super::{drain, story};
use crate::Result;
use crate::issues::{Desk, Hearing, Incoming, Sight, save, text_of};
use crate::ledger::{Ruling, advance, carrier, event, finding, unexamined};

pub(super) fn open_issues() -> IssueFilter {
    IssueFilter { open_only: true, ..IssueFilter::default() }
}

/// One look at the open issues. Only an armed pool takes new words.
pub(super) struct Poll<'a> {
    pub desk: &'a Desk<'a>,
    pub pool: &'a Pool,
}

impl Poll<'_> {
    pub(super) fn follow_known(&self, troubles: &mut Troubles) -> Result<()> {
        for known in self.desk.pooled()? {
            let key = known.link.key.clone();
            troubles.attempt(self.desk, key, Chore::Follow, || self.follow(known))?;
        }
        Ok(())
    }

    pub(super) fn take_new(&self, troubles: &mut Troubles) -> Result<()> {
        let Self { desk, pool } = *self;
        let narrowed = match (pool.team.as_deref(), pool.project.as_deref()) {
            (None, None) => None,
            (team, project) => {
                Some(desk.link.narrowed(team, project)?.tracker().issues(&open_issues())?)
            }
        };
        for issue in narrowed.as_ref().unwrap_or(&desk.listed) {
            troubles.attempt(desk, issue.link.key.clone(), Chore::Take, || self.consider(issue))?;
        }
        Ok(())
    }

    fn is_still_armed(&self, store: &Transaction<'_>) -> Result<bool> {
        Ok(super::stored(store, self.desk.repo)?.is_some_and(|pool| pool.phase == Phase::Armed))
    }

    fn consider(&self, issue: &Issue) -> Result<()> {
        let desk = self.desk;
        let known = desk.store.incoming_issue(desk.repo, &issue.link.key)?;
        let is_taken = known.as_ref().is_some_and(|it| matches!(it.reading, Reading::Taken { .. }));
        match known {
            Some(known) if is_taken && known.pooled.is_some() && !known.watched => {
                let reopened = IncomingIssue { watched: true, ..known.record.clone() };
                self.follow(desk.store.write(|store| save(store, &known, reopened))?)
            }
            _ if is_taken => Ok(()),
            known => match admission(desk, self.pool, issue, known.as_deref())? {
                Admission::No => Ok(()),
                Admission::Yes => self.take(known, issue, None),
                Admission::IfVouched(label) => self.take_if_vouched(known, issue, label),
            },
        }
    }

    fn take_if_vouched(&self, known: Option<Incoming>, issue: &Issue, label: String) -> Result<()> {
        let (desk, text) = (self.desk, text_of(issue));
        let same_words = known.as_ref().filter(|it| it.text == text);
        let is_in_the_pool = same_words.is_some_and(|it| it.watched && it.pooled.is_some());
        let known_since = match same_words.map(|it| &it.reading) {
            Some(Reading::Unvouched { as_of, .. })
                if is_in_the_pool && *as_of == issue.updated_at =>
            {
                return Ok(());
            }
            Some(Reading::Unvouched { as_of, .. }) => Some(*as_of),
            // These very words have been vouched for as a nomination.
            Some(Reading::Unusable { .. }) => return self.take(known, issue, Some(label)),
            _ => None,
        };
        if let Some(doubt) = doubt_about(desk, issue, &label, known_since)? {
            let reading = Reading::Unvouched { doubt, as_of: issue.updated_at };
            return desk.store.write(|store| self.keep(store, known, issue, Some(label), reading));
        }
        // The writer may have vouched for words that are newer than those that we hold.
        match desk.look_afresh(&issue.link.key)? {
            Sight::Seen(fresh) if text_of(&fresh) == text => self.take(known, issue, Some(label)),
            _ => Ok(()),
        }
    }

    fn take(&self, known: Option<Incoming>, issue: &Issue, label: Option<String>) -> Result<()> {
        let desk = self.desk;
        let known =
            known.map_or_else(|| desk.store.write(|store| desk.notice(store, issue, true)), Ok)?;
        let mut unheard = known.record.clone();
        unheard.heard.look = None;
        let Some(hearing) = desk.hear(&unheard, issue, self.purpose())? else { return Ok(()) };
        let inquiry = story::inquiry(desk, issue, hearing.remarks.iter(), label.as_deref())?;
        desk.store.write(|store| {
            let new = self.new_finding(store, issue, inquiry)?;
            let finding = new.id;
            if !self.is_still_armed(store)? {
                drain::hold(store, new, drain::TOO_LATE)?;
            }
            self.keep(store, Some(known), issue, label, Reading::Taken { finding })
        })?;
        match desk.store.incoming_issue(desk.repo, &issue.link.key)? {
            Some(known) if known.reading.finding().is_some() => {
                desk.answer(known, hearing).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn keep(
        &self,
        store: &Transaction<'_>,
        known: Option<Incoming>,
        issue: &Issue,
        label: Option<String>,
        reading: Reading,
    ) -> Result<()> {
        let known = known.map_or_else(|| self.desk.notice(store, issue, true), Ok)?;
        let retold = known.pooled.as_ref().map_or(0, |it| it.retold);
        let (pooled, text) = (Some(Pooled { label, retold }), text_of(issue));
        let new = IncomingIssue { text, reading, pooled, watched: true, ..known.record.clone() };
        save(store, &known, new).map(drop)
    }

    /// It is past the hourly limits, since `max_agents` is what throttles a pool.
    fn new_finding(
        &self,
        store: &Transaction<'_>,
        issue: &Issue,
        inquiry: Inquiry,
    ) -> Result<Stored<Finding>> {
        // As a session of its own, so that a busy tester is no flooding nominator.
        let nominator =
            self.desk.actor(&issue.author.clone().unwrap_or("ghost".into()), Some("pool"));
        let noticed = event(&nominator, EventKind::Noticed, issue.link.key.to_string());
        let new = |id| Finding {
            claim: inquiry.story.title.clone(),
            inquiry: Some(inquiry.into()),
            base: self.pool.base.clone(),
            glance: Glance::Given,
            issue: Some(issue.link.clone()),
            status: Status::Queued { approved: None },
            ..unexamined(FindingId(id), self.desk.repo, Source::Pool, &noticed)
        };
        Ok(store.insert(new, &noticed)?)
    }

    fn purpose(&self) -> &'static str {
        if self.pool.phase == Phase::Armed { "replies and rulings" } else { "rulings" }
    }

    fn follow(&self, known: Incoming) -> Result<()> {
        let desk = self.desk;
        let sight = desk.confirmed_sight(&known)?;
        let is_withdrawn = sight.withdrawal(false);
        let Some(id) = known.reading.finding() else {
            let takes_issues = self.pool.phase == Phase::Armed || self.pool.owes_an_intake;
            let unwanted = (!takes_issues).then_some("is past its session");
            let what = is_withdrawn.or(unwanted);
            return what.map_or(Ok(()), |what| desk.withdraw(known, what, sight.is_seen()));
        };
        match (is_withdrawn, &sight) {
            (Some(_), _) if desk.is_about_to_land(&carrier(desk.store, id)?.record)? => Ok(()),
            (Some(what), _) => desk.withdraw(known, what, sight.is_seen()),
            (None, Sight::Seen(issue)) => {
                if let Some(hearing) = desk.hear(&known, issue, self.purpose())? {
                    desk.answer(self.retell(known, id, issue, &hearing)?, hearing)?;
                }
                self.free_if_its_original_is_closed(id)
            }
            (None, _) => Ok(()),
        }
    }

    /// For the duplicate of an issue that is no finding.
    fn free_if_its_original_is_closed(&self, id: FindingId) -> Result<()> {
        let (desk, own) = (self.desk, finding(self.desk.store, id)?);
        if let Status::Reported { issue } = &own.status
            && desk.look_at(&issue.key)?.withdrawal(false).is_some()
        {
            desk.store.write(|store| advance(store, &own, Step::Retry))?;
        }
        Ok(())
    }

    /// This comes before any ruling, so that a release is never for words that have changed since.
    fn retell(
        &self,
        known: Incoming,
        id: FindingId,
        issue: &Issue,
        hearing: &Hearing,
    ) -> Result<Incoming> {
        let (desk, own) = (self.desk, finding(self.desk.store, id)?);
        let (Some(pooled), Some(old)) = (known.pooled.clone(), &own.inquiry) else {
            return Ok(known);
        };
        let is_a_strangers = !is_a_tester(desk, issue.author.as_ref())?;
        let is_unvouched = is_a_strangers && text_of(issue) != known.text;
        // A writer's reasons for a ruling join the story. Those for a release must not void the
        // hold that it is for, so only those for a retry count as news.
        let (mut reasons, mut others) = (Vec::new(), Vec::new());
        for remark in &hearing.remarks {
            let words = story::reply(remark);
            let ruling = match (hearing.ruling_after(remark), &remark.author) {
                (Some(ruling), Some(author))
                    if !old.story.replies.contains(&words) && desk.is_writer(author)? =>
                {
                    reasons.push(words);
                    Some(ruling)
                }
                _ => None,
            };
            others.extend(ruling.is_none_or(|it| it == Ruling::Retry).then_some(remark));
        }
        let (label, kept) = (pooled.label.as_deref(), is_a_strangers.then_some(&old.story));
        let told = story::retold(desk, issue, hearing.remarks.iter(), label, kept)?;
        let differs = match reasons.is_empty() {
            true => story::differs(desk, old, &told)?,
            false => {
                let without = story::retold(desk, issue, others.into_iter(), label, kept)?;
                story::differs(desk, old, &without)?
            }
        };
        let is_news = differs && pooled.may_be_retold();
        desk.store.write(|store| {
            let own = finding(store, id)?;
            let mut new = IncomingIssue { text: text_of(issue), ..known.record.clone() };
            let is_open_to_it = own.can_be_retold(&carrier(store, id)?.record);
            if is_unvouched && is_open_to_it {
                if own.state().is_unfinished() || own.state() == State::Duplicate {
                    let why = format!("its issue {} was edited", known.link.key);
                    advance(store, &own, Step::Supersede { why })?;
                }
                new.reading = Reading::Unread;
            } else if is_unvouched {
                // So that the edit is still known for one if the finding comes back.
                new.text = known.text.clone();
            } else if is_news && is_open_to_it && self.is_still_armed(store)? {
                advance(store, &own, Step::Retell(told.into()))?;
                new.pooled = Some(Pooled { retold: pooled.retold + 1, ..pooled });
            } else if !reasons.is_empty() {
                let replies = match differs {
                    true => [old.story.replies.clone(), reasons].concat(),
                    false => told.story.replies,
                };
                let mut with_them = own.record.clone();
                if let Some(inquiry) = &mut with_them.inquiry {
                    inquiry.story.replies = replies;
                }
                let what = "a writer's words are added to its story";
                store.swap(&own, with_them, &event(&Actor::engine(), EventKind::Followed, what))?;
            }
            if new == *known { Ok(known) } else { save(store, &known, new) }
        })
    }
}
