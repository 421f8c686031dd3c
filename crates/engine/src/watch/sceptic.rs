//! Having a model read a warning before it interrupts. The rules compare text, and cannot tell whether
//! anybody still comes that way.

use std::collections::BTreeSet;

use driveby_agent::{Agent, ScepticBrief, SessionEnd};
use driveby_attempt::Staffing;
use driveby_core::insight::{Evidence, Insight, Opinion, Scrutiny, subject_of};
use driveby_core::{InsightId, Role, Timestamp};
use driveby_sandbox::{Sandbox, Workspace};
use driveby_watch::signals::is_an_oversight;

use super::Round;
use crate::config::OperatorConfig;
use crate::coordinator::allowance;
use crate::standing::is_running;
use crate::{Error, Result};

/// A few files read. A run that is killed is charged all of this.
const TOKENS: u64 = 1_000_000;
/// Another watch waits for this one's lock.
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
        let has_a_say = self != Self::Absent && is_an_oversight(&insight.seen);
        match insight.current_opinion().map(|it| it.scrutiny_at(now)) {
            None | Some(Scrutiny::Awaited) if has_a_say => Scrutiny::Awaited,
            Some(Scrutiny::Doubted) => Scrutiny::Doubted,
            _ => Scrutiny::Upheld,
        }
    }
}

impl Round<'_> {
    /// `awaited` is what the policy would otherwise interrupt somebody for.
    pub(super) fn consult_the_sceptic(&mut self, awaited: &BTreeSet<InsightId>) -> Result<Sceptic> {
        // A server's threads for requests are few.
        if !self.is_scheduled && self.scene.guest.is_some() {
            return Ok(Sceptic::HasHadItsTurn);
        }
        let (agent, sandbox) = match self.sceptic()? {
            Ok(ready) => ready,
            // The engine may well have the key that this shell lacks.
            Err(_) if !self.is_scheduled && is_running(self.engine)? => {
                return Ok(Sceptic::HasHadItsTurn);
            }
            Err(why) => {
                self.engine.notice(&format!("the rules alone decide what interrupts: {why}"));
                return Ok(Sceptic::Absent);
            }
        };
        for insight in self.to_be_read(awaited)? {
            if self.store.pause()?.is_none() {
                let read = self.have_read(&insight, &agent, &sandbox);
                self.survive(&format!("the sceptic's reading of {}", insight.id), read);
            }
        }
        Ok(Sceptic::HasHadItsTurn)
    }

    /// The inner error is why none can run here.
    fn sceptic(&self) -> Result<Result<(Box<Agent>, Sandbox), String>> {
        let operator = self.engine.config()?;
        Ok(match operator.staff(Role::Sceptic) {
            Staffing::Ready(agent) => Sandbox::new(operator.sandbox_settings(&self.engine.home))
                .map(|sandbox| (agent, sandbox))
                .map_err(|why| format!("the sceptic has no sandbox: {why}")),
            Staffing::Unready { why, .. } => Err(why),
            Staffing::Nobody => Err("there is no sceptic".into()),
        })
    }

    fn to_be_read(&self, awaited: &BTreeSet<InsightId>) -> Result<Vec<Insight>> {
        let (repo, head) = (self.scene.project.repo(), self.scene.project.head());
        // A clone that is behind the one that saw it would show the sceptic nothing wrong.
        let is_here = |piece: &Evidence| match piece {
            Evidence::Commit { commit, .. } => repo.is_ancestor(commit, head).unwrap_or(false),
            _ => true,
        };
        let is_due = |insight: &Insight| {
            awaited.contains(&insight.id)
                && insight.current_opinion().is_none_or(|it| it.may_be_sought_again(self.now))
                && (insight.witness.clone == self.scene.clone
                    || insight.seen.evidence.iter().all(is_here))
        };
        let standing = self.store.standing_insights(self.repo.id)?.into_iter();
        Ok(standing.filter(is_due).take(READINGS_PER_WATCH).collect())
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
        let opinion = Some(Opinion {
            scrutiny,
            reason,
            given_at: self.now,
            was_in_hand: story.is_in_hand,
            failures: insight.current_opinion().map_or(0, |it| it.failures) + u8::from(has_failed),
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
