//! `pool arm`.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use driveby_core::{Cutoff, IssueKey, IssueLink, Phase, Pool, Repository, Timestamp};
use driveby_forge::{ForgeError, Issue, IssueFilter, IssueState};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::locks::{new_lock, put, surface};
use super::{PoolView, repo_in_view, times};
use crate::ledger::now;
use crate::link::Link;
use crate::project::Project;
use crate::{Caller, Code, Command, Engine, Error, Result, mirror, pool};

/// On an armed pool, what is not given stays as it is.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Arm {
    pub interval: Option<String>,
    pub max_agents: Option<NonZeroU32>,
    pub since: Option<String>,
    pub base: Option<String>,
    pub team: Option<String>,
    pub project: Option<String>,
    #[serde(default)]
    pub labels: Vec<String>,
    /// To be locked from the start.
    #[serde(default)]
    pub surfaces: Vec<String>,
    pub report_to: Option<String>,
}

impl Command for Arm {
    type Response = PoolView;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<PoolView> {
        caller.must_be_a_person("pool arm")?;
        let interval =
            self.interval.as_ref().map(|it| times::length("--interval", it)).transpose()?;
        let since = self.since.as_ref().map(|text| times::since(text, now())).transpose()?;
        let labels: Vec<_> = self.labels.iter().map(|label| label.trim().to_owned()).collect();
        if labels.iter().any(String::is_empty) {
            return Err(Error::new(Code::Usage, "--label is empty", "give a label's name"));
        }
        let repo = self.repo(engine, caller)?;
        let Some((repo, connection)) = repo.as_ref().and_then(|it| Some((it, it.forge.as_ref()?)))
        else {
            let message = "a pool needs a forge, and this repository is not connected to one";
            return Err(Error::new(Code::Usage, message, "run `driveby connect` in a clone of it"));
        };
        let link = Link::to(engine, &repo.identity, &connection.address)?;
        // First of all, since what is filed after this listing is new.
        let (listed_at, open) = (now(), IssueFilter { open_only: true, ..IssueFilter::default() });
        let mut listed = link.tracker().issues(&open)?;
        let in_force = repo.armed().filter(|_| labels.is_empty()).map_or(&labels, |it| &it.labels);
        listed.extend(closed_issues(&link, &listed, since.flatten(), in_force)?);
        if self.team.is_some() || self.project.is_some() {
            // The tracker says if it has no such team or project.
            link.narrowed(self.team.as_deref(), self.project.as_deref())?
                .tracker()
                .issues(&open)?;
        }
        let project = mirror::refresh(&link, &repo.identity, connection, None)?;
        let surfaces = self.surfaces.iter().map(|name| surface(&project.config, name));
        let surfaces = surfaces.collect::<Result<Vec<_>>>()?;
        let base = self.base.as_ref().map(|name| base(&link, &project, name)).transpose()?;
        let report_to = self.report_to.as_ref().map(|it| report_issue(&link, it)).transpose()?;
        for label in &labels {
            if !link.tracker().has_label(label)? {
                engine.notice(&format!("there is no label `{label}` yet, so no issue has it"));
            }
        }
        engine.store()?.write(|store| {
            pool::amend(store, repo.id, &caller.actor, "its pool is armed", |repo| {
                let is_new = repo.armed().is_none();
                let mut pool = match repo.pool.take() {
                    Some(pool) if pool.phase == Phase::Armed => pool,
                    Some(pool) if pool.phase == Phase::Draining => {
                        let hint = "`driveby pool drain` finishes that; then arm it again";
                        return Err(Error::new(Code::WrongState, "the pool is draining", hint));
                    }
                    last => Pool {
                        unsent: last.map(|it| it.unsent).unwrap_or_default(),
                        ..Pool::new(store.end_of_log()?, listed_at)
                    },
                };
                pool.interval = interval.map_or(pool.interval, |it| it.0);
                pool.max_agents = self.max_agents.map_or(pool.max_agents, NonZeroU32::get);
                pool.base = base.unwrap_or(pool.base);
                pool.report_to = report_to.or(pool.report_to);
                if self.team.is_some() || self.project.is_some() {
                    (pool.team, pool.project) = (self.team, self.project);
                }
                let since = since.or(is_new.then_some(None));
                if let Some(since) = since {
                    let older =
                        listed.iter().filter(|it| since.is_none_or(|at| it.created_at < at));
                    pool.cutoff = Cutoff::after(older.map(|it| (&it.link.key, it.created_at)));
                    pool.since = since.unwrap_or(listed_at);
                }
                let are_new_labels = !labels.is_empty() && labels != pool.labels;
                if are_new_labels {
                    pool.labels = labels;
                }
                if since.is_some() || are_new_labels {
                    pool.cutoff.labelled = backlog(&pool, &listed);
                }
                repo.pool = Some(pool);
                surfaces.into_iter().for_each(|it| put(repo, new_lock(it, caller, None, None)));
                Ok(())
            })
        })?;
        PoolView::of(engine, repo.id)
    }
}

impl Arm {
    fn repo(&self, engine: &Engine, caller: &Caller) -> Result<Option<Repository>> {
        let (team, project) = (self.team.as_deref(), self.project.as_deref());
        let known = match team.or(project) {
            None => repo_in_view(engine.store()?, caller)?,
            Some(_) => {
                let identity = match engine.config()?.repos.mapped_from(team, project) {
                    // The error names the repositories that are mapped.
                    Err(_) if !caller.sees_all() => return Ok(None),
                    mapped => mapped?,
                };
                let repos = caller.repos_in_scope(engine.store()?)?;
                repos.into_iter().find(|repo| repo.identity.eq_ignore_ascii_case(identity))
            }
        };
        Ok(known.map(|repo| repo.record))
    }
}

/// Those that would pass for new if they were reopened: the ones filed after the last of the older
/// open issues, and the ones with a label of the pool's.
fn closed_issues(
    link: &Link<'_>,
    open: &[Issue],
    since: Option<Timestamp>,
    labels: &[String],
) -> Result<Vec<Issue>> {
    let filed = open.iter().map(|it| it.created_at);
    let updated_since = filed.filter(|at| since.is_none_or(|since| *at < since)).max();
    let mut issues = link.tracker().issues(&IssueFilter { updated_since, ..<_>::default() })?;
    for label in labels {
        let filter = IssueFilter { label: Some(label.clone()), ..<_>::default() };
        issues.extend(link.tracker().issues(&filter)?);
    }
    issues.retain(|issue| issue.state != IssueState::Open);
    Ok(issues)
}

/// The older issues that have one of the pool's labels already.
fn backlog(pool: &Pool, listed: &[Issue]) -> BTreeSet<IssueKey> {
    let older = listed.iter().filter(|it| pool.cutoff.is_older(&it.link.key, it.created_at));
    let labelled = older.filter(|issue| pool.labels.iter().any(|label| issue.has_label(label)));
    labelled.map(|issue| issue.link.key.clone()).collect()
}

/// `None` for the default branch.
fn base(link: &Link<'_>, project: &Project, name: &str) -> Result<Option<String>> {
    let name = name.trim().trim_start_matches("refs/heads/");
    if name == project.branch.name {
        return Ok(None);
    }
    if name.is_empty() || link.forge().branch_head(name)?.is_none() {
        let message = format!("{} has no branch `{name}`", link.address.project);
        let hint = "push it first, and name it without its remote";
        return Err(Error::new(Code::NotFound, message, hint));
    }
    Ok(Some(name.into()))
}

/// `given` is a number, a key or an address.
fn report_issue(link: &Link<'_>, given: &str) -> Result<IssueLink> {
    let given = given.trim();
    let mut parts = given.split(['/', '?', '#']);
    let in_address =
        parts.find(|part| ["issues", "issue", "work_items"].contains(part)).and(parts.next());
    let key = IssueKey(in_address.unwrap_or(given.trim_start_matches('#')).to_uppercase());
    let is_here = in_address.is_none()
        || link.linear.is_some()
        || given.to_lowercase().contains(&format!("/{}/", link.address.project.to_lowercase()));
    let is_a_key =
        !key.0.is_empty() && key.0.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    match (is_here && is_a_key).then(|| link.tracker().issue(&key)) {
        Some(Ok(Some(issue))) => Ok(issue.link),
        None | Some(Ok(None) | Err(ForgeError::NotFound(_))) => Err(Error::new(
            Code::NotFound,
            format!("{} has no issue {given} to report to", link.address.project),
            "file one for the session, and give its number, key or address",
        )),
        Some(Err(error)) => Err(error.into()),
    }
}
