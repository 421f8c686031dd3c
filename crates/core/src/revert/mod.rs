//! Whether a commit undoes a fix that has landed. Content decides wherever it can, and a commit's
//! words count only where it cannot.

mod edit;
mod mention;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use edit::Words;
use edit::{Edit, Reading, Reads};
pub use mention::{Mentions, Names, Naming, Sign};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    CommitId, FileVersion, FindingId, MAX_FILE_BYTES, Patch, ProposalId, RepoId, RepoPath,
    Timestamp,
};

const MAX_EDITS_PER_FILE: usize = 50;

/// One fix that has landed. It outlives a `retry` of its finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Landing {
    pub repo: RepoId,
    pub proposal: ProposalId,
    pub finding: FindingId,
    pub at: Timestamp,
    /// The first head of the default branch that was seen to have it.
    pub on: CommitId,
    /// `None` until a scan has read the fix.
    pub trace: Option<Trace>,
    /// Where it was last seen to stand. Only there does its absence alone show that it was dropped.
    pub seen_from: Option<Viewpoint>,
    pub reverted_at: Option<Timestamp>,
}

/// The default branch of one clone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Viewpoint {
    pub git_dir: PathBuf,
    pub branch: String,
}

/// How far a repository has been searched for reverts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Scan {
    pub from: Viewpoint,
    pub head: CommitId,
    pub at: Timestamp,
}

/// What a fix changed. It needs no object that git might collect.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Trace {
    pub subject: String,
    files: Vec<TracedFile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
struct TracedFile {
    /// All that it has been called, the newest last.
    names: Vec<RepoPath>,
    edits: Vec<Edit>,
}

/// One file that a commit changed, under the name that it had before.
pub struct Rewrite<'a> {
    pub path: &'a RepoPath,
    pub before: Words<'a>,
    pub after: Words<'a>,
}

/// What a commit did to a fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It left the fix alone, or standing.
    None,
    /// The old words are back in most of the fix's places.
    Undone,
    /// The old words are back in a few places, or the new ones gave way to yet others.
    Disturbed,
    /// It changed the fix's file, where the fix could not be made out even before.
    Unknown,
}

impl Effect {
    /// `None` if this is no revert.
    pub fn as_revert(self, naming: Option<Naming>) -> Option<Sign> {
        match self {
            Self::None => None,
            Self::Undone => Some(naming.map_or(Sign::Content, |it| it.sign)),
            Self::Disturbed => naming.map(|it| it.sign),
            Self::Unknown => naming.filter(|it| it.fits_no_other).map(|it| it.sign),
        }
    }
}

/// Empty for a file that is absent. `None` for one that is no text of a size that we read.
pub fn text_of(file: Option<&FileVersion>) -> Option<String> {
    let Some(file) = file else { return Some(String::new()) };
    (file.bytes.len() <= MAX_FILE_BYTES).then(|| file.text())?
}

impl Trace {
    pub fn of(subject: &str, patch: &Patch) -> Self {
        let files = patch.changes.iter().map(|change| {
            let texts = text_of(change.before.as_ref()).zip(text_of(change.after.as_ref()));
            let edits = texts.map(|(old, new)| Edit::between(&old, &new, MAX_EDITS_PER_FILE));
            TracedFile { names: vec![change.path.clone()], edits: edits.unwrap_or_default() }
        });
        Self { subject: subject.into(), files: files.collect() }
    }

    /// Keeps only the changes at `offending` words, for a patch that holds more than the one fix.
    pub fn narrowed_to(mut self, offending: &str) -> Self {
        self.files.iter_mut().for_each(|file| file.edits.retain(|edit| edit.removed(offending)));
        self.files.retain(|file| !file.edits.is_empty());
        self
    }

    /// Every name that any of its files has had.
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.files.iter().flat_map(|file| &file.names)
    }

    /// The names of each file, the newest last.
    pub fn files(&self) -> impl Iterator<Item = &[RepoPath]> {
        self.files.iter().map(|file| &file.names[..])
    }

    pub fn follow_rename(&mut self, from: &RepoPath, to: &RepoPath) {
        for file in self.files.iter_mut().filter(|file| file.names.contains(from)) {
            file.names.retain(|name| name != to);
            file.names.push(to.clone());
        }
    }

    pub fn effect_of(&self, rewrites: &[Rewrite<'_>]) -> Effect {
        let (mut is_touched, mut tally) = (false, Tally::default());
        for file in &self.files {
            let mut names = file.names.iter().rev();
            let Some(rewrite) = names.find_map(|name| rewrites.iter().find(|it| it.path == name))
            else {
                continue;
            };
            is_touched = true;
            for edit in &file.edits {
                let (before, after) = (edit.read(&rewrite.before), edit.read(&rewrite.after));
                let is_back = after.reads == Reads::Old && after.old_places > before.old_places;
                tally.stood += usize::from(before.reads == Reads::New);
                tally.stands += usize::from(after.reads == Reads::New);
                tally.back += usize::from(before.reads == Reads::New && is_back);
                tally.absent += usize::from(before.reads == Reads::Old && !is_back);
            }
        }
        match tally {
            _ if !is_touched => Effect::None,
            Tally { back, .. } if self.is_most(back) => Effect::Undone,
            Tally { back: 1.., .. } | Tally { stood: 1.., stands: 0, .. } => Effect::Disturbed,
            Tally { stood: 0, stands: 0, absent: 0, .. } => Effect::Unknown,
            _ => Effect::None,
        }
    }

    /// Whether the old words are back, given the text of each of [`Trace::files`] if it is known.
    pub fn is_undone_in(&self, texts: &[Option<&Words<'_>>]) -> bool {
        self.holds_for_most(texts, |edit, now| {
            now.reads == Reads::Old && now.old_places > edit.old_elsewhere
        })
    }

    pub fn stands_in(&self, texts: &[Option<&Words<'_>>]) -> bool {
        self.holds_for_most(texts, |_, now| now.reads == Reads::New)
    }

    fn holds_for_most(
        &self,
        texts: &[Option<&Words<'_>>],
        holds: impl Fn(&Edit, Reading) -> bool,
    ) -> bool {
        let files = self.files.iter().zip(texts).filter_map(|(file, text)| Some((file, (*text)?)));
        let edits = files.flat_map(|(file, text)| file.edits.iter().map(move |edit| (edit, text)));
        self.is_most(edits.filter(|(edit, text)| holds(edit, edit.read(text))).count())
    }

    fn is_most(&self, edits: usize) -> bool {
        edits * 2 > self.files.iter().map(|file| file.edits.len()).sum()
    }
}

/// Counts of a fix's edits, before and after a commit.
#[derive(Clone, Copy, Default)]
struct Tally {
    stood: usize,
    stands: usize,
    back: usize,
    absent: usize,
}
