//! The opening tags of raw HTML inside Markdown.

use std::ops::Range;

pub(super) struct Tag<'a> {
    pub name: &'a str,
    /// Each attribute's name, and where its value is.
    pub attributes: Vec<(&'a str, Range<usize>)>,
    pub end: usize,
}

impl Tag<'_> {
    pub(super) fn values_of(&self, names: &[&str]) -> impl Iterator<Item = Range<usize>> {
        let is_wanted = |name: &str| names.iter().any(|wanted| wanted.eq_ignore_ascii_case(name));
        self.attributes.iter().filter(move |(name, _)| is_wanted(name)).map(|(_, at)| at.clone())
    }

    pub(super) fn is(&self, names: &[&str]) -> bool {
        names.iter().any(|name| name.eq_ignore_ascii_case(self.name))
    }
}

/// The tags in `text[within]`, outside comments and scripts.
pub(super) fn tags(text: &str, within: Range<usize>) -> Vec<Tag<'_>> {
    let text = &text[..within.end];
    let past =
        |at: usize, end: &str| text[at..].find(end).map_or(text.len(), |n| at + n + end.len());
    let mut tags = Vec::new();
    let mut at = within.start;
    while let Some(start) = text[at..].find('<').map(|n| at + n + 1) {
        at = start;
        if text[start..].starts_with("!--") {
            at = past(start, "-->");
        } else if text[start..].starts_with(|c: char| c.is_ascii_alphabetic()) {
            let tag = tag(text, start);
            at = tag.end;
            if tag.is(&["script", "style", "textarea"]) {
                at = past(at, &format!("</{}", tag.name));
            }
            tags.push(tag);
        }
    }
    tags
}

fn tag(text: &str, start: usize) -> Tag<'_> {
    let until = |at: usize, stop: &dyn Fn(char) -> bool| {
        text[at..].find(stop).map_or(text.len(), |n| at + n)
    };
    let ends_name = |c: char| c.is_whitespace() || matches!(c, '>' | '/' | '=');
    let mut at = until(start, &ends_name);
    let mut tag = Tag { name: &text[start..at], attributes: Vec::new(), end: text.len() };
    loop {
        at = until(at, &|c| c == '>' || !ends_name(c));
        if at == text.len() || text[at..].starts_with('>') {
            tag.end = text.len().min(at + 1);
            return tag;
        }
        let name = &text[at..until(at, &ends_name)];
        at = until(at + name.len(), &|c| !c.is_whitespace());
        if !text[at..].starts_with('=') {
            continue;
        }
        at = until(at + 1, &|c| !c.is_whitespace());
        let value = match text[at..].chars().next() {
            Some(quote @ ('"' | '\'')) => {
                let value = at + 1..until(at + 1, &|c| c == quote);
                at = text.len().min(value.end + 1);
                value
            }
            _ => {
                let value = at..until(at, &|c| c.is_whitespace() || c == '>');
                at = value.end;
                value
            }
        };
        tag.attributes.push((name, value));
    }
}

/// `html` without its tags.
pub(super) fn plain_text(html: &str) -> String {
    let mut pieces = html.split('<');
    let first = pieces.next().into_iter();
    first.chain(pieces.map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text))).collect()
}
