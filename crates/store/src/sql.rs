//! What the statements of every table share: lists, single answers, and many rows at once.

use driveby_core::State;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::connection::{Row, Value};
use crate::{Store, StoreError, Transaction};

pub(crate) const HOUR: i64 = 3600;
pub(crate) const DAY: i64 = 24 * HOUR;
/// Well within what both databases allow in parameters.
pub(crate) const ROWS_AT_ONCE: usize = 500;

/// For `IN (…)`. PostgreSQL takes no empty list, and no id is negative.
pub(crate) fn list(numbers: impl IntoIterator<Item = i64>) -> String {
    let numbers: Vec<_> = numbers.into_iter().map(|it| it.to_string()).collect();
    if numbers.is_empty() { "-1".into() } else { numbers.join(", ") }
}

/// As [`list`]. No state has an empty name.
pub(crate) fn list_of_states(states: &[State]) -> String {
    let names: Vec<_> = states.iter().map(|state| state.name()).collect();
    format!("'{}'", names.join("', '"))
}

/// `($1, $2), ($3, $4)`.
pub(crate) fn places(rows: usize, width: usize) -> String {
    let row = |row: usize| {
        let places: Vec<_> = (1..=width).map(|at| format!("${}", row * width + at)).collect();
        format!("({})", places.join(", "))
    };
    (0..rows).map(row).collect::<Vec<_>>().join(", ")
}

pub(crate) fn json(value: &impl Serialize) -> Result<Value, StoreError> {
    Ok(Value::Text(Some(serde_json::to_string(value)?)))
}

pub(crate) fn count(number: i64) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

impl Store {
    pub(crate) fn bodies<T: DeserializeOwned>(
        &self,
        sql: &str,
        with: &[Value],
    ) -> Result<Vec<T>, StoreError> {
        let rows = self.connection.query(sql, with)?;
        rows.iter().map(|row| Ok(serde_json::from_str(row.text(0)?)?)).collect()
    }

    pub(crate) fn number(&self, sql: &str, with: &[Value]) -> Result<i64, StoreError> {
        let rows = self.connection.query(sql, with)?;
        rows.first().ok_or_else(|| StoreError::Unreadable("a missing row".into()))?.int(0)
    }
}

impl Transaction<'_> {
    pub(crate) fn execute(&self, sql: &str, parameters: &[Value]) -> Result<(), StoreError> {
        self.connection.query(sql, parameters).map(drop)
    }

    /// `INSERT INTO into VALUES … then`, and what that returns.
    pub(crate) fn insert_rows<const WIDTH: usize>(
        &self,
        into: &str,
        rows: impl IntoIterator<Item = [Value; WIDTH]>,
        then: &str,
    ) -> Result<Vec<Row>, StoreError> {
        let values: Vec<Value> = rows.into_iter().flatten().collect();
        let mut returned = Vec::new();
        for values in values.chunks(ROWS_AT_ONCE * WIDTH) {
            let sql =
                format!("INSERT INTO {into} VALUES {} {then}", places(values.len() / WIDTH, WIDTH));
            returned.extend(self.connection.query(&sql, values)?);
        }
        Ok(returned)
    }
}
