//! One change to a text, in a form that is found again after its lines were moved, rewrapped or
//! edited nearby.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use similar::{DiffTag, TextDiff};

/// So many words on each side tell a place from its look-alikes.
const CONTEXT: usize = 24;
/// It may be the place if so many words around it are the same without a gap,
const UNBROKEN: usize = 5;
/// or if three quarters of so many on each side are.
const NEAR: usize = 4;
/// Where words were only added or removed, so many on each side of the seam must be the same.
const AT_A_SEAM: usize = 2;
/// A larger change is not remembered.
const MAX_WORDS: usize = 1000;
/// Stands before and after every text. No word can read like this.
const EDGE: &str = "<>";

/// Runs of letters and digits, and single marks. White space only parts them.
fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let run = rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len());
        let word;
        (word, rest) = rest.split_at(run.max(rest.chars().next()?.len_utf8()));
        Some(word)
    })
}

/// A text as words. A file that is not there is an empty text.
pub struct Words<'a> {
    all: Vec<&'a str>,
    places: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Words<'a> {
    pub fn of(text: &'a str) -> Self {
        let all: Vec<_> = [EDGE].into_iter().chain(split(text)).chain([EDGE]).collect();
        let mut places = HashMap::<_, Vec<_>>::new();
        all.iter().enumerate().for_each(|(at, word)| places.entry(*word).or_default().push(at));
        Self { all, places }
    }

    fn find(&self, phrase: &str) -> impl Iterator<Item = Range<usize>> {
        let phrase: Vec<_> = phrase.split(' ').collect();
        let starts = self.places.get(phrase[0]).into_iter().flatten();
        starts.filter_map(move |&at| {
            self.all[at..].starts_with(&phrase).then_some(at..at + phrase.len())
        })
    }
}

/// Each part is words with one space between them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(super) struct Edit {
    left: String,
    old: String,
    new: String,
    right: String,
    /// How many look-alikes came before it, for when their surroundings are the same too.
    turn: usize,
    /// How many look-alikes still had the old words once it was made.
    pub old_elsewhere: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reads {
    New,
    Old,
    /// The place is gone or rewritten.
    Neither,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub reads: Reads,
    /// How many places have the old words. A look-alike that merely outlives the place adds none.
    pub old_places: usize,
}

struct Place {
    words: Range<usize>,
    reads: Reads,
    likeness: usize,
}

impl Edit {
    pub(super) fn between(before: &str, after: &str, most: usize) -> Vec<Self> {
        let (old_text, new_text) = (Words::of(before), Words::of(after));
        let [old_lines, new_lines] = [before, after]
            .map(|text| text.lines().map(|line| split(line).collect()).collect::<Vec<Vec<_>>>());
        let [old_starts, new_starts] = [&old_lines, &new_lines].map(|lines| starts(lines));
        let [old_keys, new_keys] = [&old_lines, &new_lines]
            .map(|lines| lines.iter().map(|line| line.join(" ")).collect::<Vec<_>>());
        let [old_keys, new_keys] =
            [&old_keys, &new_keys].map(|keys| keys.iter().map(String::as_str).collect::<Vec<_>>());
        let diff = TextDiff::from_slices(&old_keys, &new_keys);
        let hunks = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
        let edits = hunks.filter_map(|op| {
            let (old, new) = (op.old_range(), op.new_range());
            let old = old_starts[old.start]..old_starts[old.end];
            Self::of_hunk((&old_text, old), (&new_text, new_starts[new.start]..new_starts[new.end]))
        });
        edits.take(most).collect()
    }

    fn of_hunk(
        (before, mut old): (&Words<'_>, Range<usize>),
        (after, mut new): (&Words<'_>, Range<usize>),
    ) -> Option<Self> {
        let both = |old: &Range<usize>, new: &Range<usize>| {
            before.all[old.clone()].iter().zip(&after.all[new.clone()])
        };
        let same_start = both(&old, &new).take_while(|(a, b)| a == b).count();
        (old.start, new.start) = (old.start + same_start, new.start + same_start);
        let ends = before.all[old.clone()].iter().rev().zip(after.all[new.clone()].iter().rev());
        let same_end = ends.take_while(|(a, b)| a == b).count();
        (old.end, new.end) = (old.end - same_end, new.end - same_end);
        if old.len() + new.len() == 0 || old.len().max(new.len()) > MAX_WORDS {
            return None;
        }
        // No words at all would be found everywhere.
        if old.is_empty() || new.is_empty() {
            (old, new) = (old.start - 1..old.end + 1, new.start - 1..new.end + 1);
        }
        let mut edit = Self {
            left: after.all[new.start.saturating_sub(CONTEXT)..new.start].join(" "),
            old: before.all[old].join(" "),
            new: after.all[new.clone()].join(" "),
            right: after.all[new.end..after.all.len().min(new.end + CONTEXT)].join(" "),
            turn: 0,
            old_elsewhere: 0,
        };
        edit.turn = edit.places(after).iter().filter(|place| place.words.start < new.start).count();
        edit.old_elsewhere = edit.read(after).old_places;
        // Among repeated words, a text can read the same with and without the change.
        (edit.read(after).reads == Reads::New).then_some(edit)
    }

    pub(super) fn removed(&self, text: &str) -> bool {
        let place = [&self.left, &self.old, &self.right].map(String::as_str).join(" ");
        place.contains(&split(text).collect::<Vec<_>>().join(" "))
    }

    pub(super) fn read(&self, text: &Words<'_>) -> Reading {
        let places = self.places(text);
        let best = (places.iter().enumerate())
            .max_by_key(|(turn, place)| (place.likeness, Reverse(turn.abs_diff(self.turn))));
        Reading {
            reads: best.map_or(Reads::Neither, |(_, place)| place.reads),
            old_places: places.iter().filter(|place| place.reads == Reads::Old).count(),
        }
    }

    fn places(&self, text: &Words<'_>) -> Vec<Place> {
        let old = text.find(&self.old).map(|words| (words, Reads::Old));
        let new = text.find(&self.new).map(|words| (words, Reads::New));
        let places = old.chain(new).filter_map(|(words, reads)| {
            Some(Place { likeness: self.likeness(text, words.clone())?, words, reads })
        });
        let mut places: Vec<_> = places.collect();
        places.sort_by_key(|place| place.words.start);
        // The old words may be part of the new ones, or the other way round. That is one place.
        places.dedup_by(|next, kept| {
            let is_one = next.reads != kept.reads && next.words.start + 1 < kept.words.end;
            if is_one && next.likeness > kept.likeness {
                std::mem::swap(next, kept);
            }
            is_one
        });
        places
    }

    /// How many of the words around these are as they were, if they may be the place at all.
    fn likeness(&self, text: &Words<'_>, words: Range<usize>) -> Option<usize> {
        let sides = [
            self.agreement(
                self.left.split_whitespace().rev(),
                text.all[..words.start].iter().rev(),
            ),
            self.agreement(self.right.split_whitespace(), text.all[words.end..].iter()),
        ];
        // Half a seam is also what is left when the words that filled it are edited.
        let is_half = || sides.iter().any(|side| side.iter().take(AT_A_SEAM).any(|same| !same));
        if self.is_seam(&text.all[words]) && is_half() {
            return None;
        }
        let all = || sides.iter().flatten();
        let near = || sides.iter().flat_map(|side| side.iter().take(NEAR));
        let unbroken = sides.iter().flat_map(|side| side.iter().take_while(|same| **same)).count();
        let may_be =
            unbroken >= UNBROKEN || near().filter(|same| **same).count() * 4 >= near().count() * 3;
        may_be.then(|| all().filter(|same| **same).count())
    }

    /// Whether these are just the two words around what was added or removed.
    fn is_seam(&self, words: &[&str]) -> bool {
        let [first, last] = words else { return false };
        [&self.old, &self.new].into_iter().any(|phrase| {
            let mut phrase = phrase.split(' ');
            phrase.next() == Some(first) && phrase.next_back() == Some(last) && phrase.count() > 0
        })
    }

    /// A neighbour with the same defect may have been mended since, or unmended.
    fn agreement<'a>(
        &self,
        then: impl Iterator<Item = &'a str>,
        mut now: impl Iterator<Item = &'a &'a str>,
    ) -> Vec<bool> {
        let is_ours = |word: &str| word == self.old || word == self.new;
        let is_same = |then, now| then == now || is_ours(then) && is_ours(now);
        then.map(|then| now.next().is_some_and(|now| is_same(then, *now))).collect()
    }
}

/// The index in [`Words`] of each line's first word, and of the end.
fn starts(lines: &[Vec<&str>]) -> Vec<usize> {
    let ends = lines.iter().scan(1, |at, line| {
        *at += line.len();
        Some(*at)
    });
    [1].into_iter().chain(ends).collect()
}
