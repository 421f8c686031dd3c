//! Whether a hook's command starts: its paths, their quoting and the files behind them.

use driveby_core::RepoPath;

use crate::audit::notes::{Note, quoted};
use crate::audit::{Rule, Severity};
use crate::formats::node::Node;
use crate::formats::shell::{Piece, Quoting, SimpleCommand};
use crate::formats::{Anchor, Invocation, plugin_root};
use crate::worktree::Presence;
use crate::{Harness, Hook, HookConfig, Worktree};

/// What is in these is made by a build or an install.
const GENERATED: [&str; 8] =
    ["node_modules", "dist", "build", "target", "out", ".venv", "venv", "vendor"];

/// A config below one of these is for a place that does have its scripts.
const SAMPLES: [&str; 6] = ["example", "sample", "template", "fixture", "testdata", "docs"];

type Fault = (Rule, Severity, String);

pub(super) fn check(tree: &Worktree, config: &HookConfig, hook: &Hook) -> Vec<Note> {
    let Some(command) = &hook.command else { return Vec::new() };
    let commands = hook.commands.as_deref().unwrap_or_default();
    if hook.node.get("shell").and_then(Node::text) == Some("powershell") {
        return Vec::new();
    }
    let site = Site { tree, config, looks_first: commands.iter().any(looks_at_a_file) };
    let mut faults = Vec::from_iter(commands.iter().find_map(quoting));
    faults.extend(commands.iter().find_map(personal_path));
    faults.extend(hook.commands.is_none().then(|| open_quote(command)).flatten());
    faults.extend(unset_anchor(config, hook, command));
    for (invocation, path) in &hook.invocations {
        faults.extend(site.relative(invocation, path));
        faults.extend(site.unstartable(invocation, path));
    }
    let subject = format!("{} {command}", hook.event);
    let note = |(rule, severity, message)| Note::new(rule, severity, hook.line, &subject, message);
    faults.into_iter().map(note).collect()
}

fn looks_at_a_file(command: &SimpleCommand) -> bool {
    let mut words = command.words.iter().flat_map(|word| word.written.split(' '));
    match command.program().as_deref() {
        Some("[" | "test") => words.any(|it| matches!(it, "-d" | "-e" | "-f" | "-r" | "-s" | "-x")),
        Some("command") => {
            words.any(|word| word.starts_with(['"', '$', '.']) && word.contains('/'))
        }
        program => program == Some("chmod"),
    }
}

fn open_quote(command: &str) -> Option<Fault> {
    let is_open =
        command.matches('"').count() % 2 == 1 && !command.contains(['\'', '\\', '#', '<']);
    let message = "a double quote is never closed, so the shell runs nothing";
    is_open.then(|| (Rule::HookUnquotedPath, Severity::Error, message.into()))
}

fn unset_anchor(config: &HookConfig, hook: &Hook, command: &str) -> Option<Fault> {
    let uses = |anchor| hook.invocations.iter().any(|(it, _)| it.anchor == anchor);
    let message = match config.harness {
        _ if config.is_plugin || config.is_front_matter() || command.contains(":-") => return None,
        _ if uses(Anchor::Plugin) => "only a plugin's hooks are told of a plugin's root",
        Harness::Codex if uses(Anchor::Project) && command.contains("CLAUDE_PROJECT_DIR") => {
            "Codex does not set `CLAUDE_PROJECT_DIR`; write \"$(git rev-parse --show-toplevel)\""
        }
        _ => return None,
    };
    Some((Rule::HookRelativePath, Severity::Warning, message.into()))
}

fn quoting(command: &SimpleCommand) -> Option<Fault> {
    let program = command.program();
    if matches!(program.as_deref(), Some("echo" | "printf")) {
        return None;
    }
    // The words after `-c` are for another shell to expand.
    let is_inline =
        |text: &str| text.starts_with('-') && !text.starts_with("--") && text.ends_with('c');
    let mut words = command.words.iter().take_while(|word| !is_inline(&word.written));
    let message = words.find_map(|word| {
        word.pieces.iter().find_map(|piece| match piece {
            (Piece::Literal(text), Quoting::Single) if Anchor::starting(text).is_some() => {
                Some(format!(
                    "the shell expands no variable in single quotes; put {} in double quotes",
                    quoted(text)
                ))
            }
            (piece, Quoting::None)
                if Anchor::of(piece).is_some() || *piece == Piece::Variable("HOME".into()) =>
            {
                Some(format!(
                    "{} falls apart where the path has a space; put it in double quotes",
                    quoted(&word.written)
                ))
            }
            _ => None,
        })
    })?;
    Some((Rule::HookUnquotedPath, Severity::Warning, message))
}

fn personal_path(command: &SimpleCommand) -> Option<Fault> {
    let mut words = command.words.iter().take(2).filter_map(|word| word.literal());
    let path = words.find(|word| word.starts_with("/Users/") || word.starts_with("/home/"))?;
    let message =
        format!("{} is in one person's home, so the hook fails for everyone else", quoted(&path));
    Some((Rule::HookMissingCommand, Severity::Info, message))
}

struct Site<'a> {
    tree: &'a Worktree,
    config: &'a HookConfig,
    /// The command tests for its script, or prepares it, before it runs it.
    looks_first: bool,
}

impl Site<'_> {
    fn relative(&self, invocation: &Invocation, path: &RepoPath) -> Option<Fault> {
        let is_plugins_own = || self.tree.presence(path) != Presence::Absent;
        if invocation.anchor != Anchor::WorkingDirectory
            || self.config.is_plugin && !is_plugins_own()
        {
            return None;
        }
        let start = match self.config.harness {
            _ if self.config.is_plugin => "${CLAUDE_PLUGIN_ROOT}",
            Harness::Codex => "$(git rev-parse --show-toplevel)",
            _ => "$CLAUDE_PROJECT_DIR",
        };
        let script = quoted(&invocation.relative);
        let message = format!(
            "{script} is looked for in whatever directory the agent is in; start it with \"{start}\""
        );
        Some((Rule::HookRelativePath, Severity::Warning, message))
    }

    /// As opposed to a config that is yet to be copied to where its script is, or with its script.
    fn is_in_use(&self, invocation: &Invocation, path: &RepoPath) -> bool {
        let Self { tree, config, .. } = self;
        if invocation.anchor == Anchor::Plugin {
            let is_at_root = config.path.parent() == config.plugin_root;
            let has_manifest = || plugin_root(tree, &config.path).is_some();
            return config.is_plugin && (config.is_in_place() || is_at_root && has_manifest());
        }
        if config.is_in_place() && config.project_dir.is_none() && !config.is_front_matter() {
            return true;
        }
        let is_sample =
            config.path.segments().any(|name| SAMPLES.iter().any(|it| name.contains(it)));
        let is_nearby = config.path.ancestors().any(|dir| {
            [invocation.relative.as_str(), path.file_name()]
                .iter()
                .any(|it| tree.holds(dir.as_ref(), it))
        });
        let has_directory =
            path.parent().is_some_and(|dir| tree.presence(&dir) == Presence::Directory);
        !is_sample && !is_nearby && (config.is_in_place() || has_directory)
    }

    fn unstartable(&self, invocation: &Invocation, path: &RepoPath) -> Option<Fault> {
        let Self { tree, config, looks_first } = self;
        let is_plugins = invocation.anchor == Anchor::Plugin;
        if config.is_plugin && !is_plugins {
            return None;
        }
        let shown = quoted(path.as_str());
        match tree.presence(path) {
            Presence::Absent if !looks_first => {
                let is_generated = path.segments().any(|name| {
                    GENERATED.contains(&name) || name == "bin" && path.extension().is_none()
                });
                let severity = if self.is_in_use(invocation, path) && !is_generated {
                    Severity::Error
                } else {
                    Severity::Warning
                };
                Some((
                    Rule::HookMissingCommand,
                    severity,
                    format!("the hook runs {shown}, which does not exist"),
                ))
            }
            Presence::Directory if invocation.direct => {
                let message = format!("the hook starts {shown}, which is a directory");
                Some((Rule::HookMissingCommand, Severity::Error, message))
            }
            Presence::File { executable: true }
                if invocation.direct
                    && matches!(
                        path.extension(),
                        Some("py" | "js" | "mjs" | "cjs" | "ts" | "rb")
                    )
                    && tree.text(path).is_ok_and(|text| !text.starts_with("#!")) =>
            {
                let message = format!(
                    "the hook starts {shown}, which has no `#!` line, so a shell reads it; add one, or name its interpreter"
                );
                Some((Rule::HookNotExecutable, Severity::Error, message))
            }
            Presence::File { executable: false } if invocation.direct => {
                let severity = if *looks_first { Severity::Warning } else { Severity::Error };
                let message = format!(
                    "the hook starts {shown}, which is not executable; `chmod +x` it, or name its interpreter"
                );
                Some((Rule::HookNotExecutable, severity, message))
            }
            Presence::File { executable: true } if invocation.direct && is_plugins => {
                let message = format!(
                    "some installers drop the execute bit that {shown} needs; naming its interpreter is safer"
                );
                Some((Rule::HookNotExecutable, Severity::Info, message))
            }
            _ => None,
        }
    }
}
