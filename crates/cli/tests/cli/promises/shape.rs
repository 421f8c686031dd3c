//! Shapes as lines of text. `a?` may be absent, `[T]` is an array, and `{*: T}` has any keys.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

/// Describes JSON schemas, and collects the named types that they lead to.
pub(super) struct Shapes<'a> {
    definitions: &'a Map<String, Value>,
    named: BTreeSet<String>,
}

impl<'a> Shapes<'a> {
    pub(super) fn among(definitions: &'a Map<String, Value>) -> Self {
        Self { definitions, named: BTreeSet::new() }
    }

    pub(super) fn describe(&mut self, schema: &Value) -> String {
        let mut parts = Vec::new();
        if let Some(path) = schema["$ref"].as_str() {
            let name = path.rsplit('/').next().unwrap();
            self.named.insert(name.into());
            parts.push(name.into());
        }
        if let Some(only) = schema.get("const") {
            parts.push(only.to_string());
        } else if let Some(values) = schema["enum"].as_array() {
            parts.push(Vec::from_iter(values.iter().map(Value::to_string)).join(" | "));
        } else if let Some(kinds) = schema.get("type") {
            let kinds = kinds.as_array().map_or(std::slice::from_ref(kinds), Vec::as_slice);
            let kinds = kinds.iter().map(|kind| self.of_kind(kind.as_str().unwrap(), schema));
            parts.push(Vec::from_iter(kinds).join(" | "));
        }
        parts.extend(items(&schema["allOf"]).map(|part| self.describe(part)));
        let variants = Vec::from_iter(variants(schema).map(|it| self.describe(it)));
        parts.extend((!variants.is_empty()).then(|| variants.join(" | ")));
        if parts.is_empty() { "any".into() } else { parts.join(" & ") }
    }

    fn of_kind(&mut self, kind: &str, schema: &Value) -> String {
        match kind {
            "array" => {
                let all = items(&schema["prefixItems"]).chain(schema.get("items"));
                format!("[{}]", Vec::from_iter(all.map(|it| self.describe(it))).join(", "))
            }
            "object" => format!("{{{}}}", self.fields(schema).join(", ")),
            scalar => scalar.into(),
        }
    }

    pub(super) fn fields(&mut self, schema: &Value) -> Vec<String> {
        let members = |key: &str| schema[key].as_object().into_iter().flatten();
        let named = members("properties").map(|(name, field)| {
            let is_required = items(&schema["required"]).any(|it| it == name);
            (format!("{name}{}", if is_required { "" } else { "?" }), field)
        });
        let others = schema.get("additionalProperties").filter(|it| **it != false);
        let others = members("patternProperties").map(|it| it.1).chain(others);
        let all = BTreeMap::from_iter(named.chain(others.map(|field| ("*".into(), field))));
        all.into_iter().map(|(name, field)| format!("{name}: {}", self.describe(field))).collect()
    }

    /// The lines of each type that has been named, or that one of those names.
    pub(super) fn definitions(mut self) -> BTreeMap<String, String> {
        let mut done = BTreeMap::new();
        while let Some(name) = self.named.iter().find(|it| !done.contains_key(*it)).cloned() {
            let lines = self.define(&name);
            done.insert(name, lines);
        }
        done
    }

    fn define(&mut self, name: &str) -> String {
        let schema = &self.definitions[name];
        let has_objects = variants(schema).any(|variant| variant["type"] == "object");
        if schema.get("properties").is_none() && !has_objects {
            return format!("{name}: {}\n", self.describe(schema));
        }
        let mut lines =
            Vec::from_iter(self.fields(schema).iter().map(|it| format!("{name}.{it}\n")));
        let parts = items(&schema["allOf"]).chain(schema.get("$ref").map(|_| schema));
        lines.extend(parts.map(|part| format!("{name} & {}\n", self.describe(part))));
        lines.extend(variants(schema).map(|it| format!("{name} | {}\n", self.describe(it))));
        lines.concat()
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn variants(schema: &Value) -> impl Iterator<Item = &Value> {
    items(&schema["oneOf"]).chain(items(&schema["anyOf"]))
}

/// For a document that has no schema: a line for each value that this one holds.
pub(super) fn of_document(path: &str, value: &Value) -> BTreeSet<String> {
    let kind = match value {
        Value::Object(fields) if !fields.is_empty() => {
            let below = |(name, field)| of_document(&format!("{path}.{name}"), field);
            return fields.iter().flat_map(below).collect();
        }
        Value::Array(items) if !items.is_empty() => {
            return items.iter().flat_map(|item| of_document(&format!("{path}[]"), item)).collect();
        }
        Value::Object(_) => "{}",
        Value::Array(_) => "[]",
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    BTreeSet::from([format!("{path}: {kind}\n")])
}
