//! Working around the contents that a partial clone lacks.

use driveby_core::{CommitId, ReadError};
use driveby_git::{GitError, GitTree, MergeBench, Repo, TouchedFile, TrialMerge};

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
    let again = |(ours, theirs): (&CommitId, &CommitId), fault: GitError| {
        let base = repo.common_ancestor(ours, theirs)?.ok_or(fault)?;
        // A partial clone may have fetched them by being asked.
        match lacks_any(repo, &[(&base, ours), (&base, theirs)])? {
            true => Ok(None),
            false => Ok(bench.merge(&[(ours, theirs)])?.pop().transpose()?),
        }
    };
    let outcomes = pairs.iter().zip(bench.merge(pairs)?);
    outcomes.map(|(&pair, outcome)| outcome.map(Some).or_else(|it| again(pair, it))).collect()
}
