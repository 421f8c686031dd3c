//! All that differs between SQLite and PostgreSQL.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::types::Value as SqliteValue;
use rusqlite::{ErrorCode, OpenFlags};

use crate::migrate::known_format;
use crate::session::Session;
use crate::{DatabaseUrl, StoreError};

const WAIT_FOR_WRITER: Duration = Duration::from_secs(60);

/// A column's value. The schema has only these two types. Any null is read as `Text(None)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Int(Option<i64>),
    Text(Option<String>),
}

impl Value {
    /// Capped so that a sum of them cannot overflow.
    pub(crate) fn tokens(count: u64) -> Self {
        (count.min(1 << 40) as i64).into()
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(Some(number))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(Some(text.into()))
    }
}

pub(crate) struct Row(pub(crate) Vec<Value>);

impl Row {
    pub(crate) fn int(&self, column: usize) -> Result<i64, StoreError> {
        match self.0.get(column) {
            Some(Value::Int(Some(number))) => Ok(*number),
            other => Err(StoreError::Unreadable(format!("{other:?} is not a number"))),
        }
    }

    pub(crate) fn text(&self, column: usize) -> Result<&str, StoreError> {
        match self.0.get(column) {
            Some(Value::Text(Some(text))) => Ok(text),
            other => Err(StoreError::Unreadable(format!("{other:?} is not text"))),
        }
    }
}

pub(crate) enum Connection {
    Sqlite(rusqlite::Connection),
    Postgres(Arc<Session>),
}

impl Connection {
    pub(crate) fn sqlite(file: &Path) -> Result<Self, StoreError> {
        let had_a_log = has_a_log(file);
        let connection = rusqlite::Connection::open(file)?;
        connection.busy_timeout(WAIT_FOR_WRITER)?;
        refuse_if_too_new(&connection, had_a_log)?;
        // Two processes that both switch a new file to WAL fail at once, whatever the time-out.
        let started = Instant::now();
        while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL") {
            let code = error.sqlite_error_code();
            if matches!(code, Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly)) && !has_a_log(file)
            {
                return Self::sqlite_at_rest(file);
            }
            let busy = code == Some(ErrorCode::DatabaseBusy);
            if !busy || started.elapsed() > WAIT_FOR_WRITER {
                return Err(error.into());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")?;
        Ok(Self::Sqlite(connection))
    }

    /// Even a reader makes a log beside the file, which an agent's sandbox forbids. Where there is
    /// no log the file is whole, and can be read alone.
    fn sqlite_at_rest(file: &Path) -> Result<Self, StoreError> {
        let bytes = file.as_os_str().as_encoded_bytes().iter();
        let escaped: String = bytes.map(|byte| format!("%{byte:02x}")).collect();
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let uri = format!("file:{escaped}?immutable=1");
        Ok(Self::Sqlite(rusqlite::Connection::open_with_flags(uri, flags)?))
    }

    pub(crate) fn postgres(url: &DatabaseUrl) -> Result<Self, StoreError> {
        Ok(Self::Postgres(Session::open(url)?.into()))
    }

    /// Writers take turns on both databases, so what a transaction has read stays true until it ends.
    pub(crate) fn begin_write(&self) -> Result<(), StoreError> {
        match self {
            Self::Sqlite(_) => self.batch("BEGIN IMMEDIATE"),
            Self::Postgres(session) => self.batch(&format!(
                "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({})",
                session.lock_key("writer")
            )),
        }
    }

    pub(crate) fn commit(&self) -> Result<(), StoreError> {
        self.batch(match self {
            Self::Sqlite(_) => "COMMIT",
            // After a statement has failed, COMMIT alone would roll back and report success.
            Self::Postgres(_) => "SELECT 1; COMMIT",
        })
    }

    pub(crate) fn has_table(&self, name: &str) -> Result<bool, StoreError> {
        let sql = match self {
            Self::Sqlite(_) => "SELECT name FROM sqlite_master WHERE name = $1",
            Self::Postgres(_) => {
                "SELECT tablename::text FROM pg_tables
                 WHERE tablename::text = $1 AND schemaname = current_schema()"
            }
        };
        Ok(!self.query(sql, &[name.into()])?.is_empty())
    }

    pub(crate) fn batch(&self, sql: &str) -> Result<(), StoreError> {
        match self {
            Self::Sqlite(connection) => Ok(connection.execute_batch(sql)?),
            Self::Postgres(session) => session.batch(sql),
        }
    }

    /// Any one statement, with `$1`-style parameters.
    pub(crate) fn query(&self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>, StoreError> {
        let mut rows = Vec::new();
        self.each_row(sql, parameters, &mut |row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }

    /// Holds few rows in memory at a time. `take` cannot use this connection.
    pub(crate) fn each_row(
        &self,
        sql: &str,
        parameters: &[Value],
        take: &mut dyn FnMut(Row) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        match self {
            Self::Sqlite(connection) => each_sqlite_row(connection, sql, parameters, take),
            Self::Postgres(session) => session.each_row(sql, parameters, take),
        }
    }
}

fn has_a_log(file: &Path) -> bool {
    let mut log = file.canonicalize().unwrap_or_else(|_| file.into()).into_os_string();
    log.push("-wal");
    Path::new(&log).exists()
}

fn each_sqlite_row(
    connection: &rusqlite::Connection,
    sql: &str,
    parameters: &[Value],
    take: &mut dyn FnMut(Row) -> Result<(), StoreError>,
) -> Result<(), StoreError> {
    // SQLite would number `$N` by first appearance; `?N` means what it says.
    let mut statement = connection.prepare_cached(&sql.replace('$', "?"))?;
    let columns = statement.column_count();
    let parameters = parameters.iter().map(|value| match value {
        Value::Int(number) => SqliteValue::from(*number),
        Value::Text(text) => SqliteValue::from(text.clone()),
    });
    let mut rows = statement.query_map(rusqlite::params_from_iter(parameters), |row| {
        let value = |column| match row.get(column)? {
            SqliteValue::Integer(number) => Ok(number.into()),
            SqliteValue::Text(text) => Ok(Value::Text(Some(text))),
            _ => Ok(Value::Text(None)),
        };
        (0..columns).map(value).collect::<rusqlite::Result<_>>().map(Row)
    })?;
    rows.try_for_each(|row| take(row?))
}

/// Comes before any write, even the switch to WAL. Other faults show again in what follows.
fn refuse_if_too_new(connection: &rusqlite::Connection, had_a_log: bool) -> Result<(), StoreError> {
    let format = connection.query_row("SELECT max(format) FROM formats", [], |row| row.get(0));
    let Ok(Err(too_new)) = format.map(known_format) else { return Ok(()) };
    // Closing would otherwise fold a log that the newer release has left into the file.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_a_log)?;
    Err(too_new)
}
