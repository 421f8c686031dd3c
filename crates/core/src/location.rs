//! Where a defect is, in a form that can be found again after its file has changed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use similar::{DiffTag, TextDiff};

use crate::{Digest, Entry, FileVersion, ReadError, RepoPath, Tree};

/// Only so much of a line is kept and compared.
const MAX_LINE_CHARS: usize = 500;
const MAX_OTHERS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub path: RepoPath,
    pub line: u32,
    /// The offending text: a word, a link target or the whole line.
    pub text: String,
    context: Context,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
struct Context {
    line: String,
    /// The nearest lines that are not blank.
    before: String,
    after: String,
    /// How many lines read exactly as this one, and how many of those came first.
    twins: usize,
    twins_before: usize,
    /// Digests of the other lines that held the offending text. They are other occurrences.
    others: Vec<String>,
}

/// How sure it is that a line is the one that was cited. Ordered from the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// The same offending text, on a line that is new or wholly rewritten.
    SameText,
    /// The line was edited and its surroundings too.
    Similar,
    /// The same line, or an edited one between the same neighbours.
    Certain,
}

/// A location's file as it is in some tree.
#[derive(Clone, Debug)]
pub struct CitedFile {
    pub path: RepoPath,
    pub version: FileVersion,
    pub text: String,
}

impl CitedFile {
    /// Follows renames. `None` if the file is gone, or is no longer text of a size that we read.
    pub fn find(tree: &dyn Tree, path: &RepoPath) -> Result<Option<Self>, ReadError> {
        let Some(path) = current_path(tree, path)? else { return Ok(None) };
        let version = tree.read(&path)?.filter(FileVersion::is_examinable);
        Ok(version.and_then(|version| Some(Self { path, text: version.text()?, version })))
    }
}

/// Where a file is in `tree`, after any renames.
pub fn current_path(tree: &dyn Tree, path: &RepoPath) -> Result<Option<RepoPath>, ReadError> {
    match tree.entry(path)? {
        Some(Entry::File(_)) => Ok(Some(path.clone())),
        _ => tree.renamed_to(path),
    }
}

impl Location {
    /// `text` on the given line of `file`, or with `None` the whole line.
    pub fn new(path: RepoPath, file: &str, line: u32, text: Option<&str>) -> Self {
        let lines = trimmed_lines(file);
        let index = (line as usize).saturating_sub(1);
        let own = lines.get(index).map_or("", |line| clip(line));
        let text = text.unwrap_or(own);
        let (before, after) = neighbours(&lines, index);
        let others = lines.iter().filter(|line| line.contains(text) && clip(line) != own);
        let context = Context {
            line: own.into(),
            before: before.into(),
            after: after.into(),
            twins: count_of(own, &lines),
            twins_before: count_of(own, &lines[..index.min(lines.len())]),
            others: others.take(MAX_OTHERS).map(|line| fingerprint(line)).collect(),
        };
        Self { path, line, text: text.into(), context }
    }

    /// The cited line as it was.
    pub fn cited_line(&self) -> &str {
        &self.context.line
    }

    /// The line of `file` that holds this occurrence now, if one is at least so `alike`.
    pub fn find_in(&self, file: &str, alike: Likeness) -> Option<u32> {
        let then = &self.context;
        let lines = trimmed_lines(file);
        let twins = count_of(&then.line, &lines);
        let mut twins_seen = 0;
        let candidates = (1..).zip(&lines).filter(|(_, line)| line.contains(&self.text));
        let ranked = candidates.filter_map(|(number, line): (u32, _)| {
            let (line, (before, after)) = (clip(line), neighbours(&lines, number as usize - 1));
            let same_neighbours = u8::from(before == then.before) + u8::from(after == then.after);
            let exact = line == then.line;
            let same_turn = exact && twins == then.twins && twins_seen == then.twins_before;
            twins_seen += usize::from(exact);
            let shared = shared_words(line, &then.line);
            let likeness = match exact {
                // With fewer twins than there were, this one may be the one that went.
                true if twins < then.twins && same_neighbours < 2 => return None,
                true => Likeness::Certain,
                false if then.others.contains(&fingerprint(line)) => return None,
                false if same_neighbours == 2 => Likeness::Certain,
                false if shared >= 50 => Likeness::Similar,
                false => Likeness::SameText,
            };
            let nearness = std::cmp::Reverse(number.abs_diff(self.line));
            Some(((likeness, exact, same_neighbours, same_turn, shared, nearness), number))
        });
        ranked.max().filter(|((likeness, ..), _)| *likeness >= alike).map(|(_, number)| number)
    }
}

/// For each line of `from`, the number of the line of `to` with the same content, if there is one.
pub fn map_lines(from: &str, to: &str) -> Vec<Option<u32>> {
    let (from, to) = (trimmed_lines(from), trimmed_lines(to));
    let mut mapped = vec![None; from.len()];
    let mut unmatched = Vec::new();
    for op in TextDiff::from_slices(&from, &to).ops() {
        match op.as_tag_tuple() {
            (DiffTag::Equal, old, new) => old.zip(new).for_each(|(i, j)| mapped[i] = Some(j)),
            (_, _, new) => unmatched.extend(new),
        }
    }
    // A line that was moved looks deleted in one place and added in another.
    let mut moved = std::collections::HashMap::<&str, Vec<usize>>::new();
    unmatched.into_iter().rev().for_each(|j| moved.entry(to[j]).or_default().push(j));
    let lines = mapped.into_iter().zip(&from);
    lines
        .map(|(index, line)| index.or_else(|| moved.get_mut(line)?.pop()))
        .map(|index| u32::try_from(index? + 1).ok())
        .collect()
}

fn trimmed_lines(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).collect()
}

fn clip(line: &str) -> &str {
    line.char_indices().nth(MAX_LINE_CHARS).map_or(line, |(end, _)| &line[..end])
}

fn count_of(line: &str, lines: &[&str]) -> usize {
    lines.iter().filter(|other| other.starts_with(line) && clip(other) == line).count()
}

fn neighbours<'a>(lines: &[&'a str], index: usize) -> (&'a str, &'a str) {
    // The search is bounded, so that a file of blank lines costs no more than any other.
    let nearest = |lines: &mut dyn Iterator<Item = &&'a str>| {
        lines.take(10).find(|line| !line.is_empty()).map_or("", |line| clip(line))
    };
    let before = &lines[..index.min(lines.len())];
    (nearest(&mut before.iter().rev()), nearest(&mut lines.iter().skip(index + 1)))
}

fn fingerprint(line: &str) -> String {
    Digest::of(clip(line).as_bytes()).short().into()
}

/// The percentage of the longer line's words that the other has too.
fn shared_words(a: &str, b: &str) -> usize {
    let (a, b): (Vec<_>, Vec<_>) = (a.split_whitespace().collect(), b.split_whitespace().collect());
    100 * a.iter().filter(|word| b.contains(word)).count() / a.len().max(b.len()).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(then: &str, line: u32, now: &str, alike: Likeness) -> Option<u32> {
        Location::new("a.md".parse().unwrap(), then, line, Some("wrod")).find_in(now, alike)
    }

    #[test]
    fn a_line_is_found_after_it_moves_or_is_edited() {
        let then = "top\none wrod here\nend\n";
        assert_eq!(find(then, 2, "end\r\nnew\r\n  one wrod here\r\n", Likeness::Certain), Some(3));
        assert_eq!(find(then, 2, "new\ntop\njust a wrod\nend\n", Likeness::Certain), Some(3));
        assert_eq!(find(then, 2, "one wrod there\n", Likeness::Similar), Some(1));
        assert_eq!(find(then, 2, "quite another wrod\n", Likeness::Similar), None);
        assert_eq!(find(then, 2, "quite another wrod\n", Likeness::SameText), Some(1));
    }

    #[test]
    fn a_fixed_occurrence_is_not_confused_with_one_that_was_always_there() {
        let (then, now) = ("item 1 wrod\nitem 2 wrod\n", "item 1 word\nitem 2 wrod\n");
        assert_eq!(find(then, 1, now, Likeness::SameText), None);
        assert_eq!(find(then, 2, now, Likeness::Certain), Some(2));
    }

    #[test]
    fn identical_lines_are_told_apart() {
        let then = "a\nwrod\nb\nwrod\nc\n";
        assert_eq!(find(then, 4, &format!("1\n2\n{then}"), Likeness::Certain), Some(6));
        assert_eq!(find(then, 2, "a\nword\nb\nwrod\nc\n", Likeness::SameText), None);
        assert_eq!(find(then, 4, "a\nword\nb\nwrod\nc\n", Likeness::Certain), Some(4));
        let run = "wrod\n".repeat(5);
        assert_eq!(find(&run, 3, &format!("wrod.\n{run}"), Likeness::Certain), Some(4));
    }

    #[test]
    fn lines_map_by_content_and_a_copy_is_not_a_move() {
        assert_eq!(map_lines("new\na\r\nb\n", "a\nb\n"), [None, Some(1), Some(2)]);
        assert_eq!(map_lines("c\na\nb\n", "a\nb\nc\n"), [Some(3), Some(1), Some(2)]);
        assert_eq!(map_lines("a\nb\na\n", "a\nb\n"), [Some(1), Some(2), None]);
    }
}
