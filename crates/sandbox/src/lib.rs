//! Confinement for untrusted code.

mod cache;
mod changes;
mod files;
mod job;
mod owner;
mod workspace;

pub use cache::DependencyCache;
pub use changes::{Change, Mark};
pub use job::{
    End, Fault, Finished, Job, Limit, Limits, Problem, Refusal, RefusedHost, Settings, Unavailable,
};
pub use workspace::{Workspace, remove_leftovers};
