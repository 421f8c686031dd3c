//! Comparing a proposal with what has happened on the default branch since.

use std::collections::BTreeSet;
use std::ops::Range;

use similar::{ChangeTag, DiffTag, TextDiff};

use crate::{Digest, FileChange, FileVersion, Patch, RepoPath};

/// The lines that a patch adds and removes, without their places.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangedLines {
    added: BTreeSet<(RepoPath, String)>,
    removed: BTreeSet<(RepoPath, String)>,
}

impl ChangedLines {
    pub fn of(patch: &Patch) -> Self {
        let mut lines = Self::default();
        for file in &patch.changes {
            let (before, after) = (text(&file.before), text(&file.after));
            for change in TextDiff::from_lines(&before, &after).iter_all_changes() {
                let line = (file.path.clone(), change.value().trim_end().to_owned());
                match change.tag() {
                    ChangeTag::Insert => lines.added.insert(line),
                    ChangeTag::Delete => lines.removed.insert(line),
                    ChangeTag::Equal => continue,
                };
            }
        }
        lines
    }

    /// These changes, less those that `earlier` has made already.
    pub fn without(mut self, earlier: &Self) -> Self {
        self.added.retain(|line| !earlier.added.contains(line));
        self.removed.retain(|line| !earlier.removed.contains(line));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    pub fn digest(&self) -> Digest {
        let sides = [("+", &self.added), ("-", &self.removed)].into_iter();
        let lines = sides.flat_map(|(sign, lines)| {
            lines.iter().flat_map(move |(path, line)| [sign, path.as_str(), line])
        });
        Digest::of_parts(lines.map(str::as_bytes))
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.added.is_superset(&other.added) && self.removed.is_superset(&other.removed)
    }

    /// Whether a commit with these changes is the squash of a branch with `fixes` fixes. Anyone may
    /// make one small fix in passing, so a lone fix counts only in a commit that does nothing else.
    pub fn is_squash_of(&self, branch: &Self, fixes: usize) -> bool {
        !branch.is_empty() && self.includes(branch) && (fixes > 1 || branch.includes(self))
    }
}

/// Whether two changes to one version of a file differ on the same or on neighbouring lines,
/// which is when git will not merge them.
pub fn conflict(ours: &FileChange, theirs: &FileChange) -> bool {
    let (ours, theirs) = (hunks(ours), hunks(theirs));
    let clash = |a: &Hunk, b: &Hunk| a.0.start <= b.0.end && b.0.start <= a.0.end && a != b;
    ours.iter().any(|ours| theirs.iter().any(|theirs| clash(ours, theirs)))
}

/// A range of the old lines, and the text that takes its place.
type Hunk = (Range<usize>, String);

fn hunks(change: &FileChange) -> Vec<Hunk> {
    let (before, after) = (text(&change.before), text(&change.after));
    let lines: Vec<&str> = after.split_inclusive('\n').collect();
    let diff = TextDiff::from_slices(&before.split_inclusive('\n').collect::<Vec<_>>(), &lines)
        .ops()
        .to_vec();
    let changed = diff.iter().filter(|op| op.tag() != DiffTag::Equal);
    changed.map(|op| (op.old_range(), lines[op.new_range()].concat())).collect()
}

fn text(side: &Option<FileVersion>) -> String {
    side.as_ref().and_then(FileVersion::text).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FileMode;

    fn change(before: &str, after: &str) -> FileChange {
        let file = |text: &str| Some(FileVersion { mode: FileMode::Regular, bytes: text.into() });
        let path = "a".parse().unwrap();
        FileChange { path, before: file(before), after: file(after) }
    }

    fn lines(before: &str, after: &str) -> ChangedLines {
        ChangedLines::of(&Patch { changes: vec![change(before, after)] })
    }

    #[test]
    fn changes_conflict_on_the_same_or_the_next_line_unless_they_are_the_same() {
        let base = "a\nb\nc\n";
        let with = |theirs| conflict(&change(base, "A\nb\nc\n"), &change(base, theirs));
        assert!(with("x\nb\nc\n") && with("a\nB\nc\n"));
        assert!(!with("A\nb\nc\n") && !with("a\nb\nC\n"));
    }

    #[test]
    fn a_squash_is_known_wherever_its_lines_have_moved() {
        let branch = lines("a\nb\n", "A\nb\n");
        assert!(lines("new\na\nb\n", "new\nA\nb\n").is_squash_of(&branch, 1));
        assert!(!lines("a\nb\n", "other\nb\n").is_squash_of(&branch, 1));
    }

    #[test]
    fn one_fix_made_in_passing_is_no_squash_but_a_whole_batch_is() {
        let commit = lines("a\nb\nc\n", "A\nB\nC\n");
        assert!(!commit.is_squash_of(&lines("a\n", "A\n"), 1));
        assert!(commit.is_squash_of(&lines("a\nb\n", "A\nB\n"), 2));
    }
}
