//! The links and headings of a Markdown document.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeWithOffset};

use super::{Link, LinkKind, html};

pub(super) struct Heading {
    pub span: Range<usize>,
    /// The text that a reader sees.
    pub title: String,
}

#[derive(Default)]
pub(super) struct Outline {
    pub headings: Vec<Heading>,
    /// The `id` and `name` attributes of raw HTML.
    pub ids: Vec<String>,
}

/// The front matter with its fences; empty if there is none.
pub(super) fn front_matter(text: &str) -> &str {
    let mut lines = text.split_inclusive('\n');
    let Some(first) = lines.next().filter(|line| matches!(line.trim_end(), "---" | "+++")) else {
        return "";
    };
    let mut end = first.len();
    for line in lines {
        // A rule that is followed by a blank line opens no front matter.
        if end == first.len() && line.trim().is_empty() {
            break;
        }
        end += line.len();
        if line.trim_end() == first.trim_end() {
            return &text[..end];
        }
    }
    ""
}

fn parser(body: &str) -> Parser<'_> {
    let github = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_MATH;
    Parser::new_ext(body, github)
}

pub(super) fn links(text: &str) -> Vec<Link> {
    let offset = front_matter(text).len();
    let body = &text[offset..];
    let mut links = Vec::new();
    let mut add = |target: Range<usize>, kind| {
        links.push(Link { target: target.start + offset..target.end + offset, kind });
    };

    let mut events = parser(body).into_offset_iter();
    let mut labels = HashSet::new();
    // For each link that is open, whether its destination follows its text.
    let mut open = Vec::new();
    let mut text_end = 0;
    for (event, span) in events.by_ref() {
        match event {
            Event::Start(Tag::Link { link_type, id, .. } | Tag::Image { link_type, id, .. }) => {
                open.push(link_type == LinkType::Inline);
                labels.insert(id);
                text_end = span.start;
                continue;
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                let after_text = body.get(text_end..span.end).and_then(|rest| rest.find("]("));
                if let (Some(true), Some(at)) = (open.pop(), after_text) {
                    add(destination(&body[..span.end], text_end + at + 2), LinkKind::Markup);
                }
            }
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                for tag in html::tags(body, span.clone()) {
                    tag.values_of(&["href", "src"]).for_each(|value| add(value, LinkKind::Html));
                    let is_one_url =
                        |value: &Range<usize>| !body[value.clone()].contains([' ', ',']);
                    tag.values_of(&["srcset"])
                        .filter(is_one_url)
                        .for_each(|v| add(v, LinkKind::Html));
                }
            }
            _ => {}
        }
        text_end = span.end;
    }

    let definitions = events.reference_definitions();
    let used: HashSet<_> =
        labels.iter().filter_map(|label| Some(definitions.get(label)?.span.start)).collect();
    for (_, definition) in definitions.iter() {
        let span = &definition.span;
        let mut label_ends = body[span.clone()].match_indices("]:").map(|(at, _)| span.start + at);
        if let Some(at) = label_ends.find(|&at| !body[..at].ends_with('\\')) {
            let is_used = used.contains(&span.start);
            let kind = if is_used { LinkKind::Markup } else { LinkKind::UnusedDefinition };
            add(destination(&body[..span.end], at + 2), kind);
        }
    }
    links
}

pub(super) fn prose(text: &str) -> Vec<Range<usize>> {
    let offset = front_matter(text).len();
    // For each element that is open, whether its text is code or only labels a link.
    let (mut open, mut spans) = (Vec::new(), Vec::new());
    for (event, span) in TextMergeWithOffset::new(parser(&text[offset..]).into_offset_iter()) {
        match event {
            Event::Start(Tag::Link { link_type, .. }) => open.push(link_type != LinkType::Autolink),
            Event::Start(tag) => open.push(matches!(tag, Tag::CodeBlock(_) | Tag::Image { .. })),
            Event::End(_) => drop(open.pop()),
            Event::Text(_) if !open.contains(&true) => {
                spans.push(span.start + offset..span.end + offset);
            }
            _ => {}
        }
    }
    spans
}

/// The destination that the parser accepted at or after `at`, without its angle brackets.
fn destination(text: &str, at: usize) -> Range<usize> {
    let mut rest = text[at..].trim_start_matches([' ', '\t']);
    if rest.starts_with(['\r', '\n']) {
        rest = rest.trim_start_matches(['\r', '\n', ' ', '\t', '>']);
    }
    let is_bracketed = rest.starts_with('<');
    let start = text.len() - rest.len() + usize::from(is_bracketed);
    let (mut depth, mut is_escaped) = (0_usize, false);
    for (at, byte) in text.bytes().enumerate().skip(start) {
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' if !is_bracketed => return start..at,
            _ if is_escaped => {}
            b'>' if is_bracketed => return start..at,
            _ if is_bracketed => {}
            b'(' => depth += 1,
            b')' if depth == 0 => return start..at,
            b')' => depth -= 1,
            _ => {}
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    start..text.len()
}

pub(super) fn outline(text: &str) -> Outline {
    let offset = front_matter(text).len();
    let body = &text[offset..];
    let heading =
        |span: Range<usize>, title| Heading { span: span.start + offset..span.end + offset, title };
    let mut outline = Outline::default();
    let mut title: Option<String> = None;
    let mut images = 0_usize;
    for (event, span) in parser(body).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { .. }) => title = Some(String::new()),
            Event::End(TagEnd::Heading(_)) => {
                outline.headings.extend(title.take().map(|title| heading(span, title)));
            }
            Event::Start(Tag::Image { .. }) => images += 1,
            Event::End(TagEnd::Image) => images = images.saturating_sub(1),
            Event::Text(text) | Event::Code(text) | Event::InlineMath(text) if images == 0 => {
                title.iter_mut().for_each(|title| title.push_str(&text));
            }
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                for tag in html::tags(body, span.clone()) {
                    outline
                        .ids
                        .extend(tag.values_of(&["id", "name"]).map(|id| body[id].to_owned()));
                    if tag.is(&["h1", "h2", "h3", "h4", "h5", "h6"])
                        && let Some(length) = body[tag.end..].find(&format!("</{}", tag.name))
                    {
                        let content = tag.end..tag.end + length;
                        let title = html::plain_text(&body[content.clone()]).replace("&amp;", "&");
                        outline.headings.push(heading(content, title));
                    }
                }
            }
            _ => {}
        }
    }
    outline
}
