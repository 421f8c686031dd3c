//! `driveby next`. Agents call it too, so it never repeats what another agent wrote.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::next::{NextAction, Outlook};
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
        let seat = caller.seat_if_any(Some(store))?;
        let repos = caller.repos_from(store, seat.as_ref())?;
        Outlook { engine, store, caller, repos, seat }.best_actions()
    }
}

fn catch_up(engine: &Engine, caller: &Caller) -> Result<()> {
    if !caller.is_remote() {
        crate::gossip::deliver(engine, Some(&caller.dir))?;
        crate::retro::mine_queued(engine)?;
    }
    crate::gossip::catch_up(engine, caller).map(drop)
}
