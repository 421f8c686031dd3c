//! Reading a ruling in a comment: `/driveby release` on a line of its own, in the commenter's voice.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::markdown::normalised;
use crate::ledger::Ruling;

/// What follows one of these may be quoted, or hidden, with no sign of that in the Markdown.
const ENCLOSING_TAGS: [&str; 6] = ["<blockquote", "<pre", "<code", "<details", "<q>", "<samp"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    Plain(Ruling),
    /// An unknown word, more words than one, or two rulings that differ.
    Unclear,
}

pub(super) fn order_in(comment: &str) -> Option<Order> {
    let orders = own_lines(comment).into_iter().filter_map(|line| {
        let line = line.to_lowercase();
        Some(match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["/driveby", "release"] => Order::Plain(Ruling::Release),
            ["/driveby", "dismiss"] => Order::Plain(Ruling::Dismiss),
            ["/driveby", "retry"] => Order::Plain(Ruling::Retry),
            ["/driveby", ..] => Order::Unclear,
            _ => return None,
        })
    });
    orders.reduce(|one, other| if one == other { one } else { Order::Unclear })
}

/// The lines of top-level paragraphs that are plain text from end to end.
fn own_lines(comment: &str) -> Vec<String> {
    let source = without_fenced_quotes(&normalised(comment));
    let (mut lines, mut line) = (Vec::new(), None::<String>);
    let (mut depth, mut in_paragraph, mut in_comment) = (0_usize, false, false);
    for event in Parser::new(&source) {
        let ends_a_line =
            matches!(event, Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph));
        if ends_a_line {
            lines.extend(line.take().filter(|_| !in_comment));
        }
        match event {
            Event::Start(tag) => {
                in_paragraph |= depth == 0 && tag == Tag::Paragraph;
                depth += 1;
                line = (in_paragraph && depth == 1).then(String::new);
            }
            Event::End(_) => {
                depth = depth.saturating_sub(1);
                in_paragraph &= depth > 0;
            }
            Event::Text(text) => line.iter_mut().for_each(|line| line.push_str(&text)),
            Event::Html(html) | Event::InlineHtml(html) => {
                if ENCLOSING_TAGS.iter().any(|tag| html.to_lowercase().contains(tag)) {
                    break;
                }
                let (opens, closes) = (html.rfind("<!--"), html.rfind("-->"));
                in_comment = opens > closes || (in_comment && closes.is_none());
                line = None;
            }
            _ => line = (ends_a_line && in_paragraph && depth == 1).then(String::new),
        }
    }
    lines
}

/// GitLab quotes all that stands between two lines of `>>>`.
fn without_fenced_quotes(text: &str) -> String {
    let mut is_quoted = false;
    let lines = text.lines().map(|line| {
        is_quoted ^= line.trim() == ">>>";
        if is_quoted { "" } else { line }
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ruling_stands_on_a_line_of_its_own() {
        for comment in [
            "/driveby release",
            "\u{feff}Fine by *me*.\r\n  /Driveby\u{a0}RELEASE \r\nThanks",
            "> /driveby dismiss\n\n/driveby release\n\n/driveby release",
            "<!-- a note -->\n\n/driveby release",
        ] {
            assert_eq!(order_in(comment), Some(Order::Plain(Ruling::Release)), "{comment:?}");
        }
        for comment in ["/driveby", "/driveby release f2", "/driveby retry\n/driveby dismiss"] {
            assert_eq!(order_in(comment), Some(Order::Unclear), "{comment:?}");
        }
    }

    #[test]
    fn what_is_quoted_hidden_or_only_mentioned_is_none() {
        for comment in [
            "Do not say /driveby release",
            "> /driveby release",
            "> Ann wrote:\n/driveby release",
            ">>>\n/driveby release\n>>>",
            "```\n/driveby release\n```",
            "    /driveby release",
            "`/driveby release`",
            "`a\n/driveby release\nb`",
            "- /driveby release",
            "[a\n/driveby release\nb](c)",
            "<blockquote>\n\n/driveby release\n\n</blockquote>",
            "<div><!--\n\n/driveby release\n\n-->",
            "a <!--\n/driveby release\n-->",
        ] {
            assert_eq!(order_in(comment), None, "{comment:?}");
        }
    }
}
