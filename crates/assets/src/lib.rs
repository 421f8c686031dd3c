//! Auditing and verifying skills, hooks and scripts.

mod asset;
pub mod audit;
mod formats;
pub mod verify;
mod worktree;

pub use asset::{Asset, AssetKind};
pub use formats::{Harness, Hook, HookConfig, Malformed, Skill};
pub use worktree::{Unreadable, Worktree};
