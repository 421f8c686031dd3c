//! What people read of our work: commits, branches, pull requests and their statuses.

mod account;
mod change;
mod line;
pub(crate) mod message;
mod pull;
mod status;
mod style;

use account::Account;
pub(crate) use account::{duplicate_issues, publishable_diff};
use driveby_core::Proposal;
use driveby_forge::{CommitStatus, Post};
pub(crate) use line::{fit, inert};
pub(crate) use pull::with_duplicates;
pub(crate) use status::is_our_check;
pub(crate) use style::Style;

use crate::ledger::finding;
use crate::project::Project;
use crate::{Engine, Result};

/// Without the marker. The proposal's commits must be in the project's clone.
pub(crate) fn pull_post(engine: &Engine, project: &Project, proposal: &Proposal) -> Result<Post> {
    let account = Account::gather(engine, project, proposal)?;
    Ok(pull::post(&account, &Style::of(project, engine.config()?)))
}

/// The gate's, then the review's. A fix that has left the proposal has no say in them.
pub(crate) fn statuses(engine: &Engine, proposal: &Proposal) -> Result<[CommitStatus; 2]> {
    let mut reviews = Vec::new();
    for member in proposal.undecided() {
        let proof = finding(engine.store()?, member.finding)?.record.proof;
        reviews.push(proof.and_then(|proof| proof.review));
    }
    Ok([status::gate(proposal.verdict, proposal.class), status::review(&reviews)])
}
