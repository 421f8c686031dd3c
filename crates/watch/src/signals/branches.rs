//! Which heads are open branches, and what each has changed by itself.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use driveby_core::{CommitId, Digest, PullNumber, ReadError, Timestamp};
use driveby_git::{Repo, Walk};
use serde::{Deserialize, Serialize};

use super::footprint::Footprint;
use super::people::{People, is_a_bot};
use super::purpose::{Purpose, issues_in};
use super::role::is_one_of;

/// A branch that has rested for longer than this may not be merged within days.
const ACTIVE_SECONDS: i64 = 3 * 24 * 3600;
/// A longer branch is at odds with nearly everything, and those who keep it expect that.
const LONG_LIVED_COMMITS: usize = 30;
const LONG_LIVED_NAMES: &str = "stable develop maintenance";
const TIDYING: &str = "lint lints linter linting golint eslint clippy flake8 ruff pyupgrade gofmt \
    rustfmt prettier reformat typo typos spelling whitespace bump";
/// A branch with no commit for this long is not about to be merged.
const STALE_SECONDS: i64 = 30 * 24 * 3600;
/// One that is further ahead is a line of its own, such as an old release.
const MAX_OWN_COMMITS: usize = 500;
const MAX_BRANCHES: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenBranch {
    /// Without `refs/heads/` or a remote's name, so that a branch and its remote twin share it.
    pub name: String,
    pub head: CommitId,
    pub pull: Option<PullNumber>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Cache {
    default_head: Option<CommitId>,
    /// By head. `None` for one that is merged or unrelated.
    work: BTreeMap<String, Option<Work>>,
}

/// What a head has that the default branch lacks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Work {
    pub fork: CommitId,
    pub subject: String,
    pub authors: BTreeSet<String>,
    /// Whoever made its first commit.
    pub starter: People,
    /// All who had a hand in it.
    hands: People,
    /// By its authors' clocks, which a rebase keeps.
    pub begun: Timestamp,
    pub last_commit: Timestamp,
    pub commits: usize,
    /// Each of its commits says that it only formats, lints or corrects spelling.
    #[serde(default)]
    is_tidying: bool,
    #[serde(default)]
    pub purpose: Purpose,
    /// The numbers that its messages name.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub issues: BTreeSet<u64>,
    /// When each commit was made, by a mark that survives a rebase.
    writings: BTreeMap<String, Timestamp>,
    /// Its commits that have no parent among its others.
    oldest: BTreeSet<CommitId>,
    /// With the name that the default branch has since given one of them.
    #[serde(flatten)]
    pub files: Footprint,
}

impl Work {
    /// The seconds from the last commit of one to the first of the other. Negative if they overlap.
    pub(super) fn apart_from(&self, other: &Self) -> i64 {
        let after = |one: &Self, other: &Self| {
            let first = one.writings.values().min().unwrap_or(&one.last_commit);
            first.0.saturating_sub(other.last_commit.0)
        };
        after(self, other).max(after(other, self))
    }

    /// An agent's commits do not say who ran it.
    pub(super) fn may_share_a_hand_with(&self, other: &Self) -> bool {
        self.hands.overlap(&other.hands) || self.hands.are_unknown() || other.hands.are_unknown()
    }

    /// A bot rebases its own branch, and tidying is simply done again.
    pub(super) fn gives_way(&self) -> bool {
        self.is_tidying || self.authors.iter().all(|it| is_a_bot(it))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Branch {
    pub name: String,
    pub head: CommitId,
    pub pull: Option<PullNumber>,
    pub work: Work,
}

impl Branch {
    pub(super) fn title(&self) -> String {
        match self.pull {
            Some(pull) => format!("{} ({pull})", self.name),
            None => self.name.clone(),
        }
    }

    /// It is a pull request, or is named as one that was fetched.
    pub(super) fn is_offered(&self) -> bool {
        self.pull.is_some()
            || self.name.split_once('/').is_some_and(|it| is_one_of(it.0, "pull pr"))
    }

    pub(super) fn is_active(&self, now: Timestamp) -> bool {
        now.0.saturating_sub(self.work.last_commit.0) <= ACTIVE_SECONDS
    }

    /// By its length, or by a name such as `stable`, `2.1.x` or `v5.0`.
    pub(super) fn is_long_lived(&self) -> bool {
        let name = self.name.rsplit('/').next().unwrap_or_default();
        let is_number = |part: &str| part == "x" || part.parse::<u32>().is_ok();
        let is_series = name.contains('.')
            && name.trim_start_matches('v').split('.').all(is_number)
            || name.strip_suffix(".x").is_some_and(|it| it.ends_with(char::is_numeric));
        // A pull request from a fork's `main` is an ordinary one.
        let is_a_trunk = self.pull.is_none() && is_one_of(name, "main master");
        self.work.commits > LONG_LIVED_COMMITS
            || is_a_trunk
            || is_series
            || is_one_of(name, LONG_LIVED_NAMES)
    }

    /// One is stacked on the other, or is a rebased copy of it.
    pub(super) fn shares_work_with(&self, other: &Self) -> bool {
        let is_rewritten = |(mark, made): (&String, &Timestamp)| {
            other.work.writings.get(mark).is_some_and(|also_made| also_made != made)
        };
        // A few cherry-picks do not make a copy.
        let rewritten = self.work.writings.iter().filter(|&it| is_rewritten(it)).count();
        !self.work.oldest.is_disjoint(&other.work.oldest)
            || rewritten * 2 > self.work.commits.min(other.work.commits)
    }
}

/// Sorted by name.
pub(super) fn read(
    repo: &Repo,
    default_head: &CommitId,
    heads: &[OpenBranch],
    now: Timestamp,
    cache: &mut Cache,
) -> Result<Vec<Branch>, ReadError> {
    let mut known = cache.work.clone();
    if cache.default_head.as_ref() != Some(default_head) {
        forget_overtaken(repo, cache.default_head.as_ref(), default_head, &mut known)?;
    }
    let mut work = BTreeMap::new();
    let mut branches = Vec::new();
    for OpenBranch { name, head, pull } in heads {
        let found = match known.get(head.as_str()) {
            Some(found) => found.clone(),
            // It may be fetched later, so nothing is remembered.
            None if repo.resolve_quickly(head.as_str())?.is_none() => continue,
            None => own_work(repo, default_head, head, now)?,
        };
        known.insert(head.to_string(), found.clone());
        work.insert(head.to_string(), found.clone());
        if let Some(work) = found.filter(|work| !is_stale(work.last_commit, now)) {
            branches.push(Branch { name: name.clone(), head: head.clone(), pull: *pull, work });
        }
    }
    *cache = Cache { default_head: Some(default_head.clone()), work };
    Ok(without_twins(branches))
}

fn tidies(subject: &str) -> bool {
    subject.split(|c: char| !c.is_alphanumeric()).any(|word| is_one_of(word, TIDYING))
}

fn is_stale(last_commit: Timestamp, now: Timestamp) -> bool {
    now.0.saturating_sub(last_commit.0) > STALE_SECONDS
}

/// What is known of a head stays true until the default branch takes in one of its commits, or
/// renames one of its files.
fn forget_overtaken(
    repo: &Repo,
    old: Option<&CommitId>,
    new: &CommitId,
    known: &mut BTreeMap<String, Option<Work>>,
) -> Result<(), ReadError> {
    let old = match old {
        Some(old) if !known.is_empty() && repo.is_ancestor(old, new)? => old,
        _ => {
            known.clear();
            return Ok(());
        }
    };
    let gained = repo.authored_commits(new, old, Walk::All, MAX_OWN_COMMITS)?;
    let files = repo.touched_files(&[(old, new)])?.concat();
    let gone: Vec<_> = files.iter().filter(|it| it.before != it.after).collect();
    known.retain(|_, work| {
        work.as_ref().is_none_or(|work| {
            gained.len() < MAX_OWN_COMMITS
                && !gained.iter().any(|commit| work.oldest.contains(&commit.id))
                && !gone
                    .iter()
                    .flat_map(|it| &it.before)
                    .any(|path| work.files.changed.contains(path))
        })
    });
    Ok(())
}

fn own_work(
    repo: &Repo,
    default_head: &CommitId,
    head: &CommitId,
    now: Timestamp,
) -> Result<Option<Work>, ReadError> {
    let commits = repo.authored_commits(head, default_head, Walk::All, MAX_OWN_COMMITS)?;
    let Some(newest) = commits.first() else { return Ok(None) };
    if commits.len() == MAX_OWN_COMMITS || is_stale(newest.committed, now) {
        return Ok(None);
    }
    let own: BTreeSet<_> = commits.iter().map(|commit| &commit.id).collect();
    let parents = commits.iter().flat_map(|commit| &commit.parents);
    let outside: BTreeSet<_> = parents.filter(|parent| !own.contains(parent)).collect();
    let fork = match outside.first() {
        Some(&only) if outside.len() == 1 => Some(only.clone()),
        _ => repo.common_ancestor(default_head, head)?,
    };
    let Some(fork) = fork else { return Ok(None) };
    let mut pairs = vec![(&fork, head)];
    pairs.extend((fork != *default_head).then_some((&fork, default_head)));
    let mut diffs = repo.touched_files(&pairs)?.into_iter();
    let (files, upstream) = (diffs.next().unwrap_or_default(), diffs.next().unwrap_or_default());
    let mut files = Footprint::of(&files);
    let changed = &mut files.changed;
    let renamed = upstream.into_iter().filter_map(|file| file.before.zip(file.after));
    changed.extend(Vec::from_iter(renamed.filter(|it| changed.contains(&it.0)).map(|it| it.1)));
    let is_oldest = |parents: &[CommitId]| !parents.iter().any(|parent| own.contains(parent));
    let writings = commits.iter().map(|commit| {
        let told = format!("{} {} {}", commit.author_email, commit.authored.0, commit.message);
        (Digest::of(told.as_bytes()).short().to_owned(), commit.committed)
    });
    Ok(Some(Work {
        subject: newest.subject().into(),
        authors: commits.iter().map(|commit| commit.author_email.clone()).collect(),
        starter: commits.last().map(People::author_of).unwrap_or_default(),
        hands: People::behind(&commits),
        begun: commits.iter().map(|it| it.authored).min().unwrap_or(newest.authored),
        last_commit: newest.committed,
        commits: commits.len(),
        is_tidying: commits.iter().all(|it| it.parents.len() > 1 || tidies(it.subject())),
        purpose: Purpose::of(
            commits.iter().rev().filter(|it| it.parents.len() == 1).map(|it| it.subject()),
        ),
        issues: commits.iter().flat_map(|it| issues_in(&it.message)).collect(),
        writings: writings.collect(),
        oldest: commits
            .iter()
            .filter(|it| is_oldest(&it.parents))
            .map(|it| it.id.clone())
            .collect(),
        files,
        fork,
    }))
}

/// Of heads with one name or one commit the newest stays, with the pull request of any of them.
fn without_twins(mut branches: Vec<Branch>) -> Vec<Branch> {
    branches.sort_by_key(|it| {
        (Reverse((it.work.last_commit, it.work.commits, it.pull.is_some())), it.name.clone())
    });
    let mut kept: Vec<Branch> = Vec::new();
    for branch in branches {
        // Pull requests from two forks may share a name.
        let is_other_pull = |it: &Branch| it.pull.zip(branch.pull).is_some_and(|(a, b)| a != b);
        let is_twin =
            |it: &Branch| it.head == branch.head || it.name == branch.name && !is_other_pull(it);
        match kept.iter_mut().find(|it| is_twin(it)) {
            Some(twin) => twin.pull = twin.pull.or(branch.pull),
            None => kept.push(branch),
        }
    }
    kept.truncate(MAX_BRANCHES);
    kept.sort_by(|a, b| (&a.name, &a.head).cmp(&(&b.name, &b.head)));
    kept
}
