//! Putting a proposal on the forge: sign, push, set the statuses, open the pull request. Each step
//! looks at what is there first, so it may be taken again after a crash.

use driveby_core::{CommitId, EventKind, Proposal, ProposalStatus, Step};
use driveby_forge::{NewPull, Post, Pull, PullState, UnsignedCommit};
use driveby_git::Pushed;

use super::{Seen, Visit};
use crate::coordinator::publish::propose_members;
use crate::ledger::now;
use crate::mirror::remote;
use crate::wording::{pull_post, statuses};
use crate::{Code, Error, Result};

impl Visit<'_, '_> {
    pub(super) fn open(&mut self) -> Result<()> {
        let mirror = self.project.repo();
        if self.is_unconfirmed()?
            || (self.record.link.is_some() && !matches!(self.look()?, Seen::Open(_)))
        {
            return Ok(());
        }
        if mirror.resolve(self.proposal.head.as_str())?.is_none() {
            return self.give_up_opening("its commits were lost with driveby's clone");
        }
        if self.coordinator.has_lost_a_member(&self.proposal)? {
            return self.give_up_opening("another fix of its batch was dismissed");
        }
        mirror.force_ref(&self.proposal.witness_ref(), &self.proposal.head)?;
        if self.is_locked_out()? {
            return Ok(());
        }
        if let Some(obstacle) = self.confidentiality()? {
            return Err(obstacle.into());
        }
        let post = self.post()?;
        if !(self.find_fork()? && self.seal()? && self.push()?) {
            self.foresee(&post);
            return Ok(());
        }
        let (forge, post) = (self.link.forge(), self.post()?);
        let link = match self.record.link.clone() {
            Some(link) if self.record.pushed_head() != Some(&self.proposal.head) => Some(link),
            Some(link) => {
                let what = format!("update pull request {}", link.number);
                self.link.write(&what, || forge.edit_pull(link.number, &post))?.map(|()| link)
            }
            None => {
                let what = format!("open the pull request \"{}\"", post.title);
                let new = NewPull { head: self.head(), target: self.record.target.clone(), post };
                let (marker, look) = (self.marker(), || self.find_pull());
                match self.link.once(&marker, &what, look, || forge.open_pull(&new))? {
                    // Its reply was lost, and a person has closed or merged it since.
                    Some(pull) if pull.state != PullState::Open => {
                        self.now_open(pull.link)?;
                        return self.look().map(drop);
                    }
                    pull => pull.map(|it| it.link),
                }
            }
        };
        // A commit in a fork can have a status here only once its pull request exists.
        match link {
            Some(link) if self.set_statuses()? => self.now_open(link),
            _ => Ok(()),
        }
    }

    /// A tester may have locked a surface since the patch was proved.
    fn is_locked_out(&self) -> Result<bool> {
        let Proposal { base, head, .. } = &self.proposal.record;
        let repo = self.store.repo(self.repo.id)?.filter(|repo| !repo.locks.is_empty());
        let Some(repo) = repo.filter(|_| self.record.pushed_head() != Some(head)) else {
            return Ok(false);
        };
        Ok(repo.lock_over(self.project.repo().diff(base, head)?.paths(), now()).is_some())
    }

    fn now_open(&mut self, link: driveby_core::PullLink) -> Result<()> {
        let mut record = self.record.clone();
        let url = link.url.clone();
        if record.link.replace(link).is_none() {
            record.attended_at = now();
        }
        self.amend(EventKind::Proposed, &url, |store, proposal| {
            propose_members(store, proposal)?;
            (proposal.status, proposal.pull) = (ProposalStatus::Open, Some(record));
            Ok(())
        })
    }

    /// A pull request that exists already is followed, which closes or redoes it in the open.
    fn give_up_opening(&mut self, why: &str) -> Result<()> {
        let existing = match self.record.link.clone() {
            None => self.find_pull()?.map(|pull| pull.link),
            known => known,
        };
        if let Some(link) = existing {
            return self.now_open(link);
        }
        self.tidy_and_finish(Some(self.proposal.head.clone()), Step::Requeue { why: why.into() })
    }

    fn marker(&self) -> driveby_forge::Marker {
        self.link.marker("pull", [self.proposal.branch.as_str()])
    }

    fn find_pull(&self) -> Result<Option<Pull>, driveby_forge::ForgeError> {
        Ok(self.link.forge().pulls_from(&self.head(), &self.record.target)?.pop())
    }

    fn post(&self) -> Result<Post> {
        let post = pull_post(self.coordinator.engine, self.project, &self.proposal)?;
        Ok(Post { body: self.marker().after(&post.body), ..post })
    }

    /// The writes that would have followed the one that a dry run held back.
    fn foresee(&self, post: &Post) {
        let last = match &self.record.link {
            Some(link) => format!("update pull request {}", link.number),
            None => format!("open the pull request \"{}\"", post.title),
        };
        for what in [self.pushing(), last, self.setting_statuses()] {
            self.link.foresee(&what);
        }
    }

    fn pushing(&self) -> String {
        format!("push {} to {}", self.proposal.head.short(), self.proposal.branch)
    }

    fn setting_statuses(&self) -> String {
        format!("set the gate and review statuses of {}", self.proposal.head.short())
    }

    fn find_fork(&mut self) -> Result<bool> {
        let is_wanted = self.coordinator.operator.repos.of(&self.repo.identity).fork;
        if !is_wanted || self.record.fork.is_some() || self.record.pushed.is_some() {
            return Ok(true);
        }
        let (forge, marker) = (self.link.forge(), self.link.marker("fork", []));
        let fork =
            self.link.once(&marker, "fork it", || forge.find_fork(), || forge.create_fork())?;
        let Some(fork) = fork else { return Ok(false) };
        self.note(&format!("its branch goes to {fork}"), |record| {
            record.fork = Some(fork.clone())
        })?;
        Ok(true)
    }

    /// Puts signed commits in the place of ours, where there is a way to sign.
    fn seal(&mut self) -> Result<bool> {
        let (mirror, base) = (self.project.repo(), &self.proposal.base);
        let operator = self.coordinator.operator;
        if self.record.sealed {
            return Ok(true);
        }
        let ours = mirror.chain(base, &self.proposal.head)?;
        let signed = match operator.commit_key() {
            Some(key) => mirror.sign_commits(base, &ours, operator.signature(now()), key).map_err(
                |cause| Error::new(Code::BadConfig, cause, "check the bot's key in config.toml"),
            )?,
            None if self.link.forge().signs_commits() => match self.signed_by_the_forge(&ours)? {
                Some(signed) => signed,
                None => return Ok(false),
            },
            None => return Ok(true),
        };
        let record = driveby_core::PullRecord { sealed: true, ..self.record.clone() };
        self.amend(EventKind::Followed, "its commits are signed", |_, proposal| {
            let commits = proposal.members.iter_mut().map(|member| &mut member.commit);
            for commit in commits.chain([&mut proposal.head]) {
                if let Some((_, twin)) = ours.iter().zip(&signed).find(|(old, _)| *old == commit) {
                    *commit = twin.clone();
                }
            }
            proposal.pull = Some(record);
            Ok(())
        })?;
        mirror.force_ref(&self.proposal.witness_ref(), &self.proposal.head)?;
        Ok(true)
    }

    /// What was proved is our commits, so the forge's count only if they are the very same change.
    fn signed_by_the_forge(&self, ours: &[CommitId]) -> Result<Option<Vec<CommitId>>> {
        let (mirror, base, forge) = (self.project.repo(), &self.proposal.base, self.link.forge());
        let mut commits = Vec::new();
        for (parent, commit) in std::iter::once(base).chain(ours).zip(ours) {
            let message = mirror.commit(commit)?.message;
            commits.push(UnsignedCommit { message, patch: mirror.diff(parent, commit)? });
        }
        let what = format!("have the commits of {} signed", self.proposal.branch);
        let Some(signed) = self.link.write(&what, || forge.sign(base, &commits))? else {
            return Ok(None);
        };
        let head = signed.last().unwrap_or(base);
        mirror.fetch_commit(remote(&forge.git_access(None)?), head)?;
        let mut is_same = signed.len() == ours.len();
        for ((parent, theirs), our) in std::iter::once(base).chain(&signed).zip(&signed).zip(ours) {
            let (their_commit, our_commit) = (mirror.commit(theirs)?, mirror.commit(our)?);
            is_same &= their_commit.parents == [parent.clone()]
                && their_commit.message.trim_end() == our_commit.message.trim_end()
                && mirror.diff(our, theirs)?.is_empty();
        }
        match is_same {
            true => Ok(Some(signed)),
            false => Err(Error::fault("the forge signed something other than what was proved")),
        }
    }

    fn push(&mut self) -> Result<bool> {
        let (mirror, head) = (self.project.repo(), self.proposal.head.clone());
        let expected = self.record.pushed_head();
        if expected == Some(&head) {
            return Ok(true);
        }
        let access = self.link.forge().git_access(self.record.fork.as_deref())?;
        let push = || mirror.push(remote(&access), &self.proposal.branch, expected, Some(&head));
        let is_there = match self.link.write(&self.pushing(), push)? {
            None => return Ok(false),
            Some(Pushed::Done) => true,
            // A person may have added to our push before we came to store it.
            Some(Pushed::Moved(Some(tip))) => {
                mirror.fetch_commit(remote(&access), &tip)?;
                mirror.is_ancestor(&head, &tip)?
            }
            Some(Pushed::Moved(None)) => false,
            Some(Pushed::Rejected(why)) if self.record.link.is_none() => {
                let hint =
                    "the fix is kept; change the forge's rule, or `[style]` or `[bot]` to suit it";
                return Err(Error::new(
                    Code::NoAccess,
                    format!("the forge rejected the push: {why}"),
                    hint,
                ));
            }
            Some(Pushed::Rejected(_)) => {
                let why = "the forge does not let its branch be rewritten";
                self.note(why, |record| record.beyond_repair = Some(why.into()))?;
                false
            }
        };
        if is_there {
            self.note(&format!("pushed {}", head.short()), |it| {
                it.pushed = Some((head.clone(), now()))
            })?;
        } else if self.record.link.is_none() {
            self.finish(Step::Requeue { why: "someone else has a branch of that name".into() })?;
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn set_statuses(&self) -> Result<bool> {
        let (forge, head) = (self.link.forge(), &self.proposal.head);
        if self.record.pushed_head() != Some(head) {
            return Ok(true);
        }
        let ours = statuses(self.coordinator.engine, &self.proposal)?;
        let set = || {
            let present = forge.checks(head)?;
            let mut missing =
                ours.iter().filter(|it| present.iter().all(|check| check.name != it.name));
            missing.try_for_each(|status| forge.set_status(head, status))
        };
        match self.link.write(&self.setting_statuses(), set) {
            // Whoever works from a fork need not be a writer, and only a writer may set one.
            Err(Error { code: Code::NoAccess, .. }) if self.record.fork.is_some() => Ok(true),
            written => Ok(written?.is_some()),
        }
    }
}
