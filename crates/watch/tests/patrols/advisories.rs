use driveby_core::MemoryTree;
use driveby_core::insight::{Observation, Severity};
use driveby_watch::patrols::{Inventory, OsvSource, Seen, advisories};
use serde_json::{Value, json};

use super::{as_saved, messages};

fn record(id: &str, events: Value) -> Value {
    let package = json!({"ecosystem": "PyPI", "name": "My_Lib"});
    json!({"id": id, "affected": [{"package": package, "ranges": [{"type": "ECOSYSTEM", "events": events}]}]})
}

fn always(id: &str, field: &str, value: Value) -> Value {
    let mut record = record(id, json!([{"introduced": "0"}]));
    record[field] = value;
    record
}

fn read(version: &str, files: &[Vec<u8>], earlier: &[&Observation]) -> Seen {
    let dir = tempfile::tempdir().unwrap();
    for (number, bytes) in files.iter().enumerate() {
        std::fs::write(dir.path().join(format!("{number}.JSON")), bytes).unwrap();
    }
    let pinned = format!("my.lib=={version}\n");
    let tree = MemoryTree::of(&[
        ("requirements.txt", &pinned),
        ("vendor/requirements.txt", "my-lib==0.1"),
    ]);
    advisories(&Inventory::of(&tree).unwrap(), &[OsvSource::Directory(dir.path())], earlier)
}

fn against(version: &str, records: &[Value]) -> Vec<Observation> {
    let seen = read(version, &Vec::from_iter(records.iter().map(|it| it.to_string().into())), &[]);
    assert_eq!(seen.gaps, super::NONE);
    seen.observations
}

#[test]
fn events_in_any_order_give_the_affected_versions_and_the_next_fix() {
    let mut record = record(
        "A",
        json!([
            {"fixed": "2.10"}, {"introduced": "0"}, {"introduced": "2.0rc1"}, {"fixed": "1.4"},
            {"introduced": "3.0"}, {"last_affected": "3.2"},
        ]),
    );
    record["affected"][0]["versions"] = json!(["5.0", "odd"]);
    for (version, step) in [
        ("0.dev1", Some("to 1.4")),
        ("1.4rc1", Some("to 1.4")),
        ("1.4.0", None),
        ("2.0b1", None),
        ("2.9", Some("to 2.10")),
        ("2.10", None),
        ("3.2", Some("No fix")),
        ("3.2.post1", None),
        ("5.0.0", Some("No fix")),
        ("odd", Some("No fix")),
    ] {
        let seen =
            against(version, std::slice::from_ref(&record)).pop().and_then(|it| it.next_step);
        assert_eq!(seen.is_some(), step.is_some(), "{version}");
        assert!(seen.iter().zip(step).all(|(seen, step)| seen.contains(step)), "{seen:?}");
    }
}

#[test]
fn a_limit_a_withdrawal_or_another_ecosystem_clears_a_package() {
    let mut commits = always("A", "summary", Value::Null);
    assert_eq!(against("2", std::slice::from_ref(&commits)).len(), 1);
    let mut foreign = commits.clone();
    foreign["affected"][0]["package"]["ecosystem"] = "npm".into();
    commits["affected"][0]["ranges"][0]["type"] = "GIT".into();
    let limited = record("B", json!([{"introduced": "0"}, {"limit": "2"}]));
    let withdrawn = always("C", "withdrawn", json!("2024-01-01T00:00:00Z"));
    assert_eq!(against("2", &[commits, foreign, limited, withdrawn]), []);
}

#[test]
fn aliases_are_said_once_and_a_new_name_is_no_news() {
    let first = against("1", &[always("PYSEC-1", "aliases", Value::Null)]).remove(0);
    let records = [
        always("PYSEC-1", "summary", json!("Bad\nthings")),
        always("GHSA-1", "aliases", json!(["CVE-1"])),
        always("OSV-1", "aliases", json!(["CVE-1", "PYSEC-1"])),
    ];
    let seen = read("1", &records.map(|it| it.to_string().into()), &[&first]).observations;
    assert_eq!(messages(&seen), ["my-lib 1 is affected by CVE-1: Bad things"]);
    assert_eq!(seen[0].key, first.key);
}

#[test]
fn severity_comes_from_any_vector_or_label() {
    use Severity::{Critical, High, Low, Medium};
    let rated = |record: Value| against("1", &[record])[0].severity;
    for (vector, severity) in [
        ("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:N", Critical),
        ("CVSS:3.0/AV:N/AC:H/PR:N/UI:N/S:C/C:H/I:H/A:H/E:U", Critical),
        ("CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:H", High),
        ("CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N", Medium),
        ("CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N", Low),
        ("CVSS:4.0/AV:N/AC:L/AT:P/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N", Critical),
        ("CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:N/VI:N/VA:H/SC:N/SI:N/SA:N", High),
        ("AV:N/AC:L/Au:N/C:C/I:C/A:C", Critical),
        ("AV:N/AC:L/Au:N/C:P/I:P/A:P", High),
        ("CVSS:3.1/AV:X", Medium),
    ] {
        assert_eq!(
            rated(always("A", "severity", json!([{"score": vector}]))),
            severity,
            "{vector}"
        );
    }
    assert_eq!(rated(always("A", "database_specific", json!({"severity": "CRITICAL"}))), Critical);
    assert_eq!(
        rated(always("A", "database_specific", json!({"informational": "unmaintained"}))),
        Low
    );
    assert_eq!(rated(always("MAL-1", "summary", Value::Null)), Critical);
}

#[test]
fn a_bad_record_is_a_gap_and_hides_no_other() {
    for bytes in as_saved(&format!("{:#}", always("A", "summary", Value::Null))) {
        let seen = read("1", &[b"{".into(), bytes], &[]);
        assert!(seen.gaps.len() == 1 && seen.gaps[0].contains("0.JSON is not an OSV record"));
        assert_eq!(messages(&seen.observations), ["my-lib 1 is affected by A"]);
    }
    assert!(read("1", &[], &[]).gaps[0].contains("holds no .json file"));
}
