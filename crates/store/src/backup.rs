//! The back-up format, the same for both databases. It is JSON lines: a heading, each table's name
//! and rows, and the SHA-256 of all those lines.

use std::io::{BufRead, Read, Write};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::connection::{Connection, Row, Value};
use crate::migrate::{MIGRATIONS, known_format};
use crate::schema::{self, Table};
use crate::transfer::{Contents, Filler};
use crate::{Store, StoreError, Transaction};

/// How every back-up begins.
pub const BACKUP_OPENING: &str = r#"{"driveby_store_format":"#;
const LONGEST_LINE: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Entry {
    Heading { driveby_store_format: i64 },
    Table { table: String, columns: Vec<String> },
    End { sha256: String },
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Cell {
    Int(i64),
    Text(Option<String>),
}

impl Store {
    /// Writes the store as it is at one moment, while others go on writing to it.
    pub fn back_up(&self, mut out: impl Write) -> Result<Contents, StoreError> {
        let _snapshot = self.snapshot()?;
        self.id_if_still_ours()?;
        let mut hash = Sha256::new();
        let mut put = |mut line: Vec<u8>| {
            line.push(b'\n');
            hash.update(&line);
            Ok::<_, StoreError>(out.write_all(&line)?)
        };
        put(serde_json::to_vec(&Entry::Heading {
            driveby_store_format: MIGRATIONS.len() as i64,
        })?)?;
        let mut contents = Contents::new();
        for table in schema::tables(MIGRATIONS)? {
            let (name, columns, mut rows) = (table.name.clone(), table.columns.clone(), 0);
            put(serde_json::to_vec(&Entry::Table { table: name, columns })?)?;
            table.each_row(&self.connection, &mut |Row(values)| {
                let cell = |value| match value {
                    Value::Int(number) => number.map_or(Cell::Text(None), Cell::Int),
                    Value::Text(text) => Cell::Text(text),
                };
                rows += 1;
                put(serde_json::to_vec(&Vec::from_iter(values.into_iter().map(cell)))?)
            })?;
            contents.push((table.name, rows));
        }
        writeln!(out, "{}", serde_json::to_string(&Entry::End { sha256: hex_of(hash) })?)?;
        out.flush()?;
        Ok(contents)
    }

    fn snapshot(&self) -> Result<Transaction<'_>, StoreError> {
        assert!(!self.is_writing.replace(true), "a back-up cannot be nested in a write");
        let rolls_back = Transaction { store: self };
        self.connection.batch(match self.connection {
            Connection::Sqlite(_) => "BEGIN",
            Connection::Postgres(_) => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        })?;
        Ok(rolls_back)
    }

    /// Whether it is whole, and of a format that this release knows. It needs no store.
    pub fn check_backup(backup: impl BufRead) -> Result<(), StoreError> {
        let (mut reader, format) = Reader::open(backup)?;
        known_format(format)?;
        while reader.table()?.is_some() {
            while reader.row()?.is_some() {}
        }
        Ok(())
    }

    /// Fills an empty store with all of a back-up or none. Open it anew to learn its id.
    pub fn restore(&self, backup: impl BufRead) -> Result<Contents, StoreError> {
        self.write(|store| store.restore_with(MIGRATIONS, backup))
    }
}

impl Transaction<'_> {
    fn restore_with(
        &self,
        migrations: &[&str],
        from: impl BufRead,
    ) -> Result<Contents, StoreError> {
        let (mut reader, format) = Reader::open(from)?;
        let (format, newest) = (known_format(format)?, schema::tables(migrations)?);
        self.vacate(&newest)?;
        if format < migrations.len() {
            for name in newest.iter().rev().map(|table| &*table.name).chain(["formats"]) {
                self.connection.batch(&format!("DROP TABLE {name}"))?;
            }
            self.connection.migrate(&migrations[..format], 0)?;
        }
        let (mut awaited, mut contents) = (schema::tables(&migrations[..format])?, Contents::new());
        while let Some((name, columns)) = reader.table()? {
            let is_it = |table: &Table| table.name == name && table.columns == columns;
            let place = awaited.iter().position(is_it);
            let table =
                awaited.remove(place.ok_or_else(|| reader.bad("is no table of its format"))?);
            let mut filler = Filler::new(&table, self);
            while let Some(row) = reader.row()? {
                if row.0.len() != columns.len() {
                    return Err(reader.bad("does not fit its table"));
                }
                filler.add(row)?;
            }
            contents.push(filler.finish()?);
        }
        if let Some(Table { name, .. }) = awaited.first() {
            return Err(StoreError::BadBackup(format!("it lacks the table `{name}`")));
        }
        self.connection.migrate(migrations, format)?;
        Ok(contents)
    }
}

/// It looks one line ahead. Line ends, blank lines and a byte-order mark make no difference.
struct Reader<R> {
    input: R,
    line: Vec<u8>,
    number: u64,
    /// Of the lines before this one.
    hash: Sha256,
}

impl<R: BufRead> Reader<R> {
    /// With the format that its heading names.
    fn open(input: R) -> Result<(Self, i64), StoreError> {
        let mut reader = Self { input, line: Vec::new(), number: 0, hash: Sha256::new() };
        reader.advance()?;
        if reader.line.starts_with("\u{feff}".as_bytes()) {
            reader.line.drain(..3);
        }
        match serde_json::from_slice(&reader.line) {
            Ok(Entry::Heading { driveby_store_format: format @ 1.. }) => {
                reader.advance().map(|()| (reader, format))
            }
            _ => Err(StoreError::BadBackup("`driveby store backup` did not write it".into())),
        }
    }

    fn advance(&mut self) -> Result<(), StoreError> {
        if self.number > 0 {
            self.hash.update(&self.line);
            self.hash.update("\n");
        }
        loop {
            self.line.clear();
            let read = self.input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut self.line)?;
            self.line.truncate(self.line.trim_ascii_end().len());
            self.number += 1;
            if read == 0 || !self.line.is_empty() {
                return Ok(());
            }
        }
    }

    /// The next table's name and columns. `None` only at the end of a back-up that is whole.
    fn table(&mut self) -> Result<Option<(String, Vec<String>)>, StoreError> {
        match serde_json::from_slice(&self.line) {
            Ok(Entry::Table { table, columns }) => self.advance().map(|()| Some((table, columns))),
            Ok(Entry::End { sha256 }) if sha256 == hex_of(self.hash.clone()) => {
                self.advance()?;
                if self.line.is_empty() { Ok(None) } else { Err(self.bad("comes after its end")) }
            }
            Ok(Entry::End { .. }) => Err(StoreError::BadBackup("its checksum is wrong".into())),
            _ => Err(self.damage()),
        }
    }

    /// `None` at the end of a table.
    fn row(&mut self) -> Result<Option<Row>, StoreError> {
        if !self.line.starts_with(b"[") {
            return Ok(None);
        }
        let Ok(cells) = serde_json::from_slice::<Vec<Cell>>(&self.line) else {
            return Err(self.damage());
        };
        let value = |cell| match cell {
            Cell::Int(number) => Value::from(number),
            Cell::Text(text) => Value::Text(text),
        };
        self.advance().map(|()| Some(Row(cells.into_iter().map(value).collect())))
    }

    fn damage(&mut self) -> StoreError {
        match self.input.fill_buf() {
            Ok([]) => StoreError::BadBackup(format!("it is cut short at line {}", self.number)),
            _ => self.bad("is damaged"),
        }
    }

    fn bad(&self, what: &str) -> StoreError {
        StoreError::BadBackup(format!("line {} {what}", self.number))
    }
}

fn hex_of(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use driveby_core::Timestamp;
    use driveby_testkit::Postgres;

    use super::*;

    #[test]
    fn a_backup_of_an_older_format_is_migrated() {
        let in_memory = || Store::sqlite(":memory:".as_ref()).unwrap();
        let (old, mut backup) = (in_memory(), Vec::new());
        old.write(|store| store.save_intent("marker", Some(Timestamp(21)))).unwrap();
        old.back_up(&mut backup).unwrap();
        let next =
            "ALTER TABLE intents ADD COLUMN due BIGINT; UPDATE intents SET due = 2 * sent_at";
        let migrations = [MIGRATIONS, &[next]].concat();

        let url = Postgres::shared().new_database().parse().unwrap();
        for new in [in_memory(), Store::postgres(&url).unwrap()] {
            new.write(|store| {
                store.connection.migrate(&migrations, MIGRATIONS.len())?;
                store.restore_with(&migrations, &*backup)
            })
            .unwrap();
            assert_eq!(new.number("SELECT due FROM intents", &[]).unwrap(), 42);
            let format = new.number("SELECT max(format) FROM formats", &[]).unwrap();
            assert_eq!(format, migrations.len() as i64);
        }
    }
}
