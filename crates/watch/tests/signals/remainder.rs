//! An insight cites what stands now, not what stood when it was raised.

use driveby_core::insight::Observation;
use serde_json::json;

use crate::project::{DELETED, Files, Project, notified_lines};

const LOADS: &str = "def load(path):\n    with open(path) as f:\n        return yaml.load(f)\n";
const READS: &str = "def read(stream):\n    rules = yaml.load(stream)\n    return rules\n";

/// Commits `change`, and checks that `seen` then cites just these lines, as the same insight.
#[track_caller]
fn follows(project: &Project, seen: &mut Observation, change: Files<'_>, lines: &[&str]) {
    project.commit("Go on", change);
    let now = project.remainder(seen).unwrap();
    assert_eq!(notified_lines(std::slice::from_ref(&now)), lines);
    assert_eq!(now.key, seen.key);
    *seen = now;
}

fn told(seen: &Observation) -> String {
    format!("{} {}", seen.message, seen.next_step.as_deref().unwrap())
}

fn family(others: Files<'_>) -> (Project, Observation) {
    let project = Project::with(&[&[("app/config.py", LOADS)], others].concat());
    project
        .commit("Fix unsafe parsing", &[("app/config.py", &LOADS.replace(".load", ".safe_load"))]);
    let seen = project.commits().bug_family().unwrap().remove(0);
    (project, seen)
}

#[test]
fn a_broken_assumption_drops_the_uses_that_were_mended_and_follows_the_others() {
    let (script, step) = ("echo build\n", "- run: ./scripts/build.sh\n");
    let project = Project::with(&[
        ("scripts/build.sh", script),
        (".github/workflows/ci.yml", step),
        ("README.md", "Run `scripts/build.sh`.\n"),
    ]);
    project.commit("Rename", &[("scripts/build.sh", DELETED), ("scripts/make.sh", script)]);
    let mut seen = project.commits().broken_assumption(&[]).unwrap().remove(0);
    assert!(told(&seen).contains("README.md"), "{seen:?}");

    follows(&project, &mut seen, &[("README.md", "\n")], &[".github/workflows/ci.yml:1"]);
    assert!(!told(&seen).contains("README.md"), "{seen:?}");
    let edited = "steps:\n- run: ./scripts/build.sh --release\n";
    let change = [(".github/workflows/ci.yml", edited)];
    follows(&project, &mut seen, &change, &[".github/workflows/ci.yml:2"]);
    let change = [(".github/workflows/ci.yml", DELETED), (".github/workflows/all.yml", edited)];
    follows(&project, &mut seen, &change, &[".github/workflows/all.yml:2"]);
    assert!(!told(&seen).contains("ci.yml"), "{seen:?}");
    let anew = (".github/workflows/new.yml", "- run: ./scripts/build.sh --debug\n");
    let change = [(".github/workflows/all.yml", DELETED), anew];
    follows(&project, &mut seen, &change, &[".github/workflows/new.yml:1"]);
}

#[test]
fn a_family_drops_the_lines_that_were_fixed_and_follows_the_others() {
    let (project, mut seen) = family(&[("app/rules.py", READS), ("app/users.py", READS)]);
    assert!(told(&seen).contains("app/users.py:2"), "{seen:?}");

    let fixed = READS.replace(".load", ".safe_load");
    follows(&project, &mut seen, &[("app/users.py", &fixed)], &["app/rules.py:2"]);
    assert!(!told(&seen).contains("users.py"), "{seen:?}");
    let renamed = format!("import yaml\n{}", READS.replace("stream", "source"));
    follows(&project, &mut seen, &[("app/rules.py", &renamed)], &["app/rules.py:3"]);
    let change = [("app/rules.py", DELETED), ("app/policy.py", &*renamed)];
    follows(&project, &mut seen, &change, &["app/policy.py:3"]);
    assert!(told(&seen).contains("app/policy.py:3") && !told(&seen).contains("rules.py"));
}

#[test]
fn a_family_ends_with_a_line_that_was_fixed_in_another_way() {
    let (project, seen) = family(&[("app/rules.py", READS)]);
    let fixed = READS.replace("load(stream)", "load(stream, Loader=SafeLoader)");
    project.commit("Follow", &[("app/rules.py", &fixed)]);
    assert_eq!(project.remainder(&seen), None);
}

#[test]
fn a_family_ends_if_its_fix_is_taken_back_but_not_if_that_is_rewritten_or_removed() {
    let rewritten = LOADS.replace("yaml.load", "parse_safely");
    for (fixed_file, holds) in [(LOADS, false), (&*rewritten, true), (DELETED, true)] {
        let (project, seen) = family(&[("app/rules.py", READS)]);
        project.commit("Go on", &[("app/config.py", fixed_file)]);
        assert_eq!(project.goes_on_holding(&seen), holds, "{fixed_file}");
    }
}

#[test]
fn a_change_of_posture_drops_the_packages_that_went_back() {
    let lockfile = |[left, right]: [&str; 2]| {
        let entry = |sum| json!({ "version": "1.0.0", "integrity": format!("sha1-{sum}=") });
        let packages =
            json!({ "node_modules/left": entry(left), "node_modules/right": entry(right) });
        format!("{:#}", json!({ "lockfileVersion": 3, "packages": packages }))
    };
    let project = Project::with(&[("package-lock.json", &lockfile(["Old", "Old"]))]);
    project.commit("Update", &[("package-lock.json", &lockfile(["New", "New"]))]);
    let mut seen = project.commits().dependency_posture().unwrap().remove(0);
    assert!(told(&seen).contains("left"), "{seen:?}");

    let change = [("package-lock.json", &*lockfile(["Old", "New"]))];
    follows(&project, &mut seen, &change, &["package-lock.json:8"]);
    assert!(told(&seen).contains("right") && !told(&seen).contains("left"), "{seen:?}");
}
