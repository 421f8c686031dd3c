//! Prints what the signals of the default branch would interrupt for, over a repository's history.
//! It leaves out open branches, patrols and the store, and so is far quicker than `bench/replay`.
//!
//! Usage: cargo run --release -p driveby-watch --example screen -- REPOSITORY COMMITS

use std::collections::BTreeSet;
use std::error::Error;

use driveby_core::insight::{Action, Context, Developer, Observation, Reader, decide};
use driveby_core::{CommitId, ReadError};
use driveby_git::Repo;
use driveby_watch::signals::{NewCommits, USUAL_SETTLE_SECONDS, those_that_hold, time_to_mend};

const SETTLE_SECONDS: i64 = USUAL_SETTLE_SECONDS as i64;
const MOST_AT_ONCE: usize = 20;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [directory, count] = &arguments[..] else {
        return Err("usage: screen REPOSITORY COMMITS".into());
    };
    let repo = Repo::discover_to_read(directory.as_ref())?;
    let head = repo.resolve("HEAD")?.ok_or("it has no commits")?;
    let mut line = Vec::new();
    for id in repo.first_parents(&head, count.parse()?)?.into_iter().rev() {
        line.push((repo.commit(&id)?.committed.0, id));
    }
    let last_within = |seconds: i64, first: usize| {
        let later = line[first + 1..].iter();
        first + later.take_while(|(time, _)| *time < line[first].0 + seconds).count()
    };
    let (mut read, mut told) = (0, BTreeSet::new());
    while read + 1 < line.len() {
        let last = last_within(SETTLE_SECONDS, read + 1).min(read + MOST_AT_ONCE);
        let head = &line[last].1;
        for seen in interruptions(&repo, &line[read].1, head)? {
            let wait = time_to_mend(&repo, &seen, SETTLE_SECONDS).max(SETTLE_SECONDS);
            let at = &line[last_within(wait, last)].1;
            if let Some(seen) = those_that_hold(&repo, Some(head), at, vec![seen])?.pop()
                && told.insert(seen.key.clone())
            {
                let mut row = serde_json::to_value(Observation { memo: Vec::new(), ..seen })?;
                row["at"] = at.as_str().into();
                println!("{row}");
            }
        }
        read = last;
    }
    eprintln!("{read} commits, {} notifications", told.len());
    Ok(())
}

fn interruptions(
    repo: &Repo,
    since: &CommitId,
    head: &CommitId,
) -> Result<Vec<Observation>, ReadError> {
    let new = NewCommits::read(repo, since, head)?;
    let mut seen =
        [new.bug_family()?, new.broken_assumption(&[])?, new.dependency_posture()?].concat();
    seen.retain(|it| {
        let author = Developer::from(it.concerns.authors.first().map_or("", String::as_str));
        let decision = decide(it, it.evidence.len(), &Reader::fresh(&author, &Context::default()));
        decision.action == Action::Notify
    });
    Ok(seen)
}
