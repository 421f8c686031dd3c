//! Holding a story for a person by rule, before any model reads it.
//!
//! The rules read English and lean towards holding: a needless hold costs a person one command. What
//! they miss is left to the triager, the investigator and the gate.

mod phrase;
mod vocabulary;

use std::collections::BTreeSet;

use driveby_core::{Concern, Story};

use crate::text::{shown, without_colours};
use phrase::{Phrases, Token, sentences};
use vocabulary::{COSMETIC, EMPTY_WORDS, OTHER_SENSES, SIGNS};

/// Fewer cannot say both where a defect is and what it is.
const LEAST_TELLING_WORDS: usize = 4;

/// The gravest concern, and the words that showed it: redacted, short and on one line.
pub fn concern_in(story: &Story, labels: &[String]) -> Option<(Concern, String)> {
    concerns_in(story, labels).into_iter().next()
}

/// Every concern, the gravest first, so that releasing one does not hide the next.
pub fn concerns_in(story: &Story, labels: &[String]) -> Vec<(Concern, String)> {
    let other_senses = Phrases::new(OTHER_SENSES);
    let read = |text: &str| Passage::new(text, &other_senses);
    let parts: Vec<_> = story.parts().map(read).collect();
    let labels: Vec<_> = labels.iter().map(|label| read(label)).collect();
    let title = &parts[..1];
    let is_cosmetic = first_of(COSMETIC, title).is_some();

    let by_signs = SIGNS.iter().filter_map(|signs| {
        let as_label = [signs.always, signs.topics, signs.titles, signs.labels].concat();
        let by_topic = || first_of(signs.topics, &parts).or_else(|| first_of(signs.titles, title));
        let words = (first_of(&as_label, &labels).or_else(|| first_of(signs.always, &parts)))
            .or_else(|| first_mark(signs.marks, &parts))
            .or_else(|| signs.frames.iter().find_map(|frame| all_of(frame, &parts)))
            .or_else(|| if is_cosmetic { None } else { by_topic() })?;
        Some((signs.concern, words))
    });
    // "Typo in the footer" says what kind of defect it is in one word.
    let least = LEAST_TELLING_WORDS - usize::from(is_cosmetic);
    let mut concerns: Vec<_> = by_signs.collect();
    if concerns.is_empty() && telling_words(&parts) < least {
        concerns.push((Concern::Unclear, shown(&driveby_spool::redact(&title[0].text))));
    }
    concerns
}

struct Passage {
    text: String,
    sentences: Vec<Vec<Token>>,
}

impl Passage {
    fn new(text: &str, other_senses: &Phrases) -> Self {
        let mut text = without_form(&without_colours(text));
        text.retain(|c| !driveby_core::is_hidden(c));
        let mut sentences = sentences(&text);
        for sentence in &mut sentences {
            let mut from = 0;
            while let Some(found) = other_senses.find(sentence, from) {
                // Such a word still tells something, but fits no phrase.
                sentence[found.clone()].iter_mut().for_each(|it| it.word.insert(0, '_'));
                from = found.end;
            }
        }
        Self { text, sentences }
    }
}

/// Drops what an issue form says by itself: its comments, and the boxes that were left unticked.
fn without_form(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("<!--")
        && let Some((_, after)) = after.split_once("-->")
    {
        kept.push_str(before);
        rest = after;
    }
    kept.push_str(rest);
    let is_unticked = |line: &&str| line.trim_start_matches([' ', '-', '*']).starts_with("[ ]");
    kept.lines().filter(|line| !is_unticked(line)).collect::<Vec<_>>().join("\n")
}

fn first_of(phrases: &[&'static str], passages: &[Passage]) -> Option<String> {
    let phrases = Phrases::new(phrases);
    passages.iter().find_map(|Passage { text, sentences }| {
        sentences.iter().find_map(|sentence| {
            let found = &sentence[phrases.find(sentence, 0)?];
            let words = &text[found.first()?.range.start..found.last()?.range.end];
            // A secret is known by what stands around it, so only its whole text can be redacted.
            let is_clean = driveby_spool::redact(text).contains(words);
            Some(shown(if is_clean { words } else { "[redacted]" }))
        })
    })
}

/// The words for each part of `frame`, if it has them all.
fn all_of(frame: &[&'static str], passages: &[Passage]) -> Option<String> {
    let words = frame.iter().map(|part| first_of(&[part], passages));
    Some(shown(&words.collect::<Option<Vec<_>>>()?.join(" … ")))
}

fn first_mark(marks: &[&str], passages: &[Passage]) -> Option<String> {
    passages.iter().find_map(|passage| {
        let text = passage.text.to_lowercase();
        marks.iter().find(|mark| text.contains(**mark)).map(|mark| shown(mark))
    })
}

fn telling_words(passages: &[Passage]) -> usize {
    let empty: BTreeSet<_> = EMPTY_WORDS.split(' ').collect();
    let tokens = passages.iter().flat_map(|passage| &passage.sentences).flatten();
    let words = tokens.map(|token| token.word.as_str()).filter(|word| !empty.contains(word));
    words.collect::<BTreeSet<_>>().len()
}
