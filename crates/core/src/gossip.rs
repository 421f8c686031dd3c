//! One-line complaints, and what becomes of those that share a cause.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Actor, AgentRun, ClusterId, CommitId, FindingId, LineId, RepoId, Timestamp};

/// Where a line came from. Each is clustered apart, so that one can be the other's baseline.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Channel {
    Gossip,
    /// Mined from a transcript.
    Retro,
}

impl Channel {
    pub const ALL: [Self; 2] = [Self::Gossip, Self::Retro];

    pub fn name(self) -> &'static str {
        match self {
            Self::Gossip => "gossip",
            Self::Retro => "retro",
        }
    }
}

/// One complaint. Its text is redacted, and untrusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Line {
    pub channel: Channel,
    pub text: String,
    pub agent: Actor,
    pub at: Timestamp,
    pub repo: Option<RepoId>,
    /// What the agent had checked out.
    pub commit: Option<CommitId>,
}

/// Who ruled on a line. A person's ruling outranks the distiller's.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Judge {
    Distiller,
    Person,
}

/// What is known of a cluster beyond its lines. Most clusters never get one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Cluster {
    pub id: ClusterId,
    pub channel: Channel,
    pub muted: bool,
    /// The operator's words, which agents are told.
    pub workaround: Option<String>,
    pub promotion: Option<Promotion>,
    /// Oldest first. All but the last have been reopened.
    pub resolutions: Vec<Resolution>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Promotion {
    pub at: Timestamp,
    /// Of the earliest line in the evidence.
    pub first_heard: Timestamp,
    pub draft: Draft,
    /// `None` while no repository is known that could own it.
    pub finding: Option<FindingId>,
}

/// The issue that a cluster has become.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Draft {
    pub title: String,
    pub symptom: String,
    pub next_step: String,
    pub owner: Option<RepoId>,
    pub evidence: Vec<LineId>,
    /// `None` if no model wrote it. It is then made of an agent's own words.
    pub run: Option<AgentRun>,
}

/// Why a draft waits for a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Unvetted {
    NoDistiller,
    UnclearOwner,
    PublicTracker,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Resolution {
    pub at: Timestamp,
    pub finding: FindingId,
    pub by: Remedy,
    pub regression: Option<Regression>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Remedy {
    /// A checkout has the fix if it has one of `commits`.
    Landed { repo: RepoId, commits: Vec<CommitId> },
    /// Someone else's fix, or the issue closed as done. `head` is the default branch's at that time.
    Closed { repo: RepoId, head: CommitId },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Regression {
    pub at: Timestamp,
    /// `None` if the fix was reverted.
    pub line: Option<LineId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ClusterState {
    /// Said by too few agents.
    Grumble,
    /// Said by enough, but not found to have one cause.
    Recurring,
    Held,
    Promoted,
    /// A person said no to its finding.
    Declined,
    Resolved,
    Regressed,
    Muted,
}

impl fmt::Display for ClusterState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Cluster {
    pub fn new(id: ClusterId, channel: Channel) -> Self {
        Self { id, channel, muted: false, workaround: None, promotion: None, resolutions: vec![] }
    }

    pub fn finding(&self) -> Option<FindingId> {
        self.promotion.as_ref()?.finding
    }

    /// The resolution that stands.
    pub fn resolution(&self) -> Option<&Resolution> {
        self.resolutions.last().filter(|it| it.regression.is_none())
    }

    /// Until a person gives it a new finding.
    pub fn has_regressed(&self) -> bool {
        let last = self.resolutions.last();
        last.is_some_and(|it| it.regression.is_some() && Some(it.finding) == self.finding())
    }

    /// Whether it is promoted, and has no finding that could still mend it.
    pub fn lacks_a_finding(&self) -> bool {
        !self.muted
            && self.promotion.is_some()
            && (self.finding().is_none() || self.has_regressed())
    }

    /// Whether the distiller has nothing more to decide about it.
    pub fn is_settled(&self) -> bool {
        self.muted || self.promotion.is_some()
    }

    /// What either has been given stays. Of two promotions, this one's stands.
    pub fn absorb(&mut self, other: Self) {
        self.workaround = self.workaround.take().or(other.workaround);
        if self.promotion.is_none() {
            (self.promotion, self.resolutions) = (other.promotion, other.resolutions);
        }
    }
}
