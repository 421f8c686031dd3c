//! Whether a patch changes only what it says that it does.

use std::collections::HashMap;

use driveby_core::{Entry, FileChange, Patch, RepoPath, Tree};

use super::{Flaw, require};

/// The gate judges a patch by its two sides, and git writes only the second. So the first must be
/// what `base` has, with `test` on top.
pub(super) fn applies(patch: &Patch, base: &dyn Tree, test: &Patch) -> Result<(), Flaw> {
    require(!patch.is_empty(), "a patch is empty")?;
    let mut exists_after: HashMap<&RepoPath, bool> = HashMap::new();
    for FileChange { path, before, after } in &patch.changes {
        let is_new = exists_after.insert(path, after.is_some()).is_none();
        require(is_new && before != after, &format!("{path} is changed twice or not at all"))?;
        let ours = match test.changes.iter().find(|frozen| frozen.path == *path) {
            Some(frozen) => frozen.after.clone(),
            None => base.read(path)?,
        };
        require(ours == *before, &format!("{path} is not as the base has it"))?;
    }
    for FileChange { path, after, .. } in &test.changes {
        exists_after.entry(path).or_insert(after.is_some());
    }
    // Git would let a file take a directory's place, or the reverse, and delete what was there.
    let is_deleted = |path: &RepoPath| exists_after.get(path) == Some(&false);
    for path in exists_after.iter().filter(|(_, exists)| **exists).map(|(path, _)| *path) {
        let mut is_clear = true;
        for above in std::iter::successors(path.parent(), RepoPath::parent) {
            is_clear &= match exists_after.get(&above) {
                Some(exists) => !exists,
                None => !matches!(base.entry(&above)?, Some(Entry::File(_))),
            };
        }
        if base.entry(path)? == Some(Entry::Directory) {
            let (files, below) = (base.files()?, format!("{path}/"));
            let mut below = files.iter().filter(|file| file.path.as_str().starts_with(&below));
            is_clear &= below.all(|file| is_deleted(&file.path));
        }
        require(is_clear, &format!("{path} would replace files that the patch does not name"))?;
    }
    Ok(())
}
