//! What one look at a repository's tracker has to hand.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use driveby_core::{Actor, Finding, IssueKey, Limits, Login, Proposal, RepoId, State};
use driveby_forge::{ForgeError, Issue, IssueFilter, IssueState, PullState};
use driveby_store::{Store, Stored};

use super::LABEL;
use super::standing::{mention, pull_of};
use crate::link::{Link, is_a_bot};
use crate::project::Project;
use crate::{Engine, Result, get_or_try};

const MOST_ERRORS: usize = 3;

pub(crate) struct Desk<'a> {
    pub engine: &'a Engine,
    pub store: &'a Store,
    pub link: &'a Link<'a>,
    pub repo: RepoId,
    pub project: &'a Project,
    pub limits: Limits,
    /// The open issues that this look is about.
    pub listed: Vec<Issue>,
    /// Those whom the operator has listed as testers.
    pub reporters: Vec<Login>,
    writers: RefCell<BTreeMap<Login, bool>>,
    has_issues: OnceCell<bool>,
    pub has_waited_a_second: OnceCell<()>,
}

pub(crate) enum Sight {
    Seen(Box<Issue>),
    /// Deleted, or moved to another repository.
    Gone,
    /// Issues are switched off, which hides them all.
    Hidden,
    /// It exists, but may not be read, so whatever rests on it stays as it is.
    Confidential,
}

impl Sight {
    pub(crate) fn is_seen(&self) -> bool {
        matches!(self, Self::Seen(_))
    }

    /// What someone has done to take the issue away from us, if anything.
    pub(crate) fn withdrawal(&self, needs_the_label: bool) -> Option<&'static str> {
        match self {
            Self::Gone => Some("was deleted or moved"),
            Self::Seen(issue) if issue.state != IssueState::Open => Some("was closed"),
            Self::Seen(issue) if needs_the_label && !issue.has_label(LABEL) => {
                Some("lost its label")
            }
            _ => None,
        }
    }
}

impl<'a> Desk<'a> {
    /// Reads nothing from the tracker yet.
    pub(crate) fn new(
        engine: &'a Engine,
        link: &'a Link<'a>,
        repo: RepoId,
        project: &'a Project,
    ) -> Result<Self> {
        let (store, operator) = (engine.store()?, engine.config()?);
        let mut reporters = operator.reporters.clone();
        reporters.extend(
            store.repo(repo)?.iter().flat_map(|it| operator.repos.of(&it.identity).reporters),
        );
        Ok(Self {
            engine,
            store,
            link,
            repo,
            project,
            limits: project.limits(operator),
            listed: Vec::new(),
            reporters,
            writers: RefCell::default(),
            has_issues: OnceCell::new(),
            has_waited_a_second: OnceCell::new(),
        })
    }

    pub(crate) fn list(&mut self, filter: &IssueFilter) -> Result<()> {
        match self.link.tracker().issues(filter) {
            Err(ForgeError::NotFound(_) | ForgeError::Forbidden(_) | ForgeError::Rejected(_))
                if !self.has_issues()? => {}
            listed => self.listed = listed?,
        }
        Ok(())
    }

    /// The tracker is asked once for each account.
    pub(crate) fn is_writer(&self, login: &Login) -> Result<bool> {
        if let Some(known) = self.writers.borrow().get(login) {
            return Ok(*known);
        }
        let is_writer = self.link.tracker().is_writer(login)?;
        self.writers.borrow_mut().insert(login.clone(), is_writer);
        Ok(is_writer)
    }

    /// One that the operator has listed as a tester is none.
    pub(crate) fn is_a_bot(&self, login: &Login) -> bool {
        is_a_bot(login) && !self.reporters.contains(login)
    }

    pub(crate) fn actor(&self, login: &Login, session: Option<&str>) -> Actor {
        let host = self.link.address.url.split('/').nth(2).unwrap_or_default();
        Actor::new(login.as_str(), host, session)
    }

    pub(super) fn has_issues(&self) -> Result<bool> {
        let ask = || Ok(self.link.linear.is_some() || self.link.forge().repository()?.has_issues);
        get_or_try(&self.has_issues, ask).copied()
    }

    /// Costs nothing if the issue is listed.
    pub(crate) fn look_at(&self, key: &IssueKey) -> Result<Sight> {
        match self.listed.iter().find(|issue| issue.link.key == *key) {
            Some(issue) => Ok(Sight::Seen(issue.clone().into())),
            None if !self.has_issues()? => Ok(Sight::Hidden),
            None => self.look_afresh(key),
        }
    }

    pub(crate) fn look_afresh(&self, key: &IssueKey) -> Result<Sight> {
        Ok(match self.link.tracker().issue(key) {
            Ok(Some(issue)) => Sight::Seen(issue.into()),
            Ok(None) if self.has_issues()? => Sight::Gone,
            Ok(None) => Sight::Hidden,
            Err(ForgeError::Confidential(_)) => Sight::Confidential,
            Err(error) => return Err(error.into()),
        })
    }

    /// As the tracker can follow it.
    pub(super) fn pull_mention(&self, finding: &Finding) -> Result<Option<String>> {
        Ok(pull_of(self.store, finding)?.map(|pull| mention(pull, self.link.linear.is_some())))
    }

    /// A merge closes the issue, and we may hear of that first. It must not pass for a no.
    pub(crate) fn is_about_to_land(&self, finding: &Finding) -> Result<bool> {
        // Its pull request may exist, and be merged, though we have yet to learn of it.
        let may_be_out = |it: &Stored<Proposal>| {
            it.undecided().any(|member| member.finding == finding.id)
                && it.pull.as_ref().is_some_and(|pull| pull.pushed.is_some() && pull.link.is_none())
        };
        if finding.state() == State::Working
            && self.store.open_proposals(self.repo)?.iter().any(may_be_out)
        {
            return Ok(true);
        }
        let Some(link) =
            pull_of(self.store, finding)?.filter(|_| finding.state() == State::Proposed)
        else {
            return Ok(false);
        };
        let pull = self.link.forge().pull(link.number)?;
        Ok(pull.is_some_and(|pull| matches!(pull.state, PullState::Merged { .. })))
    }
}

/// Gives the first error. One issue's trouble must not keep the others waiting, but so many
/// errors are the forge's own.
pub(super) fn each<T>(
    items: impl IntoIterator<Item = T>,
    work: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let errors = items.into_iter().map(work).filter_map(Result::err).take(MOST_ERRORS);
    errors.reduce(|first, _| first).map_or(Ok(()), Err)
}
