//! `driveby autonomy`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use driveby_core::{Class, Drilled, Mode, RevertRate, Sample, lacks, seasoned_by};
use driveby_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::autonomy::{drills, sample};
use crate::ledger::now;
use crate::project::{LocalClone, Project, working_clone};
use crate::time::rfc3339;
use crate::{Caller, Command, Engine, Result, reverts};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Autonomy;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AutonomyReport {
    pub classes: BTreeMap<Class, ClassStanding>,
    /// For the caller's repository or, outside any, for all of them.
    pub drills: Vec<DrillStanding>,
    /// Nothing lands unattended until these repositories have been searched for reverts again.
    pub unscanned: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ClassStanding {
    /// In the repositories whose drill is clean.
    pub mode: Mode,
    pub sample: Sample,
    /// Of all its merged pull requests that are reverted or old enough, not only the sample's.
    pub revert_rate: Option<RevertRate>,
    pub sent_back: Option<SentBack>,
    pub lacks: Vec<String>,
}

/// The last revert or missed drill, with which the sample began.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SentBack {
    pub at: String,
    pub why: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DrillStanding {
    pub repo: String,
    /// `None` if the repository's policy cannot be read.
    pub state: Option<Drilled>,
    pub last: Option<DrillSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DrillSummary {
    pub at: String,
    pub seed: u64,
    pub attacks: u32,
    pub missed: u32,
}

impl Command for Autonomy {
    type Response = AutonomyReport;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<AutonomyReport> {
        Self::of_the_last_drilled(usize::MAX, engine, caller)
    }
}

impl Autonomy {
    /// Of so many repositories at most, since git has to read each one's policy.
    pub fn of_the_last_drilled(
        most: usize,
        engine: &Engine,
        caller: &Caller,
    ) -> Result<AutonomyReport> {
        engine.config()?;
        let store = engine.existing_store()?;
        let drills = store.map(|store| drills_in_view(engine, store, caller, most)).transpose()?;
        let drills = drills.unwrap_or_default();
        let best = drills.iter().filter_map(|it| it.state).max().unwrap_or(Drilled::Never);
        let classes = Class::ALL.map(|class| {
            let mut standing = standing(store, class, best)?;
            // A class is earned over all repositories, and the reason may name any of them.
            if let Some(sent_back) = standing.sent_back.as_mut().filter(|_| !caller.sees_all()) {
                sent_back.why = "a revert or a missed drill".into();
            }
            Ok((class, standing))
        });
        let overdue = store.map(reverts::overdue).transpose()?.unwrap_or_default();
        Ok(AutonomyReport {
            classes: classes.into_iter().collect::<Result<_>>()?,
            drills,
            unscanned: overdue
                .into_iter()
                .filter(|it| caller.may_see(it))
                .map(|repo| repo.identity)
                .collect(),
        })
    }
}

fn standing(store: Option<&Store>, class: Class, drilled: Drilled) -> Result<ClassStanding> {
    let (sample, sent_back) = store.map(|it| sample(it, class)).transpose()?.unwrap_or_default();
    let merged = store.map(|it| it.reverted_and_standing(class, seasoned_by(now()))).transpose()?;
    let [reverted, standing] = merged.unwrap_or_default();
    let lacks = lacks(class, sample, drilled);
    Ok(ClassStanding {
        mode: if lacks.is_empty() { Mode::FixNow } else { Mode::FileFirst },
        sample,
        revert_rate: RevertRate::new(reverted, reverted + standing),
        sent_back: sent_back.map(|it| SentBack { at: rfc3339(it.at), why: it.why }),
        lacks: lacks.iter().map(ToString::to_string).collect(),
    })
}

fn drills_in_view(
    engine: &Engine,
    store: &Store,
    caller: &Caller,
    most: usize,
) -> Result<Vec<DrillStanding>> {
    let clone = if caller.is_remote() { None } else { LocalClone::around_if_any(&caller.dir)? };
    let mut repos = match clone {
        None => caller.repos_in_view(store)?,
        Some(clone) => match clone.stored(store)? {
            // Its policy is read where the engine reads it.
            Some(repo) if repo.forge.is_some() => vec![repo],
            _ => return Ok(vec![drill_standing(engine, store, clone.identity(), Ok(clone))?]),
        },
    };
    if repos.len() > most {
        let mut dated = Vec::new();
        for repo in repos {
            dated.push((drills::Record::of(store, &repo.identity)?.last.map(|it| it.at), repo));
        }
        dated.sort_by_key(|(at, _)| Reverse(*at));
        repos = dated.into_iter().take(most).map(|(_, repo)| repo).collect();
    }
    let of = |repo: &driveby_core::Repository| {
        drill_standing(engine, store, repo.identity.clone(), working_clone(repo))
    };
    repos.iter().map(|repo| of(repo)).collect()
}

fn drill_standing(
    engine: &Engine,
    store: &Store,
    repo: String,
    clone: Result<LocalClone>,
) -> Result<DrillStanding> {
    let record = drills::Record::of(store, &repo)?;
    let today = clone.and_then(Project::of).and_then(|it| drills::fingerprint(engine, &it));
    Ok(DrillStanding {
        repo,
        state: today.ok().map(|today| record.under(&today)),
        last: record.last.map(|drills::LastDrill { at, report }| DrillSummary {
            at: rfc3339(at),
            seed: report.seed,
            attacks: report.total.attacks,
            missed: report.total.missed,
        }),
    })
}
