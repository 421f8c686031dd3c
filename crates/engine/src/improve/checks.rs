//! Running an asset: the rig that verification and the guard share.

use std::io;
use std::time::Duration;

use driveby_agent::{Agent, Backend, Session, SessionEnd, prompt_digest};
use driveby_assets::verify::{
    self, Fill, Interrupted, Interruption, Outcome, Rig, Unverified, Verification,
};
use driveby_attempt::{Staffing, Workbench};
use driveby_core::{AgentRun, CommitId, Role};
use driveby_sandbox::{Job, Workspace};

use super::step::Step;
use super::stopping::SIGNALLED;
use super::workshop::{Flow, Workshop};
use crate::project::spec;
use crate::{Error, Result};

/// For one run of a hook, a script or a linter.
const RUN_TIMEOUT: Duration = Duration::from_secs(60);

/// A commit with its dependencies, and the repository's own tests.
pub(super) struct Ground<'a> {
    pub bench: &'a Workbench<'a>,
    tests: Option<&'a Job>,
}

impl Workshop<'_> {
    pub(super) fn verify(&self, step: &mut Step) -> Flow {
        let (asset, patch) = (&step.finding.asset, step.patch());
        let cases = step.cases.clone().unwrap_or_default();
        let verification = self.on_ground(&step.base, |ground| {
            self.engine.step("verifying, before against after");
            self.run_on(ground, !cases.skill.is_empty(), |rig, fill| {
                verify::verify(rig, fill, &patch, asset, &cases)
            })
        })?;
        for result in verification.cases.iter().chain(&verification.floor) {
            self.engine.notice(&format!("  {result}"));
        }
        self.engine.notice(&format!("Verification: {}", verification.summary()));
        step.verification = Some(verification);
        Ok(())
    }

    pub(super) fn on_ground<T>(
        &self,
        base: &CommitId,
        work: impl FnOnce(&Ground<'_>) -> Flow<T>,
    ) -> Flow<T> {
        let spec = spec(self.repo(), base, &self.project.config, self.engine.config()?);
        if spec.setup.as_ref().is_some_and(|setup| !setup.hosts.is_empty()) {
            self.get_consent()?;
        }
        self.lend(&spec, |bench| work(&Ground { bench, tests: spec.verify.as_ref() }))
    }

    /// The first of the configured agents that is a real CLI, or why there is none.
    fn trial_agent(&self) -> Result<Result<Agent, Unverified>> {
        let mut missing = Unverified::NoTrialAgent;
        for role in [Role::Editor, Role::Critic] {
            match self.engine.config()?.staff(role) {
                Staffing::Ready(agent) if !matches!(agent.backend, Backend::Command(_)) => {
                    return Ok(Ok(*agent));
                }
                Staffing::Unready { why, .. } => missing = Unverified::MissingCli(why),
                _ => {}
            }
        }
        Ok(Err(missing))
    }

    /// Only the trials of a skill call a model, and they are charged like any other call.
    pub(super) fn run_on(
        &self,
        ground: &Ground<'_>,
        has_trials: bool,
        run: impl FnOnce(&Rig<'_>, &Fill<'_>) -> Result<Verification, Interrupted>,
    ) -> Flow<Verification> {
        let fill = |workspace: &Workspace| ground.bench.fill(workspace).map_err(io::Error::other);
        let rig = Rig {
            sandbox: Some(ground.bench.sandbox()),
            scratch: &self.engine.home.scratch_dir(),
            agent: None,
            tests: ground.tests,
            tokens: 0,
            timeout: RUN_TIMEOUT.min(self.engine.config()?.job_timeout()),
            cancelled: &SIGNALLED,
        };
        let agent = match self.trial_agent()? {
            Ok(agent) if has_trials => agent,
            none => {
                let mut verification = run(&rig, &fill).map_err(Error::fault)?;
                if let (Outcome::Unverified(cause @ Unverified::NoTrialAgent), Err(why)) =
                    (&mut verification.outcome, none)
                {
                    *cause = why;
                }
                return Ok(verification);
            }
        };
        let (verification, _) = self.spend(|tokens| {
            Ok(as_session(&agent, run(&Rig { agent: Some(&agent), tokens, ..rig }, &fill)))
        })?;
        Ok(verification.map_err(Error::fault)?)
    }
}

fn as_session(agent: &Agent, trials: Result<Verification, Interrupted>) -> Session<Verification> {
    let (tokens, end) = match trials {
        Ok(verification) => (verification.tokens, SessionEnd::Done(verification)),
        Err(Interrupted { why: Interruption::Outage(why), tokens }) => {
            (tokens, SessionEnd::Outage(why))
        }
        Err(Interrupted { why, tokens }) => (tokens, SessionEnd::Stopped(why.to_string())),
    };
    let run = AgentRun {
        role: Role::Editor,
        harness: agent.backend.name().into(),
        harness_version: None,
        model: None,
        prompt_digest: prompt_digest(Role::Editor),
        tokens,
    };
    Session { end, run, transcript: String::new() }
}
