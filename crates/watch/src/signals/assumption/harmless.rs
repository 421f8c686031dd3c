//! Mentions of something gone that break nothing and mislead nobody.

use driveby_core::RepoPath;
use driveby_gate::files::{Origin, origin};

use super::definitions::Kind;
use super::harmless_config::{self, excludes, nearest_key};
use super::removal::Removal;
use crate::lockfile::Format;
use crate::signals::role::{
    Role, is_a_picture, is_a_workflow, is_compiled, is_interpreted, is_one_of, is_put_aside,
};
use crate::signals::text::{Source, is_word_char};

/// Documents in such places tell what was meant at the time, and are not kept up.
const WORKING_PAPERS: &str = "plan plans design designs notes reports research todo roadmap spike \
    prd specs proposal architecture initiatives compatibility";
/// In a hidden directory, these hold what people or agents are to follow. The rest is a tool's own.
const FOLLOWED: &str = ".github .gitlab skills commands rules agents";
/// A command that ends so is expected to fail at times.
const FORGIVING: [&str; 4] = ["2>/dev/null", "2> /dev/null", "|| true", "|| :"];
const OUTPUTS: &str = "output out log tmp temp result results report";
const ASKING: [&str; 6] = ["[ -", "[ ! -", "test -", "exists(", "existsSync(", "hashFiles("];

pub(super) fn is_idle(removal: &Removal, source: &Source, offset: usize) -> bool {
    let line = source.line_around(offset);
    let (before, rest) = (&source.text[line.start..offset], &source.text[offset..line.end]);
    let may_do_without = || is_left_over(removal, source) || is_forgiven(removal, rest);
    match source.role {
        _ if is_one_of(source.path.file_name(), ".gitattributes .editorconfig codeowners") => true,
        _ if is_put_aside(&source.path) || removal.is_path() && is_negated(before) => true,
        // A build or an install brings it back.
        _ if removal.kind == Kind::File && is_brought_in(&removal.from) => true,
        Role::Doc => is_idle_in_a_document(removal, &source.path, before),
        Role::Config => {
            may_do_without()
                || is_a_workflow(&source.path) && may_be_its_output(removal, &source.path)
                || harmless_config::is_idle(removal, source, offset)
        }
        Role::Script if may_do_without() => true,
        _ => may_be_its_output(removal, &source.path) || is_passed_over(removal, source, offset),
    }
}

fn is_idle_in_a_document(removal: &Removal, page: &RepoPath, before: &str) -> bool {
    let is_commented_out = before.trim_start().starts_with("//");
    let differs_only_in_case = !removal.is_path()
        && removal.successor.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(&removal.name));
    is_commented_out || differs_only_in_case || is_a_working_paper(page)
}

/// By the name of its list, or the flag right before: `excluded = [a]`, `--ignore a`.
fn is_passed_over(removal: &Removal, program: &Source, offset: usize) -> bool {
    let before = &program.text[program.line_around(offset).start..offset];
    let is_entry =
        !before.contains(char::is_alphanumeric) || before.trim_start().starts_with(['"', '\'']);
    let list = if is_entry { nearest_key(program, offset) } else { before };
    let list = list.split_once([':', '=']).map_or("", |(name, _)| name);
    let flag = before.rsplit(' ').take(2).find(|word| word.starts_with("--"));
    let mut keys = program.text[..offset].lines().rev().take(20).filter(|it| it.contains(':'));
    let is_linted = is_entry && keys.any(|it| it.to_ascii_lowercase().contains("lint"));
    removal.is_path() && (excludes(list) || flag.is_some_and(excludes) || is_linted)
}

fn is_brought_in(path: &RepoPath) -> bool {
    matches!(origin(path), Origin::Vendored | Origin::Generated) && Format::of(path).is_none()
}

/// What a program writes is committed now and then, and is taken out again.
fn may_be_its_output(removal: &Removal, program: &RepoPath) -> bool {
    let mut words = removal.from.file_name().split(['.', '_', '-']);
    let gone = &removal.from;
    let is_code = is_compiled(gone) || is_interpreted(gone) || Role::of(gone) == Role::Script;
    match removal.kind {
        Kind::File if !is_code => {
            is_a_picture(gone) && is_interpreted(program)
                || removal.successor.is_none() && words.any(|it| is_one_of(it, OUTPUTS))
        }
        Kind::Directory => removal.successor.is_none() && is_interpreted(program),
        _ => false,
    }
}

/// What was moved is missed all the more if nothing says so.
fn is_forgiven(removal: &Removal, rest: &str) -> bool {
    removal.successor.is_none() && FORGIVING.iter().any(|it| rest.contains(it))
}

fn is_a_working_paper(path: &RepoPath) -> bool {
    // Such as `sep-012.rst`.
    let is_a_numbered_proposal = path.file_name().split_once('-').is_some_and(|(series, rest)| {
        series.len() == 3
            && series.ends_with("ep")
            && rest.starts_with(|c: char| c.is_ascii_digit())
    });
    let directories = || path.segments().rev().skip(1);
    let stems = path.segments().filter_map(|it| it.split('.').next());
    stems.filter_map(|it| it.rsplit(['-', '_']).next()).any(|it| is_one_of(it, WORKING_PAPERS))
        || is_a_numbered_proposal
        || directories().any(|it| it == "src")
            && !directories().any(|it| is_one_of(it, "doc docs content pages"))
            && !path.file_name().to_lowercase().starts_with("readme")
        || directories().any(|it| it.starts_with('.'))
            && !directories().any(|it| is_one_of(it, FOLLOWED))
}

/// Nothing took its place, and nothing fails without it: a path is used only if it is there, or a
/// variable is still set for a script that has stopped reading it.
fn is_left_over(removal: &Removal, source: &Source) -> bool {
    let asks = |line: &str| {
        line.split_once(removal.from.file_name()).is_some_and(|(before, _)| {
            let before = before.trim_end_matches(|c| is_word_char(c) || "./-".contains(c));
            let near = &before[before.floor_char_boundary(before.len().saturating_sub(16))..];
            ASKING.iter().any(|it| near.contains(it))
        })
    };
    removal.successor.is_none()
        && match removal.kind {
            Kind::Variable => Role::of(&removal.from) != Role::Code,
            _ => removal.is_path() && source.text.lines().any(asks),
        }
}

/// Whether the path that `before` leads into is written as in `'!src/gone.js'`.
fn is_negated(before: &str) -> bool {
    let front = before.trim_end_matches(|c| is_word_char(c) || "./-*".contains(c));
    front.ends_with("'!") || front.ends_with("\"!")
}
