//! A labelled replay: JSON lines that say what should have been done about stored insights.

use std::path::Path;

use driveby_core::insight::{Action, Developer};
use driveby_core::{Document, InsightId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Label {
    pub id: InsightId,
    /// With none, it holds for everyone.
    pub developer: Option<Developer>,
    pub action: Action,
    /// With none, grounding is not scored.
    pub evidence: Option<Vec<String>>,
    /// Whether what it cites supports its message.
    pub supported: Option<bool>,
    #[serde(default, rename = "note")]
    _note: Option<String>,
}

pub(super) fn bad_labels(file: &str, problem: String) -> Error {
    let hint = r#"each line is like {"id": "n1", "action": "notify", "evidence": ["a.md:3"]}; `driveby insights --history` lists the ids"#;
    Error::new(Code::Usage, format!("{file}{problem}"), hint)
}

/// A file of labels, as it travels.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Labels {
    /// Only for messages.
    pub name: String,
    pub text: String,
}

impl Labels {
    pub(crate) fn in_file(file: &Path) -> Result<Self> {
        let name = file.display().to_string();
        let bytes = std::fs::read(file).map_err(|cause| bad_labels(&name, format!(": {cause}")))?;
        let document = Document::decode(&bytes);
        let text = document.ok_or_else(|| bad_labels(&name, " is not text".into()))?.text.into();
        Ok(Self { name, text })
    }
}

pub(super) fn read(Labels { name: file, text }: &Labels) -> Result<Vec<Label>> {
    let mut labels = Vec::<Label>::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, it)| !it.trim().is_empty()) {
        let label = parse(line).map_err(|cause| bad_labels(file, format!(":{number}: {cause}")))?;
        let overlaps = |other: &Label| {
            other.id == label.id
                && other
                    .developer
                    .as_ref()
                    .zip(label.developer.as_ref())
                    .is_none_or(|(a, b)| a == b)
        };
        if labels.iter().any(overlaps) {
            return Err(bad_labels(file, format!(":{number}: {} has a label already", label.id)));
        }
        labels.push(label);
    }
    Ok(labels)
}

fn parse(line: &str) -> serde_json::Result<Label> {
    let mut label: serde_json::Value = serde_json::from_str(line)?;
    if let Some(serde_json::Value::String(action)) = label.get_mut("action") {
        *action = action.trim().to_lowercase();
    }
    serde_json::from_value(label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_action_may_be_padded_or_in_capitals_and_what_is_optional_may_be_null() {
        let line = r#"{"id": "n1", "action": " Notify ", "note": null, "evidence": null}"#;
        assert_eq!(parse(line).unwrap().action, Action::Notify);
    }
}
