//! `[timing]` in the operator's config.

use serde::Deserialize;

use super::values::Delay;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Timing {
    /// Between a standing engine's looks at a forge.
    pub poll: Delay,
    /// How long a file-first issue waits to be seen.
    pub glance: Delay,
    /// How long checks may take to start.
    pub checks_start: Delay,
    /// How long a pull request may go without anyone's attention.
    pub ignored: Delay,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            poll: Delay(60),
            glance: Delay(4 * 3600),
            checks_start: Delay(30 * 60),
            ignored: Delay(14 * 24 * 3600),
        }
    }
}
