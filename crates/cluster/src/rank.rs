//! Which clusters matter most: by frequency, recency and spread over distinct agents.

use std::collections::{BTreeMap, HashMap};

use driveby_core::{Actor, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{LineId, SpreadCap};

/// Fewer distinct agents than this make a grumble, however often they say it.
pub const AGENTS_TO_RECUR: usize = 3;
const HALF_LIFE_SECONDS: f64 = 7.0 * 24.0 * 3600.0;
/// Of one agent. All earlier mentions together would add less than a hundredth.
const MENTIONS_KEPT: usize = 8;
const HEAT_OF_A_DOUBLING: f64 = 1e9;
/// How many of the clusters that only one token speaks of are listed before the others have a turn.
const CLUSTERS_A_TURN: usize = 10;

#[derive(Clone, Copy, Debug)]
pub struct Mention<'a> {
    pub line: LineId,
    pub agent: &'a Actor,
    pub at: Timestamp,
}

/// One agent's latest mentions, oldest first.
type Voice = Vec<(i64, i64)>;

/// What a cluster's lines add up to. It grows with the tokens that are heard, and not with the lines
/// or the sessions that they send.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    lines: usize,
    /// By token, which is empty for agents that have none. Of a token, those heard last are kept.
    voices: BTreeMap<String, BTreeMap<Actor, Voice>>,
}

impl Tally {
    pub fn hear(&mut self, Mention { line, agent, at }: Mention<'_>, cap: SpreadCap) {
        self.lines += 1;
        self.remember(agent, (at.0, line.0), cap);
    }

    pub fn absorb(&mut self, other: Self, cap: SpreadCap) {
        self.lines += other.lines;
        for (agent, voice) in other.voices.into_values().flatten() {
            voice.into_iter().for_each(|mention| self.remember(&agent, mention, cap));
        }
    }

    fn remember(&mut self, agent: &Actor, mention: (i64, i64), cap: SpreadCap) {
        let voices = self.voices.entry(agent.token().unwrap_or_default().into()).or_default();
        let voice = voices.entry(agent.clone()).or_default();
        voice.insert(voice.partition_point(|earlier| *earlier < mention), mention);
        if voice.len() > MENTIONS_KEPT {
            voice.remove(0);
        }
        if agent.token().is_some() && voices.len() > cap.get() {
            let stalest = voices.values().filter_map(|voice| voice.last().copied()).min();
            voices.retain(|_, voice| voice.last().copied() != stalest);
        }
    }

    /// Takes out a line that it has heard. If it cannot, what is left has to be heard afresh.
    pub fn forget(&mut self, Mention { line, agent, at }: Mention<'_>) -> bool {
        let voice = self.voices.get(agent.token().unwrap_or_default()).and_then(|it| it.get(agent));
        self.lines = self.lines.saturating_sub(1);
        voice.is_none_or(|voice| !voice.contains(&(at.0, line.0)))
    }

    pub fn lines(&self) -> usize {
        self.lines
    }

    pub fn agents(&self) -> usize {
        self.voices.values().map(BTreeMap::len).sum()
    }

    pub fn recurs(&self) -> bool {
        self.agents() >= AGENTS_TO_RECUR
    }

    pub fn last(&self) -> Timestamp {
        Timestamp(self.voices.values().map(last_of).max().unwrap_or_default())
    }

    /// The token that every line came with, if there is one.
    pub fn only_token(&self) -> Option<&str> {
        let token = self.voices.keys().next().filter(|_| self.voices.len() == 1)?;
        Some(token.as_str()).filter(|token| !token.is_empty())
    }

    /// The latest line of each of the `most` agents that were heard last, the latest first.
    pub fn witnesses(&self, most: usize) -> Vec<LineId> {
        let voices = self.voices.values().flat_map(BTreeMap::values);
        let mut latest: Vec<_> = voices.filter_map(|voice| voice.last()).collect();
        latest.sort_unstable();
        latest.into_iter().rev().take(most).map(|(_, line)| LineId(*line)).collect()
    }

    /// An agent adds 1 for one fresh mention, and less than 2 for any number of them. A token adds
    /// no more than the cap.
    pub fn heat(&self, cap: SpreadCap) -> Heat {
        let last = self.last().0;
        let fade = |at: i64| (at.saturating_sub(last) as f64 / HALF_LIFE_SECONDS).exp2();
        // Each earlier mention counts half as much as the next.
        let weigh = |voice: &Voice| voice.iter().fold(0.0, |sum, (at, _)| sum / 2.0 + fade(*at));
        let shares = self.voices.iter().map(|(token, voices)| {
            let sum: f64 = voices.values().map(weigh).sum();
            if token.is_empty() { sum } else { sum.min(cap.get() as f64 * fade(last_of(voices))) }
        });
        let doublings = shares.sum::<f64>().log2() + last as f64 / HALF_LIFE_SECONDS;
        Heat((doublings * HEAT_OF_A_DOUBLING).round() as i64)
    }
}

fn last_of(voices: &BTreeMap<Actor, Voice>) -> i64 {
    voices.values().filter_map(|voice| Some(voice.last()?.0)).max().unwrap_or_default()
}

/// A score with the clock taken out. All scores fade alike, so their order can be stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Heat(pub i64);

impl Heat {
    pub fn score(self, now: Timestamp) -> f64 {
        (self.0 as f64 / HEAT_OF_A_DOUBLING - now.0 as f64 / HALF_LIFE_SECONDS).exp2()
    }
}

/// For each cluster of a ranking, given by its [`Tally::only_token`], the turn in which it is listed.
/// However many clusters one token makes up, only a few come before everybody else's.
pub fn turns<'a>(ranking: impl IntoIterator<Item = Option<&'a str>>) -> Vec<usize> {
    let mut listed = HashMap::new();
    let mut turn_of = |token| {
        let before: &mut usize = listed.entry(token).or_default();
        *before += 1;
        (*before - 1) / CLUSTERS_A_TURN
    };
    ranking.into_iter().map(|token| token.map_or(0, &mut turn_of)).collect()
}
