//! What a script sees, and what it can answer.

use std::sync::{Arc, OnceLock};

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// Anthropic's, which Claude Code uses.
    Messages,
    /// OpenAI's, which Codex uses.
    Responses,
    ChatCompletions,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub api: Api,
    /// With its query.
    pub path: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Value,
    /// How many tool results the conversation holds: 0 on an agent's first turn.
    pub tool_results: usize,
    /// How many requests came before this one.
    pub number: usize,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// Every string in the body, one per line and without JSON's escapes.
    pub fn text(&self) -> String {
        strings_in(&self.body)
    }

    /// Each inline image, as a `data:` URL.
    pub fn images(&self) -> Vec<String> {
        images_in(&self.body)
    }

    /// The text of each tool result, oldest first.
    pub fn tool_outputs(&self) -> Vec<String> {
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let results: Vec<Value> = match self.api {
            Api::Messages => (list(&self.body["messages"]).iter())
                .flat_map(|message| list(&message["content"]))
                .filter(|block| block["type"] == "tool_result")
                .map(|block| block["content"].clone())
                .collect(),
            Api::Responses => (list(&self.body["input"]).iter())
                .filter(|item| item["type"].as_str().is_some_and(|t| t.ends_with("_call_output")))
                .map(|item| item["output"].clone())
                .collect(),
            Api::ChatCompletions => (list(&self.body["messages"]).iter())
                .filter(|message| message["role"] == "tool")
                .map(|message| message["content"].clone())
                .collect(),
        };
        results.iter().map(strings_in).collect()
    }
}

fn images_in(value: &Value) -> Vec<String> {
    match value {
        Value::String(url) if url.starts_with("data:image/") => vec![url.clone()],
        Value::Object(_) if value["type"] == "image" => {
            let field = |name: &str| value["source"][name].as_str().unwrap_or_default();
            vec![format!("data:{};base64,{}", field("media_type"), field("data"))]
        }
        Value::Object(fields) => fields.values().flat_map(images_in).collect(),
        Value::Array(items) => items.iter().flat_map(images_in).collect(),
        _ => Vec::new(),
    }
}

fn strings_in(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings_in).collect(),
        Value::Object(fields) => fields.values().map(strings_in).collect(),
        _ => String::new(),
    }
}

#[derive(Clone, Debug)]
pub enum Reply {
    /// Ends the turn.
    Text(String),
    /// Calls the agent's shell tool: `Bash`, or `exec_command`.
    Shell(String),
    /// Calls a tool by name, with this input.
    Tool(String, Value),
    /// An HTTP error with this message.
    Status(u16, String),
    /// A 307 to this URL.
    Redirect(String),
    /// A stream that starts well and then holds an error event of this type or code.
    StreamError(String),
    /// A stream that ends after its first event.
    CutOff,
    /// The inner reply, reporting this usage instead of [`Usage::DEFAULT`].
    Costing(Usage, Box<Reply>),
    /// The inner reply, pausing after its first event until the latch opens.
    Paused(Latch, Box<Reply>),
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn shell(command: impl Into<String>) -> Self {
        Self::Shell(command.into())
    }

    pub fn costing(self, input: u64, output: u64) -> Self {
        Self::Costing(Usage { input, output }, Box::new(self))
    }

    pub fn paused_until(self, latch: &Latch) -> Self {
        Self::Paused(latch.clone(), Box::new(self))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
}

impl Usage {
    pub const DEFAULT: Self = Self { input: 100, output: 10 };
}

#[derive(Clone, Debug, Default)]
pub struct Latch(Arc<OnceLock<()>>);

impl Latch {
    pub fn open(&self) {
        self.0.get_or_init(|| ());
    }

    pub fn wait(&self) {
        self.0.wait();
    }
}

/// What the model says in one turn.
pub(super) enum Turn {
    Text(String),
    Call { tool: String, input: Value },
}

/// One answer in both forms that a client can ask for.
pub(super) struct Answer {
    pub events: Vec<Value>,
    pub whole: Value,
}
