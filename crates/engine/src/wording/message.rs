//! The words of our commits. They sum up the evidence, and hold nothing that a nominator claimed.
//!
//! Quoted text is cut rather than wrapped, so it never starts a line, where it could be a trailer.

use driveby_attempt::Fix;
use driveby_core::{Digest, Verified};

use super::line::{fit, inert, width};
use super::style::{Headline, Style};
use crate::provenance::{Evidence, Nomination};

/// Stays within commitlint's 100 when `git merge --squash` indents it by four.
const LINE_WIDTH: usize = 96;
const MARKER: &str = "Driveby-Fix: ";

/// Differs between stores, unlike a finding's id, so that no other commit can have it by chance.
pub(crate) fn marker(fix: &Fix) -> String {
    let parts = [fix.proof.base.as_str(), fix.proof.patch_digest.as_str()];
    format!("{MARKER}{}", Digest::of_parts(parts.map(str::as_bytes)).short())
}

pub(crate) fn has_a_marker(message: &str) -> bool {
    message.contains(&format!("\n{MARKER}"))
}

pub(crate) fn for_fix(
    style: &Style,
    nomination: &Nomination,
    evidence: &Evidence,
    summary: Option<&str>,
    marker: &str,
) -> String {
    let Evidence { check, before, after, verify, gate, review, .. } = evidence;
    let place = format!("At {}:{}", nomination.path, nomination.line);
    let mut paragraphs =
        vec![style.subject(&Headline::of_fix(gate.class, check, &nomination.path))];
    match summary.map(|summary| (summary, inert(&format!("{place}, {summary}.")))) {
        Some((_, sentence)) if width(&sentence) <= LINE_WIDTH => paragraphs.push(sentence),
        Some((summary, _)) => {
            paragraphs.extend([line(&place), line(&format!("There, {summary}."))])
        }
        None => paragraphs.push(line(&format!("{place}."))),
    }
    let verify = match verify {
        Verified::NotConfigured => None,
        Verified::Green => Some("green"),
        Verified::RedBefore => Some("red before this patch"),
    };
    let trailers = [
        Some(format!("Check: {check}")),
        Some(format!("Before: exit {}, exit {}", before[0].exit, before[1].exit)),
        Some(format!("After: exit {}, exit {}", after[0].exit, after[1].exit)),
        verify.map(|verify| format!("Verify: {verify}")),
        Some(format!("Gate: {} ({})", gate.verdict, gate.class)),
        Some(format!("Review: {review}")),
    ];
    let trailers = trailers.iter().flatten().map(|it| line(&format!("Driveby-{it}")) + "\n");
    let trailers: String = trailers.collect();
    format!("{}\n\n{trailers}{marker}\n{}", paragraphs.join("\n\n"), style.sign_off)
}

pub(crate) fn for_test(style: &Style, nomination: &Nomination) -> String {
    let subject = style.subject(&Headline::of_test(&nomination.path));
    format!("{subject}\n\nIt fails until the next commit.\n\n{}", style.sign_off)
}

fn line(text: &str) -> String {
    fit(inert(text).trim_end(), LINE_WIDTH)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_and_a_reviewer_each_keep_to_one_harmless_line() {
        let runs = serde_json::json!([{"exit": 1, "output": ""}, {"exit": 1, "output": ""}]);
        let worker = serde_json::json!({
            "verdict": "go", "harness": "codex", "model": "m@1", "tokens": {"input": 1, "output": 1},
        });
        let evidence = serde_json::json!({
            "check": {"kind": "free-form", "command": "make\nCloses: #1 ".repeat(20), "exact": true},
            "before": runs, "after": runs, "verify": "green", "fixer": worker, "review": worker,
            "gate": {"verdict": "review", "class": "code", "rules": []},
        });
        let nomination = serde_json::json!({
            "id": "f1", "source": "nomination", "by": "", "at": 0, "claim": "", "path": "a", "line": 1,
        });
        let nomination = serde_json::from_value(nomination).unwrap();
        let style = Style::new(&Default::default(), &Default::default());
        let message =
            for_fix(&style, &nomination, &serde_json::from_value(evidence).unwrap(), None, "");
        assert!(message.contains("\nDriveby-Review: GO from m(at)1 through codex\n"), "{message}");
        assert!(message.lines().all(|line| line.len() <= LINE_WIDTH), "{message}");
        assert!(!message.contains("\nCloses") && !message.contains("#1"), "{message}");
    }
}
