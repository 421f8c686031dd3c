//! `dependency-posture`: a lockfile changes what is trusted, and not just which version is used.

mod shift;

use std::collections::{BTreeMap, BTreeSet};

use driveby_core::insight::{
    Concerns, Confidence, Evidence, Observation, Severity, Signal, Urgency,
};
use driveby_core::{CommitId, Entry, FileMode, ReadError, RepoPath, Tree};
use driveby_gate::files::{Origin, origin};
use driveby_git::Repo;

use super::role::is_one_of;
use super::wording::list;
use super::{Change, NewCommits, text};
use crate::lockfile::{Format, Package, Source};
use shift::{Kind, Shift, is_kept, shifts, state};

const MAX_LOCKFILE_BYTES: usize = 32 << 20;
const LOOK_BACK: usize = 20;
const MANIFESTS: &str = "Cargo.toml package.json pyproject.toml Pipfile";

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
                at_head.insert(path, packages(new.repo, &new.head, path)?.unwrap_or_default());
            }
            for mut shift in shifts {
                if let Some(package) = at_head.get(path).and_then(|all| shift.find_in(all)) {
                    if comes_with_a_choice(change, shift.kind, package)
                        && !replaces_one(package, &old, &now)
                        || shift.kind == Kind::Source
                            && is_asked_for(new.repo, change, path, package)?
                        || shift.kind == Kind::Checksum && is_aliased(new.repo, change, package)?
                    {
                        shift.severity = shift.severity.min(Severity::Medium);
                    }
                    let text = format!("{} {}", package.name, package.version);
                    let line = Evidence::line(path.clone(), package.line, &text);
                    let is_grave = shift.severity >= Severity::High;
                    groups.entry((shift.kind, is_grave)).or_default().push((shift, line));
                }
            }
        }
        observations.extend(groups.values().filter_map(|group| observation(change, group)));
    }
    Ok(observations)
}

pub(super) fn still_holds(
    repo: &Repo,
    head: &CommitId,
    observation: &Observation,
) -> Result<bool, ReadError> {
    let shifts = observation.memo.iter().filter_map(|memo| serde_json::from_str(memo).ok());
    let shifts: Vec<Shift> = shifts.collect();
    for path in shifts.iter().map(|shift| &shift.path).collect::<BTreeSet<_>>() {
        // A lockfile that cannot be read tells nothing.
        let Some(all) = packages(repo, head, path)? else { return Ok(true) };
        if shifts.iter().any(|shift| shift.path == *path && shift.find_in(&all).is_some()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whoever changes a manifest chooses what comes with it. Only another registry or an archive is
/// more than they asked for.
fn comes_with_a_choice(change: &Change, kind: Kind, package: &Package) -> bool {
    (kind == Kind::InstallScript || matches!(package.source, Source::Git(_)))
        && changed_manifests(change).next().is_some()
}

fn changed_manifests(change: &Change) -> impl Iterator<Item = &RepoPath> {
    let changed = change.files.iter().filter_map(|file| file.after.as_ref());
    changed.filter(|it| is_one_of(it.file_name(), MANIFESTS))
}

/// Whether the commit has a manifest put another package in its place, such as a fork.
fn is_aliased(repo: &Repo, change: &Change, package: &Package) -> Result<bool, ReadError> {
    let (changed, alias) =
        (Vec::from_iter(changed_manifests(change)), format!("{}\":\"npm:", package.name));
    let has_it = |commit| -> Result<bool, ReadError> {
        let manifests = text::Source::read_all(&repo.tree(commit), &changed)?;
        Ok(manifests.iter().any(|it| {
            let text = it.text.replace(' ', "");
            text.match_indices(&alias).any(|(at, _)| {
                let target = text[at + alias.len()..].strip_prefix(&package.name);
                // An alias to itself explains no other checksum.
                text[..at].ends_with(['"', '/'])
                    && !target.is_some_and(|rest| rest.starts_with(['@', '"']))
            })
        }))
    };
    Ok(has_it(&change.commit.id)? && !has_it(&change.parent)?)
}

/// Whether a package of its name has made way for it.
fn replaces_one(package: &Package, old: &[Package], now: &[Package]) -> bool {
    old.iter().any(|it| it.name == package.name && !is_kept(it, now))
}

/// Whether a manifest beside the lockfile, or one that the commit changed, names the source. Its
/// reviewers saw that, whereas nobody reads a lockfile.
fn is_asked_for(
    repo: &Repo,
    change: &Change,
    lockfile: &RepoPath,
    package: &Package,
) -> Result<bool, ReadError> {
    let (Source::Git(place) | Source::Archive(place) | Source::Registry(place)) = &package.source
    else {
        return Ok(false);
    };
    let is_a_registry = matches!(package.source, Source::Registry(_));
    let tree = repo.tree(&change.commit.id);
    let mut changed = change.files.iter().filter_map(|file| file.after.as_ref());
    let holds_a_manifest = |path: &RepoPath| {
        path.file_name() == "Cargo.toml"
            || matches!(tree.entry(path), Ok(Some(Entry::File(FileMode::Submodule))))
    };
    match Format::of(lockfile) {
        // A requirements file is its own manifest.
        Some(Format::Requirements) => return Ok(!is_a_registry),
        // Cargo takes a source only from some crate's manifest, whatever the lockfile says.
        Some(Format::Cargo) if changed.any(holds_a_manifest) => return Ok(true),
        _ => {}
    }
    let changed: Vec<_> = changed_manifests(change).collect();
    let beside =
        MANIFESTS.split(' ').filter_map(|it| RepoPath::resolve(lockfile.parent().as_ref(), it));
    let beside: Vec<_> = beside.collect();
    let manifests = text::Source::read_all(
        &tree,
        &Vec::from_iter(beside.iter().chain(changed.iter().copied())),
    )?;
    let place = place.to_lowercase();
    // npm lets `owner/name` stand for a repository. Only with the manifest can its host change.
    let short = place.split_once('/').map(|(_host, path)| path).filter(|_| !is_a_registry);
    Ok(manifests.iter().any(|manifest| {
        let text = manifest.text.to_lowercase();
        // `//git.example` does not name `git.ex`.
        let goes_on = |rest: &str| rest.starts_with(|c| text::is_word_char(c) || c == '-');
        text.split(&format!("//{place}")).skip(1).any(|rest| !goes_on(rest))
            || short.is_some_and(|it| changed.contains(&&manifest.path) && text.contains(it))
    }))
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
    let Some(file) = repo.tree(commit).read(path)? else { return Ok(Some(Vec::new())) };
    let format = Format::of(path).filter(|_| file.bytes.len() <= MAX_LOCKFILE_BYTES);
    Ok(format.and_then(|format| format.read(&file.bytes).ok()))
}

fn observation(change: &Change, group: &[(Shift, Evidence)]) -> Option<Observation> {
    let (first, commit) = (&group.first()?.0, &change.commit);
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
    let evidence = lines.chain([Evidence::commit(commit.id.clone(), commit.subject())]);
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
            authors: vec![commit.author_email.clone()],
            dependencies: names.into_iter().take(50).collect(),
            ..Concerns::default()
        },
        ..Observation::new(Signal::DependencyPosture, key, message, evidence).ok()?
    })
}
