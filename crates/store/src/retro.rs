//! The transcripts that wait to be mined, and what mining has found.

use std::path::{Path, PathBuf};

use driveby_core::{Actor, FindingId, LineId, RepoId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::connection::{Row, Value};
use crate::sql::json;
use crate::{Store, StoreError, Transaction};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QueuedRetro {
    /// Changes when the transcript is queued again.
    ticket: i64,
    pub agent: Actor,
    pub transcript: PathBuf,
    /// Where the agent worked.
    pub dir: PathBuf,
    pub at: Timestamp,
}

/// What one transcript says of its session. Each subagent has a transcript of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionTally {
    pub session: String,
    pub agent: Actor,
    pub repo: Option<RepoId>,
    pub tokens: u64,
    pub tool_calls: u64,
    pub failures: u64,
    pub emissions: u64,
}

/// One kind of trouble in one session. Its words are redacted, and untrusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RetroItem {
    pub key: String,
    /// The same in every session that had this trouble.
    pub signature: String,
    pub line: LineId,
    pub agent: Actor,
    pub repo: Option<RepoId>,
    /// When it was first mined.
    pub at: Timestamp,
    pub transcript: String,
    pub line_in_transcript: u64,
    pub kind: String,
    pub summary: String,
    pub count: u32,
    pub seconds_lost: u64,
    /// Whether the agent's own edit ended it, after it had been mined.
    pub is_mended: bool,
    /// Where the command ran.
    pub dir: String,
    /// A shell command that still failed at the session's end, and the `PATH:LINE`s that it named.
    pub command: Option<String>,
    pub places: Vec<String>,
    pub finding: Option<FindingId>,
}

impl Store {
    /// Oldest first.
    pub fn queued_retros(&self, most: u32) -> Result<Vec<QueuedRetro>, StoreError> {
        let sql =
            "SELECT ticket, agent, transcript, dir, at FROM retro_queue ORDER BY ticket LIMIT $1";
        let read = |row: &Row| {
            Ok(QueuedRetro {
                ticket: row.int(0)?,
                agent: serde_json::from_str(row.text(1)?)?,
                transcript: row.text(2)?.into(),
                dir: row.text(3)?.into(),
                at: Timestamp(row.int(4)?),
            })
        };
        self.connection.query(sql, &[i64::from(most).into()])?.iter().map(read).collect()
    }

    pub fn session_tallies(&self) -> Result<Vec<SessionTally>, StoreError> {
        self.bodies("SELECT body FROM session_tallies", &[])
    }

    pub fn session_tally(&self, part: &str) -> Result<Option<SessionTally>, StoreError> {
        Ok(self.bodies("SELECT body FROM session_tallies WHERE part = $1", &[part.into()])?.pop())
    }

    pub fn retro_item(&self, key: &str) -> Result<Option<RetroItem>, StoreError> {
        Ok(self.bodies("SELECT body FROM retro_items WHERE name = $1", &[key.into()])?.pop())
    }

    pub fn retro_items_since(&self, since: Timestamp) -> Result<Vec<RetroItem>, StoreError> {
        let sql = "SELECT body FROM retro_items WHERE at > $1 ORDER BY at, name";
        self.bodies(sql, &[since.0.into()])
    }
}

impl Transaction<'_> {
    /// A transcript waits only once, however often it is queued.
    pub fn queue_retro(
        &self,
        agent: &Actor,
        transcript: &Path,
        dir: &Path,
        at: Timestamp,
    ) -> Result<(), StoreError> {
        let text = |path: &Path| Value::from(&*path.to_string_lossy());
        let ticket = self.next_id("retro_queue")?.into();
        let sql = "INSERT INTO retro_queue VALUES ($1, $2, $3, $4, $5) ON CONFLICT (transcript)
                   DO UPDATE SET ticket = $2, agent = $3, dir = $4, at = $5";
        self.execute(sql, &[text(transcript), ticket, json(agent)?, text(dir), at.0.into()])
    }

    /// Leaves it waiting if it has been queued again since it was read.
    pub fn unqueue_retro(&self, queued: &QueuedRetro) -> Result<(), StoreError> {
        self.execute("DELETE FROM retro_queue WHERE ticket = $1", &[queued.ticket.into()])
    }

    pub fn save_session_tally(&self, part: &str, tally: &SessionTally) -> Result<(), StoreError> {
        let sql = "INSERT INTO session_tallies VALUES ($1, $2)
                   ON CONFLICT (part) DO UPDATE SET body = $2";
        self.execute(sql, &[part.into(), json(tally)?])
    }

    pub fn save_retro_item(&self, item: &RetroItem) -> Result<(), StoreError> {
        let sql = "INSERT INTO retro_items VALUES ($1, $2, $3)
                   ON CONFLICT (name) DO UPDATE SET at = $2, body = $3";
        self.execute(sql, &[item.key.as_str().into(), item.at.0.into(), json(item)?])
    }
}
