//! The one comment in which we say where an incoming issue stands.

use driveby_core::{Digest, IncomingIssue, IssueKey, Offer, Pooled, Reading, State, StatusComment};
use driveby_forge::{CommentId, ForgeError, Resolution};

use super::desk::Desk;
use super::incoming::{Incoming, save};
use super::{LABEL, Standing, story_words, words};
use crate::ledger::{carrier, finding};
use crate::link::{Link, Thread};
use crate::{Code, Result};

pub(super) struct Statement {
    text: String,
    /// Of the part that shows a hold which a writer may release, if there is one.
    pub offer: Option<Digest>,
}

impl From<String> for Statement {
    fn from(text: String) -> Self {
        Self { text, offer: None }
    }
}

impl Desk<'_> {
    pub(crate) fn report_on(&self, known: Incoming) -> Result<()> {
        let statement = self.status_of(&known)?;
        if known.comment.said != statement.as_ref().map(|it| Digest::of(it.text.as_bytes())) {
            self.close_if_fixed(&known)?;
        }
        self.say(known, statement).map(drop)
    }

    /// A merge closes a Linear issue only where Linear is connected to the forge. This comes just
    /// before the news of the fix, so an issue that is reopened later stays open.
    fn close_if_fixed(&self, known: &IncomingIssue) -> Result<()> {
        let Some(id) = known.reading.finding().filter(|_| self.link.linear.is_some()) else {
            return Ok(());
        };
        let carrier = carrier(self.store, id)?;
        // A tester's issue is a duplicate only on an agent's word.
        let is_answered = carrier.id == id || known.pooled.is_none();
        if carrier.state() == State::Landed && carrier.base.is_none() && is_answered {
            let key = &known.link.key;
            let close = || self.link.tracker().close_issue(key, Resolution::Done);
            self.link.write(&format!("close issue {key}"), close)?;
        }
        Ok(())
    }

    pub(super) fn status_of(&self, known: &IncomingIssue) -> Result<Option<Statement>> {
        let label = known.pooled.as_ref().and_then(|it| it.label.as_deref());
        let text = match &known.reading {
            Reading::Unread if known.pooled.is_some() && known.comment.id.is_some() => {
                words::WITHDRAWN.into()
            }
            Reading::Unread => return Ok(None),
            Reading::Unvouched { doubt, .. } => words::unvouched(*doubt, label.unwrap_or(LABEL)),
            Reading::Unusable { .. } if self.pool_takes_any_issue()? => return Ok(None),
            Reading::Unusable { why } => words::unusable(why),
            Reading::Taken { .. } => return self.account_of(known, true),
        };
        Ok(Some(text.into()))
    }

    /// For an issue that is no longer read, where it would be idle to ask for a ruling.
    pub(super) fn closing_status_of(&self, known: &IncomingIssue) -> Result<Option<Statement>> {
        self.account_of(known, false)
    }

    fn pool_takes_any_issue(&self) -> Result<bool> {
        let repo = self.store.repo(self.repo)?;
        let pool = repo.as_ref().and_then(|repo| repo.armed());
        Ok(pool.is_some_and(|it| it.labels.is_empty() && it.team.is_none() && it.project.is_none()))
    }

    fn account_of(&self, known: &IncomingIssue, is_followed: bool) -> Result<Option<Statement>> {
        let Some(id) = known.reading.finding() else { return Ok(None) };
        let standing =
            Standing::of(self.store, &finding(self.store, id)?.record, self.link.linear.is_some())?;
        // A duplicate's comment tells of the finding that does its work.
        let other = Some(&standing.carrier).filter(|carrier| carrier.id != id);
        if self.link.confidential_issue(other)?.is_some() {
            return Ok(None);
        }
        let account = match &known.pooled {
            Some(pooled) => story_words::told(&standing, pooled.retold),
            None => words::taken(&standing),
        };
        let (rulings, is_releasable) = if is_followed { standing.rulings() } else { (None, false) };
        let mut parts: Vec<_> = [account].into_iter().chain(rulings).collect();
        let offer = is_releasable.then(|| Digest::of_parts(parts.iter().map(String::as_bytes)));
        if let Some(pooled) = known.pooled.as_ref().filter(|_| is_followed)
            && standing.own.can_be_retold(&standing.carrier)
        {
            parts.push(self.what_a_reply_does(pooled)?.into());
        }
        parts.extend(known.heard.answers.iter().cloned());
        Ok(Some(Statement { text: parts.join("\n\n"), offer }))
    }

    fn what_a_reply_does(&self, pooled: &Pooled) -> Result<&'static str> {
        let is_armed = self.store.repo(self.repo)?.is_some_and(|repo| repo.armed().is_some());
        Ok(match (is_armed, pooled.may_be_retold()) {
            (true, true) => "A tester's reply or an edit has it triaged again.",
            (true, false) => "That is the limit, so further replies and edits are not read.",
            (false, _) => "The test session is over, so replies and edits are not read.",
        })
    }

    /// `None` if the write was held back.
    pub(super) fn say(
        &self,
        known: Incoming,
        statement: Option<Statement>,
    ) -> Result<Option<Incoming>> {
        let Some(Statement { text, offer }) = statement else { return Ok(Some(known)) };
        let said = Some(Digest::of(text.as_bytes()));
        if known.comment.said == said {
            return Ok(Some(known));
        }
        let (key, id) = (&known.link.key, known.comment.id.clone());
        let (id, offer) = match put(self.link, key, id.clone().map(CommentId), &text) {
            Ok(None) => return Ok(None),
            Ok(Some(CommentId(id))) => {
                (Some(id), offer.map(|it| self.offer(&known, it)).transpose()?)
            }
            // A locked issue stays locked, so these words are not tried again.
            Err(error) if error.code == Code::NoAccess => {
                self.engine.notice(&format!("cannot comment on issue {key}: {error}"));
                (id, None)
            }
            Err(error) => return Err(error),
        };
        let comment = StatusComment { id, said, offer };
        let new = IncomingIssue { comment, ..known.record.clone() };
        self.store.write(|store| save(store, &known, new)).map(Some)
    }

    /// The comments are read after the write, so no clock is needed to tell which came before it.
    fn offer(&self, known: &IncomingIssue, shown: Digest) -> Result<Offer> {
        match known.comment.offer.clone().filter(|offer| offer.shown == shown) {
            Some(standing) => Ok(standing),
            None => Ok(Offer { shown, earlier: self.waiting_rulings(known)? }),
        }
    }
}

/// Makes the status comment say `text`, whether or not it is known, exists or was deleted.
fn put(
    link: &Link,
    key: &IssueKey,
    id: Option<CommentId>,
    text: &str,
) -> Result<Option<CommentId>> {
    let marker = link.marker("status", [key.0.as_str()]);
    let body = marker.after(text);
    let first_line = text.lines().next().unwrap_or_default();
    let what = format!("edit our comment on issue {key}: {first_line}");
    let edit = |id: &CommentId| link.tracker().edit_comment(key, id, &body);
    if let Some(id) = id {
        let edited = link.write(&what, || match edit(&id) {
            Err(ForgeError::NotFound(_)) => Ok(false),
            edited => edited.map(|()| true),
        })?;
        if edited != Some(false) {
            return Ok(edited.map(|_| id));
        }
    }
    match link.say_once(Thread::Issue(key), &marker, text)? {
        Some(older) if older.body.trim() != body.trim() => {
            Ok(link.write(&what, || edit(&older.id))?.map(|()| older.id))
        }
        comment => Ok(comment.map(|comment| comment.id)),
    }
}
