//! The names of what has been taken in, by which a repeat is known.

use std::collections::HashSet;

use driveby_core::Timestamp;

use crate::connection::Value;
use crate::{Store, StoreError, Transaction};

impl Store {
    pub fn was_delivered(&self, name: &str) -> Result<bool, StoreError> {
        Ok(self.number("SELECT count(*) FROM deliveries WHERE name = $1", &[name.into()])? > 0)
    }
}

impl Transaction<'_> {
    /// True only the first time that `name` is given.
    pub fn is_first_delivery(&self, name: &str) -> Result<bool, StoreError> {
        Ok(!self.first_deliveries([(name, None)])?.is_empty())
    }

    /// For a thing that says when it happened. Its mark can expire, and then it is too old.
    pub fn is_first_delivery_from(&self, name: &str, at: Timestamp) -> Result<bool, StoreError> {
        Ok(!self.first_deliveries([(name, Some(at))])?.is_empty())
    }

    /// Those of `names` that have never been given before, and are not too old to tell.
    pub fn first_deliveries<'a>(
        &self,
        names: impl IntoIterator<Item = (&'a str, Option<Timestamp>)>,
    ) -> Result<HashSet<String>, StoreError> {
        let horizon = self.too_old_before()?;
        let recent = names.into_iter().filter(|(_, at)| at.is_none_or(|at| at >= horizon));
        let rows = recent.map(|(name, at)| [name.into(), Value::Int(at.map(|at| at.0))]);
        let then = "ON CONFLICT DO NOTHING RETURNING name";
        let firsts = self.insert_rows("deliveries (name, at)", rows, then)?;
        firsts.iter().map(|row| row.text(0).map(Into::into)).collect()
    }
}
