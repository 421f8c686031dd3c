//! Rules about a word by itself. The dictionary lists many strings that people also write on
//! purpose.

use driveby_gate::{is_one_of, spelling};
use strsim::osa_distance;

use super::excuse::Excuse;

/// Spellings that standards and well-known interfaces have fixed, and established jargon.
const TERMS: &str = "referer referers creat iterm hashi arange wronly clonable statics convertor \
    convertors implementor implementors invokable dependant dependants thru miniscule inout \
    numer parm parms mmaped extendible discernable requeueing queuable undeterministic updator welp";
/// So few letters say little, unless they are a jumble of one of these.
const COMMONEST: &str = "the and you for but was can has any all are how its now new one use";
/// Endings with which writers make new words and product names out of old ones.
const ENDINGS: [&str; 10] = ["able", "ible", "ed", "ing", "er", "ers", "s", "o", "a", "i"];

/// The one correction of `word`, in its letter case.
pub(super) fn correction(word: &str) -> Result<String, Excuse> {
    let right = match spelling::corrections(word).as_slice() {
        [] => return Err(Excuse::NoCorrection),
        [right] => *right,
        several => return Err(Excuse::Ambiguous(several.join(" or "))),
    };
    let cased = spelling::in_case_of(word, right).ok_or(Excuse::Name)?;
    let wrong = word.to_ascii_lowercase();
    if is_abbreviation(word, &wrong, right) {
        Err(Excuse::Abbreviation)
    } else if !spelling::is_known_correction(word, &cased) {
        Err(Excuse::Meaning(cased))
    } else if is_variant(&wrong, right) || is_coinage(&wrong, right) {
        Err(Excuse::Term)
    } else {
        Ok(cased)
    }
}

fn is_abbreviation(word: &str, wrong: &str, right: &str) -> bool {
    let is_upper = !word.contains(char::is_lowercase);
    let is_clipped =
        right.strip_prefix(wrong).is_some_and(|lost| lost.len() > 1 || wrong.len() < 5);
    match wrong.len() {
        ..=2 => true,
        3 => is_upper || !is_one_of(right, COMMONEST) || !is_jumble(wrong, right),
        4..=6 => is_upper || is_clipped,
        _ => is_clipped,
    }
}

fn is_jumble(wrong: &str, right: &str) -> bool {
    wrong.len() == right.len() && right.chars().all(|letter| wrong.contains(letter))
}

/// A slip of the fingers stays close to the word, and does more than choose between two usages.
fn is_variant(wrong: &str, right: &str) -> bool {
    let keeps_silent_e = wrong.contains("eab") && wrong.replace("eab", "ab") == right;
    let is_plural = wrong.strip_suffix('s') == Some(right) && !right.ends_with('s');
    let distance = osa_distance(wrong, right);
    let becomes_plural = right.strip_suffix('s').is_some_and(|singular| {
        !singular.ends_with('s') && osa_distance(wrong, singular) < distance
    });
    let is_other_adjective = wrong.strip_suffix("ible").is_some_and(|stem| {
        right.strip_suffix("able") == Some(stem) && spelling::is_known_word(stem)
    });
    is_one_of(wrong, TERMS)
        || becomes_plural
        || is_other_adjective
        || keeps_silent_e
        || is_plural
        || distance > (wrong.len() / 3).max(2)
}

/// A real word with an ending, which the correction would turn into another word.
fn is_coinage(wrong: &str, right: &str) -> bool {
    ENDINGS.iter().filter_map(|ending| wrong.strip_suffix(ending)).any(|stem| {
        stem.len() > 2
            && !right.starts_with(stem.trim_end_matches(['e', 'y']))
            && spelling::is_known_word(stem)
    })
}
