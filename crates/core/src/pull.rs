//! What is remembered of a proposal that is a pull request.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CommitId, Digest, IssueKey, PullLink, Timestamp};

/// Every time in here is by our own clock, so a forge's clock may be as wrong as it likes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PullRecord {
    /// The branch that it is to be merged into.
    pub target: String,
    /// `OWNER/NAME` of the fork that holds its branch, if one does.
    pub fork: Option<String>,
    /// `None` until it is known to exist.
    pub link: Option<PullLink>,
    /// Whether the proposal's commits have been through signing.
    pub sealed: bool,
    /// The head that we last put on the forge, and when.
    pub pushed: Option<(CommitId, Timestamp)>,
    /// When it was opened, or a person last did anything to it.
    pub attended_at: Timestamp,
    /// Changes whenever a person does something to it.
    pub attention: Option<Digest>,
    /// Someone else has pushed to it, so it is never rewritten, closed or landed by us.
    pub taken_over: bool,
    pub revisions: u32,
    pub answered: BTreeSet<Occasion>,
    /// One of the fix-now proposals that go to a person all the same.
    pub spot_check: bool,
    /// Stored before the forge is asked to merge or enqueue this head.
    pub landing: Option<CommitId>,
    /// The circumstances in which the forge last refused to land it, and how often it did.
    pub refused: Option<(Digest, u32)>,
    /// Why it cannot be redone in place, and so is to be withdrawn.
    pub beyond_repair: Option<String>,
    /// Why we are about to close it. Stored first, so that it is not taken for a person's no.
    pub closing: Option<Closing>,
    /// What keeps it from landing.
    pub waits_for: Option<String>,
}

/// Something that happens to a pull request, and is acted on once.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Occasion {
    /// By the review's id.
    ChangeRequest(String),
    Red(CommitId),
    NoChecks(CommitId),
    /// Other checks have begun on this head, and ours were still missing.
    Statuses(CommitId),
    Enqueued(CommitId),
    /// Someone else took it out of the merge queue.
    TakenOut,
    /// The forge would not land this head, which was behind its target.
    Behind(CommitId),
    /// This issue was found to be a duplicate of one that it answers.
    Duplicate(IssueKey),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Closing {
    Ignored {
        why: String,
    },
    /// Its findings are all settled, or are to be fixed afresh.
    Withdrawn {
        why: String,
    },
}

impl PullRecord {
    pub fn new(target: String, spot_check: bool, now: Timestamp) -> Self {
        Self {
            target,
            fork: None,
            link: None,
            sealed: false,
            pushed: None,
            attended_at: now,
            attention: None,
            taken_over: false,
            revisions: 0,
            answered: BTreeSet::new(),
            spot_check,
            landing: None,
            refused: None,
            beyond_repair: None,
            closing: None,
            waits_for: None,
        }
    }

    pub fn has_had_a_change_request(&self) -> bool {
        self.answered.iter().any(|occasion| matches!(occasion, Occasion::ChangeRequest(_)))
    }

    pub fn pushed_head(&self) -> Option<&CommitId> {
        self.pushed.as_ref().map(|(head, _)| head)
    }
}

/// How a pull request came to be merged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Merge {
    /// When we first saw it merged.
    pub at: Timestamp,
    /// The merge or squash commit, or the last rebased one.
    pub commit: Option<CommitId>,
    /// At our request, with no person.
    pub unattended: bool,
    /// A person pushed to it, or had it revised.
    pub edited: bool,
    /// Reviews and comments that people wrote on it.
    pub remarks: u32,
}
