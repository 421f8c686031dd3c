//! Tells English from other languages by the small words around a hit.

use driveby_gate::is_one_of;

use super::hit::{Hit, words};

const ENGLISH: &str = "the of and to is that it for with as this be are on not or by from at if \
    we you can when which have has should must but its their there these those into than then";
/// Common in French, Spanish, Portuguese, Italian, German, Dutch, the Nordic and Slavic languages,
/// Turkish, Indonesian or Latin, and rare in English.
const FOREIGN: &str = "le la les un une des du de et est dans pour que qui sur pas avec ce cette \
    vous nous sont votre au aux el los las una es en por con para como se su este esta uma não \
    em ao dos das il di che della sono gli questo der die und ist nicht ein eine einen mit für \
    von zu den dem auf wird werden sie wir sich auch oder wenn bitte het een van niet voor zijn \
    wordt deze och att är som på av det og til ikke jest nie się na je za od bir ve bu için ile \
    yang dan untuk dengan ini lorem ipsum dolor amet ut sed";
const SURROUNDINGS: usize = 300;

pub(super) fn is_english_function_word(word: &str) -> bool {
    is_one_of(word, ENGLISH) || is_one_of(word, "a an in")
}

/// The line decides if it can, and else the text around it.
pub(super) fn is_foreign(hit: &Hit<'_>) -> bool {
    let line = Tally::of(hit.before(), hit.after());
    if line.english > line.foreign {
        return false;
    } else if line.foreign >= 2 && line.foreign > line.english {
        return true;
    }
    let around = Tally::of(hit.behind(SURROUNDINGS), hit.ahead(SURROUNDINGS));
    around.foreign > around.english && (around.foreign > 2 || line.foreign > 0)
}

struct Tally {
    english: usize,
    foreign: usize,
}

impl Tally {
    fn of(before: &str, after: &str) -> Self {
        // Pieces of paths and identifiers are in no language.
        let is_plain =
            |token: &&str| !token.trim_end_matches(['.', ':']).contains(['/', '.', '_', '`', '=']);
        let tokens = before.split_whitespace().chain(after.split_whitespace()).filter(is_plain);
        let mut tally = Self { english: 0, foreign: 0 };
        for word in tokens.flat_map(words) {
            let is_accented = !word.is_ascii() && !word.starts_with(char::is_uppercase);
            tally.english += usize::from(is_one_of(word, ENGLISH));
            tally.foreign += usize::from(is_accented || is_one_of(word, FOREIGN));
        }
        tally
    }
}
