//! The differences between two versions of a lockfile that are a matter of trust.

use std::collections::{BTreeMap, BTreeSet};

use driveby_core::insight::Severity;
use driveby_core::{Digest, RepoPath};
use serde::{Deserialize, Serialize};

use super::hosts;
use crate::lockfile::{Checksum, Ecosystem, Format, Package, Source};
use crate::signals::role::is_one_of;

/// Licences that ask for no more than credit, by the start of their identifiers.
const PERMISSIVE: &str = "mit isc bsd 0bsd apache blueoak unlicense cc0 zlib wtfpl python bsl-1.0";

/// Widely used, and known to fetch or build a binary. Lockfiles lose and regain the record of that.
const ALWAYS_SCRIPTED: &str = "fsevents esbuild sharp canvas bcrypt sqlite3 better-sqlite3 core-js \
    core-js-pure protobufjs puppeteer cypress onnxruntime-node @swc/core @parcel/watcher \
    @tailwindcss/oxide";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Kind {
    Checksum,
    Source,
    InstallScript,
    Licence,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Shift {
    pub kind: Kind,
    pub severity: Severity,
    pub path: RepoPath,
    pub name: String,
    /// What [`state`] says of the package since.
    pub state: String,
    /// What follows the package's name in a sentence.
    pub story: String,
}

impl Shift {
    pub(super) fn find_in<'a>(&self, packages: &'a [Package]) -> Option<&'a Package> {
        let is_it = |it: &&Package| it.name == self.name && state(self.kind, it) == self.state;
        let has_the_source = |it: &&Package| self.other_source_of(it).is_some();
        packages.iter().find(is_it).or_else(|| packages.iter().find(has_the_source))
    }

    /// The source that it is about, of those that the package has.
    pub(super) fn source_of<'a>(&self, package: &'a Package) -> &'a Source {
        self.other_source_of(package).unwrap_or(&package.source)
    }

    fn other_source_of<'a>(&self, package: &'a Package) -> Option<&'a Source> {
        let is_it = |it: &&Source| self.kind == Kind::Source && it.to_string() == self.state;
        package.other_sources.iter().find(is_it)
    }
}

pub(super) fn state(kind: Kind, package: &Package) -> String {
    match kind {
        Kind::Checksum => {
            let digests = package.checksums.iter().map(|checksum| checksum.digest.as_bytes());
            format!("{} {}", package.version, Digest::of_parts(digests).short())
        }
        Kind::Source => package.source.to_string(),
        Kind::InstallScript => (package.has_install_script == Some(true)).to_string(),
        Kind::Licence => package.licence.clone().unwrap_or_default(),
    }
}

pub(super) fn shifts(path: &RepoPath, old: &[Package], new: &[Package]) -> Vec<Shift> {
    let mut by_name: BTreeMap<&str, Vec<&Package>> = BTreeMap::new();
    for package in old {
        by_name.entry(&package.name).or_default().push(package);
    }
    let known_sources: BTreeSet<_> = old.iter().map(|package| &package.source).collect();
    let mut in_use = known_sources.clone();
    in_use.extend(old.iter().flat_map(|package| &package.other_sources));
    // A newer format may be the first to record scripts.
    let recorded_scripts = old.iter().all(|package| package.has_install_script.is_some());
    let mut shifts: Vec<Shift> = Vec::new();
    for package in new.iter().filter(|package| package.source != Source::Local) {
        let earlier = by_name.get(package.name.as_str()).map_or(&[][..], Vec::as_slice);
        let found = [
            (Kind::Checksum, other_checksum(package, earlier, new, &known_sources)),
            (Kind::Source, new_source(path, package, earlier, new, &in_use)),
            (Kind::InstallScript, new_script(package, earlier, new).filter(|_| recorded_scripts)),
            (Kind::Licence, other_licence(package, earlier)),
        ];
        for (kind, found) in found {
            let Some((severity, story)) = found else { continue };
            let (name, state) = (package.name.clone(), state(kind, package));
            // Each source of a package is judged by itself, so that a harmless one hides no other.
            let is_told = |it: &Shift| {
                it.kind == kind && it.name == name && (kind != Kind::Source || it.state == state)
            };
            if !shifts.iter().any(is_told) {
                shifts.push(Shift { kind, severity, path: path.clone(), name, state, story });
            }
        }
    }
    shifts.extend(new_other_sources(path, new, &in_use));
    shifts
}

/// One for each, under the first package that has it.
fn new_other_sources(path: &RepoPath, all: &[Package], known: &BTreeSet<&Source>) -> Vec<Shift> {
    let are_indexes = Format::of(path) == Some(Format::Requirements);
    // A new index is judged by itself, wherever it keeps its files.
    let is_accounted_for = |it: &Package| {
        let is_a_stranger =
            matches!(it.source, Source::Registry(_)) && !hosts::is_well_known(&it.source);
        is_a_stranger && !known.contains(&it.source) || hosts::is_from_a_maker(it)
    };
    let (mut told, mut shifts) = (known.clone(), Vec::new());
    for package in all.iter().filter(|it| are_indexes || !is_accounted_for(it)) {
        for source in package.other_sources.iter().filter(|it| told.insert(it)) {
            shifts.push(Shift {
                kind: Kind::Source,
                severity: severity_of_a_new(source),
                path: path.clone(),
                name: package.name.clone(),
                state: source.to_string(),
                story: match are_indexes {
                    true => looked_for_in(source),
                    false => format!("has a file from {source}, but names {}", package.source),
                },
            });
        }
    }
    shifts
}

fn severity_of_a_new(source: &Source) -> Severity {
    if hosts::is_well_known(source) { Severity::Medium } else { Severity::High }
}

fn looked_for_in(index: &Source) -> String {
    format!("is now looked for in {index}")
}

fn other_checksum(
    package: &Package,
    earlier: &[&Package],
    all: &[Package],
    known: &BTreeSet<&Source>,
) -> Option<(Severity, String)> {
    // An archive made from a git repository is not reproducible.
    if matches!(package.source, Source::Git(_)) || package.version.is_empty() {
        return None;
    }
    let same = earlier.iter().filter(|it| it.version == package.version);
    // A maker's Python index, or one that was trusted already, may have builds of its own. Another could
    // be a mirror that serves something else, and the public one could have a stranger's package.
    let is_a_makers = hosts::is_from_a_maker(package);
    let has_own_builds = package.ecosystem == Ecosystem::Python
        && matches!(package.source, Source::Registry(_))
        && (is_a_makers || known.contains(&package.source));
    // An archive from another address is another file, whatever version it claims.
    let same = same.filter(|it| match (&it.source, &package.source) {
        (Source::Git(_) | Source::Local, _) => false,
        (Source::Archive(_), _) | (_, Source::Archive(_)) => it.source == package.source,
        _ if it.source == package.source => !is_a_makers || it.index == package.index,
        _ => !has_own_builds && !is_kept(it, all),
    });
    let old: Vec<_> = same.flat_map(|it| &it.checksums).collect();
    let is_comparable = |a: &Checksum, b: &Checksum| a.algorithm == b.algorithm && a.file == b.file;
    let is_unknown = |new: &Checksum| {
        old.iter().any(|old| is_comparable(old, new))
            && old.iter().all(|it| it.digest != new.digest)
    };
    // Among checksums that name no file, one more is one more wheel, unless another made way.
    let is_replacement = |new: &Checksum| {
        let mut rivals = old.iter().filter(|old| is_comparable(old, new));
        rivals.any(|old| package.checksums.iter().all(|it| it.digest != old.digest))
    };
    let version = &package.version;
    if package.checksums.iter().any(|new| is_unknown(new) && is_replacement(new)) {
        let severity =
            if hosts::is_a_candidate(package) { Severity::Medium } else { Severity::Critical };
        return Some((severity, format!("has another checksum for the same version, {version}")));
    }
    // It cannot be compared with the old one. But a mirror or an older npm does this all the time.
    let is_weak = |it: &Checksum| ["sha1", "md5"].iter().any(|weak| it.algorithm.starts_with(weak));
    let is_weakened = !old.is_empty()
        && !old.iter().any(|it| is_weak(it))
        && !package.checksums.is_empty()
        && package.checksums.iter().all(is_weak);
    let story = format!("has only a weaker checksum for the same version, {version}");
    is_weakened.then_some((Severity::Medium, story))
}

fn new_source(
    path: &RepoPath,
    package: &Package,
    earlier: &[&Package],
    all: &[Package],
    known: &BTreeSet<&Source>,
) -> Option<(Severity, String)> {
    let source = &package.source;
    let is_same = |old: &Source| match (old, source) {
        (Source::Archive(old), Source::Archive(new)) => publisher(old) == publisher(new),
        _ => old == source,
    };
    if earlier.iter().any(|it| is_same(&it.source)) {
        return None;
    }
    let is_known = known.iter().any(|old| is_same(old));
    // Its extra index is asked for every package, and may well not have this one.
    let is_only_asked =
        Format::of(path) == Some(Format::Requirements) && matches!(source, Source::Registry(_));
    let severity = severity_of_a_new(source);
    match (earlier.first().map(|it| &it.source), source) {
        // A name that was private and is now public is how dependency confusion looks.
        (Some(old @ Source::Registry(_)), Source::Default) if is_known => {
            Some((Severity::Medium, format!("now comes from {source}, not from {old}")))
        }
        (_, Source::Default) => None,
        _ if is_only_asked => (!is_known).then(|| (severity, looked_for_in(source))),
        (Some(old), _) => {
            // Whoever installs through a mirror leaves its address on all that they touch.
            let is_a_known_mirror = is_known
                && !hosts::is_shared(source)
                && matches!((old, source), (Source::Default, Source::Registry(_)));
            let story = match earlier.iter().all(|it| is_kept(it, all)) {
                true => format!("has one more copy, which comes from {source}"),
                false => format!("now comes from {source}, not from {old}"),
            };
            Some((if is_a_known_mirror { Severity::Medium } else { severity }, story))
        }
        (None, _) => (!is_known).then(|| (severity, format!("is new, and comes from {source}"))),
    }
}

/// The directory of an archive, or on a forge the repository whose release it is.
fn publisher(address: &str) -> Option<&str> {
    // Anything but a tag and a file could lead elsewhere, as `../` does.
    let is_plain =
        |part: &str| part.starts_with(char::is_alphanumeric) && !part.contains(['\\', '?', '#']);
    let release = address.split_once("/releases/download/");
    let release =
        release.filter(|(_, rest)| rest.matches('/').count() == 1 && rest.split('/').all(is_plain));
    release.or(address.rsplit_once('/')).map(|it| it.0)
}

pub(super) fn is_kept(was: &Package, now: &[Package]) -> bool {
    now.iter()
        .any(|it| (&it.name, &it.version, &it.source) == (&was.name, &was.version, &was.source))
}

fn new_script(
    package: &Package,
    earlier: &[&Package],
    all: &[Package],
) -> Option<(Severity, String)> {
    let runs = |it: &Package| it.has_install_script == Some(true);
    if !runs(package) || earlier.iter().any(|it| runs(it)) {
        return None;
    }
    let story = match earlier {
        [] => "is new, and runs a script when it is installed",
        _ => "now runs a script when it is installed",
    };
    let maker =
        |name: &str| name.trim_start_matches('@').split(['/', '-']).next().map(str::to_owned);
    let is_its_binary = |it: &Package| {
        it.version == package.version
            && it.name.contains("linux-x64")
            && maker(&it.name) == maker(&package.name)
    };
    // With the same version only the record is new, and a new tool or optional part has a script
    // as a rule to fetch its binary. So has one that comes with a package for each platform.
    let is_routine = earlier.iter().any(|it| it.version == package.version)
        || earlier.is_empty() && package.is_auxiliary
        || all.iter().any(is_its_binary)
        || is_one_of(&package.name, ALWAYS_SCRIPTED);
    Some((if is_routine { Severity::Medium } else { Severity::High }, story.into()))
}

fn other_licence(package: &Package, earlier: &[&Package]) -> Option<(Severity, String)> {
    let terms = |licence: &str| -> BTreeSet<String> {
        let words = licence.split(['(', ')', ' ', '/']).filter(|word| !word.is_empty());
        words.map(str::to_lowercase).collect()
    };
    let new = package.licence.as_deref()?;
    let old: Vec<_> = earlier.iter().filter_map(|it| it.licence.as_deref()).collect();
    let was = old.first().filter(|_| old.iter().all(|old| terms(old) != terms(new)))?;
    let is_permissive = |term: &String| {
        term != "unlicensed" && PERMISSIVE.split(' ').any(|start| term.starts_with(start))
    };
    let terms = terms(new);
    let is_free = match terms.contains("and") {
        true => terms.iter().all(|term| is_permissive(term) || term == "and" || term == "or"),
        false => terms.iter().any(is_permissive),
    };
    let severity = match () {
        () if is_free => Severity::Low,
        // The product does not depend on it.
        () if package.is_auxiliary => Severity::Medium,
        () => Severity::High,
    };
    Some((severity, format!("changed its licence from {was} to {new}")))
}
