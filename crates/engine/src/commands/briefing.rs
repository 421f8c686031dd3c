//! What the hook asks. Hearing and recording are apart, so that news which never reached the agent
//! is told again.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::briefing::{Listener, Moment, News};
use crate::{Caller, Code, Command, Engine, Error, Result};

const PATIENCE: Duration = Duration::from_millis(50);
const MOST_KEYS: usize = 50;
const LONGEST_KEY: usize = 500;

/// The news that the caller has yet to hear. It writes nothing.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Briefing {
    pub moment: Moment,
}

impl Command for Briefing {
    type Response = Vec<News>;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Vec<News>> {
        let Some(store) = engine.existing_store()? else { return Ok(Vec::new()) };
        let told = store.told_to(&caller.actor)?;
        Listener { store, caller, moment: self.moment, told }.news()
    }
}

/// Records that the caller has had this news. It fails rather than wait for another writer.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Briefed {
    pub keys: Vec<String>,
}

impl Command for Briefed {
    type Response = ();

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<()> {
        let Some(store) = engine.existing_store()? else { return Ok(()) };
        if self.keys.len() > MOST_KEYS || self.keys.iter().any(|key| key.len() > LONGEST_KEY) {
            let hint = "send back the keys of one briefing";
            return Err(Error::new(Code::TooLarge, "no briefing has such keys", hint));
        }
        // A server's connection goes on to other callers, and its client stops waiting by itself.
        if !caller.is_remote() {
            store.wait_at_most(PATIENCE)?;
        }
        store.write(|store| {
            self.keys.iter().try_for_each(|key| crate::briefing::note_heard(store, caller, key))?;
            Ok(self.keys.iter().try_for_each(|key| store.save_told(&caller.actor, key))?)
        })
    }
}
