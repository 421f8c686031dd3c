//! Mentions in config that nothing carries out: data, labels, filters and lists of exceptions.

use driveby_core::{ReadError, RepoPath, Tree};

use super::definitions::Kind;
use super::removal::Removal;
use crate::signals::role::{Role, is_a_selection, is_a_workflow, is_one_of};
use crate::signals::text::{Source, is_word_char};

/// In a list under such a key, a dead entry does no harm.
const EXCLUDING: [&str; 9] =
    ["ignor", "exclu", "omit", "skip", "prune", "suppress", "allowlist", "whitelist", "norecurse"];
/// Config that projects leave behind when they move to the forge's own CI.
const OLDER_CI: &str = ".travis.yml appveyor.yml .appveyor.yml";
/// Their config lists files mostly to excuse them.
const LINTERS: [&str; 4] = ["lint", "golangci", "knip", "rubocop"];
/// A value with two of these is a sentence, and not a setting.
const SMALL_WORDS: &str = "the an to of and with that this is are be should";
/// A larger file in the format of config is data.
const MAX_CONFIG_BYTES: usize = 100_000;
/// Config that is carried out, by a word of its path or by the key.
const CARRIED_OUT: &str = "workflows actions ci circleci travis devcontainer compose goreleaser \
    readthedocs service";
const COMMANDS: &str = "run command cmd script entrypoint exec execstart";
/// The entries of a `package.json` that are run without being asked for by name, or by everybody.
const PACKAGE_ENTRIES: &str = "main start dev build test prepare prepack install postinstall";
/// Their values are for people to read.
const LABELS: &str = "name title description label summary";

pub(super) fn is_idle(removal: &Removal, config: &Source, offset: usize) -> bool {
    let around = config.line_around(offset);
    let (before, line) = (&config.text[around.start..offset], &config.text[around]);
    is_data(config, line)
        || is_a_label(before)
        || is_inert_on_the_forge(removal, config, line)
        || is_only_a_leftover(removal, &config.path, before)
        || is_an_exception(removal, config, offset)
        || only_selects(removal, config, offset)
}

pub(super) fn excludes(text: &str) -> bool {
    EXCLUDING.iter().any(|it| text.to_ascii_lowercase().contains(it))
}

/// The line that begins the list which `offset` is in.
pub(super) fn nearest_key(source: &Source, offset: usize) -> &str {
    let mut above = source.text[..offset].lines().rev().take(30);
    above.find(|line| line.contains([':', '='])).unwrap_or_default()
}

/// It is left out, excused, or given settings or leave of its own.
fn is_an_exception(removal: &Removal, config: &Source, offset: usize) -> bool {
    let line = config.line_around(offset);
    let before = &config.text[line.start..offset];
    let name = config.path.file_name().to_ascii_lowercase();
    let rest = config.text[offset..line.end].split_once('"').map_or("", |it| it.1);
    let is_a_key = rest.trim_start().starts_with([':', '=']);
    let is_about_a_test = Role::of(&removal.from) == Role::Test && name.ends_with(".toml");
    excludes(&name)
        || excludes(nearest_key(config, offset))
        || before.split_whitespace().next().is_some_and(excludes)
        || before.contains("\"Bash(")
        || config.path.parent().is_none() && LINTERS.iter().any(|it| name.contains(it))
        || removal.is_path() && (is_a_key || is_about_a_test)
}

/// A pattern, a cache key or a packing list that matches nothing is no error.
fn only_selects(removal: &Removal, config: &Source, offset: usize) -> bool {
    let line = config.line_around(offset);
    let before = &config.text[line.start..offset];
    let key = nearest_key(config, offset);
    let is_packed_if_there =
        key.to_ascii_lowercase().contains("include") || key.contains("\"files\"");
    let is_filter = key.trim().starts_with("paths:")
        || key.trim().starts_with("cache")
        || config.text[offset..line.end].contains('*')
        || is_a_selection(&config.path);
    before.contains("hashFiles(")
        || before.rsplit(' ').next().is_some_and(|it| it.contains('^'))
        || removal.is_path() && removal.successor.is_none() && (is_packed_if_there || is_filter)
}

/// An issue form, a workflow that is switched off, or a filter that lists a workflow.
fn is_inert_on_the_forge(removal: &Removal, config: &Source, line: &str) -> bool {
    let is_below = |name: &str| config.path.segments().take(2).any(|it| is_one_of(it, name));
    let is_entry = line.trim_start().strip_prefix("- ").is_some_and(|it| !it.contains(':'));
    config.path.segments().next().is_some_and(|top| top.contains('.'))
        && (is_below("issue_template")
            || is_below("workflows") && !is_a_workflow(&config.path)
            || is_entry && is_a_workflow(&removal.from))
}

fn first_key(line: &str) -> Option<&str> {
    line.split(|c| !is_word_char(c) && c != '-').find(|it| it.contains(is_word_char))
}

fn is_a_label(before: &str) -> bool {
    before.matches([':', '=']).count() == 1
        && first_key(before).is_some_and(|it| is_one_of(it, LABELS))
}

/// A setting for what was dropped is dropped with it, unless something carries it out.
fn is_only_a_leftover(removal: &Removal, config: &RepoPath, before: &str) -> bool {
    let has_key = |list| first_key(before).is_some_and(|it| is_one_of(it, list));
    let is_carried_out = match config.file_name() {
        "package.json" => has_key(PACKAGE_ENTRIES),
        _ => {
            let mut words = config.as_str().split(['/', '.', '-', '_']);
            has_key(COMMANDS) || words.any(|it| is_one_of(it, CARRIED_OUT))
        }
    };
    let is_dropped = removal.successor.is_none();
    match removal.kind {
        Kind::File | Kind::Directory => !is_carried_out && (is_dropped || before.contains("://")),
        Kind::Variable => is_dropped,
        Kind::Symbol | Kind::Flag => false,
    }
}

fn is_data(source: &Source, line: &str) -> bool {
    let value = line.split(" # ").next().unwrap_or_default();
    source.text.len() > MAX_CONFIG_BYTES
        || value.split(' ').filter(|word| is_one_of(word, SMALL_WORDS)).count() >= 2
}

pub(super) fn is_former_ci(path: &RepoPath, tree: &dyn Tree) -> Result<bool, ReadError> {
    match RepoPath::resolve(None, ".github/workflows") {
        Some(newer) if is_one_of(path.as_str(), OLDER_CI) => Ok(tree.entry(&newer)?.is_some()),
        _ => Ok(false),
    }
}
