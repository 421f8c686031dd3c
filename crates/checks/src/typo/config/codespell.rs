//! The settings of `codespell`. They are a courtesy, so what cannot be read is passed over.

use std::collections::HashMap;

use driveby_core::RepoPath;
use regex::Regex;
use toml::Value;

use super::{Section, Settings, globs};

pub(super) fn read(path: &RepoPath, text: &str) -> Result<Option<Settings>, String> {
    let options = match path.extension() {
        _ if !text.contains("codespell") => None,
        Some("toml") => toml_options(text),
        _ => ini_options(text),
    };
    let Some(options) = options else { return Ok(None) };
    let list = |key: &str| {
        let items = options.get(key).into_iter().flat_map(|value| value.split([',', '\n']));
        items.map(|item| item.trim().trim_matches(['"', '\''])).filter(|item| !item.is_empty())
    };
    let skipped = list("skip")
        .map(|pattern| pattern.strip_prefix('.').filter(|p| p.starts_with('/')).unwrap_or(pattern));
    let section = Section {
        ignored_text: options
            .get("ignore-regex")
            .and_then(|p| Regex::new(p).ok())
            .into_iter()
            .collect(),
        ..Section::allowing(list("ignore-words-list"))
    };
    Ok(Some(Settings {
        source: path.clone(),
        excluded: globs(skipped).or_else(|_| globs([]))?,
        sections: vec![(None, section)],
        word_lists: list("ignore-words").map(str::to_owned).collect(),
    }))
}

fn toml_options(text: &str) -> Option<HashMap<String, String>> {
    let whole: Value = toml::from_str(text).ok()?;
    let joined = |value: &Value| match value.as_array() {
        Some(items) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(","),
        None => value.as_str().unwrap_or_default().to_owned(),
    };
    let table = whole.get("tool")?.get("codespell")?.as_table()?;
    Some(table.iter().map(|(key, value)| (key.clone(), joined(value))).collect())
}

/// As Python reads it: a key is in any case, and `:` serves as well as `=`.
fn ini_options(text: &str) -> Option<HashMap<String, String>> {
    let mut lines = text.lines();
    lines.find(|line| line.trim_start().starts_with("[codespell]"))?;
    let mut options: Vec<(String, String)> = Vec::new();
    for line in lines.take_while(|line| !line.starts_with('[')) {
        if line.trim_start().starts_with(['#', ';']) {
            continue;
        } else if let Some((_, value)) =
            options.last_mut().filter(|_| line.starts_with([' ', '\t']))
        {
            value.extend(["\n", line.trim()]);
        } else if let Some((key, value)) = line.split_once(['=', ':']) {
            options.push((key.trim().to_lowercase(), value.trim().to_owned()));
        }
    }
    Some(options.into_iter().collect())
}
