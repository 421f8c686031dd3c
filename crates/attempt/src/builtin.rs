//! Running the built-in checks. They read git objects, so they need no checkout and no sandbox.

use std::collections::HashMap;
use std::rc::Rc;

use driveby_checks::{DeadLinks, Defect, Inspection, Inspector, Typos};
use driveby_core::{Builtin, CheckRun, CitedFile, Likeness, Location, RepoPath, Tree};

use crate::{BuiltinTask, Context, Fault, Report, Reproduced, Setback};

pub fn inspector<'a>(check: Builtin, tree: &'a dyn Tree) -> Box<dyn Inspector + 'a> {
    match check {
        Builtin::Typo => Box::new(Typos::new(tree)),
        Builtin::DeadLink => Box::new(DeadLinks::new(tree)),
    }
}

/// A task's line in today's base.
pub(crate) struct Sighting<'a> {
    pub task: &'a BuiltinTask,
    pub file: Rc<CitedFile>,
    pub line: u32,
}

impl Sighting<'_> {
    pub(crate) fn defect_in<'i>(&self, inspection: &'i Inspection) -> Option<&'i Defect> {
        let text = &self.task.task.location.text;
        inspection.defects.iter().find(|defect| defect.line == self.line && defect.text == *text)
    }

    pub(crate) fn run_of(&self, inspection: &Inspection) -> CheckRun {
        let defect = self.defect_in(inspection);
        CheckRun::new(defect.is_some().into(), defect.map_or("", |defect| &defect.claim))
    }

    pub(crate) fn reproduced(&self) -> Reproduced {
        let task = &self.task.task;
        let (path, text) = (self.file.path.clone(), Some(task.location.text.as_str()));
        let location = Location::new(path, &self.file.text, self.line, text);
        Reproduced { finding: task.finding, location, output: None }
    }

    /// What it means that the check passes.
    pub(crate) fn passed(&self, inspection: &Inspection) -> Setback {
        let text = &self.task.task.location.text;
        match inspection.left.iter().find(|left| left.line == self.line && left.text == *text) {
            Some(left) if !self.task.task.has_failed => Setback::Bounced {
                why: format!("the check passes: `{text}` {}", left.why),
                advice: None,
                output: None,
            },
            _ => Setback::Gone { why: "its check passes now".into() },
        }
    }
}

/// Finds each task's line. One that is no longer there is reported as gone.
pub(crate) fn sight<'a>(
    base: &dyn Tree,
    tasks: &'a [BuiltinTask],
    report: &mut Report,
) -> Result<Vec<Sighting<'a>>, Fault> {
    let mut files: HashMap<&RepoPath, Option<Rc<CitedFile>>> = HashMap::new();
    let mut sightings = Vec::new();
    for task in tasks {
        let location = &task.task.location;
        if !files.contains_key(&location.path) {
            files.insert(&location.path, CitedFile::find(base, &location.path)?.map(Rc::new));
        }
        let file = files[&location.path].clone();
        let line = file.as_ref().and_then(|file| location.find_in(&file.text, Likeness::Similar));
        match file.zip(line) {
            Some((file, line)) => sightings.push(Sighting { task, file, line }),
            None => {
                let why = format!("`{}` is no longer on the default branch", location.text);
                report.setbacks.push((task.task.finding, Setback::Gone { why }));
            }
        }
    }
    Ok(sightings)
}

pub(crate) fn recheck(context: &Context<'_>, tasks: &[BuiltinTask]) -> Result<Report, Fault> {
    let mut report = Report::default();
    let sightings = sight(&context.base, tasks, &mut report)?;
    for check in Builtin::ALL {
        let inspector = inspector(check, &context.base);
        let mut glances = HashMap::new();
        for sighting in sightings.iter().filter(|sighting| sighting.task.check == check) {
            let CitedFile { path, text, .. } = &*sighting.file;
            if !glances.contains_key(path) {
                glances.insert(path, inspector.glance(path, text)?);
            }
            let glance = &glances[path];
            match sighting.defect_in(glance) {
                Some(_) => report.reproduced.push(sighting.reproduced()),
                None => report.setbacks.push((sighting.task.task.finding, sighting.passed(glance))),
            }
        }
    }
    Ok(report)
}
