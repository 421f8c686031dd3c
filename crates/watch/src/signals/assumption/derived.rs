//! Flags and variables that a library makes of a field or a parameter, so that no code spells them out.

use super::definitions::Kind;
use super::removal::Removal;
use crate::signals::text::{Source, is_word_char};

const FLAG_MAKERS: &str =
    "typer tyro Fire cyclopts defopt draccus jsonargparse simple_parsing HfArgumentParser";
const VARIABLE_MAKERS: &str = "BaseSettings envy envconfig";
/// With these, a declaration takes another name than its own.
const RENAMES: [&str; 5] = ["\"--", "'--", "alias=", "env=", "envconfig:\""];

pub(super) fn has_a_maker(source: &Source) -> bool {
    [FLAG_MAKERS, VARIABLE_MAKERS].iter().any(|makers| names_one_of(source, makers))
}

/// Whether this file has such a library make what was removed.
pub(super) fn is_made_by(source: &Source, removal: &Removal) -> bool {
    let (makers, fields) = match removal.kind {
        Kind::Flag => (FLAG_MAKERS, flag_fields(&removal.name)),
        Kind::Variable => (VARIABLE_MAKERS, variable_fields(&removal.name, &source.text)),
        _ => return false,
    };
    let makes_it = |&(start, name): &(usize, &str)| {
        fields.contains(&plain(name)) && {
            let declaration = declaration(&source.text[start..]);
            declaration.contains(&removal.name)
                || !RENAMES.iter().any(|it| declaration.contains(it))
        }
    };
    names_one_of(source, makers) && declared(&source.text).iter().any(makes_it)
}

/// Up to the comma or the end of a line that is in no bracket of its own.
fn declaration(text: &str) -> &str {
    let mut depth = 0_usize;
    let end = text.find(|c| {
        let is_the_end = depth == 0 && ",)\n".contains(c);
        depth = (depth + usize::from("([".contains(c))).saturating_sub(")]".contains(c).into());
        is_the_end
    });
    &text[..end.unwrap_or(text.len())]
}

fn names_one_of(source: &Source, makers: &str) -> bool {
    let mut mentions = makers.split(' ').flat_map(|maker| source.text.match_indices(maker));
    mentions.any(|(at, maker)| {
        !source.text[..at].ends_with(is_word_char)
            && !source.text[at + maker.len()..].starts_with(is_word_char)
            && !source.is_comment(at)
    })
}

/// The same for `max_size`, `MaxSize` and `MAX-SIZE`.
fn plain(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}

/// A switch comes with its negation.
fn flag_fields(flag: &str) -> Vec<String> {
    [flag].into_iter().chain(flag.strip_prefix("no-")).map(plain).collect()
}

/// The whole name, or what follows a prefix that the file quotes.
fn variable_fields(variable: &str, text: &str) -> Vec<String> {
    let is_quoted = |prefix: &str| {
        text.split(['"', '\'']).any(|it| it.trim_end_matches('_').eq_ignore_ascii_case(prefix))
    };
    let ends = variable.match_indices('_').filter(|(at, _)| is_quoted(&variable[..*at]));
    ends.map(|(at, _)| &variable[at..]).chain([variable]).map(plain).collect()
}

/// The names with which a line, or a parameter of the function that it begins, starts, and where.
fn declared(text: &str) -> Vec<(usize, &str)> {
    let (mut names, mut end) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let code = line.trim_start().trim_start_matches("pub ");
        let most =
            if code.trim_start_matches("async ").starts_with("def ") { usize::MAX } else { 1 };
        end += line.len();
        let mut start = end - code.len();
        for part in code.split(['(', ',']).take(most) {
            let word = part.trim_start();
            let name = word.split(|c| !is_word_char(c)).next();
            names.extend(name.map(|name| (start + part.len() - word.len(), name)));
            start += part.len() + 1;
        }
    }
    names
}
