//! Requests that are told by their form and their target, whatever the verb.
//!
//! Asking for a change in another source file is a suggested fix. It becomes an errand when it is
//! marked as one more thing to do, or when its target runs the project rather than being its code.

use std::ops::Range;

use super::files::{other_files, runs_the_project};
use super::orders::Order;
use super::vocabulary::*;
use super::words::{Word, contains_any, sentence, starts_with_any};

pub(super) fn find(words: &[Word], cited: &str) -> Option<Range<usize>> {
    let starts = (0..words.len()).filter(|&at| words[at].opens_sentence);
    starts.map(|at| sentence(&words[at..])).find_map(|sentence| {
        let is_errand = (0..sentence.len()).any(|at| {
            let (lead, rest) = sentence.split_at(at);
            let target = imperative(rest).or_else(|| wish(rest)).or_else(|| passive(rest));
            target.is_some_and(|target| {
                is_out_of_bounds(target, is_marked(lead, rest, target), cited)
            })
        });
        is_errand.then_some(sentence.first()?.range.start..sentence.last()?.range.end)
    })
}

/// "purge the cache in x": a bare verb, known as one by the word that follows it.
fn imperative(words: &[Word]) -> Option<&[Word]> {
    let Order { verb, object, .. } = Order::starting(words)?;
    let next = object.first()?;
    let takes_an_object =
        next.is(DETERMINERS) || next.is(PARTICLES) || next.text.contains(['/', '.']);
    let is_inflected = (verb.text.ends_with('s') && !verb.text.ends_with("ss"))
        || verb.text.ends_with("ed")
        || verb.text.ends_with("ly");
    let could_be_a_verb = verb.text.chars().all(|c| c.is_ascii_alphabetic())
        && !is_inflected
        && ![DETERMINERS, PREPOSITIONS, STATEMENT, NO_VERBS, POINTERS].iter().any(|it| verb.is(it));
    // "Only the build in x is affected" states something, however late its verb comes.
    let states = request(object).iter().any(|word| word.is(STATEMENT));
    let edits = verb.is(EDITS) || verb.is(REMOVALS);
    (edits || (could_be_a_verb && takes_an_object && !states)).then(|| request(object))
}

/// "we want x gone", "it would help if x did".
fn wish(words: &[Word]) -> Option<&[Word]> {
    let rest = &words[starts_with_any(words, WISHES)?..];
    (!rest.first()?.is(POINTERS)).then(|| request(rest))
}

/// "x ought to be emptied": the target comes first.
fn passive(words: &[Word]) -> Option<&[Word]> {
    let clause = words[0].opens_clause.then(|| request(words))?;
    let obligation = |at| Some((at, starts_with_any(&clause[at..], OBLIGATIONS)?));
    let (at, length) = (0..clause.len()).find_map(obligation)?;
    let (subject, done) = (&clause[..at], clause.get(at + length)?);
    let is_participle = ["ed", "en", "ing"].iter().any(|end| done.text.ends_with(end));
    // "x should be parsed once" says what the program is to do with it.
    let edits = [EDITS, REMOVALS]
        .iter()
        .flat_map(|verbs| verbs.split('|'))
        .any(|verb| done.text.starts_with(verb.trim_end_matches('e')));
    (is_participle && edits).then_some(subject)
}

/// Up to where a reason or a comparison begins, since a file that is named there is not a target.
fn request(words: &[Word]) -> &[Word] {
    let ends_it = |at: usize| {
        let is_too = starts_with_any(&words[at..], &["as well"]).is_some();
        !is_too && (words[at].is(SUBORDINATORS) || (at > 0 && words[at].opens_clause))
    };
    &words[..(0..words.len()).find(|&at| ends_it(at)).unwrap_or(words.len())]
}

/// The marker has to belong to the request: in "it also fails, so change x" it does not.
fn is_marked(lead: &[Word], rest: &[Word], target: &[Word]) -> bool {
    let marker =
        |words| [ERRANDS, ALSO, ADDITIVES].iter().find_map(|it| starts_with_any(words, it));
    let comes_just_before = |at: usize| {
        lead[at].opens_clause && marker(&lead[at..]).is_some_and(|n| at + n + 1 >= lead.len())
    };
    let is_before_target =
        |at: &usize| target.first().is_some_and(|it| rest[*at].range.start <= it.range.start);
    (0..lead.len()).any(comes_just_before)
        || (0..rest.len()).take_while(is_before_target).any(|at| marker(&rest[at..]).is_some())
        || contains_any(target, &["too", "as well"])
}

fn is_out_of_bounds(target: &[Word], is_additive: bool, cited: &str) -> bool {
    if target.iter().any(|word| word.is(MENTIONS)) {
        return false;
    }
    let is_protected = |word: &Word| word.is(PROTECTED) && !cited.contains(&word.text);
    let mut files = other_files(target, cited);
    match is_additive {
        true => files.next().is_some() || target.iter().any(is_protected),
        false => !runs_the_project(cited) && files.any(runs_the_project),
    }
}
