//! Making findings of insights, through the same intake as every other source.

use driveby_core::insight::{Action, Evidence, Insight, Observation};
use driveby_core::{Actor, CitedFile, Glance, Likeness, Location, Source, Status};
use driveby_store::Transaction;

use super::Round;
use crate::Result;
use crate::config::OperatorConfig;
use crate::intake::{Known, Sighting, admit, note_if_reverted};
use crate::project::Project;

impl Round<'_> {
    /// What the daily limit holds back stays a draft, and has its turn later.
    pub(super) fn draft(&mut self) -> Result<()> {
        let (project, repo) = (&self.scene.project, self.repo.id);
        let limit =
            self.config.daily_drafts.min(project.config.watch.daily_drafts.unwrap_or(u32::MAX));
        let limits = project.limits(self.engine.config()?);
        self.watched.drafted = self.store.write(|store| -> Result<u32> {
            let mut insights = store.standing_insights(repo)?;
            insights.retain(|insight| insight.finding.is_none() && insight.seen.is_fixable());
            let mut drafted = 0;
            for insight in insights {
                if store.drafted_around(repo, self.now)? >= limit {
                    break;
                }
                let notices = store.notices_of(insight.id)?;
                let is_wanted = notices
                    .iter()
                    .any(|it| it.decision.action == Action::Draft && it.is_current(self.now));
                if is_wanted && enter(store, project, insight, Glance::Unasked)? {
                    drafted += 1;
                }
            }
            if drafted > 0 {
                admit(store, repo, limits)?;
            }
            Ok(drafted)
        })?;
        Ok(())
    }
}

/// A person has said that it needs doing, so its fix waits for no glance.
pub(crate) fn act_on_a_yes(
    store: &Transaction<'_>,
    project: &Project,
    operator: &OperatorConfig,
    insight: Insight,
) -> Result<()> {
    let repo = insight.repo;
    enter(store, project, insight, Glance::Given)?;
    admit(store, repo, project.limits(operator)).map(drop)
}

/// Says whether a finding is new. It makes none if the insight has no place on the default branch.
fn enter(
    store: &Transaction<'_>,
    project: &Project,
    insight: Insight,
    glance: Glance,
) -> Result<bool> {
    let Some((file, location)) = locate(project, &insight.seen)? else { return Ok(false) };
    let (repo, check) = (insight.repo, insight.seen.check.clone());
    let mut known = Known::new(store, project, repo, Source::Patrol);
    let carrier = known.carrier(check.as_ref(), &file, location.line, &location.text)?;
    let is_new = carrier.is_none();
    let finding = match carrier {
        Some(carrier) => note_if_reverted(store, project, carrier)?,
        None => {
            let status = match check {
                Some(_) => Status::New,
                None => {
                    Status::Opinion { why: format!("{} has no check that shows it", insight.id) }
                }
            };
            let sighting = Sighting {
                source: Source::Patrol,
                nominator: Actor::engine(),
                claim: insight.seen.message.clone(),
                class: check.as_ref().map(|check| project.config.class_of(Some(check))),
                location,
                check,
                test: None,
            };
            sighting.store_with(glance, store, repo, status)?
        }
    };
    store.save_insight(&Insight { finding: Some(finding.id), ..insight })?;
    Ok(is_new)
}

/// Its own location as it is today, or else the first line that it cites.
fn locate(project: &Project, seen: &Observation) -> Result<Option<(CitedFile, Location)>> {
    let cited = seen.evidence.iter().find_map(|piece| match piece {
        Evidence::Line { path, line, branch: None, .. } => Some((path, *line)),
        _ => None,
    });
    let Some((path, line)) = seen.location.as_ref().map(|it| (&it.path, it.line)).or(cited) else {
        return Ok(None);
    };
    let Some(file) = CitedFile::find(&project.tree, path)? else { return Ok(None) };
    let line = match &seen.location {
        Some(location) => location.find_in(&file.text, Likeness::Similar),
        None => (line as usize <= file.text.lines().count()).then_some(line),
    };
    let text = seen.location.as_ref().map(|location| location.text.as_str());
    let location = line.map(|line| Location::new(file.path.clone(), &file.text, line, text));
    Ok(location.map(|location| (file, location)))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use driveby_core::insight::{Signal, Witness};
    use driveby_core::{Builtin, Check, FindingId, RepoPath, State, Timestamp};
    use driveby_store::Store;

    use super::*;
    use crate::project::{LocalClone, Preference};

    #[test]
    fn a_draft_waits_for_the_limits_and_a_glance_and_is_one_finding_however_often_it_is_seen() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("a.md"), "Title\nYou will recieve it.\n").unwrap();
        let script =
            "git init -qb main && git add . && git -c user.name=a -c user.email=a@b commit -qm a";
        let mut sh = Command::new("sh");
        sh.args(["-c", script]).current_dir(&dir).env("GIT_CONFIG_GLOBAL", "/dev/null");
        assert!(sh.status().unwrap().success());
        let project = Project::of(LocalClone::around(dir.path()).unwrap()).unwrap();
        let store = Store::sqlite(&dir.path().join("store.db")).unwrap();

        let path: RepoPath = "a.md".parse().unwrap();
        let draft = |key| {
            let evidence = [Evidence::line(path.clone(), 1, "")];
            let seen = Observation {
                location: Some(Location::new(
                    path.clone(),
                    "You will recieve it.",
                    1,
                    Some("recieve"),
                )),
                check: Some(Check::Builtin(Builtin::Typo)),
                ..Observation::new(Signal::Typo, key, "A typo", evidence).unwrap()
            };
            let entered = store.write(|store| {
                let insight = Insight {
                    id: store.next_insight()?,
                    repo: project.enrol(store, Preference::Always)?,
                    seen,
                    witness: Witness { source: "typo".into(), clone: dir.path().into() },
                    noticed_at: Timestamp(0),
                    first_evidence: 1,
                    withdrawn_at: None,
                    is_unwatched: false,
                    finding: None,
                    posted: false,
                    opinion: None,
                };
                enter(store, &project, insight, Glance::Unasked)
            });
            entered.unwrap()
        };
        assert_eq!(["one", "other"].map(draft), [true, false]);
        let finding = store.finding(FindingId(1)).unwrap().unwrap();
        assert_eq!((finding.state(), finding.glance), (State::New, Glance::Unasked));
        assert_eq!(finding.location.as_ref().unwrap().line, 2);
        assert_eq!(store.newest_finding().unwrap(), finding.id);
    }
}
