//! The agents that `init` knows, and where each keeps its user's settings.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::codex_config::CodexServer;
use super::json::{ClaudeServer, Hooks, allows_our_tools};
use super::program::on_path;
use super::{NAME, Program, Target, WholeFile, codex_config, path_in, user_home};
use crate::Result;

const SKILL: &str = include_str!("skill.md");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Client {
    ClaudeCode,
    Codex,
}

impl Client {
    pub(crate) const ALL: [Self; 2] = [Self::ClaudeCode, Self::Codex];

    /// The name that its shell commands are known by.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
        }
    }

    pub(super) fn program(self) -> Option<PathBuf> {
        on_path(if self == Self::Codex { "codex" } else { "claude" }).next()
    }

    /// An editor's extension has settings and nothing on `PATH`.
    pub(crate) fn is_found(self) -> bool {
        self.program().is_some() || self.dir().is_ok_and(|dir| dir.is_dir())
    }

    fn moved_dir(self) -> Option<PathBuf> {
        path_in(if self == Self::Codex { "CODEX_HOME" } else { "CLAUDE_CONFIG_DIR" })
    }

    pub(super) fn dir(self) -> Result<PathBuf> {
        let usual = if self == Self::Codex { ".codex" } else { ".claude" };
        self.moved_dir().map_or_else(|| Ok(user_home()?.join(usual)), Ok)
    }

    /// An approval that is there stays, whatever `approve` says.
    pub(crate) fn targets(self, program: &Program, approve: bool) -> Result<[Target; 3]> {
        let dir = self.dir()?;
        let hooks = |approve| Hooks { program: program.clone(), client: self, approve };
        let skill = dir.join("skills").join(NAME).join("SKILL.md");
        let skill = Target::new("skill", skill, WholeFile(SKILL.into()));
        let program = program.clone();
        Ok(match self {
            Self::ClaudeCode => {
                let state = self.moved_dir().map_or_else(user_home, Ok)?.join(".claude.json");
                [
                    Target::new("MCP server", state, ClaudeServer { program }),
                    Target::new("hooks", dir.join("settings.json"), hooks(approve)),
                    skill,
                ]
            }
            Self::Codex => [
                Target::new(
                    "MCP server",
                    dir.join("config.toml"),
                    CodexServer { program, approve },
                ),
                Target::new("hooks", dir.join("hooks.json"), hooks(false)),
                skill,
            ],
        })
    }

    pub(crate) fn approves_our_tools(self, targets: &[Target; 3]) -> Result<bool> {
        let [server, hooks, _] = targets;
        Ok(match self {
            Self::ClaudeCode => allows_our_tools(&hooks.plain_text()?),
            Self::Codex => codex_config::approves_our_tools(&server.plain_text()?),
        })
    }
}
