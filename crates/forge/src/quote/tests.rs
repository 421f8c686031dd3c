//! Quoted text, read back by a Markdown parser and as the raw text of a commit message.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::Regex;

use super::{block, inline, title};
use crate::Marker;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "@", "ann", "@org/team", "#", "1", "!", "GH-", "gh", "-", "Fixes ", "a/b#2", "/", "issues/", "pull/",
    "https://example.com/a/b/", "/-/merge_requests/3", "[", "]", "skip ci", "[CI SKIP]", "[no ci]",
    "***NO_CI***", "skip-checks: true", "<!-- driveby:pull:0 -->", "<", "!--", "Driveby-Fix: 0",
    "Co-authored-by: a", "This reverts commit 0123abc", "`", "``", "```", "~~~", "|", "\\", "\n", "\n\n",
    "\r", "\r\n", " ", "    ", "\t", "</details>", "<img src=x>", "![a](b)", "[a](b)", "[a]: b", "(", ")",
    "&#64;", "&commat;", "/close", "/driveby release", "\u{202e}", "\u{200b}", "\u{200d}", "\u{feff}",
    "\u{2028}", "\u{85}", "\u{1b}", "\0", "\u{e0041}", "é", "🦀", "> ", "---", "*",
];

fn outside_text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        9 => select(PIECES).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    let pieces = prop::collection::vec(piece, 0..24);
    (pieces, select(&[1, 1, 1, 1, 1, 1, 1, 200][..]))
        .prop_map(|(it, times)| it.concat().repeat(times))
}

/// What a forge, a CI service or driveby itself acts on, with no regard for Markdown.
static ACTS: LazyLock<Regex> = LazyLock::new(|| {
    let acts = [
        r"@[a-z0-9]|[#!][0-9]|gh-[0-9]|/(issues|pull|merge_requests)/[0-9]",
        r"\[(skip ci|ci skip|no ci)\]|\*\*\*NO_CI|skip-checks:",
        r"<!--|Driveby-Fix:|Co-authored-by:|reverts commit|^/|^\s*/(close|driveby)",
        r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\U000e0041]",
    ];
    Regex::new(&format!("(?im){}", acts.join("|"))).unwrap()
});

fn parsed(markdown: &str) -> Parser<'_> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
}

/// All of a page but what is inside its code spans and fences.
fn outline(text: &str) -> Vec<String> {
    let (span, fenced) = (inline(text), block(text, "diff"));
    let page = format!(
        "{span} starts, {span} follows\n\n> {span}\n\n| a | b |\n|---|---|\n| {span} | cell |\n\n\
         <details><summary>More</summary>\n\n{fenced}\n\n</details>\n\nThe end"
    );
    let mut in_fence = false;
    let outline = parsed(&page).filter_map(|event| match event {
        Event::Code(_) => Some("code".into()),
        Event::Text(_) if in_fence => None,
        other => {
            in_fence = matches!(other, Event::Start(Tag::CodeBlock(_)));
            Some(format!("{other:?}"))
        }
    });
    outline.collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_text_changes_the_page_around_it(text in outside_text()) {
        prop_assert_eq!(outline(&text), outline("harmless"));
    }

    #[test]
    fn no_text_acts_when_it_is_copied_raw(text in outside_text()) {
        for (quoted, most) in [(title(&text), 120), (inline(&text), 302), (block(&text, ""), 10_004)] {
            prop_assert_eq!(ACTS.find(&quoted).map(|it| it.as_str()), None, "{}", quoted);
            prop_assert!(!Marker::any_ends(&quoted) && quoted.chars().count() <= most);
        }
    }

    #[test]
    fn a_title_is_one_line_with_no_link_or_html(text in outside_text()) {
        let title = title(&text);
        prop_assert!(!title.contains('\n') && !title.contains("://"));
        for event in parsed(&title) {
            let is_live = match &event {
                Event::Text(text) => text.contains("@ann"),
                Event::Html(_) | Event::InlineHtml(_) => true,
                other => matches!(other, Event::Start(Tag::Link { .. } | Tag::Image { .. })),
            };
            prop_assert!(!is_live, "{:?} in {}", event, title);
        }
    }
}

#[test]
fn ordinary_text_and_diffs_are_left_as_they_are() {
    let diff = "--- a/a.rs\n+++ b/a.rs\n@@ -1,3 +1,3 @@\n // Über\n #[serde(skip)]\n-\tif !a || b[0] {\n+\tif a {";
    assert_eq!(block(diff, "diff"), format!("```diff\n{diff}\n```"));
    let saved = format!("\u{feff}{}\r\n", diff.replace('\n', "\r\n"));
    assert_eq!(block(&saved, "diff"), block(diff, "diff"));
    assert_eq!(inline("docs/a_b.md#intro is <b>\r\n  dead"), "`docs/a_b.md#intro is <b> dead`");
    assert_eq!(title("[docs] fix typo in a_b.md"), "[docs] fix typo in a_b.md");
}

#[test]
fn what_is_defused_can_still_be_read() {
    assert_eq!(inline("@ann: `a|b` fixes #1\u{202e}"), "`＠ann: 'a¦b' fixes ＃1⟨U+202E⟩`");
    assert_eq!(block("/close\n```", "sh\n/x"), "````sh\n∕close\n```\n````");
    assert!(inline(&"long ".repeat(100)).ends_with("…`"));
}
