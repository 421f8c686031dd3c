//! How likely it is that a line which looks like a fixed one has the same bug.

use std::collections::BTreeSet;

use driveby_core::RepoPath;
use driveby_core::insight::Confidence;

use super::fix::{Edit, Fix};
use super::lines::Site;
use super::nature::Nature;
use super::pattern::Closeness;
use super::tokens::{is_name, is_string, likeness};
use crate::signals::role::{Role, is_one_of};
use crate::signals::text::is_word_char;

const GRAVE: &str = "security vulnerability cve injection unsafe xss traversal crash crashes \
    crashing panic panics leak leaks leaking race deadlock overflow corruption hang hangs hanging infinite";
const LIKELY: i32 = 4;
const POSSIBLE: i32 = 2;
/// So near to the fixed line, its author saw it and left it.
const IN_SIGHT_LINES: usize = 12;
const PLATFORMS: &str = "windows win win32 unix posix linux darwin macos bsd wasm android ios";
/// Each place makes its own choice among these.
const CHOICES: &str = "true false none null nil";
const MODIFIERS: &str = "override readonly const final static public private protected pub mut";

pub(super) fn is_grave(message: &str) -> bool {
    message.split(|c: char| !is_word_char(c)).any(|word| is_one_of(word, GRAVE))
}

pub(super) fn confidence(weight: i32) -> Option<Confidence> {
    match weight {
        LIKELY.. => Some(Confidence::Likely),
        POSSIBLE.. => Some(Confidence::Possible),
        _ => None,
    }
}

/// A fix in the code for one platform is about that platform.
pub(super) fn share_a_platform(fixed: &RepoPath, other: &RepoPath) -> bool {
    let [fixed, other] = [fixed, other].map(|path| {
        path.as_str().split(['/', '_', '-', '.']).find(|word| is_one_of(word, PLATFORMS))
    });
    fixed.is_none() || fixed == other
}

pub(super) fn is_in_sight(fixed: (&RepoPath, usize), other: (&RepoPath, usize)) -> bool {
    fixed.0 == other.0 && fixed.1.abs_diff(other.1) <= IN_SIGHT_LINES
}

/// A literal that "Fix quoting in PowerShell" adds suits `powershell.rs` alone.
pub(super) fn is_about_its_file(message: &str, fixed: &RepoPath, other: &RepoPath) -> bool {
    let [fixed, other] = [fixed, other].map(|it| it.file_name().split('.').next());
    fixed != other && fixed.is_some_and(|stem| says(message, stem)) && !is_grave(message)
}

fn says(message: &str, name: &str) -> bool {
    name.len() > 2 && message.split(|c| !is_word_char(c)).any(|it| it.eq_ignore_ascii_case(name))
}

/// `crowd` is how many lines match as closely as this one.
pub(super) fn of(message: &str, fix: &Fix, edit: &Edit, site: &Site, crowd: usize) -> i32 {
    let pattern = &edit.pattern;
    let marks = pattern.marks(site.closeness);
    let changed = || pattern.removed.iter().chain(&pattern.inserted);
    let is_alike = |line: &&Vec<String>| edit.neighbours.iter().any(|it| likeness(it, line) >= 0.8);
    let other_lines = fix.size.saturating_sub(2 * edit.times);
    let needs_new_name = pattern.inserted.iter().any(|name| fix.new_names.contains(name));
    let is_wording =
        changed().all(|it| is_string(it) || it == ",") && changed().any(|it| it.contains(' '));
    let is_declaration = edit.before.split_whitespace().take(3).any(|word| {
        is_one_of(word, "import export use from def fn func function class type interface struct")
    }) || edit.before.contains("require(")
        || edit.before.starts_with([')', '#', '@']);
    // Unlike a function, a field that the other file never mentions is hardly there to be used.
    let names_a_field = pattern.inserted.iter().any(|name| {
        is_name(name)
            && edit.after.contains(&format!(".{name}"))
            && !edit.after.contains(&format!("{name}("))
    });
    let is_copy = site.neighbours.iter().filter(is_alike).count() >= 2;
    // Its author had that file open, and may have looked.
    let was_open = fix.seen.contains_key(&site.path);
    let is_hardening = pattern.nature == Nature::Hardening;
    let leans_on_the_rest = needs_new_name && !site.has_means && other_lines > 2;
    let suits_its_file = pattern.inserted.iter().any(|it| is_string(it))
        && is_about_its_file(message, &edit.path, &site.path);
    let reasons = [
        (site.closeness == Closeness::Line, 3),
        (site.closeness == Closeness::Expression, 2),
        (site.closeness == Closeness::Call, 1 + i32::from(pattern.is_qualified_call())),
        // This edit is the fix, and not something that came with it.
        (other_lines <= 1, 1),
        (other_lines <= 4, 1),
        (other_lines > 10, -1),
        (other_lines > 30, -1),
        (edit.times > 1, 1),
        (changed().filter(|it| is_name(it)).any(|it| says(message, it)) || is_grave(message), 1),
        (is_copy, 1),
        (pattern.nature == Nature::Replacement && !is_copy, -1),
        (pattern.nature == Nature::Local, -2),
        (pattern.is_on_unknown_type() && site.closeness < Closeness::Line, -1),
        (marks.is_empty(), -1),
        (crowd > 5, -2),
        (names_a_field && !site.has_means, -2),
        (was_open, if is_hardening { -1 } else { -3 }),
        (leans_on_the_rest, -1),
        (is_wording, -2),
        (is_declaration, -3),
        ((Role::of(&site.path) == Role::Example) != (Role::of(&edit.path) == Role::Example), -1),
    ];
    let sum: i32 = reasons.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum();
    // However alike the lines are, the fix may well not carry over.
    let changes_a_choice = pattern.removed.iter().any(|it| is_one_of(it, CHOICES));
    let is_doubtful = pattern.nature == Nature::Local
        || changes_a_choice && !is_grave(message)
        || leans_on_the_rest
        || suits_its_file
        || is_wording
        || is_declaration
        || marks.is_empty()
        || names_a_field && !site.has_means
        || crowd > 5 && !is_grave(message)
        || other_lines > 10 && edit.times == 1 && !is_copy;
    let is_for_the_compiler = changed().all(|it| is_one_of(it, MODIFIERS)) && changed().count() > 0;
    // Lines that merely look alike are mostly right where they stand. It takes more: the code was
    // copied with its bug, or the fix is a rule about how to use something.
    let is_same_line = site.closeness == Closeness::Line;
    // A wrong operator is wrong in every copy. More care in one place is mostly for its own inputs.
    let is_a_slip = !changed().any(|it| it.contains(is_word_char) || is_string(it));
    let is_pasted =
        is_same_line && is_copy && crowd <= 2 && (is_a_slip || edit.times > 1 || is_grave(message));
    // Which errors to catch depends on what is tried.
    let names_errors = ["except", "catch", "rescue"].iter().any(|it| edit.before.contains(it));
    let is_a_rule = !was_open
        && !pattern.adds_a_text()
        && (is_same_line || !pattern.is_on_unknown_type())
        && (is_same_line || !pattern.wraps() && !pattern.adds_a_condition())
        && (is_grave(message)
            && pattern.keeps_its_functions()
            && !names_errors
            && (crowd <= 3 || pattern.holds_anywhere())
            || crowd <= 3 && site.closeness > Closeness::Call && pattern.holds_anywhere());
    // `len(args) > 2` and `Path(path)` mean something else wherever they stand.
    let names = BTreeSet::from_iter(marks.iter().map(|it| it.to_lowercase()));
    let is_commonplace = is_same_line && names.len() < 2 && (pattern.wraps() || is_a_slip);
    let is_strong = (is_pasted || is_a_rule)
        && !is_commonplace
        && is_hardening
        && other_lines <= usize::from(is_grave(message))
        && Role::of(&site.path) != Role::Example
        && Role::of(&site.path) == Role::of(&edit.path)
        && !is_in_sight((&edit.path, edit.line), (&site.path, site.line as usize))
        && !is_for_the_compiler
        && share_a_platform(&edit.path, &site.path);
    if is_doubtful || !is_strong { sum.min(LIKELY - 1) } else { sum }
}
