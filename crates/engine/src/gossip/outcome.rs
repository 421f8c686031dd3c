//! Closing the loop: a fix resolves its cluster, and fresh gossip reopens it.

use std::collections::HashMap;

use driveby_core::{
    Actor, Cluster, CommitId, EventKind, Finding, FindingId, Line, Regression, Remedy, RepoId,
    Resolution, Status, Timestamp,
};
use driveby_git::Repo;
use driveby_store::{Store, Transaction};

use crate::ledger::{carrier, event, now};
use crate::project::working_clone;
use crate::{Engine, Result};

/// What is known of which checkouts have which fix. An answer never changes, so it is kept.
#[derive(Default)]
pub(crate) struct Checkouts(HashMap<(Vec<CommitId>, CommitId), bool>);

impl Checkouts {
    /// Whether the line tells of the time after the fix.
    pub(super) fn is_fresh(
        &mut self,
        store: &Store,
        line: &Line,
        resolution: &Resolution,
    ) -> Result<bool> {
        let is_later = line.at > resolution.at;
        Ok(match &resolution.by {
            // We may have seen it land long after others had it.
            Remedy::Landed { repo, commits } if line.at > resolution.at.a_day_before() => {
                self.has(store, line, *repo, commits)?.unwrap_or(is_later)
            }
            Remedy::Closed { repo, head } if is_later => {
                self.has(store, line, *repo, std::slice::from_ref(head))?.unwrap_or(true)
            }
            _ => false,
        })
    }

    /// `None` if the line is from elsewhere, or no clone that we know has its commit.
    fn has(
        &mut self,
        store: &Store,
        line: &Line,
        repo: RepoId,
        fix: &[CommitId],
    ) -> Result<Option<bool>> {
        let Some(commit) = line.commit.as_ref().filter(|_| line.repo == Some(repo)) else {
            return Ok(None);
        };
        let key = (fix.to_vec(), commit.clone());
        if let Some(known) = self.0.get(&key) {
            return Ok(Some(*known));
        }
        let Some(repo) = store.repo(repo)? else { return Ok(None) };
        let git_dirs = repo.forge.iter().map(|it| &it.mirror).chain(&repo.clones);
        for clone in git_dirs.filter_map(|git_dir| Repo::open(git_dir)) {
            if matches!(clone.resolve(commit.as_str()), Ok(Some(_))) {
                let mut has = false;
                for fixed in fix {
                    has = has || clone.is_ancestor(fixed, commit)?;
                }
                self.0.insert(key, has);
                return Ok(Some(has));
            }
        }
        Ok(None)
    }
}

/// Says whether any cluster was resolved or reopened.
pub(super) fn follow(engine: &Engine, checkouts: &mut Checkouts) -> Result<bool> {
    let store = engine.store()?;
    let (followed, moment) = (store.last_followed()?, store.moment()?);
    // Before any cluster exists there is nothing to follow, and no need to write that down.
    if followed == moment || store.last_cluster()?.0 == 0 {
        return Ok(false);
    }
    let mut moved = false;
    for stored in store.clusters_to_follow(followed)? {
        let Some(id) = stored.finding() else { continue };
        let (mut cluster, carrier) = (stored.record.clone(), carrier(store, id)?);
        let (kind, detail) = if cluster.resolution().is_some() {
            let Some((regression, why)) = regression(store, checkouts, &cluster, &carrier)? else {
                continue;
            };
            if let Some(resolution) = cluster.resolutions.last_mut() {
                resolution.regression = Some(regression);
            }
            (EventKind::Reopened, why)
        } else if let Some(by) = remedy(store, &cluster, &carrier)?
            && resolve(&mut cluster, by, settled_at(store, &carrier)?)
        {
            (EventKind::Resolved, format!("{} is {}", carrier.id, carrier.state()))
        } else {
            continue;
        };
        let is_stored = store.write(|store| -> Result<bool> {
            let is_unchanged = store.cluster(stored.id)?.as_ref() == Some(&stored);
            if is_unchanged {
                store.swap(&stored, cluster, &event(&Actor::engine(), kind, &detail))?;
            }
            Ok(is_unchanged)
        })?;
        if is_stored {
            engine.notice(&format!("{} is {kind}: {detail}", stored.id));
            moved = true;
        }
    }
    store.write(|store| store.save_last_followed(moment))?;
    Ok(moved)
}

fn regression(
    store: &Store,
    checkouts: &mut Checkouts,
    cluster: &Cluster,
    carrier: &Finding,
) -> Result<Option<(Regression, String)>> {
    let Some(resolution) = cluster.resolution().filter(|_| !cluster.muted) else { return Ok(None) };
    if matches!((&carrier.status, &resolution.by), (Status::Reverted { .. }, Remedy::Landed { .. }))
    {
        return Ok(Some((Regression { at: now(), line: None }, "its fix was reverted".into())));
    }
    for heard in store.lines_since(cluster.id, resolution.at.a_day_before())? {
        if checkouts.is_fresh(store, &heard.line, resolution)? {
            let why = format!("it was heard again after its fix, in {}", heard.id);
            return Ok(Some((Regression { at: now(), line: Some(heard.id) }, why)));
        }
    }
    Ok(None)
}

fn remedy(store: &Store, cluster: &Cluster, carrier: &Finding) -> Result<Option<Remedy>> {
    let repo = carrier.repo;
    match &carrier.status {
        Status::Landed { proposal, on, .. } => {
            let mut commits = vec![on.clone()];
            if let Some(proposal) = store.proposal(*proposal)? {
                let ours = proposal.members.iter().filter(|it| it.finding == carrier.id);
                commits.extend(ours.map(|member| member.commit.clone()));
                commits.extend(proposal.record.merge.and_then(|merge| merge.commit));
            }
            Ok(Some(Remedy::Landed { repo, commits }))
        }
        Status::Obsolete { .. } if !was_resolved_by_its_finding(cluster) => {
            // With no clone left there is no telling who has the fix, so it waits for one.
            let clone = store.repo(repo)?.and_then(|it| working_clone(&it).ok());
            let branch = clone.and_then(|clone| clone.default_branch().ok());
            Ok(branch.map(|branch| Remedy::Closed { repo, head: branch.head }))
        }
        _ => Ok(None),
    }
}

/// A `run --once` may land a fix days before anything looks at its cluster again.
fn settled_at(store: &Store, carrier: &Finding) -> Result<Timestamp> {
    let last = store.events(&carrier.id.to_string())?.pop();
    Ok(last.filter(|event| event.kind == EventKind::Landed).map_or_else(now, |event| event.at))
}

fn was_resolved_by_its_finding(cluster: &Cluster) -> bool {
    cluster.resolutions.iter().any(|it| Some(it.finding) == cluster.finding())
}

/// Says whether it did. A fix that has failed the cluster once does not resolve it again.
fn resolve(cluster: &mut Cluster, by: Remedy, at: Timestamp) -> bool {
    let has_failed = match &by {
        Remedy::Landed { commits, .. } => cluster.resolutions.iter().any(|earlier| {
            matches!(&earlier.by, Remedy::Landed { commits: it, .. } if it.first() == commits.first())
        }),
        Remedy::Closed { .. } => was_resolved_by_its_finding(cluster),
    };
    let Some(finding) = cluster.finding().filter(|_| !has_failed) else { return false };
    cluster.resolutions.push(Resolution { at, finding, by, regression: None });
    true
}

/// A person has closed the finding's issue as done, with the default branch at `head`.
pub(crate) fn closed_as_done(
    store: &Transaction<'_>,
    finding: FindingId,
    repo: RepoId,
    head: &CommitId,
) -> Result<()> {
    let Some(stored) = store.cluster_behind(finding)? else { return Ok(()) };
    let mut cluster = stored.record.clone();
    if cluster.resolution().is_none()
        && resolve(&mut cluster, Remedy::Closed { repo, head: head.clone() }, now())
    {
        let resolved = event(&Actor::engine(), EventKind::Resolved, "its issue was closed as done");
        store.swap(&stored, cluster, &resolved)?;
    }
    Ok(())
}
