//! Coding agents in each of their roles: Claude Code, Codex or any command.
//!
//! Each run happens in the sandbox, reaches its model only through a broker, and gets a pinned
//! prompt with the case as quoted data. Nothing that the target repository says to agents is loaded.

mod agent;
mod answer;
mod backend;
mod concern;
mod diagnosis;
mod distillation;
mod harness;
mod improve;
mod locate;
mod prompt;
pub mod retro;
mod scepticism;
mod screen;
mod session;
mod skill_trial;
mod story_prompt;
mod text;
mod transcript;
mod triage;
mod verdict;

pub use agent::Agent;
pub use backend::{Backend, DefaultUpstream};
pub use concern::{concern_in, concerns_in};
pub use diagnosis::{Cited, Diagnosis};
pub use distillation::{Complaint, DistillerBrief, Group};
pub use improve::{
    Citation, Confidence, Critique, CritiqueBrief, DraftBrief, EditBrief, Frozen, Import,
    ImportMode, Rationale, Research, ScopeRisk,
};
pub use locate::NotInstalled;
pub use prompt::{EarlierRound, FixBrief, ReviewItem, prompt_digest};
pub use scepticism::ScepticBrief;
pub use screen::{screen_claim, screen_story};
pub use session::{Session, SessionEnd};
pub use skill_trial::{SkillTrial, TrialEnd, TrialSkill, Tried};
pub use story_prompt::{EarlierCheck, InvestigationBrief, Screenshots};
pub use triage::Sorted;
pub use verdict::{ItemVerdict, NoVerdict};
