//! Changes that silence a check instead of satisfying it.

use driveby_core::RepoPath;

use super::edit::{Edit, indentation, lines_in};
use super::rule::{Objections, Rule};
use crate::words::is_one_of;
use crate::{files, prose};

/// Tools whose settings live in `.TOOLrc`, `TOOL.toml`, `TOOL.config.js`, `[tool.TOOL]` and the
/// like.
const TOOLS: &str = "typos codespell cspell vale lychee markdownlint markdownlint-cli2 \
    markdown-link-check mlc remark yamllint shellcheck hadolint actionlint editorconfig ruff \
    flake8 \
    pycodestyle pydocstyle pylint mypy pyright basedpyright bandit isort black pytest tox coverage \
    clippy rustfmt deny nextest eslint oxlint biome prettier stylelint jshint tslint knip jest \
    vitest mocha ava karma playwright cypress nyc c8 golangci staticcheck revive rubocop \
    rubocop_todo rspec checkstyle pmd spotbugs detekt swiftlint phpstan phpunit psalm clang-tidy \
    clang-format semgrep gitleaks codecov";
const SETTINGS_EXTENSIONS: &str = "toml json jsonc json5 yml yaml ini cfg conf xml neon";
const SETTINGS_FILES: &str = "pyrightconfig.json mlc_config.json spelling_wordlist.txt \
    .wordlist.txt .spelling .secrets.baseline suppressions.xml eslint-suppressions.json";
/// Files that hold the settings of several tools among other things.
const SHARED_FILES: &str = "pyproject.toml setup.cfg cargo.toml package.json";
const SHARED_KEYS: &str = "lints eslintConfig eslintIgnore test lint typecheck";

const TEXT_SUPPRESSIONS: &str = "spellchecker:|spell-checker:|cspell:|codespell:ignore|typos:\
    |markdownlint-disable|markdownlint-configure|markdown-link-check-disable|lychee-ignore\
    |lychee:|vale off|lint disable|lint ignore|prettier-ignore|spelling:word-list|spelling:ignore\
    |gitleaks:allow|allowlist secret";
const CODE_SUPPRESSIONS: &str = "noqa|type: ignore|type:ignore|ty: ignore|pyright:|mypy:\
    |pylint: disable|pylint:disable|pylint: skip|ruff:|isort:|fmt: off|fmt: skip|nosec|nosemgrep\
    |nosonar|no cover|eslint-disable|/* eslint |oxlint-disable|tslint:disable|stylelint-disable\
    |biome-ignore|deno-lint-ignore|jshint ignore|@ts-ignore|@ts-nocheck|@ts-expect-error\
    |$flowfixme|istanbul ignore|c8 ignore|v8 ignore|[allow(|, allow(|,allow(|[expect(\
    |rustfmt::skip|nolint|lint:ignore|lint:file-ignore|revive:disable|shellcheck disable\
    |hadolint ignore|yamllint disable|rubocop:disable|rubocop:todo|standard:disable\
    |@suppresswarnings|@suppress(|@suppressfbwarnings|checkstyle:off|nopmd|diagnostic ignored\
    |pragma warning|cppcheck-suppress|clang-format off|swiftlint:disable|phpcs:ignore\
    |phpcs:disable|@phpstan-ignore|lcov_excl";

pub(super) fn check_config(edit: &Edit<'_>, is_prose_only: bool, objections: &mut Objections) {
    // A list of allowed words may read as prose, so only comments in code are let through.
    if is_prose_only && prose::is_source_code(edit.path) {
        return;
    }
    let message = "changes the settings or the ignore list of a check";
    if is_check_config(edit.path) {
        objections.raise(Rule::CheckConfig, edit.path, edit.first_line(), message);
    } else if is_one_of(edit.path.file_name(), SHARED_FILES) {
        let [old, new] =
            [&edit.before, &edit.after].map(|side| tool_settings(edit.path, &side.text));
        if !old.iter().map(|(_, line)| line).eq(new.iter().map(|(_, line)| line)) {
            let is_added = |at: &usize| edit.hunks.iter().any(|hunk| hunk.added.contains(at));
            let added = new.iter().map(|(at, _)| *at).find(is_added);
            let line = added.and_then(|at| edit.after.line_at(at)).or(edit.first_line());
            objections.raise(Rule::CheckConfig, edit.path, line, message);
        }
    }
}

fn is_check_config(path: &RepoPath) -> bool {
    let name = path.file_name().to_ascii_lowercase();
    let bare = name.trim_start_matches(['.', '_']);
    let (stem, rest) = bare.split_once('.').unwrap_or((bare, ""));
    let is_settings = name.starts_with('.')
        || rest.is_empty() && stem.ends_with("rc")
        || rest.split('.').any(|part| is_one_of(part, SETTINGS_EXTENSIONS))
        || rest.split('.').any(|part| is_one_of(part, "config workspace"));
    let is_tool = |stem| is_one_of(stem, TOOLS);
    let is_word_list = path.extension() == Some("txt")
        && (path
            .segments()
            .any(|segment| is_one_of(segment, "vocabularies vocab spelling .cspell"))
            || stem
                .split(['-', '_'])
                .next()
                .is_some_and(|tool| is_one_of(tool, "codespell cspell")));
    is_settings && (is_tool(stem) || stem.strip_suffix("rc").is_some_and(is_tool))
        || name.starts_with('.') && name.ends_with("ignore")
        || name.starts_with("tsconfig") && name.ends_with(".json")
        || is_one_of(&name, SETTINGS_FILES)
        || is_word_list
}

/// The lines of a shared file that a tool reads, with their offsets.
fn tool_settings<'t>(path: &RepoPath, text: &'t str) -> Vec<(usize, &'t str)> {
    let names_a_tool = |key: &str| {
        let mut parts = key.split(['.', ':', '[', ']', '"', '\'', ' ']).filter(|p| !p.is_empty());
        parts.any(|part| is_one_of(part, TOOLS) || is_one_of(part, SHARED_KEYS))
    };
    let is_json = path.extension() == Some("json");
    // The keys that enclose a line of JSON, each with its indentation; or the one open section.
    let mut open: Vec<(usize, &str)> = Vec::new();
    let is_setting = |&(_, line): &(usize, &'t str)| {
        let (depth, content) = (indentation(line), line.trim());
        let key = content.split(if is_json { ':' } else { '=' }).next().unwrap_or(content);
        if content.is_empty() || content.starts_with('#') {
            return false;
        }
        if is_json {
            open.retain(|(outer, _)| *outer < depth);
            open.push((depth, key));
        } else if depth == 0 && content.starts_with('[') {
            open = vec![(0, key)];
        }
        let is_dependency = |key: &str| key.to_ascii_lowercase().contains("dependenc");
        // A dotted key names its table without a header.
        let is_dotted = key.contains('.') && content.contains('=') && !content.starts_with('"');
        !open.iter().any(|(_, key)| is_dependency(key) || key.contains("extras"))
            && (open.iter().any(|(_, key)| names_a_tool(key)) || is_dotted && names_a_tool(key))
    };
    let lines = lines_in(text, &(0..text.len())).filter(is_setting);
    lines.map(|(at, line)| (at, line.trim().trim_end_matches(','))).collect()
}

/// `is_prose_only` says that no directive that the parser knows has changed, so that what follows
/// a marker is text about it.
pub(super) fn check_suppressions(
    edit: &Edit<'_>,
    is_prose_only: bool,
    objections: &mut Objections,
) {
    let code_markers = CODE_SUPPRESSIONS.split('|').filter(|_| !files::is_prose_file(edit.path));
    let markers: Vec<_> = TEXT_SUPPRESSIONS.split('|').chain(code_markers).collect();
    for (hunk, removed, added) in edit.changed_text() {
        let [removed, added] = [removed, added].map(str::to_ascii_lowercase);
        for marker in markers.iter().filter(|marker| added.contains(**marker)) {
            let mut old: Vec<_> = directives(&removed, marker).map(|(_, text)| text).collect();
            for (at, directive) in directives(&added, marker) {
                match old.iter().position(|old| is_prose_only || *old == directive) {
                    Some(kept) => drop(old.swap_remove(kept)),
                    None => {
                        let line = edit.after.line_at(hunk.added.start + at);
                        let name = marker.trim_matches(|c: char| !c.is_alphanumeric());
                        let message = format!("adds or alters a suppression ({name})");
                        return objections.raise(Rule::Suppression, edit.path, line, message);
                    }
                }
            }
        }
    }
}

/// Each use of `marker` with its arguments, but without the explanation that may follow them.
fn directives<'t>(text: &'t str, marker: &'t str) -> impl Iterator<Item = (usize, &'t str)> {
    let is_marker = move |&(at, _): &(usize, &str)| {
        let is_inside_a_word =
            marker.starts_with(char::is_alphabetic) && text[..at].ends_with(char::is_alphanumeric);
        let continues = marker.starts_with("no")
            && text[at + marker.len()..].starts_with(char::is_alphabetic)
            && !text[at..].starts_with("nolintnextline")
            && !text[at..].starts_with("nolintbegin");
        let is_a_sentence = marker.ends_with("typos:") && {
            let argument = text[at + marker.len()..].trim_start_matches(' ');
            !["ignore", "disable", "off"].iter().any(|word| argument.starts_with(word))
        };
        !is_inside_a_word && !continues && !is_a_sentence
    };
    text.match_indices(marker).filter(is_marker).map(|(at, _)| {
        let rest = &text[at..text.floor_char_boundary(at + 300)];
        let ends = ["\n", " -- ", " # ", " // ", ")]"].iter().filter_map(|end| rest.find(end));
        (at, rest[..ends.min().unwrap_or(rest.len())].trim_end())
    })
}
