//! Which agent a config is for, by where it lies and how it looks.

use driveby_core::RepoPath;
use serde::{Deserialize, Serialize};

use super::node::{Node, Value};
use crate::worktree::Worktree;

/// Agents with hook formats of their own, as their names appear in paths.
const OTHER_AGENTS: [&str; 14] = [
    "cursor",
    "gemini",
    "copilot",
    "github",
    "windsurf",
    "kiro",
    "opencode",
    "factory",
    "qwen",
    "cline",
    "augment",
    "antigravity",
    "devin",
    "grok",
];

/// Who reads a config.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Harness {
    Claude,
    Codex,
    /// A plugin's file, which either may load.
    Either,
    /// Another agent, or no agent at all.
    Other,
}

impl Harness {
    pub(crate) fn is_another_agents(path: &RepoPath) -> bool {
        OTHER_AGENTS.iter().any(|agent| names_agent(path, agent))
    }

    /// By the file's place, and else by its shape, if it could be parsed.
    pub(crate) fn of(tree: &Worktree, path: &RepoPath, root: Option<&Node>) -> Self {
        let name = path.file_name().to_ascii_lowercase();
        let dir = path.segments().nth_back(1).unwrap_or_default();
        let events = root.and_then(|root| root.get("hooks")?.entries()).unwrap_or_default();
        let mut groups = events.iter().flat_map(|(_, groups)| groups.items().unwrap_or_default());
        let is_nested = groups.any(|group| group.get("hooks").is_some());
        let is_versioned = root
            .and_then(|root| root.get("version"))
            .is_some_and(|version| matches!(version.value, Value::Literal(_)));
        let is_plugins = dir == "hooks"
            && plugin_root(tree, path) == Some(path.parent().and_then(|dir| dir.parent()));
        let could_be_ours = root.is_none_or(|root| {
            let keys = events.iter().chain(root.entries().unwrap_or_default());
            keys.into_iter().any(|(key, _)| Self::Either.fires(key))
        });
        match dir {
            ".claude" | ".claude-plugin" => Self::Claude,
            _ if Self::is_another_agents(path) => Self::Other,
            _ if names_agent(path, "codex") => Self::Codex,
            _ if is_nested => Self::Either,
            _ if is_versioned => Self::Other,
            _ if name == "hooks.json" && (is_plugins || could_be_ours) => Self::Either,
            _ if root.is_some() && could_be_ours => Self::Either,
            _ => Self::Other,
        }
    }
}

fn names_agent(path: &RepoPath, agent: &str) -> bool {
    let is_its_directory =
        |dir: &str| dir.strip_prefix('.').is_some_and(|it| it.starts_with(agent));
    // `hooks-github.json` is as likely to be about GitHub as for it.
    agent != "github" && path.file_name().to_ascii_lowercase().contains(agent)
        || path.segments().nth_back(1) == Some(agent)
        || path.segments().rev().take(3).any(is_its_directory)
}

/// The nearest directory above `path` that has a plugin's manifest.
pub(crate) fn plugin_root(tree: &Worktree, path: &RepoPath) -> Option<Option<RepoPath>> {
    path.ancestors().find(|dir| {
        [".claude-plugin/plugin.json", ".codex-plugin/plugin.json"]
            .iter()
            .any(|manifest| tree.holds(dir.as_ref(), manifest))
    })
}
