//! Working around the contents that a partial clone lacks.

use driveby_core::{CommitId, ReadError};
use driveby_git::{GitTree, MergeBench, Repo, TouchedFile, TrialMerge};

/// Asking also makes a partial clone fetch them, if it can.
pub(crate) fn lacks_contents(trees: &[GitTree], file: &TouchedFile) -> Result<bool, ReadError> {
    for (tree, path) in trees.iter().flat_map(|tree| file.paths().map(move |path| (tree, path))) {
        if tree.lacks_contents(path)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the clone lacks a version of a file that differs within one of the pairs.
pub(crate) fn lacks_any(repo: &Repo, pairs: &[(&CommitId, &CommitId)]) -> Result<bool, ReadError> {
    for ((old, new), files) in pairs.iter().zip(repo.touched_files(pairs)?) {
        let trees = [old, new].map(|commit| repo.tree(commit));
        for file in &files {
            if lacks_contents(&trees, file)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// `None` for a pair that needs contents which the clone lacks.
pub(crate) fn possible_merges(
    repo: &Repo,
    bench: &MergeBench,
    pairs: &[(&CommitId, &CommitId)],
) -> Result<Vec<Option<TrialMerge>>, ReadError> {
    if let Ok(outcomes) = bench.merge(pairs) {
        return Ok(outcomes.into_iter().map(Some).collect());
    }
    let alone = |&(ours, theirs): &(&CommitId, &CommitId)| {
        let attempt = || Ok(bench.merge(&[(ours, theirs)])?.pop());
        attempt().or_else(|error: ReadError| {
            let Some(base) = repo.common_ancestor(ours, theirs)? else { return Err(error) };
            // A partial clone may have fetched them by being asked.
            if lacks_any(repo, &[(&base, ours), (&base, theirs)])? { Ok(None) } else { attempt() }
        })
    };
    pairs.iter().map(alone).collect()
}
