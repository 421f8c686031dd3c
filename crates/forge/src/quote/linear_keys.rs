//! Linear's identifiers in outside text. Its integrations link an issue that a pull request or a
//! commit names, and close it on a merge.
//!
//! Much else has the shape of `ENG-12`, so a hyphen gives way to its look-alike only where Linear
//! would act on it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern;

const MAGIC_WORDS: &str = "(?:clos|resolv|complet)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?\
                           |implement(?:s|ed|ing)?|refs?|references?|updates|towards?\
                           |part\\s+of|(?:relate[sd]|contributes)\\s+to";
const LONGEST_KEY: usize = 7;
/// Far likelier to be what they seem than a team's key.
const STANDARDS: [&str; 17] = [
    "AES", "BASE", "CRC", "CVE", "CWE", "ECMA", "GPL", "HTTP", "IEEE", "ISO", "LATIN", "PEP",
    "RFC", "SHA", "UCS", "UTF", "X86",
];

/// For a body or a commit message, where it takes a magic word or an address.
pub fn unlinked(text: &str) -> String {
    static LISTED: LazyLock<Regex> = LazyLock::new(|| {
        let item = r"(?:[^a-z0-9]|and|issues?)+(?:https?://\S+|[a-z0-9]+-[0-9]+)";
        pattern(&format!("(?i)(?:^|[^a-z])(?:{MAGIC_WORDS})(?:{item})+"))
    });
    // A person's address becomes a mention, and an issue's a link.
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(linear\.app)/([^\s/]+/)"));
    let text = LISTED.replace_all(text, |list: &Captures<'_>| without_keys(&list[0], true));
    ADDRESS.replace_all(&text, "$1∕$2").into()
}

/// For a title, where an identifier alone is enough. Without `in_any_case`, `step-1.md` is spared.
pub fn without_keys(text: &str, in_any_case: bool) -> String {
    static SHAPE: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Za-z0-9]+-"));
    let defused = |found: &Captures<'_>| {
        let key = found[0].trim_end_matches('-');
        let after = &text[found.get(0).map_or(0, |it| it.end())..];
        let capitals = key.to_ascii_uppercase();
        let is_key = after.starts_with(|c: char| c.is_ascii_digit())
            && key.len() <= LONGEST_KEY
            && key.contains(|c: char| c.is_ascii_alphabetic())
            && (in_any_case || key == capitals)
            && !STANDARDS.contains(&capitals.as_str());
        format!("{key}{}", if is_key { '‑' } else { '-' })
    };
    SHAPE.replace_all(text, defused).into()
}

#[cfg(test)]
mod tests {
    use crate::quote::{block, inline, title};

    #[test]
    fn quoted_text_links_no_issue_and_mentions_nobody() {
        for (text, quoted) in [
            ("Fixes ENG-12, des-5 and A1-7.", "Fixes ENG‑12, des‑5 and A1‑7."),
            ("part  of:\n**ENG-12**", "part of: **ENG‑12**"),
            ("_closes_ UTF-8 & ENG-1 fixing ENG-2", "_closes_ UTF-8 & ENG‑1 fixing ENG‑2"),
            ("ref https://linear.app/a/issue/E-1, E-2", "ref https://linear.app∕a/issue/E‑1, E‑2"),
            ("https://linear.app/a/profiles/ann", "https://linear.app∕a/profiles/ann"),
            ("driveby:status:0a", "driveby꞉status:0a"),
        ] {
            assert_eq!(inline(text), format!("`{quoted}`"));
        }
        assert_eq!(block("resolves\r\nENG-12", ""), "```\nresolves\nENG‑12\n```");
        assert_eq!(title("Typo in ENG-12.md"), "Typo in ENG‑12.md");
    }

    #[test]
    fn what_only_looks_like_an_identifier_is_left_alone() {
        let text = "Fix UTF-8, sha-256 and ISO-8859-1 in step-1.md, prefix n-1, 2024-01-02";
        assert_eq!([title(text), inline(text)], [text.into(), format!("`{text}`")]);
        assert_eq!(inline("as in ENG-12"), "`as in ENG-12`");
    }
}
