//! How the store fails.

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the store failed: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the store failed: {}", with_cause(.0))]
    Postgres(postgres::Error),
    #[error("the database URL is not valid: {0}")]
    BadUrl(String),
    /// Waiting may mend it.
    #[error("the database cannot be reached: {0}")]
    Unavailable(String),
    /// Waiting will not mend it: a password, a certificate or the database itself is wrong.
    #[error("the database cannot be used: {0}")]
    Unusable(String),
    #[error("the store holds a record that cannot be read: {0}")]
    Unreadable(String),
    #[error("{0} was changed by another process")]
    Conflict(String),
    #[error("the store has format {found}, and this release reads up to {known}")]
    TooNew { found: i64, known: i64 },
    #[error("the store has been moved to {0}")]
    Moved(String),
    #[error("the target already holds data, in `{0}`")]
    NotEmpty(String),
    #[error("a server is at work on the target")]
    Led,
    #[error("the copy of `{0}` differs from the original")]
    BadCopy(String),
    #[error("this is no whole back-up: {0}")]
    BadBackup(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// The client's own message names only the kind of error.
pub(crate) fn with_cause(error: &postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        // Its details may quote a row.
        (Some(refusal), _) => refusal.message().into(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}
