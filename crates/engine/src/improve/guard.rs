//! The guard: all that kept steps have proved, run again.

use std::fs;

use driveby_assets::audit::Options;
use driveby_assets::verify::{self, Cases, Frozen, Outcome};
use driveby_core::{CommitId, FileChange, FileVersion, Patch, RepoPath, Tree};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::atomic::files_of;
use super::ledger::{Entry, FROZEN, Ledger, checks_due};
use super::step::Step;
use super::workshop::{Flow, Halt, Workshop, audit_with};
use crate::{Code, Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GuardReport {
    pub green: bool,
    pub steps: Vec<GuardedStep>,
    /// Steps that were reverted, or are on another branch.
    pub left_out: Vec<CommitId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GuardedStep {
    pub commit: CommitId,
    pub path: RepoPath,
    /// `None` if it is green.
    pub red: Option<String>,
}

impl Workshop<'_> {
    /// On the working tree, so that an edit can be tried before it is committed.
    pub(crate) fn guard_alone(&self) -> Result<GuardReport> {
        let (ledger, head) = (self.folder.load::<Ledger>(FROZEN)?, self.head()?);
        let entries = self.in_force(&ledger, &head)?;
        let steps = match self.run_guard(&entries, &head, &self.uncommitted(&head)?, None) {
            Ok(steps) => steps,
            Err(Halt::Error(error)) => return Err(error),
            Err(Halt::Wait(_, why)) => {
                let message = format!("the guard needs a model or the network, and waits: {why}");
                return Err(Error::new(Code::WrongState, message, "run it again after that"));
            }
        };
        let all = ledger.steps.iter().map(|entry| entry.commit.clone());
        let left_out = all.filter(|commit| steps.iter().all(|it| it.commit != *commit)).collect();
        Ok(GuardReport { green: steps.iter().all(|it| it.red.is_none()), steps, left_out })
    }

    /// Takes a step out of the guard, and gives its commit.
    pub(crate) fn forget(&self, typed: &str) -> Result<CommitId> {
        self.caller.must_be_a_person("improve --forget")?;
        let mut ledger: Ledger = self.folder.load(FROZEN)?;
        let prefix = typed.trim().to_lowercase();
        let is_meant =
            |entry: &Entry| prefix.len() >= 4 && entry.commit.as_str().starts_with(&prefix);
        let meant: Vec<_> = ledger.steps.extract_if(.., |entry| is_meant(entry)).collect();
        let [entry] = &meant[..] else {
            let message = format!("{typed:?} is not the commit of one step in the guard");
            return Err(Error::new(
                Code::NotFound,
                message,
                "`driveby improve --guard` lists them",
            ));
        };
        self.folder.save(FROZEN, &ledger).map(|()| entry.commit.clone())
    }

    /// Gives the error that ends the run, if the guard is red without this step too.
    pub(super) fn guard(&self, step: &mut Step) -> Flow<Option<Error>> {
        let ledger: Ledger = self.folder.load(FROZEN)?;
        let entries = self.in_force(&ledger, &step.base)?;
        let pending = step.verification.as_ref().map(|it| &it.frozen).zip(step.cases.as_ref());
        let results = self.run_guard(&entries, &step.base, &step.patch(), pending)?;
        let Some(GuardedStep { commit, red: Some(red), .. }) =
            results.iter().find(|it| it.red.is_some())
        else {
            step.guarded = Some(results.into_iter().map(|it| it.commit).collect());
            return Ok(None);
        };
        let why = format!("the guard is red for {}: {red}", commit.short());
        let without = self.run_guard(&entries, &step.base, &Patch::default(), pending)?;
        if without.iter().all(|it| it.commit != *commit || it.red.is_none()) {
            step.fail(why);
            return Ok(None);
        }
        step.abandon(&why);
        let hint = format!(
            "mend that, or if it is meant, run `driveby improve --forget {}`",
            commit.short()
        );
        Ok(Some(Error::new(Code::WrongState, format!("even without this step, {why}"), hint)))
    }

    fn run_guard(
        &self,
        entries: &[&Entry],
        base: &CommitId,
        patch: &Patch,
        pending: Option<(&Frozen, &Cases)>,
    ) -> Flow<Vec<GuardedStep>> {
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        self.on_ground(base, |ground| {
            let run = |(entry, checks): (&&Entry, Frozen)| {
                let Entry { commit, finding, .. } = entry;
                self.engine.step(&format!("running the guard for {}", commit.short()));
                let options = Options { paths: files_of(finding), ..Options::default() };
                let findings = audit_with(ground.bench, patch, &options)?.findings;
                let outcome = self.run_on(ground, !checks.skill.is_empty(), |rig, fill| {
                    verify::guard(rig, fill, patch, &checks)
                });
                let is_back = findings.iter().any(|it| it.key == finding.key);
                let red = match outcome?.outcome {
                    Outcome::Pass | Outcome::StaticOnly => {
                        is_back.then(|| format!("its finding is back: {}", finding.message))
                    }
                    other => Some(other.to_string()),
                };
                Ok(GuardedStep { commit: commit.clone(), path: finding.path.clone(), red })
            };
            entries.iter().zip(checks_due(entries, pending)).map(run).collect()
        })
    }

    /// Edits to tracked, plain files, as they would be committed. Git lists what lies behind a link
    /// as gone, so nothing from outside gets in.
    fn uncommitted(&self, head: &CommitId) -> Result<Patch> {
        let (repo, mut patch) = (self.repo(), Patch::default());
        let tree = repo.tree(head);
        for (path, mode) in repo.edited_files()? {
            let before = tree.read(&path)?;
            let version = |mode| {
                let full = self.root.join(path.as_str());
                let bytes = fs::read(&full).map_err(|cause| Error::io("read", &full, &cause))?;
                let is_same = before.as_ref().is_some_and(|before| before.bytes == bytes);
                let bytes = if is_same { bytes } else { repo.as_it_would_be_added(&path)? };
                Ok::<_, Error>(FileVersion { mode, bytes })
            };
            let after = mode.map(version).transpose()?;
            if before != after {
                patch.changes.push(FileChange { path, before, after });
            }
        }
        Ok(patch)
    }
}
