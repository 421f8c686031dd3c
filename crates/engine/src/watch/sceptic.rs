//! Having a model read a warning before it interrupts. The rules compare text, and cannot tell whether
//! anybody still comes that way.

use std::collections::BTreeSet;

use driveby_agent::{Agent, ScepticBrief, SessionEnd};
use driveby_attempt::Staffing;
use driveby_core::insight::{Insight, Opinion, Scrutiny};
use driveby_core::{InsightId, Role};
use driveby_sandbox::{Sandbox, Workspace};
use driveby_watch::signals::is_an_oversight;

use super::{Person, Round};
use crate::{Error, Result};

/// A few files read. A run that is killed is charged all of this.
const TOKENS: u64 = 1_000_000;
/// Another watch waits for this one's lock.
const READINGS_PER_WATCH: usize = 3;

pub(super) fn scrutiny(insight: &Insight, has_a_sceptic: bool) -> Scrutiny {
    match insight.current_opinion().map(|it| it.scrutiny) {
        None | Some(Scrutiny::Awaited) if has_a_sceptic && is_an_oversight(&insight.seen) => {
            Scrutiny::Awaited
        }
        Some(Scrutiny::Doubted) => Scrutiny::Doubted,
        _ => Scrutiny::Upheld,
    }
}

impl Round<'_> {
    /// The sceptic is asked only about what the policy would otherwise interrupt somebody for.
    pub(super) fn judge_with_the_sceptic(&mut self, audience: &[Person]) -> Result<()> {
        let operator = self.engine.config()?;
        let awaited = self.judge(audience, operator.has(Role::Sceptic))?;
        if awaited.is_empty() {
            return Ok(());
        }
        let sandbox = || Sandbox::new(operator.sandbox_settings(&self.engine.home)).ok();
        let sceptic = match operator.staff(Role::Sceptic) {
            Staffing::Ready(agent) => sandbox().map(|sandbox| (agent, sandbox)),
            _ => None,
        };
        if let Some((agent, sandbox)) = &sceptic {
            for insight in self.to_be_read(&awaited)? {
                let read = self.have_read(&insight, agent, sandbox);
                self.survive(&format!("the sceptic's reading of {}", insight.id), read);
            }
        }
        self.judge(audience, sceptic.is_some()).map(drop)
    }

    /// An answer that does not count is paid for too, so it is asked for again only after a day.
    fn to_be_read(&self, awaited: &BTreeSet<InsightId>) -> Result<Vec<Insight>> {
        if self.store.pause()?.is_some() {
            return Ok(Vec::new());
        }
        let is_due = |insight: &Insight| {
            awaited.contains(&insight.id)
                && insight.current_opinion().is_none_or(|it| it.given_at <= self.now.a_day_before())
        };
        let standing = self.store.standing_insights(self.repo.id)?.into_iter();
        Ok(standing.filter(is_due).take(READINGS_PER_WATCH).collect())
    }

    fn have_read(&self, insight: &Insight, agent: &Agent, sandbox: &Sandbox) -> Result<()> {
        let (project, warning) = (&self.scene.project, &insight.seen);
        let read = |tokens| {
            self.engine.step(&format!("having the sceptic read {}", insight.id));
            let history = self.open_branches(&mut self.branch_cache())?.backstory(warning)?;
            let files = Workspace::create(&self.engine.home.scratch_dir()).map_err(Error::fault)?;
            project.repo().export(project.head(), files.checkout())?;
            let brief = ScepticBrief { warning, history: &history };
            agent.scrutinise(sandbox, &files, &brief, tokens).map_err(Error::fault)
        };
        let session = self.engine.side_run_for(self.repo.id, project.head(), TOKENS, read)?;
        let (scrutiny, reason) = match session.map(|it| it.end) {
            Ok(SessionEnd::Done(Ok(verdict))) => verdict,
            Ok(SessionEnd::Done(Err(none))) => (Scrutiny::Awaited, none.0),
            Ok(SessionEnd::Stopped(why)) => (Scrutiny::Awaited, why),
            // In the same words each time, so that `run` says it once.
            Ok(SessionEnd::Outage(_)) | Err(_) => {
                return Err(Error::fault("model work waits for its budget, or after an outage"));
            }
        };
        let opinion = Some(Opinion::on(warning, scrutiny, reason, self.now));
        self.store.write(|store| -> Result<()> {
            let Some(latest) = store.insight_for(self.repo.id, warning)? else { return Ok(()) };
            Ok(store.save_insight(&Insight { opinion, ..latest })?)
        })?;
        match scrutiny {
            Scrutiny::Awaited => Err(Error::fault(format!(
                "it gave no verdict, and is asked again in a day; see `driveby insights --explain {}`",
                insight.id
            ))),
            _ => Ok(()),
        }
    }
}
