//! Recognising what is there to be carried out: imports, commands and instructions.

use crate::signals::role::is_one_of;
use crate::signals::text::{Source, is_word_char};

const RUNNERS: &str = "python python3 uv poetry pytest torchrun accelerate bash sh source node npx \
    deno bun tsx ruby bundle go cargo docker kubectl";
const INSTRUCTING: &str = "run execute call invoke start launch edit open copy clone use load cd";

/// Without its indentation, or the prompt of a session.
fn bare(line: &str) -> &str {
    line.trim_start_matches([' ', '\t', '>'])
}

pub(super) fn is_an_import(line: &str) -> bool {
    let line = bare(line);
    ["from ", "import "].iter().any(|it| line.starts_with(it)) && line.contains("import ")
        || line.starts_with("use ") && line.contains("::")
        || line.contains("= require(")
}

/// The two parts of Python's `from MODULE import NAMES`.
pub(super) fn from_import(line: &str) -> Option<(&str, &str)> {
    let (module, names) = bare(line).strip_prefix("from ")?.split_once(" import ")?;
    Some((module.trim(), names))
}

/// Whether the line loads that module, or has it run.
pub(super) fn loads(line: &str, module: &str) -> bool {
    let leads = |lead: &str| line.contains(&format!("{lead}{module}"));
    // `from setuptools` does not import `setup`.
    let is_it =
        |named: &str| named.strip_prefix(module).is_some_and(|it| !it.starts_with(is_word_char));
    // As in `tool = "shop.cli:main"` and `uvicorn shop.web:app`.
    let is_an_entry_point = || {
        let object = line.split_once(&format!("{module}:")).map(|(_, object)| object);
        module.split('.').count() > 1
            && module.split('.').all(|it| !it.is_empty() && it.chars().all(is_word_char))
            && object.is_some_and(|it| it.starts_with(|c: char| c.is_alphabetic() || c == '_'))
    };
    bare(line).strip_prefix("import ").is_some_and(is_it)
        || is_an_entry_point()
        || from_import(line).is_some_and(|(named, _)| is_it(named))
        || [" -m ", "automodule:: "].into_iter().any(leads)
        || ["from ", "import ", "import(", "require(", "require_relative "]
            .iter()
            .any(|lead| leads(&format!("{lead}'")) || leads(&format!("{lead}\"")))
}

/// The lines that end in a backslash before the one at `offset`, nearest first.
fn continued(page: &Source, offset: usize) -> impl Iterator<Item = &str> {
    page.text[..page.line_around(offset).start].lines().rev().take_while(|it| it.ends_with('\\'))
}

/// A program that runs files comes before it, maybe on a line that this one continues.
pub(super) fn is_in_a_command(page: &Source, offset: usize) -> bool {
    let before = &page.text[page.line_around(offset).start..offset];
    let lines = continued(page, offset).chain([before]);
    lines
        .flat_map(|it| it.split([' ', '`', '\t']))
        .any(|word| RUNNERS.split(' ').any(|it| it == word))
        || before.trim_start_matches([' ', '$']).starts_with("./") && !before.contains(' ')
}

/// Whether the flag at `offset` is in a list of options, such as `--help` prints.
pub(super) fn is_only_listed(page: &Source, offset: usize) -> bool {
    let before = &page.text[page.line_around(offset).start..offset];
    before.trim_end_matches('-').ends_with('[')
        || before.trim_start().starts_with('-')
            && !before.trim_start().starts_with("- ")
            && continued(page, offset).next().is_none()
}

/// It is to be typed or imported, or the sentence says to do something with it.
pub(super) fn is_an_instruction(source: &Source, offset: usize) -> bool {
    let line = source.line_around(offset);
    let before = &source.text[line.start..offset];
    let is_fence = |line: &&str| line.trim_start().starts_with("```");
    let is_in_block = source.text[..line.start].lines().filter(is_fence).count() % 2 == 1;
    let lead = before.split(|c| !is_word_char(c) && !"./-".contains(c)).rev().skip(1);
    let is_remark = before.trim_start().starts_with('#') || before.contains(" # ");
    // A block that begins its lines with paths describes the layout.
    let is_an_argument = before.trim_start_matches([' ', '-', '*', '|']).contains([' ', '(']);
    is_in_block && is_an_argument && !is_remark
        || is_an_import(&source.text[line])
        || before.contains(":: ") && !before.contains(".. auto")
        || before.trim_start().starts_with("$ ")
        || lead.filter(|it| !it.is_empty()).take(3).any(|it| is_one_of(it, INSTRUCTING))
}
