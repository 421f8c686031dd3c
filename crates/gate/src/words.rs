//! Names as the words they are made of, and lists of words.

/// `HTTPAuth_v2` is `HTTP`, `Auth`, `v` and `2`.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).flat_map(|mut run| {
        std::iter::from_fn(move || {
            let (word, rest) = run.split_at(first_word_len(run));
            run = rest;
            (!word.is_empty()).then_some(word)
        })
    })
}

fn first_word_len(run: &str) -> usize {
    let bytes = run.as_bytes();
    let starts_a_word = |&at: &usize| {
        let (previous, this) = (bytes[at - 1], bytes[at]);
        let ends_an_acronym = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        previous.is_ascii_digit() != this.is_ascii_digit()
            || this.is_ascii_uppercase() && (!previous.is_ascii_uppercase() || ends_an_acronym)
    };
    (1..bytes.len()).find(starts_a_word).unwrap_or(bytes.len())
}

/// Like [`is_one_of`], where letter case matters.
pub(crate) fn is_exactly_one_of(word: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// Whether `word` is in the space-separated `list`, in any letter case.
pub fn is_one_of(word: &str, list: &str) -> bool {
    list.as_bytes()
        .split(|&byte| byte == b' ')
        .any(|entry| entry.eq_ignore_ascii_case(word.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_at_case_digits_and_punctuation() {
        let split: Vec<_> = words("HTTPAuth_v2.authMiddleware/AUTHORS über9é").collect();
        assert_eq!(
            split,
            ["HTTP", "Auth", "v", "2", "auth", "Middleware", "AUTHORS", "über", "9", "é"]
        );
    }
}
