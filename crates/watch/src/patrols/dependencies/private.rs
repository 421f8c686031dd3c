//! Registries that a repository's settings name, which not every lockfile records.

use std::collections::BTreeSet;

use driveby_core::{ReadError, RepoPath, Tree};

use super::inventory::text_of;
use crate::lockfile::{Format, Source};
use crate::patrols::json::{from_toml, items};

/// The beginning of some packages' names, which is empty for all, and their registry's URL.
type Route = (String, String);
/// `None` if the text is not valid, and may name a registry.
type Reader = fn(&str) -> Option<Vec<Route>>;

const OF_NPM: [(&str, Reader); 3] =
    [(".npmrc", npmrc), (".yarnrc.yml", yarnrc), ("pnpm-workspace.yaml", pnpm_workspace)];
const OF_PIP: [(&str, Reader); 4] =
    [("pip.conf", pip), ("pip.ini", pip), ("uv.toml", uv), ("pyproject.toml", uv)];

/// The beginnings of the names that settings beside the lockfile, or above it, send elsewhere.
/// Settings that cannot be read are a gap, and make every name private.
pub(super) fn private_scopes(
    tree: &dyn Tree,
    lockfile: &RepoPath,
    format: Format,
    gaps: &mut Vec<String>,
) -> Result<BTreeSet<String>, ReadError> {
    let settings: &[_] = match format {
        Format::Npm | Format::Yarn | Format::Pnpm => &OF_NPM,
        Format::Requirements => &OF_PIP,
        Format::Cargo | Format::Poetry | Format::Uv | Format::Pipenv => &[],
    };
    let mut routes = Vec::new();
    for dir in lockfile.ancestors() {
        for (name, read) in settings {
            let Ok(path) = RepoPath::within(dir.as_ref(), name) else { continue };
            let Some(named) = read(&text_of(tree, &path)?) else {
                let gap = format!("{path}: it is not valid, so its packages count as private");
                if !gaps.contains(&gap) {
                    gaps.push(gap);
                }
                return Ok([String::new()].into());
            };
            routes.extend(named);
        }
    }
    routes.retain(|(_, url)| Source::registry(unquoted(url)) != Source::Default);
    Ok(routes.into_iter().map(|(scope, _)| scope).collect())
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

/// With or without its `@`.
fn scope(name: &str) -> String {
    format!("@{}/", name.trim_start_matches('@'))
}

fn npmrc(text: &str) -> Option<Vec<Route>> {
    let route = |(key, url): (&str, &str)| match unquoted(key).strip_suffix("registry")? {
        "" => Some((String::new(), url.into())),
        name => Some((scope(name.strip_prefix('@')?.strip_suffix(':')?), url.into())),
    };
    Some(text.lines().filter_map(|line| line.split_once('=')).filter_map(route).collect())
}

fn yarnrc(text: &str) -> Option<Vec<Route>> {
    const SERVER: &str = "npmRegistryServer";
    let route = |(keys, value): (Vec<&str>, &str)| match keys[..] {
        [SERVER] => Some((String::new(), value.into())),
        ["npmScopes", name, SERVER] => Some((scope(name), value.into())),
        // Within braces. What is not understood counts as private.
        ["npmScopes", name] if value.contains(SERVER) => Some((scope(name), value.into())),
        ["npmScopes"] if value.contains(SERVER) => Some(("@".into(), value.into())),
        _ => None,
    };
    Some(yaml_values(text)?.into_iter().filter_map(route).collect())
}

fn pnpm_workspace(text: &str) -> Option<Vec<Route>> {
    let route = |(keys, value): (Vec<&str>, &str)| match keys[..] {
        ["registry" | "registries"] | ["registries", "default"] => {
            Some((String::new(), value.into()))
        }
        ["registries", name] => Some((scope(name), value.into())),
        _ => None,
    };
    Some(yaml_values(text)?.into_iter().filter_map(route).collect())
}

/// Each value with the keys that lead to it. A YAML parser would expand aliases without bound.
fn yaml_values(text: &str) -> Option<Vec<(Vec<&str>, &str)>> {
    let (mut open, mut values) = (Vec::<(usize, &str)>::new(), Vec::new());
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let line = line.split(" #").next().unwrap_or_default().trim_end();
        let Some((key, value)) = line.split_once(": ").or(line.strip_suffix(':').zip(Some("")))
        else {
            continue;
        };
        let indent = key.len() - key.trim_start().len();
        if key[..indent].contains('\t') {
            return None;
        }
        open.retain(|(outer, _)| *outer < indent);
        open.push((indent, unquoted(key)));
        if !value.is_empty() {
            values.push((open.iter().map(|(_, key)| *key).collect(), value));
        }
    }
    Some(values)
}

/// An extra index may serve any package, and a value may go on over indented lines.
fn pip(text: &str) -> Option<Vec<Route>> {
    let (mut routes, mut is_an_index) = (Vec::new(), false);
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        let value = match line.split_once(['=', ':']) {
            Some((key, value)) if !value.starts_with("//") => {
                is_an_index = key.trim().to_lowercase().replace('_', "-").ends_with("index-url");
                value
            }
            _ => line,
        };
        let urls = value.split_whitespace().filter(|it| is_an_index && !it.starts_with('['));
        routes.extend(urls.map(|url| (String::new(), url.into())));
    }
    Some(routes)
}

/// uv leaves its indexes out of the requirements that it compiles.
fn uv(text: &str) -> Option<Vec<Route>> {
    // A manifest that says nothing on the matter need not be valid: it may be a template.
    if !text.contains("index") {
        return Some(Vec::new());
    }
    let whole = from_toml(text)?;
    let tables = [&whole, &whole["pip"], &whole["tool"]["uv"], &whole["tool"]["uv"]["pip"]];
    let urls = tables.into_iter().flat_map(|table| {
        let named = items(&table["index"]).map(|index| &index["url"]);
        named.chain(items(&table["extra-index-url"])).chain([&table["index-url"]])
    });
    Some(urls.filter_map(|url| Some((String::new(), url.as_str()?.into()))).collect())
}
