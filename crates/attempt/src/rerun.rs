//! Repeating the checks of a finished proposal, once without each fix and once with it.

use std::collections::btree_map::{BTreeMap, Entry};

use driveby_checks::Inspector;
use driveby_core::{Builtin, CitedFile, CommitId, RepoPath, Tree};
use driveby_sandbox::{Job, Workspace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::lab::{Explanation, Lab, located};
use crate::reading::Reading;
use crate::{Context, Fault, Host, Spec, TrialResult, inspector};

/// One fix. Its commits descend from the spec's base, where the defect is at `path` and `line`.
#[derive(Clone, Debug)]
pub struct Repeat {
    pub check: RepeatedCheck,
    pub path: RepoPath,
    pub line: u32,
    pub before: CommitId,
    pub after: CommitId,
}

#[derive(Clone, Debug)]
pub enum RepeatedCheck {
    Builtin { check: Builtin, text: String },
    Command(Job),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rerun {
    pub before: RerunResult,
    pub after: RerunResult,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RerunResult {
    pub result: TrialResult,
    pub reason: Option<String>,
    /// Redacted.
    pub output: String,
}

/// One result for each repeat, or else why no command can run here and the remedy.
pub fn rerun(
    spec: &Spec,
    repeats: &[Repeat],
    host: &Host<'_>,
) -> Result<Result<Vec<Rerun>, (String, String)>, Fault> {
    let Some(last) = repeats.last() else { return Ok(Ok(Vec::new())) };
    // A second opinion should owe nothing to the cache of the run that it checks.
    let runs_commands = repeats.iter().any(|it| matches!(it.check, RepeatedCheck::Command(_)));
    let throwaway = runs_commands.then(|| Workspace::create(&host.scratch)).transpose()?;
    let mut host = host.clone();
    if let Some(throwaway) = &throwaway {
        host.dependency_cache = throwaway.checkout().join("cache");
    }
    let context = Context::new(spec, &host)?;
    let lab = match runs_commands.then(|| Lab::open(&context)).transpose()?.transpose() {
        Ok(lab) => lab,
        Err(blocked) => {
            let Explanation { why, remedy, .. } = blocked.explain();
            return Ok(Err((why, remedy)));
        }
    };

    // A batch of built-in fixes was proved as a whole, and an inspector may read a whole tree.
    let fixed = context.repo.tree(&last.after);
    let (mut unfixed, mut fixed) = (Side::of(&context.base), Side::of(&fixed));
    let mut reruns = Vec::new();
    for repeat in repeats {
        reruns.push(match (&repeat.check, &lab) {
            (RepeatedCheck::Builtin { check, text }, _) => Rerun {
                before: unfixed.look_for(*check, text, repeat, repeats)?,
                after: fixed.look_for(*check, text, repeat, repeats)?,
            },
            (RepeatedCheck::Command(job), Some(lab)) => Rerun {
                before: run_on(&repeat.before, job, repeat, lab, &context)?,
                after: run_on(&repeat.after, job, repeat, lab, &context)?,
            },
            (RepeatedCheck::Command(_), None) => unreachable!("a command has opened the lab"),
        });
    }
    Ok(Ok(reruns))
}

fn run_on(
    commit: &CommitId,
    job: &Job,
    repeat: &Repeat,
    lab: &Lab<'_>,
    context: &Context<'_>,
) -> Result<RerunResult, Fault> {
    let job = located(job, &repeat.path, repeat.line);
    let patch = context.repo.diff(&context.spec.base, commit)?;
    let run = lab.run(&format!("running the check on {}", commit.short()), &job, &patch)?;
    let (result, reason) = match run.reading {
        Reading::Passed => (TrialResult::Passed, None),
        Reading::Failed => (TrialResult::Failed, Some(run.ending())),
        Reading::Invalid(_) => (TrialResult::CannotRun, Some(run.ending())),
    };
    Ok(RerunResult { result, reason, output: run.output })
}

/// A tree, and the built-in checks that have read it so far.
struct Side<'a> {
    tree: &'a dyn Tree,
    inspectors: BTreeMap<Builtin, Box<dyn Inspector + 'a>>,
}

impl<'a> Side<'a> {
    fn of(tree: &'a dyn Tree) -> Self {
        Self { tree, inspectors: BTreeMap::new() }
    }

    fn look_for(
        &mut self,
        check: Builtin,
        text: &str,
        repeat: &Repeat,
        all: &[Repeat],
    ) -> Result<RerunResult, Fault> {
        let found = |result, reason| Ok(RerunResult { result, reason, output: String::new() });
        let Some(file) = CitedFile::find(self.tree, &repeat.path)? else {
            return found(TrialResult::CannotRun, Some(format!("{} is not text", repeat.path)));
        };
        let inspector = match self.inspectors.entry(check) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let new = inspector(check, self.tree);
                new.prepare(&all.iter().map(|it| &it.path).collect::<Vec<_>>())?;
                slot.insert(new)
            }
        };
        let mut defects = inspector.inspect(&file.path, &file.text)?.defects.into_iter();
        match defects.find(|defect| defect.line == repeat.line && defect.text == text) {
            Some(defect) => found(TrialResult::Failed, Some(defect.claim)),
            None => found(TrialResult::Passed, None),
        }
    }
}
