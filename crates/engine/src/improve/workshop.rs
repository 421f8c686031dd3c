//! What every stage of a step works with: the clone, the sandbox, the models and the person.

use std::cell::Cell;
use std::path::PathBuf;

use driveby_agent::{Agent, NoVerdict, Session, SessionEnd};
use driveby_assets::audit::{self, Finding, Options};
use driveby_attempt::{Spec, Staffing, Workbench};
use driveby_core::{CommitId, Digest, Patch, RepoPath, Role, Tree};
use driveby_git::Repo;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Person;
use super::folder::Folder;
use crate::config::{REPO_CONFIG, RepoConfig, table_name};
use crate::project::{LocalClone, Project, spec};
use crate::{Caller, Code, Engine, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum WaitingFor {
    Consent,
    Approval,
    Labels,
    /// Of a change that is UNVERIFIED.
    Acceptance,
    /// An outage, or the budget.
    Model,
    /// `driveby resume`.
    Resume,
    /// It was stopped.
    Restart,
}

/// Why a stage did not end. Either way the step stays as it is.
pub(super) enum Halt {
    Wait(WaitingFor, String),
    Error(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

pub(super) type Flow<T = ()> = Result<T, Halt>;

/// An answer or why there is none, and the model that the broker saw give it.
pub(super) type Answer<T> = (Result<T, String>, Option<String>);

pub(crate) struct Workshop<'a> {
    pub(super) engine: &'a Engine,
    pub(super) caller: &'a Caller,
    pub(super) project: Project,
    pub(super) root: PathBuf,
    pub(super) folder: Folder,
    person: Option<&'a dyn Person>,
    has_consent: Cell<bool>,
}

impl<'a> Workshop<'a> {
    pub(crate) fn open(
        engine: &'a Engine,
        caller: &'a Caller,
        person: Option<&'a dyn Person>,
    ) -> Result<Self> {
        let project = Project::of(LocalClone::around(&caller.dir)?)?;
        let root = project.repo().work_tree().map(PathBuf::from).ok_or_else(|| {
            Error::new(Code::NotARepository, "there is no working tree here", "run it in a clone")
        })?;
        let folder = Folder::open(project.repo(), &root)?;
        // What cannot be removed is the coordinator's to report.
        let _ = driveby_sandbox::remove_leftovers(&engine.home.scratch_dir());
        Ok(Self { engine, caller, project, root, folder, person, has_consent: false.into() })
    }

    pub(super) fn repo(&self) -> &Repo {
        self.project.repo()
    }

    pub(super) fn head(&self) -> Result<CommitId> {
        self.repo().resolve("HEAD")?.ok_or_else(|| {
            Error::new(Code::WrongState, "this branch has no commit yet", "commit the assets first")
        })
    }

    pub(super) fn digest_of(&self, paths: &[RepoPath], at: &CommitId) -> Result<Digest> {
        let (tree, mut parts) = (self.repo().tree(at), Vec::new());
        for path in paths {
            let file = tree.read(path)?;
            parts.push(file.as_ref().map_or("", |file| file.mode.octal()).as_bytes().to_vec());
            parts.push(file.map(|file| file.bytes).unwrap_or_default());
        }
        Ok(Digest::of_parts(parts.iter().map(Vec::as_slice)))
    }

    /// `None` if there is no person, or they have left.
    pub(super) fn ask_if_there<T>(
        &self,
        question: impl FnOnce(&dyn Person) -> Option<T>,
    ) -> Option<T> {
        self.person.filter(|_| self.caller.is_a_person()).and_then(question)
    }

    pub(super) fn ask<T>(
        &self,
        what: WaitingFor,
        question: impl FnOnce(&dyn Person) -> Option<T>,
    ) -> Flow<T> {
        if self.person.is_some() {
            self.caller.must_be_a_person("improve")?;
        }
        let why = "only a person can give that, by running `driveby improve` in a terminal";
        self.ask_if_there(question).ok_or(Halt::Wait(what, why.into()))
    }

    /// The mark counts wherever it is found, even before it is committed.
    fn is_sensitive(&self) -> Result<bool> {
        let own = std::fs::read(self.root.join(REPO_CONFIG)).ok();
        Ok(self.project.config.sensitive
            || self.engine.config()?.repos.of(&self.project.clone.identity()).sensitive
            || RepoConfig::read(&self.repo().tree(&self.head()?))?.sensitive
            || own
                .map(|bytes| RepoConfig::parse(&bytes))
                .transpose()?
                .is_some_and(|it| it.sensitive))
    }

    /// Comes before anything leaves the machine.
    pub(super) fn get_consent(&self) -> Flow {
        if self.has_consent.get() || !self.is_sensitive()? {
            return Ok(());
        }
        let operator = self.engine.config()?;
        let mut destinations = Vec::new();
        for role in [Role::Researcher, Role::Editor, Role::Critic, Role::Drafter] {
            let Staffing::Ready(agent) = operator.staff(role) else { continue };
            let Some(upstream) = agent.upstream else { continue };
            // The rest of a URL may hold a secret.
            let authority = upstream.base_url.split('/').nth(2).unwrap_or_default();
            let host = authority.rsplit('@').next().unwrap_or_default();
            destinations.push(format!("{host}, for the {}'s model", role.name()));
        }
        let network = &operator.network;
        destinations.extend(network.research.iter().map(|host| format!("{host}, for research")));
        if self.project.config.setup.is_some() {
            destinations.extend(network.setup.iter().map(|host| format!("{host}, for `setup`")));
        }
        let is_allowed = destinations.is_empty()
            || self.ask(WaitingFor::Consent, |person| person.allows_sending(&destinations))?;
        self.has_consent.set(is_allowed);
        let why = "the repository is sensitive, and nothing may leave this machine";
        is_allowed.then_some(()).ok_or(Halt::Wait(WaitingFor::Consent, why.into()))
    }

    pub(super) fn mind_the_pause(&self) -> Flow {
        match self.engine.dispatch(crate::commands::WhoAmI, self.caller)?.paused {
            false => Ok(()),
            true => Err(Halt::Wait(
                WaitingFor::Resume,
                "driveby is paused; `driveby resume` ends that".into(),
            )),
        }
    }

    /// `None` if nobody is configured.
    pub(super) fn agent(&self, role: Role) -> Result<Option<Agent>> {
        match self.engine.config()?.staff(role) {
            Staffing::Nobody => Ok(None),
            Staffing::Ready(agent) => Ok(Some(*agent)),
            Staffing::Unready { why, remedy } => Err(Error::new(Code::BadConfig, why, remedy)),
        }
    }

    pub(super) fn required(&self, role: Role) -> Result<Agent> {
        self.agent(role)?.ok_or_else(|| {
            let hint = format!("set `agent` or `[agents.{}]` in config.toml", table_name(role));
            Error::new(
                Code::BadConfig,
                format!("no agent is configured as the {}", role.name()),
                hint,
            )
        })
    }

    /// Charges `run` to the budget. An outage is no answer of any kind.
    pub(super) fn spend<T>(&self, run: impl FnOnce(u64) -> Result<Session<T>>) -> Flow<Answer<T>> {
        self.mind_the_pause()?;
        self.get_consent()?;
        let most = self.engine.config()?.budget.per_attempt;
        // A client spends its own credential, of which the server's budget knows nothing.
        let session = match self.engine.is_a_client() {
            true => Ok(run(most)?),
            false => self.engine.side_run(most, run)?,
        };
        let Session { end, run, .. } = session.map_err(|why| Halt::Wait(WaitingFor::Model, why))?;
        match end {
            SessionEnd::Done(answer) => Ok((Ok(answer), run.model)),
            SessionEnd::Stopped(why) => Ok((Err(why), run.model)),
            SessionEnd::Outage(why) => Err(Halt::Wait(WaitingFor::Model, why)),
        }
    }

    pub(super) fn consult<T>(
        &self,
        run: impl FnOnce(u64) -> Result<Session<Result<T, NoVerdict>>, driveby_sandbox::Fault>,
    ) -> Flow<Answer<T>> {
        let (answer, model) = self.spend(|tokens| run(tokens).map_err(Error::fault))?;
        Ok((answer.and_then(|answer| answer.map_err(|none| none.0)), model))
    }

    /// For work that only reads and edits `base`.
    pub(super) fn at_bench<T>(
        &self,
        base: &CommitId,
        work: impl FnOnce(&Workbench<'_>) -> Flow<T>,
    ) -> Flow<T> {
        let spec = spec(self.repo(), base, &self.project.config, self.engine.config()?);
        self.lend(&Spec { setup: None, ..spec }, work)
    }

    pub(super) fn lend<T>(
        &self,
        spec: &Spec,
        work: impl FnOnce(&Workbench<'_>) -> Flow<T>,
    ) -> Flow<T> {
        let lent = self.engine.with_host(|host| Ok(Workbench::lend(spec, host, work)?))?;
        lent.map_err(|blocked| Error::new(Code::Fault, blocked.why, blocked.remedy))?
    }
}

/// The audit of a checkout in which nothing has run.
pub(super) fn audit_with(
    bench: &Workbench<'_>,
    patch: &Patch,
    options: &Options,
) -> Result<audit::Report> {
    audit::audit(bench.workspace(patch)?.checkout(), options).map_err(Error::fault)
}

pub(super) fn findings_near(
    bench: &Workbench<'_>,
    patch: &Patch,
    finding: &Finding,
) -> Result<Vec<Finding>> {
    let options = Options { paths: super::atomic::files_of(finding), ..Options::default() };
    Ok(audit_with(bench, patch, &options)?.findings)
}
