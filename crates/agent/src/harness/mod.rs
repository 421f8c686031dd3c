//! The back ends: how each is started, and how what it prints is read.

mod claude;
mod codex;
mod command;

use std::path::Path;

use driveby_core::{Image, RepoPath, Role, shell_word};
use driveby_sandbox::{Extras, INSIDE_HOME, Protocol};
use serde_json::Value;

use crate::DefaultUpstream;
use crate::transcript::Transcript;
pub(crate) use claude::ClaudeCode;
pub(crate) use codex::Codex;
pub(crate) use command::Command;

pub(crate) const ANTHROPIC: DefaultUpstream = DefaultUpstream {
    protocol: Protocol::Anthropic,
    base_url: "https://api.anthropic.com",
    key_variable: "ANTHROPIC_API_KEY",
    base_url_variable: "ANTHROPIC_BASE_URL",
};

pub(crate) const OPENAI: DefaultUpstream = DefaultUpstream {
    protocol: Protocol::OpenAi,
    base_url: "https://api.openai.com/v1",
    key_variable: "OPENAI_API_KEY",
    base_url_variable: "OPENAI_BASE_URL",
};

/// The broker puts the real key in its place.
const PLACEHOLDER_KEY: &str = "placeholder";

/// Below the home. It is new for each run, so it holds no settings that the repository's code wrote.
pub(crate) const FRESH_DIRECTORY: &str = ".driveby-agent";

pub(crate) fn fresh_directory() -> String {
    format!("{INSIDE_HOME}/{FRESH_DIRECTORY}")
}

/// What one run is to do.
pub(crate) struct Task<'a> {
    pub role: Role,
    pub prompt: String,
    pub images: &'a [Image],
    /// What the proxy lets through.
    pub hosts: &'a [String],
    /// What the task is about, and so must not be hidden.
    pub files: &'a [RepoPath],
    pub tokens: u64,
}

impl Task<'_> {
    pub(crate) fn new(role: Role, prompt: String, tokens: u64) -> Self {
        Self { role, prompt, images: &[], hosts: &[], files: &[], tokens }
    }
}

pub(crate) trait Harness {
    fn program(&self) -> String;

    fn launch(&self, task: &Task<'_>, model: Option<&str>) -> Launch;

    /// A run that offers the model the skills in `skills` of the fresh directory, and no others.
    fn launch_trial(&self, _prompt: &str, _model: Option<&str>) -> Option<Launch> {
        None
    }

    fn read(&self, stdout: &str) -> Report;
}

#[derive(Default)]
pub(crate) struct Launch {
    pub command: String,
    pub env: Vec<(String, String)>,
    pub extras: Extras,
}

impl Launch {
    pub(crate) fn reading(stdin: String) -> Self {
        Self { extras: Extras { stdin: stdin.into(), ..Extras::default() }, ..Self::default() }
    }

    /// Puts each image in a file outside the checkout, and gives their paths.
    pub(crate) fn place(&mut self, images: &[Image]) -> Vec<String> {
        let place = |(number, image): (usize, &Image)| {
            let extension = image.media_type.subtype();
            let path = format!("{FRESH_DIRECTORY}/screenshots/{number}.{extension}");
            self.extras.files.push((path.clone(), image.bytes.clone()));
            format!("{INSIDE_HOME}/{path}")
        };
        (1..).zip(images).map(place).collect()
    }

    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.env.push((name.into(), value.into()));
    }

    /// Hides whatever the repository's code may have left in a directory of the home.
    pub(crate) fn start_empty(&mut self, directory: &str) {
        self.extras.files.push((format!("{directory}/.keep"), Vec::new()));
    }
}

/// A run as the program itself tells it.
#[derive(Default)]
pub(crate) struct Report {
    pub version: Option<String>,
    pub transcript: Transcript,
    /// Both CLIs exit 0 on some failures, so this counts as much as the exit code.
    pub failure: Option<String>,
}

/// The JSON objects among the lines of `stdout`.
fn events(stdout: &str) -> impl Iterator<Item = Value> {
    stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).filter(Value::is_object)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Versions go into signed statements, so anything unlike one is dropped.
fn version(text: &str) -> Option<String> {
    let plain = text.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c));
    (plain && (1..=40).contains(&text.len())).then(|| text.into())
}

fn model_flag(model: Option<&str>) -> String {
    model.map_or_else(String::new, |model| format!(" --model={}", shell_word(model)))
}

fn shell_path(path: &Path) -> String {
    shell_word(&path.to_string_lossy())
}
