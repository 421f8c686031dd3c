//! Insights: what was noticed, the one policy that decides who hears of it, and how that is scored.

mod context;
mod evidence;
mod learning;
mod observation;
mod opinion;
mod policy;
mod quality;
mod record;
mod scores;
mod signal;

pub use context::{
    Context, Developer, Focus, Invariant, Preferences, ProjectState, ReviewStyle, Tolerance, Topics,
};
pub use evidence::{Evidence, Grounds, NoEvidence};
pub use learning::Reaction;
pub use observation::{Concerns, Confidence, Observation, Severity, Urgency};
pub use opinion::{Opinion, Scrutiny, subject_of};
pub use policy::{Action, Conditions, Decision, THRESHOLD, Why, decide};
pub use quality::{Case, PARTIAL_CREDIT, Quality, overlap};
pub use record::{Insight, Notice, Outlet, Witness};
pub use scores::{Reader, Scores};
pub use signal::{InvalidSignal, Signal};
