//! Why a misspelling is left alone.

use driveby_core::RepoPath;

/// Each message reads on from the word.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Excuse {
    #[error("is in a vendored file")]
    Vendored,
    #[error("is in a generated file")]
    Generated,
    #[error("is in a test fixture")]
    Fixture,
    #[error("is in a licence")]
    Licence,
    #[error("is in a translation")]
    Translation,
    #[error("is in a list of people")]
    People,
    #[error("is in a file with so many misspellings that it must be data")]
    Data,
    #[error("is in a kind of file whose prose cannot be told from its code")]
    UnknownType,
    #[error("is in a file that does not parse (near line {0})")]
    Syntax(u32),
    #[error("is in code")]
    Code,
    #[error("is in a string literal")]
    Literal,
    #[error("is in a code block, front matter or other text that a tool reads")]
    Behaviour,
    #[error("is in inline code, a link, markup, help text or a licence header, not in plain prose")]
    Markup,
    #[error("is part of a longer name")]
    PartOfName,
    #[error("is allowed by {0}")]
    Configured(RepoPath),
    #[error("is on a line that tells spelling checkers to ignore it")]
    IgnoredInline,
    #[error("has no known correction")]
    NoCorrection,
    #[error("could mean {0}")]
    Ambiguous(String),
    #[error("might change its meaning if it became \"{0}\"")]
    Meaning(String),
    #[error("may be an abbreviation or acronym")]
    Abbreviation,
    #[error("may be a technical term or an accepted variant")]
    Term,
    #[error("looks like a name")]
    Name,
    #[error("is quoted, or misspelt on purpose")]
    Deliberate,
    #[error("may be a piece of a word")]
    Fragment,
    #[error("is in text that is not English")]
    Foreign,
    #[error("is an identifier in {0}")]
    Identifier(RepoPath),
    #[error("is in a heading that a link points to")]
    LinkedHeading,
    #[error("is in a title that would outgrow its underline")]
    Underline,
}
