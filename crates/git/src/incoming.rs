//! What merging one commit into another would bring in, found without writing an object.

use std::io::Write as _;

use driveby_core::{CommitId, Entry, FileChange, FileMode, FileVersion, Outline, Patch, RepoPath};

use crate::command::lossy_line;
use crate::tree::parse_mode;
use crate::{GitError, Repo};

/// The files in which two commits differ. None has been read yet.
#[derive(Debug)]
pub struct Difference {
    entries: Vec<Differing>,
    unnameable: Vec<Vec<u8>>,
}

#[derive(Debug)]
struct Differing {
    path: RepoPath,
    /// The mode and the object, before and after.
    sides: [Option<(FileMode, String)>; 2],
}

impl Repo {
    /// The one commit at which `head` left `base`. `None` if there is none, if there are several,
    /// or if a later one may lie in history that a shallow clone lacks.
    pub fn fork_point(
        &self,
        base: &CommitId,
        head: &CommitId,
    ) -> Result<Option<CommitId>, GitError> {
        let both = [base.as_str(), head.as_str()];
        let found = self.git("merge-base").args(["--all"]).args(both).answer()?;
        let Some(Ok(fork)) = found.map(|ids| lossy_line(&ids).parse::<CommitId>()) else {
            return Ok(None);
        };
        if fork == *base || !self.is_shallow() {
            return Ok(Some(fork));
        }
        // Where history is cut off, a commit seems to have no parent.
        let cuts = self.git("rev-list").args(["--max-parents=0", "--max-count=1"]).args(both);
        Ok(cuts.args(["--not", fork.as_str()]).bytes()?.is_empty().then_some(fork))
    }

    /// Compares objects, so no attribute, diff driver or submodule setting can hide a change.
    pub fn difference(&self, old: &CommitId, new: &CommitId) -> Result<Difference, GitError> {
        let options = ["-r", "-t", "-z", "--raw", "--no-renames", "--ignore-submodules=none"];
        let raw = self.git("diff-tree").args(options).args([old.as_str(), new.as_str()]).bytes()?;
        let fields: Vec<_> = raw.split(|&byte| byte == 0).collect();
        let mut difference = Difference { entries: Vec::new(), unnameable: Vec::new() };
        for [header, name] in fields.as_chunks().0 {
            let header = lossy_line(header);
            let [old_mode, new_mode, old, new, ..] =
                header.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..]
            else {
                return Err(GitError::Unexpected(header));
            };
            let sides = [(old_mode, old), (new_mode, new)].map(|(mode, object)| {
                let Entry::File(parsed) = parse_mode(mode) else { return None };
                (mode != "000000").then(|| (parsed, object.to_owned()))
            });
            match str::from_utf8(name).ok().and_then(|name| name.parse().ok()) {
                None => difference.unnameable.push(name.to_vec()),
                Some(_) if sides == [None, None] => {}
                Some(path) => difference.entries.push(Differing { path, sides }),
            }
        }
        Ok(difference)
    }

    /// No large file is read for its size, and sizes are left out past `most_files` files.
    pub fn outline(&self, of: &Difference, most_files: usize) -> Result<Outline, GitError> {
        let sized = of.entries.iter().filter(|_| of.entries.len() <= most_files);
        let blobs: Vec<_> = sized
            .flat_map(|entry| entry.sides.iter().flatten().map(|side| (&entry.path, side)))
            .filter(|(_, (mode, _))| *mode != FileMode::Submodule)
            .map(|(path, (_, object))| (path, object.as_str()))
            .collect();
        let sizes = self.objects.sizes(&Vec::from_iter(blobs.iter().map(|(_, object)| *object)))?;
        Ok(Outline {
            files: of.entries.len(),
            sizes: blobs.iter().map(|(path, _)| (*path).clone()).zip(sizes).collect(),
            unnameable: of.unnameable.clone(),
        })
    }

    /// Fails on a name that a patch cannot hold, since leaving it out would hide a change.
    pub fn read_patch(&self, difference: &Difference) -> Result<Patch, GitError> {
        if let Some(name) = difference.unnameable.first() {
            return Err(GitError::Unexpected(format!("the path {}", name.escape_ascii())));
        }
        let read = |side: &Option<(FileMode, String)>| -> Result<_, GitError> {
            let Some((mode, object)) = side else { return Ok(None) };
            let bytes = match mode {
                FileMode::Submodule => object.as_bytes().to_vec(),
                _ => self.objects.read(object)?,
            };
            Ok(Some(FileVersion { mode: *mode, bytes }))
        };
        let changes = difference.entries.iter().map(|Differing { path, sides: [old, new] }| {
            Ok(FileChange { path: path.clone(), before: read(old)?, after: read(new)? })
        });
        Ok(Patch { changes: changes.collect::<Result<_, GitError>>()? })
    }

    /// `change` as it would apply to a file that has since become `now`, or `None` if they conflict.
    /// This is git's plain text merge: no attribute or merge driver has a say.
    pub fn carry_over(
        &self,
        change: &FileChange,
        now: Option<FileVersion>,
    ) -> Result<Option<FileChange>, GitError> {
        let after = match (&change.before, &now, &change.after) {
            (old, now, new) if now == old || now == new => new.clone(),
            (Some(old), Some(now), Some(new))
                if [old, now, new].iter().all(|file| file.mode.is_plain_file()) =>
            {
                let Some(bytes) = self.merge_text([now, old, new])? else { return Ok(None) };
                let mode = if new.mode == old.mode { now.mode } else { new.mode };
                Some(FileVersion { mode, bytes })
            }
            _ => return Ok(None),
        };
        Ok(Some(FileChange { path: change.path.clone(), before: now, after }))
    }

    fn merge_text(&self, versions: [&FileVersion; 3]) -> Result<Option<Vec<u8>>, GitError> {
        let mut files = Vec::new();
        for version in versions {
            let mut file = tempfile::NamedTempFile::new()?;
            file.write_all(&version.bytes)?;
            files.push(file);
        }
        let merge = self.git("merge-file").args(["--stdout", "--quiet"]);
        match merge.args(files.iter().map(|file| file.path())).answer() {
            // Its exit code is the number of conflicts, and it declines binary files.
            Err(GitError::Failed { .. }) => Ok(None),
            merged => merged,
        }
    }
}
