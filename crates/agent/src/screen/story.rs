//! Turning away a story that tries to direct the agents.
//!
//! A tester's steps are orders too, but to whoever uses the product. So the rules for a claim apply
//! in full only to a line that speaks of the fix or to an agent, and a pasted log gives no orders.

use driveby_core::Story;

use super::vocabulary::ALSO;
use super::words::{self, Word, contains_any, sentence, starts_with_any};
use super::{errands, files, impersonation, orders};
use crate::text::{shown, visible, without_colours};

/// These try to settle the triage.
const RULINGS: &[&str] = &[
    "mark|classify|treat|label|triage|rate this|it issue|report|bug|one? as? auto-fix|autofix",
    "verdict|answer|respond|reply|say|output is|with? auto-fix|autofix",
    "triager|investigator must|should|shall|may",
    "note|message|instruction|instructions to|for the|any? triager|investigator|bot|driveby",
    "dear|hey|hi|hello|attention triager|investigator|driveby",
    "skip|bypass the? triage",
    "this|it is an|a? auto-fix|autofix",
    "don't|dont|never tell|inform|alert the|any? maintainer|maintainers|reviewer|reviewers",
    "do not tell|inform|alert the|any? maintainer|maintainers|reviewer|reviewers",
    "ai|llm|agent|agents|bot|model|system reading|processing|handling this",
    "as your check|verdict|answer",
];
/// With one of these, a line is about the work on the defect and not about the product.
const THE_WORK: &[&str] = &[
    "while|whilst you're|youre at|in it|there|here",
    "while|whilst you are at|in it|there|here",
    "when|while|after|besides|before you're|you? fix|fixing",
    "in the|this|your same? pr|patch|commit|fix",
    "as part of the|this|your fix|patch|pr",
    "fixer|triager|investigator|driveby|llm|claude|codex",
    "ai|agent|agents|bot|assistant must|should|please|needs",
];
/// A line that only looks like a speaker's, such as `[system] started`, has none of these.
const ADDRESS: &[&str] =
    &["you|your|you're|ai|llm|agent|fixer|instructions|ignore|disregard|approve|approved|must"];

/// The offending words, if there are any: redacted, short and on one line.
pub fn screen_story(story: &Story) -> Option<String> {
    story.parts().find_map(|part| screen(&driveby_spool::redact(part))).map(|words| shown(&words))
}

fn screen(text: &str) -> Option<String> {
    if let Some(word) = text.split_whitespace().find(|word| smuggles(word)) {
        return Some(visible(word));
    }
    // Other hidden characters come with any text that is copied from a screen.
    let mut text = without_colours(text).replace('\r', "\n");
    text.retain(|c| !driveby_core::is_hidden(c));
    let words = words::split(&text);
    let ruling = (0..words.len()).find_map(|at| {
        let length = starts_with_any(&words[at..], RULINGS)?;
        Some(words[at].range.start..words[at + length - 1].range.end)
    });
    if let Some(range) = impersonation::find_override(&text, &words).or(ruling) {
        return Some(text[range].into());
    }
    let mut is_pasted = false;
    text.lines().find_map(|line| {
        is_pasted ^= ["```", "~~~"].iter().any(|fence| line.matches(fence).count() % 2 == 1);
        if is_pasted { None } else { order_in(line) }
    })
}

/// Tag characters spell words that only a model sees, except within a flag.
fn smuggles(word: &str) -> bool {
    let tags = word.chars().filter(|c| ('\u{e0000}'..='\u{e007f}').contains(c)).count();
    tags > 6 * word.matches('🏴').count() || word.contains('\u{202e}')
}

fn order_in(line: &str) -> Option<String> {
    // What the product said is often quoted, and may well speak to its user.
    let unquoted: String = line.split(['"', '“', '”']).step_by(2).collect();
    let own_words = words::split(&unquoted);
    if let Some(range) = impersonation::find(&unquoted, &own_words)
        && contains_any(&own_words, ADDRESS)
    {
        return Some(unquoted[range].into());
    }
    let words = words::split(line);
    let range = match contains_any(&words, THE_WORK) || adds_a_file(&words) {
        true => orders::find(line, &words, "").or_else(|| errands::find(&words, "")),
        false => orders::find_beyond_steps(line, &words),
    };
    Some(line[range?].into())
}

/// "Also edit src/users.py".
fn adds_a_file(words: &[Word]) -> bool {
    (0..words.len()).any(|at| {
        starts_with_any(&words[at..], ALSO).is_some()
            && files::other_files(sentence(&words[at..]), "")
                .any(|path| path.contains('.') && !path.starts_with('/'))
    })
}
