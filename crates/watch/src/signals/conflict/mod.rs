//! `conflict`: two open branches cannot both be merged as they are.

mod clash;
mod crowd;
mod stake;
mod warning;

use std::collections::{BTreeMap, BTreeSet};

use driveby_core::insight::Observation;
use driveby_core::{CommitId, ReadError, RepoPath};
use driveby_git::TrialMerge;
use serde::{Deserialize, Serialize};

use super::OpenBranches;
use super::branches::Branch;
use super::footprint::Footprint;
use crate::lacking::possible_merges;
use clash::{CITED_FILES, Clash};

/// Where a crowd of branches all conflict, a pair is left out once both have so many warnings.
const WARNINGS_PER_BRANCH: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Cache {
    /// Every pair of these has been tried.
    tried: BTreeSet<CommitId>,
    /// By [`pair_key`]. Clean pairs are not kept.
    conflicts: BTreeMap<String, Conflict>,
    default_head: Option<CommitId>,
    /// By [`own_key`]: the files in which it conflicts with that default head, or `None` if merging it
    /// would change nothing, as after a squash, or cannot be tried.
    against_default: BTreeMap<String, Option<Vec<RepoPath>>>,
    #[serde(default)]
    warnings: crowd::Warnings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Conflict {
    files: Vec<RepoPath>,
    /// Worked out when it is first reported.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    clash: Option<Clash>,
}

pub(super) fn observe(
    open: &OpenBranches<'_>,
    cache: &mut Cache,
) -> Result<Vec<Observation>, ReadError> {
    let all = &open.branches;
    let pairs: Vec<_> = (0..all.len())
        .flat_map(|index| all[index + 1..].iter().map(move |other| (&all[index], other)))
        .collect();
    try_new_pairs(open, &pairs, cache)?;
    let mut found: Vec<_> = (pairs.into_iter())
        .filter_map(|(a, b)| Some((a, b, cache.conflicts.get(&pair_key(a, b))?.files.clone())))
        .collect();
    try_against_default(open, cache)?;
    for (a, b, files) in &mut found {
        // What a branch has to settle with the default branch is not between these two.
        for branch in [a, b] {
            match cache.against_default.get(&own_key(branch)) {
                Some(Some(own)) => files.retain(|file| !own.contains(file)),
                _ => files.clear(),
            }
        }
    }
    found.retain(|(.., files)| !files.is_empty());
    // The lowest branch of a stack comes first, and speaks for those above it.
    found.sort_by_key(|(a, b, _)| a.work.commits + b.work.commits);

    let mut told: BTreeMap<&CommitId, Vec<(&Branch, &[RepoPath])>> = BTreeMap::new();
    let mut pairs = Vec::new();
    for (a, b, files) in &found {
        let of = |branch: &Branch| told.get(&branch.head).map_or(&[][..], Vec::as_slice);
        let is_repeat = |one: &Branch, other: &Branch| {
            of(one).iter().any(|(lower, same)| same == files && lower.shares_work_with(other))
        };
        if of(a).len().min(of(b).len()) >= WARNINGS_PER_BRANCH || is_repeat(a, b) || is_repeat(b, a)
        {
            continue;
        }
        told.entry(&a.head).or_default().push((b, files));
        told.entry(&b.head).or_default().push((a, files));
        let Some(conflict) = cache.conflicts.get_mut(&pair_key(a, b)) else { continue };
        let clash = match &mut conflict.clash {
            Some(known) => known,
            unknown => unknown.insert(Clash::read(open.repo, [a, b], files)?),
        };
        pairs.extend(warning::between(open, [a, b], files, clash)?);
    }
    cache.warnings.forget_closed(|name| all.iter().any(|branch| branch.name == name));
    cache.warnings.spare_the_warned(&mut pairs, &open.doubted);
    let mut observations = Vec::from_iter(pairs.into_iter().map(|pair| pair.seen));
    observations.extend(all.iter().filter_map(|branch| {
        let files = cache.against_default.get(&own_key(branch))?.as_ref()?;
        warning::with_default(branch, files)
    }));
    Ok(observations)
}

/// By head: the files in which each conflicts with the default branch.
pub(super) fn with_default(
    open: &OpenBranches<'_>,
    cache: &mut Cache,
) -> Result<BTreeMap<CommitId, Vec<RepoPath>>, ReadError> {
    try_against_default(open, cache)?;
    let files = |branch| cache.against_default.get(&own_key(branch)).cloned().flatten();
    Ok(open.branches.iter().filter_map(|it| Some((it.head.clone(), files(it)?))).collect())
}

/// Its fork moves when the default branch takes in a part of it.
fn own_key(branch: &Branch) -> String {
    format!("{} {}", branch.head.short(), branch.work.fork.short())
}

fn pair_key(a: &Branch, b: &Branch) -> String {
    let (a, b) = (a.head.as_str(), b.head.as_str());
    format!("{:.12} {:.12}", a.min(b), a.max(b))
}

fn try_new_pairs(
    open: &OpenBranches<'_>,
    pairs: &[(&Branch, &Branch)],
    cache: &mut Cache,
) -> Result<(), ReadError> {
    let heads: BTreeSet<_> = open.branches.iter().map(|branch| branch.head.clone()).collect();
    if heads == cache.tried {
        return Ok(());
    }
    let is_new = |branch: &Branch| !cache.tried.contains(&branch.head);
    let untried: Vec<_> = (pairs.iter())
        .filter(|(a, b)| is_new(a) || is_new(b))
        .filter(|(a, b)| a.work.files.meets(&b.work.files) && !a.shares_work_with(b))
        .collect();
    let outcomes = merge(open, &Vec::from_iter(untried.iter().map(|(a, b)| (&a.head, &b.head))))?;
    let current: BTreeSet<_> = pairs.iter().map(|(a, b)| pair_key(a, b)).collect();
    cache.conflicts.retain(|key, _| current.contains(key));
    for ((a, b), outcome) in untried.into_iter().zip(outcomes) {
        if let Some(TrialMerge::Conflicted(mut files)) = outcome {
            if files.is_empty() {
                // A directory that was split has no one file to blame.
                files.extend(
                    a.work.files.added.union(&b.work.files.added).take(CITED_FILES).cloned(),
                );
            }
            cache.conflicts.insert(pair_key(a, b), Conflict { files, clash: None });
        }
    }
    cache.tried = heads;
    Ok(())
}

fn try_against_default(open: &OpenBranches<'_>, cache: &mut Cache) -> Result<(), ReadError> {
    let default_head = &open.default_head;
    let has_moved = cache.default_head.as_ref() != Some(default_head);
    let unaffected = unaffected(open, cache.default_head.as_ref())?;
    cache
        .against_default
        .retain(|key, files| unaffected.contains(key) && (files.is_some() || !has_moved));
    cache.default_head = Some(default_head.clone());
    let is_untried = |branch: &&Branch| !cache.against_default.contains_key(&own_key(branch));
    let untried: Vec<_> = open.branches.iter().filter(is_untried).collect();
    let pairs: Vec<_> = untried.iter().map(|branch| (default_head, &branch.head)).collect();
    if pairs.is_empty() {
        return Ok(());
    }
    let unchanged = open.repo.tree_id(default_head)?;
    for (branch, outcome) in untried.into_iter().zip(merge(open, &pairs)?) {
        let files = match outcome {
            Some(TrialMerge::Clean(tree)) => (Some(tree) != unchanged).then(Vec::new),
            Some(TrialMerge::Conflicted(files)) => Some(files),
            None => None,
        };
        cache.against_default.insert(own_key(branch), files);
    }
    Ok(())
}

/// The keys of the branches that merge with the default branch just as they did when it was at `earlier`.
fn unaffected(
    open: &OpenBranches<'_>,
    earlier: Option<&CommitId>,
) -> Result<Vec<String>, ReadError> {
    let (repo, head) = (open.repo, &open.default_head);
    let gained = match earlier {
        Some(earlier) if earlier == head => Vec::new(),
        Some(earlier) if !open.branches.is_empty() && repo.is_ancestor(earlier, head)? => {
            repo.touched_files(&[(earlier, head)])?.concat()
        }
        _ => return Ok(Vec::new()),
    };
    let gained = Footprint::of(&gained);
    let has_new_rules = gained.changed.iter().any(|it| it.as_str() == ".gitattributes");
    let apart = open.branches.iter().filter(|it| !has_new_rules && !it.work.files.meets(&gained));
    Ok(apart.map(own_key).collect())
}

/// `None` for a pair that needs contents which the clone lacks.
fn merge(
    open: &OpenBranches<'_>,
    pairs: &[(&CommitId, &CommitId)],
) -> Result<Vec<Option<TrialMerge>>, ReadError> {
    if pairs.is_empty() {
        return Ok(Vec::new());
    }
    possible_merges(open.repo, &open.repo.merge_bench(&open.default_head)?, pairs)
}
