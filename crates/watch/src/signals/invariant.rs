//! `broken-assumption`, where the repository itself declared the assumption.

use std::collections::{BTreeMap, BTreeSet};

use driveby_core::insight::{
    Concerns, Confidence, Evidence, Invariant, Observation, Severity, Signal, Urgency,
};
use driveby_core::{CommitId, Digest, Entry, Globs, ReadError, RepoPath, Tree};
use driveby_git::{GitTree, Repo, Walk};
use serde::{Deserialize, Serialize};

use super::wording::list;
use super::{Change, NewCommits};

pub(super) const KEY: &str = "invariant ";
/// A file that returns to how it was within so many commits is no news.
const LOOK_BACK: usize = 100;

#[derive(Serialize, Deserialize)]
struct Memo {
    before: CommitId,
    changed: Vec<RepoPath>,
    changes_with: Globs,
}

pub(super) fn observe(
    new: &NewCommits<'_>,
    invariants: &[Invariant],
) -> Result<Vec<Observation>, ReadError> {
    let changes: Vec<_> = new.mainline().collect();
    let is_touched =
        |it: &&Invariant| changes.iter().any(|new| touched(new, &it.paths).count() > 0);
    let (mut observations, mut earlier) = (Vec::new(), None);
    for invariant in invariants.iter().filter(is_touched) {
        // What the clone lacks excuses nothing.
        let earlier = earlier.get_or_insert_with(|| lead_up(new, changes[0]).unwrap_or_default());
        let all = Vec::from_iter(earlier.iter().chain(changes.iter().copied()));
        // A change is answered by one to its companions, be that in a later commit.
        let answered = all.iter().rposition(|it| touched(it, &invariant.changes_with).count() > 0);
        let open = &all[answered.map_or(0, |index| index + 1)..];
        let fresh = &open[open.len().saturating_sub(changes.len())..];
        let paths = BTreeSet::from_iter(fresh.iter().flat_map(|it| touched(it, &invariant.paths)));
        let (mut changed, mut causes) = (BTreeSet::new(), BTreeSet::new());
        for (path, lasting) in lasting_changes(new.repo, &paths, open)? {
            for (_, cause) in lasting {
                if fresh.iter().any(|it| it.commit.id == *cause) {
                    changed.insert(path.clone());
                    causes.insert(cause);
                }
            }
        }
        let causes = fresh.iter().copied().filter(|it| causes.contains(&it.commit.id));
        observations.extend(observation(invariant, &Vec::from_iter(causes), changed));
    }
    Ok(observations)
}

/// The default branch's changes before `first`, oldest first.
fn lead_up(new: &NewCommits<'_>, first: &Change) -> Result<Vec<Change>, ReadError> {
    let (repo, head) = (new.repo, &first.parent);
    let Some(since) = repo.first_parents(head, LOOK_BACK + 1)?.pop() else { return Ok(Vec::new()) };
    let commits = repo.authored_commits(head, &since, Walk::FirstParents, LOOK_BACK)?;
    Ok(NewCommits::of(repo, head, commits)?.changes)
}

/// A file's object and mode, if it is there.
type Version = (Option<String>, Option<Entry>);
/// Commits, each with the version that it replaced.
type Lasting<'a> = Vec<(Version, &'a CommitId)>;

/// For each of `paths`. It leaves out those that were undone, and those that undid them.
fn lasting_changes<'a>(
    repo: &Repo,
    paths: &BTreeSet<&RepoPath>,
    changes: &[&'a Change],
) -> Result<BTreeMap<&'a RepoPath, Lasting<'a>>, ReadError> {
    let mut all = BTreeMap::<_, Lasting<'_>>::new();
    for change in changes {
        let (before, after) = (repo.tree(&change.parent), repo.tree(&change.commit.id));
        let touched = change.files.iter().flat_map(|file| file.paths());
        for path in BTreeSet::from_iter(touched.filter(|path| paths.contains(path))) {
            let version = |tree: &GitTree| -> Result<Version, ReadError> {
                Ok((tree.object_name(path)?, tree.entry(path)?))
            };
            let (lasting, written) = (all.entry(path).or_default(), version(&after)?);
            lasting.push((version(&before)?, &change.commit.id));
            if let Some(undone) = lasting.iter().position(|(replaced, _)| *replaced == written) {
                lasting.truncate(undone);
            }
        }
    }
    Ok(all)
}

fn touched<'a>(change: &'a Change, globs: &'a Globs) -> impl Iterator<Item = &'a RepoPath> {
    change.files.iter().flat_map(|file| file.paths()).filter(|path| globs.matches(path))
}

fn observation(
    invariant: &Invariant,
    changes: &[&Change],
    changed: BTreeSet<RepoPath>,
) -> Option<Observation> {
    let Invariant { rule, changes_with, .. } = invariant;
    let (first, rule) = (changes.first()?, rule.trim());
    let (commits, files) = (list(changes.iter().map(|it| it.commit.id.short())), list(&changed));
    let companions = list(changes_with.patterns());
    let (message, next_step, confidence) = if changes_with.is_empty() {
        let message = format!("{commits} changed {files}, of which the repository says: {rule}");
        (message, "Check that this is still true".into(), Confidence::Likely)
    } else {
        let message = format!("{commits} changed {files} but not {companions}: {rule}");
        (message, format!("Bring {companions} up to date"), Confidence::Certain)
    };
    let key = format!("{KEY}{} {}", Digest::of(rule.as_bytes()).short(), first.commit.id);
    let evidence =
        changes.iter().map(|it| Evidence::commit(it.commit.id.clone(), it.commit.subject()));
    let authors: BTreeSet<_> = changes.iter().map(|it| it.commit.author_email.clone()).collect();
    let memo = Memo {
        before: first.parent.clone(),
        changed: changed.into_iter().take(100).collect(),
        changes_with: changes_with.clone(),
    };
    Some(Observation {
        next_step: Some(next_step),
        severity: Severity::High,
        confidence,
        urgency: Urgency::Days,
        memo: vec![serde_json::to_string(&memo).ok()?],
        concerns: Concerns {
            authors: authors.into_iter().collect(),
            paths: memo.changed,
            ..Concerns::default()
        },
        ..Observation::new(Signal::BrokenAssumption, key, message, evidence).ok()?
    })
}

/// Until the change is undone, or a companion follows.
pub(super) fn still_holds(
    repo: &Repo,
    head: &CommitId,
    observation: &Observation,
) -> Result<bool, ReadError> {
    let memo = observation.memo.first().and_then(|memo| serde_json::from_str(memo).ok());
    let Some(Memo { before, changed, changes_with }) = memo else { return Ok(true) };
    if before == *head || repo.resolve_quickly(before.as_str())?.is_none() {
        return Ok(false);
    }
    let files = repo.touched_files(&[(&before, head)])?.concat();
    let paths = || files.iter().flat_map(|file| file.paths());
    Ok(paths().any(|path| changed.contains(path)) && !paths().any(|it| changes_with.matches(it)))
}
