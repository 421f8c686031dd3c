//! A command's output as lines, and the small pattern language that the rules are written in.

pub(super) struct Output(String);

impl Output {
    /// Drops terminal colours, so that they cannot come between the words of a pattern.
    pub(super) fn new(raw: &str) -> Self {
        let mut pieces = raw.trim_start_matches('\u{feff}').split("\u{1b}[");
        let first = pieces.next().into_iter();
        let rest = pieces.map(|piece| {
            piece.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, text)| text)
        });
        Self(first.chain(rest).collect())
    }

    pub(super) fn lines(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty())
    }

    pub(super) fn has(&self, patterns: &[&str]) -> bool {
        self.count(patterns) > 0
    }

    pub(super) fn count(&self, patterns: &[&str]) -> usize {
        self.lines().filter(|line| matches_any(line, patterns)).count()
    }
}

pub(super) fn matches_any(line: &str, patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| matches(line, pattern))
}

/// Whether the whole line fits `pattern`, where `*` is any text, `%` is one word, and `№` is a number
/// above zero. Nothing is tried twice, so the time is linear in the line.
fn matches(line: &str, pattern: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = parts.next().and_then(|first| after(line, first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    for part in parts {
        match endings(rest, part).next() {
            Some(ending) => rest = ending,
            None => return false,
        }
    }
    last.is_empty() || endings(rest, last).any(str::is_empty)
}

/// What follows each occurrence of `part`, which starts with plain text.
fn endings<'a>(text: &'a str, part: &'a str) -> impl Iterator<Item = &'a str> {
    let start = part.split(['%', '№']).next().unwrap_or(part);
    text.match_indices(start).filter_map(move |(at, _)| after(&text[at..], part))
}

fn after<'a>(mut text: &'a str, part: &str) -> Option<&'a str> {
    for wanted in part.chars() {
        let rest = match wanted {
            '%' => text.trim_start_matches(|c: char| !c.is_whitespace() && c != ':'),
            '№' if text.starts_with('0') => return None,
            '№' => text.trim_start_matches(|c: char| c.is_ascii_digit()),
            _ => text.strip_prefix(wanted)?,
        };
        if rest.len() == text.len() {
            return None;
        }
        text = rest;
    }
    Some(text)
}
