//! A file as the signals read it: its lines, which of them changed, and what in it is comment.

use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use driveby_core::{Document, MAX_FILE_BYTES, ReadError, RepoPath, Tree};
use driveby_gate::files::is_generated;
use driveby_gate::prose::{self, RegionKind};
use similar::{Algorithm, DiffTag};

use super::role::Role;

/// Past this, a diff is coarser but still right.
const DIFF_TIME: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct Source {
    pub path: RepoPath,
    pub role: Role,
    /// With line feeds only.
    pub text: String,
    comments: OnceLock<Option<Vec<Range<usize>>>>,
}

/// Indices of lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Source {
    /// `None` unless it is a text file of a size that is examined.
    pub(super) fn read(tree: &dyn Tree, path: &RepoPath) -> Result<Option<Self>, ReadError> {
        let file = tree.read(path)?.filter(|file| file.mode.is_plain_file());
        Ok(file.and_then(|file| Self::decode(path, &file.bytes)))
    }

    /// Sorted by path.
    pub(super) fn read_all(tree: &dyn Tree, paths: &[&RepoPath]) -> Result<Vec<Self>, ReadError> {
        let sources = Mutex::new(Vec::new());
        tree.read_each(paths, &|path, bytes| {
            let source = Self::decode(path, bytes);
            sources.lock().unwrap_or_else(PoisonError::into_inner).extend(source);
        })?;
        let mut sources = sources.into_inner().unwrap_or_else(PoisonError::into_inner);
        sources.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(sources)
    }

    fn decode(path: &RepoPath, bytes: &[u8]) -> Option<Self> {
        let document = Document::decode(bytes).filter(|_| bytes.len() <= MAX_FILE_BYTES)?;
        let text = Vec::from_iter(document.text.split('\n').map(|it| it.trim_end_matches('\r')));
        let text = text.join("\n");
        let role = match Role::of(path) {
            _ if is_generated(&text) => Role::Foreign,
            Role::Config if text.starts_with("#!") => Role::Script,
            role => role,
        };
        Some(Self { path: path.clone(), role, text, comments: OnceLock::new() })
    }

    pub(super) fn lines(&self) -> Vec<&str> {
        self.text.lines().collect()
    }

    pub(super) fn has_line(&self, trimmed: &str) -> bool {
        self.text.lines().any(|line| line.trim() == trimmed)
    }

    /// The line that holds `offset`.
    pub(super) fn line_around(&self, offset: usize) -> Range<usize> {
        let start = self.text[..offset].rfind('\n').map_or(0, |at| at + 1);
        start..self.text[offset..].find('\n').map_or(self.text.len(), |at| offset + at)
    }

    /// Where the text of the line with this index begins.
    pub(super) fn offset_of(&self, index: usize) -> usize {
        let start = self.text.split_inclusive('\n').take(index).map(str::len).sum();
        self.text.len() - self.text[start..].trim_start_matches([' ', '\t']).len()
    }

    pub(super) fn line_number(&self, offset: usize) -> u32 {
        u32::try_from(self.text[..offset].matches('\n').count() + 1).unwrap_or(u32::MAX)
    }

    /// Rust keeps its tests at the end of the file.
    pub(super) fn is_in_test_module(&self, offset: usize) -> bool {
        let opens = |(at, mark): (usize, &str)| {
            self.text[at + mark.len()..].lines().next().is_some_and(|line| line.ends_with('{'))
        };
        self.text[..offset].match_indices("#[cfg(test)]\nmod ").any(opens)
    }

    /// Docstrings count. Where no parser knows the file, the line's own look decides.
    pub(super) fn is_comment(&self, offset: usize) -> bool {
        let before = &self.text[self.line_around(offset).start..offset];
        if self.role == Role::Doc {
            return false;
        } else if before.trim_start().starts_with("//") {
            return true;
        }
        let parse = || {
            let regions = prose::parse(&self.path, &self.text).ok()?.into_iter();
            Some(regions.filter(|it| it.kind != RegionKind::Literal).map(|it| it.range).collect())
        };
        match self.comments.get_or_init(parse) {
            Some(comments) => {
                let next = comments.partition_point(|comment| comment.end <= offset);
                comments.get(next).is_some_and(|comment| comment.start <= offset)
            }
            None => looks_like_comment(before) || before.contains(" # ") || before.contains(" // "),
        }
    }
}

pub(super) fn looks_like_comment(line: &str) -> bool {
    let line = line.trim_start();
    let marks = ["//", "/*", "*/", "* ", "# ", "##", "-- ", "; ", "<!--"];
    line == "*" || marks.iter().any(|it| line.starts_with(it))
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The parts of a name such as `parse_HTTPHeader`, roughly counted.
pub(super) fn word_count(name: &str) -> usize {
    let humps = name.as_bytes().windows(2);
    name.split(['_', '-']).filter(|part| !part.is_empty()).count()
        + humps.filter(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase()).count()
}

pub(super) fn hunks<T: std::hash::Hash + Ord>(old: &[T], new: &[T]) -> Vec<Hunk> {
    let deadline = Some(Instant::now() + DIFF_TIME);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline);
    let mut hunks: Vec<Hunk> = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    for step in steps {
        let (old, new) =
            (old_at..old_at + step.old_range().len(), new_at..new_at + step.new_range().len());
        (old_at, new_at) = (old.end, new.end);
        match hunks.last_mut() {
            _ if step.tag() == DiffTag::Equal => {}
            Some(last) if (last.old.end, last.new.end) == (old.start, new.start) => {
                (last.old.end, last.new.end) = (old.end, new.end);
            }
            _ => hunks.push(Hunk { old, new }),
        }
    }
    hunks
}
