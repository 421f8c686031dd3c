//! The comments on an issue that we have taken up, and the rulings among them.

use std::collections::BTreeSet;

use driveby_core::{
    Actor, Digest, Finding, ForgeKind, IncomingIssue, Inquiry, Login, Look, Reading, State, Step,
};
use driveby_forge::{Comment, Issue};
use driveby_store::{Stored, Transaction};

use super::desk::Desk;
use super::incoming::{Incoming, save};
use super::ruling::{Order, order_in};
use super::{normalised, release, words};
use crate::ledger::{Ruling, advance, advance_as, finding, now};
use crate::link::is_ours;
use crate::{Code, Result};

const ANSWERS_SHOWN: usize = 3;

/// One reading of an issue's comments.
pub(crate) struct Hearing {
    look: Look,
    /// What people have said, without the lines that rule. Oldest first.
    pub remarks: Vec<Comment>,
    /// Those that are yet to be answered.
    orders: Vec<(Comment, Order)>,
}

impl Hearing {
    /// The ruling that the author of this remark goes on to give, in it or after it.
    pub(crate) fn ruling_after(&self, remark: &Comment) -> Option<Ruling> {
        self.orders.iter().find_map(|(comment, order)| match order {
            Order::Plain(ruling)
                if comment.author == remark.author && comment.created_at >= remark.created_at =>
            {
                Some(*ruling)
            }
            _ => None,
        })
    }
}

fn without_its_ruling(comment: &Comment) -> Option<Comment> {
    let text = normalised(&comment.body);
    let rules = |line: &str| {
        line.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("/driveby"))
    };
    let body = text.lines().filter(|line| !rules(line)).collect::<Vec<_>>().join("\n");
    (!body.trim().is_empty()).then(|| Comment { body, ..comment.clone() })
}

impl Desk<'_> {
    /// `None` while the issue shows that there is nothing new. `purpose` is part of what was seen,
    /// so that comments are read again when it changes.
    pub(crate) fn hear(
        &self,
        known: &IncomingIssue,
        issue: &Issue,
        purpose: &str,
    ) -> Result<Option<Hearing>> {
        let updated_at = issue.updated_at.0.to_string();
        let parts = [purpose, &updated_at, &issue.title, &issue.body].into_iter();
        let labels = issue.labels.iter().map(String::as_str);
        let state = Digest::of_parts(parts.chain(labels).map(str::as_bytes));
        let look = match known.heard.look.clone().filter(|look| look.state == state) {
            Some(Look { is_final: true, .. }) => return Ok(None),
            Some(look) => Look { is_final: now().0 - look.since.0 > self.blind_seconds(), ..look },
            None => Look { state, since: now(), is_final: false },
        };
        let (mut remarks, mut orders) = (Vec::new(), Vec::new());
        for comment in self.comments_of_others(known)? {
            let Some(order) = order_in(&comment.body) else {
                remarks.push(comment);
                continue;
            };
            remarks.extend(without_its_ruling(&comment));
            if !known.heard.answered.contains(&comment.id.0) {
                orders.push((comment, order));
            }
        }
        Ok(Some(Hearing { look, remarks, orders }))
    }

    /// For so long after a change, another may leave the issue's time as it is. Times count whole
    /// seconds, and GitLab lets comments move it only once a minute.
    fn blind_seconds(&self) -> i64 {
        if self.link.linear.is_none() && self.link.address.kind == ForgeKind::Gitlab {
            61
        } else {
            1
        }
    }

    fn comments_of_others(&self, known: &IncomingIssue) -> Result<Vec<Comment>> {
        let (tracker, mut others) = (self.link.tracker(), Vec::new());
        for comment in tracker.comments(&known.link.key)? {
            if known.comment.id.as_ref() != Some(&comment.id.0)
                && comment.author.as_ref().is_some_and(|author| !self.is_a_bot(author))
                && !is_ours(tracker, comment.author.as_ref(), &comment.body)?
            {
                others.push(comment);
            }
        }
        Ok(others)
    }

    /// The ids of the rulings that are there now and have had no answer.
    pub(super) fn waiting_rulings(&self, known: &IncomingIssue) -> Result<BTreeSet<String>> {
        let comments = self.comments_of_others(known)?.into_iter();
        let rulings = comments.filter(|it| order_in(&it.body).is_some()).map(|it| it.id.0);
        Ok(rulings.filter(|id| !known.heard.answered.contains(id)).collect())
    }

    /// Each ruling is carried out in the transaction that marks it as answered.
    pub(crate) fn answer(&self, mut known: Incoming, hearing: Hearing) -> Result<Incoming> {
        for (comment, order) in hearing.orders {
            let Some(author) = &comment.author else { continue };
            let is_writer = self.is_writer(author)?;
            known = self.store.write(|store| {
                let outcome = match order {
                    _ if !is_writer => Err("only someone with write access can rule"),
                    _ if comment.updated_at > comment.created_at => {
                        Err("its comment was edited; write it in a new one")
                    }
                    Order::Unclear => Err("give one of `release`, `dismiss` and `retry`, alone"),
                    Order::Plain(ruling) => {
                        self.carry_out(store, &known, &comment, author, ruling)?
                    }
                };
                let mut new = known.record.clone();
                let (answer, answers) = (words::answer(author, outcome), &mut new.heard.answers);
                answers.retain(|it| *it != answer);
                answers.push(answer);
                answers.drain(..answers.len().saturating_sub(ANSWERS_SHOWN));
                new.heard.answered.insert(comment.id.0.clone());
                save(store, &known, new)
            })?;
        }
        let mut new = known.record.clone();
        new.heard.look = Some(hearing.look);
        if new == *known { Ok(known) } else { self.store.write(|store| save(store, &known, new)) }
    }

    /// What was done, or why nothing was. On a duplicate, it leaves the original alone.
    fn carry_out(
        &self,
        store: &Transaction<'_>,
        known: &IncomingIssue,
        comment: &Comment,
        author: &Login,
        ruling: Ruling,
    ) -> Result<Result<&'static str, &'static str>> {
        let Reading::Taken { finding: id } = known.reading else {
            return Ok(Err("there is no finding to rule on"));
        };
        let (own, by) = (finding(store, id)?, self.actor(author, None));
        let done = match ruling {
            Ruling::Release => match self.status_of(known)?.and_then(|it| it.offer) {
                None => return Ok(Err("nothing that can be released from here was held")),
                Some(offer) if !known.comment.offered(&offer, &comment.id.0) => {
                    return Ok(Err("it came before what is held now was shown here"));
                }
                Some(_) => release(&by, store, &own).map(|_| "released it"),
            },
            Ruling::Dismiss => dismiss(&by, store, &own).map(|_| "dismissed it"),
            Ruling::Retry => retry(&by, store, &own).map(|_| "had it tried again"),
        };
        match done {
            Err(error) if error.code == Code::WrongState => {
                Ok(Err("it does not apply to a finding in that state"))
            }
            done => done.map(Ok),
        }
    }
}

fn dismiss(by: &Actor, store: &Transaction<'_>, own: &Stored<Finding>) -> Result<Stored<Finding>> {
    let why = format!("dismissed by {by}");
    // A declined twin would stand in the original's way.
    let is_a_twin = own.state() == State::Duplicate && own.inquiry.is_none();
    advance_as(
        by,
        store,
        own,
        if is_a_twin { Step::Supersede { why } } else { Step::Decline { why } },
    )
}

fn retry(by: &Actor, store: &Transaction<'_>, own: &Stored<Finding>) -> Result<Stored<Finding>> {
    let is_untold = |it: &Inquiry| it.triage.is_none() && it.investigation.is_none();
    // The words that came with the ruling have just started it afresh.
    if own.state() == State::Queued && own.inquiry.as_deref().is_some_and(is_untold) {
        return Ok(own.clone());
    }
    match own.state() == State::Duplicate && own.inquiry.is_some() {
        true => advance(store, &advance_as(by, store, own, Step::Unlink)?, Step::Admit),
        false => advance_as(by, store, own, Step::Retry),
    }
}
