//! What is kept of an attempt while it is out with workers. The parts are the engine's own types.

use driveby_core::AttemptId;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sql::json;
use crate::{Store, StoreError, Transaction};

/// Each is read alone, since some are large.
#[derive(Clone, Copy, Debug)]
pub enum OrderPart {
    /// What a worker is asked to do.
    Order,
    /// What the coordinator needs to conclude it.
    Memo,
    Deliveries,
    /// How it ended. Until this is set, the order is open.
    Ending,
}

impl OrderPart {
    fn column(self) -> &'static str {
        match self {
            Self::Order => "body",
            Self::Memo => "memo",
            Self::Deliveries => "deliveries",
            Self::Ending => "ending",
        }
    }
}

impl Store {
    /// Each attempt that has an order, oldest first, and whether that is open.
    pub fn orders(&self) -> Result<Vec<(AttemptId, bool)>, StoreError> {
        let sql = "SELECT attempt, closed FROM orders ORDER BY attempt";
        let rows = self.connection.query(sql, &[])?;
        rows.iter().map(|row| Ok((AttemptId(row.int(0)?), row.int(1)? == 0))).collect()
    }

    pub fn is_order_open(&self, attempt: AttemptId) -> Result<bool, StoreError> {
        let sql = "SELECT count(*) FROM orders WHERE attempt = $1 AND closed = 0";
        Ok(self.number(sql, &[attempt.0.into()])? > 0)
    }

    pub fn order_part<T: DeserializeOwned>(
        &self,
        attempt: AttemptId,
        part: OrderPart,
    ) -> Result<Option<T>, StoreError> {
        let column = part.column();
        let sql =
            format!("SELECT {column} FROM orders WHERE attempt = $1 AND {column} IS NOT NULL");
        Ok(self.bodies(&sql, &[attempt.0.into()])?.pop())
    }
}

impl Transaction<'_> {
    pub fn open_order(&self, attempt: AttemptId, memo: &impl Serialize) -> Result<(), StoreError> {
        let sql = "INSERT INTO orders (attempt, closed, memo) VALUES ($1, 0, $2)";
        self.execute(sql, &[attempt.0.into(), json(memo)?])
    }

    /// Only an open order changes, so it gets one ending. Says whether it was open.
    pub fn set_order_part(
        &self,
        attempt: AttemptId,
        part: OrderPart,
        value: &impl Serialize,
    ) -> Result<bool, StoreError> {
        let (column, closed) = (part.column(), u8::from(matches!(part, OrderPart::Ending)));
        let sql = format!(
            "UPDATE orders SET {column} = $2, closed = {closed}
             WHERE attempt = $1 AND closed = 0 RETURNING attempt"
        );
        Ok(!self.connection.query(&sql, &[attempt.0.into(), json(value)?])?.is_empty())
    }

    pub fn remove_order(&self, attempt: AttemptId) -> Result<(), StoreError> {
        let sql = "DELETE FROM orders WHERE attempt = $1";
        self.execute(sql, &[attempt.0.into()])
    }
}
