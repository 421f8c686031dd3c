//! The gossip that names a file, from which `improve` drafts its cases.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Caller, Command, Engine, Result};

const MOST_NAMES: usize = 20;
const SEARCHED: u32 = 200;
const SHOWN: usize = 10;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Hearsay {
    pub names: Vec<String>,
}

impl Command for Hearsay {
    type Response = Vec<String>;

    /// What was said in another repository is about another file, and is not this one's to send.
    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Vec<String>> {
        let Some(store) = engine.existing_store()? else { return Ok(Vec::new()) };
        let here = caller.seat(Some(store))?.repo.map(|repo| repo.id);
        let mut said = Vec::new();
        for name in self.names.iter().take(MOST_NAMES) {
            for line in store.lines_naming(name, SEARCHED)? {
                let names_it = line.text.to_lowercase().contains(&name.to_lowercase());
                let is_ours = line.repo.map_or(caller.sees_all(), |repo| Some(repo) == here);
                let text = line.text.replace(['\n', '\r'], " ");
                if names_it && is_ours && !said.contains(&text) {
                    said.push(text);
                }
            }
        }
        said.truncate(SHOWN);
        Ok(said)
    }
}
