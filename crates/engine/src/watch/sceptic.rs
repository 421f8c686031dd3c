//! Having a model read a warning before it interrupts. The rules compare text, and cannot tell whether
//! anybody still comes that way, or whether two branches do one job.

use std::collections::BTreeSet;

use driveby_agent::{Agent, ScepticBrief, SessionEnd};
use driveby_core::insight::{Evidence, Insight, Opinion, Scrutiny, Signal, subject_of};
use driveby_core::{InsightId, Role, Timestamp};
use driveby_sandbox::{Sandbox, Workspace};
use driveby_watch::signals::{is_about_open_branches, is_open_to_doubt};

use super::Round;
use crate::config::OperatorConfig;
use crate::coordinator::allowance;
use crate::standing::is_running;
use crate::{Error, Result};

/// A few files read. A run that is killed is charged all of this.
const TOKENS: u64 = 1_000_000;
/// An engine's next watch waits for them.
const READINGS_PER_WATCH: usize = 3;
/// In the same words each time, so that `run` says it once.
const MODEL_WORK_WAITS: &str = "model work waits for its budget, or after an outage";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sceptic {
    /// The rules alone decide.
    Absent,
    /// What awaits it keeps its place in the daily budget.
    YetToRead,
    HasHadItsTurn,
}

impl Sceptic {
    pub(super) fn before_reading(operator: &OperatorConfig) -> Self {
        if operator.has(Role::Sceptic) { Self::YetToRead } else { Self::Absent }
    }

    pub(super) fn scrutiny(self, insight: &Insight, now: Timestamp) -> Scrutiny {
        let has_a_say = self != Self::Absent && is_open_to_doubt(&insight.seen);
        match insight.current_opinion().map(|it| it.scrutiny_at(now)) {
            None | Some(Scrutiny::Awaited) if has_a_say => Scrutiny::Awaited,
            Some(Scrutiny::Doubted) => Scrutiny::Doubted,
            _ => Scrutiny::Upheld,
        }
    }
}

impl Round<'_> {
    /// `awaited` is what the policy would otherwise interrupt somebody for. `None` if another watch is
    /// having it read, and will judge again.
    pub(super) fn consult_the_sceptic(
        &mut self,
        awaited: &BTreeSet<InsightId>,
    ) -> Result<Option<Sceptic>> {
        let Some(_lock) = self.engine.try_lock("sceptic")? else { return Ok(None) };
        // A server's threads for requests are few.
        if !self.is_scheduled && self.scene.guest.is_some() {
            return Ok(Some(Sceptic::HasHadItsTurn));
        }
        let (agent, sandbox) = match self.engine.sandboxed(Role::Sceptic)? {
            Ok(ready) => ready,
            // The engine may well have the key that this shell lacks.
            Err(_) if !self.is_scheduled && is_running(self.engine)? => {
                return Ok(Some(Sceptic::HasHadItsTurn));
            }
            Err(why) => {
                self.engine.notice(&format!("the rules alone decide what interrupts: {why}"));
                return Ok(Some(Sceptic::Absent));
            }
        };
        // Another watch may have had some read since they were judged.
        let mut unread = self.store.standing_insights(self.repo.id)?;
        unread.retain(|it| {
            awaited.contains(&it.id) && self.is_as_it_was_left(it) && self.may_have_read(it)
        });
        for insight in unread.iter().take(READINGS_PER_WATCH) {
            if self.store.pause()?.is_none() {
                let read = self.have_read(insight, &agent, &sandbox);
                self.survive(&format!("the sceptic's reading of {}", insight.id), read);
            }
        }
        Ok(Some(Sceptic::HasHadItsTurn))
    }

    pub(super) fn may_have_read(&self, insight: &Insight) -> bool {
        last_opinion(insight).is_none_or(|it| it.may_be_sought_again(self.now))
            && self.can_show(insight)
    }

    /// A clone that is behind the one that saw it would show the sceptic nothing wrong.
    fn can_show(&self, Insight { seen, witness, .. }: &Insight) -> bool {
        let (project, saw_it) = (&self.scene.project, witness.clone == self.scene.clone);
        if is_about_open_branches(seen) {
            // A forge that is down leaves its pull requests out.
            let open = self.scene.branches();
            let is_open = |name: &String| open.iter().any(|it| it.name == *name);
            return saw_it && seen.concerns.branches.iter().all(is_open);
        }
        let mut commits = seen.evidence.iter().filter_map(Evidence::commit_id);
        saw_it || commits.all(|it| project.repo().is_ancestor(it, project.head()).unwrap_or(false))
    }

    /// Their keys.
    pub(super) fn doubted_conflicts(&self) -> Result<BTreeSet<String>> {
        let mut doubted = self.store.standing_insights(self.repo.id)?;
        doubted.retain(|Insight { seen, opinion, .. }| {
            seen.signal == Signal::Conflict
                && opinion.as_ref().is_some_and(|it| it.scrutiny == Scrutiny::Doubted)
        });
        Ok(doubted.into_iter().map(|it| it.seen.key).collect())
    }

    fn have_read(&self, insight: &Insight, agent: &Agent, sandbox: &Sandbox) -> Result<()> {
        let (project, warning) = (&self.scene.project, &insight.seen);
        let waits = |_| Error::fault(MODEL_WORK_WAITS);
        allowance(self.store, self.engine.config()?, self.repo.id)?.map_err(waits)?;
        self.engine.step(&format!("having the sceptic read {}", insight.id));
        let story = self.open_branches(&mut self.branch_cache())?.backstory(warning)?;
        let files = Workspace::create(&self.engine.home.scratch_dir()).map_err(Error::fault)?;
        project.repo().export(project.head(), files.checkout())?;
        let brief = ScepticBrief { warning, history: &story.passages };
        let read = |tokens| agent.scrutinise(sandbox, &files, &brief, tokens).map_err(Error::fault);
        let session = self.engine.side_run_for(self.repo.id, project.head(), TOKENS, read)?;
        let session = session.map_err(waits)?;
        let (scrutiny, reason) = match session.end {
            SessionEnd::Done(Ok(verdict)) => verdict,
            SessionEnd::Done(Err(none)) => (Scrutiny::Awaited, none.0),
            SessionEnd::Outage(why) if session.run.tokens.total() == 0 => return Err(waits(why)),
            SessionEnd::Stopped(why) | SessionEnd::Outage(why) => (Scrutiny::Awaited, why),
        };
        let has_failed = scrutiny == Scrutiny::Awaited;
        let failed_before = last_opinion(insight).map_or(0, |it| it.failures);
        let opinion = Some(Opinion {
            scrutiny,
            reason,
            given_at: self.now,
            was_in_hand: story.is_in_hand,
            failures: if has_failed { failed_before.saturating_add(1) } else { 0 },
            subject: subject_of(warning),
        });
        self.store.write(|store| -> Result<()> {
            let Some(latest) = store.insight_for(self.repo.id, warning)? else { return Ok(()) };
            Ok(store.save_insight(&Insight { opinion, ..latest })?)
        })?;
        let see = format!("it gave no verdict; see `driveby insights --explain {}`", insight.id);
        if has_failed { Err(Error::fault(see)) } else { Ok(()) }
    }
}

/// Each push may cite other files of a branch, and that does not pay for another reading.
fn last_opinion(insight: &Insight) -> Option<&Opinion> {
    match is_about_open_branches(&insight.seen) {
        true => insight.opinion.as_ref(),
        false => insight.current_opinion(),
    }
}
