//! `driveby nominate`. It runs no code of the repository and never waits for the engine.

use std::os::unix::fs::PermissionsExt;

use driveby_attempt::inspector;
use driveby_checks::{Defect, Remedy};
use driveby_core::{
    Builtin, Check, Class, FileChange, FileMode, FileVersion, Location, Patch, Source, State,
    Status, Step, Tree,
};
use serde::{Deserialize, Serialize};

use super::locate::{Place, find_file, locate, read_working_copy};
use crate::intake::{Known, Sighting, admit, guard_against_flood, note_if_reverted};
use crate::ledger::{advance, advance_as, finding};
use crate::project::{LocalClone, Preference, Project};
use crate::view::Viewer;
use crate::{Caller, Code, Command, Engine, Error, FindingView, Result};

const MAX_CLAIM_CHARS: usize = 2000;
const MAX_COMMAND_CHARS: usize = 4000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Nominate {
    pub location: String,
    pub claim: String,
    pub check: Option<String>,
    pub run: Option<String>,
    pub test: Option<String>,
}

/// What is decided about a nomination before the store is asked.
struct Triage {
    check: Option<Check>,
    class: Option<Class>,
    line: u32,
    /// The offending text, where it is less than the whole line.
    text: Option<String>,
    status: Status,
}

impl Command for Nominate {
    type Response = FindingView;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<FindingView> {
        let claim = driveby_spool::redact(&bounded("claim", &self.claim, MAX_CLAIM_CHARS)?);
        let project = Project::of(LocalClone::around(&caller.dir)?)?;
        let limits = project.config.limits(engine.config()?);
        let place = locate(&project, &caller.dir, &self.location)?;
        let Triage { check, class, line, text, mut status } = self.triage(&project, &place)?;
        if let Some(words) = self.orders_in(&claim, &place) {
            let why = format!("it tries to direct the fixer beyond its check: \"{words}\"");
            status = Status::Refused { why };
        }
        let test = self.regression_test(&project, caller, check.as_ref())?;
        let file = &place.file;
        let location = Location::new(file.path.clone(), &file.text, line, text.as_deref());
        let nominator = caller.actor.clone();
        let sighting =
            Sighting { source: Source::Nomination, nominator, claim, location, check, class, test };

        engine.store()?.write(|store| {
            let repo = project.enrol(store, Preference::IfAhead)?;
            let mut known = Known::new(store, &project, repo, Source::Nomination);
            let carrier =
                known.carrier(sighting.check.as_ref(), file, line, &sighting.location.text)?;
            let id = match carrier.filter(|_| status.state() != State::Refused) {
                Some(carrier) => {
                    let carrier = note_if_reverted(store, &project, carrier)?;
                    if carrier.nominators().all(|known| *known != caller.actor) {
                        advance_as(
                            &caller.actor,
                            store,
                            &carrier,
                            Step::Second(caller.actor.clone()),
                        )?;
                    }
                    let duplicate = sighting.store(store, repo, Status::New)?;
                    advance(store, &duplicate, Step::Link(carrier.id))?.id
                }
                None => sighting.store(store, repo, status)?.id,
            };
            guard_against_flood(store, &caller.actor, limits)?;
            admit(store, repo, limits)?;
            Ok(Viewer::new(store)?.view(&finding(store, id)?.record))
        })
    }
}

impl Nominate {
    /// The fixer is shown the command too, and a comment there is just more words.
    fn orders_in(&self, claim: &str, place: &Place) -> Option<String> {
        let lines = self.run.iter().flat_map(|run| run.lines());
        let comments = lines.filter_map(|line| Some(line.split_once("# ")?.1));
        let mut words = std::iter::once(claim).chain(comments);
        words.find_map(|words| driveby_agent::screen_claim(words, &place.file.path))
    }

    fn triage(&self, project: &Project, place: &Place) -> Result<Triage> {
        let on_the_line = |check, class| Triage {
            check: Some(check),
            class: Some(class),
            line: place.lines[0],
            text: None,
            status: Status::New,
        };
        match (&self.check, &self.run) {
            (Some(_), Some(_)) => {
                Err(Error::new(Code::Usage, "a nomination has one check", "give --check or --run"))
            }
            (None, Some(run)) => {
                let run = bounded("command", run, MAX_COMMAND_CHARS)?;
                Ok(on_the_line(Check::FreeForm(run), Class::Code))
            }
            (Some(name), None) => {
                let name = name.trim().to_lowercase();
                match Builtin::named(&name) {
                    Some(builtin) => self.try_builtins(project, place, Some(builtin)),
                    None => {
                        let class = project.config.check(&name)?.class;
                        Ok(on_the_line(Check::Named(name), class))
                    }
                }
            }
            (None, None) => self.try_builtins(project, place, None),
        }
    }

    /// Tries the one that was `asked` for, or else all of them.
    fn try_builtins(
        &self,
        project: &Project,
        place: &Place,
        asked: Option<Builtin>,
    ) -> Result<Triage> {
        let (mut defects, mut left) = (Vec::new(), Vec::new());
        for check in
            Builtin::ALL.into_iter().filter(|check| asked.is_none_or(|only| only == *check))
        {
            let seen =
                inspector(check, &project.tree).glance(&place.file.path, &place.file.text)?;
            let cited =
                seen.defects.into_iter().filter(|defect| place.lines.contains(&defect.line));
            defects.extend(cited.map(|defect| (check, defect)));
            left.extend(seen.left.into_iter().filter(|left| place.lines.contains(&left.line)));
        }
        let claim = self.claim.to_lowercase();
        let best = defects
            .into_iter()
            .min_by_key(|(_, defect)| (mention_rank(&claim, defect), defect.line));
        let (check, line, text, status) = match best {
            Some((check, defect)) => (Some(check), defect.line, Some(defect.text), Status::New),
            None => {
                let note = left.first().map(|left| format!(": `{}` {}", left.text, left.why));
                let note = note.unwrap_or_default();
                let status = match asked {
                    Some(check) => Status::Bounced {
                        why: format!("the {} check passes on that line{note}", check.name()),
                        advice: None,
                    },
                    None => Status::Opinion {
                        why: format!("no built-in check fails on that line{note}"),
                    },
                };
                (asked, place.lines[0], None, status)
            }
        };
        Ok(Triage {
            check: check.map(Check::Builtin),
            class: check.map(Builtin::class),
            line,
            text,
            status,
        })
    }

    /// The caller's copy of the test file, frozen as a patch on the default branch.
    fn regression_test(
        &self,
        project: &Project,
        caller: &Caller,
        check: Option<&Check>,
    ) -> Result<Option<Patch>> {
        let Some(typed) = &self.test else { return Ok(None) };
        if !matches!(check, Some(Check::Named(_) | Check::FreeForm(_))) {
            let hint = "add --run COMMAND or --check NAME";
            return Err(Error::new(Code::Usage, "--test needs a command that runs the test", hint));
        }
        let path = find_file(project, &caller.dir, typed)?;
        let work_tree = project.repo().work_tree();
        let Some(bytes) = read_working_copy(work_tree, &path)? else { return Ok(None) };
        let before = project.tree.read(&path)?;
        if before.is_some() && !driveby_gate::files::is_test(&path) {
            let message = format!("{path} is on the default branch and is not a test file");
            return Err(Error::new(
                Code::BadLocation,
                message,
                "put the test in a file of its own",
            ));
        }
        let metadata = work_tree.and_then(|root| root.join(path.as_str()).metadata().ok());
        let executable = metadata.is_some_and(|file| file.permissions().mode() & 0o100 != 0);
        let own_mode = if executable { FileMode::Executable } else { FileMode::Regular };
        let after =
            Some(FileVersion { mode: before.as_ref().map_or(own_mode, |file| file.mode), bytes });
        Ok((before != after).then(|| Patch { changes: vec![FileChange { path, before, after }] }))
    }
}

/// Of several defects on the cited lines, the claim most likely means the one that it names.
fn mention_rank(claim: &str, defect: &Defect) -> u8 {
    let names = |text: &str| claim.contains(&text.to_lowercase());
    match &defect.remedy {
        _ if names(&defect.text) => 0,
        Remedy::Replace { with, .. } if names(with) => 1,
        _ => 2,
    }
}

fn bounded(what: &str, text: &str, most_chars: usize) -> Result<String> {
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() {
        return Err(Error::new(
            Code::Usage,
            format!("the {what} is empty"),
            "see `driveby nominate --help`",
        ));
    }
    if text.chars().nth(most_chars).is_some() {
        let message = format!("the {what} is longer than {most_chars} characters");
        return Err(Error::new(Code::TooLarge, message, "shorten it; nothing was stored"));
    }
    Ok(text.replace("\r\n", "\n"))
}
