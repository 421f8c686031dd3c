//! The ways in which a forge says no. No message holds a credential.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ForgeError {
    /// No answer, a 5xx, or one that cannot be read. A write may have been made all the same.
    #[error("the forge is unavailable: {0}")]
    Unavailable(String),
    /// Until then, no process on this machine sends this forge anything.
    #[error("the forge's rate limit is reached, and lifts in {seconds} s")]
    RateLimited { seconds: u64 },
    /// There is no credential, or the forge turns it down even when it is fetched afresh.
    #[error("{0}")]
    Credential(String),
    #[error("the forge denies permission: {0}")]
    Forbidden(String),
    #[error("the forge has no {0}")]
    NotFound(String),
    /// The request was understood, and nothing was changed.
    #[error("the forge refused: {0}")]
    Rejected(String),
    /// It exists, but is kept from some who can read the repository's pull requests.
    #[error("issue {0} is confidential, and the project is not private")]
    Confidential(driveby_core::IssueKey),
    /// This machine's proxy or certificate settings cannot be used. Nothing was sent.
    #[error("{0}")]
    Misconfigured(#[from] driveby_sandbox::ClientError),
    /// A remote could not be placed on any forge.
    #[error("{0}")]
    Unrecognised(String),
}
