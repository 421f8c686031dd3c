//! One file's change, as text: its two sides, and the lines in which they differ.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use driveby_core::{Document, FileChange, FileVersion, RepoPath};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::prose::{self, Region, RegionKind, Unparsed};

pub(super) struct Edit<'a> {
    pub path: &'a RepoPath,
    pub before: Side<'a>,
    pub after: Side<'a>,
    pub hunks: Vec<Hunk>,
}

/// Whole lines, as byte ranges of each side.
pub(super) struct Hunk {
    pub removed: Range<usize>,
    pub added: Range<usize>,
}

pub(super) struct Side<'a> {
    path: &'a RepoPath,
    pub exists: bool,
    pub text: Cow<'a, str>,
    regions: OnceCell<Result<Vec<Region>, Unparsed>>,
    line_feeds: OnceCell<Vec<usize>>,
}

impl<'a> Edit<'a> {
    /// `None` unless each side that exists is a plain text file. Parses nothing.
    pub(super) fn of(change: &'a FileChange) -> Option<Self> {
        let before = Side::of(&change.path, change.before.as_ref())?;
        let after = Side::of(&change.path, change.after.as_ref())?;
        let hunks = hunks(&before.text, &after.text);
        Some(Self { path: &change.path, before, after, hunks })
    }

    /// The removed and the added text of each hunk.
    pub(super) fn changed_text(&self) -> impl Iterator<Item = (&Hunk, &str, &str)> {
        self.hunks.iter().map(|hunk| {
            (hunk, &self.before.text[hunk.removed.clone()], &self.after.text[hunk.added.clone()])
        })
    }

    pub(super) fn first_line(&self) -> Option<u32> {
        self.hunks.first().and_then(|hunk| self.after.line_at(hunk.added.start))
    }
}

impl<'a> Side<'a> {
    fn of(path: &'a RepoPath, file: Option<&'a FileVersion>) -> Option<Self> {
        let text = match file {
            Some(file) if file.mode.is_plain_file() => Document::decode(&file.bytes)?.text,
            Some(_) => return None,
            None => Cow::Borrowed(""),
        };
        let exists = file.is_some();
        Some(Self { path, exists, text, regions: OnceCell::new(), line_feeds: OnceCell::new() })
    }

    pub(super) fn regions(&self) -> Result<&[Region], Unparsed> {
        let regions = self.regions.get_or_init(|| prose::parse(self.path, &self.text));
        regions.as_deref().map_err(|why| *why)
    }

    pub(super) fn kind_of(&self, range: &Range<usize>) -> Option<RegionKind> {
        prose::kind_of(self.regions().ok()?, range)
    }

    pub(super) fn line_at(&self, offset: usize) -> Option<u32> {
        let find_feeds = || memchr::memchr_iter(b'\n', self.text.as_bytes()).collect();
        let feeds: &Vec<_> = self.line_feeds.get_or_init(find_feeds);
        u32::try_from(feeds.partition_point(|&feed| feed < offset) + 1).ok()
    }

    /// The text with comments, and whatever else `hides` picks, turned into spaces. Offsets are
    /// kept. Without a parse, only what is plainly a comment is hidden.
    pub(super) fn masked(&self, hides: fn(RegionKind) -> bool) -> String {
        let hidden = match self.regions() {
            Ok(regions) => regions
                .iter()
                .filter(|region| is_documentation(region.kind) || hides(region.kind))
                .map(|region| region.range.clone())
                .collect(),
            Err(_) => evident_comments(&self.text),
        };
        let mut bytes = self.text.as_bytes().to_vec();
        for range in hidden {
            bytes[range].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
        String::from_utf8(bytes).unwrap_or_else(|_| self.text.to_string())
    }
}

pub(super) fn is_documentation(kind: RegionKind) -> bool {
    matches!(kind, RegionKind::Prose | RegionKind::Heading | RegionKind::Documentation)
}

/// The lines of `text[range]` with their endings, each with its offset in `text`.
pub(super) fn lines_in<'t>(
    text: &'t str,
    range: &Range<usize>,
) -> impl Iterator<Item = (usize, &'t str)> + use<'t> {
    text[range.clone()].split_inclusive('\n').scan(range.start, |next, line| {
        *next += line.len();
        Some((*next - line.len(), line))
    })
}

pub(super) fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn evident_comments(text: &str) -> Vec<Range<usize>> {
    let mut in_block = false;
    let is_comment = |(_, line): &(usize, &str)| {
        let line = line.trim_start();
        let is_block = in_block || line.starts_with("/*");
        in_block = is_block && !line.contains("*/");
        let ends_in_code = is_block && !in_block && !line.trim_end().ends_with("*/");
        is_block && !ends_in_code || line.starts_with("//") || line.starts_with("# ")
    };
    let comments = lines_in(text, &(0..text.len())).filter(is_comment);
    comments.map(|(at, line)| at..at + line.len()).collect()
}

fn hunks(before: &str, after: &str) -> Vec<Hunk> {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let length = |lines: &[&str]| lines.iter().map(|line| line.len()).sum::<usize>();
    let (mut old_end, mut new_end) = (0, 0);
    let mut hunks: Vec<Hunk> = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, old_lines, new_lines) = operation.as_tag_tuple();
        let removed = old_end..old_end + length(&old[old_lines]);
        let added = new_end..new_end + length(&new[new_lines]);
        (old_end, new_end) = (removed.end, added.end);
        match hunks.last_mut() {
            _ if tag == DiffTag::Equal => {}
            Some(last) if last.added.end == added.start => {
                (last.removed.end, last.added.end) = (old_end, new_end);
            }
            _ => hunks.push(Hunk { removed, added }),
        }
    }
    hunks
}
