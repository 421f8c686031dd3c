//! One connection to PostgreSQL. It is never made anew: its locks end with it, so whoever relied
//! on them can write nothing more.

use std::borrow::Cow;
use std::collections::HashMap;
use std::error::Error as _;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use postgres::error::{Severity, SqlState};
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::{ToSql, Type};
use postgres::{Client, Statement};

use crate::connection::{Row, Value};
use crate::error::with_cause;
use crate::{DatabaseUrl, StoreError, dial};

const MOST_STATEMENTS: usize = 512;

pub(crate) struct Session {
    wire: Mutex<Wire>,
    is_lost: AtomicBool,
    /// The schema's number, which keeps its locks apart from another's in the same database.
    pub(crate) schema: u32,
}

struct Wire {
    client: Client,
    statements: HashMap<(String, Vec<Type>), Statement>,
}

impl Session {
    pub(crate) fn open(url: &DatabaseUrl) -> Result<Self, StoreError> {
        let (client, schema) = dial::connect(url)?;
        let wire = Wire { client, statements: HashMap::new() }.into();
        Ok(Self { wire, is_lost: false.into(), schema })
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.is_lost.load(Ordering::Relaxed)
    }

    fn with<T>(
        &self,
        work: impl FnOnce(&mut Wire) -> Result<T, postgres::Error>,
    ) -> Result<T, StoreError> {
        if self.is_lost() {
            return Err(StoreError::Unavailable("the connection was lost".into()));
        }
        let mut wire = self.wire.lock().unwrap_or_else(PoisonError::into_inner);
        work(&mut wire).map_err(|error| {
            if ends_the_session(&error) || wire.client.is_closed() {
                self.is_lost.store(true, Ordering::Relaxed);
                return StoreError::Unavailable(with_cause(&error));
            }
            StoreError::Postgres(error)
        })
    }

    pub(crate) fn batch(&self, sql: &str) -> Result<(), StoreError> {
        self.with(|wire| wire.client.batch_execute(sql))
    }

    /// Rows are read as `take` asks for them. It cannot use this session.
    pub(crate) fn each_row(
        &self,
        sql: &str,
        parameters: &[Value],
        take: &mut dyn FnMut(Row) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let typed = parameters.iter().map(|value| -> (Box<dyn ToSql + Sync + '_>, Type) {
            match value {
                Value::Int(number) => (Box::new(*number), Type::INT8),
                Value::Text(text) => (Box::new(text.as_deref().map(without_nul)), Type::TEXT),
            }
        });
        let (values, types): (Vec<_>, Vec<_>) = typed.unzip();
        self.with(|wire| {
            let statement = wire.prepared(sql, types)?;
            let mut rows = wire.client.query_raw(&statement, values)?;
            while let Some(row) = rows.next()? {
                if let Err(error) = take(read(&row)?) {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        })?
    }

    /// `target` is a table with its columns.
    pub(crate) fn copy_in(&self, target: &str, rows: &[Row]) -> Result<(), StoreError> {
        let mut text = String::new();
        for row in rows {
            text += &row.0.iter().map(copy_field).collect::<Vec<_>>().join("\t");
            text.push('\n');
        }
        self.with(|wire| {
            let mut copy = wire.client.copy_in(&format!("COPY {target} FROM STDIN"))?;
            let sent = copy.write_all(text.as_bytes());
            copy.finish().map(|_| sent)
        })?
        .map_err(|cause| StoreError::Unavailable(cause.to_string()))
    }
}

impl Wire {
    fn prepared(&mut self, sql: &str, types: Vec<Type>) -> Result<Statement, postgres::Error> {
        let key = (sql.to_owned(), types);
        if let Some(statement) = self.statements.get(&key) {
            return Ok(statement.clone());
        }
        if self.statements.len() >= MOST_STATEMENTS {
            self.statements.clear();
        }
        let statement = self.client.prepare_typed(sql, &key.1)?;
        self.statements.insert(key, statement.clone());
        Ok(statement)
    }
}

fn ends_the_session(error: &postgres::Error) -> bool {
    match error.as_db_error() {
        // A server that only reads has stopped being the primary.
        Some(refusal) => {
            matches!(refusal.parsed_severity(), Some(Severity::Fatal | Severity::Panic))
                || *refusal.code() == SqlState::READ_ONLY_SQL_TRANSACTION
        }
        None => error.is_closed() || error.source().is_some_and(|it| it.is::<io::Error>()),
    }
}

fn read(row: &postgres::Row) -> Result<Row, postgres::Error> {
    let value = |(index, column): (usize, &postgres::Column)| {
        let number = match *column.type_() {
            Type::INT8 => row.try_get(index)?,
            Type::INT4 => row.try_get::<_, Option<i32>>(index)?.map(i64::from),
            Type::BOOL => row.try_get::<_, Option<bool>>(index)?.map(i64::from),
            _ => return Ok(Value::Text(row.try_get::<_, Option<&str>>(index)?.map(with_nul))),
        };
        Ok(number.map_or(Value::Text(None), Value::from))
    };
    row.columns().iter().enumerate().map(value).collect::<Result<_, _>>().map(Row)
}

/// PostgreSQL's text cannot hold a NUL, so U+0001 escapes it, in a way that keeps the order.
fn without_nul(text: &str) -> Cow<'_, str> {
    match text.contains('\0') || text.contains('\u{1}') {
        true => text.replace('\u{1}', "\u{1}\u{2}").replace('\0', "\u{1}\u{1}").into(),
        false => text.into(),
    }
}

fn with_nul(text: &str) -> String {
    match text.contains('\u{1}') {
        true => text.replace("\u{1}\u{1}", "\0").replace("\u{1}\u{2}", "\u{1}"),
        false => text.into(),
    }
}

fn copy_field(value: &Value) -> String {
    match value {
        Value::Int(Some(number)) => number.to_string(),
        Value::Text(Some(text)) => (without_nul(text).replace('\\', "\\\\"))
            .replace('\t', "\\t")
            .replace('\n', "\\n")
            .replace('\r', "\\r"),
        Value::Int(None) | Value::Text(None) => "\\N".into(),
    }
}
