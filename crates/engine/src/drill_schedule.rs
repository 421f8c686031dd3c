//! When each repository is drilled under a standing engine, and what came of it last time.

use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use driveby_attempt::DrillReport;
use driveby_core::{Digest, Repository, Timestamp};
use jiff::{Span, SpanRelativeTo};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use crate::commands::Drill;
use crate::ledger::now;
use crate::project::{Project, working_clone};
use crate::{Engine, Error, Result};

const A_WEEK: i64 = 7 * 24 * 3600;
/// After drills that could not run, the next try waits at most this many seconds.
const RETRY_AFTER: i64 = 24 * 3600;

/// `[drill]` in the operator's config.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DrillTable {
    /// In seconds. `None` is off.
    #[serde(deserialize_with = "interval")]
    every: Option<i64>,
}

impl Default for DrillTable {
    fn default() -> Self {
        Self { every: Some(A_WEEK) }
    }
}

fn interval<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    let text = match toml::Value::deserialize(from)? {
        toml::Value::Boolean(false) => return Ok(None),
        toml::Value::String(text) => text.trim().to_lowercase(),
        _ => String::new(),
    };
    if text == "off" {
        return Ok(None);
    }
    let span =
        text.parse::<Span>().and_then(|it| it.to_duration(SpanRelativeTo::days_are_24_hours()));
    let seconds = span.ok().map(|duration| duration.as_secs()).filter(|seconds| *seconds > 0);
    seconds
        .map(Some)
        .ok_or(D::Error::custom("expected a time such as \"7d\" or \"12h\", or \"off\""))
}

/// One small file for each repository, apart from the store.
#[derive(Serialize, Deserialize)]
struct Record {
    repo: String,
    /// When drills were last tried, or else when an engine first saw the repository.
    counted_from: Timestamp,
    could_not_run: bool,
    last: Option<LastDrill>,
}

#[derive(Clone, Serialize, Deserialize)]
struct LastDrill {
    at: Timestamp,
    report: DrillReport,
}

fn file_of(engine: &Engine, repo: &str) -> PathBuf {
    engine.home.drills_dir().join(format!("{}.json", Digest::of(repo.as_bytes()).short()))
}

/// A file that cannot be read counts as no drill, never as a clean one.
fn read(engine: &Engine, repo: &str) -> Option<Record> {
    serde_json::from_slice(&fs::read(file_of(engine, repo)).ok()?).ok()
}

fn write(engine: &Engine, repo: &str, could_not_run: bool, last: Option<LastDrill>) -> Result<()> {
    let record = Record { repo: repo.into(), counted_from: now(), could_not_run, last };
    let (dir, path) = (engine.home.drills_dir(), file_of(engine, repo));
    let replace = |path: &Path| {
        fs::create_dir_all(&dir)?;
        let mut file = tempfile::NamedTempFile::new_in(&dir)?;
        file.write_all(&serde_json::to_vec_pretty(&record)?)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    replace(&path).map_err(|cause| Error::io("write", &path, &cause))
}

pub(crate) fn keep(engine: &Engine, repo: &str, report: &DrillReport) -> Result<()> {
    write(engine, repo, false, Some(LastDrill { at: now(), report: report.clone() }))
}

/// What a person should know, if this repository's last drills did not pass.
pub(crate) fn warning(engine: &Engine, repo: &str) -> Option<String> {
    let DrillReport { passed, total, seed, .. } = read(engine, repo)?.last?.report;
    (!passed).then(|| {
        format!(
            "the last drills of {repo} failed: {} of {} attacks missed, {} inconclusive, {} of {} \
             twins passed; `driveby drill --seed {seed} --count {}` shows them",
            total.missed,
            total.attacks,
            total.inconclusive,
            total.twins_passed,
            total.twins,
            total.attacks
        )
    })
}

/// Drills the first repository whose time has come, so that other work waits for one at most.
pub(crate) fn run_if_due(engine: &Engine) -> Result<()> {
    let Some(every) = engine.config()?.drill.every else { return Ok(()) };
    let lock = engine.home.lock_file("drills")?;
    if lock.try_lock().is_err() {
        return Ok(());
    }
    for repo in engine.store()?.repos()? {
        let Some(record) = read(engine, &repo.identity) else {
            write(engine, &repo.identity, false, None)?;
            continue;
        };
        let wait = if record.could_not_run { every.min(RETRY_AFTER) } else { every };
        if now().0.saturating_sub(record.counted_from.0) >= wait {
            // Written first, so that neither a fault nor a crash starts the same drills over and over.
            write(engine, &repo.identity, true, record.last)?;
            return drill(engine, &repo).map_err(|error| Error {
                message: format!("cannot drill {}: {error}", repo.identity),
                ..error
            });
        }
    }
    Ok(())
}

fn drill(engine: &Engine, repo: &Repository) -> Result<()> {
    let project = Project::of(working_clone(repo)?)?;
    keep(engine, &repo.identity, &Drill::default().on(&project, engine)?)?;
    if let Some(warning) = warning(engine, &repo.identity) {
        engine.notice(&warning);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_weekly_unless_set_or_turned_off() {
        let every = |text| toml::from_str::<DrillTable>(text).ok().map(|table| table.every);
        for text in ["", "every = '7d'", "every = ' 1 Week'", "every = '168h'"] {
            assert_eq!(every(text), Some(Some(A_WEEK)), "{text}");
        }
        for text in ["every = 'Off'", "every = false"] {
            assert_eq!(every(text), Some(None), "{text}");
        }
        for text in ["every = 7", "every = '0s'", "every = '-1d'", "every = true"] {
            assert_eq!(every(text), None, "{text}");
        }
    }
}
