//! Who gives a command, and from where.

use std::path::PathBuf;

use driveby_core::Actor;
use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result};

/// An agent's name, the variables that hold its session, and one that only shows its presence.
const AGENTS: [(&str, &[&str], &str); 4] = [
    ("claude-code", &["CLAUDE_CODE_SESSION_ID"], "CLAUDECODE"),
    ("codex", &["CODEX_THREAD_ID", "CODEX_SESSION_ID"], "CODEX_SANDBOX"),
    ("opencode", &["OPENCODE_PID"], "OPENCODE"),
    ("gemini", &[], "GEMINI_CLI"),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Caller {
    pub(crate) actor: Actor,
    pub(crate) dir: PathBuf,
    in_agent_session: bool,
}

impl Caller {
    pub fn from_environment(dir: PathBuf) -> Self {
        let variable = |name: &str| std::env::var(name).ok().filter(|v| !v.trim().is_empty());
        let agent = AGENTS.iter().find_map(|(name, sessions, presence)| {
            let session = sessions.iter().find_map(|name| variable(name));
            (session.is_some() || variable(presence).is_some()).then_some((*name, session))
        });
        let name = (variable("DRIVEBY_AGENT"))
            .or_else(|| agent.as_ref().map(|(name, _)| (*name).into()))
            .or_else(|| variable("USER").or_else(|| variable("LOGNAME")))
            .unwrap_or_else(|| format!("uid-{}", rustix::process::getuid().as_raw()));
        let system = rustix::system::uname();
        let session = agent.as_ref().and_then(|(_, session)| session.as_deref());
        let actor = Actor::new(&name, &system.nodename().to_string_lossy(), session);
        Self { actor, dir, in_agent_session: agent.is_some() }
    }

    /// Advisory only: an agent can unset its variables.
    pub(crate) fn must_be_a_person(&self, command: &str) -> Result<()> {
        if !self.in_agent_session {
            return Ok(());
        }
        let message = format!("`{command}` is a person's decision, and this is an agent's session");
        Err(Error::new(Code::NeedsAPerson, message, "ask a person to run it in their own terminal"))
    }
}
