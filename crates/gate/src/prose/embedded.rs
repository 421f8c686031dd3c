//! Other languages inside a document: HTML, template tags, JSX and ES modules.
//!
//! Whatever is left open runs to the end of what was scanned for its closer, which fails closed
//! and keeps the pass linear.

use std::ops::Range;

use super::RegionKind::{self, Behaviour, Documentation};
use super::canvas::Canvas;
use super::directive;

const CODE_ELEMENTS: [&str; 7] =
    ["script", "style", "pre", "textarea", "svg", "template", "codeblock"];
const INLINE_CODE_ELEMENTS: [&str; 6] = ["code", "kbd", "samp", "tt", "var", "math"];
/// Template tags whose body is code, with a part of the tag that ends it.
const CODE_TEMPLATES: [(&str, &str); 4] = [
    ("highlight", "highlight"),
    ("codeblock", "endcodeblock"),
    ("capture", "endcapture"),
    ("code", "code"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Host {
    Mdx,
    Other,
}

/// `code_spans` are ascending ranges in which nothing is markup.
pub(super) fn mark(canvas: &mut Canvas<'_>, host: Host, code_spans: &[Range<usize>]) {
    let text = canvas.text;
    let mut spans = code_spans.iter().peekable();
    let mut at = 0;
    while at < text.len() {
        if let Some(span) = spans.next_if(|span| span.start <= at) {
            at = at.max(span.end);
            continue;
        }
        let before = at.checked_sub(1).map(|at| text.as_bytes()[at]);
        let found = match text.as_bytes()[at] {
            _ if before == Some(b'\\') || canvas.kind_at(at) == Some(Behaviour) => None,
            b'<' => element(&text[at..], host),
            b'{' => Some(braces(&text[at..], host)),
            b'i' | b'e' if host == Host::Mdx && matches!(before, None | Some(b'\n')) => {
                module_statement(&text[at..])
            }
            _ => None,
        };
        let length = found.map_or(1, |(length, _)| length);
        match found {
            Some((_, Behaviour)) => canvas.paint(at..at + length, Behaviour),
            Some(_) => canvas.demote(at..at + length),
            None => {}
        }
        at += length;
    }
}

fn through(text: &str, closer: &str) -> usize {
    text.find(closer).map_or(text.len(), |at| at + closer.len())
}

/// The length of `text` up to the first `closer`, in any letter case, within its paragraph.
fn through_in_paragraph(text: &str, closer: &str) -> usize {
    scan(text, closer, |rest| rest.starts_with(b"\n\n"))
}

fn scan(text: &str, closer: &str, gives_up: impl Fn(&[u8]) -> bool) -> usize {
    let bytes = text.as_bytes();
    for at in 1..bytes.len() {
        let rest = &bytes[at..];
        if rest.get(..closer.len()).is_some_and(|s| s.eq_ignore_ascii_case(closer.as_bytes())) {
            return at + closer.len();
        } else if gives_up(rest) {
            return at;
        }
    }
    bytes.len()
}

fn element(text: &str, host: Host) -> Option<(usize, RegionKind)> {
    if let Some(comment) = text.strip_prefix("<!--") {
        let length = through(comment, "-->");
        let is_read = directive::is_directive(comment[..length].trim());
        return Some((length + 4, if is_read { Behaviour } else { Documentation }));
    }
    for (opener, closer) in [("<%", "%>"), ("<?", "?>")] {
        if text.starts_with(opener) {
            return Some((through_in_paragraph(text, closer), Behaviour));
        }
    }
    if !text[1..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '/') {
        return None;
    }
    let name = text[1..].split(|c: char| !c.is_ascii_alphanumeric()).next()?.to_ascii_lowercase();
    let length = tag_length(text, host);
    let tag = &text[..length];
    let has_body = !tag.ends_with("/>");
    let is_active = host == Host::Mdx
        || matches!(name.as_str(), "iframe" | "object" | "embed" | "form" | "meta" | "link")
        || tag.contains("javascript:")
        || tag.split_whitespace().any(|word| word.starts_with("on") && word.contains('='));
    let kind = if is_active { Behaviour } else { Documentation };
    Some(if CODE_ELEMENTS.contains(&name.as_str()) {
        let end = if has_body { scan(text, &format!("</{name}>"), |_| false) } else { length };
        (end.max(length), Behaviour)
    } else if has_body && INLINE_CODE_ELEMENTS.contains(&name.as_str()) {
        (through_in_paragraph(text, &format!("</{name}>")).max(length), kind)
    } else {
        (length, kind)
    })
}

fn tag_length(text: &str, host: Host) -> usize {
    let bytes = text.as_bytes();
    let mut quote = None;
    let mut at = 1;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\n' if host == Host::Other && bytes[at - 1] == b'\n' => break,
            _ if quote == Some(byte) => quote = None,
            _ if quote.is_some() => {}
            b'"' | b'\'' if bytes[at - 1] == b'=' => quote = Some(byte),
            b'{' if host == Host::Mdx => at += balanced(&text[at..], host) - 1,
            b'>' => return at + 1,
            _ => {}
        }
        at += 1;
    }
    at
}

fn braces(text: &str, host: Host) -> (usize, RegionKind) {
    let closer = match text.as_bytes().get(1) {
        _ if host == Host::Mdx => return (balanced(text, host), Behaviour),
        Some(b'%') => "%}",
        Some(b'{') => "}}",
        _ => return (balanced(text, host), Documentation),
    };
    let length = through_in_paragraph(text, closer);
    let name = text[..length].trim_start_matches(['{', '%', '<', '-', ' ']).split(' ').next();
    let body = CODE_TEMPLATES.iter().find(|(opener, _)| name == Some(opener));
    let body_length = body.map_or(0, |(_, end)| {
        let body = &text[length..];
        let ends = |tag: &&str| tag.rsplit('{').next().is_some_and(|name| name.contains(end));
        let mut length = 0;
        body.split_inclusive(closer).inspect(|tag| length += tag.len()).find(ends);
        length
    });
    (length + body_length, Behaviour)
}

/// The length of the `{…}` that starts `text`.
fn balanced(text: &str, host: Host) -> usize {
    let bytes = text.as_bytes();
    let mut depth = 0_usize;
    let mut quote = None;
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\n' if host == Host::Other && bytes[at - 1] == b'\n' => return at,
            b'\n' if quote != Some(b'`') => quote = None,
            _ if quote == Some(byte) && bytes[at - 1] != b'\\' => quote = None,
            _ if quote.is_some() => {}
            b'"' | b'`' if host == Host::Mdx => quote = Some(byte),
            b'\'' if host == Host::Mdx && !bytes[at - 1].is_ascii_alphabetic() => {
                quote = Some(byte);
            }
            b'{' => depth += 1,
            b'}' if depth == 1 => return at + 1,
            b'}' => depth -= 1,
            _ => {}
        }
    }
    bytes.len()
}

/// An `import` or `export` runs to the first blank line outside brackets and template strings.
fn module_statement(text: &str) -> Option<(usize, RegionKind)> {
    let rest = text.strip_prefix("import").or_else(|| text.strip_prefix("export"))?;
    if !rest.starts_with([' ', '{', '*']) {
        return None;
    }
    let mut depth = 0_usize;
    let mut in_template = false;
    let end = text.as_bytes().windows(2).position(|pair| {
        match pair[0] {
            b'`' => in_template = !in_template,
            b'{' | b'(' | b'[' if !in_template => depth += 1,
            b'}' | b')' | b']' if !in_template => depth = depth.saturating_sub(1),
            _ => {}
        }
        pair == b"\n\n" && depth == 0 && !in_template
    });
    Some((end.unwrap_or(text.len()), Behaviour))
}
