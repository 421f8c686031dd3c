use std::path::Path;

use serde_json::json;

use super::*;
use crate::world::{World, write};

fn junit(inside: &str) -> String {
    format!(
        "<testsuite><testcase classname='tests.test_a' name='t'>{inside}</testcase></testsuite>"
    )
}

#[test]
fn ruff_runs_in_the_sandbox_and_its_results_become_findings_with_their_check() {
    let ruff = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/tools/python/bin/ruff");
    let ruff = ruff.canonicalize().expect("ruff is not installed");
    let run = format!("{} check --no-cache --select F401", ruff.display());
    let config = format!(
        "[checks.ruff]\nrun = '{run}'\nclass = 'lint'\n\
         [patrols.lint.commands.ruff]\nrun = '{run} --output-format sarif'\ncheck = 'ruff'\n\
         [patrols.lint.commands.broken]\nrun = 'echo out of order >&2; exit 2'\n"
    );
    let world = World::with(&[("a b/é.py", "import os\n"), (".driveby.toml", &config)]);
    world.configure(&format!("sandbox.mounts = ['{}']\n", ruff.display()));
    world.write("uncommitted.py", "import sys\n");
    world
        .plain(&["watch"])
        .exits(1)
        .says("`broken`: it exited with 2 and gave no report. out of order");
    assert_eq!(standing(&world, "lint"), ["ruff F401: `os` imported but unused"]);
    let finding = world.show(&world.list()[0]);
    assert_eq!((text(&finding["path"]), text(&finding["class"])), ("a b/é.py", "lint"));

    world
        .commit_files(&[("uncommitted.py", ""), ("a b/é.py", "\"\"\"Moved.\"\"\"\n\nimport os\n")]);
    let again = world.call(&["watch", "--patrol", "lint"]).json();
    assert_eq!((&again["noticed"], &again["withdrawn"]), (&json!(0), &json!(0)));
    world.commit_files(&[(".driveby.toml", "")]);
    world.ok(&["watch"]);
    assert_eq!(standing(&world, "lint"), NONE);
}

#[test]
fn the_operators_sarif_file_is_read_for_its_repository_and_outlives_moved_lines() {
    let world = World::with(&[("a.py", "bad\n")]);
    let place = json!({"artifactLocation": {"uri": "file:///ci/a.py"}, "region": {"startLine": 1}});
    let result = json!({"ruleId": "R", "message": {"text": "no"}, "locations": [{"physicalLocation": place}]});
    let log = json!({"version": "2.1.0", "runs": [{"results": [result]}]});
    write(&world.home().join("ci.sarif"), log.to_string().as_bytes());
    let entry =
        |path, repo| format!("[[patrols.lint.reports]]\npath = '{path}'\nrepo = '{repo}'\n");
    world.configure(&(entry("ci.sarif", "../repo") + &entry("missing.sarif", "forge.test/a/b")));
    assert_eq!(world.ok(&["watch"])["noticed"], 1);
    world.commit_files(&[("a.py", "good\nbad\n")]);
    assert_eq!(force(&world, "lint")["noticed"], 0);
    assert_eq!(world.ok(&["insights", "--all"])[0]["evidence"][0]["line"], 2);
}

#[test]
fn a_test_that_fails_in_one_of_several_runs_is_flaky_until_it_has_long_been_quiet() {
    let config = "[patrols.flaky-tests]\nruns = 99\n[patrols.flaky-tests.commands.unit]\n\
                  run = 'mkdir out; cp run$DRIVEBY_RUN.xml out/unit.xml; false'\nreports = ['out/*.xml']\n";
    let (passed, failed) = (junit(""), junit("<failure message='too slow'/>"));
    let world = World::with(&[
        (".driveby.toml", config),
        ("tests/test_a.py", ""),
        ("run1.xml", &passed),
        ("run2.xml", &failed),
    ]);
    world.configure("[patrols.flaky-tests]\nruns = 2\n");
    let flaky = ["The test t in tests.test_a failed 1 of 2 runs on one commit"];
    assert_eq!(texts(&world.ok(&["watch"])["insights"], "message"), flaky);
    assert_eq!(world.ok(&["context"])["project"]["flaky"], json!(["tests/test_a.py"]));
    world.commit_files(&[("run2.xml", &passed)]);
    world.later("+2d").ok(&["watch"]);
    assert_eq!(standing(&world, "flaky-test"), flaky);
    world.later("+15d").ok(&["watch"]);
    assert_eq!(standing(&world, "flaky-test"), NONE);
    assert_eq!(world.ok(&["context"])["project"]["flaky"], json!([]));
}

#[test]
fn the_operators_junit_reports_are_compared_by_the_commit_in_their_path() {
    let world = World::with(&[("a", "")]);
    world.configure("[[patrols.flaky-tests.reports]]\npath = 'ci'\n");
    let put =
        |path: &str, inside| write(&world.home().join("ci").join(path), junit(inside).as_bytes());
    let head = world.git(&["rev-parse", "HEAD"]);
    put(&format!("{head}/1.xml"), "");
    put("abc1234/1.xml", "<error/>");
    assert_eq!(world.ok(&["watch"])["noticed"], 0);
    put(&format!("20240101/unit-{}.xml", &head[..8]), "<error/>");
    assert_eq!(force(&world, "flaky-tests")["noticed"], 1);
}

#[test]
fn a_runs_id_in_the_path_of_a_report_is_not_taken_for_its_commit() {
    let world = World::with(&[("a", "")]);
    world.configure("[[patrols.flaky-tests.reports]]\npath = 'ci'\n");
    let head = world.git(&["rev-parse", "--short", "HEAD"]);
    for commit in [head, "ab12".repeat(10)] {
        for (run, inside) in [("3fa85f64-5717", "<error/>"), ("9c1e77ab-4562", "")] {
            let path = world.home().join(format!("ci/run-{run}/{commit}/1.xml"));
            write(&path, junit(inside).replace("'t'", &format!("'{commit}'")).as_bytes());
        }
        assert_eq!(force(&world, "flaky-tests")["noticed"], 1, "{commit}");
    }
}

/// A world with one file of three lines, which reads the report that [`linter_finds`] writes.
fn linted(config: &str) -> World {
    let world = World::with(&[("a.py", "one\ntwo\nthree\n")]);
    world.configure(&format!("[patrols.lint]\n{config}\nreports = [{{ path = 'ci.sarif' }}]\n"));
    world
}

/// Each result is a rule, and how grave it is for security.
fn linter_finds(world: &World, path: &str, line: u32, results: &[(String, &str)]) {
    let place = json!({"artifactLocation": {"uri": path}, "region": {"startLine": line}});
    let result = |(rule, severity): &(String, &str)| {
        json!({
            "ruleId": rule,
            "message": {"text": "no"},
            "properties": {"security-severity": severity},
            "locations": [{"physicalLocation": place}],
        })
    };
    let results = Vec::from_iter(results.iter().map(result));
    let log = json!({"version": "2.1.0", "runs": [{"results": results}]});
    write(&world.home().join("ci.sarif"), log.to_string().as_bytes());
}

#[test]
fn slight_results_do_not_crowd_out_a_grave_one() {
    let world = linted("cap = 1");
    let mut results = Vec::from_iter((0..12).map(|n| (format!("R{n}"), "1")));
    linter_finds(&world, "a.py", 1, &results);
    (0..11).for_each(|_| drop(force(&world, "lint")));
    assert_eq!(standing(&world, "lint").len(), 10);
    results.push(("Injection".into(), "9.8"));
    linter_finds(&world, "a.py", 1, &results);
    assert_eq!(texts(&force(&world, "lint")["insights"], "signal"), ["lint"]);
}

#[test]
fn one_result_that_is_ignored_does_not_silence_the_next() {
    let (world, results) = (linted(""), ["Injection", "Overflow"].map(|it| (it.into(), "9.8")));
    linter_finds(&world, "a.py", 1, &results[..1]);
    force(&world, "lint");
    force(&world.later("+8d"), "lint");
    linter_finds(&world, "a.py", 1, &results);
    assert_eq!(texts(&force(&world.later("+9d"), "lint")["insights"], "signal"), ["lint"]);
}

#[test]
fn a_result_is_not_said_again_after_its_file_is_renamed() {
    let (world, results) = (linted(""), [("Injection".into(), "9.8")]);
    linter_finds(&world, "a.py", 2, &results);
    assert_eq!(force(&world, "lint")["raised"], 1);
    world.git(&["mv", "a.py", "b.py"]);
    world.commit("Rename");
    linter_finds(&world, "b.py", 2, &results);
    assert_eq!([(); 2].map(|()| force(&world, "lint")["noticed"].clone()), [0, 0]);
    assert_eq!(world.ok(&["insights"])[0]["evidence"][0]["path"], "b.py");
    for results in [&[][..], &results] {
        linter_finds(&world, "b.py", 2, results);
        assert_eq!(force(&world, "lint")["raised"], 0);
    }
}
