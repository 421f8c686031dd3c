//! What is remembered of issues: those that people write for us, and those that we file.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Actor, Class, Digest, FilingId, FindingId, IncomingId, IssueLink, RepoId, Timestamp};

/// An issue that someone has put before us.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct IncomingIssue {
    pub id: IncomingId,
    pub repo: RepoId,
    pub link: IssueLink,
    /// Of the title and body that `reading` is about.
    pub text: Digest,
    pub reading: Reading,
    /// False once it is no longer put before us, and its status comment has had its last edit.
    pub watched: bool,
    pub comment: StatusComment,
    #[serde(default)]
    pub heard: Heard,
    /// Set once the pool follows it. It is then never read as a nomination.
    pub pooled: Option<Pooled>,
}

/// What has been made of an issue's comments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Heard {
    pub look: Option<Look>,
    /// The ids of those that are dealt with for good.
    pub answered: BTreeSet<String>,
    /// What became of the latest rulings, as the status comment says it.
    pub answers: Vec<String>,
}

/// The last reading of an issue's comments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Look {
    /// Of the issue as it was listed, with its time.
    pub state: Digest,
    /// When it was first seen so, by our own clock.
    pub since: Timestamp,
    /// Whether any later comment is sure to change `state`.
    pub is_final: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Pooled {
    /// The label that let it in, if it needed one.
    pub label: Option<String>,
    /// How often new words have had it triaged again.
    pub retold: u32,
}

impl Pooled {
    const MOST_RETELLINGS: u32 = 5;

    pub fn may_be_retold(&self) -> bool {
        self.retold < Self::MOST_RETELLINGS
    }
}

impl Reading {
    pub fn finding(&self) -> Option<FindingId> {
        match self {
            Self::Taken { finding } => Some(*finding),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Reading {
    Unread,
    /// No writer stands behind it. `as_of` is its `updated_at` then, by the tracker's clock.
    Unvouched {
        doubt: Doubt,
        as_of: Timestamp,
    },
    /// It gives no check or no location.
    Unusable {
        why: String,
    },
    Taken {
        finding: FindingId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    NoWriter,
    EditedSinceLabelled,
}

/// The one comment of ours on an issue, which is edited in place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StatusComment {
    /// The tracker's id for it, once it is known to exist.
    pub id: Option<String>,
    /// Of the words that need no writing again.
    pub said: Option<Digest>,
    pub offer: Option<Offer>,
}

/// A hold that the status comment shows, and that a writer may release from there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Offer {
    /// Of the words that show it.
    pub shown: Digest,
    /// The rulings that were there already when it was first shown.
    pub earlier: BTreeSet<String>,
}

impl StatusComment {
    /// Whether the author of this comment could have read these words.
    pub fn offered(&self, shown: &Digest, comment: &str) -> bool {
        self.offer.as_ref().is_some_and(|it| it.shown == *shown && !it.earlier.contains(comment))
    }
}

/// An issue of ours. It is stored before it is filed, and gains no member.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Filing {
    pub id: FilingId,
    pub repo: RepoId,
    /// What its marker is made from. No filing of another store has it.
    pub key: Digest,
    pub topic: Topic,
    pub members: Vec<FindingId>,
    /// `None` until it is known to exist.
    pub filed: Option<Filed>,
    /// Why it cannot be filed for now.
    pub obstacle: Option<String>,
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    /// Fixes that wait for a glance.
    Fixes(Class),
    Opinion,
    /// A promoted cluster.
    Gossip,
}

/// Its times are by our own clock.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Filed {
    pub link: IssueLink,
    pub at: Timestamp,
    /// When the wait for a glance ends.
    pub due: Timestamp,
    /// A forge drops the labels of an account that may not push, which is not a person's no.
    pub labelled: bool,
    /// Of the body that we last wrote.
    pub shown: Digest,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Stage {
    Waiting,
    /// Its members are cleared as soon as the issue is seen to be open still.
    Released {
        by: Actor,
    },
    Cleared,
    /// It is never read or written again.
    Finished,
}

impl Filing {
    pub fn holds_back_its_members(&self) -> bool {
        self.topic != Topic::Opinion
            && matches!(self.stage, Stage::Waiting | Stage::Released { .. })
    }
}
