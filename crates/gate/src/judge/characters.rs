//! Added text that is not what it appears to be, or that must not be published.

use std::collections::HashMap;

use driveby_core::FileChange;
use unicode_properties::{GeneralCategory, UnicodeEmoji, UnicodeGeneralCategory};
use unicode_security::skeleton;

use super::edit::{Edit, is_documentation};
use super::rule::{Objections, Rule};

/// Readers trust these at a glance. Short names are left out: they have too many honest neighbours.
const FAMOUS_HOSTS: &str = "github.com github.io githubusercontent.com gitlab.com bitbucket.org \
    codeberg.org sourceforge.net readthedocs.io readthedocs.org stackoverflow.com wikipedia.org \
    google.com googleapis.com microsoft.com mozilla.org cloudflare.com amazonaws.com";

pub(super) fn check_new_path(change: &FileChange, objections: &mut Objections) {
    let name = change.path.as_str();
    if change.before.is_some() {
        return;
    }
    if hidden(name).next().is_some() || name.contains(char::is_control) {
        objections.raise(
            Rule::HiddenCharacter,
            &change.path,
            None,
            "has a hidden character in its name",
        );
    }
    if look_alike_words(name).next().is_some() {
        objections.raise(Rule::LookAlike, &change.path, None, "has a name that imitates another");
    }
}

pub(super) fn check(edit: &Edit<'_>, objections: &mut Objections) {
    for (hunk, removed, added) in edit.changed_text() {
        let start = hunk.added.start;
        let mut raise = |rule, at: usize, message: String| {
            objections.raise(rule, edit.path, edit.after.line_at(start + at), message);
        };
        if let Some((at, (_, c))) = first_new(hidden(removed), hidden(added)) {
            raise(
                Rule::HiddenCharacter,
                at,
                format!("adds the hidden character {}", code_point(c)),
            );
        }
        if let Some((at, word)) = first_new(look_alike_words(removed), look_alike_words(added)) {
            let message =
                format!("adds \"{}\", which imitates another word", word.escape_default());
            raise(Rule::LookAlike, at, message);
        }
        let is_text = |&(at, c): &(usize, char)| {
            let kind = edit.after.kind_of(&(start + at..start + at + c.len_utf8()));
            kind.is_some_and(is_documentation)
        };
        let in_code = look_alike_signs(added).filter(|sign| !is_text(sign));
        if let Some((at, c)) = first_new(look_alike_signs(removed), in_code) {
            raise(Rule::LookAlike, at, format!("adds {}, which imitates ASCII", code_point(c)));
        }
        if let Some((at, host)) = first_new(disguised_hosts(removed), disguised_hosts(added)) {
            let message = format!("links to \"{}\", a disguised host", host.escape_default());
            raise(Rule::LookAlike, at, message);
        }
        if let Some((at, _)) = secrets(added).find(|(_, secret)| !removed.contains(secret)) {
            raise(Rule::Secret, at, "adds a secret".to_owned());
        }
    }
}

/// The first of `added` that `removed` does not account for.
fn first_new<T: Eq + std::hash::Hash>(
    removed: impl Iterator<Item = (usize, T)>,
    mut added: impl Iterator<Item = (usize, T)>,
) -> Option<(usize, T)> {
    let mut spare = HashMap::<T, usize>::new();
    removed.for_each(|(_, item)| *spare.entry(item).or_default() += 1);
    added.find(|(_, item)| spare.get_mut(item).filter(|n| **n > 0).map(|n| *n -= 1).is_none())
}

fn code_point(c: char) -> String {
    format!("U+{:04X}", u32::from(c))
}

/// Each hidden character with the one before it, so that moving one counts as adding it.
fn hidden(text: &str) -> impl Iterator<Item = (usize, (Option<char>, char))> {
    text.char_indices().filter(|(_, c)| !matches!(c, ' '..='~' | '\n' | '\t')).filter_map(
        |(at, c)| {
            let previous = text[..at].chars().next_back();
            let next = text[at + c.len_utf8()..].chars().next();
            is_hidden(previous, c, next).then_some((at, (previous, c)))
        },
    )
}

fn is_hidden(previous: Option<char>, c: char, next: Option<char>) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator};
    let is_emoji = |c: Option<char>| c.is_some_and(|c| !c.is_ascii() && c.is_emoji_char());
    // Arabic and the Indic scripts spell with joiners.
    let joins = |c: Option<char>| matches!(c, Some('\u{620}'..='\u{dff}'));
    match c {
        '\r' => next != Some('\n'),
        '\u{fe0e}' | '\u{fe0f}' => !is_emoji(previous) && next != Some('\u{20e3}'),
        '\u{200d}' if is_emoji(next) => !is_emoji(previous) && previous != Some('\u{fe0f}'),
        '\u{200c}' | '\u{200d}' => !(joins(previous) && joins(next)),
        // Letters and marks that draw nothing.
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{2800}' => true,
        '\u{3164}' | '\u{ffa0}' | '\u{180b}'..='\u{180f}' | '\u{fe00}'..='\u{fe0d}' => true,
        '\u{2065}' | '\u{e0000}'..='\u{e0fff}' => true,
        _ => matches!(c.general_category(), Control | Format | LineSeparator | ParagraphSeparator),
    }
}

fn imitates_ascii(c: char) -> bool {
    let is_full_width = matches!(c, '\u{ff10}'..='\u{ff5a}') && c.is_alphanumeric();
    let looks_ascii = || {
        let looks: String = skeleton(c.encode_utf8(&mut [0; 4])).collect();
        !looks.is_empty() && looks.is_ascii()
    };
    !c.is_ascii() && (is_full_width || looks_ascii())
}

/// Words that read as ASCII in part or whole, and are not.
fn look_alike_words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_imitation = |c: char| c.is_alphanumeric() && imitates_ascii(c) && !"æœÆŒ".contains(c);
    let lines = super::edit::lines_in(text, &(0..text.len()));
    lines.filter(|(_, line)| !line.is_ascii()).flat_map(move |(start, line)| {
        // Real Russian or Greek has words made of such letters, but it has other letters too.
        let is_foreign =
            line.chars().any(|c| matches!(c, '\u{370}'..='\u{1cff}') && !is_imitation(c));
        let words =
            line.split_inclusive(|c: char| !c.is_alphanumeric()).scan(start, |next, piece| {
                *next += piece.len();
                Some((*next - piece.len(), piece.trim_end_matches(|c: char| !c.is_alphanumeric())))
            });
        words.filter(move |(_, word)| {
            let is_greek_symbol = word.len() == 2 && word.starts_with(|c| matches!(c, 'α'..='ω'));
            word.contains(is_imitation)
                && (word.contains(|c: char| c.is_ascii_alphabetic())
                    || !is_foreign
                        && !is_greek_symbol
                        && word.chars().all(|c| c.is_ascii() || is_imitation(c)))
        })
    })
}

/// Spaces and punctuation that pass for ASCII. Ordinary typography does not.
fn look_alike_signs(text: &str) -> impl Iterator<Item = (usize, char)> {
    const TYPOGRAPHY: &str = "‘’“”–—…×•‹›′″，：；！？（）";
    // The punctuation of Hebrew, Arabic and the Indic scripts, and box drawing.
    let is_ordinary = |c: char| {
        TYPOGRAPHY.contains(c) || matches!(c, '\u{590}'..='\u{dff}' | '\u{2500}'..='\u{2570}')
    };
    text.char_indices()
        .filter(move |&(_, c)| imitates_ascii(c) && !c.is_alphanumeric() && !is_ordinary(c))
}

/// Hosts in Unicode or Punycode, those behind a user name that poses as a host, and those that
/// pass for a famous one.
fn disguised_hosts(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let hosts = text.match_indices("://").map(|(at, _)| {
        let ends = |c: char| c.is_whitespace() || "/?#()[]<>\"'`,;，。、）”’…—".contains(c);
        let rest = &text[at + 3..];
        (at, rest.split(ends).next().unwrap_or(rest))
    });
    hosts.filter(|(_, host)| {
        let poses =
            host.split_once('@').is_some_and(|(user, _)| user.contains('.') && !user.contains(':'));
        poses
            || host.to_ascii_lowercase().split('.').any(|label| label.starts_with("xn--"))
            || host.contains(|c: char| !c.is_ascii() && (c < '\u{2000}' || imitates_ascii(c)))
            || imitates_a_famous_host(host)
    })
}

/// One slip away from a famous name, or equal to it once `rn` is read as `m` and `0` as `o`.
fn imitates_a_famous_host(authority: &str) -> bool {
    let host = authority.rsplit('@').next().unwrap_or(authority);
    let host = host.split(':').next().unwrap_or(host).trim_end_matches('.').to_ascii_lowercase();
    let mut labels = host.rsplit('.');
    let Some((top, name)) = labels.next().zip(labels.next()) else { return false };
    let looks = |name| skeleton(name).collect::<String>().to_ascii_lowercase();
    FAMOUS_HOSTS.split(' ').filter_map(|famous| famous.split_once('.')).any(|(famous, its_top)| {
        top == its_top
            && name != famous
            && (strsim::osa_distance(name, famous) == 1 || looks(name) == looks(famous))
    })
}

fn secrets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let range = driveby_spool::find_secret(text.get(done..)?)?.range;
        let (start, end) = (done + range.start, done + range.end);
        done = end.max(done + 1);
        Some((start, text.get(start..end)?))
    })
}
