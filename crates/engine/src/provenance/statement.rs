//! What is signed: an in-toto Statement v1. Old commits carry it, so a field is never renamed.

use driveby_core::{
    Builtin, Class, CommitId, Digest, FindingId, RepoPath, Source, Timestamp, Tokens, Verdict,
    Verified,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE: &str = "urn:driveby:fix:v1";
const PATCH: &str = "patch";
const MESSAGE: &str = "message";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    #[serde(rename = "_type")]
    statement_type: String,
    subject: Vec<Subject>,
    predicate_type: String,
    pub predicate: Predicate,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Subject {
    name: String,
    digest: DigestSet,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct DigestSet {
    sha256: Digest,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Predicate {
    /// The version that signed.
    pub driveby: String,
    /// The remote's address, unless it is on the signer's machine.
    pub repo: Option<String>,
    pub base: CommitId,
    /// Of the statement on the commit before. With none, the commit's parent is `base`.
    pub previous: Option<Digest>,
    /// Of the changed lines without their places. It only serves to tell a rebase from an edit.
    pub lines: Digest,
    pub policy: Digest,
    pub nomination: Nomination,
    /// A regression test's commit has none: the next commit holds the evidence for both.
    pub fix: Option<Evidence>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Nomination {
    pub id: FindingId,
    pub source: Source,
    /// A name, without host or session.
    pub by: String,
    pub at: Timestamp,
    /// Of the nominator's words, which are not published.
    pub claim: Digest,
    /// Where the defect is in `base`.
    pub path: RepoPath,
    pub line: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub check: PublishedCheck,
    pub before: [RunRecord; 2],
    pub after: [RunRecord; 2],
    pub verify: Verified,
    pub gate: GateRecord,
    pub fixer: Worker,
    pub review: ReviewRecord,
    /// The token of the worker on whose word the runs of commands, the fixer and the review rest.
    /// With none, the signer saw them itself. The gate's verdict is always the signer's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reported_by: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum PublishedCheck {
    /// `text` is the misspelt word or the dead link.
    BuiltIn {
        name: Builtin,
        text: String,
    },
    Named {
        name: String,
    },
    /// It is not `exact` where a credential or a local path had to be taken out.
    FreeForm {
        command: String,
        exact: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunRecord {
    pub exit: i32,
    pub output: Digest,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GateRecord {
    pub verdict: Verdict,
    pub class: Class,
    /// The rules that objected.
    pub rules: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Worker {
    /// An agent's harness, or else `built-in` or `fix-command`.
    pub harness: String,
    pub version: Option<String>,
    /// The model that answered.
    pub model: Option<String>,
    pub prompt: Option<Digest>,
    pub tokens: Tokens,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub enum ReviewRecord {
    Unreviewed,
    Go(Worker),
}

impl Statement {
    pub(super) fn new(patch: Digest, message: Digest, predicate: Predicate) -> Self {
        let subject = [(PATCH, patch), (MESSAGE, message)]
            .map(|(name, sha256)| Subject { name: name.into(), digest: DigestSet { sha256 } });
        Self {
            statement_type: STATEMENT_TYPE.into(),
            subject: subject.into(),
            predicate_type: PREDICATE_TYPE.into(),
            predicate,
        }
    }

    /// `None` for anything but a statement of our own type.
    pub(super) fn parse(payload: &[u8]) -> Option<Self> {
        let parsed = serde_json::from_slice::<Self>(payload).ok();
        parsed
            .filter(|it| it.statement_type == STATEMENT_TYPE && it.predicate_type == PREDICATE_TYPE)
    }

    pub(super) fn covers_patch(&self, digest: &Digest) -> bool {
        self.covers(PATCH, digest)
    }

    pub(super) fn covers_message(&self, text: &str) -> bool {
        self.covers(MESSAGE, &Digest::of(text.as_bytes()))
    }

    fn covers(&self, name: &str, digest: &Digest) -> bool {
        self.subject.iter().any(|subject| subject.name == name && subject.digest.sha256 == *digest)
    }
}

impl std::fmt::Display for PublishedCheck {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::BuiltIn { name, .. } => write!(f, "{} (built-in)", name.name()),
            Self::Named { name } => write!(f, "{name} (named)"),
            Self::FreeForm { command, .. } => write!(f, "(free-form) {command}"),
        }
    }
}

impl std::fmt::Display for Worker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.model {
            Some(model) => write!(f, "{model} through {}", self.harness),
            None => f.write_str(&self.harness),
        }
    }
}

impl std::fmt::Display for ReviewRecord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unreviewed => f.write_str("unreviewed"),
            Self::Go(reviewer) => write!(f, "GO from {reviewer}"),
        }
    }
}
