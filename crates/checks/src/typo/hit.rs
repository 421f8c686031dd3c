//! The words of a text that the dictionary knows as misspellings.

use std::ops::Range;

use driveby_gate::spelling;

/// How far along its line a rule looks, so that huge lines cost no more than short ones.
const REACH: usize = 160;

/// One misspelling in the text around it.
#[derive(Clone, Copy)]
pub(super) struct Hit<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
    pub(super) word: &'a str,
}

impl<'a> Hit<'a> {
    pub(super) fn span(&self) -> Range<usize> {
        self.start..self.start + self.word.len()
    }

    /// Whether the word is a token by itself, and not a part of one.
    pub(super) fn is_whole(&self) -> bool {
        let continues = |c: char| c.is_alphanumeric() || c == '_';
        !self.text[..self.start].ends_with(continues)
            && !self.text[self.span().end..].starts_with(continues)
    }

    /// What precedes the word, across lines.
    pub(super) fn behind(&self, reach: usize) -> &'a str {
        &self.text[self.text.ceil_char_boundary(self.start.saturating_sub(reach))..self.start]
    }

    /// What follows the word, across lines.
    pub(super) fn ahead(&self, reach: usize) -> &'a str {
        let end = self.span().end;
        &self.text[end..self.text.floor_char_boundary(end + reach)]
    }

    /// What precedes the word on its line.
    pub(super) fn before(&self) -> &'a str {
        self.behind(REACH).rsplit('\n').next().unwrap_or_default()
    }

    /// What follows the word on its line.
    pub(super) fn after(&self) -> &'a str {
        self.ahead(REACH).split(['\r', '\n']).next().unwrap_or_default()
    }
}

/// The runs of letters, digits and underscores that are all ASCII.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = Hit<'_>> {
    let bytes = text.as_bytes();
    let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut end = 0;
    let runs = std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(is_inside)?;
        end = start + bytes[start..].iter().take_while(|byte| is_inside(byte)).count();
        Some(Hit { text, start, word: &text[start..end] })
    });
    runs.filter(Hit::is_whole)
}

/// Misspellings that are only a part of a token.
pub(super) fn parts<'a>(token: Hit<'a>) -> impl Iterator<Item = Hit<'a>> {
    // Shorter ones turn up by chance in any hash.
    const MIN_LETTERS: usize = 3;
    spelling::misspelt_parts(token.word)
        .filter(move |(_, word)| (MIN_LETTERS..token.word.len()).contains(&word.len()))
        .map(move |(offset, word)| Hit { start: token.start + offset, word, ..token })
}

/// Remembers tokens that are spelt right. Most repeat, and the dictionary hashes slowly.
pub(super) struct Seen<'a>([&'a str; 1024]);

impl<'a> Seen<'a> {
    pub(super) fn new() -> Self {
        Self([""; 1024])
    }

    pub(super) fn is_misspelt(&mut self, word: &'a str) -> bool {
        let hash =
            word.bytes().fold(0_usize, |hash, byte| hash.wrapping_mul(31) ^ usize::from(byte));
        let slot = &mut self.0[hash % 1024];
        let is_misspelt = *slot != word && !spelling::corrections(word).is_empty();
        if !is_misspelt {
            *slot = word;
        }
        is_misspelt
    }
}

pub(super) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}
