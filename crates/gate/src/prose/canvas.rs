//! A kind for each byte of a text. Parsers paint broadly first, then over the exceptions.

use std::ops::Range;

use super::{Region, RegionKind};

pub(super) struct Canvas<'a> {
    pub(super) text: &'a str,
    /// `None` is code.
    kinds: Vec<Option<RegionKind>>,
}

impl<'a> Canvas<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, kinds: vec![None; text.len()] }
    }

    pub(super) fn all(&self) -> Range<usize> {
        0..self.text.len()
    }

    pub(super) fn kind_at(&self, offset: usize) -> Option<RegionKind> {
        self.kinds.get(offset).copied().flatten()
    }

    pub(super) fn paint(&mut self, range: Range<usize>, kind: RegionKind) {
        if let Some(kinds) = self.kinds.get_mut(range) {
            kinds.fill(Some(kind));
        }
    }

    /// Turns running text in `range` into documentation, and leaves stricter kinds as they are.
    pub(super) fn demote(&mut self, range: Range<usize>) {
        for kind in self.kinds.get_mut(range).unwrap_or_default() {
            if kind.is_some_and(RegionKind::is_running_text) {
                *kind = Some(RegionKind::Documentation);
            }
        }
    }

    /// Lets `painter` see `lines` as a text of their own, such as a comment without its margin.
    pub(super) fn paint_excerpt(
        &mut self,
        lines: &[Range<usize>],
        painter: impl FnOnce(&mut Canvas<'_>),
    ) {
        let text: String = lines.iter().flat_map(|line| [&self.text[line.clone()], "\n"]).collect();
        let mut excerpt = Canvas::new(&text);
        painter(&mut excerpt);
        let mut start = 0;
        for line in lines {
            self.kinds[line.clone()].copy_from_slice(&excerpt.kinds[start..start + line.len()]);
            start += line.len() + 1;
        }
    }

    pub(super) fn regions(&self) -> Vec<Region> {
        let mut regions = Vec::new();
        let mut start = 0;
        for run in self.kinds.chunk_by(|a, b| a == b) {
            if let Some(kind) = run[0] {
                regions.push(Region { range: start..start + run.len(), kind });
            }
            start += run.len();
        }
        regions
    }
}

/// The lines of `text[range]`, without their line feeds.
pub(super) fn lines_of(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut start = range.start;
    text[range].split('\n').map(move |line| {
        let range = start..start + line.len();
        start = range.end + 1;
        range
    })
}

/// The offset at which `tail`, a suffix of `text[..end]`, begins.
pub(super) fn start_of(tail: &str, end: usize) -> usize {
    end - tail.len()
}
