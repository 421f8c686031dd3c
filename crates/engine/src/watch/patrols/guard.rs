//! Running the checks of landed fixes again, in turn.

use std::collections::BTreeMap;

use driveby_attempt::{Guarded, Work};
use driveby_core::insight::{Confidence, Evidence, Observation, Severity, Signal, Urgency};
use driveby_core::{Check, CitedFile, Digest, Finding, Location, State, Status, Tree};
use driveby_watch::patrols::{Rota, Seen};
use serde::{Deserialize, Serialize};

use super::Round;
use super::output::last_words;
use crate::Result;
use crate::tasks::{Plan, plan};

const LINES_QUOTED: usize = 12;

#[derive(Serialize, Deserialize)]
pub(super) struct Relapse {
    location: Location,
    output: String,
}

impl Round<'_> {
    pub(super) fn guard(&self, cap: usize, rota: &mut Rota<Option<Relapse>>) -> Result<Seen> {
        let (mut landed, mut gaps, mut has_relapsed) = (self.landed()?, Vec::new(), false);
        for id in rota.queue(landed.keys().cloned(), cap, Option::is_some).into_iter().take(cap) {
            let relapse = rota.take_turn(&id);
            match self.recheck(&landed[&id])? {
                Guarded::Holds => *relapse = None,
                Guarded::Fails { location, output } => {
                    let output = last_words(&output, LINES_QUOTED);
                    (*relapse, has_relapsed) =
                        (Some(Relapse { location: *location, output }), true);
                }
                Guarded::CannotRun(why) => {
                    gaps.push(format!("the check of {id} cannot run: {why}"))
                }
            }
        }
        if has_relapsed {
            // A revert is no news, even if `run` has yet to see it.
            for id in crate::reverts::unrecorded(self.store, self.repo.id, &self.scene.project)? {
                *rota.take_turn(&id.to_string()) = None;
            }
            landed = self.landed()?;
        }
        let mut by_check = BTreeMap::<_, Vec<_>>::new();
        for (id, finding) in &landed {
            let Some((Some(relapse), check)) = rota.get(id).zip(finding.check.as_ref()) else {
                continue;
            };
            // Many fixes may share a command, and its failure is one piece of news.
            let key = match check {
                Check::Builtin(_) => id.clone(),
                command => Digest::of(command.to_string().as_bytes()).short().into(),
            };
            by_check.entry(key).or_default().push((finding, relapse));
        }
        let tree = &self.scene.project.tree;
        let observations = by_check.iter().filter_map(|(key, all)| observe(key, all, tree));
        Ok(Seen { observations: observations.collect(), gaps })
    }

    fn landed(&self) -> Result<BTreeMap<String, Finding>> {
        let landed = self.store.findings(self.repo.id, &[State::Landed])?.into_iter();
        let guarded = landed.filter(|it| it.base.is_none() && it.check.is_some());
        Ok(guarded.map(|it| (it.id.to_string(), it.record)).collect())
    }

    fn recheck(&self, finding: &Finding) -> Result<Guarded> {
        let (project, operator) = (&self.scene.project, self.engine.config()?);
        // A clone that is behind has never had the fix.
        if let Status::Landed { on, .. } = &finding.status
            && !project.repo().is_ancestor(on, project.head())?
        {
            return Ok(Guarded::Holds);
        }
        let (plan, spec) = (plan(finding, project, operator)?, project.spec(operator));
        self.engine.with_host(|host| {
            Ok(match plan {
                Plan::Command(task) => driveby_attempt::guard(&spec, *task, host)?,
                // It reads nothing but the commit, so a second run could only agree.
                Plan::Builtin(task) => {
                    let mut report =
                        driveby_attempt::run(&spec, &Work::RecheckBuiltin(vec![*task]), host)?;
                    report.reproduced.pop().map_or(Guarded::Holds, |back| Guarded::Fails {
                        location: Box::new(back.location),
                        output: String::new(),
                    })
                }
                Plan::Inquiry | Plan::Impossible(_) => Guarded::Holds,
            })
        })
    }
}

fn observe(key: &str, relapses: &[(&Finding, &Relapse)], head: &dyn Tree) -> Option<Observation> {
    let (Finding { id, check, .. }, first) = relapses.first()?;
    let (which, severity) = match check.as_ref()? {
        Check::Builtin(check) => (format!("The {} check", check.name()), Severity::Low),
        Check::Named(name) => (format!("The check `{name}`"), Severity::High),
        Check::FreeForm(_) => ("The check".into(), Severity::High),
    };
    let message = format!("{which} that proved the fix of {id} fails again");
    // The location may still quote the line as it was before the fix.
    let lines = relapses.iter().map(|(_, Relapse { location: at, .. })| {
        let file = CitedFile::find(head, &at.path).ok().flatten();
        let text =
            file.as_ref().and_then(|it| it.text.lines().nth(at.line.checked_sub(1)? as usize));
        Evidence::line(at.path.clone(), at.line, text.unwrap_or_default())
    });
    let evidence = lines.take(10).chain([Evidence::Log { excerpt: first.output.clone() }]);
    Some(Observation {
        next_step: Some(format!("See what was fixed with `driveby show {id}`, and restore that")),
        severity,
        confidence: Confidence::Certain,
        urgency: Urgency::Days,
        location: Some(first.location.clone()),
        // A nominator's own command does not become the engine's.
        check: check.clone().filter(|check| matches!(check, Check::Named(_))),
        ..Observation::new(Signal::Guard, key, message, evidence).ok()?
    })
}
