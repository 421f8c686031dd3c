//! `driveby doctor`: each prerequisite, with its remedy.

mod forge;
mod set_up;

use driveby_attempt::Staffing;
use driveby_checks::command::propose_setup;
use driveby_core::Role;
use driveby_sandbox::Sandbox;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) use self::forge::obstacles;
use crate::config::{OperatorConfig, REPO_CONFIG, RepoConfig};
use crate::project::LocalClone;
use crate::provenance::Keyring;
use crate::sight::Seat;
use crate::watch::is_watched;
use crate::{Caller, Code, Command, Engine, Error, Result};

const OLDEST_GIT: (u32, u32) = (2, 32);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Doctor;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    pub ok: bool,
    pub checks: Vec<Prerequisite>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Prerequisite {
    pub name: String,
    pub status: Health,
    pub detail: String,
    pub remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    Ok,
    Warning,
    Error,
}

impl Diagnosis {
    fn of(checks: Vec<Prerequisite>) -> Self {
        Self { ok: !checks.iter().any(Prerequisite::is_error), checks }
    }
}

impl Prerequisite {
    pub(super) fn of(name: &str, found: Result<String>) -> Self {
        let (status, detail, remedy) = match found {
            Ok(detail) => (Health::Ok, detail, None),
            Err(error) => (Health::Error, error.message, Some(error.hint)),
        };
        Self { name: name.into(), status, detail, remedy }
    }

    pub(super) fn is_error(&self) -> bool {
        self.status == Health::Error
    }

    pub(super) fn warning(name: &str, detail: &str, remedy: String) -> Self {
        Self {
            name: name.into(),
            status: Health::Warning,
            detail: detail.into(),
            remedy: Some(remedy),
        }
    }
}

impl Command for Doctor {
    type Response = Diagnosis;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Diagnosis> {
        if engine.is_a_client() {
            return Ok(on_a_client(engine, caller));
        }
        let config_file = engine.home.config_file();
        let config = engine.config().map(|_| match config_file.exists() {
            true => config_file.display().to_string(),
            false => format!("defaults (there is no {})", config_file.display()),
        });
        let store = engine.store().map(|store| store.place().to_owned());
        let mut checks = vec![
            Prerequisite::of("git", git()),
            Prerequisite::of("config", config),
            Prerequisite::of("store", store),
            Prerequisite::of("signing key", signing_key(engine)),
            Prerequisite::of("sandbox", sandbox(engine)),
        ];
        checks.extend(store_left_behind(engine));
        checks.extend(engine.config().map(agents).unwrap_or_default());
        checks.extend(set_up::diagnose());
        match LocalClone::around_if_any(&caller.dir) {
            Ok(Some(clone)) => {
                checks.extend(repository(&clone));
                checks.extend(watching(engine, &clone));
                checks.extend(
                    forge::diagnose(engine, clone)
                        .unwrap_or_else(|error| vec![Prerequisite::of("forge", Err(error))]),
                );
            }
            Ok(None) => checks.push(Prerequisite::warning(
                "repository",
                "this is not a git repository",
                "run `driveby doctor` inside one to check that too".into(),
            )),
            Err(error) => checks.push(Prerequisite::of("repository", Err(error))),
        }
        Ok(Diagnosis::of(checks))
    }
}

fn on_a_client(engine: &Engine, caller: &Caller) -> Diagnosis {
    let mut checks = vec![Prerequisite::of("git", git())];
    checks.extend(super::whoami::diagnose(engine, caller));
    checks.extend(set_up::diagnose());
    if let Ok(Some(clone)) = LocalClone::around_if_any(&caller.dir) {
        checks.extend(repository(&clone));
    }
    Diagnosis::of(checks)
}

fn git() -> Result<String> {
    let (major, minor) = driveby_git::version()?;
    if (major, minor) < OLDEST_GIT {
        let hint = format!("install git {}.{} or later", OLDEST_GIT.0, OLDEST_GIT.1);
        return Err(Error::new(Code::Fault, format!("git {major}.{minor} is too old"), hint));
    }
    Ok(format!("version {major}.{minor}"))
}

fn store_left_behind(engine: &Engine) -> Option<Prerequisite> {
    let file = engine.home.store_file();
    let is_unused = file.exists() && engine.has_a_database() == Ok(true);
    (is_unused && engine.open_store_file().is_ok()).then(|| {
        let detail = format!("{} is not in use, and has not been moved", file.display());
        let remedy = "`driveby store move` takes it to the database, while that is empty";
        Prerequisite::warning("old store", &detail, remedy.into())
    })
}

fn signing_key(engine: &Engine) -> Result<String> {
    let key = Keyring::of(&engine.home).existing()?;
    Ok(key.map_or("none yet; the first fix makes it".into(), |key| key.to_string()))
}

fn sandbox(engine: &Engine) -> Result<String> {
    let defaults = OperatorConfig::default();
    match Sandbox::new(engine.config().unwrap_or(&defaults).sandbox_settings(&engine.home)) {
        Ok(_) => Ok("bubblewrap works".into()),
        Err(why) => {
            let message = format!("{why}; built-in checks still work, and commands are held");
            Err(Error::new(Code::Fault, message, why.remedy))
        }
    }
}

fn agents(config: &OperatorConfig) -> Vec<Prerequisite> {
    let [fixer, reviewer] = [Role::Fixer, Role::Reviewer].map(|role| config.staff(role));
    let one_line = "put `agent = \"claude-code\"` or `agent = \"codex\"` in config.toml";
    let check = |name, staffing: &Staffing, without| match staffing {
        Staffing::Nobody => Prerequisite::warning(name, without, one_line.into()),
        Staffing::Unready { why, remedy } => {
            Prerequisite::of(name, Err(Error::new(Code::BadConfig, why, remedy)))
        }
        Staffing::Ready(agent) => {
            let model = agent.model.as_deref().unwrap_or("its default model");
            Prerequisite::of(name, Ok(format!("{}, with {model}", agent.backend.name())))
        }
    };
    let mut checks = vec![
        check("fixer", &fixer, "there is none, so only built-in fixers and `fix` commands run"),
        check("reviewer", &reviewer, "there is none, so proposals are marked unreviewed"),
    ];
    let others =
        [Role::Triager, Role::Investigator, Role::Distiller, Role::Researcher, Role::Sceptic];
    for role in others.into_iter().filter(|role| config.has(*role)) {
        checks.push(check(role.name(), &config.staff(role), ""));
    }
    if let (Staffing::Ready(fixer), Staffing::Ready(reviewer)) = (&fixer, &reviewer)
        && (&fixer.backend, &fixer.model) == (&reviewer.backend, &reviewer.model)
    {
        let remedy = "name another in `agents.reviewer.model`".into();
        checks.push(Prerequisite::warning(
            "models",
            "the fixer's model reviews its own work",
            remedy,
        ));
    }
    checks
}

/// A store that cannot be read has a line of its own.
fn watching(engine: &Engine, clone: &LocalClone) -> Option<Prerequisite> {
    let store = engine.store().ok()?;
    Some(match is_watched(store, &Seat::in_clone(clone, Some(store)).ok()?).ok()? {
        true => Prerequisite::of("watch", Ok("`driveby run` watches this clone".into())),
        false => Prerequisite::warning(
            "watch",
            "`driveby run` does not watch this clone, so no signal or patrol looks at it",
            "run `driveby watch` here once".into(),
        ),
    })
}

fn repository(clone: &LocalClone) -> Vec<Prerequisite> {
    let branch = match clone.default_branch() {
        Ok(branch) => branch,
        Err(error) => return vec![Prerequisite::of("repository", Err(error))],
    };
    let found = format!("the default branch is {} at {}", branch.name, branch.head.short());
    let mut checks = vec![Prerequisite::of("repository", Ok(found))];
    if clone.repo.is_shallow() {
        let detail = "the clone is shallow, so older renames cannot be followed";
        checks.push(Prerequisite::warning("history", detail, "run `git fetch --unshallow`".into()));
    }
    let tree = clone.repo.tree(&branch.head);
    let config = RepoConfig::read(&tree);
    let lacks_setup = config.as_ref().is_ok_and(|config| config.setup.is_none());
    let named = config.map(|config| format!("named checks: {}", config.checks().count()));
    checks.push(Prerequisite::of(REPO_CONFIG, named));
    let Some(Ok(proposed)) = lacks_setup.then(|| propose_setup(&tree)) else { return checks };
    if let Some(omission) = proposed.omission {
        let remedy = "mend and commit it to have it count for `setup`".into();
        checks.push(Prerequisite::warning("manifest", &omission, remedy));
    }
    if let Some(setup) = proposed.command {
        let detail = "there is none, so a check that needs the project's dependencies will bounce";
        checks.push(Prerequisite::warning(
            "setup",
            detail,
            format!("add `setup = {setup:?}` to {REPO_CONFIG}"),
        ));
    }
    checks
}
