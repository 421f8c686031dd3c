//! Issues and their comments. Times are by the tracker's clock; text has `\n` line ends.

use driveby_core::{IssueKey, IssueLink, Login, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{ForgeError, Result};

pub trait Account: Send + Sync {
    /// The author of all that we write.
    fn me(&self) -> Result<Login>;

    /// An account that does not exist is no writer.
    fn is_writer(&self, login: &Login) -> Result<bool>;
}

pub trait Tracker: Account {
    /// Oldest first, each once, and no pull requests.
    fn issues(&self, filter: &IssueFilter) -> Result<Vec<Issue>>;

    /// `None` if it was deleted or moved elsewhere. A repository that is out of reach is an error,
    /// and so is an issue that is confidential.
    fn issue(&self, key: &IssueKey) -> Result<Option<Issue>>;

    /// Whether it is kept from some who can read the repository's pull requests. Such an issue is
    /// neither listed nor read. A tracker that has no such issues sends no request.
    fn is_confidential(&self, _key: &IssueKey) -> Result<bool> {
        Ok(false)
    }

    fn history(&self, key: &IssueKey) -> Result<IssueHistory>;

    /// Creates the labels that do not exist in any letter case.
    fn create_issue(&self, post: &Post, labels: &[&str]) -> Result<Issue>;

    fn edit_issue(&self, key: &IssueKey, post: &Post) -> Result<()>;

    fn close_issue(&self, key: &IssueKey, resolution: Resolution) -> Result<()>;

    /// Does nothing if it exists in any letter case.
    fn ensure_label(&self, name: &str) -> Result<()>;

    fn has_label(&self, name: &str) -> Result<bool>;

    /// Oldest first, without the tracker's own notes.
    fn comments(&self, key: &IssueKey) -> Result<Vec<Comment>>;

    fn comment(&self, key: &IssueKey, body: &str) -> Result<Comment>;

    fn edit_comment(&self, key: &IssueKey, id: &CommentId, body: &str) -> Result<()>;

    /// The first 8 screenshots in the issue and then in these of its comments, each a PNG, JPEG, GIF
    /// or WebP of at most 5 MiB. Only the tracker's own uploads are fetched. One that is missing,
    /// larger or of another kind is left out; an outage is an error.
    fn images(&self, issue: &Issue, comments: &[Comment]) -> Result<Vec<Vec<u8>>>;
}

/// All that is set must hold.
#[derive(Clone, Debug, Default)]
pub struct IssueFilter {
    /// In any letter case.
    pub label: Option<String>,
    pub author: Option<Login>,
    pub open_only: bool,
    /// Inclusive. A value that changes from one call to the next defeats conditional requests.
    pub updated_since: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Post {
    pub title: String,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    pub link: IssueLink,
    pub title: String,
    pub body: String,
    /// `None` for an account that was deleted.
    pub author: Option<Login>,
    pub labels: Vec<String>,
    pub state: IssueState,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Issue {
    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| is_same_label(label, name))
    }
}

impl IssueFilter {
    /// Trackers ignore a filter that they do not understand, so every adapter applies it again.
    pub fn admits(&self, issue: &Issue) -> bool {
        self.label.as_ref().is_none_or(|label| issue.has_label(label))
            && (self.author.is_none() || self.author == issue.author)
            && (!self.open_only || issue.state == IssueState::Open)
            && self.updated_since.is_none_or(|since| issue.updated_at >= since)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IssueState {
    Open,
    /// With `None` where the tracker keeps no reason, or gives one that is unknown here.
    Closed(Option<Resolution>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    Done,
    NotPlanned,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IssueHistory {
    /// Each time that a label was put on, by whom and when, oldest first.
    pub labelled: Vec<(String, Option<Login>, Timestamp)>,
    /// The last change to the title or the body, or a time that is certainly no earlier. The
    /// editor is `None` where the tracker does not say.
    pub edited: Option<(Option<Login>, Timestamp)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CommentId(pub String);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub id: CommentId,
    pub author: Option<Login>,
    pub body: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

pub(crate) fn is_same_label(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

/// For a tracker that numbers its issues.
pub(crate) fn number(key: &IssueKey) -> Result<u64> {
    key.0.parse().map_err(|_| ForgeError::NotFound(format!("issue {key}")))
}
