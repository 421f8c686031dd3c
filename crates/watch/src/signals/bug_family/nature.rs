//! What kind of edit a fix is, which says much about whether it is right elsewhere too.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::tokens::{is_accessor, is_name, is_string};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Nature {
    /// The same thing done with more care: another operator, one more argument or guard, or a
    /// variant of the same function.
    Hardening,
    /// Another value or another function.
    Replacement,
    /// Another variable or field, the opposite test, a result that is thrown away, or less of the
    /// same. That mends a slip in one place.
    Local,
}

impl Nature {
    pub(super) fn of(
        old: &[String],
        new: &[String],
        changed: &Range<usize>,
        (removed, inserted): (&[String], &[String]),
    ) -> Self {
        let is_called = |tokens: &[String], name: &String| {
            tokens.windows(2).any(|pair| pair[0] == *name && matches!(&*pair[1], "(" | "!"))
        };
        let is_value =
            |token: &String| is_string(token) || token.starts_with(|c: char| c.is_ascii_digit());
        let gone: Vec<_> = removed.iter().filter(|it| is_name(it)).collect();
        let came = || inserted.iter().filter(|it| is_name(it));
        let is_variant =
            |name: &&String| is_called(old, name) && came().any(|new| are_variants(name, new));
        let keeps_owner = changed.start >= 2
            && is_accessor(&old[changed.start - 1])
            && old[changed.start - 2] != "self";
        let swaps_data =
            gone.iter().any(|name| !is_called(old, name) && name.starts_with(char::is_lowercase));
        let is_negation = |it: &String| it == "!" || it == "not";
        let is_reversed = old.len().abs_diff(new.len()) == 1
            && removed.iter().chain(inserted).all(is_negation)
            || matches!((removed, inserted), ([was], [is]) if are_opposites(was, is));
        let discards = inserted.iter().any(|it| it == "_");
        let needs_its_setting =
            inserted.iter().any(|it| matches!(&**it, "self" | "this" | "await"));
        // `limit` became `config.limit`.
        let gains_an_owner = changed.is_empty()
            && new.len() == old.len() + 2
            && inserted.last().is_some_and(|it| is_accessor(it))
            && old.get(changed.start + 1).is_none_or(|it| it != "(");
        if is_reversed
            || discards
            || gains_an_owner
            || needs_its_setting
            || inserted.is_empty() && removed.len() > 2
            || swaps_data && !gone.iter().any(|it| is_called(old, it))
        {
            Self::Local
        } else if removed.iter().any(is_value) && !inserted.is_empty() {
            Self::Replacement
        } else if gone.iter().all(is_variant)
            || keeps_owner && gone.len() == 1 && came().any(|it| is_called(new, it))
        {
            Self::Hardening
        } else {
            Self::Replacement
        }
    }
}

fn are_opposites(a: &str, b: &str) -> bool {
    let asks_if_equal = |token: &str| match token {
        "==" | "===" => Some(true),
        "!=" | "!==" => Some(false),
        _ => None,
    };
    asks_if_equal(a).zip(asks_if_equal(b)).is_some_and(|(a, b)| a != b)
}

/// Such as `load` and `safe_load`, or `strcpy` and `strlcpy`.
pub(super) fn are_variants(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    short.len() * 3 >= long.len() && is_subsequence(short, long)
}

fn is_subsequence(short: &str, long: &str) -> bool {
    let mut letters = long.chars();
    short.chars().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
}
