//! Confinement for untrusted code.
//!
//! A program calls [`run_helper_if_asked`] first in `main`. Then, for each attempt:
//!
//! 1. [`Workspace::create`], and fill [`Workspace::checkout`].
//! 2. [`DependencyCache::restore`], then [`Workspace::mark`].
//! 3. [`Sandbox::run`], as often as needed.
//! 4. [`Workspace::changes_since`] and [`Workspace::read`], to take the result.
//!
//! An agent runs by [`Sandbox::run_with_broker`], which gives it a model but not the key to one.
//!
//! To fill the cache: mark, run the repository's `setup`, then [`DependencyCache::save`].

mod broker;
mod cache;
mod changes;
mod credential_command;
mod files;
mod halt;
mod job;
#[cfg(target_os = "linux")]
mod linux;
mod outbound;
mod owner;
mod sandbox;
mod unavailable;
#[cfg(not(target_os = "linux"))]
mod unsupported;
mod workspace;

#[cfg(target_os = "linux")]
use linux as platform;
#[cfg(not(target_os = "linux"))]
use unsupported as platform;

pub use broker::{Account, Allowance, Broker, Credential, Protocol, Stop, Upstream};
pub use cache::{CachePin, CacheTurn, DependencyCache};
pub use changes::{Change, Mark};
pub use credential_command::run_credential_command;
pub use halt::Halt;
pub use job::{
    AgentFinished, BROKER_URL, End, Extras, Fault, Finished, INSIDE_CHECKOUT, INSIDE_HOME, Job,
    Limit, Limits, Refusal, RefusedHost, Settings,
};
pub use outbound::{ClientError, NoVisit, PublicWeb, http_client};
pub use sandbox::{Sandbox, run_helper_if_asked};
pub use unavailable::{Problem, Unavailable};
pub use workspace::{Workspace, remove_leftovers};
