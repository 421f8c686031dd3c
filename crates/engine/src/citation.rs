//! Reading `PATH:LINE` in the ways that people and tools write it.

use std::ops::RangeInclusive;

use crate::{Code, Error};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Citation<'a> {
    pub path: &'a str,
    pub lines: RangeInclusive<u32>,
}

/// Every way to read `text`, the likeliest first: a file's own name may end in `:12`.
pub(crate) fn readings(text: &str) -> Vec<Citation<'_>> {
    let text = text.trim().trim_matches('`').trim_end_matches([':', ',']);
    let text = text.strip_prefix("file://").unwrap_or(text);
    let splits = text
        .match_indices([':', '#'])
        .filter_map(|(at, _)| Some(Citation { path: &text[..at], lines: lines(&text[at + 1..])? }));
    splits.filter(|citation| !citation.path.is_empty()).collect()
}

pub(crate) fn names_no_line(text: &str) -> Error {
    let hint = "write PATH:LINE, as in README.md:12";
    Error::new(Code::BadLocation, format!("{text:?} names no line"), hint)
}

/// `12`, `12:5`, `12-20`, `12:5-20:1`, `L12`, `L12-L20` or `L12C5-L20C1`.
fn lines(text: &str) -> Option<RangeInclusive<u32>> {
    let (start, end) = text.split_once(['-', '–']).unwrap_or((text, text));
    let ((first, start_column), (last, end_column)) = (position(start)?, position(end)?);
    // In `12:5-9` the range is of columns.
    let last =
        if start_column && !end_column && !end.starts_with(['L', 'l']) { first } else { last };
    Some(first.min(last)..=first.max(last))
}

/// A line, and whether a column came with it.
fn position(text: &str) -> Option<(u32, bool)> {
    let number = |digits: &str| {
        let valid = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        valid.then(|| digits.parse().unwrap_or(u32::MAX))
    };
    let text = text.trim().trim_start_matches(['L', 'l']);
    match text.split_once([':', 'C', 'c']) {
        Some((line, column)) => number(column).and(number(line)).map(|line| (line, true)),
        None => number(text).map(|line| (line, false)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_forms_give_their_lines() {
        for (suffix, lines) in [
            (":12", 12..=12),
            (":12:5", 12..=12),
            (":12:5:", 12..=12),
            (":12:5-9", 12..=12),
            (":12-20", 12..=20),
            (":20-12", 12..=20),
            (":12:5-20:1", 12..=20),
            (":L12\r", 12..=12),
            ("#L12", 12..=12),
            ("#l12-l20", 12..=20),
            ("#L12C5-L20C1", 12..=20),
        ] {
            let text = format!("dócs/a #1: b.md{suffix}");
            assert_eq!(readings(&text)[0], Citation { path: "dócs/a #1: b.md", lines }, "{suffix}");
        }
    }

    #[test]
    fn a_name_that_ends_in_a_number_is_the_second_reading() {
        assert_eq!(readings("log:1:2")[1], Citation { path: "log:1", lines: 2..=2 });
    }

    #[test]
    fn text_without_a_line_has_no_reading() {
        for text in ["a.md", "a.md:", "a.md:x", "a.md:-3", ":3", "a.md#intro"] {
            assert_eq!(readings(text), [], "{text}");
        }
    }
}
