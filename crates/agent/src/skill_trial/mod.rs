//! Whether one prompt makes a real agent CLI reach for one skill.

mod request;

use std::sync::{Arc, Mutex, PoisonError};

use driveby_core::Tokens;
use driveby_sandbox::{Account, Allowance, Broker, End, Fault, Job, Sandbox, Stop, Workspace};

use crate::harness::{FRESH_DIRECTORY, Report};
use crate::session::remark;
use crate::{Agent, Backend, NotInstalled};
use request::Seen;

/// A model may look around before it picks a skill, but not for long.
const TURNS: u32 = 3;

pub struct SkillTrial<'a> {
    pub prompt: &'a str,
    pub candidate: &'a TrialSkill,
    /// All the skills to install, the candidate among them, by path below the skills directory.
    pub files: &'a [(String, Vec<u8>)],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrialSkill {
    pub directory: String,
    pub name: String,
    /// `None` if the front matter gives none, which leaves the CLI to make one up.
    pub description: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tried {
    pub end: TrialEnd,
    pub tokens: Tokens,
}

/// Its text is redacted and short, but is data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrialEnd {
    Ran {
        triggered: bool,
        /// As the model called them, in order.
        tools: Vec<String>,
        /// What the model read, if that was not the description as written.
        altered: Option<String>,
    },
    /// The CLI did not tell the model of the skill. No model was asked.
    NotListed,
    /// Another skill is offered under its name. No model was asked.
    Shadowed(String),
    /// The back end is a command, or has no model.
    Unsupported,
    NotInstalled(NotInstalled),
    TimedOut,
    OutOfTokens,
    Unreadable(String),
    Outage(String),
}

impl Agent {
    /// `workspace` should be empty, so that the trial's skills are all that the CLI can find.
    pub fn try_skill(
        &self,
        sandbox: &Sandbox,
        workspace: &Workspace,
        trial: &SkillTrial<'_>,
        tokens: u64,
    ) -> Result<Tried, Fault> {
        let untried = |end| Ok(Tried { end, tokens: Tokens::default() });
        let harness = match self.backend.harness() {
            Ok(harness) => harness,
            Err(missing) => return untried(TrialEnd::NotInstalled(missing)),
        };
        let launch = harness.launch_trial(trial.prompt, self.model.as_deref());
        let Some((mut launch, upstream)) = launch.zip(self.upstream.clone()) else {
            return untried(TrialEnd::Unsupported);
        };
        for (path, bytes) in trial.files {
            launch.extras.files.push((format!("{FRESH_DIRECTORY}/skills/{path}"), bytes.clone()));
        }
        launch.start_empty(FRESH_DIRECTORY);
        launch.set("DRIVEBY_INSIDE_AGENT", "1");
        launch.extras.read_only_checkout = true;

        let seen = Arc::new(Mutex::new(Seen::new(trial, self.backend == Backend::Codex)));
        let watcher = Arc::clone(&seen);
        let allowance = Allowance { model: self.pinned_model(), tokens, calls: TURNS };
        let broker = Broker::watched(upstream, allowance, move |request| {
            let mut seen = watcher.lock().unwrap_or_else(PoisonError::into_inner);
            seen.read(request);
            !seen.is_settled()
        });
        let job = Job { env: launch.env, ..Job::new(launch.command, self.timeout) };
        let ran = sandbox.run_with_broker(workspace, &job, &broker, &launch.extras);
        let account = broker.account();
        let end = match ran {
            Ok(ran) => {
                let seen = seen.lock().unwrap_or_else(PoisonError::into_inner);
                let mut report = harness.read(&ran.stdout);
                if seen.is_blank() {
                    report.failure = Some(format!("no model was called. {}", ran.finished.output));
                }
                conclude(&seen, &account, ran.finished.end, report, |text| remark(text, &broker))
            }
            // An error would lose the count of what has been spent.
            Err(fault) if account.tokens.total() > 0 => {
                TrialEnd::Outage(remark(&fault.to_string(), &broker))
            }
            Err(fault) => return Err(fault),
        };
        Ok(Tried { end, tokens: account.tokens })
    }
}

fn conclude(
    seen: &Seen,
    account: &Account,
    end: End,
    report: Report,
    clean: impl Fn(&str) -> String,
) -> TrialEnd {
    match (&account.stopped, end, report.failure) {
        _ if seen.is_settled() => seen.end(clean),
        (Some(Stop::Outage(why)), ..) => TrialEnd::Outage(clean(why)),
        (Some(Stop::OutOfTokens), ..) => TrialEnd::OutOfTokens,
        (Some(Stop::OutOfCalls), ..) if seen.used_tools() => seen.end(clean),
        (Some(Stop::OutOfCalls), ..) => TrialEnd::Unreadable("no call was answered".into()),
        (None, End::TimedOut, _) => TrialEnd::TimedOut,
        (None, _, Some(why)) => TrialEnd::Unreadable(clean(&why)),
        (None, End::Exited(0), None) => seen.end(clean),
        (None, end, None) => TrialEnd::Unreadable(format!("it ended with {end:?}")),
    }
}
