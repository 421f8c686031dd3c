//! A machine that has no sandbox.

/// Why there is no sandbox on this machine, and what a person can do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
pub struct Unavailable {
    pub problem: Problem,
    pub remedy: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("the sandbox needs Linux")]
    NotLinux,
    #[error("bubblewrap (bwrap) is not installed")]
    BubblewrapMissing,
    #[error("user namespaces are turned off")]
    UserNamespacesOff,
    #[error("AppArmor keeps bubblewrap from using user namespaces")]
    AppArmorRestriction,
    #[error("this container lacks the rights to create a sandbox")]
    ContainerWithoutRights,
    #[error("{0}")]
    InvalidSettings(String),
    #[error("{0}")]
    Other(String),
}
