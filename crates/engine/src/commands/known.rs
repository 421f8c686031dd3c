//! `driveby known`: whether a trouble has been heard of. It never repeats an agent's words.

use driveby_core::{ClusterId, ClusterState, FindingId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gossip::{self, ClusterView, Gallery, Lens};
use crate::{Caller, Code, Command, Engine, Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Known {
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Knowledge {
    pub known: bool,
    /// The likeliest first.
    pub matches: Vec<KnownTrouble>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct KnownTrouble {
    pub id: ClusterId,
    pub state: ClusterState,
    pub title: Option<String>,
    pub count: usize,
    pub agents: usize,
    pub finding: Option<FindingId>,
    pub issue: Option<String>,
    /// The operator's.
    pub workaround: Option<String>,
    /// Where being known is no reason to keep quiet.
    pub advice: Option<String>,
}

impl From<ClusterView> for KnownTrouble {
    fn from(view: ClusterView) -> Self {
        let ClusterView { id, state, title, count, agents, finding, issue, workaround, .. } = view;
        let advice = match state {
            ClusterState::Grumble | ClusterState::Recurring => {
                Some("Nobody is working on it yet. `gossip` it, if it cost you time too.")
            }
            ClusterState::Resolved => {
                Some("Your checkout may lack the fix. If it has it, `gossip` what you saw.")
            }
            _ => None,
        };
        let advice = advice.map(String::from);
        Self { id, state, title, count, agents, finding, issue, workaround, advice }
    }
}

impl Command for Known {
    type Response = Knowledge;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Knowledge> {
        // As gossip is, so that the same words are found again.
        let text = driveby_spool::redact(self.text.trim_start_matches('\u{feff}').trim());
        if text.is_empty() {
            let hint = "say it as you would gossip it: `driveby known the build is slow`";
            return Err(Error::new(Code::Usage, "there is nothing to look for", hint));
        }
        let memory = gossip::catch_up(engine, caller)?;
        let Some(store) = engine.existing_store()? else { return Ok(Knowledge::default()) };
        let mut gallery = Gallery::new(store, false)?;
        let (lens, mut matches) = (Lens::of(engine, caller)?, Vec::new());
        for id in gossip::recall(engine, &memory, &text)? {
            matches
                .extend(lens.narrow(gallery.views(&[id], 0)?)?.into_iter().map(KnownTrouble::from));
        }
        Ok(Knowledge { known: !matches.is_empty(), matches })
    }
}
