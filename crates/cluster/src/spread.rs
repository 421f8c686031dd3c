//! How many agents have said a thing, where one token's holder can name as many as it likes.

use std::collections::{HashMap, HashSet};

use driveby_core::Actor;
use serde::Deserialize;

/// The most sessions of one token that count as agents. Agents with no token have no cap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "i64")]
pub struct SpreadCap(usize);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a token's sessions count up to a number from 1 to 1000")]
pub struct InvalidSpreadCap;

impl SpreadCap {
    pub fn get(self) -> usize {
        self.0
    }
}

/// Enough for a team with one token to have a cluster promoted.
impl Default for SpreadCap {
    fn default() -> Self {
        Self(5)
    }
}

impl TryFrom<i64> for SpreadCap {
    type Error = InvalidSpreadCap;

    fn try_from(cap: i64) -> Result<Self, InvalidSpreadCap> {
        (1..=1000).contains(&cap).then_some(Self(cap as usize)).ok_or(InvalidSpreadCap)
    }
}

/// The agents that count, of those that it has been shown.
pub struct Crowd<'a> {
    cap: SpreadCap,
    agents: HashSet<&'a Actor>,
    by_token: HashMap<&'a str, usize>,
}

impl<'a> Crowd<'a> {
    pub fn new(cap: SpreadCap) -> Self {
        Self { cap, agents: HashSet::new(), by_token: HashMap::new() }
    }

    pub fn size_of(agents: impl IntoIterator<Item = &'a Actor>, cap: SpreadCap) -> usize {
        let mut crowd = Self::new(cap);
        agents.into_iter().filter(|agent| crowd.admits(agent)).count()
    }

    /// Whether the crowd has grown by it.
    pub fn admits(&mut self, agent: &'a Actor) -> bool {
        let Some(token) = agent.token() else { return self.agents.insert(agent) };
        let sessions = self.by_token.entry(token).or_default();
        let is_admitted = *sessions < self.cap.0 && self.agents.insert(agent);
        *sessions += usize::from(is_admitted);
        is_admitted
    }
}
