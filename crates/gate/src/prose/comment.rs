//! Comments and docstrings: takes off their delimiters and reads what is left as a document.

use std::ops::Range;

use super::RegionKind::{Behaviour, Documentation};
use super::canvas::{Canvas, lines_of, start_of};
use super::embedded::Host;
use super::format::Language;
use super::text::{self, Dialect};
use super::{directive, markdown};

const LICENCE_PHRASES: &str = "copyright (c)|copyright ©|copyright 19|copyright 20|copyright:|\
    spdx-license-identifier|licensed under|licensed to |permission is hereby granted|\
    all rights reserved|general public license|redistribution and use|@license|@copyright|\
    without warranty|mozilla public";

pub(super) fn is_rustdoc(comment: &str) -> bool {
    ["///", "//!", "/**", "/*!"].iter().any(|start| comment.starts_with(start))
        && !["////", "/***", "/**/"].iter().any(|start| comment.starts_with(start))
}

/// Paints comments that read as one text, such as a run of `//` lines.
pub(super) fn paint_group(canvas: &mut Canvas<'_>, group: &[Range<usize>], language: Language) {
    let text = canvas.text;
    let mut lines = Vec::new();
    let mut directives = Vec::new();
    let mut doubtful = Vec::new();
    let mut in_data = false;
    let is_script = matches!(language, Language::JavaScript | Language::TypeScript | Language::Tsx);
    for comment in group {
        canvas.paint(comment.clone(), Documentation);
        let first = lines.len();
        push_body_lines(text, comment.clone(), &mut lines);
        let mut is_read = directive::has_directive_delimiter(&text[comment.clone()]);
        let is_block = text[comment.clone()].starts_with("/*");
        let opening = lines[first..].iter().position(|line| !text[line.clone()].trim().is_empty());
        for (index, line) in lines[first..].iter().enumerate() {
            let body = text[line.clone()].trim();
            if is_script && is_block && opening == Some(index) {
                is_read |= directive::declares_globals(body);
            }
            if directive::has_strange_label(body, !is_block && text[line.clone()].starts_with(body))
            {
                doubtful.push(line.clone());
            }
            in_data |= directive::starts_data_block(body, language == Language::Go);
            match directive::is_directive(body) {
                true if index == 0 => is_read = true,
                true => directives.push(line.clone()),
                false => {}
            }
        }
        if is_read || in_data {
            directives.push(comment.clone());
        }
    }
    let is_markdown = language == Language::Rust
        && group.first().is_some_and(|first| is_rustdoc(&text[first.clone()]));
    paint_body(canvas, lines, is_markdown);
    for range in doubtful {
        canvas.demote(range);
    }
    for range in directives {
        canvas.paint(range, Behaviour);
    }
}

/// `body` is what stands between the quotes of `docstring`.
pub(super) fn paint_docstring(
    canvas: &mut Canvas<'_>,
    docstring: Range<usize>,
    body: Range<usize>,
) {
    canvas.paint(docstring, Documentation);
    let mut lines: Vec<_> = lines_of(canvas.text, body).collect();
    if let Some(rest) = lines.get_mut(1..) {
        dedent(canvas.text, rest);
    }
    canvas.paint_excerpt(&lines, |body| paint_unless_licence(body, false));
}

fn paint_body(canvas: &mut Canvas<'_>, mut lines: Vec<Range<usize>>, is_markdown: bool) {
    dedent(canvas.text, &mut lines);
    canvas.paint_excerpt(&lines, |body| paint_unless_licence(body, is_markdown));
}

fn paint_unless_licence(body: &mut Canvas<'_>, is_markdown: bool) {
    if is_markdown {
        markdown::paint(body, Host::Other);
    } else {
        text::paint(body, Dialect::Comment);
    }
    let lower = body.text.to_ascii_lowercase();
    let is_notice = |line: &str| line.trim_start().starts_with("copyright ");
    if LICENCE_PHRASES.split('|').any(|phrase| lower.contains(phrase))
        || lower.lines().any(is_notice)
    {
        body.demote(body.all());
    }
}

fn push_body_lines(text: &str, comment: Range<usize>, lines: &mut Vec<Range<usize>>) {
    let whole = &text[comment.clone()];
    if let Some(inner) = whole.strip_prefix("/*") {
        let inner = inner.strip_suffix("*/").unwrap_or(inner);
        let end = comment.start + 2 + inner.len();
        let start = start_of(inner.trim_start_matches(['*', '!', '<']), end);
        let after_star = |line: &Range<usize>| text[line.clone()].trim_start().strip_prefix('*');
        let is_starred = lines_of(text, start..end)
            .skip(1)
            .all(|line| after_star(&line).is_some() || text[line].trim().is_empty());
        let first = lines.len();
        lines.extend(lines_of(text, start..end).enumerate().map(|(index, line)| {
            let rest = after_star(&line).filter(|_| is_starred && index > 0);
            rest.map_or(line.clone(), |rest| start_of(rest, line.end)..line.end)
        }));
        if !is_starred {
            dedent(text, &mut lines[first..=first]);
            dedent(text, &mut lines[first + 1..]);
        }
    } else if whole.starts_with("=begin") {
        let is_text = |line: &Range<usize>| !text[line.clone()].starts_with("=end");
        lines.extend(lines_of(text, comment).skip(1).filter(is_text));
    } else {
        let body = match whole.strip_prefix("//") {
            Some(rest) => rest.trim_start_matches(['/', '!']),
            None => whole.strip_prefix("#:").unwrap_or_else(|| whole.trim_start_matches('#')),
        };
        lines.extend(lines_of(text, start_of(body, comment.end)..comment.end));
    }
}

fn dedent(text: &str, lines: &mut [Range<usize>]) {
    let margin = |line: &Range<usize>| {
        text[line.clone()].bytes().position(|byte| !matches!(byte, b' ' | b'\t'))
    };
    let common = lines.iter().filter_map(margin).min().unwrap_or(0);
    for line in lines {
        match margin(line) {
            // A tab among space-indented lines is how Go sets off an example.
            Some(own) if own == 1 && text.as_bytes()[line.start] == b'\t' => {}
            Some(_) => line.start += common,
            None => line.start = line.end,
        }
    }
}
