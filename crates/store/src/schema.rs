//! The tables of a format, as its migrations make them, so that none can be forgotten.

use sha2::{Digest, Sha256};

use crate::StoreError;
use crate::connection::{Connection, Row, Value};

pub(crate) struct Table {
    pub name: String,
    pub columns: Vec<String>,
    key: Vec<String>,
}

/// Each comes after those that it refers to. `formats` is not among them.
pub(crate) fn tables(migrations: &[&str]) -> Result<Vec<Table>, StoreError> {
    let blank = Connection::Sqlite(rusqlite::Connection::open_in_memory()?);
    migrations.iter().try_for_each(|sql| blank.batch(sql))?;
    let names = |sql: &str, with: &[Value]| -> Result<Vec<String>, StoreError> {
        blank.query(sql, with)?.iter().map(|row| row.text(0).map(Into::into)).collect()
    };
    let describe = |name: String| {
        let (columns, with) = ("SELECT name FROM pragma_table_info($1)", [name.as_str().into()]);
        let key = names(&format!("{columns} WHERE pk > 0 ORDER BY pk"), &with)?;
        Ok(Table { columns: names(&format!("{columns} ORDER BY cid"), &with)?, key, name })
    };
    let all = "SELECT name FROM sqlite_master
               WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY rowid";
    names(all, &[])?.into_iter().map(describe).collect()
}

impl Table {
    /// In the same order on both databases.
    pub(crate) fn each_row(
        &self,
        connection: &Connection,
        take: &mut dyn FnMut(Row) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let order = if self.key.is_empty() { &self.columns } else { &self.key }.join(", ");
        let sql = format!("SELECT {} FROM {} ORDER BY {order}", self.columns.join(", "), self.name);
        connection.each_row(&sql, &[], take)
    }

    pub(crate) fn insert(&self, connection: &Connection, rows: &[Row]) -> Result<(), StoreError> {
        let target = format!("{} ({})", self.name, self.columns.join(", "));
        if let Connection::Postgres(session) = connection {
            return session.copy_in(&target, rows);
        }
        let places: Vec<_> = (1..=self.columns.len()).map(|place| format!("${place}")).collect();
        let sql = format!("INSERT INTO {target} VALUES ({})", places.join(", "));
        rows.iter().try_for_each(|row| connection.query(&sql, &row.0).map(drop))
    }

    pub(crate) fn checksum(&self, connection: &Connection) -> Result<Checksum, StoreError> {
        let mut checksum = Checksum::default();
        self.each_row(connection, &mut |row| {
            checksum.add(&row);
            Ok(())
        })?;
        Ok(checksum)
    }
}

/// Of a table's rows, in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Checksum {
    pub rows: u64,
    sum: u128,
}

impl Checksum {
    pub(crate) fn add(&mut self, row: &Row) {
        let mut hash = Sha256::new();
        for value in &row.0 {
            let (kind, number, text) = match value {
                Value::Int(Some(number)) => (b'i', *number, ""),
                Value::Text(Some(text)) => (b't', text.len() as i64, text.as_str()),
                Value::Int(None) | Value::Text(None) => (b'n', 0, ""),
            };
            hash.update([kind]);
            hash.update(number.to_be_bytes());
            hash.update(text);
        }
        let digest = hash.finalize();
        self.sum = self.sum.wrapping_add(u128::from_be_bytes(std::array::from_fn(|at| digest[at])));
        self.rows += 1;
    }
}
