//! Telling a check that found a defect from one that never got to look.

use std::fmt;

use super::output::{Output, matches_any};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrongReason {
    CommandMissing,
    NotExecutable,
    DependencyMissing,
    /// The test, script or other file that the command names.
    TestFileMissing,
    NoTestSelected,
    BadUsage,
}

impl fmt::Display for WrongReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CommandMissing => "a command that it needs is missing",
            Self::NotExecutable => "a file that it runs is not executable",
            Self::DependencyMissing => "a dependency is not installed",
            Self::TestFileMissing => "a file that it names does not exist",
            Self::NoTestSelected => "it selects no test",
            Self::BadUsage => "its command line is not valid",
        })
    }
}

/// Summaries that a runner prints only after a test has run and failed.
const A_TEST_FAILED: &[&str] = &[
    "test result: FAILED*",
    "Summary [* run: *, № failed*",
    "№ failed* in *s*",
    "=* № failed* in *",
    "FAILED (failures=*",
    "--- FAIL: *",
    "Tests:* № failed*",
    "Tests * № failed*",
    "№ failing",
    "code: 'ERR_ASSERTION'*",
    "№ example*, № failure*",
    "AssertionError*",
];

/// In order: an earlier reason often brings the words of a later one with it.
const SIGNS: &[(WrongReason, &[&str])] = &[
    (
        WrongReason::DependencyMissing,
        &[
            "error: no matching package named *",
            "error: failed to download*",
            "error: failed to get `* as a dependency of *",
            "error: failed to load source for dependency *",
            "error: toolchain * is not installed*",
            "error: rustup could not choose a version*",
            "%: version `* is not installed*",
            "%: no such command `exec'",
            "error: linker * not found",
            "*Local package.json exists, but node_modules missing*",
            "Usage Error: Couldn't find the node_modules state file*",
            "*: no required module provides package *",
            "*: missing go.sum entry for *",
            "*: module lookup disabled by *",
            "*.go:*: dial tcp*",
            "go: *: dial tcp*",
            "Could not find * in locally installed gems*",
            "Could not find gem *",
            "*: cannot load such file -- % (LoadError)",
            "*: error while loading shared libraries: *",
            "MISSING DEPENDENCY*",
        ],
    ),
    (
        WrongReason::CommandMissing,
        &[
            "%: №: %: not found",
            "sh: %: not found",
            "/bin/sh: %: not found",
            "%: *: command not found",
            "env: *: No such file or directory",
            "/usr/bin/env: *: No such file or directory",
            "make: %: No such file or directory",
            "%: No module named %",
            "error: no such command: *",
            "error: 'cargo-*' is not installed for the toolchain*",
            "error: Failed to spawn: *",
            "npm % Missing script: *",
            "npm % could not determine executable to run",
            "npm % npx canceled due to missing packages*",
            "npm % code ENOTCACHED",
            "npm % code EAI_AGAIN",
            "npm % code ENOTFOUND",
            "*ERR_PNPM_NO_SCRIPT*",
            "*ERR_PNPM_* Command \"* not found*",
            "× Command \"* not found",
            "error Command \"* not found*",
            "make: * No rule to make target '%  Stop.",
            "make: * No targets specified and no makefile found*",
        ],
    ),
    (
        WrongReason::TestFileMissing,
        &[
            "%: 0: cannot open *",
            "%: 0: Can't open *",
            "%: №: cd: can't cd to *",
            "%: line №: cd: *: No such file or directory",
            "%: can't open file *: [Errno 2] *",
            "ERROR: file or directory not found: *",
            "ImportError: Start directory is not importable*",
            "error: no % target named *",
            "error: could not find `Cargo.toml` in *",
            "error: manifest path * does not exist",
            "Could not find '*'",
            "Error: No test files found*",
            "npm % Could not read package.json*",
            "*ERR_PNPM_NO_IMPORTER_MANIFEST_FOUND*",
            "*ERR_PNPM_NO_PKG_MANIFEST*",
            "stat *: directory not found",
            "stat *.go: no such file or directory",
            "pattern *: no such file or directory",
            "no Go files in *",
            "go: go.mod file not found*",
            "go: cannot find main module*",
            "ruby: No such file or directory -- *",
            "Can't open perl script *",
        ],
    ),
    (
        WrongReason::NoTestSelected,
        &[
            "ERROR: not found: *",
            "error: no tests to run*",
            "error: package ID specification * did not match any packages*",
            "AttributeError: type object '*' has no attribute 'test*",
            "AttributeError: module 'test*' has no attribute *",
            "NO TESTS RAN*",
            "No tests found*",
            "No test files found*",
            "Your test suite must contain at least one test.",
            "Error: No test suite found in file *",
            "Error: no test specified",
        ],
    ),
    (
        WrongReason::BadUsage,
        &[
            // A syntax error in a file starts with the file's name, and is a defect.
            "sh: №: Syntax error: *",
            "/bin/sh: №: Syntax error: *",
            "/usr/bin/sh: №: Syntax error: *",
            "%: -c: line №: *",
            "sh: №: [: *",
            "/bin/sh: №: [: *",
            "%: error: unrecognized arguments: *",
            "%: error: argument *",
            "ERROR: Wrong expression passed to *",
            "error: unexpected argument * found",
            "error: Unrecognized option: *",
            "error: a value is required for *",
            "error: the package * does not contain this feature*",
            "%: bad option: *",
            "%: unrecognized option *",
            "%: invalid option -- *",
            "Unknown command: *",
            "* Unrecognized CLI Parameter*",
            "CACError: *",
            "flag provided but not defined: *",
            "go %: unknown command",
            "grep: Unmatched *",
            "grep: Invalid *",
            "Usage: grep *",
            "sed: -e expression *",
            "jq: № compile error*",
        ],
    ),
];

/// Tools that examine a file. That a file is missing is what `ls` and `test` are asked.
const READERS: &[&str] = &[
    "awk", "bash", "cat", "cmp", "diff", "egrep", "fgrep", "grep", "head", "jq", "rg", "sed", "sh",
    "tail", "wc",
];

const A_TEST_RAN: &[&str] = &[
    "test result: * № passed*",
    "Summary [* № test* run*",
    "№ passed*",
    "=* № passed*",
    "--- PASS: *",
    "Tests:* № passed*",
    "Tests * № passed*",
    "№ passing*",
    "№ example*, 0 failures",
];
const NO_TEST_RAN: &[&str] = &[
    "test result: ok. 0 passed; 0 failed; * 0 measured*",
    "Summary [* 0 tests run*",
    "no tests ran in *",
    "=* no tests ran in *",
    "№ skipped* in *s*",
    "=* № skipped* in *",
    "№ deselected* in *s*",
    "=* № deselected* in *",
    "Ran 0 tests in *",
    "*[no tests to run]",
    "?*[no test files]",
    "--- SKIP: *",
    "Tests:* № skipped*",
    "Tests * № skipped*",
    "No tests found*",
    "No test files found*",
    "No projects matched the filters*",
    "0 passing*",
    "# pass 0",
    "ℹ pass 0",
    "0 examples, 0 failures",
];

/// Why a command that exited with `exit_code` shows no defect, if that is so. `output` holds both
/// of its streams.
pub fn why_not_a_real_failure(exit_code: i32, output: &str) -> Option<WrongReason> {
    let output = Output::new(output);
    if exit_code == 0 || (output.has(A_TEST_FAILED) && !only_imports_failed(&output)) {
        return None;
    }
    let by_sign = || SIGNS.iter().find(|(_, signs)| output.has(signs)).map(|&(reason, _)| reason);
    missing_module(&output).or_else(by_sign).or_else(|| missing_input(&output)).or(
        match exit_code {
            127 => Some(WrongReason::CommandMissing),
            126 => Some(WrongReason::NotExecutable),
            5 if selected_nothing(&output) => Some(WrongReason::NoTestSelected),
            _ => None,
        },
    )
}

/// Whether a run that exited with 0 proves nothing, because every runner in it ran no test.
pub fn ran_no_test(output: &str) -> bool {
    selected_nothing(&Output::new(output))
}

fn selected_nothing(output: &Output) -> bool {
    let number_after = |prefix| -> usize {
        let numbers = output
            .lines()
            .filter_map(|line| line.strip_prefix(prefix)?.split([' ', ')', ',']).next());
        numbers.filter_map(|number| number.parse::<usize>().ok()).fold(0, usize::saturating_add)
    };
    let (unittests, skipped) = (number_after("Ran "), number_after("OK (skipped="));
    // Go says "ok" of a package whose tests were all skipped, and lists them only when verbose.
    let go_passes = output.count(&["ok  \t*"]) > output.count(&["ok *[no tests to run]*"])
        && !output.has(&["--- SKIP: *"]);
    let some_ran = output.has(A_TEST_RAN)
        || output.has(&["# pass №", "ℹ pass №"])
        || go_passes
        || unittests > skipped;
    !some_ran && (output.has(NO_TEST_RAN) || skipped > 0)
}

/// Whether every error that pytest reports is a failed import inside a test.
fn only_imports_failed(output: &Output) -> bool {
    let imports = output.count(&["E   ModuleNotFoundError: *"]);
    imports > 0 && imports == output.count(&["E *"])
}

/// A missing part of the project's own code is a defect; a missing package is not.
fn missing_module(output: &Output) -> Option<WrongReason> {
    const NODE: &[&str] = &[
        "*Error*: Cannot find module '*",
        "*Error*: Cannot find package '*",
        "Cannot find module '*' from *",
        "Error: Failed to load url *",
        "Error: Failed to resolve import \"*",
    ];
    output.lines().find_map(|line| {
        if let Some((_, name)) = line.split_once("ModuleNotFoundError: No module named '") {
            let is_test = name.split(['.', '_', '\'']).any(|word| matches!(word, "test" | "tests"));
            return match (is_test, name.contains('.')) {
                (true, _) => Some(WrongReason::TestFileMissing),
                (false, is_submodule) => (!is_submodule).then_some(WrongReason::DependencyMissing),
            };
        }
        if !matches_any(line, NODE) {
            return None;
        }
        let (_, name) = line.split_once(['\'', '"']).or_else(|| line.split_once("load url "))?;
        let is_entry_point = name.starts_with('/') && !line.contains("imported from");
        let is_own =
            ["./", "../", "/", "@/", "~/", "#"].iter().any(|start| name.starts_with(start));
        if is_entry_point && output.has(&["*requireStack: []*"]) {
            Some(WrongReason::TestFileMissing)
        } else {
            (!is_own).then_some(WrongReason::DependencyMissing)
        }
    })
}

fn missing_input(output: &Output) -> Option<WrongReason> {
    let (tool, complaint) = output.lines().next_back()?.split_once(": ")?;
    let is_reader = READERS.contains(&tool.rsplit('/').next()?);
    (is_reader && complaint.contains("No such file or directory"))
        .then_some(WrongReason::TestFileMissing)
}
