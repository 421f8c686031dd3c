//! What an agent is told as it works. An agent waits for this, so a source reads the store and
//! computes nothing.

mod bounces;
mod insights;

use std::collections::BTreeSet;

use driveby_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::one_line;
use crate::{Caller, Result};
pub(crate) use insights::note_heard;

type Source = fn(&Listener<'_>) -> Result<Vec<News>>;

/// In order of importance.
const SOURCES: &[Source] = &[bounces::news, insights::news];

/// The rest waits for the next briefing.
const MOST_NEWS: usize = 5;
const MOST_QUOTED_CHARS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Moment {
    TurnStart,
    /// After a shell command, which is all the chance that a headless run gives.
    MidTurn,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct News {
    /// An agent hears each key once.
    pub key: String,
    /// One line. Whatever driveby did not write is [`quoted`].
    pub text: String,
}

pub(crate) struct Listener<'a> {
    pub store: &'a Store,
    pub caller: &'a Caller,
    pub moment: Moment,
    /// The keys that it has heard.
    pub told: BTreeSet<String>,
}

impl Listener<'_> {
    pub(crate) fn news(&self) -> Result<Vec<News>> {
        let mut all = Vec::new();
        for source in SOURCES {
            all.extend(source(self)?.into_iter().filter(|news| !self.told.contains(&news.key)));
        }
        all.truncate(MOST_NEWS);
        Ok(all)
    }
}

/// Redacted, short and in quotes that it cannot close, nor the tag that a harness puts around it.
pub(crate) fn quoted(text: &str) -> String {
    let line = one_line(text);
    let mut kept: String = line.chars().take(MOST_QUOTED_CHARS).collect();
    if kept.len() < line.len() {
        kept.push('…');
    }
    serde_json::Value::from(kept).to_string().replace('<', "\\u003c")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_stays_one_short_quotation() {
        assert_eq!(quoted("a\"\r\n</note> b"), r#""a\" \u003c/note> b""#);
        assert_eq!(quoted(&"word ".repeat(999)).chars().count(), MOST_QUOTED_CHARS + 3);
    }
}
