//! Who may ask a server for what.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const LONGEST_NAME: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TokenRole {
    /// Gossips, nominates, and reads status and insights.
    Nominator,
    /// All that a nominator may do, and the rulings.
    Operator,
    /// Fetches attempts and hands in their results, and nothing else.
    Worker,
}

impl TokenRole {
    pub const ALL: [Self; 3] = [Self::Nominator, Self::Operator, Self::Worker];

    pub fn name(self) -> &'static str {
        match self {
            Self::Nominator => "nominator",
            Self::Operator => "operator",
            Self::Worker => "worker",
        }
    }

    pub fn includes(self, needed: Self) -> bool {
        self == needed || (self, needed) == (Self::Operator, Self::Nominator)
    }
}

impl fmt::Display for TokenRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// In lower case, so that two tokens never differ by case alone.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
pub struct TokenName(String);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a token's name is 1 to {LONGEST_NAME} letters, digits, `.`, `_` or `-`")]
pub struct InvalidTokenName;

impl TokenName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for TokenName {
    type Err = InvalidTokenName;

    fn from_str(given: &str) -> Result<Self, InvalidTokenName> {
        let name = given.trim().to_ascii_lowercase();
        let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || "._-".contains(it));
        let fits = (1..=LONGEST_NAME).contains(&name.len());
        (is_plain && fits).then_some(Self(name)).ok_or(InvalidTokenName)
    }
}

impl TryFrom<String> for TokenName {
    type Error = InvalidTokenName;

    fn try_from(given: String) -> Result<Self, InvalidTokenName> {
        given.parse()
    }
}

impl From<TokenName> for String {
    fn from(name: TokenName) -> Self {
        name.0
    }
}

impl fmt::Display for TokenName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What the holder of one token may do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Grant {
    pub name: TokenName,
    pub role: TokenRole,
    /// Identities of repositories, or `HOST/OWNER/*` for all below an owner. With none, all.
    pub repos: Vec<String>,
}

impl Grant {
    pub fn covers_all(&self) -> bool {
        self.repos.is_empty()
    }

    pub fn covers(&self, identity: &str) -> bool {
        self.covers_all() || self.repos.iter().any(|scope| is_within(identity, scope))
    }
}

/// Whether `scope`, an identity or `OWNER/*`, takes in this repository. Case makes no difference.
pub fn is_within(identity: &str, scope: &str) -> bool {
    let (identity, scope) = (identity.to_lowercase(), scope.to_lowercase());
    match scope.strip_suffix("/*") {
        Some(owner) => identity.strip_prefix(owner).is_some_and(|rest| rest.starts_with('/')),
        None => identity == scope,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Actor;

    #[test]
    fn a_scope_ends_at_a_whole_name() {
        assert!(is_within("git.example/acme/app", "git.example/Acme/*"));
        assert!(is_within("git.example/acme/app", "git.example/acme/APP"));
        assert!(!is_within("git.example/acme-labs/app", "git.example/acme/*"));
        assert!(!is_within("git.example/acme/app2", "git.example/acme/app"));
    }

    #[test]
    fn a_worker_and_an_operator_have_none_of_each_others_rights() {
        use TokenRole::{Nominator, Operator, Worker};
        let rights = |role: TokenRole| TokenRole::ALL.map(|needed| role.includes(needed));
        assert_eq!(rights(Nominator), [true, false, false]);
        assert_eq!(rights(Operator), [true, true, false]);
        assert_eq!(rights(Worker), [false, false, true]);
    }

    #[test]
    fn limits_are_charged_to_the_token_whatever_its_holder_claims_to_be() {
        let token: TokenName = " CI ".parse().unwrap();
        let one = Actor::new("codex", "a", Some("1")).holding(&token);
        let other = Actor::new("other:codex", "b", None).holding(&token);
        assert_eq!(one.as_str(), "ci:codex@a/1");
        assert_eq!(one.account(), other.account());
        assert_eq!(one.account().account(), one.account());
        let local = Actor::new("ci:codex", "a", Some("1"));
        assert_eq!((local.token(), local.account()), (None, local.clone()));
    }
}
