//! The gate's verdict on what merging one commit into another would change.

use driveby_core::{
    CommitId, FileChange, GatePolicy, Judgement, MAX_FILE_BYTES, Patch, Scope, Tree,
};
use driveby_gate::{Gate, MAX_FILES};
use driveby_git::{Difference, GitTree, Repo};

use crate::config::{REPO_CONFIG, RepoConfig};
use crate::{Code, Error, Result};

/// Under the policy of `base`. It also gives where `head` left `base`, if at one point.
pub(crate) fn judge_merge(
    repo: &Repo,
    base: &CommitId,
    head: &CommitId,
    scope: &Scope,
) -> Result<(Judgement, Option<CommitId>)> {
    let tree = repo.tree(base);
    let policy = policy_of(&tree)?;
    // Merging an ancestor changes nothing, so whoever asks about one means going back to it.
    let merge_base = repo.fork_point(base, head)?.filter(|at| at != head || at == base);
    let from = merge_base.as_ref().unwrap_or(base);
    let difference = repo.difference(from, head)?;
    Ok((judge(repo, &tree, &policy, from, &difference, scope)?, merge_base))
}

fn policy_of(base: &GitTree) -> Result<GatePolicy> {
    RepoConfig::read(base).map(|config| config.policy()).map_err(|error| match error.code {
        Code::BadConfig => Error { hint: format!("mend {REPO_CONFIG} on BASE"), ..error },
        _ => error,
    })
}

/// A change that starts at `from`, carried over to `base`.
fn judge(
    repo: &Repo,
    base: &GitTree,
    policy: &GatePolicy,
    from: &CommitId,
    difference: &Difference,
    scope: &Scope,
) -> Result<Judgement> {
    let gate = Gate::new(base, policy);
    if let Some(refusal) = gate.refuse_unread(&repo.outline(difference, MAX_FILES)?) {
        return Ok(refusal);
    }
    let own = repo.read_patch(difference)?;
    if from == base.commit() {
        return Ok(gate.judge(&own, scope)?);
    }
    let (mut merged, mut conflicts) = (Patch::default(), Vec::new());
    for change in own.changes {
        match carried_over(repo, base, &change)? {
            Some(carried) if carried.before == carried.after => {}
            Some(carried) => merged.changes.push(carried),
            None => {
                conflicts.push(change.path.clone());
                merged.changes.push(change);
            }
        }
    }
    Ok(gate.judge_merge(&merged, &conflicts, scope)?)
}

fn carried_over(repo: &Repo, base: &GitTree, change: &FileChange) -> Result<Option<FileChange>> {
    let now = base.read(&change.path)?;
    if now.as_ref().is_some_and(|file| file.bytes.len() > MAX_FILE_BYTES) {
        return Ok(None);
    }
    Ok(repo.carry_over(change, now)?)
}
