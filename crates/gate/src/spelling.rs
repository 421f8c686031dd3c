//! The dictionary of misspellings, shared by the typo check and the gate's proof.

use std::sync::LazyLock;

use strsim::osa_distance;
use typos::tokens::{Case, Identifier};

use crate::words::is_one_of;

static MISSPELLINGS: LazyLock<fst::Map<&[u8]>> = LazyLock::new(|| {
    let packed = include_bytes!(concat!(env!("OUT_DIR"), "/misspellings.fst"));
    fst::Map::new(&packed[..]).expect("the build script wrote it")
});
static WORDS: LazyLock<fst::Set<&[u8]>> = LazyLock::new(|| {
    let packed = include_bytes!(concat!(env!("OUT_DIR"), "/words.fst"));
    fst::Set::new(&packed[..]).expect("the build script wrote it")
});
static CORRECTIONS: &str = include_str!(concat!(env!("OUT_DIR"), "/corrections.txt"));

const NEGATING_PREFIXES: [&str; 10] =
    ["un", "in", "im", "il", "ir", "non", "dis", "de", "mis", "anti"];
const NEGATIONS: [&str; 10] =
    ["no", "not", "nor", "non", "none", "never", "neither", "nothing", "cannot", "without"];

const OPPOSED_PREFIXES: [(&str, &str); 8] = [
    ("en", "de"),
    ("en", "dis"),
    ("in", "de"),
    ("in", "ex"),
    ("im", "ex"),
    ("in", "out"),
    ("min", "max"),
    ("up", "down"),
];
const NUMBERS: &str = "zero one two three four five six seven eight nine ten eleven twelve \
    thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty \
    seventy eighty ninety hundred thousand million billion";

/// What a misspelt word may have meant, in lower case. Empty for any other word.
pub fn corrections(word: &str) -> Vec<&'static str> {
    let offset = match word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        true => MISSPELLINGS.get(word.to_ascii_lowercase()),
        false => MISSPELLINGS.get(word),
    };
    let line = offset
        .filter(|_| word.is_ascii())
        .and_then(|offset| CORRECTIONS.get(offset as usize..)?.lines().next());
    line.map_or_else(Vec::new, |line| line.split_terminator(',').collect())
}

/// The misspelt words inside a name such as `recieve_data` or `maxLenght`, with their offsets.
pub fn misspelt_parts(name: &str) -> impl Iterator<Item = (usize, &str)> {
    let parts = Identifier::new_unchecked(name, Case::None, 0).split();
    parts
        .map(|part| (part.offset(), part.token()))
        .filter(|(_, part)| !corrections(part).is_empty())
}

/// Whether the dictionary corrects anything to this lower-case word, which shows that it is one.
pub fn is_known_word(word: &str) -> bool {
    corrections(word).is_empty() && WORDS.contains(word)
}

/// `correction` in the letter case of `word`. `None` if `word` is in mixed case.
pub fn in_case_of(word: &str, correction: &str) -> Option<String> {
    let has_upper = |text: &str| text.bytes().any(|byte| byte.is_ascii_uppercase());
    if !has_upper(word) {
        Some(correction.to_owned())
    } else if !has_upper(word.get(1..)?) {
        let (first, rest) = correction.split_at_checked(1)?;
        Some(first.to_ascii_uppercase() + rest)
    } else {
        (!word.bytes().any(|byte| byte.is_ascii_lowercase()))
            .then(|| correction.to_ascii_uppercase())
    }
}

/// Whether `new` corrects the misspelling `old`, in the same letter case and with the same sense.
pub fn is_known_correction(old: &str, new: &str) -> bool {
    let candidates = corrections(old);
    let lower = old.to_ascii_lowercase();
    candidates.iter().any(|candidate| in_case_of(old, candidate).as_deref() == Some(new))
        && !candidates.iter().any(|candidate| moves_a_negation(&lower, candidate))
        && !are_opposed(&candidates)
        // "thre" may have been "three" or "the", so choosing states or drops a number.
        && (candidates.len() == 1 || !candidates.iter().any(|word| is_one_of(word, NUMBERS)))
}

/// Whether a reader could take `old` for the opposite of `new`.
fn moves_a_negation(old: &str, new: &str) -> bool {
    let distance = osa_distance(old, new);
    let only_first_has_prefix =
        |first: &str, second: &str| stems(first).any(|stem| osa_distance(stem, second) < distance);
    let is_contracted = |word: &str| {
        word.strip_suffix("nt").is_some_and(|verb| {
            "ca wo do does did is are was were has have had could should would must"
                .split(' ')
                .any(|known| known == verb)
        })
    };
    only_first_has_prefix(old, new)
        || only_first_has_prefix(new, old)
        || (is_negation(new) && distance > 1 && !old.contains('n'))
        || (is_contracted(old) && !is_negation(new) && !is_contracted(new))
}

/// Whether choosing among `candidates` decides between a statement and its negation.
fn are_opposed(candidates: &[&str]) -> bool {
    let negations = candidates.iter().filter(|word| is_negation(word)).count();
    (negations != 0 && negations != candidates.len())
        || candidates.iter().any(|word| stems(word).any(|stem| candidates.contains(&stem)))
        || OPPOSED_PREFIXES.iter().any(|(one, other)| {
            let mut stems = candidates.iter().filter_map(|word| word.strip_prefix(one));
            stems.any(|stem| candidates.iter().any(|word| word.strip_prefix(other) == Some(stem)))
        })
}

fn stems(word: &str) -> impl Iterator<Item = &str> {
    NEGATING_PREFIXES.iter().filter_map(move |prefix| word.strip_prefix(prefix))
}

fn is_negation(word: &str) -> bool {
    NEGATIONS.contains(&word) || word.ends_with("n't")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_repacked_dictionary_says_what_the_published_one_does() {
        for (word, published) in typos_dict::WORD.map.entries() {
            let word = word.into_inner();
            assert_eq!(corrections(word), if word.is_ascii() { *published } else { &[] }, "{word}");
        }
    }

    #[test]
    fn a_correction_keeps_the_letter_case() {
        for (old, new) in [("teh", "the"), ("Recieve", "Receive"), ("OUPUT", "OUTPUT")] {
            assert!(is_known_correction(old, new), "{old}");
        }
        for (old, new) in [("teh", "The"), ("Teh", "the"), ("tEh", "the"), ("tEh", "tHe")] {
            assert!(!is_known_correction(old, new), "{old} {new}");
        }
    }

    #[test]
    fn only_dictionary_pairs_are_corrections() {
        for (old, new) in [("minimum", "maximum"), ("teh", "ten"), ("the", "teh"), ("", "")] {
            assert!(!is_known_correction(old, new), "{old} {new}");
        }
        assert!(is_known_correction("calander", "calendar"));
    }

    #[test]
    fn a_negation_may_be_respelt_but_not_added_or_dropped() {
        assert!(is_known_correction("unecessary", "unnecessary"));
        assert!(moves_a_negation("valdi", "invalid"));
        assert!(moves_a_negation("unsaef", "safe"));
        assert!(are_opposed(&["not", "note"]));
        assert!(are_opposed(&["encrypt", "decrypt"]));
        assert!(are_opposed(&["able", "unable"]));
    }
}
