//! Picks out of running text what is not a word: paths, URLs, identifiers, flags and code spans.

use std::ops::Range;

use super::RegionKind;
use super::canvas::Canvas;

const OPENERS: &[char] = &['(', '"', '\'', '“', '‘', '«', '¿', '¡'];
const CLOSERS: &[char] = &[')', '"', '\'', '”', '’', '»', '.', ',', ';', ':', '!', '?', '…'];

/// Leaves only plain words, their punctuation and the space between them as running text.
pub(super) fn demote_non_words(canvas: &mut Canvas<'_>) {
    let text = canvas.text;
    for region in canvas.regions().into_iter().filter(|region| region.kind.is_running_text()) {
        let mut start = region.range.start;
        let mut in_call = false;
        for piece in text[region.range].split_inclusive(char::is_whitespace) {
            let token = piece.trim_end();
            if in_call || !is_word(token) {
                canvas.demote(start..start + token.len());
            }
            in_call = (in_call || opens_call(token)) && !piece.contains([')', '\n']);
            start += piece.len();
        }
    }
}

fn opens_call(token: &str) -> bool {
    token.split_once('(').is_some_and(|(name, _)| name.ends_with(char::is_alphanumeric))
}

fn is_word(token: &str) -> bool {
    let token = token.trim_start_matches(OPENERS).trim_end_matches(CLOSERS);
    let token = token.strip_suffix("(s").unwrap_or(token);
    let token = without_emphasis(token).trim_end_matches(CLOSERS);
    let is_camel_case =
        token.as_bytes().windows(2).any(|w| w[0].is_ascii_lowercase() && w[1].is_ascii_uppercase());
    !token.starts_with('-')
        && !is_camel_case
        && token.chars().all(|c| c.is_alphabetic() || matches!(c, '\'' | '’' | '-' | '–' | '—'))
}

/// One asterisk on one side is a pointer or a glob.
fn without_emphasis(token: &str) -> &str {
    let is_pair = token.starts_with('*') && token.ends_with('*');
    if is_pair || token.contains("**") { token.trim_matches('*') } else { token }
}

/// Marks what stands between backticks, where no Markdown parser has. A span that is left open
/// ends with its paragraph, and a fence with `range`.
pub(super) fn mark_code_spans(canvas: &mut Canvas<'_>, range: Range<usize>) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let bytes = &canvas.text.as_bytes()[..range.end];
    let ticks = |at: usize| bytes[at..].iter().take_while(|&&byte| byte == b'`').count();
    let mut at = range.start;
    while let Some(found) = memchr::memchr(b'`', &bytes[at..]) {
        let start = at + found;
        let opening = ticks(start);
        at = start + opening;
        if canvas.kind_at(start) == Some(RegionKind::Behaviour) {
            continue;
        }
        if bytes[at..].first().is_none_or(|&byte| byte == b'\n') && opening > 3 {
            continue; // The underline of a title.
        }
        while at < bytes.len() && (opening >= 3 || !bytes[at..].starts_with(b"\n\n")) {
            let closing = ticks(at);
            at += closing.max(1);
            if closing == opening {
                break;
            }
        }
        canvas.demote(start..at);
        spans.push(start..at);
    }
    spans
}
