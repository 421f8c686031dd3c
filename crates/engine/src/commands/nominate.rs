//! `driveby nominate`. It runs no code of the repository and never waits for the engine.

use std::os::unix::fs::PermissionsExt;

use driveby_core::{Check, Patch, RepoPath, Source};
use driveby_spool::{FrozenTest, Nomination as Frozen};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::NominateAt;
use crate::place::Place;
use crate::project::{LocalClone, Preference, Project};
use crate::triage::{Nomination, Triaged, asked, needs_a_command, test_patch};
use crate::view::Viewer;
use crate::working_copy::{find_file, locate, read_working_copy};
use crate::{Caller, Code, Command, Engine, Error, FindingView, Result};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Nominate {
    pub location: String,
    pub claim: String,
    pub check: Option<String>,
    pub run: Option<String>,
    pub test: Option<String>,
}

impl Command for Nominate {
    type Response = FindingView;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<FindingView> {
        if engine.is_a_client() {
            return self.send(engine, caller, None);
        }
        let project = Project::of(LocalClone::around(&caller.dir)?)?;
        let (_, triaged) = self.triage(&project, caller)?;
        enter(engine, &project, triaged)
    }
}

pub(super) fn enter(engine: &Engine, project: &Project, triaged: Triaged) -> Result<FindingView> {
    let operator = engine.config()?;
    engine.store()?.write(|store| {
        let repo = project.enrol(store, Preference::IfAhead)?;
        crate::enrolment::must_be_enrolled(store, repo)?;
        let finding = triaged.enter(store, project, repo, operator)?;
        Viewer::new(store)?.view(&finding)
    })
}

impl Nominate {
    /// The server judges it, by its own default branch and its config there.
    pub(crate) fn send(
        &self,
        engine: &Engine,
        caller: &Caller,
        id: Option<&str>,
    ) -> Result<FindingView> {
        let project = Project::unconfigured(LocalClone::around(&caller.dir)?)?;
        let place = locate(&project, &caller.dir, &self.location)?;
        let frozen = self.freeze(&project, caller, &place)?;
        let request = NominateAt { id: id.map(Into::into), ..frozen.into() };
        engine.dispatch(request.with_the_text_in(project.repo()), caller)
    }

    /// With nothing left that needs the working copy.
    pub(super) fn freeze(
        &self,
        project: &Project,
        caller: &Caller,
        place: &Place,
    ) -> Result<Frozen> {
        let frozen = |(path, bytes, executable): (RepoPath, _, _)| {
            let hint = "save it as UTF-8, or commit it to the default branch";
            let not_text = |_| Error::new(Code::Usage, "its test file is not UTF-8", hint);
            let text = String::from_utf8(bytes).map_err(not_text)?;
            Ok::<_, Error>(FrozenTest { path: path.to_string(), text, executable })
        };
        let lines = place.lines.iter().copied();
        Ok(Frozen {
            base: project.head().to_string(),
            path: place.file.path.to_string(),
            lines: lines.clone().min().unwrap_or(1)..=lines.max().unwrap_or(1),
            claim: driveby_spool::redact(&self.claim),
            check: self.check.clone(),
            run: self.run.clone(),
            test: self.test_file(project, caller)?.map(frozen).transpose()?,
        })
    }

    /// All that can be decided without the home.
    pub(super) fn triage(&self, project: &Project, caller: &Caller) -> Result<(Place, Triaged)> {
        let place = locate(project, &caller.dir, &self.location)?;
        let asked = asked(self.check.clone(), self.run.clone())?;
        let nomination = Nomination {
            source: Source::Nomination,
            nominator: caller.actor.clone(),
            claim: &self.claim,
            asked: asked.as_ref(),
            place: &place,
        };
        let mut triaged = nomination.triage(project)?;
        triaged.sighting.test =
            self.regression_test(project, caller, triaged.sighting.check.as_ref())?;
        Ok((place, triaged))
    }

    /// The caller's copy of the test file, frozen as a patch on the default branch.
    fn regression_test(
        &self,
        project: &Project,
        caller: &Caller,
        check: Option<&Check>,
    ) -> Result<Option<Patch>> {
        if self.test.is_some() {
            needs_a_command(check)?;
        }
        let Some((path, bytes, executable)) = self.test_file(project, caller)? else {
            return Ok(None);
        };
        test_patch(project, path, bytes, executable)
    }

    /// With whether it is executable.
    fn test_file(
        &self,
        project: &Project,
        caller: &Caller,
    ) -> Result<Option<(RepoPath, Vec<u8>, bool)>> {
        let Some(typed) = &self.test else { return Ok(None) };
        let path = find_file(project, &caller.dir, typed)?;
        let work_tree = project.repo().work_tree();
        let Some(bytes) = read_working_copy(work_tree, &path)? else { return Ok(None) };
        let metadata = work_tree.and_then(|root| root.join(path.as_str()).metadata().ok());
        let executable = metadata.is_some_and(|file| file.permissions().mode() & 0o100 != 0);
        Ok(Some((path, bytes, executable)))
    }
}
