//! `poetry.lock`, `uv.lock`, `Pipfile.lock` and pinned requirements.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;

use super::{Checksum, Ecosystem, InvalidLockfile, KeyLines, Lines, Package, Source, line_number};

/// Poetry and uv share the outline, and differ in the names of fields.
#[derive(Deserialize)]
struct TomlLockfile {
    #[serde(default, alias = "distribution")]
    package: Vec<Entry>,
    #[serde(default)]
    metadata: Metadata,
}

/// Where older versions of Poetry kept the files.
#[derive(Default, Deserialize)]
struct Metadata {
    #[serde(default)]
    files: BTreeMap<String, Vec<File>>,
}

#[derive(Deserialize)]
struct Entry {
    name: Spanned<String>,
    #[serde(default)]
    version: String,
    source: Option<toml::Value>,
    #[serde(default, alias = "wheels")]
    files: Vec<File>,
    sdist: Option<File>,
}

#[derive(Deserialize)]
struct File {
    #[serde(alias = "url")]
    file: Option<String>,
    hash: Option<String>,
}

pub(super) fn read_toml(text: &str) -> Result<Vec<Package>, InvalidLockfile> {
    let lockfile: TomlLockfile = toml::from_str(text).map_err(InvalidLockfile::because)?;
    let lines = Lines::of(text);
    let packages = lockfile.package.iter().map(|Entry { name, version, source, files, sdist }| {
        let older = lockfile.metadata.files.get(name.get_ref()).into_iter().flatten();
        let checksums = files.iter().chain(sdist).chain(older).filter_map(|File { file, hash }| {
            let file = file.as_deref().and_then(|url| url.rsplit('/').next()).map(Into::into);
            Some(Checksum { file, ..Checksum::of_python(hash.as_deref()?)? })
        });
        // uv fetches each file from its own address, whichever index is named.
        let addresses = files.iter().chain(sdist).filter_map(|it| it.file.as_deref());
        let addresses = Vec::from_iter(addresses.filter(|it| it.contains('/')));
        let serves_all = |index: &&str| {
            addresses.iter().all(|file| owner(file).is_some_and(|it| Some(it) == owner(index)))
        };
        let index = source.as_ref().and_then(toml_index);
        let source = source.as_ref().map_or(Source::Default, toml_source);
        let hosts = addresses.iter().filter(|_| index.is_some()).map(|it| Source::of_file(it));
        Package {
            other_sources: hosts.filter(|it| it.is_elsewhere() && *it != source).collect(),
            source,
            index: index.filter(serves_all).map(Into::into),
            checksums: checksums.collect(),
            ..package(name.get_ref(), version, lines.at(name.span().start))
        }
    });
    Ok(packages.collect())
}

/// The `pytorch.org` of `https://download.pytorch.org/whl`, whose files may be on a sibling host.
fn owner(url: &str) -> Option<&str> {
    let host = url.strip_prefix("https://")?.split('/').next()?;
    let is_plain = host.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
    Some(host.split_once('.').filter(|_| is_plain)?.1)
}

fn toml_index(source: &toml::Value) -> Option<&str> {
    let field = |name: &str| source.get(name).and_then(toml::Value::as_str);
    field("registry").or(field("url").filter(|_| field("type") == Some("legacy")))
}

fn toml_source(source: &toml::Value) -> Source {
    let field = |name: &str| source.get(name).and_then(toml::Value::as_str);
    match (field("type"), field("url"), toml_index(source), field("git")) {
        (Some("git"), Some(url), ..) | (.., Some(url)) => Source::git(url),
        (_, _, Some(url), _) => Source::registry(url),
        (Some("url") | None, Some(url), ..) => Source::archive(url),
        _ => Source::Local,
    }
}

pub(super) fn read_pipenv(text: &str) -> Result<Vec<Package>, InvalidLockfile> {
    let lockfile: BTreeMap<String, BTreeMap<String, Value>> =
        serde_json::from_str(text).map_err(InvalidLockfile::because)?;
    let indexes = lockfile.get("_meta").and_then(|meta| meta.get("sources")?.as_array());
    let index = |name: &Value| {
        let mut indexes = indexes.into_iter().flatten();
        indexes.find(|index| name.is_null() || index["name"] == *name)?["url"].as_str()
    };
    let mut lines = KeyLines::of(text);
    let groups = lockfile.iter().filter(|(group, _)| *group != "_meta");
    let packages = groups.flat_map(|(_, entries)| entries).map(|(name, entry)| {
        let version = entry["version"].as_str().unwrap_or_default().trim_start_matches('=');
        let hashes = entry["hashes"].as_array().into_iter().flatten().filter_map(Value::as_str);
        Package {
            source: match (entry["git"].as_str(), entry["file"].as_str()) {
                (Some(url), _) => Source::git(url),
                (_, Some(url)) if url.contains("://") => Source::archive(url),
                (_, file) if file.is_some() || entry["path"].is_string() => Source::Local,
                _ => index(&entry["index"]).map_or(Source::Default, Source::registry),
            },
            index: index(&entry["index"]).map(Into::into),
            checksums: hashes.filter_map(Checksum::of_python).collect(),
            ..package(name, version, lines.take(name))
        }
    });
    Ok(packages.collect())
}

pub(super) fn read_requirements(text: &str) -> Vec<Package> {
    static PATTERNS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
        [
            r"^([A-Za-z0-9][[:word:].-]*)\s*(?:\[[^\]]*\])?\s*===?\s*([[:word:].!+-]+)\s*(?:$|;|--)",
            r"^([A-Za-z0-9][[:word:].-]*)\s*(?:\[[^\]]*\])?\s*@\s*(\S+)",
            r"^(?:-e\s+|--editable[=\s]+)?([a-z+]+://\S+)",
            r"^(?:-i\s*|--(?:extra-)?index-url[=\s]+)(\S+)",
            r"^(?:-f\s*|--find-links[=\s]+)(\S+)",
            r"--hash[=\s]+(\S+)",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [pinned, named_url, bare_url, index_option, links_option, hash] = &*PATTERNS;
    let url_source =
        |url: &str| if url.starts_with("git+") { Source::git(url) } else { Source::archive(url) };
    let lines = logical_lines(text);
    let options = Vec::from_iter(lines.iter().filter_map(|(_, line)| index_option.captures(line)));
    // An extra index may serve any package, so it counts as the source of all.
    let index = options.iter().map(|it| Source::registry(&it[1])).max().unwrap_or(Source::Default);
    let links = Vec::from_iter(lines.iter().filter_map(|(_, line)| links_option.captures(line)));
    let address = match (&options[..], &links[..]) {
        ([only], []) if !only[0].starts_with("--extra") => Some(only[1].to_owned()),
        _ => None,
    };
    let all = options.iter().chain(&links).map(|it| Source::registry(&it[1]));
    let mut others = BTreeSet::from_iter(all.filter(|it| it.is_elsewhere() && *it != index));
    let packages = lines.iter().filter_map(|(number, line)| {
        let (name, version, source) = if let Some(found) = pinned.captures(line) {
            (found.get(1)?.as_str(), found.get(2)?.as_str(), index.clone())
        } else if let Some(found) = named_url.captures(line) {
            (found.get(1)?.as_str(), "", url_source(&found[2]))
        } else {
            let url = bare_url.captures(line)?.get(1)?.as_str();
            let name = match url.split_once("egg=") {
                Some((_, egg)) => egg.split(['&', '[']).next()?,
                None => url.rsplit('/').next()?.split(['@', '.', '?']).next()?,
            };
            (name, "", url_source(url))
        };
        let checksums = hash.captures_iter(line).filter_map(|it| Checksum::of_python(&it[1]));
        Some(Package {
            other_sources: if source == index { take(&mut others) } else { BTreeSet::new() },
            source,
            index: address.clone(),
            checksums: checksums.collect(),
            ..package(name, version, *number)
        })
    });
    packages.collect()
}

/// Without comments, and with continued lines joined.
fn logical_lines(text: &str) -> Vec<(u32, String)> {
    let mut lines: Vec<(u32, String)> = Vec::new();
    let mut continues = false;
    for (index, line) in text.lines().enumerate() {
        let line = format!(" {}", line.replace('\t', " "));
        let line = line.split(" #").next().unwrap_or_default().trim();
        let content = line.trim_end_matches('\\');
        match lines.last_mut().filter(|_| continues) {
            Some((_, earlier)) => earlier.extend([" ", content]),
            None => lines.push((line_number(index), content.into())),
        }
        continues = content.len() < line.len();
    }
    lines
}

fn package(name: &str, version: &str, line: u32) -> Package {
    Package::new(Ecosystem::Python, &normal_name(name), version, line)
}

pub(crate) fn normal_name(name: &str) -> String {
    let words: Vec<_> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase()
}
