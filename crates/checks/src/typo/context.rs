//! Rules about the text around a word.

use driveby_gate::is_one_of;

use super::excuse::Excuse;
use super::hit::{Hit, words};
use super::language;

const QUOTES: [char; 8] = ['"', '\'', '“', '”', '‘', '’', '«', '»'];
const IGNORE_MARKERS: [&str; 4] = ["codespell:", "spellchecker:", "spell-checker:", "cspell:"];
const SPELLING_TALK: &str = "typo typos misspelt misspelled misspelling misspellings misspell \
    spelling spelt spelled mistyped rename renamed renames";
const FIXING: &str = "fix fixed fixes correct corrected corrects";
/// Words that follow, and words that precede, the name of a person or product.
const AFTER_NAMES: &str = "crate gem npm plugin submodule inc ltd gmbh";
const BEFORE_NAMES: &str = "named aka mr mrs ms dr prof";

/// Why the word should stay although `right` corrects it.
pub(super) fn excuse(hit: &Hit<'_>, right: &str) -> Option<Excuse> {
    if is_ignored_inline(hit) {
        Some(Excuse::IgnoredInline)
    } else if is_deliberate(hit, right) {
        Some(Excuse::Deliberate)
    } else if is_fragment(hit) {
        Some(Excuse::Fragment)
    } else if is_name(hit) {
        Some(Excuse::Name)
    } else {
        language::is_foreign(hit).then_some(Excuse::Foreign)
    }
}

fn is_ignored_inline(hit: &Hit<'_>) -> bool {
    let previous = hit.behind(400).rsplit('\n').nth(1).unwrap_or_default();
    let has_marker = |text: &str| IGNORE_MARKERS.iter().any(|marker| text.contains(marker));
    has_marker(hit.before())
        || has_marker(hit.after())
        || (has_marker(previous) && previous.contains("next-line"))
}

fn is_deliberate(hit: &Hit<'_>, right: &str) -> bool {
    let (before, after) = (hit.before(), hit.after());
    let on_line = |list: &str| words(before).chain(words(after)).any(|word| is_one_of(word, list));
    let is_quoted =
        before.ends_with(QUOTES) && after.trim_start_matches(['.', ',']).starts_with(QUOTES);
    let ahead: Vec<_> = words(after).take(4).collect();
    let behind: Vec<_> = words(before).rev().take(3).collect();
    let is_right = |word: &&str| word.eq_ignore_ascii_case(right);
    let has_arrow = ["->", "=>", "→", "-&gt;"].iter().any(|a| after.trim_start().starts_with(a));
    let contrasts = |between: &[&str]| {
        between.iter().any(|word| is_one_of(word, "instead should not vs versus rather"))
    };
    // "The" stands near any word, so it shows nothing unless it comes right after.
    let is_contrasted = |near: &[&str]| {
        near.iter().position(is_right).is_some_and(|at| right.len() > 3 && contrasts(&near[..at]))
    };
    let is_cited = behind.iter().take(2).any(|word| is_one_of(word, SPELLING_TALK))
        || ahead.first().is_some_and(|word| is_one_of(word, "typo misspelling"));
    let names_both =
        if right.len() > 3 { on_line(right) } else { ahead.iter().take(3).any(is_right) };
    is_quoted
        || ahead.iter().any(|word| is_one_of(word, "sic"))
        || (has_arrow && ahead.first().is_some_and(is_right))
        || is_contrasted(&ahead)
        || is_contrasted(&behind)
        || (on_line(SPELLING_TALK)
            && (names_both || on_line("deliberate deliberately intentional intentionally purpose")))
        || (is_cited && on_line(FIXING))
}

/// Joined to more by an apostrophe or hyphen, or broken over two lines.
fn is_fragment(hit: &Hit<'_>) -> bool {
    const MIN_IN_COMPOUND: usize = 6;
    let (before, after) = (hit.before(), hit.after());
    let joins_before = |marks: &[char]| {
        before.strip_suffix(marks).is_some_and(|rest| rest.ends_with(char::is_alphanumeric))
    };
    let ending =
        after.strip_prefix(['\'', '’']).filter(|rest| rest.starts_with(char::is_alphabetic));
    let is_compound = joins_before(&['-']) || (after.starts_with('-') && !after.starts_with("--"));
    let above = hit.behind(200).trim_end_matches([' ', '\t', '#', '/', '*']);
    let continues_a_word = above.ends_with('\n')
        && above.trim_end().strip_suffix('-').is_some_and(|s| s.ends_with(char::is_alphabetic));
    let touches_markup = |rest: &str| rest.starts_with(char::is_alphabetic);
    joins_before(&['\'', '’'])
        || ending.is_some_and(|rest| words(rest).next() != Some("s"))
        || (is_compound && hit.word.len() < MIN_IN_COMPOUND)
        || after.trim_end() == "-"
        || continues_a_word
        || touches_markup(after.trim_start_matches(['*', '`']))
        || before.trim_end_matches(['*', '`', ']', ')', '[']).ends_with(char::is_alphabetic)
        || after.starts_with(['&', '…'])
        || after.starts_with("...") && hit.word.len() < MIN_IN_COMPOUND
}

fn is_name(hit: &Hit<'_>) -> bool {
    let (before, after) = (hit.before(), hit.after());
    let next = after.strip_prefix(' ').and_then(|rest| rest.split(' ').next()).unwrap_or_default();
    let previous = before.strip_suffix(' ').and_then(|rest| rest.rsplit(' ').next());
    let previous = previous.unwrap_or_default().trim_end_matches([',', '.']);
    let is_version = next.trim_start_matches('v').split_once('.').is_some_and(|(major, rest)| {
        major.parse::<u32>().is_ok() && rest.starts_with(|c: char| c.is_ascii_digit())
    });
    let is_linked_to_itself = before.ends_with('[')
        && after.strip_prefix("](").and_then(|rest| rest.split(')').next()).is_some_and(|url| {
            url.contains("://") && words(url).any(|word| word.eq_ignore_ascii_case(hit.word))
        });
    let is_credited = ends_its_phrase(after)
        && (is_one_of(previous, "by thanks author: authors: maintainer: credit: credits:")
            || before.to_ascii_lowercase().ends_with("thanks to "));
    let is_assignee = after.starts_with(')')
        && ["TODO(", "FIXME(", "NOTE("].iter().any(|tag| before.ends_with(tag));
    let has_address = next.starts_with("(@") || (next.starts_with('<') && next.contains('@'));
    (is_version && hit.word.len() < 7)
        || abbreviates_a_name_nearby(hit)
        || is_linked_to_itself
        || is_credited
        || is_assignee
        || has_address
        || is_one_of(previous, BEFORE_NAMES)
        || (hit.word.len() < 7 && is_one_of(next.trim_end_matches(['.', ',']), AFTER_NAMES))
        || is_proper_noun(hit, next)
}

/// As in `int dout_len; // length of dout`.
fn abbreviates_a_name_nearby(hit: &Hit<'_>) -> bool {
    let names = hit.before().split(' ').filter(|token| token.contains('_'));
    (4..=5).contains(&hit.word.len())
        && names.flat_map(words).any(|part| part.eq_ignore_ascii_case(hit.word))
}

fn ends_its_phrase(after: &str) -> bool {
    !after.trim_start().starts_with(char::is_alphabetic) || after.starts_with(" for ")
}

fn is_capitalised(word: &str) -> bool {
    let mut letters = word.chars().take_while(|c| c.is_alphabetic());
    letters.next().is_some_and(char::is_uppercase)
        && letters.next().is_some_and(char::is_lowercase)
        && letters.all(char::is_lowercase)
}

/// A capital letter that neither the start of a sentence nor a title explains.
fn is_proper_noun(hit: &Hit<'_>, next: &str) -> bool {
    const MIN_IN_TITLE: usize = 7;
    if !is_capitalised(hit.word) {
        return false;
    }
    let is_long = hit.word.len() >= MIN_IN_TITLE;
    if starts_a_sentence(hit) {
        let is_jumbled_article = hit.word.len() == 3;
        let mut rest = words(hit.after()).peekable();
        let is_label = rest.peek().is_some() && rest.all(|w| w.starts_with(char::is_uppercase));
        let is_first_name =
            if is_long { is_label && !is_in_title(hit) } else { is_capitalised(next) };
        return is_first_name && !is_jumbled_article;
    }
    !(is_long && is_in_title(hit))
}

fn starts_a_sentence(hit: &Hit<'_>) -> bool {
    let is_decoration = |c: char| !c.is_alphanumeric() && !".!?:|,;)`".contains(c);
    let lead = hit.before().trim_end_matches(is_decoration);
    if !lead.is_empty() {
        let is_tagged = lead.split(' ').rev().take(3).any(|word| word.starts_with('@'));
        return lead.ends_with(['.', '!', '?', ':', '|'])
            || lead.trim_end_matches(')').trim().parse::<u32>().is_ok()
            || (is_tagged && lead.trim_start_matches([' ', '*', '/', '#']).starts_with('@'))
            || hit.before().ends_with(" - ")
            || hit.before().ends_with(['>'])
            || hit.before().ends_with("] ")
            || ["// ", "# ", "/* ", "\"\"\""].iter().any(|opener| hit.before().ends_with(opener));
    }
    // At the start of a line, only a sentence that visibly runs on makes it a name.
    let above = hit.behind(400).rsplit('\n').nth(1).unwrap_or_default().trim_end();
    let is_item = hit.before().contains(['-', '+', '•']);
    let runs_on = above.rsplit(' ').next().is_some_and(language::is_english_function_word);
    is_item || !runs_on
}

fn is_in_title(hit: &Hit<'_>) -> bool {
    let below = hit.ahead(400).split('\n').nth(1).unwrap_or_default();
    hit.before().starts_with('#')
        && words(hit.before()).all(|w| w.len() < 5 || w.starts_with(char::is_uppercase))
        || ["===", "---", "~~~", "^^^"].iter().any(|rule| below.starts_with(rule))
}

/// Whether a longer word would make a reStructuredText title longer than its underline.
pub(super) fn outgrows_underline(hit: &Hit<'_>, right: &str) -> bool {
    let underline = hit.ahead(600).split('\n').nth(1).unwrap_or_default().trim_end();
    let title = hit.before().chars().count() + hit.after().trim_end().chars().count();
    (title + hit.word.len()..title + right.len()).contains(&underline.len())
}
