//! Deciding what an open pull request needs next.

use std::collections::BTreeMap;

use driveby_core::{Closing, Digest, Login, Member, Occasion, PullNumber, State, Step};
use driveby_forge::{CheckResult, Comment, Post, Pull, Review, ReviewVerdict};

use super::ci::{Ci, Silence};
use super::revise::Complaint;
use super::{Visit, remarks};
use crate::Result;
use crate::coordinator::landing::conflicts;
use crate::ledger::now;
use crate::link::{is_a_bot, is_ours};
use crate::mirror::remote;
use crate::wording::{duplicate_issues, is_our_check, with_duplicates};

/// What people, rather than we or other bots, have written on a pull request.
pub(super) struct Said {
    reviews: Vec<Review>,
    comments: Vec<Comment>,
}

impl Said {
    pub(super) fn count(&self) -> u32 {
        (self.reviews.len() + self.comments.len()).try_into().unwrap_or(u32::MAX)
    }

    fn digest(&self) -> Option<Digest> {
        let reviews = self.reviews.iter().map(|review| &review.id);
        let ids = reviews.chain(self.comments.iter().map(|comment| &comment.id.0));
        (self.count() > 0).then(|| Digest::of_parts(ids.map(String::as_bytes)))
    }

    /// A person's later approval or request takes the place of their earlier one.
    fn change_requests(&self) -> impl Iterator<Item = (&Login, &Review)> {
        let decisive = self.reviews.iter().filter(|it| it.verdict != ReviewVerdict::Commented);
        let latest: BTreeMap<_, _> =
            decisive.filter_map(|review| Some((review.author.as_ref()?, review))).collect();
        latest.into_iter().filter(|(_, review)| review.verdict == ReviewVerdict::ChangesRequested)
    }
}

impl Visit<'_, '_> {
    pub(super) fn what_people_said(&self, number: PullNumber) -> Result<Said> {
        let forge = self.link.forge();
        let mut reviews = forge.reviews(number)?;
        reviews.retain(|review| !review.author.as_ref().is_some_and(is_a_bot));
        let mut comments = Vec::new();
        for comment in forge.pull_comments(number)? {
            let author = comment.author.as_ref();
            if !author.is_some_and(is_a_bot) && !is_ours(forge, author, &comment.body)? {
                comments.push(comment);
            }
        }
        Ok(Said { reviews, comments })
    }

    pub(super) fn tend(&mut self, pull: &Pull) -> Result<()> {
        let number = pull.link.number;
        // The forge may not have caught up with our own push, or with a merge.
        if !self.note_if_taken_over(pull)?
            || self.project.repo().is_ancestor(&pull.head, self.project.head())?
                && !self.has_been_ignored()
        {
            return Ok(());
        }
        self.notice_fixes_made_elsewhere()?;
        let is_settled = self.proposal.undecided().next().is_none();
        if self.record.taken_over {
            self.dequeue(number)?;
            return match is_settled {
                true => self.finish(Step::Requeue { why: String::new() }),
                false => self.wait_for("a person has changed it, so it is theirs to finish"),
            };
        }
        let why = self
            .record
            .beyond_repair
            .clone()
            .or(is_settled.then(|| "nothing in it is left to fix".into()));
        if let Some(closing) =
            self.record.closing.clone().or(why.map(|why| Closing::Withdrawn { why }))
        {
            return self.close(number, closing);
        }
        self.link_duplicates(pull)?;

        let said = self.what_people_said(number)?;
        if said.digest() != self.record.attention {
            self.note("a person wrote on it", |it| {
                (it.attention, it.attended_at) = (said.digest(), now())
            })?;
        }
        if self.has_been_ignored() {
            let ignored = self.coordinator.operator.timing.ignored;
            let why = format!("nobody attended to its pull request for {ignored}");
            return self.close(number, Closing::Ignored { why });
        }
        if self.coordinator.is_being_rechecked(&self.proposal) {
            return Ok(());
        }
        if let Some(why) = self.why_it_is_stale()? {
            return self.redo(number, why);
        }
        let sent = self.coordinator.redo_of(self.proposal.id);
        if let Some((.., redo)) = sent.as_ref().filter(|(.., redo)| !redo.answers_a_complaint) {
            return self.redo(number, &redo.why);
        }

        let forge = self.link.forge();
        let mut requests = Vec::new();
        for (author, review) in said.change_requests() {
            if forge.is_writer(author)? {
                requests.push(review);
            }
        }
        let is_new = |review: &&&Review| {
            !self.record.answered.contains(&Occasion::ChangeRequest(review.id.clone()))
        };
        let unanswered: Vec<_> = requests.iter().filter(is_new).copied().collect();
        if !unanswered.is_empty() {
            return self.revise(number, &Complaint::Requests(unanswered));
        }
        let rules = forge.rules(&pull.target)?;
        let results = forge.checks(&pull.head)?;
        self.add_late_statuses(pull, &results)?;
        let ci = Ci::of(&results, &rules.required_checks);
        if !ci.red.is_empty() && !self.record.answered.contains(&Occasion::Red(pull.head.clone())) {
            return self.revise(number, &Complaint::Red(&ci.red));
        }
        if let Some((answer_to_a_withdrawn_complaint, ..)) = sent {
            self.coordinator.discard(answer_to_a_withdrawn_complaint)?;
        }
        let silence = self.report_silence(pull, &ci)?;
        match silence.or(self.hindrance(pull, &ci, !requests.is_empty())?) {
            Some(hindrance) => self.dequeue(number).and_then(|()| self.wait_for(hindrance)),
            None => self.land(pull, &said),
        }
    }

    /// Each is linked once, so a link that a person takes out stays out.
    fn link_duplicates(&mut self, pull: &Pull) -> Result<()> {
        let mut keys = duplicate_issues(self.store, &self.proposal)?;
        keys.retain(|key| !self.record.answered.contains(&Occasion::Duplicate(key.clone())));
        if let Some(body) = with_duplicates(&pull.post.body, &keys) {
            let (number, post) = (pull.link.number, Post { body, ..pull.post.clone() });
            let what = format!("link more issues in pull request {number}");
            if self.link.write(&what, || self.link.forge().edit_pull(number, &post))?.is_none() {
                return Ok(());
            }
        }
        let linked = keys.into_iter().map(Occasion::Duplicate);
        self.note("it links the issues that repeat its own", |it| it.answered.extend(linked))
    }

    /// GitLab takes ours only once CI has begun, since alone they would pass for a green pipeline.
    fn add_late_statuses(&mut self, pull: &Pull, results: &[CheckResult]) -> Result<()> {
        let occasion = Occasion::Statuses(pull.head.clone());
        if results.is_empty()
            || results.iter().any(|check| is_our_check(&check.name))
            || self.record.answered.contains(&occasion)
            || !self.set_statuses()?
        {
            return Ok(());
        }
        self.note("its statuses are set", |record| record.answered.extend([occasion]))
    }

    fn has_been_ignored(&self) -> bool {
        self.coordinator.operator.timing.ignored.has_passed(self.record.attended_at, now())
    }

    /// `false` if the pull request does not show its branch's head yet.
    fn note_if_taken_over(&mut self, pull: &Pull) -> Result<bool> {
        let is_retargeted = self.is_retargeted(pull);
        if self.record.taken_over
            || (self.record.pushed_head() == Some(&pull.head) && !is_retargeted)
        {
            return Ok(true);
        }
        if !is_retargeted {
            let access = self.link.forge().git_access(self.record.fork.as_deref())?;
            let tip = self.project.repo().remote_tip(remote(&access), &self.proposal.branch)?;
            if tip.is_some() && tip.as_ref() == self.record.pushed_head() {
                return Ok(false);
            }
        }
        self.note("a person has changed it", |record| record.taken_over = true)?;
        Ok(true)
    }

    fn why_it_is_stale(&self) -> Result<Option<&'static str>> {
        let (mirror, proposal) = (self.project.repo(), &self.proposal);
        if self.record.pushed_head() != Some(&proposal.head)
            || mirror.resolve(proposal.head.as_str())?.is_none()
        {
            return Ok(Some("its commits were lost"));
        }
        let is_unwanted =
            |it: &&Member| matches!(it.outcome, Some(State::Declined | State::Obsolete));
        for member in proposal.members.iter().filter(is_unwanted) {
            if mirror.is_ancestor(&member.commit, &proposal.head)? {
                return Ok(Some("one of its fixes is no longer wanted"));
            }
        }
        let has_moved = *self.project.head() != proposal.base;
        Ok((has_moved && conflicts(self.project, mirror, proposal)?)
            .then_some("it no longer merges"))
    }

    /// Says once that the checks have not started, when they have had their time.
    fn report_silence(&mut self, pull: &Pull, ci: &Ci) -> Result<Option<String>> {
        let allowed = self.coordinator.operator.timing.checks_start;
        let is_late =
            self.record.pushed.as_ref().is_some_and(|(_, at)| allowed.has_passed(*at, now()));
        let Some(silence) = ci.silence().filter(|_| is_late) else { return Ok(None) };
        if silence == Silence::NoneAtAll {
            let on_the_base = Ci::of(&self.link.forge().checks(&self.proposal.base)?, &[]);
            // A repository with no CI has nothing to report.
            if on_the_base.silence().is_some() {
                return Ok(None);
            }
        }
        let in_actions = std::env::var_os("GITHUB_ACTIONS").is_some();
        let cause = silence.likely_cause(self.record.fork.is_some(), in_actions);
        let occasion = Occasion::NoChecks(pull.head.clone());
        if !self.record.answered.contains(&occasion)
            && self.say(
                pull.link.number,
                "no checks",
                &remarks::no_checks(&silence, cause, allowed),
            )?
        {
            self.coordinator
                .engine
                .notice(&format!("{}: its checks have not started; {cause}", pull.link.url));
            self.note("its checks have not started", |it| it.answered.extend([occasion]))?;
        }
        Ok(Some(format!("its checks have not started; {cause}")))
    }
}
