//! A passage of code that a fix changed, and where the change would apply again as it is.

use driveby_core::Digest;
use serde::{Deserialize, Serialize};

use super::is_suspect;
use super::tokens::{is_name, is_string, tokens};
use crate::signals::role::is_one_of;
use crate::signals::text::{Hunk, Source};

/// Lines of code on each side of the change.
const REACH: usize = 8;
/// Less than this is alike by chance or by idiom.
const LEAST_TOKENS: usize = 40;
const LEAST_NAMES: usize = 8;
const MAX_LIKES: usize = 20;
const DEFINING: &str = "def fn func function class pub @";
const GUARDS: &str = "if unless guard assert defer";

type Line = Vec<String>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Passage {
    /// Nearest first, as is `below`.
    above: Vec<Line>,
    replaced: Vec<Line>,
    below: Vec<Line>,
    written: Vec<Line>,
}

pub(super) struct Likeness {
    /// The index of the line at which the change would begin.
    pub line: usize,
    pub shared_tokens: usize,
}

/// Without blank lines and comments, and the same for code and its asynchronous twin. A passage is
/// stored, so its literals, which may be secrets, are known only by their digests.
fn code(lines: &[Line]) -> impl DoubleEndedIterator<Item = (usize, Line)> {
    let plain = |line: &Line| -> Line {
        let kept = line.iter().filter(|it| !matches!(it.as_str(), "async" | "await"));
        kept.map(|token| match is_string(token) {
            true => format!("\"{}\"", Digest::of(token.as_bytes()).short()),
            false => token.clone(),
        })
        .collect()
    };
    lines.iter().map(plain).enumerate().filter(|(_, line)| !line.is_empty())
}

/// More than a bracket or an `else`.
fn is_telling(line: &Line) -> bool {
    line.iter().any(|token| is_name(token))
}

impl Passage {
    /// `None` if only the layout or the comments changed.
    pub(super) fn of(old: &[Line], new: &[Line], hunk: &Hunk) -> Option<Self> {
        let text = |(_, line)| line;
        let passage = Self {
            above: code(&old[..hunk.old.start]).rev().take(REACH).map(text).collect(),
            replaced: code(&old[hunk.old.clone()]).map(text).collect(),
            below: code(&old[hunk.old.end..]).take(REACH).map(text).collect(),
            written: code(&new[hunk.new.clone()]).map(text).collect(),
        };
        (passage.replaced.concat() != passage.written.concat()).then_some(passage)
    }

    /// The lines that it took out or put in. Imports only come along, and count for nothing.
    pub(super) fn size(&self) -> usize {
        let imports = |line: &Line| matches!(line[0].as_str(), "import" | "from" | "use");
        let changed = self.replaced.iter().chain(&self.written);
        changed.filter(|line| line.len() > 1 && !imports(line)).count()
    }

    /// Whether it only puts one name or value for another, or adds fields or entries to a list.
    /// Two copies often differ in just that, and rightly.
    pub(super) fn is_particular(&self) -> bool {
        let is_an_entry = |line: &Line| line.len() == 1 || line[1] == ":";
        if self.replaced.is_empty() {
            return self.written.iter().all(is_an_entry);
        }
        let [old, new] = [&self.replaced, &self.written].map(|lines| lines.concat());
        let is_operator = |token: &String| token.chars().all(|c| "=!<>&|+-*/".contains(c));
        old.len() == new.len() && old.iter().zip(&new).all(|(a, b)| a == b || !is_operator(a))
    }

    /// Whether it mends what was there, or guards it. Other new lines are new work for that place,
    /// and what is only taken out was mostly harmless.
    pub(super) fn mends(&self) -> bool {
        let opens_with = |list| self.written.first().is_some_and(|it| is_one_of(&it[0], list));
        if self.replaced.is_empty() && opens_with(DEFINING) {
            return false;
        }
        !self.replaced.is_empty() && !self.written.is_empty()
            || self.written.iter().any(|line| is_one_of(&line[0], GUARDS))
    }

    pub(super) fn written_names(&self) -> impl Iterator<Item = &String> {
        self.written.iter().flatten().filter(|it| is_name(it))
    }

    pub(super) fn adds_a_literal(&self) -> bool {
        let old = self.replaced.concat();
        self.written.iter().flatten().any(|token| is_string(token) && !old.contains(token))
    }

    /// The same wherever the same change is made.
    pub(super) fn identity(&self) -> Digest {
        let place = self.above.first().filter(|_| self.replaced.is_empty());
        let tokens = place.into_iter().chain(&self.replaced).chain(&self.written).flatten();
        Digest::of_parts(tokens.map(String::as_bytes))
    }

    /// Text that a file must have to hold a copy.
    pub(super) fn needle(&self) -> Option<&str> {
        let edges = [&self.above, &self.below].map(|side| side.iter().find(|it| is_telling(it)));
        let lines = edges.into_iter().flatten().chain(&self.replaced);
        lines.flatten().filter(|it| is_name(it)).max_by_key(|name| name.len()).map(String::as_str)
    }

    pub(super) fn likes_in(&self, source: &Source) -> Vec<Likeness> {
        if self.needle().is_none_or(|needle| !source.text.contains(needle)) {
            return Vec::new();
        }
        let all: Vec<_> = source.text.lines().map(tokens).collect();
        let (numbers, lines): (Vec<_>, Vec<_>) = code(&all).unzip();
        let like =
            |at| Some(Likeness { line: numbers[at], shared_tokens: self.shared_at(&lines, at)? });
        let text = source.lines();
        let is_live = |like: &Likeness| is_suspect(source, &text, like.line);
        (0..lines.len()).filter_map(like).take(MAX_LIKES).filter(is_live).collect()
    }

    fn shared_at(&self, lines: &[Line], at: usize) -> Option<usize> {
        let rest = lines[at..].strip_prefix(&self.replaced[..])?;
        let above = self.above.iter().zip(lines[..at].iter().rev()).take_while(|(a, b)| a == b);
        let below = self.below.iter().zip(rest).take_while(|(a, b)| a == b);
        let sides = [&self.above[..above.count()], &self.below[..below.count()]];
        // With one side alone, the end of any change that only adds lines would be its own copy.
        let needed = if self.replaced.iter().any(is_telling) { 1 } else { 2 };
        if sides.iter().filter(|side| side.iter().any(is_telling)).count() < needed {
            return None;
        }
        let shared = || sides.into_iter().flatten().chain(&self.replaced).flatten();
        let mut names: Vec<_> = shared().filter(|it| is_name(it)).collect();
        names.sort_unstable();
        names.dedup();
        let is_enough = shared().count() >= LEAST_TOKENS && names.len() >= LEAST_NAMES;
        (is_enough && !self.is_written_near(lines, at)).then(|| shared().count())
    }

    /// Then it is the place that was fixed, or it had the fix all along.
    fn is_written_near(&self, lines: &[Line], at: usize) -> bool {
        let reach = self.written.len() + self.replaced.len() + REACH;
        let near = &lines[at.saturating_sub(reach)..lines.len().min(at + reach)];
        let known =
            |line| [&self.above, &self.replaced, &self.below].iter().any(|it| it.contains(line));
        let new: Vec<_> = self.written.iter().filter(|it| is_telling(it) && !known(it)).collect();
        !new.is_empty() && new.iter().filter(|line| near.contains(line)).count() * 2 > new.len()
    }
}
