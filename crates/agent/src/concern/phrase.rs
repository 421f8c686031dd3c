//! Finding phrases in a story, by whole words and within one sentence.
//!
//! A phrase is slots with spaces between them. A slot lists its choices with `|`, and is optional if
//! it ends in `?`. A choice that ends in `*` is a stem. One that starts with `@` is any phrase of
//! that class. The slot `..` skips a few words, and `^` is the start of a sentence.

use std::ops::Range;

use super::vocabulary::class;
use crate::text::fold;

const MAX_SKIPPED: usize = 6;
/// From here on come the scripts that put no spaces between words.
const FIRST_IDEOGRAPH: char = '\u{2e80}';

#[derive(Debug)]
pub(super) struct Token {
    /// In lower case and without apostrophes.
    pub word: String,
    pub range: Range<usize>,
}

impl Token {
    fn is(&self, choice: &str) -> bool {
        match choice.as_bytes() {
            [stem @ .., b'*'] => self.word.as_bytes().starts_with(stem),
            word => self.word.as_bytes() == word,
        }
    }
}

/// Any punctuation parts words, so `auth/session_id` is three. A wrapped line goes on.
pub(super) fn sentences(text: &str) -> Vec<Vec<Token>> {
    let mut sentences: Vec<Vec<Token>> = Vec::new();
    let mut end_of_last = 0;
    for (at, raw) in text.char_indices().filter(|(_, c)| fold(*c).is_alphanumeric()) {
        let (gap, c) = (&text[end_of_last..at], fold(raw));
        end_of_last = at + raw.len_utf8();
        if sentences.is_empty() || ends_a_sentence(gap) {
            sentences.push(Vec::new());
        }
        let Some(sentence) = sentences.last_mut() else { continue };
        match sentence.last_mut() {
            Some(last) if matches!(gap, "" | "'" | "’") && c < FIRST_IDEOGRAPH => {
                last.word.push(c);
                last.range.end = end_of_last;
            }
            _ => sentence.push(Token { word: c.into(), range: at..end_of_last }),
        }
    }
    sentences
}

fn ends_a_sentence(gap: &str) -> bool {
    let has_a_stop = gap.contains(['.', '!', '?', ';']) && gap.contains(char::is_whitespace);
    has_a_stop || gap.split_once('\n').is_some_and(|(_, next)| next.contains(['\n', '-', '*', '#']))
}

pub(super) struct Phrases(Vec<Vec<Slot>>);

enum Slot {
    Skip,
    Start,
    Choice { words: Vec<&'static str>, classes: Vec<Phrases>, is_optional: bool },
}

/// Given where a match has got to, where the whole of it ends.
type Rest<'a> = &'a dyn Fn(usize) -> Option<usize>;

impl Phrases {
    pub(super) fn new(phrases: &[&'static str]) -> Self {
        Self(phrases.iter().map(|phrase| phrase.split(' ').map(Slot::new).collect()).collect())
    }

    /// The first stretch of `sentence` that is one of the phrases and starts at `from` or later.
    pub(super) fn find(&self, sentence: &[Token], from: usize) -> Option<Range<usize>> {
        (from..sentence.len()).find_map(|at| Some(at..self.end(sentence, at, &Some)?))
    }

    fn end(&self, sentence: &[Token], at: usize, rest: Rest) -> Option<usize> {
        self.0.iter().find_map(|slots| end_of(slots, sentence, at, rest))
    }
}

impl Slot {
    fn new(slot: &'static str) -> Self {
        let choices = slot.trim_end_matches('?').split('|');
        let (names, words): (Vec<_>, _) = choices.partition(|it| it.starts_with('@'));
        let classes = names.into_iter().filter_map(class).map(Phrases::new).collect();
        match slot {
            ".." => Self::Skip,
            "^" => Self::Start,
            _ => Self::Choice { words, classes, is_optional: slot.ends_with('?') },
        }
    }
}

fn end_of(slots: &[Slot], sentence: &[Token], at: usize, rest: Rest) -> Option<usize> {
    let Some((slot, later)) = slots.split_first() else { return rest(at) };
    let go_on = |at| end_of(later, sentence, at, rest);
    match slot {
        Slot::Skip => (at..=sentence.len().min(at + MAX_SKIPPED)).find_map(go_on),
        Slot::Start => (at == 0).then(|| go_on(at))?,
        Slot::Choice { words, classes, is_optional } => {
            let fits = sentence.get(at).is_some_and(|it| words.iter().any(|word| it.is(word)));
            (fits.then(|| go_on(at + 1)).flatten())
                .or_else(|| classes.iter().find_map(|class| class.end(sentence, at, &go_on)))
                .or_else(|| is_optional.then(|| go_on(at))?)
        }
    }
}
