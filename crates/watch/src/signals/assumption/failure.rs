//! The uses of something gone that plainly fail when they are followed: imports and commands.

use super::definitions::Kind;
use super::removal::Removal;
use super::statement::{
    from_import, is_an_import, is_an_instruction, is_in_a_command, is_only_listed,
};
use super::workflow;
use crate::signals::role::{
    Role, is_a_picture, is_a_selection, is_a_workflow, is_one_of, is_the_top_readme,
};
use crate::signals::text::Source;

/// A page that lies deeper among the code is seldom found.
const FOUND_DEPTH: usize = 3;
const MANUALS: &str = "doc docs documentation website site example examples";

pub(super) fn is_plain(removal: &Removal, source: &Source, offset: usize) -> bool {
    let around = source.line_around(offset);
    let (before, line) = (&source.text[around.start..offset], &source.text[around]);
    let is_renamed = removal.successor.is_some();
    let is_imported = || is_an_import(line) && is_from_the_project(removal, line);
    let is_a_link = before
        .rsplit(' ')
        .next()
        .is_some_and(|it| it.contains(['[', '<']) || it.contains("](") || it.contains("href="));
    match (source.role, removal.kind) {
        (Role::Doc, _) if is_a_link && removal.is_path() || is_buried(source) => false,
        (Role::Doc, Kind::Variable) => is_renamed,
        (Role::Doc, Kind::Flag) => {
            is_the_top_readme(&source.path) && !is_only_listed(source, offset)
        }
        (Role::Doc, _) if is_the_top_readme(&source.path) => {
            is_imported() || is_an_instruction(source, offset)
        }
        (Role::Doc, Kind::Symbol) => is_imported(),
        (Role::Doc, _) => is_imported() || is_in_a_command(source, offset),
        _ if is_a_workflow(&source.path) => workflow::fails_at(source, offset),
        (Role::Config, _) if is_a_selection(&source.path) => false,
        (_, Kind::Flag) => is_renamed && !line.trim_start().starts_with("echo "),
        (Role::Config, Kind::Variable) => is_renamed,
        (_, Kind::Variable | Kind::Directory) => false,
        (_, Kind::Symbol) => is_imported() || is_plainly_renamed(removal),
        (_, Kind::File) => {
            let is_only_read = Role::of(&removal.from) == Role::Doc || is_a_picture(&removal.from);
            is_imported() || is_renamed && !is_only_read
        }
    }
}

/// Python names the package, and another one may have the same word in it.
fn is_from_the_project(removal: &Removal, import: &str) -> bool {
    let Some((module, _)) = from_import(import) else { return true };
    let package = module.split('.').next().unwrap_or_default();
    package.is_empty() || removal.from.as_str().split(['/', '.']).any(|it| it == package)
}

fn is_buried(page: &Source) -> bool {
    page.path.segments().count() > FOUND_DEPTH
        && !page.path.segments().any(|it| is_one_of(it, MANUALS))
}

/// Whether the new name keeps half of the words. Another may just have been written in its place.
fn is_plainly_renamed(removal: &Removal) -> bool {
    removal.successor.as_ref().is_some_and(|new| {
        let [old, new] = [&removal.name, new].map(|name| words_of(name));
        old.iter().filter(|it| new.contains(it)).count() * 2 >= old.len().max(new.len())
    })
}

fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push('_');
        }
        spaced.push(letter);
    }
    spaced.split('_').map(str::to_lowercase).collect()
}
