//! Labelled issues, from their first reading until they are taken away.

use std::collections::BTreeSet;

use driveby_core::{
    Actor, Builtin, Digest, EventKind, Finding, Glance, Heard, IncomingId, IncomingIssue, IssueKey,
    Pooled, Reading, Source, State, Status, StatusComment, Step,
};
use driveby_forge::Issue;
use driveby_store::{Stored, Transaction};

use super::command::Unclear;
use super::desk::{Desk, Sight, each};
use super::locate::locate;
use super::markdown::normalised;
use super::status::Statement;
use super::{request, words};
use crate::ledger::{advance, carrier, event, finding};
use crate::link::is_ours;
use crate::triage::{Asked, Nomination, Triaged};
use crate::{Code, Result};

pub(crate) type Incoming = Stored<IncomingIssue>;

impl Desk<'_> {
    pub(super) fn follow_incoming(&self) -> Result<()> {
        let mut watched = self.store.watched_issues(self.repo)?;
        watched.retain(|known| known.pooled.is_none());
        let keys: BTreeSet<_> = watched.iter().map(|known| known.link.key.clone()).collect();
        let followed = each(watched, |known| self.follow(known));
        let new = self.listed.iter().filter(|issue| !keys.contains(&issue.link.key));
        followed.and(each(new, |issue| self.watch(issue)?.map_or(Ok(()), |it| self.follow(it))))
    }

    /// Those that the pool follows.
    pub(crate) fn pooled(&self) -> Result<Vec<Incoming>> {
        let mut watched = self.store.watched_issues(self.repo)?;
        watched.retain(|known| known.pooled.is_some());
        Ok(watched)
    }

    /// `None` for an issue that we filed, or that the pool has.
    fn watch(&self, issue: &Issue) -> Result<Option<Incoming>> {
        let key = &issue.link.key;
        if let Some(known) = self.store.incoming_issue(self.repo, key)? {
            if known.pooled.is_some() && (known.watched || known.reading.finding().is_some()) {
                return Ok(None);
            }
            let mut watched = IncomingIssue { watched: true, ..known.record.clone() };
            if watched.pooled.take().is_some() {
                watched.reading = Reading::Unread;
            }
            return self.store.write(|store| save(store, &known, watched)).map(Some);
        }
        if self.store.has_filed(self.repo, key)?
            || is_ours(self.link.tracker(), issue.author.as_ref(), &issue.body)?
        {
            return Ok(None);
        }
        self.store.write(|store| self.notice(store, issue, false)).map(Some)
    }

    pub(crate) fn notice(
        &self,
        store: &Transaction<'_>,
        issue: &Issue,
        for_the_pool: bool,
    ) -> Result<Incoming> {
        let new = |id| IncomingIssue {
            id: IncomingId(id),
            repo: self.repo,
            link: issue.link.clone(),
            text: text_of(issue),
            reading: Reading::Unread,
            watched: true,
            comment: StatusComment::default(),
            heard: Heard::default(),
            pooled: for_the_pool.then(Pooled::default),
        };
        let noticed = event(&Actor::engine(), EventKind::Noticed, issue.link.key.to_string());
        Ok(store.insert(new, &noticed)?)
    }

    /// A listing may lag, and work is not dropped on its word alone.
    pub(crate) fn confirmed_sight(&self, known: &IncomingIssue) -> Result<Sight> {
        match self.look_at(&known.link.key)? {
            Sight::Seen(issue) if text_of(&issue) != known.text => {
                self.look_afresh(&known.link.key)
            }
            sight => Ok(sight),
        }
    }

    fn follow(&self, mut known: Incoming) -> Result<()> {
        let sight = self.confirmed_sight(&known)?;
        let (withdrawal, issue) = match &sight {
            Sight::Hidden | Sight::Confidential => return Ok(()),
            Sight::Gone => (sight.withdrawal(true), None),
            Sight::Seen(issue) => (sight.withdrawal(true), Some(issue)),
        };
        let new_text = issue.map(|issue| text_of(issue)).filter(|text| *text != known.text);
        if let Reading::Taken { finding: id } = known.reading
            && (withdrawal.is_some() || new_text.is_some())
            && self.is_about_to_land(&finding(self.store, id)?.record)?
        {
            return Ok(());
        }
        if let Some(text) = new_text {
            known = self.store.write(|store| note_the_edit(store, &known, text))?;
        }
        match (withdrawal, issue) {
            (Some(what), _) => self.withdraw(known, what, issue.is_some()),
            (None, Some(issue)) => {
                self.report_on(self.take_rulings(self.read(known, issue)?, issue)?)
            }
            (None, None) => Ok(()),
        }
    }

    fn take_rulings(&self, known: Incoming, issue: &Issue) -> Result<Incoming> {
        let hearing = known.reading.finding().map(|_| self.hear(&known, issue, "rulings"));
        match hearing.transpose()?.flatten() {
            Some(hearing) => self.answer(known, hearing),
            None => Ok(known),
        }
    }

    pub(crate) fn withdraw(&self, known: Incoming, what: &str, still_exists: bool) -> Result<()> {
        let why = format!("its issue {} {what}", known.link.key);
        let mut known = self.store.write(|store| {
            let Reading::Taken { finding: id } = known.reading else { return Ok(known) };
            let finding = finding(store, id)?;
            if finding.state().is_unfinished() {
                advance(store, &finding, Step::Decline { why })?;
                free_the_stories_of(store, &finding)?;
            } else if finding.state() == State::Duplicate && !has_landed(store, &known)? {
                // The work is another nominator's, and a declined twin would stand in its way.
                advance(store, &finding, Step::Supersede { why })?;
                let unread = IncomingIssue { reading: Reading::Unread, ..known.record.clone() };
                return save(store, &known, unread);
            }
            Ok(known)
        })?;
        if still_exists && known.comment.id.is_some() {
            let text = match known.reading {
                Reading::Unusable { .. } => None,
                Reading::Taken { .. } => self.closing_status_of(&known)?,
                _ => Some(Statement::from(words::WITHDRAWN.to_owned())),
            };
            match self.say(known, text)? {
                Some(said) => known = said,
                None => return Ok(()),
            }
        }
        let unwatched = IncomingIssue { watched: false, ..known.record.clone() };
        self.store.write(|store| save(store, &known, unwatched)).map(drop)
    }

    fn read(&self, known: Incoming, issue: &Issue) -> Result<Incoming> {
        let known_since = match known.reading {
            Reading::Unread => None,
            Reading::Unvouched { as_of, .. } if as_of != issue.updated_at => Some(as_of),
            _ => return Ok(known),
        };
        let read_as = |reading| IncomingIssue { reading, ..known.record.clone() };
        if let Some(doubt) = self.doubt_about(issue, known_since)? {
            let unvouched = read_as(Reading::Unvouched { doubt, as_of: issue.updated_at });
            return self.store.write(|store| save(store, &known, unvouched));
        }
        // The writer may have vouched for words that are newer than those that we hold.
        if !self.still_says(&issue.link.key, &known.text)? {
            return Ok(known);
        }
        let triaged = self.triage(issue)?;
        self.store.write(|store| {
            let triaged = match triaged {
                Ok(triaged) => triaged,
                Err(why) => return save(store, &known, read_as(Reading::Unusable { why })),
            };
            let entered = triaged.enter(store, self.project, self.repo, self.engine.config()?)?;
            let id = advance(store, &entered, Step::File(Some(issue.link.clone())))?.id;
            let carrier = carrier(store, id)?;
            if carrier.glance != Glance::Given && carrier.state().is_unfinished() {
                let why = format!("a writer asks for it in {}", issue.link.key);
                advance(store, &carrier, Step::Clear { why })?;
            }
            save(store, &known, read_as(Reading::Taken { finding: id }))
        })
    }

    fn still_says(&self, key: &IssueKey, text: &Digest) -> Result<bool> {
        let sight = self.look_afresh(key)?;
        let is_same = matches!(&sight, Sight::Seen(issue) if text_of(issue) == *text);
        Ok(is_same && sight.withdrawal(true).is_none())
    }

    /// The nomination that the issue makes, or else what keeps it from making one.
    fn triage(&self, issue: &Issue) -> Result<Result<Triaged, String>> {
        let (project, address) = (self.project, &self.link.address);
        let is_check =
            |name: &str| Builtin::named(name).is_some() || project.config.check(name).is_ok();
        let request = request::read(&issue.title, &issue.body, &is_check);
        let place = match locate(project, address, &request.places)? {
            Ok(place) => place,
            Err(why) => return Ok(Err(why)),
        };
        let asked = match request.check {
            Ok(Some(Asked::Name(name))) if !is_check(&name) => {
                let named = project.config.checks().map(|(name, _)| name);
                let names: Vec<_> =
                    Builtin::ALL.map(Builtin::name).into_iter().chain(named).collect();
                return Ok(Err(format!(
                    "there is no check named {name}, only {}",
                    names.join(", ")
                )));
            }
            Ok(asked) => asked,
            Err(Unclear::TwoChecks) => return Ok(Err("it gives two checks; keep one".into())),
            Err(Unclear::PartlyHidden) => {
                return Ok(Err("a part of its command is not shown; put it in backticks".into()));
            }
        };
        let author = issue.author.clone().unwrap_or("ghost".into());
        let triage = |asked: Option<&Asked>| {
            let (nominator, claim) = (self.actor(&author, None), &request.claim);
            Nomination { source: Source::Issue, nominator, claim, asked, place: &place }
                .triage(project)
        };
        let is_quoted = |command: &str| command.lines().all(|it| place.file.text.contains(it));
        let last_resort = request.unlabelled_command.filter(|command| !is_quoted(command));
        let triaged = triage(asked.as_ref()).and_then(|first| match last_resort {
            Some(command) if first.sighting.check.is_none() => {
                triage(Some(&Asked::Command(command)))
            }
            _ => Ok(first),
        });
        match triaged {
            Ok(Triaged { status: Status::Opinion { why }, .. }) => {
                Ok(Err(format!("it gives no check, and {why}")))
            }
            Ok(triaged) => Ok(Ok(triaged)),
            Err(error) if matches!(error.code, Code::Usage | Code::TooLarge) => {
                Ok(Err(error.message))
            }
            Err(error) => Err(error),
        }
    }
}

/// One tester's closing of their issue says nothing of the others that were taken to repeat it.
fn free_the_stories_of(store: &Transaction<'_>, carrier: &Finding) -> Result<()> {
    for duplicate in store.duplicates_of(carrier)?.iter().filter(|it| it.inquiry.is_some()) {
        advance(store, &advance(store, duplicate, Step::Unlink)?, Step::Admit)?;
    }
    Ok(())
}

/// Drops the work on the old words. A fix that has landed is final.
fn note_the_edit(store: &Transaction<'_>, known: &Incoming, text: Digest) -> Result<Incoming> {
    let mut edited = IncomingIssue { text, ..known.record.clone() };
    if !has_landed(store, known)? {
        if let Reading::Taken { finding: id } = known.reading {
            let old = finding(store, id)?;
            if old.state().is_unfinished() || old.state() == State::Duplicate {
                let why = format!("its issue {} was edited", known.link.key);
                advance(store, &old, Step::Supersede { why })?;
            }
        }
        edited.reading = Reading::Unread;
    }
    save(store, known, edited)
}

fn has_landed(store: &Transaction<'_>, known: &IncomingIssue) -> Result<bool> {
    let Reading::Taken { finding } = known.reading else { return Ok(false) };
    Ok(matches!(carrier(store, finding)?.state(), State::Landed | State::Reverted))
}

pub(crate) fn save(
    store: &Transaction<'_>,
    old: &Incoming,
    new: IncomingIssue,
) -> Result<Incoming> {
    let kind = if new.watched { EventKind::Settled } else { EventKind::Finished };
    Ok(store.swap(old, new, &event(&Actor::engine(), kind, old.link.key.to_string()))?)
}

/// Saving an issue in a browser changes its line ends, which is no edit.
pub(crate) fn text_of(issue: &Issue) -> Digest {
    let parts = [&issue.title, &issue.body].map(|text| normalised(text));
    Digest::of_parts(parts.iter().map(|text| text.trim().as_bytes()))
}
