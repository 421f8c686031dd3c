//! Small things that are done to people's words.

use driveby_spool::{OneLine, redact};

/// Redacted and bounded. It is empty if `text` says nothing.
pub(crate) fn one_line(text: &str) -> String {
    OneLine::new(text).map(|line| line.text).unwrap_or_default()
}

/// Redacted, and then cut: cutting first could leave half a secret, which nothing would recognise.
pub(crate) fn abridged(text: &str, most_chars: usize) -> String {
    let text = redact(text.trim());
    match text.chars().nth(most_chars) {
        Some(_) => text.chars().take(most_chars - 1).chain(['…']).collect(),
        None => text,
    }
}

/// The option that is spelt most like `given`.
pub(crate) fn nearest<'a>(given: &str, options: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |option: &str| {
        strsim::jaro_winkler(given, option) + strsim::normalized_damerau_levenshtein(given, option)
    };
    options.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
