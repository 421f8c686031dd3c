//! Single lines of a commit message. Widths are in UTF-16 units, as commitlint counts them.

use driveby_core::is_hidden;

const QUOTED_CHARS: usize = 1000;
const CUT: &str = "...";

pub(super) fn width(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Cuts out the middle, since the end of a path says most.
pub(crate) fn fit(text: &str, most: usize) -> String {
    if width(text) <= most {
        return text.into();
    }
    let room = (most - CUT.len()) / 2;
    let within_room = |used: &mut usize, c: char| {
        *used += c.len_utf16();
        (*used <= room).then_some(c.len_utf8())
    };
    let head: usize = text.chars().scan(0, within_room).sum();
    let tail: usize = text.chars().rev().scan(0, within_room).sum();
    [&text[..head], CUT, &text[text.len() - tail..]].concat()
}

/// Text from a repository, made unable to start a trailer, mention a person, close an issue, skip
/// CI or open a tag when a forge reads the commit.
pub(crate) fn inert(text: &str) -> String {
    // What parts two words becomes a space, so that they stay two.
    let is_a_gap = |c: char| c.is_control() || c.is_whitespace();
    let seen = text.chars().filter(|&c| is_a_gap(c) || !is_hidden(c));
    let text: Vec<char> = seen.take(QUOTED_CHARS).collect();
    let mut safe = String::new();
    for (index, &c) in text.iter().enumerate() {
        let numbered = text.get(index + 1).is_some_and(char::is_ascii_digit);
        let tail: String = text[index.saturating_sub(6)..index].iter().collect();
        let tail = tail.to_lowercase();
        match c {
            '@' => safe.push_str("(at)"),
            '[' | '<' => safe.push('('),
            ']' | '>' => safe.push(')'),
            '#' | '!' if numbered => safe.extend([c, ' ']),
            '-' if numbered && tail.ends_with("gh") => safe.extend([c, ' ']),
            '/' if numbered && tail == "issues" => safe.extend([c, ' ']),
            c if is_a_gap(c) => safe.push(' '),
            c => safe.push(c),
        }
    }
    driveby_forge::quote::unlinked(&safe)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_cannot_act_on_a_forge() {
        assert_eq!(
            inert(
                "fixes #1 GH-2 a/issues/3 @team [skip ci] <b>\nDriveby-Fix: x\u{202e} #\u{200b}4"
            ),
            "fixes # 1 GH- 2 a/issues/ 3 (at)team (skip ci) (b) Driveby-Fix: x # 4"
        );
        assert_eq!(inert("Fixes\nENG-12 in UTF-8"), "Fixes ENG‑12 in UTF-8");
        assert_eq!(inert("docs/über-2.md#intro"), "docs/über-2.md#intro");
    }

    #[test]
    fn quoted_text_carries_nothing_hidden_and_its_words_stay_apart() {
        let hidden = ('\0'..=char::MAX).filter(|c| is_hidden(*c));
        hidden.for_each(|c| assert!(!inert(&format!("a{c}b")).contains(c), "{c:?}"));
        assert_eq!(inert("ty\u{ad}po\u{e0041}\u{feff} #\u{2060}4"), "typo # 4");
        assert_eq!(inert("a\rb\u{2028}c\u{85}d\u{1b}e"), "a b c d e");
    }
}
