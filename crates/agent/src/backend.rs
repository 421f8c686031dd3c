//! The programs that can play an agent.

use driveby_sandbox::Protocol;

use crate::harness::{self, Harness};
use crate::locate::{NotInstalled, Places};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Backend {
    ClaudeCode,
    Codex,
    /// A shell command, run in the checkout. It reads the prompt from standard input, and its
    /// standard output is the answer.
    Command(String),
}

/// Where a CLI finds its model when left to itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DefaultUpstream {
    pub protocol: Protocol,
    pub base_url: &'static str,
    pub key_variable: &'static str,
    pub base_url_variable: &'static str,
}

impl Backend {
    /// `None` for a command.
    pub fn default_upstream(&self) -> Option<DefaultUpstream> {
        match self {
            Self::ClaudeCode => Some(harness::ANTHROPIC),
            Self::Codex => Some(harness::OPENAI),
            Self::Command(_) => None,
        }
    }

    /// As in [`AgentRun::harness`](driveby_core::AgentRun::harness).
    pub fn name(&self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Command(_) => "command",
        }
    }

    pub(crate) fn harness(&self) -> Result<Box<dyn Harness + '_>, NotInstalled> {
        let places = Places::of_this_process();
        Ok(match self {
            Self::ClaudeCode => Box::new(harness::ClaudeCode::find(&places)?),
            Self::Codex => Box::new(harness::Codex::find(&places)?),
            Self::Command(command) => Box::new(harness::Command(command)),
        })
    }
}
