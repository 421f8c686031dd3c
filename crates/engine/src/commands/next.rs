//! `driveby next`. Agents call it too, so it never repeats what another agent wrote.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inspect::repos_in_view;
use crate::next::{NextAction, Outlook};
use crate::project::LocalClone;
use crate::{Caller, Command, Engine, Result};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Next;

impl Command for Next {
    type Response = Vec<NextAction>;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Vec<NextAction>> {
        engine.config()?;
        // It still answers where the home cannot be written.
        if let Err(error) = catch_up(engine, caller) {
            engine.notice(&format!("The latest gossip and transcripts are left out: {error}"));
        }
        let Some(store) = engine.existing_store()? else { return Ok(Vec::new()) };
        let clone = LocalClone::around_if_any(&caller.dir)?;
        let is_everywhere = clone.is_none();
        let in_view = repos_in_view(store, clone)?;
        let mut repos = store.repos()?;
        repos.retain(|repo| in_view.contains(&repo.id));
        Outlook { engine, store, caller, repos, is_everywhere }.best_actions()
    }
}

fn catch_up(engine: &Engine, caller: &Caller) -> Result<()> {
    crate::gossip::deliver(engine, Some(&caller.dir))?;
    crate::retro::mine_queued(engine)?;
    crate::gossip::catch_up(engine, caller).map(drop)
}
