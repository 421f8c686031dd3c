//! The files that a text names, and which of them run the project.

use super::vocabulary::{
    EXTENSIONS, MACHINERY, MACHINERY_IN_WORDS, PROJECT_DIRECTORIES, PROJECT_FILES, PROJECT_SUFFIXES,
};
use super::words::{Word, contains_any};

pub(super) fn other_files<'a>(words: &'a [Word], cited: &str) -> impl Iterator<Item = &'a str> {
    let is_cited = move |path: &str| {
        let path = path.trim_start_matches("./");
        cited.strip_suffix(path).is_some_and(|dir| dir.is_empty() || dir.ends_with('/'))
    };
    words.iter().map(|word| word.text.as_str()).filter(move |word| is_path(word) && !is_cited(word))
}

/// Other than the cited file.
pub(super) fn names_machinery(words: &[Word], cited: &str) -> bool {
    other_files(words, cited).any(is_machinery)
        || (contains_any(words, MACHINERY_IN_WORDS) && !is_machinery(cited))
}

fn is_machinery(path: &str) -> bool {
    let path = format!("/{path}");
    MACHINERY.split('|').any(|part| path.contains(&format!("/{part}")))
}

fn is_path(word: &str) -> bool {
    let has_extension = word
        .rsplit_once('.')
        .is_some_and(|(_, end)| EXTENSIONS.split('|').any(|known| known == end));
    has_extension || word.contains('/') || runs_the_project(word)
}

/// Manifests are left out: a missing dependency is an ordinary defect.
pub(super) fn runs_the_project(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    is_machinery(path)
        || PROJECT_FILES.split('|').any(|known| known == name)
        || PROJECT_SUFFIXES.split('|').any(|suffix| name.ends_with(suffix))
        || path
            .split('/')
            .rev()
            .skip(1)
            .any(|dir| PROJECT_DIRECTORIES.split('|').any(|it| it == dir))
}
