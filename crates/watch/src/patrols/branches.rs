//! Branches that have been merged or forgotten. They are reported, and never touched.

use std::collections::BTreeMap;

use driveby_core::insight::{
    Concerns, Confidence, Evidence, Observation, Severity, Signal, Urgency,
};
use driveby_core::{CommitId, Globs, ReadError, RepoPath, Timestamp};
use driveby_git::{AuthoredCommit, GitError, MergeBench, Repo, TrialMerge, Walk};

use crate::lacking::possible_merges;
use crate::signals::OpenBranch;

const DAY: i64 = 24 * 3600;
/// So many commits are tried as the one that squashed a branch.
const MOST_CANDIDATES: usize = 20;

#[derive(Debug)]
pub struct BranchRules<'a> {
    pub default_name: &'a str,
    pub default_head: &'a CommitId,
    /// A branch with no commit since then is stale.
    pub stale_before: Timestamp,
    pub now: Timestamp,
    /// Meant to last.
    pub keep: &'a Globs,
}

/// From the least that can be said against a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Active,
    Stale,
    Squashed,
    Merged,
}

/// A name that stands for a local and a remote branch is judged by the livelier of the two.
pub fn idle_branches(
    repo: &Repo,
    branches: &[OpenBranch],
    rules: &BranchRules<'_>,
) -> Result<Vec<Observation>, ReadError> {
    let mut by_name = BTreeMap::<&str, Vec<&OpenBranch>>::new();
    for branch in branches {
        if !RepoPath::new(&branch.name).is_ok_and(|name| rules.keep.matches(&name)) {
            by_name.entry(&branch.name).or_default().push(branch);
        }
    }
    by_name.retain(|_, twins| twins.iter().all(|branch| branch.pull.is_none()));
    let mut tips = BTreeMap::new();
    for OpenBranch { head, .. } in by_name.values().flatten() {
        // One that is level with the default branch may have just been made.
        if head != rules.default_head && !tips.contains_key(head) {
            tips.extend(tip(repo, head)?.map(|tip| (head, tip)));
        }
    }
    let fates = fates(repo, &tips, rules)?;
    let idle = by_name.iter().filter_map(|(name, twins)| {
        let fate = |head| fates.get(head).copied().unwrap_or(Fate::Active);
        let (fate, head) = twins.iter().map(|it| (fate(&it.head), &it.head)).min()?;
        observe(name, fate, tips.get(head)?, rules)
    });
    Ok(idle.collect())
}

fn tip(repo: &Repo, head: &CommitId) -> Result<Option<AuthoredCommit>, GitError> {
    // In a shallow clone, the parent may be missing.
    let Some(parent) = repo.resolve_quickly(&format!("{head}^"))? else { return Ok(None) };
    Ok(repo.authored_commits(head, &parent, Walk::FirstParents, 1)?.pop())
}

fn fates<'a>(
    repo: &Repo,
    tips: &BTreeMap<&'a CommitId, AuthoredCommit>,
    rules: &BranchRules<'_>,
) -> Result<BTreeMap<&'a CommitId, Fate>, ReadError> {
    let (default, mut fates, mut unmerged) = (rules.default_head, BTreeMap::new(), Vec::new());
    for &head in tips.keys() {
        match repo.common_ancestor(head, default)? {
            Some(fork) if fork == *head => fates.extend([(head, Fate::Merged)]),
            Some(fork) => unmerged.push((head, fork)),
            // It has a history of its own, as a web site's branch does.
            None => {}
        }
    }
    if unmerged.is_empty() {
        return Ok(fates);
    }
    let (bench, default_tree) = (repo.merge_bench(default)?, repo.tree_id(default)?);
    let pairs: Vec<_> = unmerged.iter().map(|(head, _)| (default, *head)).collect();
    for ((head, fork), merge) in unmerged.iter().zip(possible_merges(repo, &bench, &pairs)?) {
        let is_squashed = match merge {
            Some(TrialMerge::Clean(tree)) => {
                Some(tree) == default_tree && repo.tree_id(head)? != repo.tree_id(fork)?
            }
            None => false,
            Some(TrialMerge::Conflicted(paths)) => {
                was_squashed(repo, &bench, head, fork, default, &paths)?
            }
        };
        if is_squashed {
            fates.insert(head, Fate::Squashed);
        } else if tips[head].committed < rules.stale_before {
            fates.insert(head, Fate::Stale);
        }
    }
    Ok(fates)
}

/// Whether the default branch once had all of its changes, before it changed them further.
fn was_squashed(
    repo: &Repo,
    bench: &MergeBench,
    head: &CommitId,
    fork: &CommitId,
    default: &CommitId,
    conflicted: &[RepoPath],
) -> Result<bool, ReadError> {
    let mut candidates =
        repo.commits_touching(fork, default, &Vec::from_iter(conflicted.first()))?;
    candidates.truncate(MOST_CANDIDATES);
    let pairs: Vec<_> = candidates.iter().map(|candidate| (&candidate.id, head)).collect();
    for (candidate, merge) in candidates.iter().zip(possible_merges(repo, bench, &pairs)?) {
        if merge.is_some() && repo.tree_id(&candidate.id)?.map(TrialMerge::Clean) == merge {
            return Ok(true);
        }
    }
    Ok(false)
}

fn observe(
    name: &str,
    fate: Fate,
    tip: &AuthoredCommit,
    rules: &BranchRules<'_>,
) -> Option<Observation> {
    let (default, days) = (rules.default_name, (rules.now.0 - tip.committed.0) / DAY);
    let delete = "Delete it, unless it is still needed";
    let (signal, message, next_step) = match fate {
        Fate::Active => return None,
        Fate::Stale => (
            Signal::StaleBranch,
            format!("The branch {name} is not merged, and has had no commit for {days} days"),
            "Finish it or delete it",
        ),
        Fate::Squashed => (
            Signal::MergedBranch,
            format!("The changes of the branch {name} have reached {default} in other commits"),
            delete,
        ),
        Fate::Merged => (
            Signal::MergedBranch,
            format!("{default} has every commit of the branch {name}"),
            delete,
        ),
    };
    let evidence = [Evidence::commit(tip.id.clone(), tip.subject())];
    Some(Observation {
        next_step: Some(next_step.into()),
        severity: Severity::Low,
        confidence: Confidence::Certain,
        urgency: Urgency::Someday,
        concerns: Concerns {
            authors: vec![tip.author_email.clone()],
            branches: vec![name.into()],
            ..Concerns::default()
        },
        ..Observation::new(signal, name, message, evidence).ok()?
    })
}
