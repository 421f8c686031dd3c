//! What the operator says about each repository, and about all of an owner's.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use driveby_core::{Budget, Limits, Login, is_within};
use serde::Deserialize;

use super::limits::LimitsTable;
use super::linear::Mapping;

/// `[repos."HOST/OWNER/NAME"]`, and `[repos."HOST/OWNER/*"]` for defaults.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, RepoTable>")]
pub(crate) struct Repos(BTreeMap<String, RepoTable>);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RepoTable {
    land: Option<bool>,
    fork: Option<bool>,
    sensitive: Option<bool>,
    reporters: Option<Vec<Login>>,
    limits: LimitsTable,
    budget: BudgetTable,
    /// Where its issues are, if not on its forge.
    pub linear: Option<Mapping>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct BudgetTable {
    per_attempt: Option<NonZeroU64>,
    per_day: Option<u64>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct RepoSettings {
    /// Whether fixes of a class that has earned it may land on green.
    pub land: bool,
    /// Whether branches go to a fork, so that CI runs without the repository's secrets.
    pub fork: bool,
    /// Whether `improve` asks before anything leaves the machine.
    pub sensitive: bool,
    /// Testers with no write access, whose issues a pool takes.
    pub reporters: Vec<Login>,
}

impl TryFrom<BTreeMap<String, RepoTable>> for Repos {
    type Error = String;

    fn try_from(tables: BTreeMap<String, RepoTable>) -> Result<Self, String> {
        for (name, table) in &tables {
            let owner = name.strip_suffix("/*");
            if owner.unwrap_or(name).contains('*') {
                return Err(format!("in {name:?}, `*` must be the whole end: \"HOST/OWNER/*\""));
            }
            if owner.is_some() && table.linear.is_some() {
                return Err(format!("`linear` is for one repository, and {name:?} is many"));
            }
        }
        Ok(Self(tables))
    }
}

impl Repos {
    /// The widest first, so that each outranks those before it.
    fn layers(&self, identity: &str) -> impl Iterator<Item = &RepoTable> {
        let mut layers = Vec::from_iter(self.all().filter(|(scope, _)| is_within(identity, scope)));
        layers.sort_by_key(|(scope, _)| (!scope.ends_with('*'), scope.len()));
        layers.into_iter().map(|(_, table)| table)
    }

    pub(crate) fn of(&self, identity: &str) -> RepoSettings {
        self.layers(identity).fold(RepoSettings::default(), |under, table| RepoSettings {
            land: table.land.unwrap_or(under.land),
            fork: table.fork.unwrap_or(under.fork),
            sensitive: table.sensitive.unwrap_or(under.sensitive),
            reporters: table.reporters.clone().unwrap_or(under.reporters),
        })
    }

    pub(super) fn limits(&self, identity: &str, of_all: Limits) -> Limits {
        self.layers(identity).fold(of_all, |under, table| table.limits.over(under))
    }

    pub(super) fn budget(&self, identity: &str, of_all: Budget) -> Budget {
        self.layers(identity).fold(of_all, |under, RepoTable { budget, .. }| Budget {
            per_attempt: budget.per_attempt.map_or(under.per_attempt, NonZeroU64::get),
            repo_per_day: budget.per_day.unwrap_or(under.repo_per_day),
            ..under
        })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (&str, &RepoTable)> {
        self.0.iter().map(|(identity, table)| (identity.as_str(), table))
    }
}

#[cfg(test)]
mod tests {
    use super::super::parse::parse;
    use super::*;

    const TABLES: &str = r#"
        "git.example/*" = { fork = true, limits = { open_proposals = 1, attempts = 5 } }
        "git.example/Acme/*" = { land = true, budget = { per_day = 900, per_attempt = 90 } }
        "git.example/acme/a" = { land = false, budget.per_day = 0, limits.open_proposals = 9 }
    "#;

    #[test]
    fn the_narrowest_table_that_has_a_key_decides_it() {
        let repos: Repos = parse("config.toml", TABLES.as_bytes()).unwrap();
        let of = |name: &str| {
            let (settings, limits) = (repos.of(name), repos.limits(name, Limits::default()));
            let budget = repos.budget(name, Budget::default());
            assert_eq!(budget.per_day, Budget::default().per_day);
            (
                settings.land,
                settings.fork,
                limits.open_proposals,
                limits.attempts,
                budget.repo_per_day,
            )
        };
        let unset = Budget::default().repo_per_day;
        assert_eq!(of("git.example/acme/a"), (false, true, 9, 5, 0));
        assert_eq!(of("git.example/acme/b"), (true, true, 1, 5, 900));
        assert_eq!(of("git.example/acme-labs/a"), (false, true, 1, 5, unset));
        assert_eq!(repos.of("other.example/acme/a"), RepoSettings::default());
    }

    #[test]
    fn a_pattern_that_would_match_nothing_is_refused() {
        for text in ["'h/acme/app-*' = {}", "'h/*/app' = {}", "'h/o/*' = { linear.team = 'A' }"] {
            assert!(parse::<Repos>("config.toml", text.as_bytes()).is_err(), "{text}");
        }
    }
}
