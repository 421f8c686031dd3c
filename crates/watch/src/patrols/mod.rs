//! What the scheduled patrols see. When they run, and what they remember, is the engine's matter.

mod branches;
mod defects;
mod dependencies;
mod flaky;
mod json;
mod links;
mod reports;
mod rota;
mod sarif;

use std::collections::HashMap;

use driveby_core::insight::Observation;
use driveby_core::{Digest, ReadError};

pub use branches::{BranchRules, idle_branches};
pub use defects::defect_observations;
pub use dependencies::{Inventory, OsvSource, Registries, Releases, advisories, freshness};
pub use flaky::{TestRun, flaky_tests};
pub use links::{Answer, Internet, LinkRules, Method, Strikes, Web, external_links};
pub use reports::{MAX_REPORT_BYTES, Report, read_reports};
pub use rota::Rota;
pub use sarif::{Linted, lint_results};

/// What a patrol saw, the most important first.
#[derive(Debug, Default)]
pub struct Seen {
    pub observations: Vec<Observation>,
    /// What it could not read. With any, something that is not listed may still hold.
    pub gaps: Vec<String>,
}

impl From<Vec<Observation>> for Seen {
    fn from(observations: Vec<Observation>) -> Self {
        Self { observations, gaps: Vec::new() }
    }
}

/// A patrol saw nothing at all.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PatrolError(pub String);

impl From<ReadError> for PatrolError {
    fn from(error: ReadError) -> Self {
        Self(error.to_string())
    }
}

/// Keys without line numbers. Things that read exactly alike are told apart by their order.
#[derive(Default)]
struct Keys(HashMap<Digest, usize>);

impl Keys {
    fn next(&mut self, parts: &[&str]) -> String {
        let digest = Digest::of_parts(parts.iter().map(|part| part.as_bytes()));
        let turn = self.0.entry(digest.clone()).or_default();
        *turn += 1;
        format!("{}-{turn}", digest.short())
    }
}

/// Someone else's words, fit for a sentence of ours.
fn quoted(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    crate::signals::wording::clipped(&driveby_spool::redact(&words.join(" ")), 300)
}
