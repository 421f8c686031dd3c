//! The audit log's entries.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Actor, Timestamp};

/// One line of the audit log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    pub at: Timestamp,
    pub by: Actor,
    pub kind: EventKind,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EventKind {
    Noticed,
    Seconded,
    Admitted,
    Filed,
    Cleared,
    Deferred,
    Started,
    Triaged,
    Investigated,
    Retold,
    Shelved,
    Reproduced,
    Proved,
    Failed,
    Requeued,
    Linked,
    Unlinked,
    Bounced,
    Held,
    Refused,
    Proposed,
    Landed,
    Reverted,
    Declined,
    Obsoleted,
    Released,
    Retried,
    Settled,
    Followed,
    Revised,
    Connected,
    Finished,
    Paused,
    Resumed,
    Promoted,
    Assigned,
    Merged,
    Split,
    Muted,
    Unmuted,
    Issued,
    Revoked,
    Disconnected,
    Expired,
    Noted,
    Resolved,
    Reopened,
}

impl std::fmt::Display for EventKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
