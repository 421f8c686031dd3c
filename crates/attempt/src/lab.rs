//! Running a repository's commands, each in the sandbox and in a checkout of its own.

use std::cell::OnceCell;

use driveby_checks::command::{files_named_by, is_dependency_input};
use driveby_core::{Hold, Patch, RepoPath, Tree, Verified};
use driveby_sandbox::{CachePin, DependencyCache, Job, Sandbox, Unavailable, Workspace};

use crate::reading::{Reading, Run};
use crate::{Context, Fault, Setback};

const CACHE_ENTRIES_KEPT: usize = 8;

pub(crate) struct Lab<'a> {
    context: &'a Context<'a>,
    sandbox: Sandbox,
    cache: DependencyCache,
    /// The cache entry that `setup` wrote, where the repository has one.
    dependencies: Option<(String, CachePin)>,
    verify_passes_on_base: OnceCell<bool>,
}

/// Why no command can run.
pub(crate) enum Blocked {
    NoSandbox(Unavailable),
    SetupFailed(Run),
}

pub(crate) struct Explanation {
    pub why: String,
    pub remedy: String,
    pub output: Option<String>,
}

impl Blocked {
    pub(crate) fn explain(&self) -> Explanation {
        match self {
            Self::NoSandbox(unavailable) => Explanation {
                why: format!("there is no sandbox: {unavailable}"),
                remedy: unavailable.remedy.clone(),
                output: None,
            },
            Self::SetupFailed(run) => {
                let advice = match &run.reading {
                    Reading::Invalid(invalid) => invalid.advice.clone(),
                    _ => None,
                };
                let fallback = "mend `setup` in .driveby.toml; `driveby checks --try` tests it";
                Explanation {
                    why: format!("the repository's `setup` failed: {}", run.ending()),
                    remedy: advice.unwrap_or(fallback.into()),
                    output: Some(run.output.clone()),
                }
            }
        }
    }

    pub(crate) fn hold(&self) -> Setback {
        let Explanation { why, remedy, output } = self.explain();
        Setback::held(Hold::CannotRun { why, remedy }, output)
    }
}

impl<'a> Lab<'a> {
    /// For work that only reads the code.
    pub(crate) fn without_dependencies(context: &'a Context<'a>) -> Result<Self, Blocked> {
        Ok(Self {
            context,
            sandbox: Sandbox::new(context.host.sandbox.clone()).map_err(Blocked::NoSandbox)?,
            cache: DependencyCache::new(&context.host.dependency_cache),
            dependencies: None,
            verify_passes_on_base: OnceCell::new(),
        })
    }

    pub(crate) fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// Runs `setup` on the unpatched base, unless its result is cached or another attempt is at it.
    pub(crate) fn open(context: &'a Context<'a>) -> Result<Result<Self, Blocked>, Fault> {
        let mut lab = match Self::without_dependencies(context) {
            Ok(lab) => lab,
            blocked => return Ok(blocked),
        };
        let Some(setup) = &context.spec.setup else { return Ok(Ok(lab)) };
        let key = cache_key(context, setup)?;
        let turn = lab.cache.take_turn(&key)?;
        let is_new = !lab.cache.contains(&key);
        if is_new {
            (context.host.progress)("running the repository's setup");
            let workspace = lab.workspace(&Patch::default())?;
            let mark = workspace.mark()?;
            let run = lab.run_in(&workspace, setup)?;
            if run.record.exit_code != 0 {
                return Ok(Err(Blocked::SetupFailed(run)));
            }
            lab.cache.save(&key, &workspace, &mark)?;
        }
        lab.dependencies = Some((key, turn.pin()?));
        if is_new {
            lab.cache.prune(CACHE_ENTRIES_KEPT)?;
        }
        Ok(Ok(lab))
    }

    /// A fresh checkout of the base with `patch`, and a throwaway copy of the dependencies.
    pub(crate) fn workspace(&self, patch: &Patch) -> Result<Workspace, Fault> {
        let workspace = Workspace::create(&self.context.host.scratch)?;
        self.fill(&workspace, patch).map(|()| workspace)
    }

    pub(crate) fn fill(&self, workspace: &Workspace, patch: &Patch) -> Result<(), Fault> {
        self.context.checkouts.fill(self.context, workspace, patch)?;
        if let Some((key, _)) = &self.dependencies {
            self.cache.restore(key, workspace)?;
        }
        Ok(())
    }

    pub(crate) fn run_in(&self, workspace: &Workspace, job: &Job) -> Result<Run, Fault> {
        Ok(Run::of(&self.sandbox.run(workspace, job)?))
    }

    pub(crate) fn run(&self, doing: &str, job: &Job, patch: &Patch) -> Result<Run, Fault> {
        (self.context.host.progress)(doing);
        let workspace = self.workspace(patch)?;
        let run = self.run_in(&workspace, job);
        self.context.checkouts.discard(workspace);
        run
    }

    /// The patch fails if it turns the repository's `verify` command from green to red.
    pub(crate) fn verify(&self, patch: &Patch) -> Result<Result<Verified, Setback>, Fault> {
        let Some(verify) = &self.context.spec.verify else {
            return Ok(Ok(Verified::NotConfigured));
        };
        if self.verify_passes_on_base.get() == Some(&false) {
            return Ok(Ok(Verified::RedBefore));
        }
        // Green with the patch settles it, so the base is only tried after a red.
        let patched = self.run("running verify with the patch", verify, patch)?;
        if patched.record.exit_code == 0 {
            return Ok(Ok(Verified::Green));
        }
        if self.verify_passes_on_base.get().is_none() {
            let base = self.run("running verify without the patch", verify, &Patch::default())?;
            if let Reading::Invalid(invalid) = base.reading
                && base.record.exit_code != 0
            {
                let why = format!("the repository's `verify` cannot run: {}", invalid.why);
                let remedy = invalid.advice.unwrap_or("mend `verify` in .driveby.toml".into());
                return Ok(Err(Setback::held(Hold::CannotRun { why, remedy }, Some(base.output))));
            }
            if !self.verify_passes_on_base.get_or_init(|| base.record.exit_code == 0) {
                return Ok(Ok(Verified::RedBefore));
            }
        }
        let why = format!("the patch turns `verify` from green to red: {}", patched.ending());
        Ok(Err(Setback::Failed { why, output: Some(patched.output) }))
    }
}

/// The defect's place travels in variables, so that it never becomes shell words.
pub(crate) fn located(job: &Job, path: &RepoPath, line: u32) -> Job {
    let mut job = job.clone();
    job.env.push(("DRIVEBY_PATH".into(), path.to_string()));
    job.env.push(("DRIVEBY_LINE".into(), line.to_string()));
    job
}

/// Changes with the command, the scripts that it names, and every manifest and lockfile.
fn cache_key(context: &Context<'_>, setup: &Job) -> Result<String, Fault> {
    let mut key = format!("{}\0{}", context.spec.git_dir.display(), setup.command);
    let scripts = files_named_by(&setup.command);
    for file in context.base.files()?.iter() {
        if is_dependency_input(&file.path) || scripts.contains(&file.path) {
            let contents = context.base.object_name(&file.path)?.unwrap_or_default();
            key.extend(["\0", file.path.as_str(), "\0", &contents]);
        }
    }
    Ok(key)
}
