//! What a plug-in command prints. It may say what it saw; it cannot name a check to run, or pass
//! for another signal.

use driveby_core::insight::{
    Concerns, Confidence, Evidence, Observation, Severity, Signal, Urgency,
};
use driveby_core::{CommitId, Document, Encoding, RepoPath};
use serde::Deserialize;
use serde_json::Value;

pub const MAX_PLUGIN_BYTES: usize = 1 << 20;
const MAX_ITEMS: usize = 200;
const MAX_LIST: usize = 20;
const MAX_LINE_BYTES: usize = 1000;
const MAX_EXCERPT_BYTES: usize = 8000;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidPluginOutput {
    #[error("it printed more than {MAX_PLUGIN_BYTES} bytes")]
    TooLarge,
    #[error("it printed more than {MAX_ITEMS} signals")]
    TooMany,
    #[error("it printed something other than text in UTF-8")]
    NotText,
    #[error("it printed neither a JSON array nor JSON objects: {0}")]
    NotJson(String),
    #[error("its signal number {number} is not valid: {cause}")]
    Item { number: usize, cause: String },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Item {
    key: String,
    message: String,
    evidence: Vec<Piece>,
    next_step: Option<String>,
    question: Option<String>,
    severity: Option<Severity>,
    confidence: Option<Confidence>,
    urgency: Option<Urgency>,
    #[serde(default)]
    authors: Vec<String>,
    #[serde(default)]
    branches: Vec<String>,
    #[serde(default)]
    paths: Vec<RepoPath>,
    #[serde(default)]
    dependencies: Vec<String>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
enum Piece {
    Line { path: RepoPath, line: u32, text: Option<String> },
    Commit { commit: CommitId, subject: Option<String> },
    Ci { url: String },
    Log { excerpt: String },
    Diff { path: RepoPath, diff: String },
}

/// One array of objects, or one object after another. Empty output means that all is well. One
/// bad item spoils it all, since what is absent from a good answer gets withdrawn.
pub fn parse_plugin_output(
    signal: &Signal,
    output: &[u8],
) -> Result<Vec<Observation>, InvalidPluginOutput> {
    if output.len() > MAX_PLUGIN_BYTES {
        return Err(InvalidPluginOutput::TooLarge);
    }
    let output = Document::decode(output).filter(|it| it.encoding != Encoding::SingleByte);
    let output = output.ok_or(InvalidPluginOutput::NotText)?.text;
    let mut items = Vec::new();
    for value in serde_json::Deserializer::from_str(&output).into_iter() {
        match value.map_err(|error| InvalidPluginOutput::NotJson(error.to_string()))? {
            Value::Array(values) => items.extend(values),
            value => items.push(value),
        }
    }
    if items.len() > MAX_ITEMS {
        return Err(InvalidPluginOutput::TooMany);
    }
    let mut observations: Vec<Observation> = Vec::new();
    for (index, item) in items.into_iter().enumerate() {
        let invalid = |cause: String| InvalidPluginOutput::Item {
            number: index + 1,
            cause: super::wording::clipped(&cause, 300),
        };
        let found = observation(signal, item).map_err(invalid)?;
        if observations.iter().any(|earlier| earlier.key == found.key) {
            return Err(invalid(format!("the key {:?} is used twice", found.key)));
        }
        observations.push(found);
    }
    Ok(observations)
}

/// Scripts relay other systems' words: `"HIGH"`, a line number as text, null for what is absent.
fn tidy(object: &mut Value) {
    let Some(fields) = object.as_object_mut() else { return };
    let written: Vec<String> = fields.keys().cloned().collect();
    for (name, mut value) in std::mem::take(fields) {
        let lower = name.to_lowercase();
        match (lower.as_str(), &mut value) {
            (_, Value::Null) => continue,
            ("severity" | "confidence" | "urgency" | "kind" | "commit", Value::String(word)) => {
                *word = word.trim().to_lowercase();
            }
            ("line", line) => {
                let digits = line.as_str().map_or_else(|| line.to_string(), |it| it.trim().into());
                if let Ok(number) = digits.strip_suffix(".0").unwrap_or(&digits).parse::<u32>() {
                    *line = number.into();
                }
            }
            ("evidence", Value::Array(pieces)) => pieces.iter_mut().for_each(tidy),
            _ => {}
        }
        // Of two names that differ only in case, one is left to be reported rather than lost.
        let is_taken = written.contains(&lower) || fields.contains_key(&lower);
        fields.insert(if is_taken { name } else { lower }, value);
    }
}

fn observation(signal: &Signal, mut value: Value) -> Result<Observation, String> {
    if !value.is_object() {
        return Err("it is not an object".into());
    }
    tidy(&mut value);
    let item: Item = serde_json::from_value(value).map_err(|error| error.to_string())?;
    let lists = [&item.authors, &item.branches, &item.dependencies];
    let lengths = lists.iter().map(|list| list.len());
    if lengths.chain([item.paths.len(), item.evidence.len()]).any(|length| length > MAX_LIST) {
        return Err(format!("a list has more than {MAX_LIST} entries"));
    }
    one_line("key", &item.key)?;
    one_line("message", &item.message)?;
    item.next_step.iter().try_for_each(|text| one_line("next_step", text))?;
    item.question.iter().try_for_each(|text| one_line("question", text))?;
    lists.into_iter().flatten().try_for_each(|text| one_line("a name", text))?;
    item.paths.iter().try_for_each(|path| one_line("a path", path.as_str()))?;
    let pieces = item.evidence.into_iter().map(evidence).collect::<Result<Vec<_>, _>>()?;
    let plain = Observation::new(signal.clone(), item.key, item.message, pieces)
        .map_err(|error| error.to_string())?;
    Ok(Observation {
        next_step: item.next_step,
        question: item.question,
        severity: item.severity.unwrap_or(plain.severity),
        confidence: item.confidence.unwrap_or(plain.confidence),
        urgency: item.urgency.unwrap_or(plain.urgency),
        concerns: Concerns {
            authors: item.authors,
            branches: item.branches,
            paths: item.paths,
            dependencies: item.dependencies,
            ..Concerns::default()
        },
        ..plain
    })
}

fn evidence(piece: Piece) -> Result<Evidence, String> {
    let bounded = |text: String| match text.len() {
        0..=MAX_EXCERPT_BYTES => Ok(text),
        _ => Err(format!("a piece of evidence has more than {MAX_EXCERPT_BYTES} bytes")),
    };
    Ok(match piece {
        Piece::Line { line: 0, .. } => return Err("lines are counted from 1".into()),
        Piece::Line { path, line, text } => {
            one_line("a path", path.as_str())?;
            Evidence::line(path, line, &bounded(text.unwrap_or_default())?)
        }
        Piece::Commit { commit, subject } => {
            Evidence::commit(commit, &bounded(subject.unwrap_or_default())?)
        }
        Piece::Ci { url } => {
            one_line("url", &url)?;
            let is_web = url.starts_with("https://") || url.starts_with("http://");
            if !is_web || url.contains(char::is_whitespace) {
                return Err(format!("{url:?} is not an http or https address"));
            }
            Evidence::Ci { url }
        }
        Piece::Log { excerpt } => Evidence::Log { excerpt: bounded(excerpt)? },
        Piece::Diff { path, diff } => {
            one_line("a path", path.as_str())?;
            Evidence::Diff { path, diff: bounded(diff)? }
        }
    })
}

fn one_line(field: &str, text: &str) -> Result<(), String> {
    if text.trim().is_empty() || text.len() > MAX_LINE_BYTES || text.contains(char::is_control) {
        return Err(format!("{field} must be one line of 1 to {MAX_LINE_BYTES} bytes"));
    }
    Ok(())
}
