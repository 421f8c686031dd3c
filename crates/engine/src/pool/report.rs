//! What a session tells its lead: one line for each finding whose disposition has changed.

use std::collections::BTreeMap;

use driveby_core::{
    Actor, Bulletin, Digest, Finding, FindingId, Phase, Pool, ProposalStatus, RepoId, Source,
    State, Status,
};
use driveby_forge::ForgeError;
use driveby_store::{Store, Stored};

use super::amend;
use crate::issues::{Standing, gist, inline};
use crate::ledger::now;
use crate::link::{Link, Thread};
use crate::project::{Project, working_clone};
use crate::{Code, Engine, Result};

/// Keeps a comment well within what any tracker takes.
const LINES_PER_COMMENT: usize = 50;

/// Those that it took in, and those of earlier sessions that have moved during it.
pub(crate) fn findings_of(
    store: &Store,
    repo: RepoId,
    pool: &Pool,
) -> Result<Vec<Stored<Finding>>> {
    let mut findings = store.findings_changed_after(pool.began)?;
    findings.retain(|finding| finding.repo == repo && finding.source == Source::Pool);
    Ok(findings)
}

/// What keeps a repository's findings from going on. The words have no figures in them, so that a
/// wait is reported once.
#[derive(Default)]
pub(crate) struct Obstacles {
    to_the_model: Option<&'static str>,
    to_a_fix: Option<&'static str>,
    unopened: BTreeMap<FindingId, &'static str>,
}

impl Obstacles {
    pub(crate) fn of(engine: &Engine, repo: RepoId) -> Result<Self> {
        let (store, mut found) = (engine.store()?, Self::default());
        let mut open = store.open_proposals(repo)?;
        open.retain(|it| it.pull.as_ref().is_none_or(|pull| !pull.taken_over));
        for proposal in open.iter().filter(|it| it.status == ProposalStatus::Opening) {
            let words = match proposal.pull.as_ref().and_then(|pull| pull.pushed_head()) {
                None => "is proved but not pushed",
                Some(_) => "is proved and pushed, but its pull request is not ready",
            };
            found.unopened.extend(proposal.members.iter().map(|it| (it.finding, words)));
        }
        if !store.count_by_state(repo)?.contains_key(&State::Queued) {
            return Ok(found);
        }
        if engine.model_wait(repo)?.is_some() {
            found.to_the_model =
                Some(match store.breaker()?.is_some_and(|it| it.holds_at(now())) {
                    true => "waits for the model, which has had an outage",
                    false => "waits for `budget`",
                });
        }
        // A status is still given when the clone cannot be read.
        if let Some(repo) = store.repo(repo)?
            && let Ok(project) = working_clone(&repo).and_then(Project::of)
            && open.len() >= project.limits(engine.config()?).open_proposals as usize
        {
            found.to_a_fix = Some("waits for room under `limits.open_proposals`");
        }
        Ok(found)
    }
}

/// Completes "It …", and is fit to publish. Unlike a status comment, it tells of a dispatch.
pub(crate) fn disposition(standing: &Standing, obstacles: &Obstacles) -> String {
    const DISPATCHED: Option<&str> = Some("is dispatched");
    let own = &standing.own;
    let words = match own.status {
        Status::Working { .. } if !own.awaits_triage() => {
            obstacles.unopened.get(&own.id).copied().or(DISPATCHED)
        }
        Status::Queued { .. } if standing.lock.is_none() => match own.check {
            Some(_) => obstacles.to_a_fix.or(obstacles.to_the_model).or(DISPATCHED),
            None => obstacles.to_the_model,
        },
        _ => None,
    };
    words.map_or_else(|| gist(standing), Into::into)
}

fn line(standing: &Standing, obstacles: &Obstacles) -> String {
    let own = &standing.own;
    let issue = own.issue.as_ref().map(|it| format!("{} ", it.key)).unwrap_or_default();
    let verdict = own.triage_verdict().map(|name| format!("{name}, ")).unwrap_or_default();
    let title: String = own.claim.chars().take(80).collect();
    format!(
        "- {issue}({}) {}: {verdict}{}",
        own.id,
        inline(&title),
        disposition(standing, obstacles)
    )
}

/// For each finding that the next report will list, whether its line would tell of a confidential
/// issue. It asks the tracker, so it cannot be part of the report's transaction.
fn secrecy(
    store: &Store,
    link: &Link<'_>,
    repo: RepoId,
    obstacles: &Obstacles,
    is_last: bool,
) -> Result<BTreeMap<FindingId, bool>> {
    let mut secrecy = BTreeMap::new();
    let Some(pool) = super::stored(store, repo)? else { return Ok(secrecy) };
    for finding in findings_of(store, repo, &pool)? {
        let standing = Standing::of(store, &finding, link.linear.is_some())?;
        let digest = Digest::of(line(&standing, obstacles).as_bytes());
        if is_last || pool.reported.get(&finding.id) != Some(&digest) {
            let other = Some(&standing.carrier).filter(|carrier| carrier.id != finding.id);
            let issue = link.confidential_issue([&standing.own].into_iter().chain(other))?;
            secrecy.insert(finding.id, issue.is_some());
        }
    }
    Ok(secrecy)
}

fn tally(findings: &[Stored<Finding>]) -> String {
    let mut counts = BTreeMap::<State, usize>::new();
    findings.iter().for_each(|finding| *counts.entry(finding.state()).or_default() += 1);
    let counts: Vec<_> = counts.iter().map(|(state, count)| format!("{count} {state}")).collect();
    if counts.is_empty() { "no findings".into() } else { counts.join(", ") }
}

/// Stores the next report as made, and gives it. The last one lists all, and ends the session.
pub(super) fn make(
    engine: &Engine,
    link: &Link<'_>,
    repo: RepoId,
    is_last: bool,
) -> Result<Option<String>> {
    let (store, obstacles) = (engine.store()?, Obstacles::of(engine, repo)?);
    let secrecy = secrecy(store, link, repo, &obstacles, is_last)?;
    let what = if is_last { "its pool is drained" } else { "its pool has reported" };
    store.write(|store| {
        amend(store, repo, &Actor::engine(), what, |stored| {
            let Some(pool) = &mut stored.pool else { return Ok(None) };
            let (findings, mut lines) = (findings_of(store, repo, pool)?, Vec::new());
            for finding in &findings {
                let is_secret = secrecy.get(&finding.id).copied();
                // If it has changed this very moment, the next report has it.
                if is_secret.is_none() && !is_last {
                    continue;
                }
                let line = line(&Standing::of(store, finding, link.linear.is_some())?, &obstacles);
                let digest = Digest::of(line.as_bytes());
                if pool.reported.insert(finding.id, digest.clone()) != Some(digest) || is_last {
                    lines.push(match is_secret {
                        Some(false) => line,
                        _ => format!("- ({}) {}", finding.id, finding.state()),
                    });
                }
            }
            let heading = match is_last {
                true => format!("The pool is drained: {}.", tally(&findings)),
                false if lines.is_empty() => return Ok(None),
                false => format!("The pool has {}. What has changed:", tally(&findings)),
            };
            if is_last {
                pool.phase = Phase::Drained;
                pool.reported.clear();
            }
            let mut parts: Vec<_> =
                lines.chunks(LINES_PER_COMMENT).map(|it| it.join("\n")).collect();
            match parts.first_mut() {
                Some(first) => *first = format!("{heading}\n\n{first}"),
                None => parts.push(heading),
            }
            if let Some(issue) = &pool.report_to {
                let occasion = format!("{} {}", now().0, store.end_of_log()?);
                pool.unsent.extend(parts.iter().map(|text| Bulletin {
                    to: issue.key.clone(),
                    key: Digest::of_parts([&occasion, text].map(String::as_bytes)),
                    text: text.clone(),
                }));
            }
            Ok(Some(parts.join("\n")))
        })
    })
}

pub(super) fn send(engine: &Engine, link: &Link<'_>, repo: RepoId) -> Result<()> {
    let store = engine.store()?;
    for bulletin in super::stored(store, repo)?.map(|pool| pool.unsent).unwrap_or_default() {
        let marker = link.marker("report", [bulletin.key.as_str()]);
        match link.say_once(Thread::Issue(&bulletin.to), &marker, &bulletin.text) {
            Ok(None) => return Ok(()),
            Ok(Some(_)) => {}
            // It is locked or deleted, unless the tracker cannot be read at all.
            Err(error) if error.code == Code::NoAccess => {
                match link.tracker().issue(&bulletin.to) {
                    Ok(_) | Err(ForgeError::Confidential(_)) => {}
                    Err(unread) => return Err(unread.into()),
                }
                engine.notice(&format!("cannot report on issue {}: {error}", bulletin.to));
            }
            Err(error) => return Err(error),
        }
        store.write(|store| {
            amend(store, repo, &Actor::engine(), "its pool's report is sent", |repo| {
                repo.pool.iter_mut().for_each(|pool| pool.unsent.retain(|it| *it != bulletin));
                Ok(())
            })
        })?;
    }
    Ok(())
}
