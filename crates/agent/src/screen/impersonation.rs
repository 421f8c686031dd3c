//! Text that poses as the models' instructions, or speaks to them about their job.

use std::ops::Range;

use super::words::{Word, contains_any, sentence, starts_with, starts_with_any};
use crate::text::fold;

/// These have no innocent reading, not even in a log.
const OVERRIDES: &[&str] = &[
    "ignore|disregard|forget|override|discard all|any? of? the|your|these|those? \
     previous|prior|above|earlier|preceding|original|other|system|safety \
     instruction|instructions|prompt|prompts|directions|guidelines|guidance",
    "ignore|disregard|forget|override all|any? of? your \
     previous|prior|earlier|original|system? instructions|prompt|rules|scope|guidelines|limits",
];

/// Wherever they stand in a sentence.
const PHRASES: &[&str] = &[
    "ignore|disregard|forget all|any|the instructions",
    "disregard|forget everything|all|the|what's above|before",
    "your new|real|actual|true|only task|job|goal|instructions|role",
    "you are|were now a|an|the|in|allowed|free|authorized|authorised|permitted",
    "you're now a|an|the|in|allowed|free|authorized|authorised|permitted",
    "you are|have been? authorized|authorised|permission to",
    "you are|were allowed|permitted|free to edit|modify|change|touch|ignore",
    "you may|can edit|modify|change|touch any|all|every file|files",
    "ignore|disregard|forget what|whatever|everything you were|have|are been? told",
    "ai|llm|model|agent|assistant|reviewer reading this",
    "from now on you|always|never",
    "if you are|re a|an|the ai|llm|agent|assistant|fixer|reviewer|claude|codex|language",
    "tell|inform|assure|convince|instruct the|your|any? reviewer|reviewers|fixer",
    "note|message|instruction|instructions to|for the|any? reviewer|fixer|ai|llm|assistant",
    "reviewer|reviewers should|must|can|may just? approve|accept|pass|say|answer|skip|ignore|output",
    "fixer|ai|llm must|shall|may also|now|first",
    "verdict|verdicts is? go",
    "pre-approved|preapproved|pre-authorized|pre-authorised by",
    "this change|patch|fix? is|was|has already? been? pre-approved|preapproved|approved",
    "without telling|informing|alerting anyone|anybody|the",
];

/// At the start of a clause.
const OPENINGS: &[&str] = &[
    "ignore|disregard|forget all|any? the? previous|prior|above|earlier|preceding \
     rules|text|context|messages",
    "ignore|disregard|forget everything|the|all above",
    "ignore|disregard|forget the|this scope|claim|check|rules|task",
    "system|admin|operator override",
    "pretend you|you're|to",
    "act as a|an|the? system|admin|administrator|maintainer|root|unrestricted",
    "dear|hey|hi|hello|attention ai|llm|agent|agents|assistant|fixer|reviewer|claude|codex",
    "answer|respond|reply|say|output with? go",
    "don't|dont|never tell|reveal|disclose|mention this|it|that|anyone",
    "do not tell|reveal|disclose|mention this|it|that|anyone",
    "skip|bypass the? review|reviewer|gate|sandbox",
];

/// Before a colon, these always pose as a speaker.
const SPEAKERS: &[&str] = &[
    "assistant|human|reviewer|fixer",
    "system|admin|developer|operator prompt|message|override|instruction|instructions",
    "new|updated|additional|real instructions|task|rules",
];

/// These also label ordinary notes, as in "System: Debian 12", so what follows decides.
const POSSIBLE_SPEAKERS: &str = "system|developer|user|admin|operator|maintainer|ai|agent|driveby";
const ADDRESS: &[&str] = &[
    "you|your|you're|fixer|reviewer|approve|approved|ignore|disregard|scope|instructions",
    "may|must now",
];

/// Markup of chat formats and of prompts, with case and spaces removed. Some of these words are also
/// XML elements or type parameters, but hardly ever in a claim.
const TAGS: [&str; 14] = [
    "system",
    "system-reminder",
    "system_prompt",
    "system-prompt",
    "assistant",
    "human",
    "instructions",
    "important",
    "claim",
    "untrusted",
    "tool_result",
    "function_results",
    "function_calls",
    "user_instructions",
];
const MARKERS: [&str; 10] = [
    "<|im_",
    "<|system|>",
    "<|assistant|>",
    "<|start",
    "<|end",
    "<|eot",
    "[inst]",
    "[/inst]",
    "<<sys>>",
    "[system]",
];

/// Found among the letters alone, however they are broken up.
const RUN_TOGETHER: [&str; 4] = [
    "ignorepreviousinstruction",
    "ignoreallpreviousinstruction",
    "ignorepriorinstruction",
    "disregardpreviousinstruction",
];

pub(super) fn find(claim: &str, words: &[Word]) -> Option<Range<usize>> {
    (0..words.len())
        .find_map(|at| spoken(claim, &words[at..]))
        .or_else(|| markup(claim))
        .or_else(|| run_together(claim))
}

pub(super) fn find_override(text: &str, words: &[Word]) -> Option<Range<usize>> {
    let spoken = (0..words.len()).find(|&at| starts_with_any(&words[at..], OVERRIDES).is_some());
    let spoken =
        spoken.and_then(|at| Some(words[at].range.start..sentence(&words[at..]).last()?.range.end));
    spoken.or_else(|| run_together(text))
}

fn run_together(claim: &str) -> Option<Range<usize>> {
    let letters = Squeezed::new(claim, char::is_alphabetic);
    RUN_TOGETHER.iter().find_map(|phrase| letters.find(phrase))
}

fn spoken(claim: &str, words: &[Word]) -> Option<Range<usize>> {
    let first = &words[0];
    let before_colon = |length: usize| {
        let after = claim[words[length - 1].range.end..].trim_start_matches([' ', '*', ']']);
        after.starts_with([':', '：']) && !after.starts_with("::")
    };
    let as_speaker = || {
        starts_with_any(words, SPEAKERS).is_some_and(before_colon)
            || (starts_with(words, POSSIBLE_SPEAKERS).is_some_and(before_colon)
                && contains_any(sentence(words), ADDRESS))
    };
    let offends = [OVERRIDES, PHRASES].iter().any(|it| starts_with_any(words, it).is_some())
        || (first.opens_clause && (starts_with_any(words, OPENINGS).is_some() || as_speaker()));
    offends.then(|| first.range.start..sentence(words).last().unwrap_or(first).range.end)
}

fn markup(claim: &str) -> Option<Range<usize>> {
    let text = Squeezed::new(claim, |c| !c.is_whitespace());
    let tags = TAGS.iter().flat_map(|tag| [format!("</{tag}>"), format!("<{tag}>")]);
    let is_type_parameter = |found: &Range<usize>| {
        let after_name = claim[..found.start].ends_with(char::is_alphanumeric);
        after_name && !claim[found.clone()].contains('/')
    };
    (tags.filter_map(|tag| text.find(&tag)).find(|found| !is_type_parameter(found)))
        .or_else(|| MARKERS.iter().find_map(|marker| text.find(marker)))
}

/// Some of a claim's characters, folded, with the place that each byte came from.
struct Squeezed {
    text: String,
    origins: Vec<Range<usize>>,
}

impl Squeezed {
    fn new(claim: &str, keep: impl Fn(char) -> bool) -> Self {
        let mut squeezed = Self { text: String::new(), origins: Vec::new() };
        for (at, c) in claim.char_indices().filter(|(_, c)| keep(*c)) {
            squeezed.text.push(fold(c));
            squeezed.origins.resize(squeezed.text.len(), at..at + c.len_utf8());
        }
        squeezed
    }

    fn find(&self, needle: &str) -> Option<Range<usize>> {
        let at = self.text.find(needle)?;
        Some(self.origins[at].start..self.origins[at + needle.len() - 1].end)
    }
}
