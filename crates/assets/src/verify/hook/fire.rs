//! One event, fired through a config as its harness would.

use std::fmt;
use std::fs;

use driveby_core::{RepoPath, shell_word};
use driveby_sandbox::{INSIDE_CHECKOUT, INSIDE_HOME, Workspace};

use super::protocol::{APPROVES, Answer, Dialect, SESSION};
use crate::verify::runner::{Call, Ran, Runner, Side, plant, written_since};
use crate::verify::tally::one_line;
use crate::verify::{Decision, HookCase};
use crate::{Harness, Hook, HookConfig, Worktree};

const SPACED_DIRECTORY: &str = "a spaced project";

/// A tree with the config as it reads there, if it can be read at all.
pub(super) struct Wiring<'a> {
    pub side: Side<'a>,
    pub config: Option<HookConfig>,
}

/// What counts when two firings are compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Behaviour {
    pub decision: Decision,
    pub besides: Vec<String>,
    /// It said and wrote what the case demands.
    pub has_effect: bool,
}

pub(super) struct Firing {
    pub behaviour: Behaviour,
    pub fired: Vec<Fired>,
    /// The line of a hook that may match, but that only the real harness could run.
    pub beyond_us: Option<u32>,
}

pub(super) struct Fired {
    /// In the config's hooks.
    pub index: usize,
    pub exit: Option<i32>,
    pub stderr: String,
    /// This hook itself denied, asked, or said or wrote what the case demands.
    pub acted: bool,
}

impl Firing {
    pub(super) fn is_as_labelled(&self, case: &HookCase) -> bool {
        self.behaviour.decision == case.expect && self.behaviour.has_effect
    }

    /// A denial by another hook outweighs an approval.
    pub(super) fn approves(&self) -> bool {
        self.behaviour.decision == Decision::Allow
            && self.behaviour.besides.iter().any(|it| it == APPROVES)
    }

    pub(super) fn has_errors(&self) -> bool {
        self.fired.iter().any(|hook| !matches!(hook.exit, Some(0 | 2)))
    }
}

impl fmt::Display for Firing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ends = self.fired.iter().map(|hook| match (hook.exit, hook.stderr.trim()) {
            (None, _) => "out of time".into(),
            (Some(code), "") => format!("exit {code}"),
            (Some(code), stderr) => format!("exit {code}: {stderr}"),
        });
        let notes: Vec<_> = (ends.chain(self.behaviour.besides.iter().cloned()))
            .chain(self.fired.is_empty().then(|| "no hook fired".into()))
            .chain((!self.behaviour.has_effect).then(|| "without the expected effect".into()))
            .map(|note| one_line(&note))
            .collect();
        write!(f, "{} ({})", self.behaviour.decision, notes.join("; "))
    }
}

impl<'a> Wiring<'a> {
    pub(super) fn read(runner: &Runner<'_>, side: &Side<'a>, path: &RepoPath) -> Ran<Self> {
        let workspace = runner.workspace(side)?;
        let tree = Worktree::open(workspace.checkout())?;
        let config = tree.text(path).ok().and_then(|it| HookConfig::parse(&tree, path, &it).ok());
        Ok(Self { side: side.clone(), config })
    }

    pub(super) fn hooks(&self) -> &[Hook] {
        let is_off = |config: &HookConfig| {
            config.root.get("disableAllHooks").is_some_and(|off| off.literal() == Some("true"))
        };
        self.config.as_ref().filter(|config| !is_off(config)).map_or(&[], |config| &config.hooks)
    }

    pub(super) fn fire(&self, runner: &Runner<'_>, case: &HookCase) -> Ran<Firing> {
        let has_effect = case.says.is_none() && case.writes.is_none();
        let behaviour = Behaviour { decision: Decision::Allow, besides: Vec::new(), has_effect };
        let mut firing = Firing { behaviour, fired: Vec::new(), beyond_us: None };
        let Some(config) = &self.config else { return Ok(firing) };
        let dialect =
            if config.harness == Harness::Codex { Dialect::Codex } else { Dialect::Claude };
        let top = match case.space_in_path {
            true => format!("{INSIDE_CHECKOUT}/{SPACED_DIRECTORY}"),
            false => INSIDE_CHECKOUT.into(),
        };
        let project = below(&top, config.project_dir.as_ref());
        let cwd = below(&project, case.cwd.as_ref());
        let env = variables(dialect, config, &top, &project);
        let stdin = dialect.stdin(case, &project, &cwd);

        let workspace = runner.workspace(&self.side)?;
        let in_project = |path: &RepoPath| {
            RepoPath::within(config.project_dir.as_ref(), path.as_str()).unwrap_or(path.clone())
        };
        let files = case.files.iter().map(|(path, text)| (in_project(path), text.clone()));
        plant(&workspace, &files.collect())?;
        if case.space_in_path {
            move_below_a_space(&workspace)?;
        }
        for (index, hook) in self.hooks().iter().enumerate() {
            let matches = dialect.matches(hook.matcher.as_deref(), &stdin);
            if hook.event != case.event || matches == Some(false) || hook.kind.is_none() {
                continue;
            }
            let Some(command) = matches.and(command_of(hook, dialect, &env)) else {
                firing.beyond_us = Some(hook.line);
                continue;
            };
            let timeout = hook.timeout.map_or(runner.rig.timeout, |it| it.min(runner.rig.timeout));
            let (stdin, env) = (&format!("{stdin}\n"), env.clone());
            let mark = workspace.mark()?;
            let call = Call { command, directory: &cwd, stdin, env, timeout };
            let output = runner.run(&workspace, call)?;
            let written = written_since(&workspace, &mark)?;
            let written: Vec<_> = (written.keys())
                .filter_map(|path| {
                    let path = format!("{INSIDE_CHECKOUT}/{path}");
                    Some(path.strip_prefix(&project)?.strip_prefix('/')?.to_owned())
                })
                .collect();

            // Nothing waits for the answer of a hook that runs in the background.
            let is_async = hook.node.get("async").is_some_and(|it| it.literal() == Some("true"));
            let Answer { decision, mut besides } = match is_async {
                true => Answer::NOTHING,
                false => dialect.read(&case.event, output.exit, &output.stdout, &output.stderr),
            };
            // With no decision to go by, all that it does is compared, as for a script.
            if case.is_passive() {
                besides
                    .extend((!output.stdout.is_empty()).then(|| format!("says {}", output.stdout)));
                besides.extend(written.iter().map(|path| format!("writes {path}")));
            }
            let said = |text: &String| output.stdout.contains(text) || output.stderr.contains(text);
            let wrote = |file: &RepoPath| written.iter().any(|path| path == file.as_str());
            let shows = !has_effect && case.says.iter().all(said) && case.writes.iter().all(wrote);
            firing.behaviour.has_effect |= shows;
            firing.behaviour.decision = firing.behaviour.decision.max(decision);
            firing.behaviour.besides.extend(besides);
            let acted = decision != Decision::Allow || shows && case.is_passive();
            firing.fired.push(Fired { index, exit: output.exit, stderr: output.stderr, acted });
        }
        Ok(firing)
    }
}

fn below(directory: &str, path: Option<&RepoPath>) -> String {
    path.map_or_else(|| directory.into(), |path| format!("{directory}/{path}"))
}

/// Codex tells a hook nothing by its environment, unless it is a plugin's.
fn variables(
    dialect: Dialect,
    config: &HookConfig,
    top: &str,
    project: &str,
) -> Vec<(String, String)> {
    let plugin = below(top, config.plugin_root.as_ref());
    let mut variables = match dialect {
        Dialect::Claude => vec![
            ("CLAUDE_PROJECT_DIR", project),
            ("CLAUDECODE", "1"),
            ("CLAUDE_CODE_SESSION_ID", SESSION),
        ],
        Dialect::Codex if config.is_plugin => vec![("PLUGIN_ROOT", plugin.as_str())],
        Dialect::Codex => Vec::new(),
    };
    if config.is_plugin {
        variables.extend([("CLAUDE_PLUGIN_ROOT", &*plugin), ("CLAUDE_PLUGIN_DATA", INSIDE_HOME)]);
    }
    variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}

/// `None` for a hook that is no command, or that has a condition in the harness's own language.
fn command_of(hook: &Hook, dialect: Dialect, env: &[(String, String)]) -> Option<String> {
    let is_plain = hook.kind.as_deref() == Some("command") && hook.node.get("if").is_none();
    let command = hook.command.as_ref().filter(|it| is_plain && !it.contains('\0'))?;
    let Some(args) = &hook.args else {
        let is_bash = hook.node.get("shell").is_some_and(|shell| shell.text() == Some("bash"));
        let shell = if is_bash || dialect == Dialect::Codex { "bash" } else { "/bin/sh" };
        return Some(format!("{shell} -c {}", shell_word(command)));
    };
    let filled = |word: &String| {
        let fill = |word: String, (name, value): &(String, String)| {
            word.replace(&format!("${{{name}}}"), value)
        };
        shell_word(&env.iter().fold(word.clone(), fill))
    };
    Some([command].into_iter().chain(args).map(filled).collect::<Vec<_>>().join(" "))
}

/// A link would not do, since `pwd -P` and git see through it.
fn move_below_a_space(workspace: &Workspace) -> std::io::Result<()> {
    let entries = fs::read_dir(workspace.checkout())?.collect::<Result<Vec<_>, _>>()?;
    let spaced = workspace.checkout().join(SPACED_DIRECTORY);
    fs::create_dir(&spaced)?;
    entries.iter().try_for_each(|entry| fs::rename(entry.path(), spaced.join(entry.file_name())))
}
