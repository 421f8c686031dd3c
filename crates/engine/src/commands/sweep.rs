//! `driveby sweep`: patrol, nominate, fix and propose, once.

use driveby_attempt::inspector;
use driveby_checks::{Defect, Remedy};
use driveby_core::{
    Actor, Builtin, Check, CitedFile, Class, CommitId, Finding, FindingId, Glance, Location,
    RepoId, RepoPath, Repository, Source, State, Status, Step,
};
use driveby_store::{Store, Stored};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::round::TakeARound;
use super::run::{RunReport, finish, report_since};
use crate::coordinator::Coordinator;
use crate::intake::{Known, Sighting, note_if_reverted};
use crate::ledger::advance;
use crate::project::{LocalClone, Preference, Project, working_clone};
use crate::{Caller, Command, Engine, Result};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Sweep {
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SweepReport {
    pub dry_run: bool,
    pub branch: String,
    pub commit: CommitId,
    /// A shallow clone lacks the history in which renames are looked up.
    pub shallow: bool,
    pub examined: Vec<Examined>,
    /// Every defect that the patrols saw, known or not.
    pub found: Vec<Found>,
    #[serde(flatten)]
    pub run: RunReport,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Examined {
    pub check: Builtin,
    pub files: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    pub class: Class,
    pub path: RepoPath,
    pub line: u32,
    pub text: String,
    pub fix: Option<String>,
    /// Why there is no fix.
    pub reason: Option<String>,
    /// The finding that stood for it before this sweep.
    pub known_as: Option<FindingId>,
}

/// `sweep`, as a server takes it: it queues what it finds, and leaves the fixes to the loop.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BeginSweep {
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SweepBegun {
    pub report: SweepReport,
    /// With this, `run` reports what comes of it.
    pub since: i64,
}

impl Command for Sweep {
    type Response = SweepReport;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<SweepReport> {
        let dry_run = self.dry_run;
        if engine.is_a_client() {
            let SweepBegun { mut report, since } =
                engine.dispatch(BeginSweep { dry_run }, caller)?;
            if !dry_run {
                let rounds = TakeARound { since: Some(since), all_repos: false };
                report.run = rounds.until_idle(engine, caller)?;
            }
            return Ok(report);
        }
        let project = Project::of(LocalClone::around(&caller.dir)?)?;
        engine.config()?;
        if !dry_run {
            return take_in_and_fix(engine, &project);
        }
        let patrolled = patrol(engine, &project)?;
        let known = look_up(engine, &project, &patrolled.defects)?;
        Ok(SweepReport { dry_run, ..patrolled.report(&project, known) })
    }
}

impl Command for BeginSweep {
    type Response = SweepBegun;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<SweepBegun> {
        let (store, repo) = (engine.store()?, caller.enrolled_repo(engine)?);
        crate::enrolment::must_be_enrolled(store, repo.id)?;
        let since = store.end_of_log()?;
        // What has landed must be known first, or a revert would pass for a new defect.
        engine.await_a_round(Some(&repo.identity));
        let project = Project::of(working_clone(&repo)?)?;
        let patrolled = patrol(engine, &project)?;
        let known = match self.dry_run {
            true => look_up(engine, &project, &patrolled.defects)?,
            false => take_in(store, &project, &repo, &patrolled.defects)?,
        };
        let report = SweepReport { dry_run: self.dry_run, ..patrolled.report(&project, known) };
        Ok(SweepBegun { report, since })
    }
}

impl Patrolled {
    fn report(self, project: &Project, known: KnownAs) -> SweepReport {
        let Self { examined, defects } = self;
        let found = defects.into_iter().zip(known).map(|((check, defect), known_as)| {
            let Defect { path, line, text, remedy, .. } = defect;
            let (fix, reason) = match remedy {
                Remedy::Replace { with, .. } => (Some(with), None),
                Remedy::Unclear(why) => (None, Some(why)),
            };
            Found { class: check.class(), path, line, text, fix, reason, known_as }
        });
        SweepReport {
            dry_run: false,
            shallow: project.repo().is_shallow(),
            branch: project.branch.name.clone(),
            commit: project.head().clone(),
            examined,
            found: found.collect(),
            run: RunReport::default(),
        }
    }
}

type Defects = [(Builtin, Defect)];
type KnownAs = Vec<Option<FindingId>>;

fn look_up(engine: &Engine, project: &Project, defects: &Defects) -> Result<KnownAs> {
    if !defects.is_empty()
        && let Some(store) = engine.existing_store()?
        && let Some(repo) = project.clone.stored(store)?
    {
        return with_carriers(store, project, repo.id, defects, |_, _, _, _| Ok(()));
    }
    Ok(vec![None; defects.len()])
}

struct Patrolled {
    examined: Vec<Examined>,
    defects: Vec<(Builtin, Defect)>,
}

fn patrol(engine: &Engine, project: &Project) -> Result<Patrolled> {
    let (mut examined, mut defects) = (Vec::new(), Vec::new());
    for check in Builtin::ALL {
        engine.step(&format!("running the {} check on {}", check.name(), project.branch.name));
        let patrol = inspector(check, &project.tree).patrol()?;
        examined.push(Examined { check, files: patrol.files_examined });
        defects.extend(patrol.defects.into_iter().map(|defect| (check, defect)));
    }
    Ok(Patrolled { examined, defects })
}

fn take_in_and_fix(engine: &Engine, here: &Project) -> Result<SweepReport> {
    let mut coordinator = Coordinator::new(engine)?;
    let store = engine.store()?;
    let repo = store.write(|store| here.enrolled(store, Preference::Always))?;
    let start = store.end_of_log()?;
    // What has landed must be known first, or a revert would pass for a new defect.
    let project = coordinator.catch_up(&repo)?;
    let patrolled = patrol(engine, &project)?;
    let known = take_in(store, &project, &repo, &patrolled.defects)?;
    finish(&mut coordinator, Some(repo.id))?;
    let run = report_since(engine, Some(repo.id), start)?;
    Ok(SweepReport { run, ..patrolled.report(&project, known) })
}

fn take_in(
    store: &Store,
    project: &Project,
    repo: &Repository,
    defects: &Defects,
) -> Result<KnownAs> {
    store.write(|store| {
        with_carriers(store, project, repo.id, defects, |check, defect, file, carrier| {
            let mut finding = match carrier {
                Some(carrier) => note_if_reverted(store, project, carrier)?,
                None => sighting(check, defect, file).store(store, repo.id, Status::New)?,
            };
            // A sweep is a person's own request, so it waits for neither the limits nor a glance.
            if finding.state() == State::New {
                finding = advance(store, &finding, Step::Admit)?;
            }
            if repo.forge.is_some()
                && finding.state() == State::Queued
                && finding.glance != Glance::Given
            {
                advance(store, &finding, Step::Clear { why: "a person ran a sweep".into() })?;
            }
            Ok(())
        })
    })
}

fn sighting(check: Builtin, defect: &Defect, file: &CitedFile) -> Sighting {
    Sighting {
        source: Source::Patrol,
        nominator: Actor::engine(),
        claim: defect.claim.clone(),
        location: Location::new(file.path.clone(), &file.text, defect.line, Some(&defect.text)),
        check: Some(Check::Builtin(check)),
        class: Some(check.class()),
        test: None,
    }
}

/// Shows `visit` each defect with the finding that already stands for it, if any.
fn with_carriers(
    store: &Store,
    project: &Project,
    repo: RepoId,
    defects: &Defects,
    visit: impl Fn(Builtin, &Defect, &CitedFile, Option<Stored<Finding>>) -> Result<()>,
) -> Result<KnownAs> {
    let mut known = Known::new(store, project, repo, Source::Patrol);
    let mut known_as = KnownAs::new();
    for in_one_file in defects.chunk_by(|(_, a), (_, b)| a.path == b.path) {
        let file = CitedFile::find(&project.tree, &in_one_file[0].1.path)?;
        for (check, defect) in in_one_file {
            let Some(file) = &file else {
                known_as.push(None);
                continue;
            };
            let carrier =
                known.carrier(Some(&Check::Builtin(*check)), file, defect.line, &defect.text)?;
            known_as.push(carrier.as_ref().map(|carrier| carrier.id));
            visit(*check, defect, file, carrier)?;
        }
    }
    Ok(known_as)
}
