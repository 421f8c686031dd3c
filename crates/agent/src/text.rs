//! Making untrusted text safe to match, and to show to a model or to a person.

use std::borrow::Cow;

use driveby_core::is_hidden;

/// `text` with CRLF as LF, and each hidden character spelt out.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_hidden(c) {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// In lower case, with a look-alike as the letter that it imitates.
pub(crate) fn fold(c: char) -> char {
    const LOOK_ALIKES: &str = "аеіјорсѕухкмтԁαεικνορτυı’‘";
    const IMITATED: &[u8] = b"aeijopcsyxkmtdaeikvoptui''";
    if c.is_ascii() {
        return c.to_ascii_lowercase();
    }
    let c = match u32::from(c) {
        full_width @ 0xff01..=0xff5e => char::from((full_width - 0xfee0) as u8),
        mathematical @ 0x1d400..=0x1d6a3 => {
            char::from(b'a' + ((mathematical - 0x1d400) % 26) as u8)
        }
        _ => c,
    };
    let c = c.to_lowercase().next().unwrap_or(c);
    LOOK_ALIKES.chars().position(|other| other == c).map_or(c, |at| IMITATED[at].into())
}

/// On one line, and short.
pub(crate) fn shown(words: &str) -> String {
    const MAX_SHOWN_CHARS: usize = 120;
    let line = words.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_SHOWN_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// Drops the sequences that colour a terminal's text.
pub(crate) fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after_numbers = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        match after_numbers.strip_prefix(['m', 'K']) {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\x1b[", piece]),
        }
    }
    plain
}

/// At most `limit` bytes of `text`: its start and, since failures come last, more of its end.
pub(crate) fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    const ROOM_FOR_NOTICE: usize = 48;
    if text.len() <= limit {
        return text.into();
    }
    let kept = limit.saturating_sub(ROOM_FOR_NOTICE);
    let head = text.floor_char_boundary(kept / 3);
    let tail = text.ceil_char_boundary(text.len() - (kept - kept / 3));
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_spelt_out() {
        assert_eq!(visible("a\u{202e}b\r\n\tü\rc"), "a\\u{202e}b\n\tü\\u{d}c");
    }

    #[test]
    fn only_colours_are_dropped() {
        assert_eq!(without_colours("\x1b[1;31mFAIL\x1b[0m \x1b[2J"), "FAIL \x1b[2J");
    }

    #[test]
    fn shortened_text_keeps_both_ends_within_the_limit() {
        let text = format!("first{}last", "é".repeat(500));
        for limit in 100..110 {
            let short = shortened(&text, limit);
            assert!(short.len() <= limit && short.starts_with("first") && short.ends_with("last"));
        }
        assert_eq!(shortened(&text, text.len()), text);
    }
}
