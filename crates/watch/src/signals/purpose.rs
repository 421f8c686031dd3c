//! What a branch is for, as far as the messages of its commits tell.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::role::is_one_of;

/// Later commits answer reviews, and say little of the aim.
const TELLING_COMMITS: usize = 3;
/// So that `caching` is `cached`.
const STEM_LETTERS: usize = 4;
const EMPTY_WORDS: &str = "fix fixes fixed add adds added adding update updates updated use using \
    make support remove improve change handle allow the for and with when from not into instead \
    that feat chore test tests docs review address merge work new error errors";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Purpose(Vec<BTreeSet<String>>);

impl Purpose {
    /// `subjects` begin with the oldest.
    pub(super) fn of<'a>(subjects: impl Iterator<Item = &'a str>) -> Self {
        Self(subjects.take(TELLING_COMMITS).map(stems).collect())
    }

    /// Whether a subject of each has two words of the other's, and a third of the shorter one's.
    pub(super) fn is_shared_with(&self, other: &Self) -> bool {
        self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b))).any(|(a, b)| {
            let shared = a.intersection(b).count();
            shared >= 2 && shared * 3 >= a.len().min(b.len())
        })
    }
}

fn stems(subject: &str) -> BTreeSet<String> {
    // `fix(search):` names an area, and not an aim.
    let aim = subject.split_once(": ").filter(|(area, _)| !area.contains(' '));
    let words = aim.map_or(subject, |(_, aim)| aim).split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| word.len() > 2 && !is_one_of(word, EMPTY_WORDS));
    words.map(|word| word.to_lowercase().chars().take(STEM_LETTERS).collect()).collect()
}

/// Written as `#12`, or as an address that ends in `/issues/12`.
pub(super) fn issues_in(message: &str) -> impl Iterator<Item = u64> {
    let rests = ["#", "/issues/"].into_iter().flat_map(|mark| message.split(mark).skip(1));
    rests.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next()?.parse().ok())
}
