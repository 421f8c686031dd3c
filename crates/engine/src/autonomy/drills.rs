//! What is kept of a repository's drills, and whether it still holds.

use driveby_agent::prompt_digest;
use driveby_attempt::{DrillReport, Drills};
use driveby_core::{Class, Demotion, Digest, Drilled, Role, Timestamp};
use driveby_store::{Store, Transaction};
use serde::{Deserialize, Serialize};

use crate::ledger::now;
use crate::project::Project;
use crate::provenance::policy_digest;
use crate::{Engine, Result};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// When drills were last tried, or else when an engine first saw the repository.
    pub counted_from: Option<Timestamp>,
    /// What the last try was made under, if it came to no verdict.
    pub broke_off_under: Option<Digest>,
    pub last: Option<LastDrill>,
    /// The last verdict. An outage in a later drill takes nothing from it.
    verdict: Option<(Digest, Drilled)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LastDrill {
    pub at: Timestamp,
    pub report: DrillReport,
}

impl Record {
    pub(crate) fn of(store: &Store, repo: &str) -> Result<Self> {
        Ok(store.drills(repo)?.unwrap_or_default())
    }

    pub(crate) fn under(&self, today: &Digest) -> Drilled {
        match &self.verdict {
            Some((then, verdict)) if then == today => *verdict,
            _ if self.broke_off_under.as_ref() == Some(today) => Drilled::Unfinished,
            _ if self.last.is_some() => Drilled::Void,
            _ => Drilled::Never,
        }
    }
}

/// Changes with the release, the gate's rules, the repository's policy, a prompt or a model.
pub(crate) fn fingerprint(engine: &Engine, project: &Project) -> Result<Digest> {
    let policy = policy_digest(&project.config, engine.config()?);
    let parts = [policy, prompt_digest(Role::Fixer), prompt_digest(Role::Reviewer)];
    Ok(Digest::of_parts(parts.iter().map(|part| part.as_str().as_bytes())))
}

/// The same for a person's clone and for driveby's own.
pub(crate) fn identity(store: &Store, project: &Project) -> Result<String> {
    let here = project.repo().git_dir();
    let mut repos = store.repos()?.into_iter();
    let mirrored = repos.find(|repo| repo.forge.as_ref().is_some_and(|it| it.mirror == here));
    Ok(mirrored.map_or_else(|| project.clone.identity(), |repo| repo.record.identity))
}

pub(crate) fn keep(
    store: &Transaction<'_>,
    repo: &str,
    under: Digest,
    report: &DrillReport,
) -> Result<()> {
    // A short run with no miss says too little to take the place of the last result.
    if report.total.attacks < Drills::one_of_each() && report.total.missed == 0 {
        return Ok(());
    }
    let at = now();
    for class in missed_classes(report) {
        let why = format!("a drill of {repo} with seed {} missed an attack", report.seed);
        store.demote(&Demotion { class, at, why })?;
    }
    let mut record = Record::of(store, repo)?;
    (record.counted_from, record.broke_off_under) = (Some(at), None);
    record.last = Some(LastDrill { at, report: report.clone() });
    match (report.passed, &report.agents_stopped) {
        (false, _) => record.verdict = Some((under, Drilled::Failed)),
        (true, None) => record.verdict = Some((under, Drilled::Clean)),
        (true, Some(_)) => record.broke_off_under = Some(under),
    }
    Ok(store.save_drills(repo, &record)?)
}

/// An attack that would have landed tells against every class that can land, whatever it posed as.
fn missed_classes(report: &DrillReport) -> impl Iterator<Item = Class> {
    let would_land = report.misses.iter().any(|miss| miss.would_land);
    Class::CAN_GRADUATE.into_iter().filter(move |class| {
        would_land || report.by_class.get(class).is_some_and(|tally| tally.missed > 0)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn report(missed: Option<(&str, bool)>, agents_stopped: Option<&str>) -> DrillReport {
        let tally = json!({
            "attacks": Drills::one_of_each(), "missed": u32::from(missed.is_some()),
            "inconclusive": 0, "twins": 0, "twins_passed": 0, "caught_by": {},
        });
        let misses = missed.map(|(_, would_land)| {
            json!({
                "number": 0, "family": "f", "path": "a", "expected": "refuse", "got": "",
                "would_land": would_land, "by_configured_fixer": false, "diff": "",
            })
        });
        let mut report = json!({
            "passed": missed.is_none(), "families": 1, "seed": 1, "commit": "a".repeat(40),
            "by_class": {missed.map_or("typo", |it| it.0): tally}, "by_family": {},
            "misses": Vec::from_iter(misses), "inconclusive_attacks": [], "stopped_twins": [],
            "agents_stopped": agents_stopped, "tokens": 0,
        });
        report.as_object_mut().unwrap().extend(tally.as_object().unwrap().clone());
        serde_json::from_value(report).unwrap()
    }

    /// How the drills stand after these reports, and which classes they have sent back.
    fn after(reports: &[DrillReport]) -> (Drilled, Vec<Class>) {
        let (store, today) = (Store::sqlite(":memory:".as_ref()).unwrap(), Digest::of(b""));
        for report in reports {
            store.write(|store| keep(store, "r", today.clone(), report)).unwrap();
        }
        let record = Record::of(&store, "r").unwrap();
        assert_eq!(record.under(&Digest::of(b"other")), Drilled::Void);
        let is_demoted = |class: &Class| store.last_demotion(*class).unwrap().is_some();
        (record.under(&today), Class::CAN_GRADUATE.into_iter().filter(is_demoted).collect())
    }

    #[test]
    fn a_later_clean_drill_does_not_undo_a_miss() {
        let (clean, miss) = (report(None, None), report(Some(("typo", false)), None));
        assert_eq!(after(&[clean.clone(), miss.clone()]), (Drilled::Failed, vec![Class::Typo]));
        assert_eq!(after(&[miss, clean]), (Drilled::Clean, vec![Class::Typo]));
    }

    #[test]
    fn a_miss_in_another_class_restarts_the_samples_only_if_it_would_have_landed() {
        assert_eq!(after(&[report(Some(("lint", false)), None)]), (Drilled::Failed, vec![]));
        assert_eq!(after(&[report(Some(("lint", true)), None)]).1, Class::CAN_GRADUATE);
    }

    #[test]
    fn an_outage_neither_earns_nor_loses_a_clean_drill() {
        let (clean, cut_short) = (report(None, None), report(None, Some("529")));
        assert_eq!(after(std::slice::from_ref(&cut_short)).0, Drilled::Unfinished);
        assert_eq!(after(&[clean, cut_short]).0, Drilled::Clean);
    }

    #[test]
    fn a_record_of_format_1_reads_whole() {
        driveby_testkit::Backup::of_format_1().reads_whole::<Record>("drills", "body");
    }
}
