//! Coding agents as fixer and reviewer: Claude Code, Codex or any command.
//!
//! Each run happens in the sandbox, reaches its model only through a broker, and gets a pinned
//! prompt with the case as quoted data. Nothing that the target repository says to agents is loaded.

mod agent;
mod harness;
mod locate;
mod prompt;
mod screen;
mod session;
mod text;
mod transcript;
mod verdict;

pub use agent::{Agent, Backend, DefaultUpstream};
pub use locate::NotInstalled;
pub use prompt::{EarlierRound, FixBrief, ReviewItem, prompt_digest};
pub use screen::screen_claim;
pub use session::{Session, SessionEnd};
pub use verdict::{ItemVerdict, NoVerdict};
