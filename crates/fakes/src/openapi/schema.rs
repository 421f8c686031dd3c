//! OpenAPI 3.0's dialect of JSON Schema, with `nullable`, and what our own 3.1 document needs.
//!
//! It is stricter than the standard in that an object may hold only the keys that its schema names,
//! so that a misspelt one is caught. It is laxer in that `oneOf` is read as `anyOf`, since published
//! alternatives overlap. A keyword that is not known here is an error, never a pass.

use serde_json::Value;

use super::{OpenApi, entries, items};

const ANNOTATIONS: [&str; 10] = [
    "title",
    "description",
    "example",
    "examples",
    "default",
    "deprecated",
    "readOnly",
    "writeOnly",
    "discriminator",
    "nullable",
];

impl OpenApi {
    /// An error begins with the path to the fault, such as `.labels[0]: `.
    pub(super) fn check(&self, schema: &Value, value: &Value) -> Result<(), String> {
        self.check_keywords(schema, value)?;
        let schema = self.resolve(schema);
        if !self.names_keys(schema) {
            return Ok(());
        }
        match entries(value).find(|(key, _)| !self.knows_key(schema, key)) {
            Some((key, _)) => Err(format!(": unknown key `{key}`")),
            None => Ok(()),
        }
    }

    fn check_keywords(&self, schema: &Value, value: &Value) -> Result<(), String> {
        let schema = self.resolve(schema);
        if value.is_null() && schema["nullable"] == true {
            return Ok(());
        }
        for (keyword, rule) in entries(schema) {
            let within = |size: Option<f64>| {
                let is_least = keyword.starts_with("min");
                size.zip(rule.as_f64())
                    .is_none_or(|(n, end)| if is_least { n >= end } else { n <= end })
            };
            let holds = match keyword.as_str() {
                "type" => (items(rule).chain([rule]).filter_map(Value::as_str))
                    .any(|name| has_type(value, name)),
                "const" => rule == value,
                "maxProperties" => within(value.as_object().map(|it| it.len() as f64)),
                "uniqueItems" => (items(value).enumerate())
                    .all(|(at, item)| rule == false || items(value).take(at).all(|it| it != item)),
                "enum" => items(rule).any(|allowed| allowed == value),
                "format" => value.as_str().is_none_or(|text| has_format(text, rule)),
                "minimum" | "maximum" => within(value.as_f64()),
                "minLength" | "maxLength" => {
                    within(value.as_str().map(|it| it.chars().count() as f64))
                }
                "minItems" | "maxItems" => within(value.as_array().map(|it| it.len() as f64)),
                _ => self.check_parts(schema, keyword, value).map(|()| true)?,
            };
            if !holds {
                return Err(format!(": {:.80} breaks {keyword} {rule}", value.to_string()));
            }
        }
        Ok(())
    }

    fn check_parts(&self, schema: &Value, keyword: &str, value: &Value) -> Result<(), String> {
        let rule = &schema[keyword];
        let check_key = |key: &str, schema, value| {
            self.check(schema, value).map_err(|error| format!(".{key}{error}"))
        };
        match keyword {
            "required" => {
                let mut keys = items(rule).filter_map(Value::as_str);
                let missing = keys.find(|key| value.is_object() && value.get(key).is_none());
                missing.map_or(Ok(()), |key| Err(format!(": `{key}` is missing")))
            }
            "properties" => entries(value).try_for_each(|(key, value)| {
                rule.get(key).map_or(Ok(()), |schema| check_key(key, schema, value))
            }),
            "additionalProperties" => (entries(value))
                .filter(|(key, _)| schema["properties"].get(key).is_none())
                .try_for_each(|(key, value)| check_key(key, rule, value)),
            "items" => items(value).enumerate().try_for_each(|(index, item)| {
                self.check(rule, item).map_err(|error| format!("[{index}]{error}"))
            }),
            "prefixItems" => items(rule).zip(items(value)).try_for_each(|(a, b)| self.check(a, b)),
            "allOf" => items(rule).try_for_each(|part| self.check_keywords(part, value)),
            "oneOf" | "anyOf" => {
                let mut errors = Vec::new();
                for choice in items(rule) {
                    let Err(error) = self.check_keywords(choice, value) else { return Ok(()) };
                    errors.push(error);
                }
                Err(format!(": fits no alternative ({})", errors.join("; ")))
            }
            _ if keyword.starts_with("x-") || ANNOTATIONS.contains(&keyword) => Ok(()),
            _ => Err(format!(": the keyword `{keyword}` is not supported")),
        }
    }

    fn names_keys(&self, schema: &Value) -> bool {
        entries(&schema["properties"]).next().is_some()
            || schema["additionalProperties"] == false
            || self.parts(schema).any(|part| self.names_keys(part))
    }

    fn knows_key(&self, schema: &Value, key: &str) -> bool {
        schema["properties"].get(key).is_some()
            || schema.get("additionalProperties").is_some_and(|more| more != false)
            || self.parts(schema).any(|part| self.knows_key(part, key))
    }

    fn parts<'a>(&'a self, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
        let parts = ["allOf", "oneOf", "anyOf"].into_iter().flat_map(|kind| items(&schema[kind]));
        parts.map(|part| self.resolve(part))
    }
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

fn has_format(text: &str, format: &Value) -> bool {
    match format.as_str() {
        Some("date-time") => text.parse::<jiff::Timestamp>().is_ok(),
        Some("uri") => text.contains(':') && !text.contains(' '),
        _ => true,
    }
}
