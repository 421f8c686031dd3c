//! Text whose structure lies in its lines and indentation: reStructuredText, plain documents,
//! docstrings and comments. Their conventions mix freely, so one reader knows them all.

use std::ops::Range;

use super::RegionKind::{self, Behaviour, Documentation, Heading, Prose};
use super::canvas::{Canvas, lines_of, start_of};
use super::embedded::{self, Host};
use super::{line, sphinx, words};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    ReStructuredText,
    PlainText,
    Comment,
}

#[derive(Clone, Copy)]
struct Line<'a> {
    /// Without surrounding space.
    body: &'a str,
    start: usize,
    indent: usize,
}

impl<'a> Line<'a> {
    fn new(text: &'a str, range: Range<usize>) -> Self {
        let whole = &text[range.clone()];
        let body = whole.trim_start();
        let margin = &whole[..whole.len() - body.len()];
        let indent = margin.chars().map(|c| if c == '\t' { 8 } else { 1 }).sum();
        Self { body: body.trim_end(), start: start_of(body, range.end), indent }
    }

    fn end(&self) -> usize {
        self.start + self.body.len()
    }

    fn is_blank(&self) -> bool {
        self.body.is_empty()
    }
}

struct Reader<'a, 'c> {
    canvas: &'c mut Canvas<'a>,
    dialect: Dialect,
    lines: &'c [Line<'a>],
    next: usize,
    /// Where the last prose began, if text indented beyond it would be an example.
    margin: Option<usize>,
    /// The indentation of the `Args:` line whose entries are being read.
    entries_below: Option<usize>,
}

pub(super) fn paint(canvas: &mut Canvas<'_>, dialect: Dialect) {
    let text = canvas.text;
    canvas.paint(canvas.all(), Prose);
    let lines: Vec<_> = lines_of(text, canvas.all()).map(|range| Line::new(text, range)).collect();
    let mut reader =
        Reader { canvas, dialect, lines: &lines, next: 0, margin: None, entries_below: None };
    while let Some(&line) = lines.get(reader.next) {
        reader.next += 1;
        if !line.is_blank() && !reader.block(line) && !reader.explicit_markup(line) {
            reader.paragraph_line(line);
        }
    }
    let code_spans = words::mark_code_spans(canvas, canvas.all());
    embedded::mark(canvas, Host::Other, &code_spans);
    words::demote_non_words(canvas);
}

impl<'a> Reader<'a, '_> {
    fn previous(&self) -> Option<&Line<'a>> {
        self.lines.get(self.next.checked_sub(2)?)
    }

    /// Paints from `start` over the following lines for as long as they `belong`.
    fn take(&mut self, start: usize, kind: RegionKind, mut belongs: impl FnMut(&Line<'a>) -> bool) {
        self.next += self.lines[self.next..].iter().take_while(|line| belongs(line)).count();
        self.canvas.paint(start..self.lines[self.next - 1].end(), kind);
    }

    fn take_through(&mut self, start: usize, kind: RegionKind, closes: impl Fn(&str) -> bool) {
        let mut closed = false;
        self.take(start, kind, |line| !std::mem::replace(&mut closed, closes(line.body)));
    }

    fn take_indented(&mut self, start: usize, kind: RegionKind, beyond: usize) {
        self.take(start, kind, |line| line.is_blank() || line.indent > beyond);
    }

    /// Takes the example or table that `line` opens, if it opens one.
    fn block(&mut self, line: Line<'a>) -> bool {
        let Line { body, start, indent } = line;
        let is_set_off = self.previous().is_some_and(|p| p.is_blank() || p.body.ends_with(':'));
        let underlines = self.previous().is_some_and(|previous| !previous.is_blank());
        let is_rst = self.dialect == Dialect::ReStructuredText;
        let is_rule = line::is_rule(body);
        let opens_fence = |fence: &&str| {
            if fence.starts_with('`') {
                let is_inline_code = body[fence.len()..].contains('`');
                !(is_inline_code || (is_rst && is_rule))
            } else {
                !(is_rst || (underlines && is_rule && body.len() > 3))
            }
        };
        if let Some(fence) = line::fence(body).filter(opens_fence) {
            self.take_through(start, Behaviour, |line| line.starts_with(fence));
        } else if body.starts_with(">>>") || body.starts_with("$ ") {
            self.take(start, Behaviour, |line| !line.is_blank());
        } else if let Some(closer) = line::verbatim_closer(body) {
            self.take_through(start, Behaviour, |line| line.contains(closer));
        } else if body.starts_with("@example") {
            self.take(start, Behaviour, |line| line::after_tag(line.body).is_none());
        } else if line::is_table_border(body) {
            let mut after_border = false;
            self.take(start, Documentation, |line| {
                let was_border =
                    std::mem::replace(&mut after_border, line::is_table_border(line.body));
                !(was_border && line.is_blank())
            });
        } else if let Some(margin) = self.margin
            && is_set_off
            && indent >= margin + 2
            && line::after_bullet(body).is_none()
            && !body.starts_with(".. ")
        {
            self.take_indented(start, if is_rst { Documentation } else { Behaviour }, margin + 1);
        } else {
            return false;
        }
        true
    }

    /// Takes a directive, link target or comment of reStructuredText, if `line` opens one.
    fn explicit_markup(&mut self, line: Line<'a>) -> bool {
        let body = line::after_bullet(line.body).unwrap_or(line.body);
        let Some(markup) = body.strip_prefix(".. ").or((body == "..").then_some("")) else {
            return false;
        };
        match markup.split_once("::") {
            Some((name, argument)) if sphinx::holds_prose(name.trim()) => {
                let prose = if sphinx::is_admonition(name.trim()) { argument } else { "" };
                self.canvas.demote(line.start..start_of(prose, line.end()));
                self.margin = None;
                if argument.ends_with("::") {
                    self.literal_block(line, line.indent + 3);
                }
            }
            Some(_) => self.take_indented(line.start, Behaviour, line.indent),
            None => self.take_indented(line.start, Documentation, line.indent),
        }
        true
    }

    fn paragraph_line(&mut self, line: Line<'a>) {
        let following = self.lines.get(self.next).map_or("", |line| line.body);
        let is_underlined = line::is_rule(following)
            && !following.starts_with(">>>")
            && (line::fence(following).is_none() || following.len() >= line.body.len().max(4));
        if self.dialect != Dialect::Comment && (is_underlined || line.body.starts_with("# ")) {
            self.canvas.paint(line.start..line.end(), Heading);
            self.next += usize::from(is_underlined);
            self.margin = None;
            return;
        }
        self.entries_below = self.entries_below.filter(|&indent| line.indent > indent);
        let item = line::after_bullet(line.body).unwrap_or(line.body);
        let labelled = line::after_tag(item)
            .or_else(|| line::after_field(item))
            .or_else(|| self.entries_below.and_then(|_| line::after_entry_name(item)));
        let is_code = self.dialect != Dialect::ReStructuredText && line::looks_like_code(item);
        let prose = labelled.unwrap_or(if is_code { "" } else { item });
        self.canvas.demote(line.start..start_of(prose, line.end()));

        let margin = line.indent + line.body.len() - item.len();
        let is_section = line::is_section(line.body);
        self.margin = (!is_section && labelled.is_none() && !line::is_rule(item)).then_some(margin);
        if is_section {
            self.entries_below = Some(line.indent);
        } else if line.body.ends_with("::") {
            self.literal_block(line, margin);
        }
    }

    fn literal_block(&mut self, opener: Line<'a>, margin: usize) {
        let Some(first) = self.lines[self.next..].iter().find(|line| !line.is_blank()) else {
            return;
        };
        if first.indent > opener.indent {
            self.take_indented(opener.end(), Behaviour, margin.min(first.indent - 1));
        } else if let Some(quote) = first.body.chars().next().filter(char::is_ascii_punctuation) {
            self.take(opener.end(), Behaviour, |l| l.is_blank() || l.body.starts_with(quote));
        }
    }
}
