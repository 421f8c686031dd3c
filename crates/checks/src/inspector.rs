//! What the built-in checks have in common.

use std::ops::Range;

use driveby_core::{Document, ReadError, RepoPath};

/// A built-in check, bound to the tree of one commit. It runs no code of the repository.
///
/// `text` is the decoded file (see [`Document`]) and may differ from the tree's by earlier fixes.
pub trait Inspector {
    /// Every defect in the tree, in path and line order.
    fn patrol(&self) -> Result<Patrol, CheckError>;

    /// A first look at one file, quick in a repository of any size because it skips the rules that
    /// read the whole tree or its history. It finds all that `inspect` finds, and maybe more.
    fn glance(&self, path: &RepoPath, text: &str) -> Result<Inspection, CheckError>;

    /// Reads the tree once for what `inspect` will need to know about these files.
    fn prepare(&self, paths: &[&RepoPath]) -> Result<(), CheckError>;

    /// One file under all the rules: what `patrol` says of it.
    fn inspect(&self, path: &RepoPath, text: &str) -> Result<Inspection, CheckError>;
}

#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("{path} is not valid: {problem}")]
    Config { path: RepoPath, problem: String },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Patrol {
    pub files_examined: usize,
    pub defects: Vec<Defect>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inspection {
    pub defects: Vec<Defect>,
    pub left: Vec<Left>,
}

/// One occurrence: one offending text on one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Defect {
    pub path: RepoPath,
    /// Counted from 1; a line ends at `\n`.
    pub line: u32,
    /// The misspelt word or the dead link target, as written.
    pub text: String,
    /// What is wrong, in a few words that name the text.
    pub claim: String,
    pub remedy: Remedy,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Put `with` in place of each of these ascending byte ranges of the decoded text.
    Replace { spans: Vec<Range<usize>>, with: String },
    /// No fix is evident, for this reason, so a person has to choose.
    Unclear(String),
}

/// Something that looks like a defect and is left alone on purpose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Left {
    pub line: u32,
    pub text: String,
    /// Reads on from the text: "is in a string literal".
    pub why: String,
}

impl Remedy {
    /// The fixed file, in the encoding that it had. `None` if there is no fix that it can carry.
    pub fn apply(&self, document: &Document<'_>) -> Option<Vec<u8>> {
        Self::apply_all([self], document)
    }

    /// Like [`Remedy::apply`], for several that were all found in `document` and do not overlap.
    pub fn apply_all<'a>(
        remedies: impl IntoIterator<Item = &'a Self>,
        document: &Document<'_>,
    ) -> Option<Vec<u8>> {
        let mut edits = Vec::new();
        for remedy in remedies {
            let Self::Replace { spans, with } = remedy else { return None };
            edits.extend(spans.iter().map(|span| (span, with)));
        }
        edits.sort_by_key(|(span, _)| span.start);
        let (mut fixed, mut kept_from) = (String::new(), 0);
        for (span, with) in edits {
            fixed.extend([document.text.get(kept_from..span.start)?, with]);
            kept_from = span.end;
        }
        fixed.push_str(document.text.get(kept_from..)?);
        document.encoding.encode(&fixed)
    }
}
