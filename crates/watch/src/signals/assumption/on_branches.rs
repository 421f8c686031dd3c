//! Open branches that add uses of what the default branch has removed since they left it. Git
//! merges such a branch cleanly, and the result is broken.

use std::collections::{BTreeMap, BTreeSet};

use driveby_core::insight::{Concerns, Confidence, Observation, Severity, Urgency};
use driveby_core::{CommitId, Digest, ReadError, RepoPath, Tree};
use driveby_git::Walk;
use serde::{Deserialize, Serialize};

use super::definitions::Kind;
use super::removal::{Removal, removals};
use super::search::{Search, Use};
use super::upkeep::is_an_overhaul;
use super::{Cited, Damage, is_made_at_run_time, is_pressing};
use crate::lacking::lacks_any;
use crate::signals::branches::Branch;
use crate::signals::people::People;
use crate::signals::role::Role;
use crate::signals::text::Source;
use crate::signals::{NewCommits, OpenBranches};

pub(in crate::signals) const BRANCH_KEY: &str = "on branch ";
const MAX_FILES: usize = 500;
/// A branch that is further behind builds on an older release, or has a rebase to face anyway.
const MAX_COMMITS_BEHIND: usize = 100;
const WALKED_COMMITS: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::signals) struct Cache {
    default_head: Option<CommitId>,
    /// By fork point: the default branch's commits since then.
    since: BTreeMap<String, Vec<CommitId>>,
    /// By branch: the commits that it was last found to be at odds with. A rebase puts them behind its
    /// fork point, and mends nothing.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    at_odds: BTreeMap<String, Vec<CommitId>>,
    /// By commit of the default branch.
    commits: BTreeMap<String, Removed>,
    /// By a digest of all that an answer depends on.
    answers: BTreeMap<String, Vec<Observation>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Removed {
    subject: String,
    #[serde(default, skip_serializing_if = "People::are_unknown")]
    author: People,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_an_overhaul: bool,
    removals: Vec<Removal>,
}

/// A commit that removed something. The oldest sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cause<'a> {
    rank: usize,
    commit: &'a CommitId,
    subject: &'a str,
    /// The branch's people need not be told of it.
    is_known: bool,
}

pub(in crate::signals) fn on_open_branches(
    open: &OpenBranches<'_>,
    conflicted: &BTreeMap<CommitId, Vec<RepoPath>>,
    cache: &mut Cache,
) -> Result<Vec<Observation>, ReadError> {
    let has_moved = cache.default_head.as_ref() != Some(&open.default_head);
    learn_removals(open, has_moved, cache)?;
    let (mut answers, mut at_odds) = (BTreeMap::new(), BTreeMap::new());
    let mut told: Vec<(&Branch, Observation)> = Vec::new();
    let mut branches: Vec<_> = open.branches.iter().collect();
    // The lowest branch of a stack speaks for those above it.
    branches.sort_by_key(|branch| branch.work.commits);
    for branch in branches {
        let since = cache.since.get(branch.work.fork.as_str()).map_or(&[][..], Vec::as_slice);
        let passed = cache.at_odds.get(&branch.name).into_iter().flatten();
        let since = since.iter().chain(passed.filter(|id| !since.contains(id)));
        let removed = since.filter_map(|id| Some((id, cache.commits.get(id.as_str())?)));
        let removed: Vec<_> = removed.filter(|(_, it)| !it.removals.is_empty()).collect();
        if removed.is_empty() {
            continue;
        }
        let title = branch.title();
        let inputs = [title.as_str(), branch.head.as_str()].into_iter();
        let inputs = inputs.chain(removed.iter().map(|(id, _)| id.as_str()));
        let key = Digest::of_parts(inputs.map(str::as_bytes)).short().to_owned();
        let conflicted = conflicted.get(&branch.head).map_or(&[][..], Vec::as_slice);
        // What was removed may have come back.
        let answer = match cache.answers.get(&key).filter(|it| it.is_empty() || !has_moved) {
            Some(known) => known.clone(),
            None => match examine(open, branch, &removed, conflicted) {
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
        let is_cited = |id: &&CommitId| {
            answer.iter().flat_map(|it| it.evidence.iter()).any(|it| it.commit_id() == Some(id))
        };
        for cause in removed.iter().map(|(id, _)| *id).filter(is_cited) {
            let causes: &mut Vec<_> = at_odds.entry(branch.name.clone()).or_default();
            causes.extend((!causes.contains(cause)).then(|| cause.clone()));
        }
        answers.insert(key, answer);
    }
    (cache.answers, cache.at_odds) = (answers, at_odds);
    cache.default_head = Some(open.default_head.clone());
    // Time and the regulars change while an answer stays, so they are no part of it.
    for (branch, seen) in told.iter_mut().filter(|(_, it)| it.urgency >= Urgency::Days) {
        if !branch.is_active(open.now)
            || branch.is_offered() && open.regulars()?.is_by_a_visitor(&branch.work)
        {
            seen.urgency = Urgency::Weeks;
        }
    }
    Ok(told.into_iter().map(|(_, observation)| observation).collect())
}

fn learn_removals(
    open: &OpenBranches<'_>,
    has_moved: bool,
    cache: &mut Cache,
) -> Result<(), ReadError> {
    let (repo, head) = (open.repo, &open.default_head);
    let mut forks: BTreeSet<_> = open.branches.iter().map(|branch| &branch.work.fork).collect();
    forks.remove(head);
    // One walk serves every branch that left from the default branch itself.
    let line = match has_moved && !forks.is_empty() {
        true => repo.first_parents(head, WALKED_COMMITS)?,
        false => Vec::new(),
    };
    let mut since = BTreeMap::new();
    for fork in forks {
        let known = cache.since.get(fork.as_str()).cloned();
        let gained = match (line.iter().position(|it| it == fork), &known) {
            (Some(behind), _) => line[..behind].to_vec(),
            (None, Some(known)) if !has_moved => known.clone(),
            (None, _) => {
                let gained =
                    repo.authored_commits(head, fork, Walk::FirstParents, MAX_COMMITS_BEHIND + 1)?;
                gained.into_iter().map(|it| it.id).collect()
            }
        };
        if gained.len() > MAX_COMMITS_BEHIND {
            // What was found before it fell so far behind is still so.
            since.insert(fork.to_string(), known.unwrap_or_default());
            continue;
        }
        if gained.iter().any(|id| !cache.commits.contains_key(id.as_str())) {
            read_removals(open, fork, &mut cache.commits)?;
        }
        since.insert(fork.to_string(), gained);
    }
    let needed = since.values().chain(cache.at_odds.values()).flatten();
    let needed = BTreeSet::from_iter(needed.map(CommitId::as_str));
    cache.commits.retain(|id, _| needed.contains(id.as_str()));
    cache.since = since;
    Ok(())
}

fn read_removals(
    open: &OpenBranches<'_>,
    fork: &CommitId,
    known: &mut BTreeMap<String, Removed>,
) -> Result<(), ReadError> {
    let (repo, head) = (open.repo, &open.default_head);
    let mut commits = repo.authored_commits(head, fork, Walk::FirstParents, MAX_COMMITS_BEHIND)?;
    commits.retain(|commit| !known.contains_key(commit.id.as_str()));
    let new = NewCommits::of(repo, head, commits)?;
    let removed: Vec<_> =
        new.as_far_as_present(|new| new.changes.iter().map(|it| removals(repo, it)).collect())?;
    for (change, removals) in new.changes.iter().zip(removed) {
        let commit = &change.commit;
        let (subject, author) = (commit.subject().into(), People::author_of(commit));
        let removed = Removed { subject, author, is_an_overhaul: is_an_overhaul(change), removals };
        known.insert(commit.id.to_string(), removed);
    }
    Ok(())
}

fn examine(
    open: &OpenBranches<'_>,
    branch: &Branch,
    removed: &[(&CommitId, &Removed)],
    conflicted: &[RepoPath],
) -> Result<Vec<Observation>, ReadError> {
    let (repo, work) = (open.repo, &branch.work);
    let (causes, all): (Vec<_>, Vec<_>) = (removed.iter().rev().enumerate())
        .flat_map(|(rank, (commit, it))| {
            // The forge tests the merge of one's own removal and one's own pull request.
            let is_known =
                it.is_an_overhaul || branch.is_offered() && it.author.overlap(&work.starter);
            let cause = Cause { rank, commit, subject: &it.subject, is_known };
            it.removals.iter().map(move |removal| (cause, removal.clone()))
        })
        .unzip();
    let paths: Vec<_> = work.files.changed.iter().take(MAX_FILES).collect();
    let before = Source::read_all(&repo.tree(&work.fork), &paths)?;
    // A line that is in any of its files already was at most moved.
    let old_lines: BTreeSet<_> =
        before.iter().flat_map(|it| it.text.lines()).map(str::trim).collect();
    let is_added = |line: &str| !old_lines.contains(line.trim());
    let default = repo.tree(&open.default_head);
    // A file that the default branch deleted is a plain conflict, which any merge shows.
    let is_kept = |path: &RepoPath| {
        work.files.added.contains(path) || !matches!(default.entry(path), Ok(None))
    };
    let paths: Vec<_> = paths.into_iter().filter(|path| is_kept(path)).collect();
    let search =
        Search::within(&default, &all, Source::read_all(&repo.tree(&branch.head), &paths)?)?;

    let mut missed = Vec::new();
    for (index, removal) in all.iter().enumerate() {
        let mut uses = search.uses(index)?;
        // A use that was only reworded is in a line that the merge will stop at.
        let is_one_more = |path: &RepoPath| {
            let earlier = before.iter().find(|it| it.path == *path);
            earlier.map_or(0, |it| it.text.matches(removal.needle()).count())
                < search.count(index, path)
        };
        // It has reached the default branch some other way, and is told of there.
        let has_landed = |found: &Use| {
            let landed = Source::read(&default, &found.path).unwrap_or_default();
            landed.is_some_and(|it| it.has_line(&found.text))
        };
        uses.retain(|it| {
            is_added(&it.text)
                && it.severity > Severity::Low
                && is_one_more(&it.path)
                && !has_landed(it)
        });
        // A new document may well be about another program.
        for found in uses.iter_mut().filter(|it| it.role == Role::Doc && removal.kind == Kind::Flag)
        {
            found.confidence = Confidence::Possible;
        }
        // A test breaks nothing but itself, and says so.
        uses.iter_mut()
            .filter(|it| it.role == Role::Test)
            .for_each(|it| it.severity = Severity::Low);
        let brings_it = || match removal.is_path() {
            true => work.files.added.iter().any(|path| {
                std::iter::successors(Some(path.clone()), RepoPath::parent)
                    .any(|it| it == removal.from)
            }),
            false => search.is_defined(index, is_added),
        };
        if !uses.is_empty() && !brings_it() {
            missed.push((removal.clone(), (causes[index], uses)));
        }
    }
    let (missed, uses): (Vec<_>, Vec<_>) = missed.into_iter().unzip();
    let on_default = Search::everywhere(repo, &default, &missed)?;
    let mut damage: BTreeMap<_, Damage<'_>> = BTreeMap::new();
    let mut cited = Cited::default();
    for (index, (removal, (cause, uses))) in missed.iter().zip(uses).enumerate() {
        if !on_default.is_alive(index)? && !is_made_at_run_time(removal, &on_default.uses(index)?) {
            for mut found in uses.into_iter().filter(|it| !cited.is_repeat(removal, it)) {
                // Whoever merges has to go through these files, and sees there what has changed.
                if is_pressing(&found)
                    && conflicted.iter().any(|it| [&found.path, &removal.from].contains(&it))
                {
                    found.severity = Severity::Low;
                }
                damage.entry((cause, is_pressing(&found))).or_default().add(removal, found);
            }
        }
    }
    Ok(observations(branch, damage))
}

fn observations(
    branch: &Branch,
    damage: BTreeMap<(Cause<'_>, bool), Damage<'_>>,
) -> Vec<Observation> {
    // The rebase that mends the first shows the others.
    let first = damage.keys().find(|(_, is_pressing)| *is_pressing).copied();
    let observations = damage.into_iter().filter_map(|(group @ (cause, is_pressing), damage)| {
        let minor = if is_pressing { "" } else { " (minor)" };
        let key = format!("{BRANCH_KEY}{} {}{minor}", branch.name, cause.commit);
        let concerns = Concerns {
            authors: branch.work.authors.iter().take(20).cloned().collect(),
            branches: vec![branch.name.clone()],
            pulls: branch.pull.into_iter().collect(),
            ..Concerns::default()
        };
        let found = damage.observation(key, (cause.commit, cause.subject), Some(&branch.name))?;
        let urgency = match () {
            // An older release line is meant to keep what the default branch drops.
            () if branch.is_long_lived() => Urgency::Someday,
            () if first == Some(group) && !cause.is_known => Urgency::Days,
            () => Urgency::Weeks,
        };
        Some(Observation { concerns, urgency, ..found })
    });
    observations.collect()
}
