//! What the default branch's history says about a proposal.

use std::collections::BTreeSet;

use driveby_core::{
    ChangedLines, CommitId, FileChange, FindingId, Proposal, Tree, conflict, current_path,
};

use crate::Result;
use crate::project::Project;

/// A commit that changes more files than this is not read to see whether it is a squash.
const MAX_SQUASH_FILES: usize = 500;

/// The undecided members whose fix has been merged, rebased, picked or squashed.
pub(super) fn landed_members(
    project: &Project,
    proposal: &Proposal,
) -> Result<BTreeSet<FindingId>> {
    let (repo, base) = (project.repo(), &proposal.base);
    let everyone: BTreeSet<_> = proposal.undecided().map(|member| member.finding).collect();
    if repo.is_ancestor(&proposal.head, project.head())? {
        return Ok(everyone);
    }
    let ours = repo.diff(base, &proposal.head)?;
    let mut paths: Vec<_> = ours.paths().cloned().collect();
    for change in ours.changes.iter().filter(|change| change.before.is_some()) {
        paths.extend(current_path(&project.tree, &change.path)?);
    }
    let commits = repo.commits_touching(base, project.head(), &paths.iter().collect::<Vec<_>>())?;

    // A person may have added to the branch before squashing it.
    let mut branches = vec![ChangedLines::of(&ours)];
    let tip = project.clone.refs.tip(&proposal.branch_ref());
    if let Some(tip) = tip.filter(|tip| **tip != proposal.head) {
        branches.extend(changed_lines(project, base, tip)?);
    }
    let mut landed = BTreeSet::new();
    for commit in commits {
        let named = proposal
            .undecided()
            .filter(|member| member.commit == commit.id || commit.message.contains(&member.marker));
        let named: Vec<_> = named.map(|member| member.finding).collect();
        let Some(parent) = &commit.first_parent else { continue };
        let changes = changed_lines(project, parent, &commit.id)?.unwrap_or_default();
        if branches.iter().any(|branch| changes.is_squash_of(branch, everyone.len())) {
            return Ok(everyone);
        }
        landed.extend(named);
        branches = branches.into_iter().map(|branch| branch.without(&changes)).collect();
    }
    Ok(landed)
}

fn changed_lines(
    project: &Project,
    from: &CommitId,
    to: &CommitId,
) -> Result<Option<ChangedLines>> {
    if project.repo().changed_paths(from, to)?.len() > MAX_SQUASH_FILES {
        return Ok(None);
    }
    Ok(Some(ChangedLines::of(&project.repo().diff(from, to)?)))
}

/// Whether the default branch has changed the lines that the proposal changes, or those beside them.
pub(super) fn conflicts(project: &Project, proposal: &Proposal) -> Result<bool> {
    for ours in project.repo().diff(&proposal.base, &proposal.head)?.changes {
        let path = current_path(&project.tree, &ours.path)?;
        let after = path.map(|path| project.tree.read(&path)).transpose()?.flatten();
        if after != ours.before && conflict(&ours, &FileChange { after, ..ours.clone() }) {
            return Ok(true);
        }
    }
    Ok(false)
}
