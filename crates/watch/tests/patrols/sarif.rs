use driveby_core::insight::{Observation, Severity};
use driveby_core::{Check, MemoryTree};
use driveby_watch::patrols::{Linted, PatrolError, Report, Seen, lint_results};
use serde_json::{Value, json};

use super::{as_saved, messages, report};

const FILES: [(&str, &str); 3] =
    [("src/a é.py", "one\ntwo\ntwo\n"), ("a.py", "top\n"), ("50%25.py", "odd\n")];

fn log(mut run: Value, results: Value) -> String {
    run["tool"]["driver"]["name"] = "lint".into();
    run["results"] = results;
    format!("{:#}", json!({"version": "2.1.0", "runs": [run]}))
}

fn result(artifact: Value, line: u32) -> Value {
    let place = json!({"artifactLocation": artifact, "region": {"startLine": line}});
    let message = json!({"text": format!("see line {line}")});
    json!({"ruleId": "R1", "message": message, "locations": [{"physicalLocation": place}]})
}

fn read(report: Report, files: &[(&str, &str)], root: Option<&str>) -> Result<Seen, PatrolError> {
    let tree = MemoryTree::of(files);
    lint_results(&[report], &Linted { then: &tree, now: &tree, root, check: Some("lint") })
}

fn results(run: Value, results: Value) -> Vec<Observation> {
    read(report(log(run, results)), &FILES, None).unwrap().observations
}

#[test]
fn every_way_of_naming_a_file_finds_it() {
    let run = json!({
        "artifacts": [{"location": {"uri": "a%20%C3%A9.py", "uriBaseId": "SRC"}}],
        "originalUriBaseIds": {
            "ROOT": {"uri": "file:///box/repo/"},
            "SRC": {"uri": "src/", "uriBaseId": "ROOT"},
            "LOOP": {"uri": "x/", "uriBaseId": "LOOP"},
        },
    });
    let place = |artifact: Value, root| {
        let log = log(run.clone(), json!([result(artifact, 2)]));
        let seen = read(report(log), &FILES, root).unwrap().observations.remove(0);
        assert_eq!(seen.check, seen.location.as_ref().map(|_| Check::Named("lint".into())));
        seen.location.map(|at| format!("{}:{}", at.path, at.line))
    };
    for root in [Some("/box/repo"), None] {
        for artifact in [
            json!({"uri": "src/a%20%C3%A9.py"}),
            json!({"uri": ".\\src\\a é.py"}),
            json!({"uri": "src/a é.py", "uriBaseId": "%SRCROOT%"}),
            json!({"uri": "../src/a é.py", "uriBaseId": "SRC"}),
            json!({"uri": "file:///box/repo/src/a%20%c3%a9.py"}),
            json!({"index": 0}),
        ] {
            assert_eq!(place(artifact.clone(), root).unwrap(), "src/a é.py:2", "{artifact}");
        }
        assert_eq!(place(json!({"uri": "50%25.py"}), root).unwrap(), "50%25.py:1");
        assert_eq!(place(json!({"uri": "../a.py"}), root), None);
        assert_eq!(place(json!({"uri": "a.py", "uriBaseId": "LOOP"}), root), None);
        assert_eq!(place(Value::Null, root), None);
    }
    assert_eq!(place(json!({"uri": "file:///C:/ci/src/a é.py"}), None).unwrap(), "src/a é.py:2");
    assert_eq!(place(json!({"uri": "file:///lib/a.py"}), Some("/box/repo")), None);
}

#[test]
fn a_result_inherits_its_level_and_message_from_its_rule() {
    let rules = json!([
        {"id": "E", "defaultConfiguration": {"level": "error"}, "messageStrings": {"m": {"text": "{0} is bad"}}},
        {"id": "S", "properties": {"security-severity": "8.1"}, "shortDescription": {"text": "Unsafe"}},
    ]);
    let seen = results(
        json!({"tool": {"driver": {"rules": rules}}}),
        json!([
            {"ruleId": "E", "level": "note", "message": {"text": "own"}},
            {"ruleId": "W", "ruleIndex": -1, "message": {"text": "usual"}},
            {"ruleIndex": 0, "message": {"id": "m", "arguments": ["x"]}},
            {"rule": {"id": "S"}},
        ]),
    );
    assert_eq!(
        messages(&seen),
        ["lint S: Unsafe", "lint E: x is bad", "lint W: usual", "lint E: own"]
    );
    let severities: Vec<_> = seen.iter().map(|it| it.severity).collect();
    assert_eq!(severities, [Severity::High, Severity::Medium, Severity::Low, Severity::Info]);
}

#[test]
fn what_is_suppressed_or_gone_is_left_out_and_a_baseline_is_not_drafted() {
    let with = |field: &str, value: Value| {
        let mut result = result(json!({"uri": "a.py"}), 1);
        result[field] = value;
        results(json!({}), json!([result])).pop().map(|it| it.is_fixable())
    };
    assert_eq!(with("suppressions", json!([{"kind": "inSource"}])), None);
    assert_eq!(with("suppressions", json!([{"status": "rejected"}])), Some(true));
    assert_eq!(with("suppressions", json!([])), Some(true));
    assert_eq!(with("kind", json!("pass")), None);
    assert_eq!(with("baselineState", json!("absent")), None);
    assert_eq!(with("baselineState", json!("unchanged")), Some(false));
    assert_eq!(with("baselineState", json!("new")), Some(true));
}

#[test]
fn identity_survives_moved_lines_and_any_way_of_saving() {
    let at =
        |lines: [u32; 2]| log(json!({}), lines.map(|it| result(json!({"uri": "b"}), it)).into());
    let keys = |bytes, text| -> Vec<_> {
        let seen = read(Report { name: String::new(), bytes }, &[("b", text)], None).unwrap();
        seen.observations.into_iter().map(|it| it.key).collect()
    };
    let before = keys(at([1, 2]).into(), "same\nsame\n");
    assert_ne!(before[0], before[1]);
    for bytes in as_saved(&at([3, 4])) {
        assert_eq!(keys(bytes, "new\r\n\r\n  same\r\nsame\r\n"), before);
    }

    let [then, now] = ["one\ntwo\n", "new\nmore\ntwo\n"].map(|text| MemoryTree::of(&[("b", text)]));
    let linted = Linted { then: &then, now: &now, root: None, check: None };
    let seen = lint_results(&[report(at([1, 2]))], &linted).unwrap().observations;
    assert_eq!(Vec::from_iter(seen.iter().map(|it| it.evidence[0].to_string())), ["b:3"]);
}

#[test]
fn a_log_that_says_nothing_is_not_taken_for_a_clean_one() {
    for (text, problem) in [("", "is empty"), ("{", "not JSON"), ("[]", "not SARIF 2.1.0")] {
        assert!(read(report(text), &[], None).unwrap_err().0.contains(problem), "{text}");
    }
    let gaps = |run, results| read(report(log(run, results)), &[], None).unwrap().gaps.len();
    assert_eq!(gaps(json!({}), json!([])), 0);
    assert_eq!(gaps(json!({}), Value::Null), 1);
    assert_eq!(gaps(json!({"invocations": [{"executionSuccessful": false}]}), json!([])), 1);
}

#[test]
fn a_log_is_read_as_real_tools_print_it() {
    let mut twice = result(json!({"uri": "a.py"}), 1);
    twice["message"]["text"] = "a [given value](1) reaches f[0](2) in `a :: b`".into();
    let log = log(json!({}), json!([twice, twice]));
    let printed = format!("\n> app@1.0.0 lint\n> lint .\n\n{log}\n1 issues:\n* R1: 1\n");
    let seen = read(report(printed), &FILES, None).unwrap();
    assert_eq!(
        messages(&seen.observations),
        ["lint R1: a given value reaches f[0](2) in `a :: b`"]
    );
    assert!(read(report(format!("{log}\n{log}")), &FILES, None).is_err());
}

#[test]
fn a_tool_that_did_not_finish_says_why() {
    let notes = json!([{"level": "error", "message": {"text": "Parsing error"}}]);
    let invocation = json!({"executionSuccessful": false, "toolConfigurationNotifications": notes});
    let log = log(json!({"invocations": [invocation]}), json!([]));
    let gaps = read(report(log), &FILES, None).unwrap().gaps;
    assert_eq!(gaps, ["report says that its tool did not finish: Parsing error"]);
}

#[test]
fn a_run_past_the_limit_keeps_its_most_severe_results() {
    let of =
        |level: &str, text: &str| json!({"ruleId": "R", "level": level, "message": {"text": text}});
    let mut all: Vec<_> = (0..20_000).map(|number| of("note", &format!("n{number}"))).collect();
    all.push(of("error", "last"));
    let seen = results(json!({}), all.into());
    assert_eq!(seen.len(), 20_000);
    assert_eq!(messages(&seen[..2]), ["lint R: last", "lint R: n0"]);
    assert_eq!(messages(&seen[19_999..]), ["lint R: n19998"]);
}

#[test]
fn a_line_that_the_file_never_had_is_not_taken_for_its_last() {
    for (line, expected) in [(1, Some(1)), (2, Some(1)), (3, None), (999, None)] {
        let seen = results(json!({}), json!([result(json!({"uri": "a.py"}), line)])).remove(0);
        assert_eq!(seen.check.is_some(), expected.is_some());
        assert_eq!(seen.location.map(|at| at.line), expected, "{line}");
    }
}
