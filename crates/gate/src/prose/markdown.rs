//! Markdown, with the MDX and MyST dialects.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::RegionKind::{Behaviour, Documentation, Heading, Prose};
use super::canvas::{Canvas, lines_of};
use super::embedded::{self, Host};
use super::{sphinx, words};

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_HEADING_ATTRIBUTES)
    .union(Options::ENABLE_MATH);
/// How many MyST admonitions inside one another are read as prose.
const MAX_NESTING: u8 = 3;
const INCLUDES: [&str; 6] = ["--8<--", "<<< ", "!include", "!INCLUDE", "[!INCLUDE", "@include"];

pub(super) fn paint_document(canvas: &mut Canvas<'_>, host: Host) {
    let text = canvas.text;
    let body = front_matter_length(text);
    canvas.paint(0..body, Behaviour);
    canvas.paint_excerpt(std::slice::from_ref(&(body..text.len())), |body| paint(body, host));
}

pub(super) fn paint(canvas: &mut Canvas<'_>, host: Host) {
    paint_nested(canvas, host, 0);
}

fn front_matter_length(text: &str) -> usize {
    let mut lines = lines_of(text, 0..text.len());
    let fence = lines.next().map_or("", |line| text[line].trim_end());
    // Pelican and MultiMarkdown take unfenced `Key: value` lines, up to the first blank one.
    let key = fence.split_once(": ").map_or("", |(key, _)| key);
    if crate::words::is_one_of(key, "title date slug author authors category tags template") {
        let fields = lines.take_while(|line| !text[line.clone()].trim().is_empty());
        return fields.last().map_or(fence.len(), |line| line.end);
    }
    if !matches!(fence, "---" | "+++" | ";;;") {
        return 0;
    }
    let closes = |line: &str| line == fence || line == "...";
    lines.find(|line| closes(text[line.clone()].trim_end())).map_or(0, |line| line.end)
}

fn paint_nested(canvas: &mut Canvas<'_>, host: Host, depth: u8) {
    let text = canvas.text;
    canvas.paint(canvas.all(), Documentation);
    // MDX has no HTML blocks: Markdown goes on between its tags.
    let without_tags = (host == Host::Mdx).then(|| text.replace('<', "%"));
    let mut code_spans = Vec::new();
    let mut admonitions = Vec::new();
    let mut kind = Prose;
    let mut link_text_is_target = Vec::new();
    let mut in_code_block = false;
    let parser = Parser::new_ext(without_tags.as_deref().unwrap_or(text), OPTIONS);
    for (event, range) in parser.into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { .. }) => kind = Heading,
            Event::End(TagEnd::Heading(_)) => kind = Prose,
            Event::Start(Tag::Link { link_type, .. } | Tag::Image { link_type, .. }) => {
                let has_own_text = matches!(link_type, LinkType::Inline | LinkType::Reference);
                let inside_target = link_text_is_target.last() == Some(&true);
                link_text_is_target.push(inside_target || !has_own_text);
            }
            Event::End(TagEnd::Link | TagEnd::Image) => drop(link_text_is_target.pop()),
            Event::Start(Tag::CodeBlock(block)) => {
                in_code_block = true;
                canvas.paint(range.clone(), Behaviour);
                if depth < MAX_NESTING
                    && matches!(&block, CodeBlockKind::Fenced(info) if is_admonition(info))
                {
                    admonitions.push(range);
                }
            }
            Event::End(TagEnd::CodeBlock) => in_code_block = false,
            Event::Start(Tag::HtmlBlock) => {
                canvas.paint(range.clone(), Prose);
                words::mark_code_spans(canvas, range);
            }
            Event::Text(_) | Event::SoftBreak
                if !in_code_block && link_text_is_target.last() != Some(&true) =>
            {
                canvas.paint(range, kind);
            }
            Event::Code(_) => code_spans.push(range),
            _ => {}
        }
    }
    mark_extension_lines(canvas);
    embedded::mark(canvas, host, &code_spans);
    words::demote_non_words(canvas);
    for block in admonitions {
        paint_admonition(canvas, block, host, depth);
    }
}

fn is_admonition(info: &str) -> bool {
    let name = info.trim_start().strip_prefix('{').and_then(|rest| rest.split_once('}'));
    name.is_some_and(|(name, _)| sphinx::holds_prose(name))
}

fn paint_admonition(canvas: &mut Canvas<'_>, block: Range<usize>, host: Host, depth: u8) {
    let text = canvas.text;
    let lines: Vec<_> = lines_of(text, block.clone()).collect();
    if let [_, body @ .., _] = lines.as_slice() {
        canvas.paint(block, Documentation);
        canvas.paint_excerpt(body, |body| paint_nested(body, host, depth + 1));
    }
}

/// Line syntax that site generators add: containers, options, labels and includes.
fn mark_extension_lines(canvas: &mut Canvas<'_>) {
    let text = canvas.text;
    let mut code_fence = None;
    for range in lines_of(text, canvas.all()) {
        let line = text[range.clone()].trim();
        let after_colons = line.trim_start_matches(':');
        let colons = line.len() - after_colons.len();
        if let Some(opening) = code_fence {
            canvas.paint(range, Behaviour);
            code_fence = (colons < opening || !after_colons.is_empty()).then_some(opening);
        } else if canvas.kind_at(range.end.saturating_sub(1)) == Some(Behaviour) {
            continue;
        } else if colons >= 3 && after_colons.starts_with('{') && !is_admonition(after_colons) {
            canvas.paint(range, Behaviour);
            code_fence = Some(colons);
        } else if INCLUDES.iter().any(|start| line.starts_with(start))
            || (colons >= 3 && after_colons.trim_end_matches('.').contains('.'))
        {
            canvas.paint(range, Behaviour);
        } else if colons >= 3 || ["!!! ", "??? ", "$ "].iter().any(|s| line.starts_with(s)) {
            canvas.demote(range);
        }
    }
}
