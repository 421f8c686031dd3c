//! Recognising a proposal in a commit that kept neither its ids nor its messages.

use std::collections::BTreeSet;

use similar::{ChangeTag, TextDiff};

use crate::{Document, FileVersion, Patch, RepoPath};

/// The lines that a patch adds and removes, without their places.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangedLines {
    added: BTreeSet<(RepoPath, String)>,
    removed: BTreeSet<(RepoPath, String)>,
}

impl ChangedLines {
    pub fn of(patch: &Patch) -> Self {
        let text = |side: &Option<FileVersion>| {
            let document = side.as_ref().and_then(|file| Document::decode(&file.bytes));
            document.map(|document| document.text.into_owned()).unwrap_or_default()
        };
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

    pub fn includes(&self, other: &Self) -> bool {
        self.added.is_superset(&other.added) && self.removed.is_superset(&other.removed)
    }

    /// Whether a commit with these changes is the squash of a branch with `fixes` fixes. Anyone may
    /// make one small fix in passing, so a lone fix counts only in a commit that does nothing else.
    pub fn is_squash_of(&self, branch: &Self, fixes: usize) -> bool {
        !branch.is_empty() && self.includes(branch) && (fixes > 1 || branch.includes(self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FileChange, FileMode};

    fn lines(before: &str, after: &str) -> ChangedLines {
        let file = |text: &str| Some(FileVersion { mode: FileMode::Regular, bytes: text.into() });
        let path = "a".parse().unwrap();
        let changes = vec![FileChange { path, before: file(before), after: file(after) }];
        ChangedLines::of(&Patch { changes })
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
