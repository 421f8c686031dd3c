//! Which files a fix may touch, and what a repository adds to the gate's rules.

use std::sync::Arc;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Patch, RepoPath};

/// Patterns from the repository's root. `*` stays within a directory, `**` crosses them, and a
/// pattern that matches a directory covers all that is below it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Globs {
    patterns: Vec<String>,
    exact_case: Arc<GlobSet>,
    any_case: Arc<GlobSet>,
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct InvalidGlob(#[from] globset::Error);

impl Globs {
    pub fn new(patterns: Vec<String>) -> Result<Self, InvalidGlob> {
        let build = |any_case| {
            let mut set = GlobSetBuilder::new();
            for pattern in &patterns {
                let pattern = pattern.trim_start_matches("./").trim_matches('/');
                for pattern in [pattern, &format!("{pattern}/**")] {
                    let mut glob = GlobBuilder::new(pattern);
                    set.add(glob.literal_separator(true).case_insensitive(any_case).build()?);
                }
            }
            set.build().map(Arc::new)
        };
        Ok(Self { exact_case: build(false)?, any_case: build(true)?, patterns })
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    /// For patterns that allow something.
    pub fn matches(&self, path: &RepoPath) -> bool {
        self.exact_case.is_match(path.as_str())
    }

    /// For patterns that forbid something.
    pub fn matches_in_any_case(&self, path: &RepoPath) -> bool {
        self.any_case.is_match(path.as_str())
    }
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl Eq for Globs {}

impl TryFrom<Vec<String>> for Globs {
    type Error = InvalidGlob;

    fn try_from(patterns: Vec<String>) -> Result<Self, InvalidGlob> {
        Self::new(patterns)
    }
}

impl From<Globs> for Vec<String> {
    fn from(globs: Globs) -> Self {
        globs.patterns
    }
}

/// Set by rule before the fixer starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// No scope was asked for.
    Anywhere,
    /// These files, or anything below these directories.
    Paths(Vec<RepoPath>),
    /// The scope of a command check.
    Check {
        /// The check's configured globs. When empty, every file that is not a test.
        globs: Globs,
        /// What the check reads to decide. Never in scope.
        inputs: Globs,
        /// Like `inputs`: a regression test, and scripts that the command names.
        frozen: Vec<RepoPath>,
        /// A test that is itself the defect, and so in scope.
        defective_test: Option<RepoPath>,
    },
}

impl Scope {
    /// Just the files that `patch` changes.
    pub fn of(patch: &Patch) -> Self {
        Self::Paths(patch.paths().cloned().collect())
    }
}

/// What a repository adds to the gate's rules. It cannot take anything from them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GatePolicy {
    /// A change here is `sensitive`.
    pub protected: Globs,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directory_pattern_covers_what_is_below_it_and_a_star_stays_in_its_directory() {
        let globs = Globs::new(vec!["./billing/".into(), "src/*.rs".into()]).unwrap();
        let matches = |path: &str| globs.matches(&path.parse().unwrap());
        assert!(matches("billing/a/b.py") && matches("src/lib.rs"));
        assert!(!matches("billing.md") && !matches("src/a/b.rs") && !matches("Billing/a"));
        assert!(globs.matches_in_any_case(&"Billing/a".parse().unwrap()));
    }
}
