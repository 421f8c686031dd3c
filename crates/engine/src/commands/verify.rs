//! `driveby verify`: is this commit, with the rest of its proposal, as a trusted driveby made it?

use driveby_core::CommitId;
use driveby_git::{GitError, Repo};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Key, Keys};
use crate::project::LocalClone;
use crate::provenance::{CommitVerdict, Trust, rerun, verify_proposal};
use crate::{Caller, Code, Command, Engine, Error, Result};

/// Needs no store, and makes none.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Verify {
    pub reference: String,
    pub rerun: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    pub verified: bool,
    /// Oldest first. The last is the one that was asked about.
    pub commits: Vec<CommitVerdict>,
    pub warnings: Vec<String>,
}

impl Command for Verify {
    type Response = Verification;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Verification> {
        let clone = LocalClone::around(&caller.dir)?;
        let repo = &clone.repo;
        let tip = resolve(repo, self.reference.trim())?;
        let mut trust = Trust::for_commit(engine, &clone, &tip)?;
        let servers = engine.is_a_client().then(|| engine.dispatch(Key { rotate: false }, caller));
        if let Some(Ok(Keys { key, retired, .. })) = &servers {
            trust.add(retired.iter().chain([key]).copied(), "your server's keys");
        }
        let mut commits = verify_proposal(repo, &tip, &trust)?;
        let holds = |commits: &[CommitVerdict]| commits.iter().all(|it| it.problem.is_none());
        // Without the server's keys a yes still stands, and a no may not.
        if let Some(Err(error)) = servers.filter(|_| !holds(&commits)) {
            return Err(error);
        }
        if self.rerun && holds(&commits) {
            rerun(engine, repo, &trust, &mut commits)?;
        }
        let warnings = warning(repo, &trust, &commits)?.into_iter().collect();
        Ok(Verification { verified: holds(&commits), commits, warnings })
    }
}

/// A fresh clone has a proposal's branch only under `origin/`.
fn resolve(repo: &Repo, reference: &str) -> Result<CommitId> {
    for name in [reference, &format!("refs/remotes/origin/{reference}")] {
        match repo.resolve(name) {
            Ok(Some(commit)) => return Ok(commit),
            Err(error @ GitError::Unavailable(_)) => return Err(error.into()),
            Ok(None) | Err(_) => {}
        }
    }
    let message = format!("{reference:?} names no commit in this clone");
    Err(Error::new(Code::NotFound, message, "give one branch, tag or commit; fetch it first"))
}

fn warning(repo: &Repo, trust: &Trust, commits: &[CommitVerdict]) -> Result<Option<String>> {
    let Some(branch) = &trust.default_branch else {
        let warning = "this clone does not show which branch is the default, so only your own \
                       config counts; fetch it, or run `git config driveby.defaultBranch NAME`";
        return Ok(Some(warning.into()));
    };
    match commits.iter().find_map(|it| it.statement.as_ref()).map(|it| &it.predicate.base) {
        Some(base) if !trust.is_on_default_branch(repo, base)? => Ok(Some(format!(
            "the base {} is not on {}: unless that is only out of date here, a merge also brings \
             commits that no statement covers",
            base.short(),
            branch.name
        ))),
        _ => Ok(None),
    }
}
