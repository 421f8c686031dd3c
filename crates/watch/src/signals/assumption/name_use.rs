//! Whether a piece of text means a symbol, flag or variable that is gone.

use std::ops::Range;

use driveby_core::insight::Confidence;

use super::definitions::Kind;
use super::removal::Removal;
use super::statement::from_import;
use crate::signals::role::{Role, is_one_of, language};
use crate::signals::text::{Source, is_word_char, word_count};

/// Programs whose own flags are all over everybody's scripts.
const OTHER_PROGRAMS: &str = "git cargo rustup npm npx yarn pnpm pip pip3 uv poetry pytest tox go \
    docker kubectl helm curl wget apt apt-get brew gh make cmake tar grep sed ls rsync gem bundle \
    eslint prettier mocha jest tsc coverage nyc ruff black mypy golangci-lint";

const BUILT_IN: &str = "eval exec open print input filter format range list dict compile fetch";

/// Whether `at` is the whole of a name, and not part of a longer one.
pub(super) fn is_whole(kind: Kind, line: &str, at: &Range<usize>) -> bool {
    let is_part = |c: char| is_word_char(c) || kind == Kind::Flag && c == '-';
    let before = &line[..at.start];
    let before = if kind == Kind::Flag { before.trim_end_matches('-') } else { before };
    let after = &line[at.end..];
    // `--robot.port` is another flag than `--robot`.
    let after = if kind == Kind::Flag { after.strip_prefix('.').unwrap_or(after) } else { after };
    !before.ends_with(is_part) && !after.starts_with(is_part)
}

pub(super) fn confidence(
    removal: &Removal,
    source: &Source,
    (line, at): (&str, Range<usize>),
) -> Option<Confidence> {
    let (before, after) = (&line[..at.start], &line[at.end..]);
    let is_sure = match removal.kind {
        Kind::Flag => flag(removal, source, before.strip_suffix("--")?)?,
        Kind::Variable => {
            removal.name.contains('_')
                || removal.successor.is_some() && after.starts_with(['=', '`', ':'])
        }
        _ => symbol(removal, source, before, after)?,
    };
    Some(if is_sure { Confidence::Likely } else { Confidence::Possible })
}

fn flag(removal: &Removal, source: &Source, before: &str) -> Option<bool> {
    let command = before.rsplit(['|', ';', '&', '`']).next().unwrap_or_default();
    let words: Vec<_> = command.split(|c: char| !is_word_char(c) && c != '-').collect();
    let stem = |segment: &'_ str| segment.split('.').next().unwrap_or_default().to_owned();
    let own: Vec<_> = removal
        .from
        .segments()
        .map(stem)
        .filter(|it| !it.is_empty() && !is_one_of(it, "src lib git"))
        .collect();
    let names_program = words.iter().any(|word| own.iter().any(|own| own == word));
    // What follows `run` is for the runner, until another program is named.
    let mut commands = words.rsplit(|word| matches!(*word, "run" | "exec"));
    let is_a_program = |word: &&str| !word.is_empty() && !word.starts_with('-');
    let last = commands.find(|it| it.iter().any(|word| is_a_program(word) || *word == "--"));
    let passed_on = last.unwrap_or_default().rsplit(|word| *word == "--").next();
    if !names_program && passed_on?.iter().any(|it| is_one_of(it, OTHER_PROGRAMS)) {
        return None;
    }
    // A script's flag is its own business, unless the script is named.
    let is_product = Role::of(&removal.from) == Role::Code;
    let is_plain = source.role == Role::Doc || word_count(&removal.name) > 1;
    let file = removal.from.file_name();
    Some(names_program || is_product && is_plain || source.text.contains(file) && is_plain)
}

/// Whether the file gets the name by `from other import name`.
fn is_from_elsewhere(name: &str, source: &Source, is_own: impl Fn(&str) -> bool) -> bool {
    let imports = source.text.lines().filter_map(from_import);
    let mut imports = imports.filter(|(_, names)| names.split([' ', ',']).any(|it| it == name));
    imports.any(|(module, _)| !module.starts_with('.') && !module.split('.').any(&is_own))
}

/// Whether it is surely the symbol; `None` if it is surely not.
fn symbol(removal: &Removal, source: &Source, before: &str, after: &str) -> Option<bool> {
    let name = &removal.name;
    let is_in_path = before.ends_with(['/', '-']) || after.starts_with(['/', '-']);
    let qualifier = before
        .strip_suffix('.')
        .or(before.strip_suffix("::"))
        .map(|front| &front[front.trim_end_matches(is_word_char).len()..]);
    let is_own = |qualifier: &str| {
        removal.from.as_str().split(['/', '.']).any(|part| part.eq_ignore_ascii_case(qualifier))
    };
    let is_called = after.starts_with('(');
    let is_quoted = before.matches('`').count() % 2 == 1 || before.ends_with('`');
    let is_directive = before.trim_start().starts_with("..") && before.contains(":: ");
    let is_imported = before.contains("import ") && before.split([' ', '.']).any(is_own);
    let is_of_the_environment = before.trim_end_matches('{').ends_with('$')
        && source.role != Role::Doc
        && language(&source.path) != language(&removal.from);
    if is_in_path
        || is_of_the_environment
        || qualifier.is_none() && is_from_elsewhere(name, source, is_own)
    {
        None
    } else if after.trim_start_matches(['(', ')', '`']).starts_with("](http") {
        // As the text of a link to another site, it may well be that site's.
        Some(false)
    } else if qualifier.is_some_and(|it| !removal.from.file_name().starts_with(it))
        && word_count(name) == 1
        && removal.successor.is_none()
        && source.role.is_program()
    {
        // It may have overridden a method that is still inherited.
        Some(false)
    } else if qualifier.is_some_and(is_own) || is_directive || is_imported {
        Some(true)
    } else if qualifier.is_some_and(|it| it != "self" && it != "this")
        && word_count(name) == 2
        && removal.successor.is_none()
    {
        // Any other thing may have a method of so short a name.
        Some(false)
    } else if word_count(name) > 1 {
        // On its own in a document or a string, it may be a product's name or a line of output.
        let is_in_string = before.matches('"').count() % 2 == 1;
        let is_code = is_called
            || is_quoted
            || qualifier.is_some() && source.role != Role::Doc
            || before.contains("import ")
            || source.role.is_program() && !is_in_string
            || source.role == Role::Config && before.ends_with(':');
        let is_setting = source.role == Role::Config && after.trim_start().starts_with([':', '=']);
        Some(is_code && !is_setting)
    } else if is_called && qualifier.is_none() {
        Some((is_quoted || source.role.is_program()) && !is_one_of(name, BUILT_IN))
    } else {
        (is_called || before.ends_with('`') && after.starts_with('`')).then_some(false)
    }
}
