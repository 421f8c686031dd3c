use driveby_core::MemoryTree;
use driveby_core::insight::Confidence;
use driveby_watch::patrols::{Report, Seen, TestRun, flaky_tests};

use super::{NONE, as_saved, messages, report};

const PASS: &str = r#"<testcase classname="c" name="t"/>"#;
const FAIL: &str = r#"<testcase classname="c" name="t"><failure message="no"/></testcase>"#;
const SKIP: &str = r#"<testcase classname="c" name="t"><skipped/></testcase>"#;

fn xml(root: &str, suite: &str, cases: &[&str]) -> String {
    let (head, cases) = ("<?xml version=\"1.0\"?>", cases.join("\n"));
    format!(
        "{head}\n<testsuites name='{root}'><testsuite name='{suite}'>{cases}</testsuite></testsuites>"
    )
}

fn read(runs: Vec<(&str, Vec<Report>)>) -> Seen {
    let runs = runs.into_iter().map(|(commit, reports)| TestRun { commit: commit.into(), reports });
    let files =
        [("tests/test_a.py", ""), ("m/src/test/java/org/ATest.java", ""), ("web/a.test.js", "")];
    flaky_tests(&Vec::from_iter(runs), &MemoryTree::of(&files)).unwrap()
}

/// How sure it is of a flaky test, from runs on one commit.
fn verdict(reports: &[String]) -> Option<Confidence> {
    let mut seen = read(reports.iter().map(|it| ("", vec![report(it)])).collect());
    assert_eq!(seen.gaps, NONE);
    seen.observations.pop().map(|it| it.confidence)
}

#[test]
fn a_test_is_flaky_only_if_it_passed_and_failed_on_one_commit() {
    let run = |commit, case| (commit, vec![report(xml("", "s", &[case]))]);
    let flaky = read(vec![run("a", PASS), run("a", FAIL), run("a", PASS)]).observations;
    assert_eq!(messages(&flaky), ["The test t in c failed 1 of 3 runs on one commit"]);
    let two_modules = || ("a", [PASS, FAIL].map(|case| report(xml("", "s", &[case]))).into());
    for runs in [
        vec![run("a", PASS), run("b", FAIL)],
        vec![run("a", SKIP), run("a", FAIL), run("a", FAIL)],
        vec![two_modules(), two_modules()],
    ] {
        assert_eq!(messages(&read(runs).observations), NONE);
    }
}

#[test]
fn surefire_and_nextest_note_their_retries_inside_the_case() {
    let case = |inside: &str| {
        verdict(&[xml("nextest-run", "s", &[&format!("<testcase name='t'>{inside}</testcase>")])])
    };
    assert_eq!(
        case("<flakyFailure><stackTrace>at x</stackTrace></flakyFailure>"),
        Some(Confidence::Certain)
    );
    assert_eq!(case("<flakyError/>"), Some(Confidence::Certain));
    assert_eq!(case("<failure type='flaky failure'/><flakyFailure/>"), Some(Confidence::Certain));
    assert_eq!(case("<failure/><rerunFailure/><rerunError/>"), None);
    assert_eq!(case("<flakyFailure/><failure/>"), None);
}

#[test]
fn a_repeated_case_means_something_else_to_each_runner() {
    let pytest = |cases| verdict(&[xml("", "pytest", cases)]);
    assert_eq!(pytest(&[PASS, PASS]), Some(Confidence::Certain));
    assert_eq!(pytest(&[PASS, PASS, FAIL]), None);

    let jest = |cases| xml("jest tests", "s", cases);
    assert_eq!(verdict(&[jest(&[FAIL, PASS]), jest(&[FAIL, PASS])]), None);
    assert_eq!(verdict(&[jest(&[FAIL, PASS]), jest(&[PASS, PASS])]), Some(Confidence::Certain));

    let go = xml("", "pkg", &[PASS, FAIL]).replace("\"t\"", "\"TestA/b\"");
    assert_eq!(verdict(&[go]), Some(Confidence::Certain));

    let other = |cases| verdict(&[xml("", "s", cases)]);
    assert_eq!(other(&[FAIL, PASS]), Some(Confidence::Certain));
    assert_eq!(other(&[PASS, FAIL]), Some(Confidence::Possible));
    assert_eq!(other(&[PASS, PASS]), None);
}

#[test]
fn its_file_is_found_however_the_report_was_saved() {
    for (names, path) in [
        ("classname='tests.test_a.TestA'", "tests/test_a.py"),
        ("classname='org.ATest$Inner'", "m/src/test/java/org/ATest.java"),
        ("file='C:\\ci\\web\\a.test.js'", "web/a.test.js"),
    ] {
        let case = format!(
            "<testcase {names} name='t'><flakyFailure>\x1b[31mno</flakyFailure></testcase>"
        );
        for bytes in as_saved(&xml("", "s", &[&case])) {
            let seen = read(vec![("", vec![Report { name: String::new(), bytes }])]);
            assert_eq!(seen.observations[0].concerns.paths, [path.parse().unwrap()]);
        }
    }
}

#[test]
fn a_bad_report_is_a_gap_and_hides_no_other() {
    let good = xml("", "s", &[FAIL, PASS]);
    for (bad, problem) in [
        ("<!DOCTYPE a [<!ENTITY e 'x'>]><testsuite>&e;</testsuite>".into(), "DOCTYPE"),
        ("<testsuite a='/>'>".repeat(5000), "nested"),
        (good[..80].into(), "not XML"),
        (" ".repeat(33 << 20), "larger than"),
    ] {
        let seen = read(vec![("", vec![report(bad), report(&good)])]);
        assert!(seen.gaps[0].contains(problem), "{:?}", seen.gaps);
        assert_eq!(seen.observations.len(), 1);
    }
}

#[test]
fn namesakes_in_other_browsers_groups_or_files_are_other_tests() {
    let browsers = |host: &str, first: &str| {
        format!(
            "<testsuites><testsuite name='s' hostname='{host}'>{first}</testsuite>\
             <testsuite name='s' hostname='webkit'>{PASS}</testsuite></testsuites>"
        )
    };
    assert_eq!(verdict(&[browsers("a", FAIL), browsers("a", FAIL)]), None);
    assert_eq!(verdict(&[browsers("a", FAIL), browsers("b", PASS)]), Some(Confidence::Certain));
    let group = |name, case| {
        format!("<testsuite name='{name}'><testsuite name='s'>{case}</testsuite></testsuite>")
    };
    assert_eq!(verdict(&[xml("", "", &[&group("a", FAIL), &group("b", PASS)])]), None);
    let node = format!("<testsuites>{FAIL}{PASS}\n<!-- duration_ms 5.1 -->\n</testsuites>");
    assert_eq!(verdict(&[node]), None);
}

#[test]
fn other_xml_is_passed_over_unless_it_is_all_there_is() {
    assert!(read(vec![("", vec![report("<html/>")])]).gaps[0].contains("not JUnit"));
    let reports = [xml("", "s", &[FAIL]), "<failsafe-summary/>".into(), xml("", "s", &[PASS])];
    assert_eq!(verdict(&reports), Some(Confidence::Certain));
}
