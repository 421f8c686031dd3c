//! `[drill]` in the operator's config.

use serde::Deserialize;

use super::values::interval;
use crate::time::DAY;

const A_WEEK: i64 = 7 * DAY;

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DrillTable {
    /// In seconds. `None` is off.
    #[serde(deserialize_with = "interval")]
    pub every: Option<i64>,
}

impl Default for DrillTable {
    fn default() -> Self {
        Self { every: Some(A_WEEK) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_weekly_unless_set_or_turned_off() {
        let every = |text| toml::from_str::<DrillTable>(text).ok().map(|table| table.every);
        for text in ["", "every = '7d'", "every = ' 1 Week'", "every = '168h'"] {
            assert_eq!(every(text), Some(Some(A_WEEK)), "{text}");
        }
        for text in ["every = 'Off'", "every = false"] {
            assert_eq!(every(text), Some(None), "{text}");
        }
        for text in ["every = 7", "every = '0s'", "every = '-1d'", "every = true"] {
            assert_eq!(every(text), None, "{text}");
        }
    }
}
