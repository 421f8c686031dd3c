use driveby_core::{MemoryTree, RepoPath};

use super::*;

fn reading(exit_code: i32, output: &str) -> String {
    match (exit_code, why_not_a_real_failure(exit_code, output)) {
        (_, Some(reason)) => format!("{reason:?}"),
        (0, None) if ran_no_test(output) => "no-test".to_owned(),
        (0, None) => "passed".to_owned(),
        (_, None) => "real".to_owned(),
    }
}

#[test]
fn the_output_of_real_tools_is_read_rightly_with_either_line_ending() {
    let transcripts = include_str!("transcripts.txt").replace('␛', "\u{1b}");
    let entries: Vec<_> = transcripts.split("\n$$ ").skip(1).collect();
    assert!(entries.len() > 90);
    for entry in entries {
        let (header, output) = entry.split_once('\n').unwrap_or((entry, ""));
        let words: Vec<_> = header.split(' ').collect();
        for output in [output.to_owned(), output.replace('\n', "\r\n")] {
            assert_eq!(reading(words[1].parse().unwrap(), &output), words[0], "{header}");
        }
    }
}

#[test]
fn a_program_that_reports_something_missing_has_really_failed() {
    for output in [
        "error: user: not found",
        "FileNotFoundError: [Errno 2] No such file or directory: 'config.toml'",
        "thread 'main' panicked at src/main.rs:2:5:\nNo such file or directory (os error 2)",
        "cat: cache: No such file or directory\nexpected 3 rows, got 0",
        "ImportError: cannot import name 'parse' from 'demo'",
        "",
    ] {
        assert_eq!(why_not_a_real_failure(1, output), None, "{output}");
    }
}

#[test]
fn one_runner_that_ran_a_test_is_enough() {
    let nothing = "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out\n";
    assert!(ran_no_test(nothing));
    assert!(!ran_no_test(&format!("{nothing}10 passed in 0.1s\n")));
    assert!(!ran_no_test("All checks passed!\n"));
}

#[test]
fn setup_follows_the_files_in_the_root() {
    let pip = "python3 -m venv .venv && .venv/bin/pip install";
    let package = "[build-system]\n[project.optional-dependencies]\ntest = ['pytest']\n";
    let cases: [(&[(&str, &str)], &str); 11] = [
        (&[("README.md", ""), ("web/package-lock.json", ""), ("package.json", "{}")], ""),
        (
            &[("Cargo.lock", ""), ("Cargo.toml", ""), ("go.sum", "")],
            "cargo fetch --locked && go mod download",
        ),
        (&[("pnpm-lock.yaml", ""), ("package-lock.json", "")], "pnpm install --frozen-lockfile"),
        (&[("yarn.lock", ""), (".yarnrc.yml", "")], "yarn install --immutable"),
        (&[("package.json", r#"{"devDependencies":{}}"#)], "npm install --no-package-lock"),
        (&[("uv.lock", ""), ("requirements.txt", "")], "uv sync --frozen"),
        (
            &[
                ("requirements.txt", ""),
                ("requirements-dev.txt", ""),
                ("requirements-docs.txt", ""),
            ],
            &format!("{pip} -r requirements-dev.txt -r requirements.txt"),
        ),
        (&[("pyproject.toml", package)], &format!("{pip} -e '.[test]'")),
        (
            &[("pyproject.toml", &format!("\u{feff}{}", package.replace("\ntest", "\r\nTest")))],
            &format!("{pip} -e '.[Test]'"),
        ),
        (
            &[("Requirements.TXT", ""), ("Requirements-Docs.txt", "")],
            &format!("{pip} -r Requirements.TXT"),
        ),
        (&[("requirements-$(id).txt", ""), ("-requirements.txt", "")], ""),
    ];
    for (files, expected) in cases {
        let setup = propose_setup(&MemoryTree::of(files)).unwrap();
        assert_eq!((setup.command.unwrap_or_default(), setup.omission), (expected.into(), None));
    }
}

#[test]
fn a_manifest_that_cannot_be_read_is_named_and_the_others_still_count() {
    let files = [("pyproject.toml", "[build-system]\nrequires\u{a0}= []\n"), ("go.sum", "")];
    let setup = propose_setup(&MemoryTree::of(&files)).unwrap();
    assert_eq!(setup.command.unwrap(), "go mod download");
    assert!(setup.omission.unwrap().starts_with("pyproject.toml:2 is not valid TOML: "));
}

#[test]
fn manifests_lockfiles_and_toolchain_files_key_the_cache() {
    let is_input = |path| is_dependency_input(&RepoPath::new(path).unwrap());
    for path in
        ["crates/a/Cargo.toml", "uv.lock", "requirements/dev.txt", ".cargo/config.toml", ".nvmrc"]
    {
        assert!(is_input(path), "{path}");
    }
    assert!(is_input("Requirements.TXT"));
    for path in ["src/lib.rs", "docs/requirements.md", "config.toml", "notes.txt"] {
        assert!(!is_input(path), "{path}");
    }
}

fn named(command: &str) -> String {
    files_named_by(command).iter().map(RepoPath::as_str).collect::<Vec<_>>().join(" ")
}

#[test]
fn scripts_that_a_command_runs_are_its_inputs() {
    for (command, files) in [
        ("sh scripts/check.sh README.md", "scripts/check.sh"),
        ("./check.py --strict a.py 2>&1 >out", "check.py"),
        ("CI=1 timeout 5s python3.12 -W error 'my tools/x.py' a.py", "my tools/x.py"),
        ("python -m tools.lint a.py", "tools/lint.py"),
        ("bash -euo pipefail ci.sh", "ci.sh"),
        ("bash -ec 'cd web && node -r ./env.js ../lint.js'", "lint.js web/env.js"),
        ("test \"$(sh count.sh)\" = 3 && . ./b.sh", "b.sh count.sh"),
        ("if ! uv run python x.py; then bash < y.sh; fi # sh z.sh", "x.py y.sh"),
        ("make -C docs check", "docs/GNUmakefile docs/Makefile docs/makefile"),
        ("make -f ci.mk", "ci.mk"),
        ("pnpm test", "package.json"),
        ("awk -f rule.awk data.txt", "rule.awk"),
    ] {
        assert_eq!(named(command), files, "{command}");
    }
}

#[test]
fn files_that_a_command_examines_are_not() {
    for command in [
        "grep -q 'sh x.sh; y' README.md",
        "ruff check a.py",
        "bash -n x.sh",
        "node --check a.js",
        "python -m py_compile a.py",
        "python -c 'import a' a.py",
        ".venv/bin/pytest",
        "shellcheck ./x.sh",
        "sh /etc/x.sh; sh ../x.sh; sh \"$SCRIPT\"",
        "echo 'unclosed",
    ] {
        assert_eq!(named(command), "", "{command}");
    }
}
