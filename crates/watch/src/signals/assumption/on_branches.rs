//! Open branches that add uses of what the default branch has removed since they left it. Git
//! merges such a branch cleanly, and the result is broken.

use std::collections::{BTreeMap, BTreeSet};

use driveby_core::insight::{Concerns, Observation, Severity, Urgency};
use driveby_core::{CommitId, Digest, ReadError, RepoPath, Tree};
use driveby_git::Walk;
use serde::{Deserialize, Serialize};

use super::removal::{Removal, removals};
use super::search::Search;
use super::{Cited, Damage, is_pressing};
use crate::signals::branches::Branch;
use crate::signals::text::Source;
use crate::signals::{MAX_COMMITS, NewCommits, OpenBranches, lacks_any};

pub(in crate::signals) const BRANCH_KEY: &str = "on branch ";
const MAX_FILES: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::signals) struct Cache {
    default_head: Option<CommitId>,
    /// By fork point: the default branch's commits since then.
    since: BTreeMap<String, Vec<CommitId>>,
    /// By commit of the default branch.
    commits: BTreeMap<String, Removed>,
    /// By a digest of all that an answer depends on.
    answers: BTreeMap<String, Vec<Observation>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Removed {
    subject: String,
    removals: Vec<Removal>,
}

pub(in crate::signals) fn on_open_branches(
    open: &OpenBranches<'_>,
    cache: &mut Cache,
) -> Result<Vec<Observation>, ReadError> {
    let has_moved = cache.default_head.as_ref() != Some(&open.default_head);
    learn_removals(open, has_moved, cache)?;
    let mut answers = BTreeMap::new();
    let mut told: Vec<(&Branch, Observation)> = Vec::new();
    let mut branches: Vec<_> = open.branches.iter().collect();
    // The lowest branch of a stack speaks for those above it.
    branches.sort_by_key(|branch| branch.work.commits);
    for branch in branches {
        let since = cache.since.get(branch.work.fork.as_str()).into_iter().flatten();
        let removed = since.filter_map(|id| Some((id, cache.commits.get(id.as_str())?)));
        let removed: Vec<_> = removed.filter(|(_, it)| !it.removals.is_empty()).collect();
        if removed.is_empty() {
            continue;
        }
        let title = branch.title();
        let inputs = [title.as_str(), branch.head.as_str()].into_iter();
        let inputs = inputs.chain(removed.iter().map(|(id, _)| id.as_str()));
        let key = Digest::of_parts(inputs.map(str::as_bytes)).short().to_owned();
        // What was removed may have come back.
        let answer = match cache.answers.get(&key).filter(|it| it.is_empty() || !has_moved) {
            Some(known) => known.clone(),
            None => match examine(open, branch, &removed) {
                Err(_) if lacks_any(open.repo, &[(&branch.work.fork, &branch.head)])? => continue,
                answer => answer?,
            },
        };
        for found in &answer {
            let is_told = |(lower, it): &(&Branch, Observation)| {
                it.memo == found.memo && lower.shares_work_with(branch)
            };
            if !told.iter().any(is_told) {
                told.push((branch, found.clone()));
            }
        }
        answers.insert(key, answer);
    }
    cache.answers = answers;
    cache.default_head = Some(open.default_head.clone());
    Ok(told.into_iter().map(|(_, observation)| observation).collect())
}

fn learn_removals(
    open: &OpenBranches<'_>,
    has_moved: bool,
    cache: &mut Cache,
) -> Result<(), ReadError> {
    let (repo, head) = (open.repo, &open.default_head);
    let mut since = BTreeMap::new();
    let forks: BTreeSet<_> = open.branches.iter().map(|branch| &branch.work.fork).collect();
    for fork in forks.into_iter().filter(|fork| *fork != head) {
        let ids = match cache.since.get(fork.as_str()).filter(|_| !has_moved) {
            Some(known) => known.clone(),
            None => {
                let mut commits =
                    repo.authored_commits(head, fork, Walk::FirstParents, MAX_COMMITS)?;
                let ids = commits.iter().map(|commit| commit.id.clone()).collect();
                commits.retain(|commit| !cache.commits.contains_key(commit.id.as_str()));
                let new = NewCommits::of(repo, head, commits)?;
                let removed: Vec<_> = new.as_far_as_present(|new| {
                    new.changes.iter().map(|change| removals(repo, change)).collect()
                })?;
                for (change, removals) in new.changes.iter().zip(removed) {
                    let subject = change.commit.subject().into();
                    cache
                        .commits
                        .insert(change.commit.id.to_string(), Removed { subject, removals });
                }
                ids
            }
        };
        since.insert(fork.to_string(), ids);
    }
    let needed: BTreeSet<_> = since.values().flatten().map(CommitId::as_str).collect();
    cache.commits.retain(|id, _| needed.contains(id.as_str()));
    cache.since = since;
    Ok(())
}

fn examine(
    open: &OpenBranches<'_>,
    branch: &Branch,
    removed: &[(&CommitId, &Removed)],
) -> Result<Vec<Observation>, ReadError> {
    let (repo, work) = (open.repo, &branch.work);
    let (causes, all): (Vec<_>, Vec<_>) = (removed.iter())
        .flat_map(|(id, it)| {
            it.removals.iter().map(move |removal| ((*id, &*it.subject), removal.clone()))
        })
        .unzip();
    let paths: Vec<_> = work.changed.iter().take(MAX_FILES).collect();
    let before = Source::read_all(&repo.tree(&work.fork), &paths)?;
    // A line that is in any of its files already was at most moved.
    let old_lines: BTreeSet<_> =
        before.iter().flat_map(|it| it.text.lines()).map(str::trim).collect();
    let is_added = |line: &str| !old_lines.contains(line.trim());
    let default = repo.tree(&open.default_head);
    // A file that the default branch deleted is a plain conflict, which any merge shows.
    let is_kept =
        |path: &RepoPath| work.added.contains(path) || !matches!(default.entry(path), Ok(None));
    let paths: Vec<_> = paths.into_iter().filter(|path| is_kept(path)).collect();
    let search =
        Search::within(&default, &all, Source::read_all(&repo.tree(&branch.head), &paths)?)?;

    let mut damage: BTreeMap<_, Damage<'_>> = BTreeMap::new();
    let mut cited = Cited::default();
    for (index, removal) in all.iter().enumerate() {
        let mut uses = search.uses(index)?;
        // A use that was only reworded is in a line that the merge will stop at.
        let is_one_more = |path: &RepoPath| {
            let earlier = before.iter().find(|it| it.path == *path);
            earlier.map_or(0, |it| it.text.matches(removal.needle()).count())
                < search.count(index, path)
        };
        uses.retain(|it| {
            is_added(&it.text) && it.severity > Severity::Low && is_one_more(&it.path)
        });
        let brings_it = || match removal.is_path() {
            true => work.added.iter().any(|path| {
                std::iter::successors(Some(path.clone()), RepoPath::parent)
                    .any(|it| it == removal.from)
            }),
            false => search.is_defined(index, is_added),
        };
        if uses.is_empty()
            || brings_it()
            || Search::everywhere(repo, &default, std::slice::from_ref(removal))?.is_alive(0)?
        {
            continue;
        }
        for found in uses.into_iter().filter(|it| !cited.is_repeat(removal, it)) {
            damage.entry((causes[index], is_pressing(&found))).or_default().add(removal, found);
        }
    }
    let observations = damage.into_iter().filter_map(|((commit, is_pressing), damage)| {
        let minor = if is_pressing { "" } else { " (minor)" };
        let key = format!("{BRANCH_KEY}{} {}{minor}", branch.name, commit.0);
        let concerns = Concerns {
            authors: work.authors.iter().take(20).cloned().collect(),
            branches: vec![branch.name.clone()],
            pulls: branch.pull.into_iter().collect(),
            ..Concerns::default()
        };
        let found = damage.observation(key, commit, Some(&branch.name))?;
        // An older release line is meant to keep what the default branch drops.
        let urgency = if branch.is_long_lived() { Urgency::Someday } else { found.urgency };
        Some(Observation { concerns, urgency, ..found })
    });
    Ok(observations.collect())
}
