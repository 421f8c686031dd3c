//! Filling an empty store, in batches, and moving one store into another.

use crate::connection::{Connection, Row, Value};
use crate::migrate::MIGRATIONS;
use crate::schema::{self, Checksum, Table};
use crate::{Store, StoreError, TURN_LOCK, Transaction};

const BATCH_BYTES: usize = 2 << 20;
/// A store that has only been opened or run has rows in these.
const BOOKKEEPING: [&str; 2] = ["settings", "counters"];

/// How many rows each table has.
pub type Contents = Vec<(String, u64)>;

/// Writes one table's rows, and then reads them back.
pub(crate) struct Filler<'a> {
    table: &'a Table,
    connection: &'a Connection,
    batch: Vec<Row>,
    bytes: usize,
    given: Checksum,
}

impl<'a> Filler<'a> {
    pub(crate) fn new(table: &'a Table, store: &'a Transaction<'_>) -> Self {
        let (batch, bytes, given) = Default::default();
        Self { table, connection: &store.connection, batch, bytes, given }
    }

    pub(crate) fn add(&mut self, row: Row) -> Result<(), StoreError> {
        let length = |value: &Value| match value {
            Value::Text(Some(text)) => size_of::<Value>() + text.len(),
            _ => size_of::<Value>(),
        };
        self.bytes += row.0.iter().map(length).sum::<usize>();
        self.given.add(&row);
        self.batch.push(row);
        if self.bytes >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), StoreError> {
        self.bytes = 0;
        self.table.insert(self.connection, &std::mem::take(&mut self.batch))
    }

    pub(crate) fn finish(mut self) -> Result<(String, u64), StoreError> {
        self.flush()?;
        let name = self.table.name.clone();
        if self.table.checksum(self.connection)? != self.given {
            return Err(StoreError::BadCopy(name));
        }
        if let Connection::Postgres(session) = self.connection {
            session.batch(&format!("ANALYZE {name}"))?;
        }
        Ok((name, self.given.rows))
    }
}

impl Transaction<'_> {
    /// Removes the bookkeeping of a store that holds nothing else.
    pub(crate) fn vacate(&self, tables: &[Table]) -> Result<(), StoreError> {
        for Table { name, .. } in tables {
            if BOOKKEEPING.contains(&name.as_str()) {
                self.connection.batch(&format!("DELETE FROM {name}"))?;
            } else if !self
                .connection
                .query(&format!("SELECT 1 FROM {name} LIMIT 1"), &[])?
                .is_empty()
            {
                return Err(StoreError::NotEmpty(name.clone()));
            }
        }
        Ok(())
    }

    fn copy_from(&self, source: &Store, begin: &dyn Fn(&str)) -> Result<Contents, StoreError> {
        let tables = schema::tables(MIGRATIONS)?;
        if self.id == source.id {
            // An earlier move may have been cut short after the copy, and before the mark.
            let compare = |table: &Table| match table.checksum(&source.connection)? {
                ours if ours == table.checksum(&self.connection)? => {
                    Ok((table.name.clone(), ours.rows))
                }
                _ => Err(StoreError::NotEmpty(table.name.clone())),
            };
            return tables.iter().map(compare).collect();
        }
        self.vacate(&tables)?;
        let copy = |table: &Table| {
            begin(&table.name);
            let mut filler = Filler::new(table, self);
            table.each_row(&source.connection, &mut |row| filler.add(row))?;
            filler.finish()
        };
        tables.iter().map(copy).collect()
    }
}

impl Store {
    /// Copies all or nothing. From then on this store answers every write, and every attempt to
    /// open it, with where it has gone. `begin` is told of each table.
    pub fn move_to(&self, target: &Self, begin: &dyn Fn(&str)) -> Result<Contents, StoreError> {
        let turn = target.locks().map(|it| it.try_take(TURN_LOCK)?.ok_or(StoreError::Led));
        let _turn = turn.transpose()?;
        self.write(|source| {
            let contents = target.write(|target| target.copy_from(source, begin))?;
            source.execute(
                "INSERT INTO settings VALUES ('moved to', $1)",
                &[target.place().into()],
            )?;
            Ok(contents)
        })
    }
}
