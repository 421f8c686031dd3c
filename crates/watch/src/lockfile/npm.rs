//! `package-lock.json` and `npm-shrinkwrap.json`, in all three versions.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{Checksum, Ecosystem, InvalidLockfile, KeyLines, Package, Source, split_at_sign};

#[derive(Deserialize)]
struct Lockfile {
    packages: Option<BTreeMap<String, Entry>>,
    #[serde(default)]
    dependencies: BTreeMap<String, Nested>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: Option<String>,
    #[serde(default)]
    version: String,
    /// `false` for a bundled package in some old files.
    #[serde(default)]
    resolved: Value,
    #[serde(default)]
    integrity: String,
    #[serde(default)]
    has_install_script: bool,
    #[serde(default)]
    optional: bool,
    #[serde(default)]
    dev: bool,
    #[serde(default)]
    dev_optional: bool,
    #[serde(default)]
    license: Value,
}

/// The first version's shape.
#[derive(Deserialize)]
struct Nested {
    #[serde(flatten)]
    entry: Entry,
    #[serde(default)]
    dependencies: BTreeMap<String, Nested>,
}

pub(super) fn read(text: &str) -> Result<Vec<Package>, InvalidLockfile> {
    let lockfile: Lockfile = serde_json::from_str(text).map_err(InvalidLockfile::because)?;
    let mut lines = KeyLines::of(text);
    let Some(entries) = lockfile.packages else {
        let mut packages = Vec::new();
        flatten(&lockfile.dependencies, &mut lines, &mut packages);
        return Ok(packages);
    };
    let installed = entries.iter().filter_map(|(key, entry)| {
        let (_, folder) = key.rsplit_once("node_modules/")?;
        let package = package(entry.name.as_deref().unwrap_or(folder), entry, lines.take(key));
        let has_install_script = Some(entry.has_install_script);
        let is_auxiliary = entry.optional || entry.dev || entry.dev_optional;
        Some(Package { has_install_script, is_auxiliary, ..package })
    });
    Ok(installed.collect())
}

fn flatten(level: &BTreeMap<String, Nested>, lines: &mut KeyLines<'_>, into: &mut Vec<Package>) {
    for (name, Nested { entry, dependencies }) in level {
        into.push(package(name, entry, lines.take(name)));
        flatten(dependencies, lines, into);
    }
}

fn package(name: &str, entry: &Entry, line: u32) -> Package {
    let alias = entry.version.strip_prefix("npm:").and_then(split_at_sign);
    let (name, version) = alias.unwrap_or((name, &entry.version));
    // The first version writes a URL or a path in place of a version.
    let (version, place) =
        if version.contains(':') { ("", Some(version)) } else { (version, None) };
    let resolved = entry.resolved.as_str().filter(|url| !url.is_empty()).or(place);
    let licence = entry.license.as_str().or(entry.license["type"].as_str());
    Package {
        source: resolved.map_or(Source::Default, Source::of_npm),
        checksums: Checksum::of_integrity(&entry.integrity),
        licence: licence.map(Into::into),
        ..Package::new(Ecosystem::Npm, name, version, line)
    }
}
