//! What the repository has told its own spelling checkers.
//!
//! A checker reads one file, chosen by where it is started. That is unknown here, so a word is
//! left if the settings of any directory above it say so.

mod codespell;
mod typos;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use driveby_core::{RepoPath, Tree};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::Regex;

use super::hit::Hit;
use super::locked;
use crate::CheckError;

type Reader = fn(&RepoPath, &str) -> Result<Option<Settings>, String>;

/// For each checker, its files in the order in which it looks for them.
const SOURCES: [(&[&str], Reader); 2] = [
    (&["typos.toml", "_typos.toml", ".typos.toml", "Cargo.toml", "pyproject.toml"], typos::read),
    (&[".codespellrc", "setup.cfg", "pyproject.toml"], codespell::read),
];

/// One file's settings.
struct Settings {
    source: RepoPath,
    excluded: Gitignore,
    /// Each applies to the files that its patterns match, or to all.
    sections: Vec<(Option<Gitignore>, Section)>,
    /// Files that list one allowed word on each line, relative to `source`.
    word_lists: Vec<String>,
}

#[derive(Default)]
struct Section {
    check_file: Option<bool>,
    /// From a word in lower case to its correction, or to itself if it is allowed.
    words: HashMap<String, String>,
    identifiers: HashMap<String, String>,
    ignored_words: Vec<Regex>,
    ignored_text: Vec<Regex>,
}

/// The settings of a tree, each directory's read when first needed.
pub(super) struct Config<'a> {
    tree: &'a dyn Tree,
    directories: Mutex<HashMap<Option<RepoPath>, Arc<[Settings]>>>,
}

/// The settings of one file's directory and of those above it, nearest first.
pub(super) struct Inherited(Vec<Arc<[Settings]>>);

/// What the settings say about the words of one text.
pub(super) struct Rulings<'a> {
    sections: Vec<(&'a RepoPath, &'a Section)>,
    pub(super) excluded_by: Option<&'a RepoPath>,
    ignored: Vec<(&'a RepoPath, Vec<Range<usize>>)>,
}

impl<'a> Config<'a> {
    pub(super) fn new(tree: &'a dyn Tree) -> Self {
        Self { tree, directories: Mutex::default() }
    }

    /// The words that the root's settings add to the dictionary, in lower case.
    pub(super) fn added_misspellings(&self) -> Result<Vec<String>, CheckError> {
        let root = self.directory(None)?;
        let sections = root.iter().flat_map(|settings| &settings.sections);
        let pairs =
            sections.flat_map(|(_, section)| section.words.iter().chain(&section.identifiers));
        let wrong = pairs.filter(|(wrong, right)| !wrong.eq_ignore_ascii_case(right));
        let mut words: Vec<_> = wrong.map(|(wrong, _)| wrong.to_ascii_lowercase()).collect();
        words.sort_unstable();
        Ok(words)
    }

    pub(super) fn above(&self, path: &RepoPath) -> Result<Inherited, CheckError> {
        let settings = path.ancestors().map(|directory| self.directory(directory));
        settings.collect::<Result<_, _>>().map(Inherited)
    }

    fn directory(&self, directory: Option<RepoPath>) -> Result<Arc<[Settings]>, CheckError> {
        if let Some(known) = locked(&self.directories).get(&directory) {
            return Ok(known.clone());
        }
        let mut found = Vec::new();
        for (names, read) in SOURCES {
            for name in names {
                let Some((path, text)) = self.text(directory.as_ref(), name)? else { continue };
                let settings =
                    read(&path, &text).map_err(|problem| CheckError::Config { path, problem })?;
                if let Some(mut settings) = settings {
                    for list in std::mem::take(&mut settings.word_lists) {
                        let text = self.text(directory.as_ref(), list.trim_start_matches("./"))?;
                        let words = text.iter().flat_map(|(_, text)| text.lines());
                        settings.sections.push((None, Section::allowing(words)));
                    }
                    found.push(settings);
                    break;
                }
            }
        }
        Ok(locked(&self.directories).entry(directory).or_insert(found.into()).clone())
    }

    fn text(
        &self,
        directory: Option<&RepoPath>,
        name: &str,
    ) -> Result<Option<(RepoPath, String)>, CheckError> {
        let Ok(path) = RepoPath::within(directory, name) else { return Ok(None) };
        let file = self.tree.read(&path)?.filter(|file| file.mode.is_plain_file());
        // For Python, and so for codespell, a bare CR ends a line too.
        let text = file.and_then(|file| file.text());
        Ok(text.map(|text| (path, text.replace("\r\n", "\n").replace('\r', "\n"))))
    }
}

impl Section {
    fn allowing<'w>(words: impl Iterator<Item = &'w str>) -> Self {
        let words = words.map(|word| word.trim().to_ascii_lowercase());
        Self { words: words.map(|word| (word.clone(), word)).collect(), ..Self::default() }
    }

    fn ruling(&self, word: &str) -> Option<&str> {
        let ruling = self.identifiers.get(word).or(self.words.get(&word.to_ascii_lowercase()));
        ruling.map(String::as_str)
    }
}

impl Inherited {
    pub(super) fn rulings(&self, path: &RepoPath, text: &str) -> Rulings<'_> {
        let mut rulings = Rulings { sections: Vec::new(), excluded_by: None, ignored: Vec::new() };
        for settings in self.0.iter().flat_map(|settings| settings.iter()) {
            let source = &settings.source;
            let relative = path.below(source.parent().as_ref());
            let matches =
                |globs: &Gitignore| globs.matched_path_or_any_parents(relative, false).is_ignore();
            let sections =
                settings.sections.iter().filter(|(globs, _)| globs.as_ref().is_none_or(matches));
            let sections: Vec<_> = sections.map(|(_, section)| section).collect();
            if matches(&settings.excluded)
                || sections.iter().find_map(|s| s.check_file) == Some(false)
            {
                rulings.excluded_by = Some(source);
            }
            for pattern in sections.iter().flat_map(|section| &section.ignored_text) {
                rulings
                    .ignored
                    .push((source, pattern.find_iter(text).map(|m| m.range()).collect()));
            }
            rulings.sections.extend(sections.into_iter().map(|section| (source, section)));
        }
        rulings
    }
}

impl Rulings<'_> {
    /// The settings file that allows this hit.
    pub(super) fn allowed_by(&self, hit: &Hit<'_>) -> Option<&RepoPath> {
        let allows = |section: &Section| {
            section.ruling(hit.word).is_some_and(|right| right.eq_ignore_ascii_case(hit.word))
                || section.ignored_words.iter().any(|pattern| pattern.is_match(hit.word))
        };
        let covers = |ranges: &[Range<usize>]| {
            let first = ranges.partition_point(|range| range.end <= hit.start);
            ranges.get(first).is_some_and(|range| range.start < hit.span().end)
        };
        let by_word = self.sections.iter().find(|(_, section)| allows(section)).map(|s| s.0);
        by_word.or_else(|| self.ignored.iter().find(|(_, ranges)| covers(ranges)).map(|i| i.0))
    }

    /// The repository's own correction. An empty one forbids the word and offers nothing.
    pub(super) fn correction(&self, word: &str) -> Option<&str> {
        self.sections.iter().find_map(|(_, section)| section.ruling(word))
    }
}

/// Patterns in the syntax of `.gitignore`.
fn globs<'p>(patterns: impl IntoIterator<Item = &'p str>) -> Result<Gitignore, String> {
    let mut builder = GitignoreBuilder::new(".");
    for pattern in patterns {
        builder.add_line(None, pattern).map_err(|error| error.to_string())?;
    }
    builder.build().map_err(|error| error.to_string())
}
