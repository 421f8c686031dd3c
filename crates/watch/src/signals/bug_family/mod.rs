//! `bug-family`: a fix changed code that still stands elsewhere.

mod copies;
mod fix;
mod guard;
mod kinship;
mod lines;
mod nature;
mod passage;
mod pattern;
mod tokens;
mod weight;

use driveby_core::insight::{
    Concerns, Confidence, Evidence, Grounds, Observation, Severity, Signal, Urgency,
};
use driveby_core::{CommitId, ReadError};
use driveby_git::{AuthoredCommit, GitTree, Repo};
use serde::{Deserialize, Serialize};

use super::role::{Role, is_shelved};
use super::text::Source;
use super::wording::list;
use super::{NewCommits, OpenBranches, trail};
use fix::Fix;

/// What has stood for longer beside its fix, as on the way to a release, can stand some days more.
const FRESH_SECONDS: i64 = 14 * 24 * 3600;
const ON_PURPOSE: [&str; 8] = [
    "intentional",
    "deliberate",
    "on purpose",
    "safe because",
    "safe here",
    "nosec",
    "noqa",
    "trusted",
];

/// The places that may have the bug which one commit fixed.
struct Family {
    key: String,
    /// What comes before "still stands".
    story: String,
    confidence: Confidence,
    lines: Vec<Evidence>,
    diff: Evidence,
    memo: Memo,
}

impl Family {
    fn is_kept_in_step(
        &self,
        repo: &Repo,
        commit: &AuthoredCommit,
        fix: &Fix,
        sources: &[Source],
    ) -> bool {
        let is_cited = |it: &&Source| self.lines.iter().any(|line| line.path() == Some(&it.path));
        let others = Vec::from_iter(sources.iter().filter(is_cited));
        match self.diff.path().and_then(|fixed| fix.original(fixed)) {
            // A partial clone may lack the past, which then tells nothing against it.
            Some(fixed) => kinship::is_wanted_in_any(repo, commit, fixed, &others).unwrap_or(true),
            // The fix renamed it.
            None => false,
        }
    }

    /// Its memo would be stored, and is of no use once redacted.
    fn holds_a_secret(&self) -> bool {
        let has_one = |text: &str| driveby_spool::redact(text) != text;
        let is_in_the_line = match (&self.memo, &self.diff) {
            (Memo::Lines(_), Evidence::Diff { diff, .. }) => has_one(diff),
            _ => false,
        };
        is_in_the_line || serde_json::to_string(&self.memo).is_ok_and(|memo| has_one(&memo))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Memo {
    Lines(lines::Memo),
    Copies(copies::Memo),
}

impl Memo {
    fn needle(&self) -> Option<&str> {
        match self {
            Self::Lines(memo) => memo.pattern.needle(),
            Self::Copies(memo) => memo.passage.needle(),
        }
    }

    fn suspects_in(&self, sources: &[Source]) -> Vec<Evidence> {
        match self {
            Self::Lines(memo) => memo.suspects_in(sources),
            Self::Copies(memo) => memo.suspects_in(sources),
        }
    }
}

pub(super) fn observe(new: &NewCommits<'_>) -> Result<Vec<Observation>, ReadError> {
    let head = new.repo.tree(&new.head);
    let mut observations: Vec<Observation> = Vec::new();
    let landed = new.changes.last().map_or(0, |newest| newest.commit.committed.0);
    for change in &new.changes {
        let (commit, Some(fix)) = (&change.commit, fix::read(new.repo, change)?) else { continue };
        let needles = fix.edits.iter().filter_map(|edit| edit.pattern.needle());
        let mut sources = candidates(new.repo, &head, needles.chain(copies::needles(&fix)))?;
        sources.retain(|source| !fix.is_bundled_in(source));
        let families =
            [copies::family(commit, &fix, &sources), lines::family(commit, &fix, &sources)];
        let families = families.into_iter().flatten().filter(|family| !family.holds_a_secret());
        let best = families.max_by_key(|family| family.confidence);
        let best = best.filter(|best| observations.iter().all(|it| it.key != best.key));
        let is_fresh = landed.saturating_sub(commit.committed.0) <= FRESH_SECONDS;
        if let Some(family) = best {
            let is_pressing = family.confidence >= Confidence::Likely
                && is_fresh
                && fix.stands_in(&head)?
                && family.is_kept_in_step(new.repo, commit, &fix, &sources);
            observations.extend(observation(commit, family, is_pressing));
        }
    }
    Ok(observations)
}

/// What was added to the message is kept as a second memo, so that it can be taken back.
pub(super) fn defer_if_in_hand(
    open: &OpenBranches<'_>,
    all: &mut [Observation],
) -> Result<(), ReadError> {
    for seen in all.iter_mut().filter(|it| may_be_in_hand(it)) {
        for remark in seen.memo.split_off(1) {
            seen.message = seen.message.trim_end_matches(&remark).into();
            seen.urgency = Urgency::Days;
        }
        let places = seen.evidence.iter().filter(|it| matches!(it, Evidence::Line { .. }));
        let places: Vec<_> = places.filter_map(Evidence::path).cloned().collect();
        let Some(memo) = remembered(seen) else { continue };
        for branch in open.branches.iter().filter(|it| it.is_active(open.now)) {
            let changed = &branch.work.files.changed;
            // A branch from before the fix has the fixed line's bug too, which is none of its doing.
            let stands_at = |commit| -> Result<bool, ReadError> {
                let lines = places_at(open.repo, commit, &memo, seen)?;
                Ok(lines.iter().filter_map(Evidence::path).any(|path| changed.contains(path)))
            };
            if places.iter().all(|path| changed.contains(path))
                && stands_at(&branch.work.fork)?
                && !stands_at(&branch.head)?
            {
                let remark = format!("; {} changes that", branch.title());
                seen.message += &remark;
                seen.memo.push(remark);
                seen.urgency = Urgency::Weeks;
                break;
            }
        }
    }
    Ok(())
}

/// Whether [`OpenBranches::defer_what_they_mend`] may change it.
pub fn may_be_in_hand(seen: &Observation) -> bool {
    seen.signal == Signal::BugFamily
        && !seen.memo.is_empty()
        && (seen.urgency >= Urgency::Days || seen.memo.len() > 1)
}

fn remembered(seen: &Observation) -> Option<Memo> {
    serde_json::from_str(seen.memo.first()?).ok()
}

/// A file that lacks it has no bearing on the family.
pub(super) fn needle(seen: &Observation) -> Option<String> {
    remembered(seen)?.needle().map(Into::into)
}

pub(super) fn remainder(
    repo: &Repo,
    head: &CommitId,
    seen: Observation,
) -> Result<Option<Observation>, ReadError> {
    let Some(memo) = remembered(&seen) else { return Ok(Some(seen)) };
    let lines = places_at(repo, head, &memo, &seen)?;
    // What the clone no longer has tells nothing of the fix.
    if lines.is_empty() || is_taken_back(repo, head, &memo, &seen).unwrap_or(false) {
        return Ok(None);
    }
    let (cited, others): (Vec<_>, Vec<_>) =
        seen.evidence.iter().partition(|it| matches!(it, Evidence::Line { .. }));
    let (was, is) = (list(cited), list(&lines));
    let reworded = |text: &str| match text.rsplit_once(&was) {
        Some((before, after)) => format!("{before}{is}{after}"),
        None => text.into(),
    };
    let (message, next_step) = (reworded(&seen.message), seen.next_step.as_deref().map(reworded));
    let evidence = Grounds::new(lines.into_iter().chain(others.into_iter().cloned())).ok();
    Ok(evidence.map(|evidence| Observation { message, next_step, evidence, ..seen }))
}

/// Where the lines that it cites stand in that commit.
fn places_at(
    repo: &Repo,
    commit: &CommitId,
    memo: &Memo,
    seen: &Observation,
) -> Result<Vec<Evidence>, ReadError> {
    let sources = candidates(repo, &repo.tree(commit), memo.needle())?;
    let mut suspects = memo.suspects_in(&sources);
    if let Memo::Lines(_) = memo {
        suspects.retain(|it| seen.evidence.iter().any(|cited| lines::are_alike(cited, it)));
    }
    Ok(trail::follow(repo, seen, suspects))
}

/// Whether the fixed file has lost what the fix wrote, and has the old code again.
fn is_taken_back(
    repo: &Repo,
    head: &CommitId,
    memo: &Memo,
    seen: &Observation,
) -> Result<bool, ReadError> {
    let [.., Evidence::Commit { commit, .. }, Evidence::Diff { path, diff }] = &seen.evidence[..]
    else {
        return Ok(false);
    };
    let Some(now) = Source::read(&repo.tree(head), path)? else { return Ok(false) };
    if diff.lines().filter_map(|it| it.strip_prefix('+')).any(|it| !now.has_line(it.trim())) {
        let fixed = Vec::from_iter(Source::read(&repo.tree(commit), path)?);
        return Ok(memo.suspects_in(&[now]).len() > memo.suspects_in(&fixed).len());
    }
    Ok(false)
}

fn candidates<'a>(
    repo: &Repo,
    head: &GitTree,
    needles: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<Source>, ReadError> {
    let paths = repo.files_holding(head.commit(), &Vec::from_iter(needles))?;
    let paths: Vec<_> =
        paths.iter().filter(|it| fix::is_fixable(Role::of(it)) && !is_shelved(it)).collect();
    Source::read_all(head, &paths)
}

/// Whether the line with this index is code of the product that nobody has vouched for.
fn is_suspect(source: &Source, lines: &[&str], index: usize) -> bool {
    let start = source.offset_of(index);
    !is_excused(lines, index) && !source.is_in_test_module(start) && !source.is_comment(start)
}

/// Whether a remark on the line, or just above it, says that it is meant as it is.
fn is_excused(lines: &[&str], index: usize) -> bool {
    let remarks = lines[index.saturating_sub(2)..=index].join(" ").to_lowercase();
    let mut found = ON_PURPOSE.iter().flat_map(|phrase| remarks.match_indices(phrase));
    found.any(|(at, _)| remarks[..at].ends_with([' ', '#', '/']))
}

fn observation(commit: &AuthoredCommit, family: Family, is_pressing: bool) -> Option<Observation> {
    let Family { key, story, confidence, lines, diff, memo } = family;
    let (short, places) = (commit.id.short(), list(&lines));
    let message = format!("{story} still stands at {places}");
    let evidence =
        lines.into_iter().chain([Evidence::commit(commit.id.clone(), commit.subject()), diff]);
    Some(Observation {
        next_step: Some(format!("See whether the fix of {short} is needed at {places}")),
        severity: if weight::is_grave(&commit.message) { Severity::High } else { Severity::Medium },
        confidence,
        urgency: if is_pressing { Urgency::Days } else { Urgency::Weeks },
        memo: vec![serde_json::to_string(&memo).ok()?],
        concerns: Concerns { authors: vec![commit.author_email.clone()], ..Concerns::default() },
        ..Observation::new(Signal::BugFamily, key, message, evidence).ok()?
    })
}
