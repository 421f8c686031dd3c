//! The plainest links and the titles of a reStructuredText document.

use std::ops::Range;

use super::{Link, LinkKind};

/// Directives whose body is ordinary text. Any other body may be code.
const PROSE_DIRECTIVES: &[&str] = &[
    "admonition",
    "attention",
    "caution",
    "danger",
    "hint",
    "important",
    "note",
    "seealso",
    "tip",
    "warning",
];

/// A piece of a document that is not code, and where it starts.
enum Piece<'a> {
    /// A line after its `.. `.
    Markup(usize, &'a str),
    /// What a line has between inline literals, which may run over several lines.
    Prose(usize, &'a str),
}

fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    // Lines that are indented deeper than this are in a literal block, a directive or a comment.
    let mut opaque_below = None;
    let mut in_doctest = false;
    let mut in_literal = false;
    let mut end = 0;
    for raw in text.split_inclusive('\n') {
        let line = raw.trim();
        let indent = raw.len() - raw.trim_start().len();
        let mut start = end + indent;
        end += raw.len();
        if line.is_empty() {
            (in_doctest, in_literal) = (false, false);
            continue;
        }
        in_doctest |= line.starts_with(">>>");
        if in_doctest || opaque_below.is_some_and(|depth| indent > depth) {
            continue;
        }
        if let Some(markup) = line.strip_prefix(".. ").or((line == "..").then_some("")) {
            let name = markup.split_once("::").map(|(name, _)| name.trim());
            let is_prose = name.is_some_and(|name| PROSE_DIRECTIVES.contains(&name));
            opaque_below = (!is_prose).then_some(indent);
            pieces.push(Piece::Markup(start + line.len() - markup.len(), markup));
            continue;
        }
        opaque_below = line.ends_with("::").then_some(indent);
        for (index, piece) in line.split("``").enumerate() {
            in_literal ^= index > 0;
            pieces.extend((!in_literal).then_some(Piece::Prose(start, piece)));
            start += piece.len() + 2;
        }
    }
    pieces
}

pub(super) fn prose(text: &str) -> Vec<Range<usize>> {
    let span = |piece| match piece {
        Piece::Prose(start, words) => Some(start..start + words.len()),
        Piece::Markup(..) => None,
    };
    pieces(text).into_iter().filter_map(span).collect()
}

pub(super) fn links(text: &str) -> Vec<Link> {
    let mut targets = Vec::new();
    for piece in pieces(text) {
        match piece {
            Piece::Markup(start, markup) => {
                let end = start + markup.len();
                targets.extend(explicit_target(markup).map(|target| end - target.len()..end));
            }
            Piece::Prose(start, words) => targets.extend(
                embedded_targets(words).into_iter().map(|at| start + at.start..start + at.end),
            ),
        }
    }
    // A trailing underscore names another target, not a file.
    targets.retain(|at| {
        let target = &text[at.clone()];
        !target.ends_with('_') && !target.contains([' ', '\\', '`', '|'])
    });
    targets.into_iter().map(|target| Link { target, kind: LinkKind::Markup }).collect()
}

/// The end of `_name: target`, `image:: target` or `figure:: target`.
fn explicit_target(markup: &str) -> Option<&str> {
    if markup.starts_with('_') {
        return markup.rsplit_once(": ").map(|(_, target)| target.trim_start());
    }
    let (directive, target) = markup.split_once(":: ")?;
    matches!(directive.rsplit(' ').next()?, "image" | "figure").then(|| target.trim_start())
}

/// Each `` `text <target>`_ ``.
fn embedded_targets(words: &str) -> Vec<Range<usize>> {
    let mut targets = Vec::new();
    let mut done = 0;
    for (end, _) in words.match_indices(">`_") {
        if let Some(open) = words[done..end].rfind('<').map(|at| done + at)
            && (open == 0 || words[..open].ends_with([' ', '`']))
        {
            targets.push(open + 1..end);
        }
        done = end;
    }
    targets
}

pub(super) fn is_underline(line: &str) -> bool {
    let line = line.trim().as_bytes();
    line.len() >= 2 && line[0].is_ascii_punctuation() && line.iter().all(|&byte| byte == line[0])
}

/// What each `` `Title`_ ``, `Title_` and `` `text <Title_>`_ `` names.
pub(super) fn implicit_references(text: &str) -> impl Iterator<Item = &str> {
    let phrases =
        text.match_indices("`_").filter_map(|(end, _)| Some(text[..end].rsplit_once('`')?.1));
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-'));
    phrases.map(embedded_name).chain(words.filter_map(|word| word.strip_suffix('_')))
}

/// What each `` :ref:`page:Title` `` names, since Sphinx can label sections by their titles.
pub(super) fn section_references(text: &str) -> impl Iterator<Item = &str> {
    let roles = text.split("ref:`").skip(1).chain(text.split("{ref}`").skip(1));
    let names = roles.filter_map(|rest| Some(embedded_name(rest.split_once('`')?.0)));
    names.flat_map(|name| [name, name.split_once(':').map_or(name, |(_, title)| title)])
}

fn embedded_name(reference: &str) -> &str {
    let embedded = reference.strip_suffix('>').and_then(|rest| rest.rsplit_once('<'));
    embedded.map_or(reference, |(_, name)| name)
}
