//! Comments that a compiler, test runner, bundler, linter or editor reads.

use crate::words::is_exactly_one_of;

/// How such a comment starts, in lower case.
const STARTS: &str = "go:|+build|+kubebuilder|+k8s|+gen|+optional|+required|#cgo|lint:|revive:|\
    type:|pragma|coding:|coding=|encoding:|frozen_string_literal|warn_indent:|typed:|rbs_|\
    shareable_constant_value|rubocop:|standard:|steep:|reek:|:nodoc:|:nocov:|:stopdoc:|:startdoc:|\
    fmt:|yapf:|isort:|mypy:|pyright:|pytype:|pyre-|ruff:|flake8:|ty:|cython:|distutils:|doctest:|\
    eslint|tslint:|jshint |jslint |jscs:|biome-|oxlint-|deno-|dprint-|prettier-|stylelint-|\
    istanbul |c8 ignore|v8 ignore|node:coverage|$flow|flowlint|webpack|<reference|<amd-|\
    @ts-|@flow|@noflow|@jsx|@vite|@jest|@refresh|@preserve|@license|@generated|@formatter|\
    @__|#__|@rbs|@deno-|@internal|@bun|# source|@ source|shellcheck |hadolint |\
    clang-format|clang-tidy|iwyu |cppcheck-|coverity[|lcov_|gcov|checkstyle|noinspection |\
    spotless:|$non-nls|language=|rustfmt|compile-flags:|edition:|aux-build:|revisions:|\
    ignore-tidy|tidy-|vim:|vi:|ex:|spdx-|cspell:|spell-checker:|spellchecker:|codespell:|typos:|\
    markdownlint|vale |doctoc|toc -|tocstop|include:|include \"|#include virtual|renovate:|\
    anchor:|anchor_end:|[start |[end |tag::|end::|sbatch |pbs -|%%|in[|skipcq|codeql[|lgtm[|\
    gitleaks:|x-release-please|snippet-|docs-start|docs-end|start-|end-snippet|compdef ";
/// These count anywhere in a comment.
const MARKERS: &str = "noqa|nolint|nosec|nosonar|nosemgrep|nopmd|no cover|pylint:|type: ignore|\
    -*-|eslint-disable|eslint-enable|@ts-|allowlist secret|sourcemappingurl|--8<--";
/// Compilers accept these in place of a fall-through attribute.
const WHOLE: [&str; 7] = [
    "fallthrough",
    "fall through",
    "falls through",
    "fall-through",
    "fallthru",
    "notreached",
    "no default",
];
/// Expectations of test harnesses such as FileCheck, where the letter case matters.
const EXPECTATIONS: &str = "CHECK:|CHECK-|RUN:|REQUIRES:|XFAIL:|UNSUPPORTED:|ERROR \"|want \"|\
    want `|expected-error|expected-warning|expected-note|{ dg-|$Expect|^?";

/// `body` is one line of a comment, without delimiters and surrounding space.
pub(super) fn is_directive(body: &str) -> bool {
    let lower = body.to_ascii_lowercase();
    STARTS.split('|').any(|start| lower.starts_with(start))
        || MARKERS.split('|').any(|marker| lower.contains(marker))
        || WHOLE.contains(&lower.trim_end_matches('.'))
        || EXPECTATIONS.split('|').any(|start| body.starts_with(start))
}

/// Whether the line opens with a label in capitals that people do not use, such as `PROVIDE:`, or
/// that touches the delimiter, as in `//DEPS`. Tools are too many to list by name.
pub(super) fn has_strange_label(line: &str, touches_delimiter: bool) -> bool {
    const HUMAN_LABELS: &str = "TODO FIXME NOTE NOTES NB XXX HACK BUG SAFETY WARNING WARN CAUTION \
        IMPORTANT INFO TIP HINT PERF OPTIMIZE REVIEW DEPRECATED INVARIANT ATTENTION IDEA PS";
    let is_label = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || "-_".contains(c);
    let rest = line.trim_start_matches(is_label);
    let label = &line[..line.len() - rest.len()];
    label.len() > 1
        && label.starts_with(|c: char| c.is_ascii_uppercase())
        && (rest.starts_with(':') || touches_delimiter && rest.starts_with(' '))
        && !is_exactly_one_of(label, HUMAN_LABELS)
}

/// ESLint reads these at the start of a block comment, on whichever line that is.
pub(super) fn declares_globals(body: &str) -> bool {
    ["global ", "globals ", "exported "].iter().any(|start| body.starts_with(start))
}

/// Directives that are told by what touches the delimiter. `comment` includes the delimiter.
pub(super) fn has_directive_delimiter(comment: &str) -> bool {
    const DELIMITERS: &str = "#!|//~|//@|//#|//export |//extern |//line |//sys|/*line |\
        /*global|/* global |/* globals |/* exported |/*:";
    let is_namespaced = |rest: &str| {
        let name = rest.trim_start_matches(|c: char| c.is_ascii_lowercase() || c.is_ascii_digit());
        name.len() < rest.len()
            && name.strip_prefix(':').is_some_and(|name| name.starts_with(char::is_lowercase))
    };
    DELIMITERS.split('|').any(|start| comment.starts_with(start))
        || comment.strip_prefix("//").is_some_and(is_namespaced)
}

/// Whether this line and the rest of its comment are data: the output that a Go example must
/// print, or the metadata of a script.
pub(super) fn starts_data_block(body: &str, is_go: bool) -> bool {
    let starts =
        |start: &str| body.get(..start.len()).is_some_and(|s| s.eq_ignore_ascii_case(start));
    (is_go && (starts("output:") || starts("unordered output:") || starts("swagger:")))
        || [
            "/// script",
            "## BEGIN INIT INFO",
            "BEGIN INIT INFO",
            "==UserScript==",
            ":call-seq:",
            "call-seq:",
            "@swagger",
            "@openapi",
        ]
        .into_iter()
        .any(starts)
}
