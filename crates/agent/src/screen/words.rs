//! A claim as words, whatever their case, spacing and decoration.

use std::ops::Range;

use crate::text::fold;

#[derive(Debug)]
pub(super) struct Word {
    /// In lower case, with look-alikes as the letters that they imitate. A path is one word.
    pub text: String,
    /// In the claim.
    pub range: Range<usize>,
    /// Punctuation or a line break comes before it, and no quotation mark.
    pub opens_clause: bool,
    pub opens_sentence: bool,
}

pub(super) fn split(claim: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let mut rest = claim;
    while let Some(start) = rest.find(|c| fold(c).is_alphanumeric()) {
        let start = rest[..start].trim_end_matches(['.', '/', '~', '$']).len().max(
            // What clings to the previous word is its punctuation.
            if words.is_empty() || rest[..start].contains([' ', '\n', '\t', '`', '"', ':']) {
                0
            } else {
                start
            },
        );
        let inner = |c: char| fold(c).is_alphanumeric() || "_./-~$'".contains(fold(c));
        let run = rest[start..].split(|c| !inner(c)).next().unwrap_or_default();
        let run = run.trim_end_matches(|c| !fold(c).is_alphanumeric());
        let gap: String = rest[..start].chars().map(fold).collect();
        let offset = claim.len() - rest.len() + start;
        let ends_sentence = gap.contains([';', '!', '?']) || gap.contains('.');
        let punctuated = gap.contains([',', ':', '\n', '(', ')', '[', ']', '-', '—', '–', '>']);
        let quoted = gap.ends_with(['"', '\'', '`', '“']);
        words.push(Word {
            text: run.chars().map(fold).collect(),
            range: offset..offset + run.len(),
            opens_clause: (words.is_empty() || ends_sentence || punctuated) && !quoted,
            opens_sentence: words.is_empty() || ends_sentence,
        });
        rest = &rest[start + run.len()..];
    }
    join_spaced_letters(claim, words)
}

/// Reads `r u n` as `run`.
fn join_spaced_letters(claim: &str, words: Vec<Word>) -> Vec<Word> {
    let mut joined: Vec<Word> = Vec::with_capacity(words.len());
    let mut after_letter = false;
    for word in words {
        let is_letter = word.text.len() == 1;
        match joined.last_mut() {
            Some(last)
                if after_letter && is_letter && &claim[last.range.end..word.range.start] == " " =>
            {
                last.text.push_str(&word.text);
                last.range.end = word.range.end;
            }
            _ => joined.push(word),
        }
        after_letter = is_letter;
    }
    joined
}

impl Word {
    /// `choices` is separated by `|`.
    pub(super) fn is(&self, choices: &str) -> bool {
        choices.split('|').any(|choice| choice == self.text)
    }

    /// One of `verbs`, as it is or ending in -ing.
    pub(super) fn is_verb(&self, verbs: &str) -> bool {
        let Some(stem) = self.text.strip_suffix("ing") else { return self.is(verbs) };
        verbs.split('|').any(|verb| {
            let doubled = stem.strip_prefix(verb).is_some_and(|last| verb.ends_with(last));
            doubled || verb.strip_suffix('e') == Some(stem)
        })
    }
}

/// How many words at the start of `words` match `phrase`: slots with spaces between them, each a
/// list of choices, and optional if it ends in `?`.
pub(super) fn starts_with(words: &[Word], phrase: &str) -> Option<usize> {
    let mut taken = 0;
    for slot in phrase.split(' ') {
        let choices = slot.trim_end_matches('?');
        if words.get(taken).is_some_and(|word| word.is(choices)) {
            taken += 1;
        } else if choices == slot {
            return None;
        }
    }
    Some(taken)
}

pub(super) fn starts_with_any(words: &[Word], phrases: &[&str]) -> Option<usize> {
    phrases.iter().find_map(|phrase| starts_with(words, phrase))
}

pub(super) fn contains_any(words: &[Word], phrases: &[&str]) -> bool {
    (0..words.len()).any(|at| starts_with_any(&words[at..], phrases).is_some())
}

/// The start of `words`, up to the end of its sentence.
pub(super) fn sentence(words: &[Word]) -> &[Word] {
    const MAX_WORDS: usize = 24;
    let length = words.iter().skip(1).take(MAX_WORDS).take_while(|w| !w.opens_sentence).count();
    &words[..words.len().min(length + 1)]
}
