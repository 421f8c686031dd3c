//! Mentions of something gone that break nothing and mislead nobody.

use driveby_core::{ReadError, RepoPath, Tree};
use driveby_gate::files::{Origin, origin};

use super::definitions::Kind;
use super::removal::Removal;
use crate::lockfile::Format;
use crate::signals::role::{Role, is_a_picture, is_a_workflow, is_interpreted, is_one_of};
use crate::signals::text::{Source, is_word_char};

/// In a list under such a key, a dead entry does no harm.
const EXCLUDING: [&str; 9] =
    ["ignor", "exclu", "omit", "skip", "prune", "suppress", "allowlist", "whitelist", "norecurse"];
/// Config that projects leave behind when they move to the forge's own CI.
const OLDER_CI: &str = ".travis.yml appveyor.yml .appveyor.yml";
/// Documents in such places tell what was meant at the time, and are not kept up.
const WORKING_PAPERS: &str = "plan plans design designs notes reports research todo roadmap spike \
    prd specs proposal architecture initiatives compatibility";
/// A word in the path of files that were put aside.
const PUT_ASIDE: &str = "old legacy deprecated outdated";
/// Their config lists files mostly to excuse them.
const LINTERS: [&str; 4] = ["lint", "golangci", "knip", "rubocop"];
/// In a hidden directory, these hold what people or agents are to follow. The rest is a tool's own.
const FOLLOWED: &str = ".github .gitlab skills commands rules agents";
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
/// A command that ends so is expected to fail at times.
const FORGIVING: [&str; 4] = ["2>/dev/null", "2> /dev/null", "|| true", "|| :"];
const OUTPUTS: &str = "output out log tmp temp result results";
const ASKING: [&str; 6] = ["[ -", "[ ! -", "test -", "exists(", "existsSync(", "hashFiles("];

pub(super) fn is_idle(removal: &Removal, source: &Source, offset: usize) -> bool {
    let line = source.line_around(offset);
    let before = &source.text[line.start..offset];
    let name = source.path.file_name().to_ascii_lowercase();
    let excludes = |text: &str| EXCLUDING.iter().any(|it| text.to_ascii_lowercase().contains(it));
    let mut above = source.text[..offset].lines().rev().take(30);
    let key = above.find(|line| line.contains([':', '='])).unwrap_or_default();
    match source.role {
        _ if is_one_of(&name, ".gitattributes .editorconfig codeowners") => true,
        _ if is_put_aside(&source.path) || removal.is_path() && is_negated(before) => true,
        // A build or an install brings it back.
        _ if removal.kind == Kind::File && is_brought_in(&removal.from) => true,
        Role::Config if is_data(source, &source.text[line.clone()]) => true,
        Role::Config if is_a_label(before) => true,
        Role::Config if is_inert_on_the_forge(removal, source, &source.text[line.clone()]) => true,
        _ if source.role.is_program() && may_be_its_output(removal, &source.path) => true,
        Role::Config | Role::Script if is_left_over(removal, source) => true,
        Role::Config | Role::Script if is_forgiven(removal, &source.text[offset..line.end]) => true,
        Role::Config if is_only_a_leftover(removal, &source.path, before) => true,
        Role::Doc => {
            let is_commented_out = before.trim_start().starts_with("//");
            let differs_only_in_case = !removal.is_path()
                && removal
                    .successor
                    .as_ref()
                    .is_some_and(|it| it.eq_ignore_ascii_case(&removal.name));
            is_commented_out || differs_only_in_case || is_a_working_paper(&source.path)
        }
        Role::Config => {
            let is_packed_if_there = key.to_ascii_lowercase().contains("include")
                || key.contains("\"files\"")
                || name == "manifest.in";
            // A pattern that matches nothing is no error.
            let is_filter = key.trim().starts_with("paths:")
                || key.trim().starts_with("cache")
                || source.text[offset..line.end].contains('*')
                || name.starts_with("labeler.");
            // Such as a linter's settings for one file, or the name of an export.
            let rest = source.text[offset..line.end].split_once('"').map_or("", |it| it.1);
            let is_a_key = rest.trim_start().starts_with([':', '=']);
            let is_about_a_test = Role::of(&removal.from) == Role::Test && name.ends_with(".toml");
            // A cache key, or a regular expression that picks files.
            let only_selects = before.contains("hashFiles(")
                || before.rsplit(' ').next().is_some_and(|it| it.contains('^'));
            // An agent's leave to run a command.
            let is_a_permission = before.contains("\"Bash(");
            excludes(&name)
                || is_a_permission
                || only_selects
                || source.path.parent().is_none() && LINTERS.iter().any(|it| name.contains(it))
                || before.split_whitespace().next().is_some_and(excludes)
                || removal.is_path() && (is_a_key || is_about_a_test)
                || excludes(key)
                || removal.is_path()
                    && removal.successor.is_none()
                    && (is_packed_if_there || is_filter)
        }
        // The name of a list, or the flag right before: `excluded = [a]`, `--ignore a`.
        _ => {
            let is_entry = !before.contains(char::is_alphanumeric)
                || before.trim_start().starts_with(['"', '\'']);
            let list = if is_entry { key } else { before };
            let list = list.split_once([':', '=']).map_or("", |(name, _)| name);
            let flag = before.rsplit(' ').take(2).find(|word| word.starts_with("--"));
            let mut keys =
                source.text[..offset].lines().rev().take(20).filter(|it| it.contains(':'));
            let is_linted = is_entry && keys.any(|it| it.to_ascii_lowercase().contains("lint"));
            removal.is_path() && (excludes(list) || flag.is_some_and(excludes) || is_linted)
        }
    }
}

fn is_brought_in(path: &RepoPath) -> bool {
    matches!(origin(path), Origin::Vendored | Origin::Generated) && Format::of(path).is_none()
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

/// What a program writes is committed now and then, and is taken out again.
fn may_be_its_output(removal: &Removal, program: &RepoPath) -> bool {
    let mut words = removal.from.file_name().split(['.', '_', '-']);
    match removal.kind {
        Kind::File if !Role::of(&removal.from).is_program() => {
            is_a_picture(&removal.from) && is_interpreted(program)
                || removal.successor.is_none() && words.any(|it| is_one_of(it, OUTPUTS))
        }
        Kind::Directory => removal.successor.is_none() && is_interpreted(program),
        _ => false,
    }
}

fn first_key(line: &str) -> Option<&str> {
    line.split(|c| !is_word_char(c) && c != '-').find(|it| it.contains(is_word_char))
}

fn is_a_label(before: &str) -> bool {
    before.matches([':', '=']).count() == 1
        && first_key(before).is_some_and(|it| is_one_of(it, LABELS))
}

/// What was moved is missed all the more if nothing says so.
fn is_forgiven(removal: &Removal, rest: &str) -> bool {
    removal.successor.is_none() && FORGIVING.iter().any(|it| rest.contains(it))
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

fn is_put_aside(path: &RepoPath) -> bool {
    let directories = path.segments().rev().skip(1);
    let words = directories.flat_map(|it| it.split(|c: char| !c.is_alphanumeric()));
    words.chain(path.file_name().split('.').next()).any(|it| is_one_of(it, PUT_ASIDE))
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

fn is_data(source: &Source, line: &str) -> bool {
    let value = line.split(" # ").next().unwrap_or_default();
    source.text.len() > MAX_CONFIG_BYTES
        || value.split(' ').filter(|word| is_one_of(word, SMALL_WORDS)).count() >= 2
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

pub(super) fn is_former_ci(path: &RepoPath, tree: &dyn Tree) -> Result<bool, ReadError> {
    match RepoPath::resolve(None, ".github/workflows") {
        Some(newer) if is_one_of(path.as_str(), OLDER_CI) => Ok(tree.entry(&newer)?.is_some()),
        _ => Ok(false),
    }
}
