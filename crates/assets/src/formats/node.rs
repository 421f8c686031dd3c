//! JSON, YAML and TOML as one tree that knows its lines.

use toml::Spanned;
use toml::de::{DeTable, DeValue};
use yaml_rust2::Yaml;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{ScanError, TScalarStyle};

const MAX_DEPTH: usize = 64;
const MAX_ANCHORS: usize = 16;
const MAX_ANCHORED_BYTES: usize = 2048;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct Malformed {
    pub line: u32,
    pub reason: String,
}

impl Malformed {
    pub(crate) fn new(line: u32, reason: impl Into<String>) -> Self {
        Self { line, reason: reason.into() }
    }
}

impl From<ScanError> for Malformed {
    fn from(error: ScanError) -> Self {
        Self::new(error.marker().line() as u32, error.info())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// For the value of a key, the key's line.
    pub line: u32,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Null,
    Text(String),
    /// A number, a truth value or a date, as it was written.
    Literal(String),
    List(Vec<Node>),
    /// In order, and with keys that come twice.
    Map(Vec<(String, Node)>),
}

impl Node {
    /// Of two equal keys the last counts, as it does for the harnesses.
    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.iter().rev().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    pub(crate) fn entries(&self) -> Option<&[(String, Self)]> {
        if let Value::Map(entries) = &self.value { Some(entries) } else { None }
    }

    pub(crate) fn items(&self) -> Option<&[Self]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub(crate) fn literal(&self) -> Option<&str> {
        if let Value::Literal(text) = &self.value { Some(text) } else { None }
    }

    /// The entries whose key has come before.
    pub(crate) fn repeated(&self) -> impl Iterator<Item = &(String, Self)> {
        let mut seen = std::collections::HashSet::new();
        self.entries().unwrap_or_default().iter().filter(move |(key, _)| !seen.insert(key))
    }

    pub(crate) fn from_json(text: &str) -> Result<Self, Malformed> {
        serde_json::from_str::<serde_json::Value>(text).map_err(|error| {
            let reason = error.to_string();
            let reason = reason.rsplit_once(" at line ").map_or(&*reason, |(reason, _)| reason);
            Malformed::new(error.line().max(1) as u32, format!("not valid JSON: {reason}"))
        })?;
        Ok(ValidJson { rest: text, line: 1 }.node())
    }

    pub(crate) fn from_toml(text: &str) -> Result<Self, Malformed> {
        let lines = Lines::of(text);
        let table = DeTable::parse(text).map_err(|error| {
            let line = lines.at(error.span().map_or(0, |span| span.start));
            Malformed::new(line, format!("not valid TOML: {}", error.message()))
        })?;
        Ok(Self { line: 1, value: toml_table(table.get_ref(), text, &lines) })
    }

    /// The first document of `text`.
    pub(crate) fn from_yaml(text: &str) -> Result<Self, Malformed> {
        let mut parser = Parser::new_from_str(text);
        let mut anchors = Vec::new();
        let mut root = None;
        // Reading on to the end finds what is wrong after the first node.
        while let Some(node) = yaml_node(&mut parser, &mut anchors, 0)? {
            root.get_or_insert(node);
        }
        Ok(root.unwrap_or(Self { line: 1, value: Value::Null }))
    }
}

/// Turns byte offsets into line numbers.
pub(crate) struct Lines(Vec<usize>);

impl Lines {
    pub(crate) fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    pub(crate) fn at(&self, offset: usize) -> u32 {
        self.0.partition_point(|&end| end < offset) as u32 + 1
    }
}

/// serde_json keeps no positions, so text that it has accepted is walked again for them.
struct ValidJson<'a> {
    rest: &'a str,
    line: u32,
}

impl ValidJson<'_> {
    fn skip_separators(&mut self) {
        let rest = self.rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
        self.line += self.rest[..self.rest.len() - rest.len()].matches('\n').count() as u32;
        self.rest = rest;
    }

    fn take(&mut self, mark: char) -> bool {
        self.skip_separators();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn node(&mut self) -> Node {
        self.skip_separators();
        let line = self.line;
        let value = if self.take('[') {
            Value::List(std::iter::from_fn(|| (!self.take(']')).then(|| self.node())).collect())
        } else if self.take('{') {
            Value::Map(std::iter::from_fn(|| (!self.take('}')).then(|| self.entry())).collect())
        } else {
            self.scalar()
        };
        Node { line, value }
    }

    fn entry(&mut self) -> (String, Node) {
        let key = self.node();
        (key.text().unwrap_or_default().into(), Node { line: key.line, ..self.node() })
    }

    fn scalar(&mut self) -> Value {
        let mut values = serde_json::Deserializer::from_str(self.rest).into_iter();
        let value = values.next();
        let (written, rest) = self.rest.split_at(values.byte_offset());
        self.rest = rest;
        match value {
            Some(Ok(serde_json::Value::String(text))) => Value::Text(text),
            Some(Ok(serde_json::Value::Null)) => Value::Null,
            _ => Value::Literal(written.into()),
        }
    }
}

fn toml_table(table: &DeTable, text: &str, lines: &Lines) -> Value {
    let entries = table.iter().map(|(key, value)| {
        let node = Node { line: lines.at(key.span().start), ..toml_node(value, text, lines) };
        (key.get_ref().to_string(), node)
    });
    Value::Map(entries.collect())
}

fn toml_node(spanned: &Spanned<DeValue>, text: &str, lines: &Lines) -> Node {
    let value = match spanned.get_ref() {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Array(items) => {
            Value::List(items.iter().map(|item| toml_node(item, text, lines)).collect())
        }
        DeValue::Table(table) => toml_table(table, text, lines),
        _ => Value::Literal(text.get(spanned.span()).unwrap_or_default().replace('_', "")),
    };
    Node { line: lines.at(spanned.span().start), value }
}

/// `None` at the end of a collection or of the text. Only an alias of a scalar is resolved, and
/// only a few anchors are kept, so that aliases cannot multiply a small file.
fn yaml_node(
    parser: &mut Parser<std::str::Chars>,
    anchors: &mut Vec<(usize, Value)>,
    depth: usize,
) -> Result<Option<Node>, Malformed> {
    loop {
        let (event, mark) = parser.next_token()?;
        let line = mark.line() as u32;
        if depth > MAX_DEPTH {
            return Err(Malformed::new(line, "it is nested too deeply"));
        }
        let value = match event {
            Event::StreamEnd | Event::SequenceEnd | Event::MappingEnd => return Ok(None),
            Event::Nothing | Event::StreamStart | Event::DocumentStart | Event::DocumentEnd => {
                continue;
            }
            Event::Alias(id) => {
                let named = anchors.iter().find(|(anchor, _)| *anchor == id && depth == 1);
                named.map_or(Value::Null, |(_, value)| value.clone())
            }
            Event::Scalar(text, style, anchor, _) => {
                let keeps =
                    anchor != 0 && anchors.len() < MAX_ANCHORS && text.len() <= MAX_ANCHORED_BYTES;
                let value = match (style, Yaml::from_str(&text)) {
                    (TScalarStyle::Plain, Yaml::Null) => Value::Null,
                    (TScalarStyle::Plain, Yaml::Integer(_) | Yaml::Real(_) | Yaml::Boolean(_)) => {
                        Value::Literal(text)
                    }
                    _ => Value::Text(text),
                };
                anchors.extend(keeps.then(|| (anchor, value.clone())));
                value
            }
            Event::SequenceStart(..) => Value::List(yaml_children(parser, anchors, depth)?),
            Event::MappingStart(..) => {
                let mut nodes = yaml_children(parser, anchors, depth)?.into_iter();
                let entries = std::iter::from_fn(|| {
                    let (key, value) = (nodes.next()?, nodes.next()?);
                    let name = key.text().or(key.literal()).unwrap_or_default();
                    Some((name.into(), Node { line: key.line, ..value }))
                });
                Value::Map(entries.collect())
            }
        };
        return Ok(Some(Node { line, value }));
    }
}

fn yaml_children(
    parser: &mut Parser<std::str::Chars>,
    anchors: &mut Vec<(usize, Value)>,
    depth: usize,
) -> Result<Vec<Node>, Malformed> {
    std::iter::from_fn(|| yaml_node(parser, anchors, depth + 1).transpose()).collect()
}
