//! One run of an agent: in the sandbox, behind a broker of its own.

use std::time::Duration;

use driveby_core::{AgentRun, Candidate, Role, Story};
use driveby_sandbox::{
    Allowance, Broker, Credential, Fault, INSIDE_CHECKOUT, INSIDE_HOME, Job, Protocol, Sandbox,
    Upstream, Workspace,
};

use crate::answer::only_answer;
use crate::backend::Backend;
use crate::diagnosis::{self, Diagnosis};
use crate::harness::{self, FRESH_DIRECTORY, Launch, Task};
use crate::locate::NotInstalled;
use crate::prompt::{self, FixBrief, ReviewItem, prompt_digest};
use crate::session::{self, Answered, Session, SessionEnd};
use crate::story_prompt::{self, InvestigationBrief};
use crate::transcript::Transcript;
use crate::triage::{self, Sorted};
use crate::verdict::{self, ItemVerdict, NoVerdict};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    pub backend: Backend,
    /// With `None`, the back end's own default.
    pub model: Option<String>,
    /// Only a [`Backend::Command`] can do without one.
    pub upstream: Option<Upstream>,
    /// The most model calls in one run.
    pub turns: u32,
    pub timeout: Duration,
}

impl Agent {
    /// The program that would run, for a person to read. A command is not looked for.
    pub fn locate(&self) -> Result<String, NotInstalled> {
        Ok(self.backend.harness()?.program())
    }

    /// Leaves the patch in `workspace`, and returns the fixer's closing words, redacted.
    pub fn fix(
        &self,
        sandbox: &Sandbox,
        workspace: &Workspace,
        brief: &FixBrief,
        tokens: u64,
    ) -> Result<Session<String>, Fault> {
        let files = std::slice::from_ref(&brief.path);
        let task = Task { files, ..Task::new(Role::Fixer, prompt::for_fixer(brief), tokens) };
        self.run(sandbox, workspace, task, |transcript, broker| {
            session::remark(&transcript.closing_words(), broker)
        })
    }

    /// `workspace` holds the checkout with every item applied. Verdicts are in the items' order.
    pub fn review(
        &self,
        sandbox: &Sandbox,
        workspace: &Workspace,
        items: &[ReviewItem],
        tokens: u64,
    ) -> Answered<Vec<ItemVerdict>> {
        let task = Task::new(Role::Reviewer, prompt::for_reviewer(items), tokens);
        let ids: Vec<_> = items.iter().map(|item| item.id.as_str()).collect();
        self.run(sandbox, workspace, task, |transcript, broker| {
            let mut verdicts = verdict::given_in(transcript, &ids)
                .map_err(|why| NoVerdict(session::remark(&why.0, broker)))?;
            for verdict in &mut verdicts {
                verdict.reason = session::remark(&verdict.reason, broker);
            }
            Ok(verdicts)
        })
    }

    /// The triager judges from the text alone, so `workspace` may be empty.
    pub fn triage(
        &self,
        sandbox: &Sandbox,
        workspace: &Workspace,
        story: &Story,
        candidates: &[Candidate],
        tokens: u64,
    ) -> Answered<Sorted> {
        let task = Task::new(Role::Triager, story_prompt::for_triager(story, candidates), tokens);
        self.run(sandbox, workspace, task, |transcript, broker| {
            let parse = |answer: &str| triage::parse(answer, story_prompt::shown(candidates));
            let Sorted { verdict, reason } = only_answer(transcript, broker, parse)?;
            Ok(Sorted { verdict, reason: session::remark(&reason, broker) })
        })
    }

    /// Leaves its test, and whatever else it changed, in `workspace`.
    pub fn investigate(
        &self,
        sandbox: &Sandbox,
        workspace: &Workspace,
        brief: &InvestigationBrief<'_>,
        tokens: u64,
    ) -> Answered<Diagnosis> {
        let (prompt, images) = (story_prompt::for_investigator(brief), &brief.screenshots.images);
        let task = Task { images, ..Task::new(Role::Investigator, prompt, tokens) };
        self.run(sandbox, workspace, task, |transcript, broker| {
            let candidates = story_prompt::shown(brief.candidates);
            let diagnosis = only_answer(transcript, broker, |it| diagnosis::parse(it, candidates))?;
            Ok(diagnosis.cleaned(|text| session::remark(text, broker)))
        })
    }

    pub(crate) fn run<T>(
        &self,
        sandbox: &Sandbox,
        workspace: &Workspace,
        task: Task<'_>,
        answer: impl FnOnce(&Transcript, &Broker) -> T,
    ) -> Result<Session<T>, Fault> {
        let mut run = AgentRun {
            role: task.role,
            harness: self.backend.name().into(),
            harness_version: None,
            model: None,
            prompt_digest: prompt_digest(task.role),
            tokens: Default::default(),
        };
        let harness = match self.backend.harness() {
            Ok(harness) => harness,
            Err(NotInstalled { why, remedy }) => {
                let end = SessionEnd::Outage(format!("{why}; {remedy}"));
                return Ok(Session { end, run, transcript: String::new() });
            }
        };
        let broker = self.broker(task.tokens);
        let mut launch = harness.launch(&task, self.model.as_deref());
        confine(&mut launch, task.role);
        let hosts = task.hosts.to_vec();
        let job = Job { env: launch.env, hosts, ..Job::new(launch.command, self.timeout) };
        let ran = sandbox.run_with_broker(workspace, &job, &broker, &launch.extras);

        let account = broker.account();
        run.tokens = account.tokens;
        let ran = match ran {
            // An error would lose the count of what has been spent.
            Err(fault) if account.tokens.total() > 0 => {
                let why = session::remark(&format!("the sandbox failed: {fault}"), &broker);
                return Ok(Session {
                    end: SessionEnd::Outage(why),
                    run,
                    transcript: String::new(),
                });
            }
            ran => ran?,
        };
        let report = harness.read(&ran.stdout);
        let end = match session::interruption(self, &account, &ran.finished, &report, &broker) {
            Some(end) => end,
            None => SessionEnd::Done(answer(&report.transcript, &broker)),
        };
        run.harness_version = report.version;
        run.model = account.model;
        let transcript = report
            .transcript
            .render(&ran.finished.output, |text| session::without_secrets(text, &broker));
        Ok(Session { end, run, transcript })
    }

    pub(crate) fn pinned_model(&self) -> Option<String> {
        // Only Claude Code knows what an alias such as `opus` stands for, so its first call says.
        let is_alias = |model: &String| self.backend == Backend::ClaudeCode && !model.contains('-');
        self.model.clone().filter(|model| !is_alias(model))
    }

    fn broker(&self, tokens: u64) -> Broker {
        let model = self.pinned_model();
        if let Some(upstream) = &self.upstream {
            return Broker::new(upstream.clone(), Allowance { model, tokens, calls: self.turns });
        }
        let nowhere = Upstream {
            protocol: Protocol::OpenAi,
            base_url: String::new(),
            headers: Vec::new(),
            credential: Credential::None,
        };
        Broker::new(nowhere, Allowance { model, tokens: 0, calls: 0 })
    }
}

/// What holds for a role whatever the back end.
fn confine(launch: &mut Launch, role: Role) {
    launch.start_empty(FRESH_DIRECTORY);
    launch.set("DRIVEBY_INSIDE_AGENT", "1");
    launch.set("DRIVEBY_ROLE", role.name());
    match role {
        Role::Fixer | Role::Investigator | Role::Editor | Role::Researcher => {}
        Role::Reviewer
        | Role::Triager
        | Role::Distiller
        | Role::Critic
        | Role::Drafter
        | Role::Sceptic => {
            launch.extras.read_only_checkout = true;
            // The code under review may have run here, and left a `git` or a start-up file behind.
            launch.set("HOME", &harness::fresh_directory());
            launch.command = format!(
                "kept=; IFS=:\n\
                 for dir in $PATH; do\n\
                   case $dir in {INSIDE_CHECKOUT}/*|{INSIDE_HOME}/*) ;; *) kept=$kept:$dir ;; esac\n\
                 done\n\
                 PATH=${{kept#:}}; unset IFS kept dir\n{}",
                launch.command
            );
        }
    }
}
