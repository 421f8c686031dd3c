//! The paths that a change touches, by which most pairs of changes need no trial merge.

use std::collections::BTreeSet;

use driveby_core::RepoPath;
use driveby_git::TouchedFile;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Footprint {
    /// With both names of a renamed file.
    pub changed: BTreeSet<RepoPath>,
    pub added: BTreeSet<RepoPath>,
    /// Old names of what it renamed.
    moved: BTreeSet<RepoPath>,
}

impl Footprint {
    pub(super) fn of(files: &[TouchedFile]) -> Self {
        let placed = || files.iter().filter(|file| file.before != file.after);
        Self {
            changed: files.iter().flat_map(TouchedFile::paths).cloned().collect(),
            added: placed().filter_map(|file| file.after.clone()).collect(),
            moved: placed().filter_map(|it| it.after.as_ref().and(it.before.clone())).collect(),
        }
    }

    /// Whether the two changes can conflict.
    pub(super) fn meets(&self, other: &Self) -> bool {
        !self.changed.is_disjoint(&other.changed) || self.blocks(other) || other.blocks(self)
    }

    /// It adds a file in a directory that the other moves, or where the other has a file.
    fn blocks(&self, other: &Self) -> bool {
        let vacated: BTreeSet<_> = other.moved.iter().flat_map(directories).collect();
        let mut needed = self.added.iter().flat_map(directories);
        needed.any(|directory| other.changed.contains(&directory) || vacated.contains(&directory))
    }
}

fn directories(path: &RepoPath) -> impl Iterator<Item = RepoPath> + use<> {
    std::iter::successors(path.parent(), RepoPath::parent)
}
