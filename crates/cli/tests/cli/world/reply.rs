//! What a command answered.

use std::process::Output;

use serde_json::Value;

#[derive(Debug)]
pub(crate) struct Reply {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Reply {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let lossy = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Self { code: status.code(), stdout: lossy(stdout), stderr: lossy(stderr) }
    }
}

impl Reply {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Stdout or stderr must hold `words`.
    #[track_caller]
    pub(crate) fn says(self, words: &str) -> Self {
        let Self { stdout, stderr, .. } = &self;
        assert!(stdout.contains(words) || stderr.contains(words), "{words:?}\n{stdout}\n{stderr}");
        self
    }

    /// Stdout must be one JSON document.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        let parsed = serde_json::from_str(&self.stdout);
        assert!(parsed.is_ok(), "not one JSON document: {self:?}");
        parsed.unwrap()
    }

    /// It must be an error of the public shape, with this exit code and this error code.
    #[track_caller]
    pub(crate) fn fails(self, exit: i32, code: &str) -> Self {
        let json = self.json();
        let (message, hint) = (&json["error"]["message"], &json["error"]["hint"]);
        let shape = serde_json::json!({"error": {"code": code, "message": message, "hint": hint}});
        assert_eq!(json, shape);
        assert!(!text(message).is_empty() && !text(hint).is_empty(), "{json}");
        self.exits(exit)
    }
}

/// A finding's id, as one types it.
#[track_caller]
pub(crate) fn id(finding: &Value) -> String {
    match &finding["id"] {
        Value::Number(number) => number.to_string(),
        other => text(other).into(),
    }
}

#[track_caller]
pub(crate) fn text(value: &Value) -> &str {
    assert!(value.is_string(), "{value} is not a string");
    value.as_str().unwrap()
}

/// One field of each object in an array.
#[track_caller]
pub(crate) fn texts<'a>(array: &'a Value, field: &str) -> Vec<&'a str> {
    array.as_array().unwrap().iter().map(|item| text(&item[field])).collect()
}
