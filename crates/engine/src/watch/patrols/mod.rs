//! Running the patrols that are due.

mod beat;
mod branches;
mod cap;
mod flaky_areas;
mod guard;
mod looks;
mod output;
mod renames;
mod reports;
mod timetable;

use std::path::PathBuf;

use driveby_core::insight::Insight;
use driveby_store::MemoryKind;
use driveby_watch::patrols::{PatrolError, Seen};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::record::{Reach, Source};
use super::{Round, Vantage};
use crate::config::Patrol;
use crate::text::nearest;
use crate::{Code, Error, Result};
use beat::Beat;
use timetable::LastRun;

const GAPS_NAMED: usize = 3;

pub(crate) fn patrols_named(names: &[String]) -> Result<Vec<Patrol>> {
    let mut patrols = Vec::new();
    for given in names {
        let (name, all) =
            (given.trim().to_lowercase().replace('_', "-"), Patrol::ALL.map(Patrol::name));
        let is_it = |it: &Patrol| it.name().trim_end_matches('s') == name.trim_end_matches('s');
        patrols.push(Patrol::ALL.into_iter().find(is_it).ok_or_else(|| {
            let best = nearest(&name, all.into_iter()).unwrap_or_default();
            let message = format!("there is no patrol named `{given}`; did you mean `{best}`?");
            Error::new(Code::Usage, message, format!("the patrols are {}", all.join(", ")))
        })?);
    }
    Ok(patrols)
}

impl<'a> Round<'a> {
    /// With nothing due, this is one query.
    pub(super) fn run_patrols(&mut self, forced: &[Patrol]) -> Result<()> {
        let beats = self.beats()?;
        let mut timetable: Vec<LastRun> =
            self.store.watch_memories(self.repo.id, MemoryKind::PatrolRun)?;
        timetable.retain(|last| !last.is_of_one_clone || last.clone == self.scene.clone);
        for patrol in forced.iter().filter(|it| beats.iter().all(|beat| beat.patrol != **it)) {
            let message = format!("the {} patrol is off, or has nothing to read", patrol.name());
            let hint = format!("see `[patrols.{}]` in docs/patrols.md", patrol.name());
            self.watched.faults.push(Error::new(Code::BadConfig, message, hint));
        }
        for beat in &beats {
            let last = timetable.extract_if(.., |last| last.name == beat.name).next();
            let last = match last {
                Some(last) if last.settings != beat.settings && self.supersedes(&last)? => None,
                last => last,
            };
            let is_due = last.as_ref().is_none_or(|last| last.is_due(beat.pace.every, self.now));
            let failures = last.map_or(0, |last| last.failures);
            if is_due || forced.contains(&beat.patrol) {
                self.run_beat(beat, failures)?;
            } else if failures > 0 && !self.is_scheduled {
                // Whoever asks must not take its silence for good news.
                self.watched.faults.push(failed("it failed when it last ran").about(&beat.name));
            }
        }
        for removed in timetable {
            if !self.supersedes(&removed)? {
                continue;
            }
            self.stand_down(source(&removed))?;
            self.store.write(|store| {
                store.forget(self.repo.id, MemoryKind::PatrolNotes, &removed.name)?;
                store.forget(self.repo.id, MemoryKind::PatrolRun, &removed.row())
            })?;
        }
        Ok(())
    }

    /// Two watched clones may be at commits with different config, and must not undo each other.
    fn supersedes(&self, last: &LastRun) -> Result<bool> {
        Ok(last.clone == self.scene.clone
            || Vantage::at(self.store, self.repo.id, &last.clone)?.is_none())
    }

    fn run_beat(&mut self, beat: &Beat<'a>, failures: u32) -> Result<()> {
        let (store, repo) = (self.store, self.repo.id);
        let note = |run: &LastRun| {
            store.write(|store| store.remember(repo, MemoryKind::PatrolRun, &run.row(), run))
        };
        // It has failed until it has ended, so one that brings the process down backs off too.
        let run = LastRun {
            name: beat.name.clone(),
            clone: self.scene.clone.clone(),
            is_of_one_clone: beat.patrol == Patrol::Branches,
            settings: beat.settings.clone(),
            at: self.now,
            failures: failures.saturating_add(1),
        };
        note(&run)?;
        self.engine.step(&format!("running the {}", beat.name));
        let mut standing = self.witnessed(store, source(&run))?;
        let mut gaps = Vec::new();
        let seen = self.walk(beat, &standing).and_then(|seen| {
            gaps = seen.gaps.clone();
            self.follow_renames(&seen.observations, &mut standing)?;
            self.within_cap(seen, &standing, beat.pace.cap)
        });
        let was_read = self.take_in(source(&run), seen)?;
        self.watched.patrolled.push(beat.name.clone());
        if !gaps.is_empty() {
            self.watched.faults.push(failed(summary(gaps)).about(&beat.name));
        } else if was_read {
            note(&LastRun { failures: 0, ..run })?;
        }
        Ok(())
    }

    /// Lends `work` the patrol's notes, and stores them afterwards.
    fn with_notes<N: Default + Serialize + DeserializeOwned>(
        &self,
        beat: &Beat<'_>,
        work: impl FnOnce(&mut N) -> Result<Seen>,
    ) -> Result<Seen> {
        let (repo, name) = (self.repo.id, &beat.name);
        let mut notes =
            self.store.watch_memory(repo, MemoryKind::PatrolNotes, name)?.unwrap_or_default();
        let seen = work(&mut notes)?;
        self.store.write(|store| store.remember(repo, MemoryKind::PatrolNotes, name, &notes))?;
        Ok(seen)
    }

    /// The operator's paths are relative to `config.toml`.
    fn operators_path(&self, path: &std::path::Path) -> PathBuf {
        self.engine.home.config_dir().join(path)
    }
}

type Standing = [Insight];

fn source(run: &LastRun) -> Source<'_> {
    let reach = if run.is_of_one_clone { Reach::Clone } else { Reach::Repository };
    Source { name: &run.name, reach }
}

fn summary(mut gaps: Vec<String>) -> String {
    gaps.dedup();
    if gaps.len() > GAPS_NAMED {
        let more = format!("and {} more", gaps.len() - GAPS_NAMED);
        gaps.splice(GAPS_NAMED.., [more]);
    }
    gaps.join("; ")
}

fn failed(cause: impl ToString) -> Error {
    let hint = "it is tried again later, or at once by `driveby watch --patrol NAME`; \
                docs/patrols.md says what it needs";
    Error::new(Code::Fault, driveby_spool::redact(&cause.to_string()), hint)
}

impl From<PatrolError> for Error {
    fn from(error: PatrolError) -> Self {
        failed(error)
    }
}

#[cfg(test)]
mod tests {
    use driveby_watch::patrols::{Releases, Rota, Strikes};

    use super::guard::Relapse;
    use super::reports::FirstRead;
    use super::*;

    #[test]
    fn each_patrols_notes_of_format_1_read_whole() {
        let all = driveby_testkit::Backup::of_format_1().with_json("kind", MemoryKind::PatrolNotes);
        let (table, column) = ("watch_memory", "body");
        for patrol in Patrol::ALL {
            let notes = all.with("name", format!("{} patrol", patrol.name()));
            match patrol {
                Patrol::Guard => {
                    notes.reads_whole::<Rota<Option<Relapse>>>(table, column);
                    notes.with("repo", 2).reads_whole::<Rota<Relapse>>(table, column)
                }
                Patrol::Freshness => notes.reads_whole::<Rota<Releases>>(table, column),
                Patrol::ExternalLinks => notes.reads_whole::<Rota<Strikes>>(table, column),
                Patrol::Lint => all
                    .with("name", "lint patrol of a.sarif")
                    .reads_whole::<FirstRead>(table, column),
                // These keep none.
                Patrol::Advisories
                | Patrol::Typos
                | Patrol::DeadLinks
                | Patrol::Branches
                | Patrol::FlakyTests => continue,
            };
        }
    }
}
