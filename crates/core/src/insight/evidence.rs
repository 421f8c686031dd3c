//! What an insight rests on.

use std::fmt;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CommitId, RepoPath};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Evidence {
    Line {
        path: RepoPath,
        /// From 1.
        line: u32,
        /// The line as it reads, trimmed.
        #[serde(default)]
        text: String,
        /// Where that is not the default one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        branch: Option<String>,
    },
    Commit {
        commit: CommitId,
        #[serde(default)]
        subject: String,
    },
    Ci {
        url: String,
    },
    Log {
        excerpt: String,
    },
    Diff {
        path: RepoPath,
        diff: String,
    },
}

impl Evidence {
    /// A line on the default branch.
    pub fn line(path: RepoPath, line: u32, text: &str) -> Self {
        Self::Line { path, line, text: text.trim().into(), branch: None }
    }

    pub fn commit(commit: CommitId, subject: &str) -> Self {
        Self::Commit { commit, subject: subject.into() }
    }

    pub fn path(&self) -> Option<&RepoPath> {
        match self {
            Self::Line { path, .. } | Self::Diff { path, .. } => Some(path),
            Self::Commit { .. } | Self::Ci { .. } | Self::Log { .. } => None,
        }
    }

    pub fn commit_id(&self) -> Option<&CommitId> {
        self.commit_and_subject().map(|(commit, _)| commit)
    }

    pub fn commit_and_subject(&self) -> Option<(&CommitId, &str)> {
        match self {
            Self::Commit { commit, subject } => Some((commit, subject)),
            _ => None,
        }
    }

    fn is_blank(&self) -> bool {
        match self {
            Self::Line { line, .. } => *line == 0,
            Self::Commit { .. } => false,
            Self::Ci { url } => !url.starts_with("https://") && !url.starts_with("http://"),
            Self::Log { excerpt: text } | Self::Diff { diff: text, .. } => text.trim().is_empty(),
        }
    }

    fn text_mut(&mut self) -> &mut String {
        match self {
            Self::Line { text, .. }
            | Self::Commit { subject: text, .. }
            | Self::Ci { url: text }
            | Self::Log { excerpt: text }
            | Self::Diff { diff: text, .. } => text,
        }
    }
}

/// How it is cited: `PATH:LINE`, a short commit id, a URL, a log's first line, or a diff's path.
impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line { path, line, .. } => write!(f, "{path}:{line}"),
            Self::Commit { commit, .. } => f.write_str(commit.short()),
            Self::Ci { url } => f.write_str(url),
            Self::Log { excerpt } => f.write_str(excerpt.trim().lines().next().unwrap_or_default()),
            Self::Diff { path, .. } => write!(f, "{path}"),
        }
    }
}

/// At least one piece of evidence, none of it blank.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<Evidence>")]
pub struct Grounds(Vec<Evidence>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("it has no evidence: a path and line, a commit, a CI link, a log excerpt or a diff")]
pub struct NoEvidence;

impl Grounds {
    const MOST: usize = 20;

    /// Blank pieces are left out, and so is all after the first twenty.
    pub fn new(evidence: impl IntoIterator<Item = Evidence>) -> Result<Self, NoEvidence> {
        let pieces = evidence.into_iter().filter(|piece| !piece.is_blank());
        let pieces: Vec<_> = pieces.take(Self::MOST).collect();
        if pieces.is_empty() { Err(NoEvidence) } else { Ok(Self(pieces)) }
    }

    /// With `rewrite` applied to all free text.
    pub fn rewritten(mut self, rewrite: impl Fn(&str) -> String) -> Result<Self, NoEvidence> {
        for text in self.0.iter_mut().map(Evidence::text_mut) {
            *text = rewrite(text);
        }
        Self::new(self.0)
    }
}

impl TryFrom<Vec<Evidence>> for Grounds {
    type Error = NoEvidence;

    fn try_from(evidence: Vec<Evidence>) -> Result<Self, NoEvidence> {
        Self::new(evidence)
    }
}

impl Deref for Grounds {
    type Target = [Evidence];

    fn deref(&self) -> &[Evidence] {
        &self.0
    }
}
