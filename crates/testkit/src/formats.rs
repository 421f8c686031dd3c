//! A store of each format, kept as a back-up, and reading the records in one.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Variants;

/// Read as the test runs, so that writing it anew rebuilds nothing.
pub const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../store/tests/formats/1.jsonl");

/// Each table's name and rows.
pub struct Backup(pub Vec<(String, Vec<Map<String, Value>>)>);

impl Backup {
    pub fn parse(text: &str) -> Self {
        let (mut tables, mut columns) = (Vec::<(String, Vec<_>)>::new(), Vec::<String>::new());
        for line in text.lines() {
            match serde_json::from_str(line).expect("a line of JSON") {
                Value::Array(cells) => {
                    let row = columns.iter().cloned().zip(cells).collect();
                    tables.last_mut().expect("a table").1.push(row);
                }
                entry => {
                    let Some(name) = entry["table"].as_str() else { continue };
                    tables.push((name.into(), Vec::new()));
                    columns = serde_json::from_value(entry["columns"].clone()).expect("columns");
                }
            }
        }
        Self(tables)
    }

    pub fn of_format_1() -> Self {
        Self::parse(&std::fs::read_to_string(FORMAT_1).expect("the back-up of format 1"))
    }

    /// Only the rows that have this value in that column.
    pub fn with(&self, column: &str, value: impl Into<Value>) -> Self {
        let (mut tables, value) = (self.0.clone(), value.into());
        for (_, rows) in &mut tables {
            rows.retain(|row| row.get(column) == Some(&value));
        }
        Self(tables)
    }

    /// The same, for a column that holds JSON.
    pub fn with_json(&self, column: &str, value: impl Serialize) -> Self {
        self.with(column, serde_json::to_string(&value).expect("JSON"))
    }

    /// There must be a record in that column, and each must be a `T` of which nothing is lost.
    #[track_caller]
    pub fn reads_whole<T: Serialize + DeserializeOwned>(
        &self,
        table: &str,
        column: &str,
    ) -> Variants {
        let rows = self.0.iter().filter(|(name, _)| name == table).flat_map(|(_, rows)| rows);
        let records: Vec<_> = rows.filter_map(|row| row[column].as_str()).collect();
        assert!(!records.is_empty(), "{table}.{column} has no record; see docs/store.md");
        let mut variants = Variants::default();
        for text in records {
            let read: T = serde_json::from_str(text).unwrap_or_else(|it| panic!("{it}: {text}"));
            let again = serde_json::to_string(&read).expect("JSON");
            let [old, new] = [text, &again].map(|it| serde_json::from_str(it).expect("JSON"));
            assert!(is_within(&old, &new), "{table}.{column} was\n{old}\nand is\n{new}");
            variants.learn::<T>(text);
        }
        variants
    }
}

/// A later release may add fields.
fn is_within(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            old.iter().all(|(name, old)| new.get(name).is_some_and(|new| is_within(old, new)))
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_within(old, new))
        }
        _ => old == new,
    }
}
