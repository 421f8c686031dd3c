//! The static floor: parsers, linters and the repository's own tests.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use driveby_core::{Patch, RepoPath, shell_word};
use driveby_sandbox::{End, INSIDE_CHECKOUT, Workspace};

use super::runner::{Call, Output, Ran, Runner, Side, file_in, twice};
use super::tally::{Tally, one_line};
use super::{Failure, FrozenCheck, Observation, Standing, StaticCheck, Unverified};
use crate::{Asset, Skill};

/// The code of a check that only passes or fails.
const FAILED: &str = "failed";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Reading {
    /// How often each code was raised.
    Found(BTreeMap<String, usize>),
    NotRun(&'static str),
    Unsteady,
}

impl Reading {
    fn passing(passes: bool) -> Self {
        Self::Found((!passes).then(|| (FAILED.into(), 1)).into_iter().collect())
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Found(codes) if codes.is_empty() => f.write_str("green"),
            Self::Found(codes) if codes.contains_key(FAILED) => f.write_str("red"),
            Self::Found(codes) => {
                let codes: Vec<_> = codes.iter().map(|(code, n)| format!("{n} {code}")).collect();
                f.write_str(&one_line(&codes.join(", ")))
            }
            Self::NotRun(why) => f.write_str(why),
            Self::Unsteady => f.write_str("green once and red once"),
        }
    }
}

impl fmt::Display for StaticCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tool, path) = match self {
            Self::BashSyntax(path) => ("bash -n", path),
            Self::Shellcheck(path) => ("shellcheck", path),
            Self::PyCompile(path) => ("py_compile", path),
            Self::Ruff(path) => ("ruff", path),
            Self::FrontMatter(path) => ("front matter", path),
            Self::Json(path) => ("JSON", path),
            Self::Tests => return f.write_str("the repository's tests"),
        };
        write!(f, "{tool} {}", one_line(path.as_str()))
    }
}

pub(super) fn verify(
    runner: &Runner<'_>,
    [before, after]: [&Side<'_>; 2],
    change: &Patch,
    asset: &Asset,
    tally: &mut Tally,
) -> Ran<()> {
    let (old, new) = (runner.workspace(before)?, runner.workspace(after)?);
    let paths: BTreeSet<_> = change.paths().chain([&asset.path]).collect();
    let mut checks = Vec::new();
    for path in paths {
        checks.extend(file_in(&new, path).map_or_else(Vec::new, |it| checks_for(path, &it.bytes)));
    }
    for check in checks.into_iter().chain([StaticCheck::Tests]) {
        let was = read(runner, before, &old, &check)?;
        let is = read(runner, after, &new, &check)?;
        let standing = judge(&check, &was, &is, tally);
        let (name, before) = (check.to_string(), Some(was.to_string()));
        tally.floor.push(Observation { name, before, after: is.to_string(), standing });
        match is {
            Reading::Found(tolerated) if !tolerated.contains_key(FAILED) => {
                tally.frozen.floor.push(FrozenCheck { check, tolerated });
            }
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn guard(
    runner: &Runner<'_>,
    tree: &Side<'_>,
    frozen: &[FrozenCheck],
    tally: &mut Tally,
) -> Ran<()> {
    let workspace = runner.workspace(tree)?;
    for FrozenCheck { check, tolerated } in frozen {
        let is = read(runner, tree, &workspace, check)?;
        let standing = judge(check, &Reading::Found(tolerated.clone()), &is, tally);
        let name = check.to_string();
        tally.floor.push(Observation { name, before: None, after: is.to_string(), standing });
    }
    Ok(())
}

/// A linter that was red already is newly red if it raises any code more often.
fn judge(check: &StaticCheck, was: &Reading, is: &Reading, tally: &mut Tally) -> Standing {
    match (was, is) {
        (Reading::Unsteady, _) | (_, Reading::Unsteady) => {
            tally.doubt(Unverified::RunsDisagree(check.to_string()));
            Standing::Unsteady
        }
        (Reading::Found(was), Reading::Found(is)) => {
            let is_new = |(code, count)| was.get(code).is_none_or(|known| count > known);
            // A file that a linter could not read at all has nothing to compare with.
            if !was.contains_key(FAILED) && is.iter().any(is_new) {
                tally.failures.push(Failure::NewlyRed(check.to_string()));
                return Standing::Broken;
            }
            Standing::of(was.is_empty(), is.is_empty())
        }
        (Reading::Found(_), Reading::NotRun(_)) => {
            tally.doubt(Unverified::CheckNotRun(check.to_string()));
            Standing::NotRun
        }
        (Reading::NotRun(_), _) => Standing::NotRun,
    }
}

fn checks_for(path: &RepoPath, bytes: &[u8]) -> Vec<StaticCheck> {
    let text = String::from_utf8_lossy(bytes);
    let shebang = text.trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
    let words = shebang.strip_prefix("#!").unwrap_or_default().split(['/', ' ']);
    let runs = |names: &[&str]| {
        let unversioned = |word: &str| word.replace(|c: char| c.is_ascii_digit() || c == '.', "");
        words.clone().any(|word| names.contains(&unversioned(word).as_str()))
    };
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let checks: &[fn(RepoPath) -> StaticCheck] = match extension.as_str() {
        _ if path.file_name().eq_ignore_ascii_case("SKILL.md") => &[StaticCheck::FrontMatter],
        "json" => &[StaticCheck::Json],
        it if it == "py" || runs(&["python"]) => &[StaticCheck::PyCompile, StaticCheck::Ruff],
        _ if runs(&["zsh", "fish"]) => &[],
        it if matches!(it, "sh" | "bash") || runs(&["sh", "bash", "dash"]) => {
            &[StaticCheck::BashSyntax, StaticCheck::Shellcheck]
        }
        _ => &[],
    };
    checks.iter().map(|check| check(path.clone())).collect()
}

/// Linters change nothing, so they share `workspace`. A file that is missing has nothing wrong.
fn read(
    runner: &Runner<'_>,
    side: &Side<'_>,
    workspace: &Workspace,
    check: &StaticCheck,
) -> Ran<Reading> {
    let parses = |path, parse: fn(&str) -> bool| {
        let text = |bytes| String::from_utf8(bytes).ok();
        Ok(Reading::passing(file_in(workspace, path).is_none_or(|file| {
            text(file.bytes).is_some_and(|text| parse(text.trim_start_matches('\u{feff}')))
        })))
    };
    let (tool, path, codes): (_, _, fn(&str) -> Vec<String>) = match check {
        StaticCheck::Tests => return tests(runner, side),
        StaticCheck::FrontMatter(path) => return parses(path, |text| Skill::parse(text).is_ok()),
        StaticCheck::Json(path) => {
            return parses(path, |text| serde_json::from_str::<serde_json::Value>(text).is_ok());
        }
        StaticCheck::BashSyntax(path) => ("bash -n", path, |_| Vec::new()),
        StaticCheck::PyCompile(path) => {
            ("python3 -I -X pycache_prefix=/tmp/compiled -m py_compile", path, |_| Vec::new())
        }
        StaticCheck::Shellcheck(path) => {
            ("shellcheck --severity=info --format=gcc", path, shellcheck_codes)
        }
        StaticCheck::Ruff(path) => {
            ("ruff check --no-cache --no-fix --output-format=concise", path, ruff_codes)
        }
    };
    if file_in(workspace, path).is_none() {
        return Ok(Reading::passing(true));
    }
    let call = Call {
        command: format!("{tool} {}", shell_word(&format!("./{path}"))),
        directory: INSIDE_CHECKOUT,
        stdin: "",
        env: Vec::new(),
        timeout: runner.rig.timeout,
    };
    Ok(reading(&runner.run(workspace, call)?, codes))
}

fn reading(output: &Output, codes: fn(&str) -> Vec<String>) -> Reading {
    let mut counts = BTreeMap::new();
    codes(&output.stdout).into_iter().for_each(|code| *counts.entry(code).or_default() += 1);
    match output.exit {
        None => Reading::NotRun("out of time"),
        Some(126 | 127) => Reading::NotRun("not installed"),
        Some(code) if counts.is_empty() => Reading::passing(code == 0),
        Some(_) => Reading::Found(counts),
    }
}

/// After a syntax error (`SC1072`) shellcheck reports nothing else, so that is plain failure.
fn shellcheck_codes(report: &str) -> Vec<String> {
    let code = |line: &str| Some(line.strip_suffix(']')?.rsplit_once('[')?.1.to_owned());
    if report.contains("[SC1072]") { Vec::new() } else { report.lines().filter_map(code).collect() }
}

/// From lines such as `a.py:1:8: F401 [*] …`. A syntax error is plain failure here too.
fn ruff_codes(report: &str) -> Vec<String> {
    let code = |line: &str| {
        let (place, message) = line.split_once(": ")?;
        let code = message.split([' ', ':']).next()?;
        place.ends_with(|c: char| c.is_ascii_digit()).then(|| code.to_owned())
    };
    let codes: Vec<_> = report.lines().filter_map(code).collect();
    let is_syntax = |code: &String| matches!(code.as_str(), "invalid-syntax" | "SyntaxError");
    if codes.iter().any(is_syntax) { Vec::new() } else { codes }
}

fn tests(runner: &Runner<'_>, side: &Side<'_>) -> Ran<Reading> {
    let Some(job) = runner.rig.tests else { return Ok(Reading::NotRun("none configured")) };
    let passes = || Ok(runner.sandbox.run(&runner.workspace(side)?, job)?.end == End::Exited(0));
    let [first, second] = twice(passes)?;
    Ok(if first == second { Reading::passing(first) } else { Reading::Unsteady })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ruffs_codes_are_read_and_its_summary_is_not() {
        let report = "a.py:1:8: F401 [*] `os` imported but unused\nFound 1 error.\n";
        assert_eq!(ruff_codes(report), ["F401"]);
        assert!(ruff_codes("a.py:1:5: invalid-syntax: Expected an expression\n").is_empty());
    }
}
