//! What waits for a person, with all that a ruling needs.

use driveby_core::{FindingId, State};
use driveby_store::Page;
use serde::{Deserialize, Serialize};

use crate::commands::FindingDetail;
use crate::view::Viewer;
use crate::{Caller, Command, Engine, ProposalView, Result};

const MOST_HELD: usize = 12;
const MOST_PROPOSALS: usize = 12;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShowInbox;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inbox {
    /// The newest.
    pub held: Vec<FindingDetail>,
    /// The oldest, since they take up the room for others.
    pub proposals: Vec<OpenProposal>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenProposal {
    pub proposal: ProposalView,
    /// It is a branch in a clone, and no pull request, opened or not.
    pub is_local: bool,
    pub fixes: Vec<FindingDetail>,
}

impl Command for ShowInbox {
    type Response = Inbox;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Inbox> {
        let Some(store) = engine.existing_store()? else { return Ok(Inbox::default()) };
        let viewer = Viewer::new(store)?;
        let repos = Vec::from_iter(caller.repos_in_view(store)?.iter().map(|repo| repo.id));
        let details = |ids: &[FindingId]| -> Result<Vec<_>> {
            ids.iter().map(|id| FindingDetail::of(*id, store, &viewer, caller)).collect()
        };
        let newest = Page { repos: &repos, states: &[State::Held], before: None, most: MOST_HELD };
        let held = Vec::from_iter(store.page_of_findings(newest)?.iter().map(|it| it.id));
        let mut open = Vec::new();
        for &repo in &repos {
            open.extend(store.open_proposals(repo)?);
        }
        open.sort_by_key(|proposal| proposal.id);
        let mut proposals = Vec::new();
        for proposal in open.iter().take(MOST_PROPOSALS) {
            let is_local = proposal.pull.is_none();
            let proposal = ProposalView::of(proposal, store)?;
            proposals.push(OpenProposal {
                fixes: details(&proposal.findings)?,
                is_local,
                proposal,
            });
        }
        proposals.retain(|open| !open.fixes.is_empty());
        Ok(Inbox { held: details(&held)?, proposals })
    }
}
