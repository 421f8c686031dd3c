//! What `driveby retro` answers.

use std::path::Path;

use driveby_agent::retro::{Excerpt, Friction, FrictionKind, Unminable};
use driveby_core::{Actor, FindingId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RetroReport {
    pub transcripts: Vec<MinedTranscript>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MinedTranscript {
    pub transcript: String,
    pub agent: Actor,
    pub repo: Option<String>,
    pub tokens: u64,
    pub tool_calls: u64,
    pub failures: u64,
    pub emissions: u64,
    /// Those that are torn, huge or not JSON.
    pub unread_lines: u64,
    pub items: Vec<FrictionView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FrictionView {
    pub kind: FrictionKind,
    pub summary: String,
    pub count: u32,
    pub seconds_lost: u64,
    pub evidence: Vec<Excerpt>,
    /// False if it has been mined from this session before.
    pub new: bool,
    pub finding: Option<FindingId>,
}

impl FrictionView {
    pub(super) fn of(friction: Friction, new: bool, finding: Option<FindingId>) -> Self {
        let Friction { kind, summary, count, seconds_lost, evidence, .. } = friction;
        Self { kind, summary, count, seconds_lost, evidence, new, finding }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    pub transcript: String,
    pub why: String,
}

impl Skipped {
    pub(crate) fn new(file: &Path, why: &Unminable) -> Self {
        Self { transcript: file.display().to_string(), why: why.to_string() }
    }
}
