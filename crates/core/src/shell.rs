//! Putting text into a shell command.

/// `word` as one word of a POSIX shell command. It is always quoted.
pub fn shell_word(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_one_literal_word() {
        assert_eq!(shell_word(""), "''");
        assert_eq!(shell_word("plain"), "'plain'");
        assert_eq!(shell_word("$a `b` \\ \"c\"\n*"), "'$a `b` \\ \"c\"\n*'");
        assert_eq!(shell_word("it's'"), r"'it'\''s'\'''");
    }
}
