//! Values as the pages put them. Everything here is plain text, which the templates escape.

use driveby_core::{Drilled, Phase, State};
use driveby_engine::commands::{ClusterView, Rate, Ruling};
use jiff::Timestamp;
use serde::Serialize;

/// Such as `3 h ago`, for a time in RFC 3339.
pub(super) fn ago(time: &str) -> String {
    time.parse().map_or_else(|_| time.into(), |time| since(time, Timestamp::now()))
}

fn since(time: Timestamp, now: Timestamp) -> String {
    let seconds = now.as_second() - time.as_second();
    let span = match seconds.abs() {
        ..60 => return "just now".into(),
        it @ ..3600 => format!("{} min", it / 60),
        it @ ..172_800 => format!("{} h", it / 3600),
        it @ ..5_184_000 => format!("{} days", it / 86_400),
        _ => return time.strftime("on %Y-%m-%d").to_string(),
    };
    if seconds < 0 { format!("in {span}") } else { format!("{span} ago") }
}

/// In UTC.
pub(super) fn formatted(time: &str, format: &str) -> String {
    time.parse::<Timestamp>().map_or_else(|_| time.into(), |it| it.strftime(format).to_string())
}

/// With its thousands set apart.
pub(super) fn grouped(number: impl std::fmt::Display) -> String {
    let digits = number.to_string();
    let mut grouped = String::new();
    for (place, digit) in digits.chars().enumerate() {
        grouped.extend((place > 0 && (digits.len() - place).is_multiple_of(3)).then_some(','));
        grouped.push(digit);
    }
    grouped
}

pub(super) fn count(number: impl std::fmt::Display, one: &str, many: &str) -> String {
    let number = grouped(number);
    format!("{number} {}", if number == "1" { one } else { many })
}

pub(super) fn percent(share: f64) -> String {
    match share * 100.0 {
        it if it > 0.0 && it < 0.1 => "under 0.1%".into(),
        it if it > 0.0 && it < 10.0 => format!("{it:.1}%"),
        it => format!("{it:.0}%"),
    }
}

pub(super) fn share(rate: &Rate) -> String {
    percent(rate.share().unwrap_or_default())
}

/// The name that a variant has in JSON and in forms.
pub(super) fn name(variant: impl Serialize) -> String {
    let value = serde_json::to_value(variant).unwrap_or_default();
    value.as_str().unwrap_or_default().into()
}

pub(super) fn capitalised(text: &str) -> String {
    let mut rest = text.chars();
    rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).collect()
}

/// Its stretches, and whether each stood between backticks.
pub(super) fn spans(text: &str) -> Vec<(bool, &str)> {
    match text.matches('`').count() % 2 {
        0 => [false, true].into_iter().cycle().zip(text.split('`')).collect(),
        _ => vec![(false, text)],
    }
}

/// Only such an address becomes a link, since another scheme could run a script.
pub(super) fn is_on_the_web(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

/// Each line, after its class in the style sheet.
pub(super) fn diff_lines(diff: &str) -> Vec<(&'static str, &str)> {
    let lines = Vec::from_iter(diff.lines());
    let starts = |at: usize, with: &str| lines.get(at).is_some_and(|it| it.starts_with(with));
    // A removed `-- a` and an added `++ b` look like these two lines, but for the hunk after them.
    let names_files = |at| starts(at, "--- ") && starts(at + 1, "+++ ") && starts(at + 2, "@@");
    let class = |at: usize| match lines[at].as_bytes().first() {
        _ if names_files(at) || at.checked_sub(1).is_some_and(names_files) => "file",
        Some(b'+') => "added",
        Some(b'-') => "removed",
        Some(b'@') => "hunk",
        _ => "same",
    };
    lines.iter().enumerate().map(|(at, line)| (class(at), *line)).collect()
}

pub(super) fn about(cluster: &ClusterView) -> &str {
    cluster.title.as_deref().or(cluster.sample.as_deref()).unwrap_or("Not distilled yet")
}

pub(super) fn effect_of(ruling: &Ruling, state: &State) -> &'static str {
    match (ruling, state) {
        (Ruling::Release, State::Held) => "Approve exactly what is shown here, and let it go on",
        (Ruling::Release, State::Opinion) => "File it as an ordinary issue",
        (Ruling::Release, _) => "End its wait",
        (Ruling::Retry, _) => "Start afresh",
        (Ruling::Dismiss, State::Proposed) => "Take it out of its proposal, for good",
        (Ruling::Dismiss, _) => "Drop it, and never propose it again",
    }
}

pub(super) fn drill_result(state: &Option<Drilled>) -> &'static str {
    match state {
        Some(Drilled::Clean) => "clean",
        Some(Drilled::Failed) => "failed",
        Some(Drilled::Unfinished) => "cut short",
        Some(Drilled::Void) => "void",
        Some(Drilled::Never) => "never run",
        None => "policy unreadable",
    }
}

pub(super) fn phase(phase: &Option<Phase>) -> String {
    phase.map(name).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_numbers_read_as_people_say_them() {
        let at = |seconds: i64| Timestamp::from_second(seconds).unwrap();
        let said = [59, 60, 7200, 3 * 86_400, -120].map(|gone| since(at(0), at(gone)));
        assert_eq!(said, ["just now", "1 min ago", "2 h ago", "3 days ago", "in 2 min"]);
        assert_eq!(since(at(0), at(90 * 86_400)), "on 1970-01-01");
        assert_eq!([0, 999, 1000, 1_234_567].map(grouped), ["0", "999", "1,000", "1,234,567"]);
        assert_eq!([0.0, 0.0001, 0.034, 0.5].map(percent), ["0%", "under 0.1%", "3.4%", "50%"]);
    }

    #[test]
    fn a_changed_line_is_not_taken_for_a_files_name() {
        let diff = "--- a/x.sql\n+++ b/x.sql\n@@ -1,2 +1,2 @@\n--- old\n+++ new\n same\n";
        let classes = Vec::from_iter(diff_lines(diff).into_iter().map(|(class, _)| class));
        assert_eq!(classes, ["file", "file", "hunk", "removed", "added", "same"]);
    }

    #[test]
    fn a_stray_backtick_stays_text() {
        assert_eq!(spans("run `a` now"), [(false, "run "), (true, "a"), (false, " now")]);
        assert_eq!(spans("a ` b"), [(false, "a ` b")]);
    }
}
