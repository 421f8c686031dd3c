//! What merging one commit into another would bring in, found without writing an object.

use std::io::Write as _;

use driveby_core::{CommitId, FileChange, FileVersion};

use crate::command::lossy_line;
use crate::{GitError, Repo};

impl Repo {
    /// The one commit at which `head` left `base`. `None` if there is none, if there are several,
    /// or if a later one may lie in history that a shallow clone lacks.
    pub fn fork_point(
        &self,
        base: &CommitId,
        head: &CommitId,
    ) -> Result<Option<CommitId>, GitError> {
        // The usual case needs no search. A shallow clone may disown a commit's parents.
        if base == head || !self.is_shallow() && self.commit(head)?.parents.contains(base) {
            return Ok(Some(base.clone()));
        }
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
