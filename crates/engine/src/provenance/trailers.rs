//! An envelope's fields as the last trailers of a commit message.
//!
//! Standard base64 has no `@`, `#`, `!`, `-` or bracket, so a forge finds nothing in it to act on.

use base64::{Engine as _, engine::general_purpose::STANDARD};
use ed25519_dalek::Signature;

use super::envelope::Seal;

const SIGNER: &str = "Driveby-Signer:";
const SIGNATURE: &str = "Driveby-Signature:";
const STATEMENT: &str = "Driveby-Statement:";
/// Stays within commitlint's 100 when `git merge --squash` indents it by four.
const LINE_CHARS: usize = 96;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Unreadable {
    Absent,
    /// The trailers of several commits, or indented ones.
    Squashed,
    Damaged,
}

/// `text` must end in a trailer, with its line feed.
pub(super) fn append(text: &str, seal: &Seal) -> String {
    let signature = folded(SIGNATURE, &seal.signature.to_bytes());
    format!("{text}{SIGNER} {}\n{signature}{}", seal.signer, folded(STATEMENT, &seal.payload))
}

fn folded(key: &str, bytes: &[u8]) -> String {
    let encoded = STANDARD.encode(bytes);
    let (mut lines, mut rest, mut room) = (key.to_owned(), &*encoded, LINE_CHARS - key.len());
    while !rest.is_empty() {
        let (line, later) = rest.split_at(rest.len().min(room - 1));
        lines.extend([" ", line, "\n"]);
        (rest, room) = (later, LINE_CHARS);
    }
    lines
}

/// The seal, and all of the message that is not part of it.
pub(super) fn split(message: &str) -> Result<(Seal, String), Unreadable> {
    let statements = message.lines().filter(|line| line.trim_start().starts_with(STATEMENT));
    match statements.collect::<Vec<_>>()[..] {
        [] => return Err(Unreadable::Absent),
        [only] if only.starts_with(STATEMENT) => {}
        _ => return Err(Unreadable::Squashed),
    }
    let mut values = [SIGNER, SIGNATURE, STATEMENT].map(|key| (key, String::new()));
    let (mut text, mut open) = (String::new(), None);
    for line in message.trim_end().lines() {
        let value = match open.and(line.strip_prefix(' ')) {
            Some(continued) => continued,
            None => {
                open = values.iter().position(|(key, it)| it.is_empty() && line.starts_with(key));
                open.map_or("", |index| &line[values[index].0.len()..])
            }
        };
        match open {
            Some(index) => values[index].1.push_str(value.trim()),
            None => text.extend([line, "\n"]),
        }
    }
    let [signer, signature, statement] = values.map(|(_, value)| value);
    let seal = || {
        Some(Seal {
            payload: STANDARD.decode(statement).ok()?,
            signer: signer.parse().ok()?,
            signature: Signature::from_slice(&STANDARD.decode(signature).ok()?).ok()?,
        })
    };
    Ok((seal().ok_or(Unreadable::Damaged)?, text))
}

#[cfg(test)]
mod tests {
    use ed25519_dalek::SigningKey;

    use super::*;

    const TEXT: &str = "docs: fix typo in a\n\nDriveby-Fix: 1\n";

    fn seal() -> Seal {
        Seal::sign((0..=255).collect(), &SigningKey::from_bytes(&[1; 32]))
    }

    #[test]
    fn a_seal_comes_back_whatever_the_line_ends() {
        let message = append(TEXT, &seal());
        assert!(message.lines().all(|line| line.len() <= LINE_CHARS));
        for message in [message.clone(), message.replace('\n', "\r\n"), message.trim().into()] {
            assert_eq!(split(&message), Ok((seal(), TEXT.into())));
        }
    }

    #[test]
    fn nothing_can_be_added_without_changing_the_text_or_the_seal() {
        let message = append(TEXT, &seal());
        for added in ["Fixes: #1", " AAAA", "\n words", "Driveby-Signer: x", "Driveby-Signature:"] {
            assert_ne!(split(&format!("{message}{added}\n")), Ok((seal(), TEXT.into())), "{added}");
        }
    }

    #[test]
    fn a_squash_is_told_from_a_damaged_or_absent_seal() {
        let message = append(TEXT, &seal());
        assert_eq!(split(TEXT), Err(Unreadable::Absent));
        assert_eq!(split(&message.repeat(2)), Err(Unreadable::Squashed));
        assert_eq!(split(&message.replace('\n', "\n    ")), Err(Unreadable::Squashed));
        assert_eq!(split(&message.replace(SIGNATURE, "Other:")), Err(Unreadable::Damaged));
    }
}
