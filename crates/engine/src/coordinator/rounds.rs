//! One round of the loop, and running rounds until nothing moves.

use std::rc::Rc;
use std::time::{Duration, Instant};

use driveby_core::{Connection, Flood, Proposal, ProposalStatus, RepoId, Repository, State};

use super::pulls::Reading;
use super::{Backoff, Coordinator, FIRST_BACKOFF, Subject, dequeue_all};
use crate::intake::admit;
use crate::link::Link;
use crate::project::{Project, working_clone};
use crate::{Code, Result, issues, mirror, reverts};

/// Between two rounds, when the first moved nothing.
pub(crate) const REST: Duration = Duration::from_secs(2);
const SHORTEST_POLL: Duration = Duration::from_secs(1);
/// In one poll, while pull requests keep being merged under it.
const MOST_FETCHES: u32 = 3;
/// A repository with no finding in one of these needs no look.
const WATCHED_STATES: [State; 6] =
    [State::New, State::Queued, State::Working, State::Held, State::Proposed, State::Landed];

impl<'a> Coordinator<'a> {
    /// Brings a repository's proposals and findings up to date, and starts nothing new. Gives the
    /// default branch as the engine now knows it.
    pub(crate) fn catch_up(&mut self, repo: &Repository) -> Result<Rc<Project>> {
        crate::enrolment::must_be_enrolled(self.store, repo.id)?;
        let _turn = self.turn()?;
        let link = self.link(repo)?;
        self.survey(repo, link.as_ref(), true)
    }

    /// Takes rounds until nothing more can move. What it has done may have moved things on a forge,
    /// so it ends on a look there that finds nothing.
    pub(crate) fn run_until_idle(&mut self, only: Option<RepoId>) -> Result<()> {
        let mut start = self.store.end_of_log()?;
        loop {
            if self.round(only)? {
                continue;
            }
            if self.is_at_work() {
                self.wait(REST);
                continue;
            }
            let end = self.store.end_of_log()?;
            if self.links.is_empty() || std::mem::replace(&mut start, end) == end {
                return Ok(());
            }
            self.polled.clear();
        }
    }

    /// One step for each repository. Says whether any moved. Other processes get their turn between
    /// rounds, unless an attempt is in flight.
    pub(crate) fn round(&mut self, only: Option<RepoId>) -> Result<bool> {
        let turn = self.held_turn.take().map_or_else(|| self.turn(), Ok)?;
        let moved = self.step_all(only);
        self.held_turn = self.is_at_work().then_some(turn);
        moved
    }

    fn step_all(&mut self, only: Option<RepoId>) -> Result<bool> {
        self.report_floods()?;
        let was_at_work = self.is_at_work();
        let mut moved = self.collect()?;
        if was_at_work && !self.is_at_work() {
            // This is when another process may get in.
            return Ok(moved);
        }
        moved |= only.is_none() && self.tend_gossip();
        self.wake_the_changed()?;
        let mut repos = self.engine.repos_to_serve()?;
        // Whoever was served last comes last, so that a busy one starves no other.
        repos.sort_by_key(|repo| self.served.iter().position(|id| *id == repo.id));
        for repo in repos {
            let subject = Subject::Repo(repo.id);
            if only.is_some_and(|only| only != repo.id) || self.is_backing_off(subject) {
                continue;
            }
            if !self.is_due_for_a_poll(&repo) && self.may_rest(&repo) {
                continue;
            }
            let look = self.begin_look(&repo)?;
            match self.step_repo(&repo) {
                Ok(stepped) => {
                    self.backoff.remove(&subject);
                    moved |= stepped;
                    look.filter(|_| !stepped).map_or(Ok(()), |look| self.let_rest(look))?;
                }
                Err(error) => self.back_off([subject], error.about(&repo.identity)),
            }
        }
        Ok(moved)
    }

    fn is_due_for_a_poll(&self, repo: &Repository) -> bool {
        let interval = Duration::from_secs(self.operator.timing.poll.0.into()).max(SHORTEST_POLL);
        repo.forge.is_some()
            && self.polled.get(&repo.id).is_none_or(|last| last.elapsed() >= interval)
    }

    fn step_repo(&mut self, repo: &Repository) -> Result<bool> {
        let polling = self.is_due_for_a_poll(repo);
        if self.store.pause()?.is_some() {
            // `pause` itself may have been cut short.
            if polling {
                dequeue_all(self.engine, repo)?;
                self.polled.insert(repo.id, Instant::now());
            }
            return Ok(false);
        }
        let subject = Subject::Issues(repo.id);
        let polling = polling
            || (!self.is_backing_off(subject)
                && (self.cycles.is_due(repo) || self.is_about_to_push(repo)?));
        if !polling && repo.session().is_none() && self.can_wait(repo.id)? {
            return Ok(false);
        }
        let (start, link) = (self.store.end_of_log()?, self.link(repo)?);
        let project = match self.survey(repo, link.as_ref(), polling) {
            Err(error) if error.code == Code::NotARepository => {
                if self.lost_repos.insert(repo.id) {
                    self.engine.notice(&format!("{error}: {}", error.hint));
                }
                return Ok(false);
            }
            project => project?,
        };
        let moved_on_the_forge = link.is_some() && self.store.end_of_log()? != start;
        self.hold_back_the_unheard(repo)?;
        let moved = self.dispatch(repo, &project)? || moved_on_the_forge;
        let is_at_rest = !moved && self.flights.of(repo.id).next().is_none();
        if let Some(link) = link.as_ref().filter(|_| !self.is_backing_off(subject))
            && let Err(error) = self.cycles.speak(self.engine, link, repo, &project, is_at_rest)
        {
            self.back_off([subject], error.about(&repo.identity));
        }
        self.note_troubled_issues(repo);
        Ok(moved)
    }

    /// Whether a session's fix is to go out in this round, which a ruling or a closing may stop.
    fn is_about_to_push(&self, repo: &Repository) -> Result<bool> {
        let is_next = |it: &Proposal| {
            it.status == ProposalStatus::Opening
                && it.pull.as_ref().is_some_and(|pull| pull.link.is_none())
                && !self.is_backing_off(Subject::Proposal(it.id))
        };
        Ok(repo.session().is_some()
            && self.store.open_proposals(repo.id)?.iter().any(|it| is_next(it)))
    }

    fn note_troubled_issues(&mut self, repo: &Repository) {
        for fault in self.cycles.take_faults() {
            self.note_fault(fault.about(&repo.identity));
        }
    }

    /// Nothing is started, pushed or landed for an issue whose rulings cannot be read.
    fn hold_back_the_unheard(&mut self, repo: &Repository) -> Result<()> {
        for id in self.cycles.unheard(self.store, repo.id)? {
            let mut proposals = self.store.open_proposals(repo.id)?;
            proposals.retain(|it| it.members.iter().any(|member| member.finding == id));
            let until = Instant::now() + FIRST_BACKOFF;
            let proposals = proposals.iter().map(|it| Subject::Proposal(it.id));
            for subject in proposals.chain([Subject::Finding(id)]) {
                let backoff = self.backoff.entry(subject).or_insert(Backoff { faults: 0, until });
                backoff.until = backoff.until.max(until);
            }
        }
        Ok(())
    }

    /// Whether it has nothing to follow, or has its one attempt in flight.
    fn can_wait(&self, repo: RepoId) -> Result<bool> {
        let counts = self.store.count_by_state(repo)?;
        Ok((!self.flights.are_remote() && self.flights.of(repo).next().is_some())
            || (!WATCHED_STATES.iter().any(|state| counts.contains_key(state))
                && self.store.open_proposals(repo)?.is_empty()))
    }

    /// Follows the repository's proposals, landed fixes and issues. The forge is read only when
    /// `polling`, and all that is to be read comes before anything is pushed or landed.
    fn survey(
        &mut self,
        repo: &Repository,
        link: Option<&Link<'a>>,
        polling: bool,
    ) -> Result<Rc<Project>> {
        let polled = link.filter(|_| polling);
        let (project, reading) = match polled.zip(repo.forge.as_ref()) {
            Some((link, connection)) => self.poll(link, repo, connection)?,
            None => (Rc::new(Project::of(working_clone(repo)?)?), Reading::default()),
        };
        self.follow(repo, &project)?;
        // A revert can only be seen of a fix that is known to have landed.
        if link.is_none() || (polling && !reading.some_unread && !reading.needs_a_fetch) {
            reverts::scan(self.engine, repo.id, &project)?;
        }
        if self.store.count_by_state(repo.id)?.contains_key(&State::New) {
            let limits = project.limits(self.operator);
            self.store.write(|store| admit(store, repo.id, limits))?;
        }
        let subject = Subject::Issues(repo.id);
        if let Some(link) = polled.filter(|_| !self.is_backing_off(subject))
            && let Err(error) = issues::sync(self.engine, link, repo.id, &project)
                .and(self.cycles.poll(self.engine, link, repo, &project))
        {
            self.back_off([subject], error.about(&repo.identity));
        }
        self.note_troubled_issues(repo);
        self.hold_back_the_unheard(repo)?;
        if let Some(link) = link {
            self.act_on_pulls(link, repo, &project, &reading)?;
        }
        Ok(project)
    }

    fn poll(
        &mut self,
        link: &Link<'a>,
        repo: &Repository,
        connection: &Connection,
    ) -> Result<(Rc<Project>, Reading)> {
        let mut fetches = 0;
        loop {
            let project = Rc::new(mirror::refresh(link, &repo.identity, connection, None)?);
            self.polled.insert(repo.id, Instant::now());
            self.bases.retain(|(id, _), _| *id != repo.id);
            let reading = self.read_pulls(link, repo, &project)?;
            fetches += 1;
            if !reading.needs_a_fetch || fetches == MOST_FETCHES {
                return Ok((project, reading));
            }
        }
    }

    pub(super) fn link(&mut self, repo: &Repository) -> Result<Option<Link<'a>>> {
        let Some(connection) = &repo.forge else { return Ok(None) };
        if self.links.get(&repo.id).is_none_or(|link| link.address != connection.address) {
            self.links.insert(repo.id, Link::to(self.engine, &repo.identity, &connection.address)?);
        }
        Ok(self.links.get(&repo.id).cloned())
    }

    fn report_floods(&self) -> Result<()> {
        let is_news = |flood: &Flood| flood.is_paused() && !flood.reported;
        if !self.store.floods()?.iter().any(is_news) {
            return Ok(());
        }
        self.store.write(|store| {
            for flood in store.floods()?.into_iter().filter(is_news) {
                self.engine.notice(&format!(
                    "{0} is paused for flooding; `driveby resume {0}` lets their findings in again",
                    flood.nominator
                ));
                store.save_flood(&Flood { reported: true, ..flood }, None)?;
            }
            Ok(())
        })
    }
}
