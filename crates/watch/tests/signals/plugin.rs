use driveby_core::Encoding;
use driveby_core::insight::{Observation, Signal};
use driveby_watch::signals::{InvalidPluginOutput, MAX_PLUGIN_BYTES, parse_plugin_output};
use serde_json::{Value, json};

use crate::project::{notified_lines, notifies};

fn parse(output: &str) -> Result<Vec<Observation>, InvalidPluginOutput> {
    parse_plugin_output(&Signal::plugin("errors").unwrap(), output.as_bytes())
}

fn item(changes: &Value) -> Value {
    let evidence = json!([{ "kind": "line", "path": "src/pay.py", "line": 4 }]);
    let mut item = json!({ "key": "a", "message": "Payments fail", "evidence": evidence });
    item.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    item
}

#[test]
fn an_array_and_lines_of_json_say_the_same() {
    let quiet = item(&json!({}));
    let loud =
        item(&json!({ "key": "b", "severity": "high", "urgency": "now", "next_step": "Look" }));
    let found = parse(&json!([quiet, loud]).to_string()).unwrap();
    assert_eq!(parse(&format!("\u{feff}{quiet}\r\n{loud}\r\n")).unwrap(), found);
    assert!(!notifies(&found[0]) && found[1].signal.to_string() == "plugin:errors");
    assert_eq!(notified_lines(&found), ["src/pay.py:4"]);
    assert_eq!(parse(" \n"), Ok(Vec::new()));
}

#[test]
fn letter_case_nulls_and_the_way_a_line_number_is_written_change_nothing() {
    let plain = parse(&item(&json!({ "severity": "high", "urgency": "now" })).to_string()).unwrap();
    for line in [json!("4"), json!(4.0)] {
        let evidence = json!([{ "kind": "Line", "Path": "src/pay.py", "line": line }]);
        let relayed =
            json!({ "Severity": "HIGH", "urgency": " now", "authors": null, "evidence": evidence });
        assert_eq!(parse(&item(&relayed).to_string()).unwrap(), plain);
    }
}

#[test]
fn output_is_read_in_any_encoding_that_needs_no_guess() {
    let output = item(&json!({ "message": "The café is shut" })).to_string();
    let read = |encoding: Encoding| {
        parse_plugin_output(&Signal::plugin("errors").unwrap(), &encoding.encode(&output).unwrap())
    };
    assert_eq!(read(Encoding::Utf16Le).unwrap(), parse(&output).unwrap());
    assert_eq!(read(Encoding::SingleByte), Err(InvalidPluginOutput::NotText));
}

#[test]
fn a_bad_signal_is_named_with_its_cause() {
    let cases = [
        (json!({ "evidence": [] }), "no evidence"),
        (json!({ "check": { "run": "true" } }), "unknown field `check`"),
        (json!({ "signal": "advisory" }), "unknown field `signal`"),
        (json!({ "severity": "dire" }), "unknown variant `dire`"),
        (json!({ "message": "two\nlines" }), "message must be one line"),
        (json!({ "message": null }), "missing field `message`"),
        (json!({ "Message": "Another" }), "unknown field `Message`"),
        (json!({ "evidence": [{ "kind": "line", "path": "a", "line": 4.5 }] }), "`4.5`"),
        (json!({ "evidence": [{ "kind": "line", "path": "a", "line": "4-6" }] }), "4-6"),
        (json!({ "key": "first" }), "used twice"),
        (json!({ "evidence": [{ "kind": "line", "path": "../a", "line": 1 }] }), "not a path"),
        (json!({ "evidence": [{ "kind": "ci", "url": "file:///a" }] }), "not an http"),
    ];
    for (changes, cause) in cases {
        let output = json!([item(&json!({ "key": "first" })), item(&changes)]).to_string();
        let error = parse(&output).unwrap_err().to_string();
        assert!(error.contains("number 2") && error.contains(cause), "{error}");
    }
}

#[test]
fn output_is_bounded() {
    assert_eq!(parse(&" ".repeat(MAX_PLUGIN_BYTES + 1)), Err(InvalidPluginOutput::TooLarge));
    assert_eq!(parse(&"{}".repeat(201)), Err(InvalidPluginOutput::TooMany));
    assert!(matches!(parse(&"[".repeat(10_000)), Err(InvalidPluginOutput::NotJson(_))));
}
