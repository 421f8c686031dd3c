//! Time as a value. The caller reads the clock.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Seconds since the Unix epoch.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct Timestamp(pub i64);

impl Timestamp {
    pub fn an_hour_before(self) -> Self {
        Self(self.0 - 3600)
    }

    pub fn a_day_before(self) -> Self {
        Self(self.0 - 24 * 3600)
    }

    pub fn a_day_after(self) -> Self {
        Self(self.0.saturating_add(24 * 3600))
    }
}
