//! Outside text, made unable to act on a forge.
//!
//! A code span or a fence keeps it from being rendered. That is not enough, since a squash merge
//! copies a body into a commit message, where Markdown means nothing. So each character that would
//! act there gives way to a visible look-alike. Nothing here takes out secrets: do that first.

mod linear_keys;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub use linear_keys::{unlinked, without_keys};

const TITLE_CHARS: usize = 120;
const INLINE_CHARS: usize = 300;
const LINE_CHARS: usize = 1000;
const BLOCK_CHARS: usize = 8000;
const CUT: char = '…';

/// The one group of each pattern is the character that is replaced.
const ACTIVE: &[(&str, &str)] = &[
    // Mentions.
    (r"(@)[a-z0-9_.]", "＠"),
    // References to issues, with or without a closing word.
    (r"(#)[0-9]", "＃"),
    (r"(!)[0-9]", "！"),
    (r"gh(-)[0-9]", "‑"),
    (r"(?:issues|pulls?|merge_requests|work_items|discussions)(/)[0-9]", "∕"),
    // Ways to skip CI.
    (r"(\[)[a-z _-]*(?:skip|no[ _-]?ci)[a-z _-]*\]", "［"),
    (r"\*no(_)ci", "＿"),
    (r"skip(-)checks", "‑"),
    // Our markers, trailers that speak for someone, and what passes for a revert.
    (r"<(!)--", "！"),
    (r"^driveby(:)\S+$", "꞉"),
    (r"driveby(-)[a-z]+:", "‑"),
    (r"(-)by:", "‑"),
    (r"reverts( )\s*(?:commit|merge)", "·"),
    // Commands to a forge or a bot.
    (r"(?m)^(/)", "∕"),
    (r"(?m)^[ \t]+(/)[a-z]", "∕"),
];

/// What a title needs besides, since no code span protects it.
const MARKUP: &[(&str, &str)] = &[
    (r"(<)", "‹"),
    (r"(\])[(\[:]", "］"),
    (r":(/)/", "∕"),
    (r"www(\.)", "․"),
    (r"(&)[a-z0-9#]+;", "＆"),
    (r"^(~)~~", "～"),
];

/// One line as a code span, for a sentence or a table cell. Put no backtick or backslash next to it.
pub fn inline(text: &str) -> String {
    let line = defused(&one_line(text, INLINE_CHARS));
    format!("`{}`", if line.is_empty() { " " } else { &line })
}

/// A fenced block with no line end after it. It must follow a blank line, and not be indented.
pub fn block(text: &str, language: &str) -> String {
    let text = visible(&text.replace("\r\n", "\n"));
    let lines: Vec<_> = text.trim_matches('\n').lines().map(|it| cut(it, LINE_CHARS)).collect();
    let text = defused(&cut(&lines.join("\n"), BLOCK_CHARS));
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    let language: String = language.chars().take_while(char::is_ascii_alphanumeric).collect();
    format!("{fence}{language}\n{text}\n{fence}")
}

/// One line of plain text, for the title of an issue or a pull request.
pub fn title(text: &str) -> String {
    static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::new(MARKUP));
    without_keys(&RULES.apply(&defused(&one_line(text, TITLE_CHARS))), false)
}

/// A backtick would end a span, and a bar ends a table cell even inside one.
fn one_line(text: &str, most: usize) -> String {
    let spaced = visible(&text.replace(char::is_whitespace, " "));
    let words: Vec<_> = spaced.split_whitespace().collect();
    cut(&words.join(" "), most).replace('`', "'").replace('|', "¦")
}

/// Spells out what cannot be seen, apart from the joiners and selectors that ordinary text has.
fn visible(text: &str) -> String {
    static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}--\n\t]")
    });
    let spelt = |found: &Captures<'_>| match found[0].chars().next() {
        None | Some('\u{200c}' | '\u{200d}' | '\u{fe0e}' | '\u{fe0f}' | '\u{feff}') => {
            String::new()
        }
        Some(hidden) => format!("⟨U+{:04X}⟩", u32::from(hidden)),
    };
    HIDDEN.replace_all(text, spelt).into()
}

fn cut(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        None => text.into(),
        Some(_) => text.chars().take(most - 1).chain([CUT]).collect(),
    }
}

fn defused(text: &str) -> String {
    static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::new(ACTIVE));
    RULES.apply(&unlinked(text))
}

struct Rules(Vec<(Regex, &'static str)>);

impl Rules {
    fn new(table: &[(&str, &'static str)]) -> Self {
        Self(
            table.iter().map(|&(source, with)| (pattern(&format!("(?i){source}")), with)).collect(),
        )
    }

    /// Each search resumes right after the replaced character, so that matches may overlap.
    fn apply(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (rule, look_alike) in &self.0 {
            let mut from = 0;
            while let Some(active) = rule.captures_at(&text, from).and_then(|it| it.get(1)) {
                let place = active.range();
                from = place.start + look_alike.len();
                text.replace_range(place, look_alike);
            }
        }
        text
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a literal pattern is valid")
}
