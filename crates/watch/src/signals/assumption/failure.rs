//! The uses of something gone that plainly fail when they are followed: imports and commands.

use driveby_core::RepoPath;

use super::definitions::Kind;
use super::removal::Removal;
use super::statement::{
    from_import, is_an_import, is_an_instruction, is_in_a_command, is_only_listed,
};
use crate::signals::role::{Role, is_a_picture, is_a_workflow, is_one_of, is_the_top_readme};
use crate::signals::text::{Source, is_word_char};

/// A page that lies deeper among the code is seldom found.
const FOUND_DEPTH: usize = 3;
const MANUALS: &str = "doc docs documentation website site example examples";
const FILTERS: &str = "paths paths-ignore filters changes";
const TRIGGERS: &str = "push pull_request pull_request_target merge_group schedule release \
    workflow_call workflow_run";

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
        _ if is_a_workflow(&source.path) => {
            !is_started_by_hand(source)
                && !is_a_filter(source, offset)
                && !runs_another_ref(source, offset)
        }
        (Role::Config, _) if only_selects(&source.path) => false,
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

/// An entry of these that matches nothing is no error.
fn only_selects(config: &RepoPath) -> bool {
    config.file_name().split('.').next().is_some_and(|it| is_one_of(it, "labeler manifest"))
        && config.extension() != Some("json")
}

/// The last checkout before it names a release or another branch, which the commit did not change.
fn runs_another_ref(workflow: &Source, offset: usize) -> bool {
    let Some((_, since)) = workflow.text[..offset].rsplit_once("actions/checkout") else {
        return false;
    };
    let step = since.lines().map(str::trim).take_while(|it| !it.starts_with("- "));
    let settings = Vec::from_iter(step.filter_map(|it| it.split_once(':')));
    let is_fixed = |value: &str| {
        let name = value.split_whitespace().next().unwrap_or_default().trim_matches(['"', '\'']);
        !value.contains('$') && !is_one_of(name.trim_start_matches("refs/heads/"), "main master")
    };
    settings.iter().any(|(key, value)| *key == "ref" && is_fixed(value))
        // One that goes to a directory of its own leaves the first where it was.
        && settings.iter().all(|(key, _)| *key != "path")
}

/// It is under a key that only says when a job runs.
fn is_a_filter(workflow: &Source, offset: usize) -> bool {
    let depth = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let lines = workflow.text[..workflow.line_around(offset).end].lines().rev();
    let mut outer = usize::MAX;
    let mut enclosing = lines.filter(|it| it.contains(is_word_char)).filter(|line| {
        let is_further_out = depth(line) < outer;
        outer = outer.min(depth(line));
        is_further_out
    });
    enclosing
        .any(|line| line.trim().split_once(':').is_some_and(|(key, _)| is_one_of(key, FILTERS)))
}

/// Whoever starts it sees it fail.
fn is_started_by_hand(workflow: &Source) -> bool {
    let head = workflow.text.split("\njobs:").next().unwrap_or_default();
    let lines = head.lines().filter(|it| !it.trim_start().starts_with('#'));
    let mut words = lines.flat_map(|it| it.split(|c| !is_word_char(c)));
    head.contains("workflow_dispatch") && !words.any(|it| is_one_of(it, TRIGGERS))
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
