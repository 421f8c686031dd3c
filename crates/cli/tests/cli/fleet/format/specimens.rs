//! Values of a type that between them take every branch of its JSON Schema.

use std::collections::HashMap;

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Far more than it takes to come round to the deepest variant.
const TRIES: usize = 5000;

/// Every id in them is 1.
#[derive(Clone)]
pub(super) struct Specimen(Value);

impl Specimen {
    pub(super) fn with(mut self, pointer: &str, value: impl ToString) -> Self {
        *self.0.pointer_mut(pointer).unwrap() = value.to_string().into();
        self
    }

    #[track_caller]
    pub(super) fn read<T: DeserializeOwned>(self) -> T {
        T::deserialize(&self.0).unwrap_or_else(|error| panic!("{error}: {}", self.0))
    }
}

pub(super) fn specimens<T: JsonSchema>() -> Vec<Specimen> {
    let root = SchemaGenerator::default().into_root_schema_for::<T>().to_value();
    let mut walk = Walk { root: &root, visits: HashMap::new(), is_new: false };
    let novel = |_| {
        let value = walk.value(&root);
        std::mem::take(&mut walk.is_new).then_some(Specimen(value))
    };
    (0..TRIES).filter_map(novel).collect()
}

pub(super) fn each<T: JsonSchema + DeserializeOwned>() -> impl Iterator<Item = T> {
    specimens::<T>().into_iter().map(Specimen::read)
}

pub(super) fn first<T: JsonSchema + DeserializeOwned>() -> T {
    each().next().unwrap()
}

struct Walk<'a> {
    root: &'a Value,
    /// Of each place in the schema.
    visits: HashMap<*const Value, usize>,
    /// Whether this value has taken a branch that none before it did.
    is_new: bool,
}

impl<'a> Walk<'a> {
    /// Each of an array's items in turn. Anything else is its own only choice.
    fn choose(&mut self, choices: &'a Value) -> &'a Value {
        let all = choices.as_array().map_or(std::slice::from_ref(choices), |it| it);
        let visits = self.visits.entry(choices).or_default();
        self.is_new |= *visits < all.len();
        *visits += 1;
        &all[(*visits - 1) % all.len()]
    }

    fn value(&mut self, schema: &'a Value) -> Value {
        let mut value = self.plain(schema);
        let inner = match schema["$ref"].as_str() {
            Some(path) => match path.rsplit('/').next().unwrap() {
                "CommitId" => return "c".repeat(40).into(),
                "Digest" => return "d".repeat(64).into(),
                "ReviewStyle" => return "ask-first".into(),
                "Signal" => return "conflict".into(),
                "Tolerance" => return "low".into(),
                name if name.ends_with("Id") => return "1".into(),
                _ => self.root.pointer(&path[1..]),
            },
            None => schema.get("oneOf").or(schema.get("anyOf")).map(|it| self.choose(it)),
        };
        match (inner.map(|it| self.value(it)), value.as_object_mut()) {
            (Some(Value::Object(more)), Some(fields)) => fields.extend(more),
            (Some(other), _) => return other,
            (None, _) => {}
        }
        value
    }

    fn plain(&mut self, schema: &'a Value) -> Value {
        if let Some(named) = schema.get("const").or(schema.get("enum")) {
            return self.choose(named).clone();
        }
        match self.choose(&schema["type"]).as_str() {
            // It is also a path, a name and base 64.
            Some("string") => json!("text"),
            Some("integer") => json!(1),
            Some("number") => json!(0.5),
            Some("boolean") => json!(true),
            Some("array") => match schema["prefixItems"].as_array() {
                Some(items) => items.iter().map(|item| self.value(item)).collect(),
                None => {
                    let length = schema["minItems"].as_u64().unwrap_or(1);
                    (0..length).map(|_| self.value(&schema["items"])).collect()
                }
            },
            Some("object") => {
                let fields = schema["properties"].as_object().into_iter().flatten();
                let entry = schema.get("additionalProperties").filter(|it| it.is_object());
                let all = fields.map(|(name, it)| (name.as_str(), it)).chain(Some("1").zip(entry));
                let fill = |(name, field)| match self.value(field) {
                    Value::String(_) if name == "url" => (name, json!("https://example.com/a")),
                    value => (name, value),
                };
                all.map(fill).collect()
            }
            _ => Value::Null,
        }
    }
}
