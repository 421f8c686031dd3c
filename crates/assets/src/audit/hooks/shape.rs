//! Whether a harness can load a config: its events, groups and hook types.

use super::matcher;
use crate::audit::notes::{Note, quoted};
use crate::audit::{Rule, Severity};
use crate::formats::node::{Node, Value};
use crate::{Harness, Hook, HookConfig, Worktree};

/// Each type of hook, with the fields that it needs.
const TYPES: [(&str, &[&str]); 5] = [
    ("command", &["command"]),
    ("prompt", &["prompt"]),
    ("agent", &["prompt"]),
    ("http", &["url"]),
    ("mcp_tool", &["server", "tool"]),
];
/// A round timeout of this many seconds was most likely meant in milliseconds.
const SUSPECT_TIMEOUT: u64 = 2000;

fn broken(node: &Node, subject: &str, message: impl Into<String>) -> Note {
    Note::new(Rule::HookConfig, Severity::Error, node.line, subject, message).hiding_others()
}

pub(super) fn check(tree: &Worktree, config: &HookConfig) -> Vec<Note> {
    let mut notes = Vec::new();
    let top = config.root.entries().unwrap_or_default();
    if let Some((event, node)) = top.iter().find(|(key, _)| config.harness.fires(key)) {
        notes.push(broken(
            node,
            event,
            format!("`{event}` is not read here; put the events inside a `hooks` object"),
        ));
    }
    let Some(events) = config.events() else { return notes };
    let Some(entries) = events.entries() else {
        let message = "`hooks` must be an object whose keys are events";
        notes.extend(
            (!matches!(events.value, Value::Null)).then(|| broken(events, "hooks", message)),
        );
        return notes;
    };
    let repeated =
        config.root.repeated().filter(|(key, _)| key == "hooks").chain(events.repeated());
    notes.extend(repeated.filter(|(key, _)| !is_comment(key)).map(|(key, node)| {
        broken(
            node,
            key,
            format!("{} is given twice, so the hooks of one are lost; join them", quoted(key)),
        )
    }));
    for (event, groups) in entries.iter().filter(|(key, _)| !is_comment(key)) {
        match groups.items() {
            Some(list) => {
                notes.extend(unknown_event(tree, config, event, groups.line));
                notes.extend(list.iter().filter_map(|it| group(config.harness, event, it)));
            }
            None if config.harness.fires(event) => {
                notes.push(broken(
                    groups,
                    event,
                    format!("`{event}` must be a list of groups, each with its `hooks`"),
                ));
            }
            None if groups.get("hooks").is_some() => {
                notes.extend(unknown_event(tree, config, event, groups.line));
            }
            // A setting, such as Codex's record of the hooks that are trusted.
            None => {}
        }
    }
    for hook in config.hooks.iter().filter(|hook| !hook.is_drivebys()) {
        notes.extend(kind(config.harness, hook));
        notes.extend(timeout(config.harness, hook));
    }
    notes
}

fn is_comment(key: &str) -> bool {
    !key.starts_with(char::is_alphabetic)
}

fn unknown_event(tree: &Worktree, config: &HookConfig, event: &str, line: u32) -> Option<Note> {
    let harness = config.harness;
    let serves_gemini =
        || config.path.ancestors().any(|dir| tree.holds(dir.as_ref(), "gemini-extension.json"));
    if harness.fires(event) && (!Harness::is_only_geminis(event) || serves_gemini()) {
        return None;
    }
    let folded = event.to_lowercase().replace(['_', '-'], "");
    let distance = |known: &&str| strsim::damerau_levenshtein(&folded, &known.to_lowercase());
    let ours = harness.events().filter(|known| !Harness::is_only_geminis(known));
    let nearest = ours.min_by_key(distance).filter(|known| distance(known) <= 3);
    let advice = match nearest {
        _ if Harness::Either.fires(event) => "; it belongs to another agent".into(),
        Some(known) => format!("; did you mean `{known}`?"),
        None => String::new(),
    };
    let who = match harness {
        Harness::Claude => "Claude Code has no",
        Harness::Codex => "Codex has no",
        Harness::Either | Harness::Other => "neither Claude Code nor Codex has an",
    };
    let message = format!("{who} event {}, so these hooks never run{advice}", quoted(event));
    Some(Note::new(Rule::HookUnknownEvent, Severity::Error, line, event, message))
}

fn group(harness: Harness, event: &str, group: &Node) -> Option<Note> {
    if group.get("hooks").and_then(Node::items).is_none() {
        let message =
            format!("each entry of {} must be an object with a `hooks` list", quoted(event));
        return Some(broken(group, event, message));
    }
    let node = group.get("matcher")?;
    let (severity, message) = match &node.value {
        Value::Text(text) => matcher::fault(harness, event, text)?,
        Value::Null if harness != Harness::Claude => return None,
        _ => (Severity::Error, "a matcher must be text, such as \"Edit|Write\"".into()),
    };
    let subject = format!("{event} {}", node.text().unwrap_or_default());
    Some(Note::new(Rule::HookBadMatcher, severity, node.line, &subject, message))
}

fn kind(harness: Harness, hook: &Hook) -> Option<Note> {
    let subject = format!("{} type", hook.event);
    let Some(kind) = hook.kind.as_deref() else {
        return Some(broken(
            &hook.node,
            &subject,
            "the hook has no `type`; for a command it is \"command\"",
        ));
    };
    let at = hook.node.get("type").unwrap_or(&hook.node);
    let Some((_, needed)) = TYPES.iter().find(|(name, _)| *name == kind) else {
        let types = TYPES.map(|(name, _)| name).join(", ");
        return Some(broken(
            at,
            &subject,
            format!("there is no hook type {}; the types are {types}", quoted(kind)),
        ));
    };
    if harness == Harness::Codex && matches!(kind, "prompt" | "agent" | "http") {
        let message = format!("Codex does not run hooks of type `{kind}`");
        return Some(Note::new(Rule::HookConfig, Severity::Warning, at.line, &subject, message));
    }
    let is_given = |field: &str| {
        hook.node.get(field).and_then(Node::text).is_some_and(|text| !text.trim().is_empty())
    };
    let field = needed.iter().find(|field| !is_given(field))?;
    let rule = if kind == "command" { Rule::HookMissingCommand } else { Rule::HookConfig };
    Some(Note {
        rule,
        ..broken(at, &subject, format!("a hook of type `{kind}` needs a `{field}`"))
    })
}

fn timeout(harness: Harness, hook: &Hook) -> Option<Note> {
    let node = hook.node.get("timeout")?;
    let is_geminis = !Harness::Claude.fires(&hook.event) && !Harness::Codex.fires(&hook.event);
    let (severity, message) = match hook.timeout {
        Some(time) if time.is_zero() && harness == Harness::Codex => return None,
        Some(time)
            if time.as_secs() >= SUSPECT_TIMEOUT
                && time.as_secs().is_multiple_of(500)
                && !is_geminis =>
        {
            let seconds = time.as_secs();
            (
                Severity::Warning,
                format!("a timeout counts seconds, so {seconds} is {} minutes", seconds / 60),
            )
        }
        Some(time) if !time.is_zero() => return None,
        _ => (Severity::Error, "`timeout` must be a number of seconds above zero".into()),
    };
    let subject = format!("{} {}", hook.event, hook.command.as_deref().unwrap_or_default());
    Some(Note::new(Rule::HookTimeout, severity, node.line, &subject, message))
}
