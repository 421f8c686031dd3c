//! `[watch]` in both config files, and each developer's context file.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use driveby_core::Globs;
use driveby_core::insight::{Context, Invariant, ProjectState, Signal};
use driveby_forge::Secret;
use driveby_sandbox::run_credential_command;
use driveby_watch::signals::USUAL_SETTLE_SECONDS;
use serde::Deserialize;

use super::environment::variable;
use super::parse::parse;
use super::values::{Delay, Script, Timeout};
use crate::{Code, Error, Result};

const WEBHOOK_VARIABLE: &str = "DRIVEBY_WEBHOOK_URL";

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct WatchTable {
    /// Between a standing engine's looks at a watched repository.
    pub every: Delay,
    /// Notifications and questions for each developer in 24 hours.
    pub daily_budget: u32,
    /// Findings for each repository in 24 hours.
    pub daily_drafts: u32,
    pub snooze: Delay,
    /// For how long `run` leaves it to a commit's author to mend what the commit missed.
    pub settle: Delay,
    /// Whether a connected repository's pull requests get comments.
    pub comments: bool,
    webhook_env: Option<String>,
    webhook_command: Option<Script>,
    pub plugins: BTreeMap<PluginName, Plugin>,
}

impl Default for WatchTable {
    fn default() -> Self {
        Self {
            every: Delay(60),
            daily_budget: 5,
            daily_drafts: 20,
            snooze: Delay(3 * 24 * 3600),
            settle: Delay(USUAL_SETTLE_SECONDS),
            comments: true,
            webhook_env: None,
            webhook_command: None,
            plugins: BTreeMap::new(),
        }
    }
}

impl WatchTable {
    /// `None` if no webhook is set up.
    pub(crate) fn webhook(&self) -> Result<Option<Secret>> {
        let missing = |message: String| {
            Error::new(Code::NoAccess, message, "see `[watch]` in config.toml; nothing is lost")
        };
        if let Some(Script(command)) = &self.webhook_command {
            let url = run_credential_command(command)
                .map_err(|cause| missing(format!("`webhook_command` failed: {cause}")))?;
            return Ok(Some(Secret::new(url)));
        }
        let name = self.webhook_env.as_deref().unwrap_or(WEBHOOK_VARIABLE);
        match variable(name) {
            None if self.webhook_env.is_none() => Ok(None),
            None => Err(missing("the variable that `webhook_env` names is not set".into())),
            Some(url) => Ok(Some(Secret::new(url))),
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RepoWatchTable {
    invariants: Vec<Invariant>,
    risks: Globs,
    flaky: Globs,
    dependencies: Vec<String>,
    /// These two count only where they are below the operator's.
    pub daily_budget: Option<u32>,
    pub daily_drafts: Option<u32>,
    pub plugins: BTreeMap<PluginName, Plugin>,
}

impl RepoWatchTable {
    /// What the repository declares, and what a developer has added.
    pub(crate) fn state_with(&self, own: &ProjectState) -> Result<ProjectState> {
        let both = |ours: &Globs, theirs: &Globs| {
            Globs::new([ours.patterns(), theirs.patterns()].concat()).map_err(Error::fault)
        };
        Ok(ProjectState {
            invariants: [&self.invariants[..], &own.invariants].concat(),
            risks: both(&self.risks, &own.risks)?,
            flaky: both(&self.flaky, &own.flaky)?,
            dependencies: [&self.dependencies[..], &own.dependencies].concat(),
        })
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct PluginName(pub Signal);

impl TryFrom<String> for PluginName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let invalid =
            |_| format!("{name:?} is no name for a plug-in: use letters, digits, - and _");
        Signal::plugin(&name).map(Self).map_err(invalid)
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Plugin {
    pub run: Script,
    pub timeout: Option<Timeout>,
    pub every: Option<Delay>,
}

pub(crate) fn load_context(file: &Path) -> Result<Context> {
    match std::fs::read(file) {
        Ok(bytes) => parse(&file.display().to_string(), &bytes).map_err(|error| Error {
            hint: error.hint.replace("docs/configuration.md", "docs/watch.md"),
            ..error
        }),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Context::default()),
        Err(cause) => Err(Error::io("read", file, &cause)),
    }
}
