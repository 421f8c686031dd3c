//! The words of our commits. They carry the evidence, and nothing that a nominator claimed.

use std::fmt::Write as _;

use driveby_attempt::Fix;
use driveby_core::{Check, CheckRun, Class, Digest, Finding, Verified};

const SUBJECT_CHARS: usize = 72;
const QUOTED_CHARS: usize = 300;

/// Differs between stores, unlike a finding's id, so that no other commit can have it by chance.
pub(super) fn marker(fix: &Fix) -> String {
    let parts = [fix.proof.base.as_str(), fix.proof.patch_digest.as_str()];
    format!("Driveby-Fix: {}", Digest::of_parts(parts.map(str::as_bytes)).short())
}

pub(super) fn for_fix(finding: &Finding, fix: &Fix) -> String {
    let proof = &fix.proof;
    let action = match (proof.gate.class, &finding.check) {
        (Class::Typo, _) => "docs: fix typo in".into(),
        (Class::DeadLink, _) => "docs: fix dead link in".into(),
        (class, check) => {
            let kind = match class {
                Class::Docs => "docs",
                Class::Test | Class::FlakyTest => "test",
                _ => "fix",
            };
            match check {
                Some(Check::Named(name)) => format!("{kind}: pass the {name} check in"),
                Some(Check::Builtin(builtin)) => format!("{kind}: fix {} in", builtin.name()),
                _ => format!("{kind}: mend"),
            }
        }
    };
    let place = format!("{}:{}", finding.location.path, finding.location.line);
    let mut message = format!("{}\n\n{}", subject(&action, finding), inert(&place));
    if let Some(summary) = &fix.summary {
        let _ = write!(message, ": {}", inert(summary));
    }
    message.push_str(
        "\n\nThe check failed twice on the base commit and passed twice with this patch.\n",
    );
    let check = match &finding.check {
        Some(Check::Builtin(builtin)) => format!("{} (built-in)", builtin.name()),
        Some(Check::Named(name)) => format!("{name} (named)"),
        Some(Check::FreeForm(run)) => format!("{} (free-form)", inert(&driveby_spool::redact(run))),
        None => "none".into(),
    };
    let verify = match proof.verify {
        Verified::NotConfigured => "not configured",
        Verified::Green => "green",
        Verified::RedBefore => "red before this patch",
    };
    for (key, value) in [
        ("Finding", finding.id.to_string()),
        ("Check", check),
        ("Base", proof.base.to_string()),
        ("Before", runs(&proof.before)),
        ("After", runs(&proof.after)),
        ("Verify", verify.into()),
        ("Gate", format!("{} ({})", proof.gate.verdict, proof.gate.class)),
        ("Review", "unreviewed".into()),
        ("Patch", format!("sha256:{}", proof.patch_digest)),
    ] {
        let _ = write!(message, "\nDriveby-{key}: {value}");
    }
    format!("{message}\n{}\n", marker(fix))
}

pub(super) fn for_test(finding: &Finding) -> String {
    let subject = subject("test: add a regression test for", finding);
    format!("{subject}\n\nIt fails until the next commit.\n\nDriveby-Finding: {}\n", finding.id)
}

/// Names the file in full if that fits, and else by its last part.
fn subject(action: &str, finding: &Finding) -> String {
    let path = &finding.location.path;
    let [full, short] =
        [path.as_str(), path.file_name()].map(|name| format!("{action} {}", inert(name)));
    if full.chars().count() <= SUBJECT_CHARS {
        full
    } else {
        short.chars().take(SUBJECT_CHARS).collect()
    }
}

fn runs(runs: &[CheckRun; 2]) -> String {
    let run =
        |run: &CheckRun| format!("exit {} (output {})", run.exit_code, run.output_digest.short());
    runs.each_ref().map(run).join(", ")
}

/// Text from a repository, made unable to start a trailer, mention a person, close an issue, skip
/// CI or open a tag when a forge reads the commit.
fn inert(text: &str) -> String {
    let text: Vec<char> = text.chars().take(QUOTED_CHARS).collect();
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
            c if c.is_control() || c.is_whitespace() => safe.push(' '),
            '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {}
            c => safe.push(c),
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_cannot_act_on_a_forge() {
        assert_eq!(
            inert("fixes #1 GH-2 a/issues/3 @team [skip ci] <b>\nDriveby-Fix: x\u{202e}"),
            "fixes # 1 GH- 2 a/issues/ 3 (at)team (skip ci) (b) Driveby-Fix: x"
        );
        assert_eq!(inert("docs/über-2.md#intro"), "docs/über-2.md#intro");
    }
}
