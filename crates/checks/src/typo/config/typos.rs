//! The settings of `typos`.

use std::collections::{BTreeMap, HashMap};

use driveby_core::RepoPath;
use regex::Regex;
use serde::Deserialize;
use toml::Value;

use super::{Section, Settings, globs};

/// The file types of `typos` that have a parser here.
const TYPES: [(&str, &str); 14] = [
    ("c", "*.c *.h"),
    ("cpp", "*.cc *.cpp *.cxx *.h *.hh *.hpp *.hxx"),
    ("go", "*.go"),
    ("h", "*.h *.hpp"),
    ("java", "*.java"),
    ("js", "*.js *.jsx *.cjs *.mjs"),
    ("md", "*.md *.markdown *.mdown *.mdx *.mkd"),
    ("py", "*.py *.pyi"),
    ("readme", "README README.*"),
    ("rst", "*.rst"),
    ("ruby", "*.rb *.rake *.gemspec Gemfile Rakefile"),
    ("rust", "*.rs"),
    ("sh", "*.sh *.bash"),
    ("ts", "*.ts *.tsx *.cts *.mts"),
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    files: Files,
    default: Table,
    #[serde(rename = "type")]
    types: BTreeMap<String, Table>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Files {
    extend_exclude: Vec<String>,
    ignore_hidden: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Table {
    check_file: Option<bool>,
    extend_glob: Vec<String>,
    extend_words: HashMap<String, String>,
    extend_identifiers: HashMap<String, String>,
    extend_ignore_re: Vec<String>,
    extend_ignore_words_re: Vec<String>,
    extend_ignore_identifiers_re: Vec<String>,
}

pub(super) fn read(path: &RepoPath, text: &str) -> Result<Option<Settings>, String> {
    let places: &[&[&str]] = match path.file_name() {
        "Cargo.toml" => &[&["workspace", "metadata", "typos"], &["package", "metadata", "typos"]],
        "pyproject.toml" => &[&["tool", "typos"]],
        _ => &[&[]],
    };
    // A manifest that says nothing on the matter need not be valid: it may be a template.
    if !path.file_name().contains("typos") && !text.contains("typos") {
        return Ok(None);
    }
    let whole: Value = toml::from_str(text).map_err(|error| error.message().to_owned())?;
    let found =
        places.iter().find_map(|keys| keys.iter().try_fold(&whole, |table, key| table.get(key)));
    let Some(found) = found else { return Ok(None) };
    let file: File = found.clone().try_into().map_err(|error| error.message().to_owned())?;

    let mut sections = Vec::new();
    for (name, table) in file.types {
        let built_in = match TYPES.iter().find(|(known, _)| *known == name) {
            Some((_, patterns)) => (*patterns).to_owned(),
            None => format!("*.{name}"),
        };
        let patterns = built_in.split(' ').chain(table.extend_glob.iter().map(String::as_str));
        sections.push((Some(globs(patterns)?), section(table)?));
    }
    sections.push((None, section(file.default)?));
    let hidden = file.files.ignore_hidden.then_some(".*");
    let excluded = globs(file.files.extend_exclude.iter().map(String::as_str).chain(hidden))?;
    Ok(Some(Settings { source: path.clone(), excluded, sections, word_lists: Vec::new() }))
}

fn section(table: Table) -> Result<Section, String> {
    let compile = |patterns: &[String]| -> Result<Vec<Regex>, String> {
        patterns.iter().map(|pattern| Regex::new(pattern).map_err(|e| e.to_string())).collect()
    };
    let words = table.extend_words.into_iter();
    Ok(Section {
        check_file: table.check_file,
        words: words.map(|(wrong, right)| (wrong.to_ascii_lowercase(), right)).collect(),
        identifiers: table.extend_identifiers,
        ignored_words: compile(
            &[table.extend_ignore_words_re, table.extend_ignore_identifiers_re].concat(),
        )?,
        ignored_text: compile(&table.extend_ignore_re)?,
    })
}
