//! Codex skips a hook, and says nothing, until its user has trusted it. We only ask.

use std::process::Command;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Client, Program, child};

const QUESTION: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum HookTrust {
    Trusted,
    /// Never trusted, changed since, or switched off.
    Untrusted,
    /// Codex gave no answer.
    Unknown,
}

impl HookTrust {
    pub(crate) fn in_codex(program: &Program) -> Self {
        let Some(answer) = listed_hooks() else { return Self::Unknown };
        let Some(hooks) = answer["result"]["data"][0]["hooks"].as_array() else {
            return Self::Unknown;
        };
        let command = program.hook_command(Client::Codex.name());
        let ours: Vec<_> = hooks.iter().filter(|hook| hook["command"] == command).collect();
        let runs = |hook: &&Value| hook["trustStatus"] == "trusted" && hook["enabled"] != false;
        if !ours.is_empty() && ours.iter().all(runs) { Self::Trusted } else { Self::Untrusted }
    }

    /// What is wrong, and what to do about it.
    pub fn trouble(self) -> Option<(&'static str, &'static str)> {
        let remedy = "start `codex` and review them with /hooks; until then it skips them silently";
        match self {
            Self::Trusted => None,
            Self::Untrusted => Some(("Codex has yet to trust the hooks", remedy)),
            Self::Unknown => {
                Some(("Codex did not say whether it has yet to trust the hooks", remedy))
            }
        }
    }
}

fn listed_hooks() -> Option<Value> {
    let dir = Client::Codex.dir().ok()?;
    let mut command = Command::new(Client::Codex.program()?);
    // Plugins would be fetched, and a project's settings are beside the point.
    command.args(["app-server", "--disable", "plugins"]).current_dir(&dir).env("CODEX_HOME", &dir);
    let client = json!({"name": super::NAME, "version": env!("CARGO_PKG_VERSION")});
    let messages = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
        json!({"method": "initialized"}),
        json!({"id": QUESTION, "method": "hooks/list", "params": {"cwds": [dir.to_str()?]}}),
    ];
    child::ask(command, &messages.map(|message| format!("{message}\n")).concat(), |line| {
        let message: Value = serde_json::from_str(line).ok()?;
        (message["id"] == QUESTION && message["method"].is_null()).then_some(message)
    })
}
