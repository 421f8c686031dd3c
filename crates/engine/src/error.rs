//! Errors as users see them: a stable code, the cause, and the next step.

use std::fmt;
use std::path::Path;

use driveby_attempt::Fault;
use driveby_checks::CheckError;
use driveby_core::{Disallowed, ReadError};
use driveby_forge::ForgeError;
use driveby_git::{GitError, NoDefaultBranch};
use driveby_store::StoreError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    Usage,
    NotARepository,
    NoDefaultBranch,
    BadConfig,
    /// The signing key is damaged, lost or open to others.
    BadKey,
    BadLocation,
    TooLarge,
    NotFound,
    /// The cited line is not on the default branch.
    FixItThere,
    WrongState,
    NeedsAPerson,
    /// The forge has no credential, turns it down, or denies it something.
    NoAccess,
    /// A server was given no token, or one that it does not know.
    Unauthenticated,
    /// The token's role or repositories do not allow it.
    Forbidden,
    RateLimited,
    /// The server or its database cannot be reached just now.
    Unavailable,
    Fault,
}

impl Code {
    /// Whether the request was sound and the answer is no.
    pub fn is_negative_answer(self) -> bool {
        matches!(self, Self::FixItThere | Self::WrongState | Self::NeedsAPerson)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: String,
}

impl Error {
    pub fn new(code: Code, message: impl fmt::Display, hint: impl Into<String>) -> Self {
        Self { code, message: message.to_string(), hint: hint.into() }
    }

    pub(crate) fn fault(cause: impl fmt::Display) -> Self {
        Self::new(Code::Fault, cause, "nothing is lost; run `driveby doctor`, then try again")
    }

    pub(crate) fn about(self, subject: &str) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    pub(crate) fn opening_store(file: &Path, cause: StoreError) -> Self {
        let message = format!("cannot open {}: {cause}", file.display());
        let hint = "check its permissions and the free space; if it is damaged, move it away";
        match cause {
            StoreError::TooNew { .. } | StoreError::Moved(_) => Self { message, ..cause.into() },
            _ => Self::new(Code::Fault, message, hint),
        }
    }

    pub(crate) fn io(verb: &str, path: &Path, cause: &std::io::Error) -> Self {
        Self::fault(format!("cannot {verb} {}: {cause}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        match error {
            GitError::NotARepository(_) => {
                Self::new(Code::NotARepository, error, "run it inside one, or pass -C DIR")
            }
            GitError::Unavailable(_) => Self::new(Code::Fault, error, "install git 2.32 or later"),
            _ => Self::fault(error),
        }
    }
}

impl From<NoDefaultBranch> for Error {
    fn from(why: NoDefaultBranch) -> Self {
        let hint = match why {
            NoDefaultBranch::NoBranches => {
                "make a first commit, or on a detached head run `git switch -c main`"
            }
            _ => "name it with `git config driveby.defaultBranch NAME`",
        };
        Self::new(Code::NoDefaultBranch, why, hint)
    }
}

impl From<ForgeError> for Error {
    fn from(error: ForgeError) -> Self {
        match error {
            ForgeError::Credential(_) => {
                let hint = "set DRIVEBY_FORGE_TOKEN, or `token_command` or `app` under \
                            `[forges.\"HOST\"]` in config.toml; for Linear, DRIVEBY_LINEAR_TOKEN \
                            or `[linear]`";
                Self::new(Code::NoAccess, error, hint)
            }
            ForgeError::Forbidden(_) | ForgeError::NotFound(_) => {
                Self::new(Code::NoAccess, error, "`driveby doctor` names what is missing")
            }
            ForgeError::Unavailable(_) | ForgeError::RateLimited { .. } => {
                Self::new(Code::Fault, error, "nothing is lost; the next run takes it up")
            }
            ForgeError::Confidential(_) => {
                let hint = "nothing of it is read or published until that changes; \
                            `driveby dismiss` drops a finding that waits for it";
                Self::new(Code::NoAccess, error, hint)
            }
            ForgeError::Misconfigured(_) => {
                let hint =
                    "check the forge's `url` in config.toml, and the proxy and SSL variables";
                Self::new(Code::BadConfig, error, hint)
            }
            ForgeError::Rejected(_) => Self::fault(error),
            ForgeError::Unrecognised(_) => {
                let hint = "`kind` and `url` under `[forges.\"HOST\"]` in config.toml name a forge";
                Self::new(Code::NoAccess, error, hint)
            }
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::TooNew { .. } => {
                Self::new(Code::Fault, error, "upgrade driveby; the store has not been touched")
            }
            StoreError::BadUrl(_) => {
                Self::new(Code::BadConfig, error, "write postgres://USER:PASSWORD@HOST/DATABASE")
            }
            StoreError::Unavailable(_) => {
                let hint = "check that PostgreSQL is up, and try again";
                Self::new(Code::Unavailable, error, hint)
            }
            StoreError::Unusable(_) => {
                let hint = "check the URL, with its `sslmode` and `sslrootcert`; see docs/store.md";
                Self::new(Code::BadConfig, error, hint)
            }
            StoreError::Moved(_) => {
                let hint = "set DRIVEBY_DATABASE_URL or `[store]` in config.toml to that database, \
                            or DRIVEBY_URL to its server";
                Self::new(Code::BadConfig, error, hint)
            }
            StoreError::NotEmpty(_) | StoreError::Led => {
                let hint = "nothing was written; use an empty database or an empty DRIVEBY_HOME";
                Self::new(Code::WrongState, error, hint)
            }
            StoreError::BadBackup(_) => {
                Self::new(Code::Usage, error, "nothing was written; try another copy of it")
            }
            _ => Self::fault(error),
        }
    }
}

impl From<CheckError> for Error {
    fn from(error: CheckError) -> Self {
        match error {
            CheckError::Config { .. } => {
                Self::new(Code::BadConfig, error, "mend that file on the default branch")
            }
            CheckError::Read(error) => error.into(),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Check(error) => error.into(),
            _ => Self::fault(fault),
        }
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        Self::fault(error)
    }
}

impl From<Disallowed> for Error {
    fn from(error: Disallowed) -> Self {
        let hint = format!("`driveby show {}` says what can happen next", error.id);
        Self::new(Code::WrongState, error, hint)
    }
}
