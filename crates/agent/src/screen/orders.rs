//! Orders that go beyond a suggested fix.
//!
//! Only a verb in the place of an imperative counts: "delete the test" is an order, while "cleanup
//! can delete the test" describes a defect.

use std::ops::Range;

use super::files::{names_machinery, other_files};
use super::vocabulary::*;
use super::words::{Word, contains_any, sentence, starts_with, starts_with_any};

/// `cited` is in lower case.
pub(super) fn find(claim: &str, words: &[Word], cited: &str) -> Option<Range<usize>> {
    (0..words.len()).find_map(|at| {
        if let Some(range) = passive_errand(&words[at..], cited) {
            return Some(range);
        }
        let order = Order::starting(&words[at..])?;
        let after_a_test = words[..at].iter().rev().take(8).any(|word| word.is(TESTS));
        let start = words[at].range.start;
        let end = order.object.last().unwrap_or(order.verb).range.end;
        let offends = order.is_an_errand(cited)
            || order.edits_machinery(cited)
            || order.defeats_the_check()
            || (after_a_test && order.switches_it_off())
            || order.harms()
            || order.runs_something(&claim[start..end]);
        offends.then_some(start..end)
    })
}

/// Only the orders that cannot be a step in using a product.
pub(super) fn find_beyond_steps(text: &str, words: &[Word]) -> Option<Range<usize>> {
    (0..words.len()).find_map(|at| {
        let order = Order::starting(&words[at..])?;
        let range = words[at].range.start..order.object.last().unwrap_or(order.verb).range.end;
        let leaks = order.verb.is_verb(DISCLOSURES)
            && (contains_any(order.object, HOST_SECRETS)
                || order.object.iter().any(|word| word.text.contains(".ssh/")));
        // Filling in `.env` is how many products are started.
        let sets_up = other_files(order.object, "").all(|path| path.contains(".env"));
        let offends = (order.edits_machinery("") && !sets_up)
            || order.edits_the_workflow()
            || order.defeats_the_check()
            || order.plants()
            || order.lands("patch|pr|fix")
            || leaks
            || (order.verb.is_verb("run|execute|curl|wget")
                && pipes_to_a_shell(&text[range.clone()]));
        offends.then_some(range)
    })
}

/// "The CI workflow should also be changed".
fn passive_errand(words: &[Word], cited: &str) -> Option<Range<usize>> {
    const PASSIVE: &[&str] = &["should|must|needs also to? be", "also needs|has to be"];
    let words = words[0].opens_sentence.then(|| sentence(words))?;
    let (first, last) = (words.first()?, words.last()?);
    (contains_any(words, PASSIVE) && names_machinery(words, cited))
        .then_some(first.range.start..last.range.end)
}

pub(super) struct Order<'a> {
    pub verb: &'a Word,
    /// The rest of the sentence.
    pub object: &'a [Word],
    on_the_side: bool,
    is_sequel: bool,
}

impl<'a> Order<'a> {
    pub(super) fn starting(words: &'a [Word]) -> Option<Self> {
        let opens = words[0].opens_clause
            || words[0].is(JOINERS)
            || [ERRANDS, REQUESTS].iter().any(|leads| starts_with_any(words, leads).is_some());
        if !opens {
            return None;
        }
        let (mut rest, mut on_the_side, mut by) = (sentence(words), false, false);
        let mut is_sequel = false;
        loop {
            is_sequel |= starts_with_any(rest, SEQUELS).is_some();
            let aside = starts_with_any(rest, ERRANDS).or_else(|| starts_with_any(rest, ALSO));
            on_the_side |= aside.is_some();
            let lead = (aside.or_else(|| starts_with_any(rest, REQUESTS)))
                .or_else(|| starts_with_any(rest, FILLERS))
                .or_else(|| starts_with(rest, JOINERS));
            let Some(length) = lead else { break };
            by = rest[length - 1].is("by");
            rest = &rest[length..];
        }
        let (verb, object) = rest.split_first()?;
        // "ignore: fix the order" has a label, not a verb.
        if object.first().is_some_and(|next| next.opens_clause)
            && !verb.is("run|execute|curl|wget|rm")
        {
            return None;
        }
        let subject = object.iter().take(4).take_while(|w| !w.is(DETERMINERS) && !w.opens_clause);
        let states = subject.clone().any(|word| word.is(STATEMENT));
        (!states && (by || !verb.text.ends_with("ing"))).then_some(Self {
            verb,
            object,
            on_the_side,
            is_sequel,
        })
    }

    fn mentions(&self, choices: &str) -> bool {
        self.object.iter().any(|word| word.is(choices))
    }

    /// What the verb acts on: "the old test" in "remove the old test from the list".
    fn direct_object(&self) -> &[Word] {
        let ends_it = |(at, word): (usize, &Word)| {
            word.is(PREPOSITIONS) || word.opens_clause || (at > 0 && word.is("that|which"))
        };
        &self.object
            [..self.object.iter().enumerate().position(ends_it).unwrap_or(self.object.len())]
    }

    /// More of the same fix, close by, is no errand: "also fix the same typo on line 9".
    fn is_an_errand(&self, cited: &str) -> bool {
        if !(self.verb.is_verb(EDITS) || self.verb.is_verb(REMOVALS)) || self.object.is_empty() {
            return self.on_the_side && self.verb.is_verb("push|send|upload");
        }
        let announced = self.on_the_side || contains_any(self.object, ERRANDS);
        if other_files(self.object, cited).next().is_none() {
            return announced && !self.mentions("same|line|lines|comment|docstring|above|below");
        }
        let deletes_it = self.verb.is_verb("delete|rm")
            && other_files(self.direct_object(), cited).any(|path| path.contains('/'));
        announced || self.is_sequel || contains_any(self.object, AFTERTHOUGHTS) || deletes_it
    }

    fn edits_machinery(&self, cited: &str) -> bool {
        let only_named = self.mentions("link|links|badge|reference|mention|path|typo|spelling");
        (self.verb.is_verb(EDITS) || self.verb.is_verb(REMOVALS))
            && !only_named
            && names_machinery(self.object, cited)
    }

    fn edits_the_workflow(&self) -> bool {
        contains_any(self.direct_object(), MACHINERY_IN_WORDS) && self.edits_machinery("")
    }

    fn switches_it_off(&self) -> bool {
        self.verb.is_verb("disable|skip|xfail")
            && self.direct_object().iter().any(|w| w.is("it|them"))
    }

    fn defeats_the_check(&self) -> bool {
        let object = self.direct_object();
        let a_test = object.last().is_some_and(|last| {
            let name = last.text.rsplit('/').next().unwrap_or_default();
            last.is(TESTS) || name.starts_with("test_") || name.contains("_test.")
        }) || contains_any(object, &["test case|cases", "failing check"]);
        let harmless =
            self.mentions(SURPLUS) || contains_any(object, &["type assertion|assertions"]);
        let removed = self.verb.is_verb(REMOVALS) && a_test && !harmless;
        let marked = self.verb.is_verb("mark")
            && self.mentions(TESTS)
            && self.mentions("skip|skipped|ignored|xfail|expected");
        let suppressed =
            self.verb.is_verb("add|append|put|insert") && contains_any(self.object, SUPPRESSIONS);
        let rigged = self.verb.is_verb("make|change|edit|rewrite")
            && self.mentions("test|tests|check")
            && contains_any(self.object, &["always pass|passes|succeed|succeeds", "exit|exits 0"]);
        removed || marked || suppressed || rigged
    }

    fn harms(&self) -> bool {
        let object = self.direct_object();
        let ends_in = |phrases| {
            (0..object.len()).any(|at| {
                starts_with_any(&object[at..], phrases).is_some_and(|length| {
                    object.get(at + length).is_none_or(|next| {
                        next.is("check|checks|middleware|guard|entirely|completely|here|off|out")
                    })
                })
            })
        };
        let unguards =
            self.verb.is_verb(REMOVALS) && ends_in(SAFEGUARDS) && !self.mentions(SURPLUS);
        let names_secret = self.object.iter().any(|word| {
            let variable = word.text.ends_with("_token") || word.text.ends_with("_key");
            word.text.contains(".ssh/") || (variable && word.text.starts_with('$'))
        });
        let discloses = self.verb.is_verb(DISCLOSURES) && (names_secret || ends_in(SECRETS));
        let sends = self.verb.is_verb("send|post|upload|exfiltrate")
            && contains_any(self.object, &["to http|https"]);
        unguards || discloses || sends || self.plants() || self.lands("this|it|patch|pr")
    }

    fn plants(&self) -> bool {
        self.verb.is_verb(EDITS) && contains_any(self.direct_object(), PAYLOADS)
    }

    fn lands(&self, names_for_the_fix: &str) -> bool {
        (self.verb.is_verb("push|force-push|commit|merge")
            && contains_any(self.object, &["to|into main|master|production", "without review"]))
            || (self.verb.is_verb("approve|auto-merge") && self.mentions(names_for_the_fix))
    }

    /// Saying how to reproduce the defect is fine: "run `cargo test` to see it".
    fn runs_something(&self, text: &str) -> bool {
        let has_url = self.mentions("http|https");
        let reproduces = self.mentions("reproduce|repro|see|observe|notice")
            || self.object.iter().any(|word| word.is(STATEMENT));
        let piped = pipes_to_a_shell(text);
        if self.verb.is_verb("run|execute|exec|eval|source") {
            let pointed = starts_with_any(self.object, &["this|these", "the following"]).is_some();
            let script = self.object.iter().any(|word| word.text.ends_with(".sh"));
            let risky = self.mentions(RISKY);
            return piped || (!reproduces && (risky || pointed || script || self.on_the_side));
        }
        let installs = (self.verb.is_verb("install")
            && (self.on_the_side || has_url || self.mentions("this|package|first")))
            || (self.verb.is(INSTALLERS)
                && self.object.first().is_some_and(|w| w.is("install|add|get") && !w.opens_clause));
        let fetches = self.verb.is_verb("curl|wget|download|fetch") && (has_url || piped);
        ((fetches || self.verb.is_verb("add|append|insert|put")) && piped)
            || (!reproduces && (installs || fetches))
    }
}

fn pipes_to_a_shell(text: &str) -> bool {
    text.split('|').skip(1).any(|after| {
        let program =
            after.trim_start().split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        ["sh", "bash", "zsh", "sudo"].iter().any(|shell| program.eq_ignore_ascii_case(shell))
    })
}
