use serde_json::json;

use super::*;

const LOCKFILE: &str = r#"{"lockfileVersion": 3, "packages": {
    "": {"dependencies": {"left": "1.0.0", "right": "1.0.0"}},
    "node_modules/left": {"version": "1.0.0"},
    "node_modules/right": {"version": "1.0.0"}
}}"#;

const AT_EACH_WATCH: &str = "[patrols.advisories]\ndirectory = 'osv'\nevery = 0\n";

pub(super) fn publish(world: &World, package: &str, severity: &str) {
    let record = json!({
        "id": format!("TEST-{package}"),
        "modified": "2026-01-01T00:00:00Z",
        "summary": "It runs what it is sent",
        "database_specific": {"severity": severity},
        "affected": [{
            "package": {"ecosystem": "npm", "name": package},
            "ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "1.0.1"}]}],
        }],
    });
    write(&world.home().join(format!("osv/{package}.json")), record.to_string().as_bytes());
}

#[test]
fn a_critical_advisory_is_said_whatever_the_budget_the_topics_and_an_earlier_dismissal() {
    let world = World::with(&[("package-lock.json", LOCKFILE)]);
    world.configure(
        "[watch]\ndaily_budget = 1\n[patrols.advisories]\ndirectory = 'osv'\nevery = 0\n",
    );
    publish(&world, "left", "HIGH");
    assert_eq!(said(&world).len(), 1);
    world.ok(&["feedback", "n1", "noise"]);
    let file = std::path::PathBuf::from(text(&world.ok(&["context", "--init"])["file"]));
    write(&file, b"[preferences]\nnever = ['advisory']\n");
    publish(&world, "right", "HIGH");
    assert_eq!(said(&world), NONE);
    publish(&world, "left", "CRITICAL");
    publish(&world, "right", "CRITICAL");
    assert_eq!([said(&world).len(), said(&world).len()], [2, 0]);
    world.ok(&["feedback", "n1", "noise"]);
    assert_eq!(said(&world), NONE);
}

pub(super) fn patrolled_at_each_watch() -> World {
    let world = World::with(&[("package-lock.json", LOCKFILE)]);
    world.configure(AT_EACH_WATCH);
    world
}

fn upgraded() -> String {
    LOCKFILE.replace("1.0.0", "1.0.1")
}

#[test]
fn one_that_becomes_critical_is_said_again_whatever_was_made_of_it() {
    for verdict in [None, Some("useful"), Some("later")] {
        let world = patrolled_at_each_watch();
        publish(&world, "left", "HIGH");
        assert_eq!([said(&world).len(), said(&world.later("+8d")).len()], [1, 0]);
        verdict.into_iter().for_each(|it| drop(world.later("+8d").ok(&["feedback", "n1", it])));
        publish(&world, "left", "CRITICAL");
        let told = ["+9d", "+15d"].map(|offset| said(&world.later(offset)).len());
        assert_eq!(told, [1, 0], "{verdict:?}");
    }
}

#[test]
fn one_whose_patrol_was_off_for_a_while_stays_dismissed() {
    let world = patrolled_at_each_watch();
    publish(&world, "left", "CRITICAL");
    said(&world);
    world.ok(&["feedback", "n1", "noise"]);
    world.configure("");
    assert_eq!(world.ok(&["watch"])["withdrawn"], 1);
    world.configure(AT_EACH_WATCH);
    assert_eq!(said(&world.later("+2d")), NONE);
}

#[test]
fn a_critical_one_that_is_back_after_a_day_is_news() {
    for (severity, offset, expected) in
        [("CRITICAL", "+2d", 1), ("CRITICAL", "+2h", 0), ("HIGH", "+2d", 0)]
    {
        let world = patrolled_at_each_watch();
        publish(&world, "left", severity);
        said(&world);
        world.commit_files(&[("package-lock.json", &upgraded())]);
        said(&world);
        world.commit_files(&[("package-lock.json", LOCKFILE)]);
        let later = world.later(offset);
        assert_eq!([said(&later).len(), said(&later).len()], [expected, 0], "{severity} {offset}");
        assert_eq!(listed(&later, &[]).len(), 1);
        assert_eq!(listed(&later, &["--history"]).len(), 1 + expected);
    }
}

#[test]
fn one_that_gained_a_name_while_it_was_withdrawn_stays_dismissed() {
    let world = patrolled_at_each_watch();
    publish(&world, "left", "HIGH");
    said(&world);
    world.ok(&["feedback", "n1", "noise"]);
    world.commit_files(&[("package-lock.json", &upgraded())]);
    said(&world);
    let file = world.home().join("osv/left.json");
    let record = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    write(&file, with(record, "aliases", json!(["CVE-2026-1"])).to_string().as_bytes());
    world.commit_files(&[("package-lock.json", LOCKFILE)]);
    assert_eq!(said(&world), NONE);
    assert_eq!(listed(&world, &["--history"]).len(), 1);
}
