//! Whether somebody asked for what changed in a lockfile. Reviewers see a manifest, whereas nobody
//! reads a lockfile.

use driveby_core::{Entry, FileMode, ReadError, RepoPath, Tree};
use driveby_git::Repo;

use super::hosts;
use super::shift::{Kind, Shift, is_kept};
use crate::lockfile::{Format, Package, Source};
use crate::signals::landing::was_pushed_directly;
use crate::signals::role::is_one_of;
use crate::signals::{Change, text};

const MANIFESTS: &str = "Cargo.toml package.json pyproject.toml Pipfile";
/// What the address of a registry has, and that of a page has not.
const INDEX_WORDS: [&str; 4] = ["/simple", "/packages", "/_packaging", "/npm"];

pub(super) fn explains(
    repo: &Repo,
    change: &Change,
    shift: &Shift,
    package: &Package,
    [old, now]: [&[Package]; 2],
) -> Result<bool, ReadError> {
    let source = shift.source_of(package);
    if comes_with_a_choice(repo, change, shift.kind, source) && !replaces_one(package, old, now) {
        return Ok(true);
    }
    match shift.kind {
        Kind::Source => is_asked_for(repo, change, &shift.path, source),
        Kind::Checksum => is_aliased(repo, change, package),
        Kind::InstallScript | Kind::Licence => Ok(false),
    }
}

/// Whoever changes a manifest chooses what comes with it. Only another registry or an archive is
/// more than they asked for.
fn comes_with_a_choice(repo: &Repo, change: &Change, kind: Kind, source: &Source) -> bool {
    (kind == Kind::InstallScript || matches!(source, Source::Git(_)))
        && (changed_manifests(change).next().is_some() || moves_a_submodule(repo, change))
}

/// It has manifests of its own.
fn moves_a_submodule(repo: &Repo, change: &Change) -> bool {
    let tree = repo.tree(&change.commit.id);
    let mut changed = change.files.iter().filter_map(|file| file.after.as_ref());
    changed.any(|it| matches!(tree.entry(it), Ok(Some(Entry::File(FileMode::Submodule)))))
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

/// Whether a manifest beside the lockfile, or one that the commit changed, names the source.
fn is_asked_for(
    repo: &Repo,
    change: &Change,
    lockfile: &RepoPath,
    source: &Source,
) -> Result<bool, ReadError> {
    let (Source::Git(place) | Source::Archive(place) | Source::Registry(place)) = source else {
        return Ok(false);
    };
    let is_a_registry = matches!(source, Source::Registry(_));
    let is_reviewed = !was_pushed_directly(&change.commit.parents, &change.commit.message);
    let tree = repo.tree(&change.commit.id);
    let changed: Vec<_> = changed_manifests(change).collect();
    let changes_a_crate = || {
        changed.iter().any(|it| it.file_name() == "Cargo.toml") || moves_a_submodule(repo, change)
    };
    match Format::of(lockfile) {
        // A requirements file is its own manifest. An index bears on every package, so it takes a review.
        Some(Format::Requirements) if !is_a_registry || is_reviewed => return Ok(true),
        // Cargo takes a source only from some crate's manifest, whatever the lockfile says.
        Some(Format::Cargo) if changes_a_crate() => return Ok(true),
        _ => {}
    }
    let beside =
        MANIFESTS.split(' ').filter_map(|it| RepoPath::resolve(lockfile.parent().as_ref(), it));
    let beside = Vec::from_iter(beside);
    // It changes with every release, so it excuses only what it names.
    let setups = change.files.iter().filter_map(|it| it.after.as_ref());
    let setups = setups.filter(|it| it.file_name() == "setup.py");
    let manifests = Vec::from_iter(beside.iter().chain(changed.iter().copied()).chain(setups));
    let manifests = text::Source::read_all(&tree, &manifests)?;
    let place = place.to_lowercase();
    // npm lets `owner/name` stand for a repository. Only with the manifest can its host change.
    let short = place.split_once('/').map(|(_host, path)| path).filter(|_| !is_a_registry);
    Ok(manifests.iter().any(|manifest| {
        let text = manifest.text.to_lowercase();
        // `//git.example` does not name `git.ex`.
        let goes_on = |rest: &str| rest.starts_with(|c| text::is_word_char(c) || c == '-');
        // A homepage on a forge does not ask for its registries.
        let may_be_it = |rest: &str| {
            let path = rest.split(['"', '\'', ' ', '\n']).next().unwrap_or_default();
            !hosts::is_shared(source) || INDEX_WORDS.iter().any(|it| path.contains(it))
        };
        text.split(&format!("//{place}")).skip(1).any(|rest| !goes_on(rest) && may_be_it(rest))
            || short.is_some_and(|it| changed.contains(&&manifest.path) && text.contains(it))
    }))
}
