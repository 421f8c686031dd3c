//! Readers of the files that assets are made of. They judge nothing and run nothing.

mod events;
mod harness;
mod hooks;
mod invocation;
pub(crate) mod node;
pub(crate) mod shell;
mod skill;

pub use harness::Harness;
pub(crate) use harness::plugin_root;
pub use hooks::{Hook, HookConfig};
pub(crate) use invocation::{Anchor, Invocation};
pub use node::Malformed;
pub use skill::Skill;
