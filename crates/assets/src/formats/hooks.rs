//! The hooks that a config declares: a `hooks*.json`, an agent's settings or a plugin's manifest.

use std::time::Duration;

use driveby_core::RepoPath;

use super::harness::{Harness, plugin_root};
use super::invocation::{Anchor, Invocation, exec_form};
use super::node::{Malformed, Node, Value};
use super::shell::{self, SimpleCommand};
use crate::Skill;
use crate::worktree::Worktree;

#[derive(Clone, Debug)]
pub struct Hook {
    pub event: String,
    pub matcher: Option<String>,
    /// Its `type`, such as `command` or `prompt`.
    pub kind: Option<String>,
    pub command: Option<String>,
    /// With these, `command` is a program that is started without a shell.
    pub args: Option<Vec<String>>,
    pub timeout: Option<Duration>,
    /// The line of the command, or else of the hook.
    pub line: u32,
    /// The files of the tree that the command runs, in order, whether or not they exist.
    pub scripts: Vec<RepoPath>,
    pub(crate) node: Node,
    /// `None` if the command is not shell that parses.
    pub(crate) commands: Option<Vec<SimpleCommand>>,
    pub(crate) invocations: Vec<(Invocation, RepoPath)>,
}

impl Hook {
    /// driveby's own hooks are not the repository's to audit or improve.
    pub(crate) fn is_drivebys(&self) -> bool {
        let Some([command]) = self.commands.as_deref() else { return false };
        let verb = command.words.get(1).and_then(|word| word.literal());
        verb.is_some_and(|verb| verb == "hook")
            && command
                .program()
                .is_some_and(|program| program.rsplit('/').next() == Some("driveby"))
    }
}

#[derive(Clone, Debug)]
pub struct HookConfig {
    pub path: RepoPath,
    pub harness: Harness,
    /// What `CLAUDE_PROJECT_DIR` stands for. `None` is the root.
    pub project_dir: Option<RepoPath>,
    /// What `CLAUDE_PLUGIN_ROOT` stands for. `None` is the root.
    pub plugin_root: Option<RepoPath>,
    /// Its hooks run in other people's projects.
    pub is_plugin: bool,
    pub hooks: Vec<Hook>,
    pub(crate) root: Node,
}

impl HookConfig {
    /// Whether a file of this name may declare hooks.
    pub fn is_named(path: &RepoPath) -> bool {
        let name = path.file_name().to_ascii_lowercase();
        match (path.segments().nth_back(1), name.as_str()) {
            (Some(".claude"), "settings.json" | "settings.local.json") => true,
            (Some(".gemini"), "settings.json") | (Some(".codex"), "config.toml") => true,
            (Some(".claude-plugin" | ".codex-plugin"), "plugin.json") => true,
            _ => name.starts_with("hooks") && name.ends_with(".json"),
        }
    }

    /// Reads `text` as the file at `path`. `tree` is asked only where the plugin's manifest is.
    /// What has the wrong shape is left out; the audit reports it.
    pub fn parse(tree: &Worktree, path: &RepoPath, text: &str) -> Result<Self, Malformed> {
        let text = text.trim_start_matches('\u{feff}');
        let is_toml = path.extension() == Some("toml");
        let root = if is_toml { Node::from_toml(text) } else { Node::from_json(text) }?;
        let dir = path.parent();
        let above = || dir.as_ref().and_then(RepoPath::parent);
        let dir_name = dir.as_ref().map_or("", RepoPath::file_name);
        let is_settings = matches!(dir_name, ".claude" | ".codex" | ".cursor" | ".gemini");
        let manifest = plugin_root(tree, path).filter(|_| !is_settings);
        let mut config = Self {
            path: path.clone(),
            harness: Harness::of(tree, path, Some(&root)),
            project_dir: above().filter(|_| is_settings),
            is_plugin: manifest.is_some() || !is_settings && text.contains("PLUGIN_ROOT"),
            plugin_root: manifest
                .unwrap_or_else(|| if dir_name == "hooks" { above() } else { dir.clone() }),
            hooks: Vec::new(),
            root,
        };
        config.hooks = config.declared();
        Ok(config)
    }

    /// The hooks in a skill's front matter. Some tools keep other things under that key.
    pub(crate) fn of_skill(tree: &Worktree, path: &RepoPath, skill: &Skill) -> Option<Self> {
        let events = skill.fields.get("hooks")?;
        let is_ours = |(event, groups): &(String, Node)| {
            let groups = groups.items().unwrap_or_default();
            Harness::Claude.fires(event) || groups.iter().any(|it| it.get("hooks").is_some())
        };
        events.entries()?.iter().any(is_ours).then_some(())?;
        let agents = path.ancestors().flatten().find(|dir| dir.file_name() == ".claude");
        let mut config = Self {
            path: path.clone(),
            harness: Harness::Claude,
            project_dir: agents.as_ref().and_then(RepoPath::parent),
            plugin_root: plugin_root(tree, path).unwrap_or_else(|| path.parent()),
            is_plugin: agents.is_none(),
            hooks: Vec::new(),
            root: Node { line: 1, value: Value::Map(vec![("hooks".into(), events.clone())]) },
        };
        config.hooks = config.declared();
        Some(config)
    }

    /// Whether a skill declares these hooks.
    pub(crate) fn is_front_matter(&self) -> bool {
        self.path.file_name().eq_ignore_ascii_case("SKILL.md")
    }

    /// The map from events to their groups of hooks.
    pub(crate) fn events(&self) -> Option<&Node> {
        let events = self.root.get("hooks")?;
        let is_manifest = self.path.file_name() == "plugin.json";
        // A manifest may name other files, or hold a whole config.
        if is_manifest {
            events.get("hooks").or(events.entries().map(|_| events))
        } else {
            Some(events)
        }
    }

    /// Claude Code runs this as it does a hook's command.
    pub(crate) fn status_line(&self) -> Option<Hook> {
        self.root.get("statusLine").map(|node| self.hook("statusLine", node, node))
    }

    /// Whether a harness loads it from where it lies, as opposed to a sample or a template.
    pub(crate) fn is_in_place(&self) -> bool {
        let is_at = |dir: &Option<RepoPath>, places: &[&str]| {
            places.iter().any(|place| RepoPath::resolve(dir.as_ref(), place) == self.path.parent())
        };
        match self.is_plugin {
            _ if self.is_front_matter() => true,
            true => is_at(&self.plugin_root, &["hooks", ".claude-plugin", ".codex-plugin"]),
            false => is_at(&self.project_dir, &[".claude", ".codex"]),
        }
    }

    fn declared(&self) -> Vec<Hook> {
        let mut hooks = Vec::new();
        for (event, groups) in self.events().and_then(Node::entries).unwrap_or_default() {
            for group in groups.items().unwrap_or_default() {
                let flat = (self.harness == Harness::Other).then(|| std::slice::from_ref(group));
                let members = group.get("hooks").and_then(Node::items).or(flat).unwrap_or_default();
                hooks.extend(members.iter().map(|node| self.hook(event, group, node)));
            }
        }
        hooks
    }

    fn hook(&self, event: &str, group: &Node, node: &Node) -> Hook {
        let text = |node: &Node, key: &str| node.get(key)?.text().map(str::to_owned);
        let command = text(node, "command");
        let args: Option<Vec<String>> = (node.get("args").and_then(Node::items))
            .map(|args| args.iter().filter_map(Node::text).map(str::to_owned).collect());
        let commands = command.as_deref().and_then(|command| match &args {
            Some(args) => Some(vec![exec_form(
                std::iter::once(command).chain(args.iter().map(String::as_str)),
            )]),
            None => shell::commands(command),
        });
        let invocations = Invocation::all_in(commands.as_deref().unwrap_or_default()).into_iter();
        let invocations: Vec<_> = invocations
            .filter_map(|invocation| {
                let base = match invocation.anchor {
                    Anchor::Plugin => &self.plugin_root,
                    Anchor::WorkingDirectory if self.is_plugin => &self.plugin_root,
                    Anchor::Project | Anchor::WorkingDirectory => &self.project_dir,
                };
                let path = RepoPath::resolve(base.as_ref(), &invocation.relative)?;
                Some((invocation, path))
            })
            .collect();
        let seconds = node.get("timeout").and_then(Node::literal).and_then(|s| s.parse().ok());
        Hook {
            event: event.into(),
            matcher: text(group, "matcher"),
            kind: text(node, "type"),
            command,
            args,
            timeout: seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
            line: node.get("command").unwrap_or(node).line,
            scripts: invocations.iter().map(|(_, path)| path.clone()).collect(),
            node: node.clone(),
            commands,
            invocations,
        }
    }
}
