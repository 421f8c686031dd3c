//! Tells the prose of a file from its code, and from what only looks like prose.

mod canvas;
mod comment;
mod directive;
mod embedded;
mod format;
mod grammar;
mod help_text;
mod line;
mod markdown;
mod source;
mod sphinx;
#[cfg(test)]
mod tests;
mod text;
mod words;

use std::ops::Range;

use driveby_core::RepoPath;

use canvas::Canvas;
use embedded::Host;
use format::Format;
use text::Dialect;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub range: Range<usize>,
    pub kind: RegionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    /// Running text of a document or comment, where changing a word is harmless.
    Prose,
    /// The text of a heading. Changing it moves an anchor.
    Heading,
    /// The rest of a document or comment: markup, inline code, URLs, names, licence headers,
    /// commented-out code, and documentation that becomes help text.
    Documentation,
    /// A string literal, with any code that is interpolated into it.
    Literal,
    /// What only looks like prose: code blocks, front matter, templates, directive comments.
    Behaviour,
}

impl RegionKind {
    fn is_running_text(self) -> bool {
        matches!(self, Self::Prose | Self::Heading)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unparsed {
    UnknownType,
    /// The parser failed, or ran out of its allowance, at or shortly before this line.
    Syntax {
        line: u32,
    },
}

/// The kind of the one region that holds all of `range`. `regions` are as [`parse`] gives them.
pub fn kind_of(regions: &[Region], range: &Range<usize>) -> Option<RegionKind> {
    let region = regions.get(regions.partition_point(|it| it.range.end <= range.start))?;
    (region.range.start <= range.start && range.end <= region.range.end).then_some(region.kind)
}

/// Whether the path alone names a parser. [`parse`] also knows scripts by their first line.
pub fn is_known_type(path: &RepoPath) -> bool {
    Format::of_path(path).is_some()
}

/// Whether the path names source code that [`parse`] knows, as opposed to a document.
pub fn is_source_code(path: &RepoPath) -> bool {
    matches!(Format::of_path(path), Some(Format::Source(_)))
}

/// The regions of a file, ascending and disjoint. Bytes in none of them are code.
pub fn parse(path: &RepoPath, text: &str) -> Result<Vec<Region>, Unparsed> {
    let format = Format::of(path, text).ok_or(Unparsed::UnknownType)?;
    if !text.contains("\r\n") {
        return regions(format, text);
    }
    // Where each CRLF's line feed lies once the carriage returns are gone.
    let feeds: Vec<_> = text.match_indices("\r\n").enumerate().map(|(n, (at, _))| at - n).collect();
    let original = |offset: usize| offset + feeds.partition_point(|&feed| feed < offset);
    let mut regions = regions(format, &text.replace("\r\n", "\n"))?;
    for Region { range, .. } in &mut regions {
        *range = original(range.start)..original(range.end);
    }
    Ok(regions)
}

fn regions(format: Format, text: &str) -> Result<Vec<Region>, Unparsed> {
    let mut canvas = Canvas::new(text);
    match format {
        Format::Markdown => markdown::paint_document(&mut canvas, Host::Other),
        Format::Mdx => markdown::paint_document(&mut canvas, Host::Mdx),
        Format::ReStructuredText => text::paint(&mut canvas, Dialect::ReStructuredText),
        Format::PlainText => text::paint(&mut canvas, Dialect::PlainText),
        Format::Source(language) => source::paint(&mut canvas, language)?,
    }
    Ok(canvas.regions())
}
