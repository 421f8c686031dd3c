//! Forges and trackers, each behind one trait.
//!
//! A list is always whole or an error, never a first page. A write is sent once: whoever gets
//! [`ForgeError::Unavailable`] must look for its effect before trying again.

mod access;
mod detect;
mod error;
mod forge;
mod gitea;
mod github;
mod gitlab;
mod http;
mod images;
mod linear;
mod marker;
mod obstacle;
pub mod quote;
mod state_dir;
mod tracker;
mod webhook;

pub use access::{Access, Clients, Credential, Secret};
pub use detect::recognise;
pub use error::ForgeError;
pub use forge::{
    BranchRules, CheckResult, CheckState, CommitStatus, Forge, GitAccess, Head, Landing, LineNote,
    NewPull, OpenPull, Pull, PullState, RepoInfo, Review, ReviewVerdict, UnsignedCommit,
};
pub use github::{InstalledRepo, installed_repos};
pub use linear::{LinearScope, linear_tracker};
pub use marker::Marker;
pub use obstacle::Obstacle;
pub use tracker::{
    Account, Comment, CommentId, Issue, IssueFilter, IssueHistory, IssueState, Post, Resolution,
    Tracker,
};
pub use webhook::{WebhookError, post_to_webhook};

pub type Result<T, E = ForgeError> = std::result::Result<T, E>;
