//! What the default branch's history says about a proposal.

use std::collections::{BTreeSet, HashMap};

use driveby_core::{
    ChangedLines, CommitId, FileChange, FindingId, Proposal, RepoPath, Tree, conflict, current_path,
};
use driveby_git::Repo;

use crate::Result;
use crate::project::{LocalClone, Project};

/// A commit that changes more files than this is not read to see whether it is a squash.
const MAX_SQUASH_FILES: usize = 500;

/// The undecided members whose fix has been merged, rebased, picked or squashed. The branch
/// is in `holder`, which need not be the clone of `project`.
pub(super) fn landed_members(
    project: &Project,
    holder: &LocalClone,
    proposal: &Proposal,
) -> Result<BTreeSet<FindingId>> {
    let (repo, base) = (project.repo(), &proposal.base);
    let everyone: BTreeSet<_> = proposal.undecided().map(|member| member.finding).collect();
    if repo.is_ancestor(&proposal.head, project.head())? {
        return Ok(everyone);
    }
    let ours = holder.repo.diff(base, &proposal.head)?;
    let mut old_names = HashMap::new();
    for change in ours.changes.iter().filter(|change| change.before.is_some()) {
        let now = current_path(&project.tree, &change.path)?;
        old_names.extend(now.filter(|now| *now != change.path).zip(Some(change.path.clone())));
    }
    let paths: Vec<_> = ours.paths().chain(old_names.keys()).collect();
    let commits = repo.commits_touching(base, project.head(), &paths)?;

    // A person may have added to the branch before squashing it.
    let mut branches = vec![ChangedLines::of(&ours)];
    let tip = holder.refs.tip(&proposal.branch_ref());
    if let Some(tip) = tip.filter(|tip| **tip != proposal.head) {
        branches.extend(changed_lines(&holder.repo, [base, tip], &paths, &old_names)?);
    }
    let mut landed = BTreeSet::new();
    for commit in commits {
        let named = proposal
            .undecided()
            .filter(|member| member.commit == commit.id || commit.message.contains(&member.marker));
        let named: Vec<_> = named.map(|member| member.finding).collect();
        let Some(parent) = &commit.first_parent else { continue };
        let changes =
            changed_lines(repo, [parent, &commit.id], &paths, &old_names)?.unwrap_or_default();
        if branches.iter().any(|branch| changes.is_squash_of(branch, everyone.len())) {
            return Ok(everyone);
        }
        landed.extend(named);
        branches = branches.into_iter().map(|branch| branch.without(&changes)).collect();
    }
    Ok(landed)
}

/// With renamed files under their `old_names`, so that the result compares with the branch.
fn changed_lines(
    repo: &Repo,
    [from, to]: [&CommitId; 2],
    ours: &[&RepoPath],
    old_names: &HashMap<RepoPath, RepoPath>,
) -> Result<Option<ChangedLines>> {
    let difference = repo.difference(from, to)?;
    let outline = repo.outline(&difference, 0)?;
    if outline.files > MAX_SQUASH_FILES || !outline.unnameable.is_empty() {
        return Ok(None);
    }
    let lacks_only_others = || -> Result<bool> {
        let lacking = repo.lacking_in(&difference)?;
        Ok(!lacking.is_empty() && lacking.iter().all(|path| !ours.contains(path)))
    };
    let mut patch = match repo.read_patch(&difference) {
        // A partial clone may never get a large file that came along.
        Err(_) if lacks_only_others()? => return Ok(None),
        patch => patch?,
    };
    // The rename itself, a whole file added and one removed, would seem to make every change.
    patch.changes.retain(|FileChange { path, before, after }| {
        let is_renamed = old_names.iter().any(|(new, old)| path == new || path == old);
        !is_renamed || (before.is_some() && after.is_some())
    });
    for change in &mut patch.changes {
        change.path = old_names.get(&change.path).unwrap_or(&change.path).clone();
    }
    Ok(Some(ChangedLines::of(&patch)))
}

/// Whether the default branch has changed the lines that the proposal changes or those beside them,
/// or has been rewritten, so that a merge would bring back the commits that it dropped.
pub(super) fn conflicts(project: &Project, holder: &Repo, proposal: &Proposal) -> Result<bool> {
    if !project.repo().is_ancestor(&proposal.base, project.head())? {
        return Ok(true);
    }
    for ours in holder.diff(&proposal.base, &proposal.head)?.changes {
        let path = current_path(&project.tree, &ours.path)?;
        let after = path.map(|path| project.tree.read(&path)).transpose()?.flatten();
        if after != ours.before && conflict(&ours, &FileChange { after, ..ours.clone() }) {
            return Ok(true);
        }
    }
    Ok(false)
}
