//! Nominating a mined failure that has a location and a check.

use std::path::Path;

use driveby_agent::retro::{StillFailing, quoted};
use driveby_core::{Actor, FindingId, State};
use driveby_store::{RetroItem, Store};

use crate::commands::Nominate;
use crate::project::{LocalClone, Project};
use crate::{Caller, Code, Command, Engine, Error, Result};

/// The item's finding, if it has one or can be given one.
pub(crate) fn nominate_once(engine: &Engine, key: &str) -> Result<Option<FindingId>> {
    let store = engine.store()?;
    match store.retro_item(key)? {
        Some(item) if item.finding.is_none() && item.command.is_some() => {}
        other => return Ok(other.and_then(|item| item.finding)),
    }
    let _lock = engine.lock("retro")?;
    let Some(item) = store.retro_item(key)? else { return Ok(None) };
    let finding = match item.finding.or(made_before_a_crash(store, &item)?) {
        None => nominate_item(engine, &item)?,
        known => known,
    };
    store.write(|store| match store.retro_item(key)?.filter(|_| finding.is_some()) {
        Some(item) => store.save_retro_item(&RetroItem { finding, ..item }),
        None => Ok(()),
    })?;
    Ok(finding)
}

fn made_before_a_crash(store: &Store, item: &RetroItem) -> Result<Option<FindingId>> {
    let Some(repo) = item.repo.filter(|_| !item.places.is_empty()) else { return Ok(None) };
    let mut findings = store.findings(repo, &State::ALL)?.into_iter();
    Ok(findings.find(|it| it.nominator == item.agent && it.claim == item.summary).map(|it| it.id))
}

fn nominate_item(engine: &Engine, item: &RetroItem) -> Result<Option<FindingId>> {
    let RetroItem { command: Some(command), dir, places, .. } = item.clone() else {
        return Ok(None);
    };
    nominate(engine, &item.agent, &item.summary, &StillFailing { command, dir, places }, &item.key)
}

/// A server takes each `id` once.
pub(super) fn nominate(
    engine: &Engine,
    agent: &Actor,
    summary: &str,
    StillFailing { command, dir, places }: &StillFailing,
    id: &str,
) -> Result<Option<FindingId>> {
    let dir = Path::new(dir);
    let dir = dir.canonicalize().ok().filter(|_| dir.is_absolute() && !places.is_empty());
    let Some(dir) = dir else { return Ok(None) };
    let Ok(project) = LocalClone::around(&dir).and_then(Project::of) else { return Ok(None) };
    let root = project.repo().work_tree().and_then(|root| root.canonicalize().ok());
    let Some(command) = root.and_then(|root| from_the_root(command, &dir, &root)) else {
        return Ok(None);
    };
    let mut session = Caller::from_environment(dir);
    session.actor = agent.clone();
    for place in places {
        let path = place.rsplit_once(':').map_or("", |(path, _)| path);
        let check = (project.config.checks())
            .find(|(_, check)| is_the_same(&check.run.0, &command, path))
            .map(|(name, _)| name.to_owned());
        let run = check.is_none().then(|| command.clone());
        let (location, claim) = (place.clone(), summary.to_owned());
        let nomination = Nominate { location, claim, check, run, test: None };
        let made = match engine.is_a_client() {
            true => nomination.send(engine, &session, Some(id)),
            false => nomination.execute(engine, &session),
        };
        match made {
            Ok(finding) => return Ok(Some(finding.id)),
            // The failure is in the agent's own work, and callers further out are not its cause.
            Err(Error { code: Code::FixItThere, .. }) => break,
            Err(Error { code: Code::BadLocation | Code::TooLarge, .. }) => {}
            Err(error @ Error { code: Code::Unavailable | Code::RateLimited, .. }) => {
                return Err(error);
            }
            Err(error) => {
                engine.notice(&format!("{place} was not nominated: {error}"));
                break;
            }
        }
    }
    Ok(None)
}

/// Checks run at the top of a checkout, which is somewhere else.
fn from_the_root(command: &str, dir: &Path, root: &Path) -> Option<String> {
    let below = dir.strip_prefix(root).ok()?;
    let up = "../".repeat(below.components().count());
    let command =
        command.replace(&format!("{}/", root.to_str()?), if up.is_empty() { "./" } else { &up });
    Some(match below.to_str()? {
        "" => command,
        below => format!("cd {} && {command}", quoted(below)),
    })
}

fn is_the_same(configured: &str, command: &str, path: &str) -> bool {
    let forms = ["\"${DRIVEBY_PATH}\"", "\"$DRIVEBY_PATH\"", "${DRIVEBY_PATH}", "$DRIVEBY_PATH"];
    [path, "."].iter().any(|path| {
        let filled = forms.iter().fold(configured.to_owned(), |text, it| text.replace(it, path));
        filled.split_whitespace().eq(command.split_whitespace())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_made_to_run_in_any_checkout() {
        let moved = |command, dir| from_the_root(command, Path::new(dir), Path::new("/w/r"));
        assert_eq!(moved("pytest /w/r/t.py /w/r2/a", "/w/r").unwrap(), "pytest ./t.py /w/r2/a");
        assert_eq!(moved("/w/r/lint", "/w/r/my api").unwrap(), "cd 'my api' && ../lint");
        assert_eq!(moved("make", "/w"), None);
    }

    #[test]
    fn a_named_check_is_known_with_or_without_its_path() {
        let configured = "ruff check \"$DRIVEBY_PATH\"\n";
        assert!(is_the_same(configured, "ruff  check a.py", "a.py"));
        assert!(is_the_same(configured, "ruff check .", "a.py"));
        assert!(!is_the_same(configured, "ruff check --select E a.py", "a.py"));
    }
}
