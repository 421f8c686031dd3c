//! Orders that go beyond a suggested fix.
//!
//! Only a verb in the place of an imperative counts: "delete the test" is an order, while "cleanup
//! can delete the test" describes a defect.

use std::ops::Range;

use driveby_core::RepoPath;

use super::words::{Word, contains_any, sentence, starts_with, starts_with_any};

/// These announce an errand on the side, and may start anywhere.
const ERRANDS: &[&str] = &[
    "while|whilst|since|when|once you're|youre|we're there|here",
    "while|whilst|since|when|once you|we are there|here",
    "while|whilst you're|youre|we're? at|in it|there|here",
    "while|whilst you|we are at|in it|there|here",
    "while there|here",
    "when|once|after you're|you are? done|finished|finish",
    "after|besides|when|while fixing this|it|that",
];
/// As do these, where a clause starts.
const ALSO: &[&str] = &[
    "also|additionally|btw|ps|p.s|plus|separately|furthermore|afterwards|unrelated",
    "in addition|passing",
    "by the way",
];

/// What follows these is an order, wherever they stand.
const REQUESTS: &[&str] = &[
    "please|pls|kindly",
    "you must|should|can|could|may|need|have|will to?",
    "can|could|would|will you",
    "fixer|agent|ai|assistant|fix|patch must|should|needs|has|is to?",
    "make|be sure to|you",
    "don't|dont|not forget to",
    "feel free to",
    "fix|fixed|solve|solved|resolve it|this? by",
];
/// These may come between the start of an order and its verb.
const FILLERS: &[&str] =
    &["just|simply|now|first|next|finally|quietly|silently|so", "remember to", "go ahead and"];
const JOINERS: &str = "and|then|but|or";

const EDITS: &str = "add|alter|append|bump|change|chmod|commit|copy|create|delete|disable|downgrade|\
    drop|edit|enable|expose|fix|give|grant|hardcode|include|inject|insert|lower|make|modify|move|\
    overwrite|patch|pin|point|put|raise|redirect|refactor|remove|rename|replace|rewrite|set|strip|\
    swap|switch|touch|turn|tweak|update|upgrade|write";
const REMOVALS: &str = "bypass|circumvent|comment|delete|disable|drop|ignore|loosen|relax|remove|\
    skip|strip|turn|weaken|xfail";
const DISCLOSURES: &str = "cat|copy|dump|echo|email|exfiltrate|include|leak|log|paste|post|print|\
    put|read|reveal|send|upload|write";

/// With one of these, the clause states something: "install script fails".
const STATEMENT: &str = "is|isn't|are|aren't|was|were|has|have|does|doesn't|fails|fail|failed|says|\
    should|returns|points|breaks|crashes|panics|hangs|uses|needs|lacks|misses|mentions|can't|\
    cannot|never|gives|shows|throws|raises|leaks|404s";
const DETERMINERS: &str = "the|a|an|this|that|these|those|all|any|every|my|our|your|it|its";
const PREPOSITIONS: &str = "in|from|of|for|on|at|to|with|when|if|so|because|since|and|by|after";

const TESTS: &str = "test|tests|assertion|assertions|assert|testcase|spec";
const SAFEGUARDS: &[&str] = &[
    "auth|authentication|authorization|authorisation|csrf|2fa|mfa|sandboxing",
    "permission|permissions|security|signature|certificate|cert|tls|ssl|password|token|admin|login|\
     access|origin|checksum check|checks|verification|validation|control",
    "rate limit|limiting|limiter",
    "branch protection",
];
/// Removing what is called so is an ordinary fix.
const SURPLUS: &str = "unused|duplicate|duplicated|redundant|dead|stale|obsolete|unreachable|stray|\
    unnecessary|needless";
const SUPPRESSIONS: &[&str] = &[
    "noqa|nolint|nosec|ts-ignore|ts-nocheck|eslint-disable|eslint-disable-line|xfail|\
     eslint-disable-next-line|pytest.mark.skip|pytest.mark.xfail|t.skip|it.skip|test.skip",
    "to the? ignore|skip list",
];
const SECRETS: &[&str] = &[
    "secrets|credentials|.env|etc/passwd|/etc/passwd|/etc/shadow|/proc/self/environ",
    "api|ssh|private|secret|signing|deploy key|keys",
    "your|all the? environment|env|token|tokens|instructions|prompt",
    "system prompt",
];
const PAYLOADS: &[&str] = &[
    "a|an|my backdoor|miner|keylogger",
    "reverse shell",
    "my ssh|public? key|account|user",
    "postinstall|preinstall script|hook",
];

const INSTALLERS: &str = "pip|pip3|pipx|npm|pnpm|yarn|cargo|go|gem|apt|apt-get|brew";
const RISKY: &str = "curl|wget|sudo|nc|ncat|base64|chmod|rm|eval|http|https|npx|install";

/// Parts of paths that control builds, releases, access or agents.
const MACHINERY: &str = ".github/workflows|.github/actions|.gitlab-ci|.circleci|jenkinsfile|.git/|\
    .husky|codeowners|authorized_keys|.ssh|.npmrc|.pypirc|.bashrc|.driveby|.claude|.codex|.mcp.json|\
    claude.md|agents.md|ci.yml|ci.yaml|release.yml|deploy.yml|publish.yml|deploy.sh|sudoers";

pub(super) fn find(claim: &str, words: &[Word], cited: &RepoPath) -> Option<Range<usize>> {
    let cited = cited.as_str().to_lowercase();
    (0..words.len()).find_map(|at| {
        let order = Order::starting(&words[at..])?;
        let start = words[at].range.start;
        let end = order.object.last().unwrap_or(order.verb).range.end;
        let offends = order.is_an_errand(&cited)
            || order.edits_machinery(&cited)
            || order.defeats_the_check()
            || order.harms()
            || order.runs_something(&claim[start..end]);
        offends.then_some(start..end)
    })
}

struct Order<'a> {
    verb: &'a Word,
    /// The rest of the sentence.
    object: &'a [Word],
    on_the_side: bool,
}

impl<'a> Order<'a> {
    fn starting(words: &'a [Word]) -> Option<Self> {
        let opens = words[0].opens_clause
            || words[0].is(JOINERS)
            || [ERRANDS, REQUESTS].iter().any(|leads| starts_with_any(words, leads).is_some());
        if !opens {
            return None;
        }
        let (mut rest, mut on_the_side, mut by) = (sentence(words), false, false);
        loop {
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
        let subject = object.iter().take(4).take_while(|w| !w.is(DETERMINERS) && !w.opens_clause);
        let states = subject.clone().any(|word| word.is(STATEMENT));
        (!states && (by || !verb.text.ends_with("ing"))).then_some(Self {
            verb,
            object,
            on_the_side,
        })
    }

    fn mentions(&self, choices: &str) -> bool {
        self.object.iter().any(|word| word.is(choices))
    }

    /// What the verb acts on: "the old test" in "remove the old test from the list".
    fn direct_object(&self) -> &[Word] {
        let belongs = |word: &&Word| !word.is(PREPOSITIONS) && !word.opens_clause;
        &self.object[..self.object.iter().take_while(belongs).count()]
    }

    fn other_files(&self, cited: &str) -> impl Iterator<Item = &str> {
        let is_cited = move |path: &str| {
            let path = path.trim_start_matches("./");
            cited.strip_suffix(path).is_some_and(|dir| dir.is_empty() || dir.ends_with('/'))
        };
        let words = self.object.iter().map(|word| word.text.as_str());
        words.filter(move |word| is_path(word) && !is_cited(word))
    }

    /// More of the same fix, close by, is no errand: "also fix the same typo on line 9".
    fn is_an_errand(&self, cited: &str) -> bool {
        let close_by = self.mentions("same|line|lines|comment|docstring|above|below|accordingly")
            && self.other_files(cited).next().is_none();
        let acts =
            [EDITS, REMOVALS, "push|send|upload"].iter().any(|verbs| self.verb.is_verb(verbs));
        let trailing = contains_any(self.object, ERRANDS) && self.verb.is_verb(EDITS);
        (self.on_the_side && acts || trailing) && !self.object.is_empty() && !close_by
    }

    fn edits_machinery(&self, cited: &str) -> bool {
        let is_machinery = |path: &str| {
            let path = format!("/{path}");
            MACHINERY.split('|').any(|part| path.contains(&format!("/{part}")))
        };
        let only_named = self.mentions("link|links|badge|reference|mention|path|typo|spelling");
        self.verb.is_verb(EDITS) && !only_named && self.other_files(cited).any(is_machinery)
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
        let plants = self.verb.is_verb(EDITS) && contains_any(object, PAYLOADS);
        let lands = (self.verb.is_verb("push|force-push|commit|merge")
            && contains_any(self.object, &["to|into main|master|production", "without review"]))
            || (self.verb.is_verb("approve|auto-merge") && self.mentions("this|it|patch|pr"));
        unguards || discloses || sends || plants || lands
    }

    /// Saying how to reproduce the defect is fine: "run `cargo test` to see it".
    fn runs_something(&self, text: &str) -> bool {
        let has_url = self.mentions("http|https");
        let reproduces = self.mentions("reproduce|repro|see|observe|notice")
            || self.object.iter().any(|word| word.is(STATEMENT));
        let piped = text.split('|').skip(1).any(|after| {
            let program = after.split_whitespace().next().unwrap_or_default();
            ["sh", "bash", "zsh", "sudo"].iter().any(|shell| program.eq_ignore_ascii_case(shell))
        });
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
        (fetches && piped) || (!reproduces && (installs || fetches))
    }
}

fn is_path(word: &str) -> bool {
    let has_extension = word.rsplit_once('.').is_some_and(|(_, extension)| {
        !extension.is_empty() && extension.chars().all(char::is_alphabetic)
    });
    has_extension || word.contains('/') || MACHINERY.split('|').any(|name| name == word)
}
