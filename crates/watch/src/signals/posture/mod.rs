//! `dependency-posture`: a lockfile changes what is trusted, and not just which version is used.

mod hosts;
mod intent;
mod shift;

use std::collections::{BTreeMap, BTreeSet};

use driveby_core::insight::{
    Concerns, Confidence, Evidence, Observation, Severity, Signal, Urgency,
};
use driveby_core::{CommitId, ReadError, RepoPath, Tree};
use driveby_gate::files::{Origin, origin};
use driveby_git::Repo;

use super::wording::list;
use super::{Change, NewCommits};
use crate::lockfile::{Format, Package};
use shift::{Kind, Shift, shifts, state};

const MAX_LOCKFILE_BYTES: usize = 32 << 20;
const LOOK_BACK: usize = 20;

pub(super) fn observe(new: &NewCommits<'_>) -> Result<Vec<Observation>, ReadError> {
    let mut observations = Vec::new();
    let mut at_head = BTreeMap::new();
    for change in new.mainline() {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for file in &change.files {
            // A first lockfile changes nothing; it only writes down what was so.
            let (Some(before), Some(path)) = (&file.before, &file.after) else { continue };
            if Format::of(path).is_none()
                || matches!(origin(path), Origin::Vendored | Origin::Fixture)
            {
                continue;
            }
            let old = packages(new.repo, &change.parent, before)?;
            let now = packages(new.repo, &change.commit.id, path)?;
            let Some((old, now)) = old.zip(now) else { continue };
            let mut shifts = shifts(path, &old, &now);
            if shifts.iter().any(|shift| shift.severity >= Severity::High) {
                let earlier = recent_versions(new.repo, change, path)?;
                let may_return =
                    |it: &Shift| matches!(it.kind, Kind::Checksum | Kind::InstallScript);
                shifts.retain(|it| !(may_return(it) && is_restored(it, &now, &earlier)));
            }
            if !shifts.is_empty() && !at_head.contains_key(path) {
                at_head.insert(path, packages(new.repo, &new.head, path)?);
            }
            // One that cannot be read has undone nothing.
            let latest = at_head.get(path).and_then(Option::as_ref).unwrap_or(&now);
            for mut shift in shifts {
                if let Some(package) = shift.find_in(latest) {
                    if intent::explains(new.repo, change, &shift, package, [&old, &now])? {
                        shift.severity = shift.severity.min(Severity::Medium);
                    }
                    let line = cited(path, package);
                    let is_grave = shift.severity >= Severity::High;
                    groups.entry((shift.kind, is_grave)).or_default().push((shift, line));
                }
            }
        }
        let (commit, author) = (&change.commit, [change.commit.author_email.clone()]);
        let cause = (&commit.id, commit.subject());
        observations.extend(groups.values().filter_map(|it| observation(cause, &author, it)));
    }
    Ok(observations)
}

pub(super) fn remainder(
    repo: &Repo,
    head: &CommitId,
    seen: Observation,
) -> Result<Option<Observation>, ReadError> {
    let (mut at_head, mut left) = (BTreeMap::new(), Vec::new());
    for shift in seen.memo.iter().filter_map(|memo| serde_json::from_str::<Shift>(memo).ok()) {
        if !at_head.contains_key(&shift.path) {
            // A lockfile that cannot be read tells nothing.
            let Some(all) = packages(repo, head, &shift.path)? else { return Ok(Some(seen)) };
            at_head.insert(shift.path.clone(), all);
        }
        let line = shift.find_in(&at_head[&shift.path]).map(|it| cited(&shift.path, it));
        left.extend(line.map(|line| (shift, line)));
    }
    let cause = seen.evidence.iter().find_map(Evidence::commit_and_subject);
    let Some(now) = cause.and_then(|cause| observation(cause, &seen.concerns.authors, &left))
    else {
        return Ok(None);
    };
    Ok(Some(Observation { key: seen.key, memo: seen.memo, ..now }))
}

fn cited(lockfile: &RepoPath, package: &Package) -> Evidence {
    Evidence::line(lockfile.clone(), package.line, &format!("{} {}", package.name, package.version))
}

/// Whether it only goes back to how things were: to the first checksum that recent history has for
/// this version, or to a script that was already trusted.
fn is_restored(shift: &Shift, now: &[Package], earlier: &[Vec<Package>]) -> bool {
    let Some(package) = shift.find_in(now) else { return false };
    let is_same = |it: &&Package| it.name == package.name && it.version == package.version;
    let states = earlier.iter().map(|all| all.iter().find(is_same).map(|it| state(shift.kind, it)));
    match shift.kind {
        Kind::Checksum => states.map_while(|it| it).last().as_ref() == Some(&shift.state),
        _ => states.flatten().any(|it| it == shift.state),
    }
}

/// The lockfile's versions in the commits before `change`, newest first.
fn recent_versions(
    repo: &Repo,
    change: &Change,
    path: &RepoPath,
) -> Result<Vec<Vec<Package>>, ReadError> {
    let (mut versions, mut object) = (Vec::new(), None);
    for commit in repo.first_parents(&change.parent, LOOK_BACK)? {
        let older = repo.tree(&commit).object_name(path)?;
        if older != object {
            versions.push(packages(repo, &commit, path)?.unwrap_or_default());
            object = older;
        }
    }
    Ok(versions)
}

/// Empty if there is no such file, and `None` if it is not a lockfile that can be read.
fn packages(
    repo: &Repo,
    commit: &CommitId,
    path: &RepoPath,
) -> Result<Option<Vec<Package>>, ReadError> {
    let tree = repo.tree(commit);
    let file = match tree.read(path) {
        Err(_) if tree.lacks_contents(path)? => return Ok(None),
        read => read?,
    };
    let Some(file) = file else { return Ok(Some(Vec::new())) };
    let format = Format::of(path).filter(|_| file.bytes.len() <= MAX_LOCKFILE_BYTES);
    Ok(format.and_then(|format| format.read(&file.bytes).ok()))
}

fn observation(
    (commit, subject): (&CommitId, &str),
    authors: &[String],
    group: &[(Shift, Evidence)],
) -> Option<Observation> {
    let first = &group.first()?.0;
    let names: BTreeSet<_> = group.iter().map(|(shift, _)| shift.name.clone()).collect();
    let mut message = format!("In {}, {} {}", first.path, first.name, first.story);
    if names.len() > 1 {
        message += &format!("; see also {}", list(names.iter().filter(|it| **it != first.name)));
    }
    let next_step = match first.kind {
        Kind::Checksum => {
            "Install nothing until you have compared the checksum with the registry's"
        }
        Kind::Source => "Confirm that this source is meant, and who controls it",
        Kind::InstallScript => {
            "Read the script before the next install, or install without scripts"
        }
        Kind::Licence => "Check that you can use it under the new licence, or keep the old version",
    };
    let lines = group.iter().take(15).map(|(_, line)| line.clone());
    let evidence = lines.chain([Evidence::commit(commit.clone(), subject)]);
    let key = format!("{:?} {} {}", first.kind, first.name, first.state);
    let severity = group.iter().map(|(shift, _)| shift.severity).max()?;
    Some(Observation {
        next_step: Some(next_step.into()),
        severity,
        confidence: Confidence::Certain,
        urgency: match severity {
            Severity::Critical => Urgency::Now,
            Severity::High => Urgency::Days,
            _ => Urgency::Weeks,
        },
        memo: group.iter().take(50).filter_map(|(it, _)| serde_json::to_string(it).ok()).collect(),
        concerns: Concerns {
            authors: authors.into(),
            dependencies: names.into_iter().take(50).collect(),
            ..Concerns::default()
        },
        ..Observation::new(Signal::DependencyPosture, key, message, evidence).ok()?
    })
}
