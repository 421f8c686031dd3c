//! Whether a document that names something gone lets its reader down, or is merely out of date.

use driveby_core::insight::Confidence;

use super::definitions::Kind;
use super::removal::Removal;
use crate::signals::role::{Role, is_one_of};
use crate::signals::text::{Source, is_word_char};

/// Pages for those who keep the project, who find their way past a dead link.
const HOUSEKEEPING: &str = "contributing contributor contributors checklist template release \
    releasing maintainer maintainers maintaining governance";
const INSTRUCTING: &str = "run execute call invoke start launch source edit copy use load cd";

pub(super) fn is_let_down(
    removal: &Removal,
    source: &Source,
    offset: usize,
    confidence: Confidence,
) -> bool {
    let before = &source.text[source.line_around(offset).start..offset];
    let is_an_instance = ["e.g.", "for example", "such as"].iter().any(|it| {
        before.rsplit_once(it).is_some_and(|(_, rest)| rest.split_whitespace().count() <= 2)
    });
    let is_front_page = source.path.parent().is_none()
        && source.path.file_name().to_ascii_lowercase().starts_with("readme");
    if is_made_from_the_code(source) {
        false
    } else if !removal.is_path() {
        let after = &source.text[offset + removal.name.len()..];
        let is_shown_in_use = after.starts_with('(')
            || before.ends_with(['.', ':'])
            || is_an_instruction(removal, source, offset);
        removal.kind != Kind::Symbol
            || !removal.name.starts_with('_') && (is_front_page || is_shown_in_use)
    } else if is_an_instance
        || Role::of(&removal.from) == Role::Test && confidence < Confidence::Certain
    {
        false
    } else if confidence == Confidence::Certain {
        let mut words = source.path.as_str().split(['/', '.', '_', '-']);
        // A link to the forge is further reading. Any other is part of the manual.
        let is_to_the_forge = before.rsplit([' ', '(']).next().is_some_and(|it| it.contains("://"));
        is_front_page || !is_to_the_forge && !words.any(|word| is_one_of(word, HOUSEKEEPING))
    } else {
        is_front_page || is_an_instruction(removal, source, offset)
    }
}

/// A reference that gives the line of each definition is written by a tool, which will run again.
fn is_made_from_the_code(source: &Source) -> bool {
    let gives_a_line = |line: &str| {
        line.split("#L").skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let mut entries =
        source.text.lines().filter(|it| it.starts_with('#') || it.contains("Defined in"));
    entries.any(gives_a_line)
}

/// It is to be typed or imported, or the sentence says to do something with it.
fn is_an_instruction(removal: &Removal, source: &Source, offset: usize) -> bool {
    let line = source.line_around(offset);
    let before = &source.text[line.start..offset];
    let is_fence = |line: &&str| line.trim_start().starts_with("```");
    let is_in_block = source.text[..line.start].lines().filter(is_fence).count() % 2 == 1;
    let lead = before.split(|c| !is_word_char(c) && !"./-".contains(c)).rev().skip(1);
    let is_remark = before.trim_start().starts_with('#') || before.contains(" # ");
    // A block that begins its lines with paths describes the layout.
    let is_an_argument = before.trim_start_matches([' ', '-', '*', '|']).contains([' ', '(']);
    is_in_block && is_an_argument && !is_remark
        || removal.is_path() && Role::of(&removal.from) == Role::Script
        || source.text[line].contains("import ")
        || before.contains(":: ")
        || lead.filter(|it| !it.is_empty()).take(3).any(|it| is_one_of(it, INSTRUCTING))
}
