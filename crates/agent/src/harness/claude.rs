//! Claude Code, in print mode.

use std::path::PathBuf;

use base64::{Engine as _, engine::general_purpose::STANDARD};
use driveby_core::{Image, Role, shell_word};
use driveby_sandbox::BROKER_URL;
use serde_json::{Value, json};

use super::{
    ANTHROPIC, Harness, Launch, PLACEHOLDER_KEY, Report, Task, events, fresh_directory, model_flag,
    shell_path, text, version,
};
use crate::locate::{NotInstalled, Places, Product};
use crate::transcript::Entry;

const PRODUCT: Product = Product {
    title: "Claude Code",
    program: "claude",
    package: "@anthropic-ai/claude-code",
    binaries: &["claude"],
};

/// An empty `--setting-sources` is what keeps out the repository's hooks, variables, skills and
/// CLAUDE.md. `--bare` and `--safe-mode` would still let it set the base URL.
const NO_SETTINGS: &str = "--setting-sources= --disable-slash-commands";

const FLAGS: &str =
    "--print --strict-mcp-config --no-session-persistence --output-format stream-json --verbose";

const LISTED_TOOLS: &str = "--permission-mode dontAsk";
/// No other mode lets a file in `.claude` be mended. The sandbox confines the agent, which has a
/// shell anyway, and the gate judges its patch.
const ANY_FILE: &str = "--permission-mode bypassPermissions";

const NO_BUILT_IN_SKILLS: &str = r#"{"disableBundledSkills":true,"disableAllHooks":true,
    "enabledPlugins":{"cc-plugin-plugin-authoring@builtin":false}}"#;

pub(crate) struct ClaudeCode(PathBuf);

impl ClaudeCode {
    pub(crate) fn find(places: &Places) -> Result<Self, NotInstalled> {
        places.find(&PRODUCT).map(Self)
    }

    fn start(&self, flags: &str, tools: &str, stdin: String, model: Option<&str>) -> Launch {
        let (program, model) = (shell_path(&self.0), model_flag(model));
        let command =
            format!("exec {program} {FLAGS} {flags} --tools {tools} --allowedTools {tools}{model}");
        let mut launch = Launch { command, ..Launch::reading(stdin) };
        launch.extras.mounts.push(self.0.clone());
        launch.set(ANTHROPIC.base_url_variable, BROKER_URL);
        launch.set(ANTHROPIC.key_variable, PLACEHOLDER_KEY);
        launch.set("CLAUDE_CONFIG_DIR", &fresh_directory());
        launch.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        launch.set("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1");
        launch
    }
}

impl Harness for ClaudeCode {
    fn program(&self) -> String {
        self.0.display().to_string()
    }

    fn launch(&self, task: &Task<'_>, model: Option<&str>) -> Launch {
        let tools = match task.role {
            Role::Fixer | Role::Investigator | Role::Editor => "Read,Edit,Write,Bash,Grep,Glob",
            Role::Reviewer | Role::Critic | Role::Drafter | Role::Sceptic => "Read,Grep,Glob",
            Role::Researcher => "Bash",
            Role::Triager | Role::Distiller => "''",
        };
        let (format, stdin) = match task.images {
            [] => ("text", task.prompt.clone()),
            images => ("stream-json", message(&task.prompt, images)),
        };
        let mends = matches!(task.role, Role::Fixer | Role::Editor);
        let mode = if mends { ANY_FILE } else { LISTED_TOOLS };
        let flags = format!("{NO_SETTINGS} {mode} --input-format {format}");
        let mut launch = self.start(&flags, tools, stdin, model);
        // Otherwise `@path` in a quotation would pull that file into the prompt.
        launch.set("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
        launch
    }

    /// Skills are listed in an attachment, and only the user's settings bring them in.
    fn launch_trial(&self, prompt: &str, model: Option<&str>) -> Option<Launch> {
        let settings = shell_word(NO_BUILT_IN_SKILLS);
        let flags = format!("--setting-sources=user {LISTED_TOOLS} --settings {settings}");
        Some(self.start(&flags, "Skill,Read,Grep,Glob", prompt.into(), model))
    }

    fn read(&self, stdout: &str) -> Report {
        let mut report = Report::default();
        let mut results = Vec::new();
        for event in events(stdout) {
            let blocks = event["message"]["content"].as_array().into_iter().flatten();
            match (text(&event["type"]), text(&event["subtype"])) {
                ("system", "init") => report.version = version(text(&event["claude_code_version"])),
                ("assistant", _) => {
                    blocks.filter_map(from_model).for_each(|e| report.transcript.push(e))
                }
                ("user", _) => blocks.filter_map(from_tool).for_each(|e| report.transcript.push(e)),
                ("result", _) => results.push(event),
                _ => {}
            }
        }
        report.failure = match results.as_slice() {
            [result] => failure(result),
            [] => Some("it reported no result".into()),
            _ => Some("it reported more than one result".into()),
        };
        report
    }
}

/// Only a message in JSON can carry images.
fn message(prompt: &str, images: &[Image]) -> String {
    let block = |image: &Image| {
        let media_type = format!("image/{}", image.media_type.subtype());
        let data = STANDARD.encode(&image.bytes);
        json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}})
    };
    let content: Value =
        images.iter().map(block).chain([json!({"type": "text", "text": prompt})]).collect();
    format!("{}\n", json!({"type": "user", "message": {"role": "user", "content": content}}))
}

fn from_model(block: &Value) -> Option<Entry> {
    match text(&block["type"]) {
        "text" => Some(Entry::Said(text(&block["text"]).into())),
        "tool_use" => {
            // One argument a line and unescaped, which both people and the redaction read better.
            let arguments = block["input"].as_object().into_iter().flatten();
            let input = arguments.map(|(name, value)| match value {
                Value::String(value) => format!("\n{name}: {value}"),
                value => format!("\n{name}: {value}"),
            });
            Some(Entry::Called { tool: text(&block["name"]).into(), input: input.collect() })
        }
        _ => None,
    }
}

fn from_tool(block: &Value) -> Option<Entry> {
    let output = match &block["content"] {
        Value::Array(parts) => parts.iter().map(|part| text(&part["text"])).collect(),
        whole => text(whole).into(),
    };
    let failed = block["is_error"] == true;
    (block["type"] == "tool_result").then_some(Entry::Returned { output, failed })
}

/// An API error has the subtype `success`, so that alone means nothing.
fn failure(result: &Value) -> Option<String> {
    if result["is_error"] != false || result["subtype"] != "success" {
        let why = [&result["result"], &result["errors"][0], &result["subtype"]];
        return Some(why.into_iter().find_map(Value::as_str).unwrap_or("no reason given").into());
    }
    match result["stop_reason"].as_str() {
        Some("end_turn") => None,
        other => Some(format!("its answer was cut off ({})", other.unwrap_or("no stop reason"))),
    }
}
