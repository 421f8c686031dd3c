//! Which repositories a standing loop lets rest. A look costs several runs of git and a reading of
//! the queue, and finds what the last one did unless a finding, a ref or the clock has moved.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use driveby_core::{RepoId, Repository, State};

use super::Coordinator;
use crate::Result;

/// Of all the repositories whose findings wait for a limit or a budget, one is looked at so often.
const BETWEEN_LOOKS: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// In case a change was overlooked.
const LONGEST_REST: Duration = Duration::from_secs(1800);

/// The last look at each repository, if it moved nothing. Only a standing loop keeps them.
#[derive(Default)]
pub(super) struct Looks {
    are_kept: bool,
    last: HashMap<RepoId, Look>,
    /// As the round began.
    end_of_log: i64,
}

pub(super) struct Look {
    at: Instant,
    end_of_log: i64,
    repo: Repository,
    /// When each place that holds refs was changed. A mirror moves only in a poll, and needs none.
    refs: Vec<(PathBuf, Option<SystemTime>)>,
    has_new: bool,
    has_queued: bool,
}

fn changed_at(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}

/// git changes a ref by renaming a file, which shows in the time of its directory.
fn places_of_refs(git_dir: &Path) -> Vec<(PathBuf, Option<SystemTime>)> {
    let files = ["HEAD", "config", "packed-refs"].map(|name| git_dir.join(name));
    let mut places = Vec::from(files.map(|file| (file.clone(), changed_at(&file))));
    let mut directories = vec![git_dir.join("refs"), git_dir.join("reftable")];
    while let Some(directory) = directories.pop() {
        places.push((directory.clone(), changed_at(&directory)));
        let entries = directory.read_dir().into_iter().flatten().flatten();
        let below = entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir()));
        directories.extend(below.map(|it| it.path()));
    }
    places
}

impl Coordinator<'_> {
    pub(crate) fn let_idle_repos_rest(&mut self) {
        self.looks.are_kept = true;
    }

    /// Ends the rest of each repository in which a finding has changed since the last round.
    pub(super) fn wake_the_changed(&mut self) -> Result<()> {
        let (looks, end) = (&mut self.looks, self.store.end_of_log()?);
        if end != looks.end_of_log && !looks.last.is_empty() {
            let changed = self.store.repos_changed_after(looks.end_of_log)?;
            looks.last.retain(|repo, _| !changed.contains(repo));
        }
        looks.end_of_log = end;
        Ok(())
    }

    /// It asks the store nothing.
    pub(super) fn may_rest(&self, repo: &Repository) -> bool {
        let Some(look) = self.looks.last.get(&repo.id) else { return false };
        let longest = match look.has_new || look.has_queued {
            true => (BETWEEN_LOOKS * self.looks.last.len() as u32).min(LONGEST_WAIT),
            false => LONGEST_REST,
        };
        // What happened elsewhere may have lifted a limit, or freed a place.
        let may_go_on = self.looks.end_of_log > look.end_of_log
            && (look.has_new || (look.has_queued && self.flights.has_a_place_for(repo)));
        let since = look.at..=Instant::now();
        look.at.elapsed() < longest
            && !may_go_on
            && look.repo == *repo
            && !self.backoff.values().any(|backoff| since.contains(&backoff.until))
            && look.refs.iter().all(|(place, at)| changed_at(place) == *at)
    }

    /// How things stand before a look, so that what changes during it is not missed.
    pub(super) fn begin_look(&mut self, repo: &Repository) -> Result<Option<Look>> {
        self.looks.last.remove(&repo.id);
        if !self.looks.are_kept || repo.session().is_some() {
            return Ok(None);
        }
        let counts = self.store.count_by_state(repo.id)?;
        let clones = repo.clones.iter().filter(|_| repo.forge.is_none());
        Ok(Some(Look {
            at: Instant::now(),
            end_of_log: self.store.end_of_log()?,
            repo: repo.clone(),
            refs: clones.flat_map(|git_dir| places_of_refs(git_dir)).collect(),
            has_new: counts.contains_key(&State::New),
            has_queued: counts.contains_key(&State::Queued),
        }))
    }

    /// After a look that has moved nothing.
    pub(super) fn let_rest(&mut self, look: Look) -> Result<()> {
        let repo = look.repo.id;
        if self.store.end_of_log()? == look.end_of_log
            && self.flights.of(repo).next().is_none()
            && self.store.pause()?.is_none()
        {
            self.looks.last.insert(repo, look);
        }
        Ok(())
    }
}
