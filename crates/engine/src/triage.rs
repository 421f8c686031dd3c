//! What every nomination goes through, whether it comes from the command or from an issue.

use driveby_attempt::inspector;
use driveby_checks::{Defect, Remedy};
use driveby_core::{
    Actor, Builtin, Check, CitedFile, Class, FileChange, FileMode, FileVersion, Finding, Location,
    Patch, RepoId, RepoPath, Source, State, Status, Step, Tree,
};
use driveby_store::{Stored, Transaction};

use crate::config::OperatorConfig;
use crate::intake::{Known, Sighting, admit, guard_against_flood, note_if_reverted};
use crate::ledger::{advance, advance_as, finding};
use crate::place::Place;
use crate::project::Project;
use crate::{Code, Error, Result};

pub(crate) const MAX_CLAIM_CHARS: usize = 2000;
const MAX_COMMAND_CHARS: usize = 4000;

/// The check that a nominator gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Asked {
    Name(String),
    Command(String),
}

pub(crate) struct Nomination<'a> {
    pub source: Source,
    pub nominator: Actor,
    pub claim: &'a str,
    /// With `None`, every built-in check is tried.
    pub asked: Option<&'a Asked>,
    pub place: &'a Place,
}

/// What is decided about a nomination before the store is asked.
pub(crate) struct Triaged {
    pub sighting: Sighting,
    pub status: Status,
    file: CitedFile,
}

struct Outcome {
    check: Option<(Check, Class)>,
    line: u32,
    /// The offending text, where it is less than the whole line.
    text: Option<String>,
    status: Status,
}

impl Nomination<'_> {
    /// Runs no code of the repository.
    pub(crate) fn triage(self, project: &Project) -> Result<Triaged> {
        let claim = driveby_spool::redact(&bounded("claim", self.claim, MAX_CLAIM_CHARS)?);
        let Outcome { check, line, text, mut status } = self.choose_check(project)?;
        if let Some(words) = self.orders_in(&claim) {
            let why = format!("it tries to direct the fixer beyond its check: \"{words}\"");
            status = Status::Refused { why };
        }
        let (Self { source, nominator, .. }, file) = (&self, self.place.file.clone());
        let (check, class) = check.unzip();
        let sighting = Sighting {
            source: *source,
            nominator: nominator.clone(),
            claim,
            location: Location::new(file.path.clone(), &file.text, line, text.as_deref()),
            check,
            class,
            test: None,
        };
        Ok(Triaged { sighting, status, file })
    }

    /// The fixer is shown the command too, and a comment there is just more words.
    fn orders_in(&self, claim: &str) -> Option<String> {
        let command = match self.asked {
            Some(Asked::Command(command)) => command,
            _ => "",
        };
        let comments = command.lines().filter_map(|line| Some(line.split_once("# ")?.1));
        let mut words = std::iter::once(claim).chain(comments);
        words.find_map(|words| driveby_agent::screen_claim(words, &self.place.file.path))
    }

    fn choose_check(&self, project: &Project) -> Result<Outcome> {
        let on_the_line = |check, class| Outcome {
            check: Some((check, class)),
            line: self.place.lines[0],
            text: None,
            status: Status::New,
        };
        match self.asked {
            Some(Asked::Command(run)) => {
                let run = bounded("command", run, MAX_COMMAND_CHARS)?;
                Ok(on_the_line(Check::FreeForm(run), Class::Code))
            }
            Some(Asked::Name(name)) => {
                let name = name.trim().to_lowercase();
                match Builtin::named(&name) {
                    Some(builtin) => self.try_builtins(project, Some(builtin)),
                    None => {
                        let class = project.config.check(&name)?.class;
                        Ok(on_the_line(Check::Named(name), class))
                    }
                }
            }
            None => self.try_builtins(project, None),
        }
    }

    /// Tries the one that was `asked` for, or else all of them.
    fn try_builtins(&self, project: &Project, asked: Option<Builtin>) -> Result<Outcome> {
        let place = self.place;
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
        let check = check.map(|check| (Check::Builtin(check), check.class()));
        Ok(Outcome { check, line, text, status })
    }
}

impl Triaged {
    /// Stores it, as a duplicate if its defect is known, and lets in what the limits allow.
    pub(crate) fn enter(
        self,
        store: &Transaction<'_>,
        project: &Project,
        repo: RepoId,
        operator: &OperatorConfig,
    ) -> Result<Stored<Finding>> {
        let Self { sighting, status, file } = self;
        let (nominator, location) = (sighting.nominator.clone(), &sighting.location);
        let mut known = Known::new(store, project, repo, sighting.source);
        let carrier =
            known.carrier(sighting.check.as_ref(), &file, location.line, &location.text)?;
        let id = match carrier.filter(|_| status.state() != State::Refused) {
            Some(carrier) => {
                let carrier = note_if_reverted(store, project, carrier)?;
                if carrier.nominators().all(|known| known.account() != nominator.account()) {
                    advance_as(&nominator, store, &carrier, Step::Second(nominator.clone()))?;
                }
                let duplicate = sighting.store(store, repo, Status::New)?;
                advance(store, &duplicate, Step::Link(carrier.id))?.id
            }
            None => sighting.store(store, repo, status)?.id,
        };
        guard_against_flood(store, &nominator, project, operator)?;
        admit(store, repo, project.limits(operator))?;
        finding(store, id)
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

pub(crate) fn asked(check: Option<String>, run: Option<String>) -> Result<Option<Asked>> {
    match (check, run) {
        (Some(_), Some(_)) => {
            Err(Error::new(Code::Usage, "a nomination has one check", "give --check or --run"))
        }
        (name, run) => Ok(name.map(Asked::Name).or(run.map(Asked::Command))),
    }
}

pub(crate) fn needs_a_command(check: Option<&Check>) -> Result<()> {
    if matches!(check, Some(Check::Named(_) | Check::FreeForm(_))) {
        return Ok(());
    }
    let hint = "add --run COMMAND or --check NAME";
    Err(Error::new(Code::Usage, "--test needs a command that runs the test", hint))
}

/// `None` if the default branch has the test as it is.
pub(crate) fn test_patch(
    project: &Project,
    path: RepoPath,
    bytes: Vec<u8>,
    executable: bool,
) -> Result<Option<Patch>> {
    let before = project.tree.read(&path)?;
    if before.is_some() && !driveby_gate::files::is_test(&path) {
        let message = format!("{path} is on the default branch and is not a test file");
        return Err(Error::new(Code::BadLocation, message, "put the test in a file of its own"));
    }
    let own_mode = if executable { FileMode::Executable } else { FileMode::Regular };
    let after =
        Some(FileVersion { mode: before.as_ref().map_or(own_mode, |file| file.mode), bytes });
    Ok((before != after).then(|| Patch { changes: vec![FileChange { path, before, after }] }))
}
