//! `[retention]` in the operator's config.

use serde::{Deserialize, Deserializer};

use super::values::interval;
use crate::time::DAY;

/// In seconds. `None` keeps for ever.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Retention {
    #[serde(deserialize_with = "a_day_or_more")]
    pub gossip: Option<i64>,
    #[serde(deserialize_with = "a_day_or_more")]
    pub logs: Option<i64>,
}

impl Default for Retention {
    fn default() -> Self {
        Self { gossip: Some(90 * DAY), logs: Some(30 * DAY) }
    }
}

fn a_day_or_more<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    match interval(from) {
        Ok(age) if age.is_none_or(|age| age >= DAY) => Ok(age),
        _ => Err(serde::de::Error::custom("expected a day or more, such as \"90d\", or \"off\"")),
    }
}
