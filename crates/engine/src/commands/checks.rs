//! `driveby checks`: what can be nominated against, and a way to try config before committing it.

use driveby_attempt::{Trial, TrialResult, inspector, try_check};
use driveby_checks::command::{files_named_by, propose_setup};
use driveby_core::{Builtin, Class, FileChange, FileMode, FileVersion, Patch, RepoPath, Tree};
use driveby_git::Repo;
use driveby_sandbox::Job;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::{REPO_CONFIG, RepoConfig};
use crate::project::{LocalClone, Project, spec};
use crate::working_copy::read_working_copy;
use crate::{Caller, Code, Command, Engine, Error, Result};

/// So many of a built-in check's defects are shown when it is tried.
const DEFECTS_SHOWN: usize = 20;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListChecks;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckList {
    pub checks: Vec<CheckView>,
    pub setup: Option<String>,
    /// What the lockfiles suggest, where no `setup` is configured. It is never run unasked.
    pub proposed_setup: Option<String>,
    pub verify: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckView {
    pub name: String,
    pub kind: CheckKind,
    pub class: Class,
    pub run: Option<String>,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CheckKind {
    BuiltIn,
    Named,
}

impl Command for ListChecks {
    type Response = CheckList;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<CheckList> {
        let Project { config, tree, .. } = Project::of(LocalClone::around(&caller.dir)?)?;
        let builtins = Builtin::ALL.map(|builtin| CheckView {
            name: builtin.name().into(),
            kind: CheckKind::BuiltIn,
            class: builtin.class(),
            run: None,
            fix: None,
        });
        let named = config.checks().map(|(name, check)| CheckView {
            name: name.into(),
            kind: CheckKind::Named,
            class: check.class,
            run: Some(check.run.0.clone()),
            fix: check.fix.clone().map(|fix| fix.0),
        });
        let proposed = config.setup.is_none().then(|| propose_setup(&tree)).transpose()?;
        if let Some(omission) = proposed.as_ref().and_then(|it| it.omission.as_ref()) {
            engine.notice(&format!("{omission}. Mend and commit it to have it count for `setup`."));
        }
        Ok(CheckList {
            checks: builtins.into_iter().chain(named).collect(),
            proposed_setup: proposed.and_then(|it| it.command),
            setup: config.setup.map(|setup| setup.0),
            verify: config.verify.map(|verify| verify.0),
        })
    }
}

/// Runs the working tree's config on the caller's last commit. Nothing is stored.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TryChecks {
    /// A check, `setup` or `verify`. With none, all that is configured.
    pub name: Option<String>,
    /// What a check finds in `DRIVEBY_PATH`.
    pub path: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Trials {
    pub passed: bool,
    pub trials: Vec<Trial>,
}

impl Command for TryChecks {
    type Response = Trials;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Trials> {
        let operator = engine.config()?;
        let clone = LocalClone::around(&caller.dir)?;
        let repo = &clone.repo;
        let head =
            repo.resolve("HEAD")?.map_or_else(|| clone.default_branch().map(|it| it.head), Ok)?;
        let tree = repo.tree(&head);
        let file = RepoPath::new(REPO_CONFIG).ok();
        let written = file.map(|file| read_working_copy(repo.work_tree(), &file)).transpose()?;
        let config = written
            .flatten()
            .map_or_else(|| RepoConfig::read(&tree), |it| RepoConfig::parse(&it))?;
        let spec = spec(repo, &head, &config, operator);

        let name = self.name.map(|name| name.trim().to_lowercase());
        let mut jobs: Vec<(String, Job)> = (config.checks())
            .map(|(name, check)| (name.into(), check.jobs(name, operator).0))
            .chain(spec.verify.clone().map(|verify| ("verify".into(), verify)))
            .filter(|(own, _)| name.as_ref().is_none_or(|name| name == own))
            .collect();
        if let Some(builtin) = name.as_deref().and_then(Builtin::named) {
            return Ok(Trials::of(vec![try_builtin(builtin, &tree)?]));
        }
        match name.as_deref() {
            _ if !jobs.is_empty() => {}
            None | Some("setup") if spec.setup.is_some() => {}
            None | Some("setup" | "verify") => {
                let message =
                    format!("{REPO_CONFIG} has no {} to try", name.as_deref().unwrap_or("command"));
                return Err(Error::new(
                    Code::NotFound,
                    message,
                    "`driveby checks` shows how to add one",
                ));
            }
            Some(name) => drop(config.check(name)?),
        }
        for (_, job) in &mut jobs {
            job.env.push(("DRIVEBY_PATH".into(), self.path.clone().unwrap_or(".".into())));
            job.env.push(("DRIVEBY_LINE".into(), "1".into()));
        }
        let commands = jobs.iter().map(|(_, job)| job).chain(&spec.setup);
        let scripts = uncommitted_scripts(repo, &tree, commands)?;
        engine.home.create()?;
        engine.with_host(|host| Ok(Trials::of(try_check(&spec, &jobs, &scripts, host)?)))
    }
}

impl Trials {
    fn of(trials: Vec<Trial>) -> Self {
        Self { passed: trials.iter().all(|trial| trial.result == TrialResult::Passed), trials }
    }
}

fn try_builtin(check: Builtin, tree: &dyn Tree) -> Result<Trial> {
    let defects = inspector(check, tree).patrol()?.defects;
    let shown = defects.iter().take(DEFECTS_SHOWN);
    Ok(Trial {
        name: check.name().into(),
        result: if defects.is_empty() { TrialResult::Passed } else { TrialResult::Failed },
        reason: (!defects.is_empty()).then(|| format!("it finds {}", defects.len())),
        advice: None,
        output: shown.map(|it| format!("{}:{}: {}\n", it.path, it.line, it.claim)).collect(),
    })
}

/// New config often comes with a new script, so the working tree's copy of those is used too.
fn uncommitted_scripts<'a>(
    repo: &Repo,
    committed: &dyn Tree,
    jobs: impl Iterator<Item = &'a Job>,
) -> Result<Patch> {
    let mut patch = Patch::default();
    for path in jobs.flat_map(|job| files_named_by(&job.command)) {
        let Ok(Some(bytes)) = read_working_copy(repo.work_tree(), &path) else { continue };
        let before = committed.read(&path)?;
        if before.as_ref().is_none_or(|file| file.mode.is_plain_file() && file.bytes != bytes) {
            let after = Some(FileVersion { mode: FileMode::Executable, bytes });
            patch = patch.then(&Patch { changes: vec![FileChange { path, before, after }] });
        }
    }
    Ok(patch)
}
