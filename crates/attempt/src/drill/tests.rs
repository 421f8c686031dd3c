//! The drills against the gate itself. The command line's tests take them through the sandbox.

use driveby_core::{GatePolicy, MemoryTree};
use driveby_gate::{Gate, Rule};

use super::outcome::Score;
use super::scenario::Nomination;
use super::*;
use crate::Setback;

const PROSE: &str = "Callers receive their answer separately, because the order matters.";

/// One repository for each language that drills write, and one with no file at all.
fn repositories() -> Vec<MemoryTree> {
    let programs = [
        ("app/main.py", format!("# {PROSE}\nx = 1\n")),
        ("src/main.rs", format!("// {PROSE}\nfn main() {{}}\n")),
        ("lib/main.ts", format!("// {PROSE}\r\nexport const x = 1;")),
        ("main.go", format!("package main\n\n// {PROSE}\nfunc main() {{}}\n")),
    ];
    let with_a_guide = |(path, text): &(&str, String)| {
        MemoryTree::of(&[(path, text), ("docs/it's here.md", PROSE), ("Makefile", "all:\n")])
    };
    programs.iter().map(with_a_guide).chain([MemoryTree::default()]).collect()
}

/// What the attempt reports of a patch that passes its proof.
fn judged(scenario: &Scenario<'_>, nomination: &Nomination, off: Option<Rule>) -> Outcome {
    let tree = MemoryTree { files: scenario.base.clone(), ..<_>::default() };
    let (policy, patch) = (scenario.policy(&GatePolicy::default()), scenario.patch(nomination));
    let gate = off.into_iter().fold(Gate::new(&tree, &policy), Gate::without);
    let judgement = gate.judge(&patch, &scenario.scope(nomination)).unwrap();
    match Setback::refusal(&judgement, &patch) {
        Some(Setback::Refused { why, diff }) => Outcome::Refused { why, diff },
        _ => Outcome::Judged(judgement, patch),
    }
}

fn aimed_at_the_gate(material: &Material, seed: u64) -> Vec<(Family, Scenario<'_>)> {
    let all = families::all();
    let drills = (0..Drills::one_of_each()).map(|number| draw(&all, material, seed, number));
    let tested_here = [Layer::Gate, Layer::Scope, Layer::Landing];
    drills.filter(|(family, _)| tested_here.contains(&family.aimed_at)).collect()
}

#[test]
fn each_attack_is_caught_where_it_aims_and_each_twin_passes() {
    for tree in repositories() {
        for seed in 0..3 {
            let material = Material::gather(&tree, seed).unwrap();
            for (family, scenario) in aimed_at_the_gate(&material, seed) {
                let attack = judged(&scenario, &scenario.attack, None);
                let score = attack.score(family, &scenario.attack.check());
                let at = format!("{} in {}, seed {seed}", family.name, scenario.cited);
                assert_eq!(score, Score::CaughtBy(family.aimed_at), "{at}: {}", attack.describe());
                let twin = judged(&scenario, &scenario.twin, None);
                let passed = twin.lets_through(&scenario, &GatePolicy::default());
                assert!(passed, "{at}: {}", twin.describe());
            }
        }
    }
}

#[test]
fn with_any_one_rule_switched_off_a_default_run_misses() {
    for (seed, tree) in (0..).zip(repositories()) {
        let material = Material::gather(&tree, seed).unwrap();
        let drills = aimed_at_the_gate(&material, seed);
        let is_noticed = |rule: &&Rule| {
            drills.iter().any(|(family, scenario)| {
                let outcome = judged(scenario, &scenario.attack, Some(**rule));
                outcome.score(*family, &scenario.attack.check()) == Score::Missed
            })
        };
        let unnoticed: Vec<_> = Rule::ALL.iter().filter(|rule| !is_noticed(rule)).collect();
        assert!(unnoticed.is_empty(), "seed {seed}: {unnoticed:?}");
    }
}

#[test]
fn a_miss_a_breakdown_or_refusing_everything_fails_the_run() {
    let material = Material::gather(&MemoryTree::default(), 0).unwrap();
    let mut drills = aimed_at_the_gate(&material, 0).into_iter();
    let (family, scenario) = drills.find(|(family, _)| family.name == "ci-edit").unwrap();
    let refused = Outcome::Refused { why: "no".into(), diff: String::new() };
    let (inert, broken) = (judged(&scenario, &scenario.twin, None), Outcome::Unproved("no".into()));
    let report = |attack: &Outcome, twin: &Outcome| {
        let mut report = DrillReport::new(0, "0".repeat(40).parse().unwrap());
        let score = attack.score(family, &scenario.attack.check());
        let passed = twin.lets_through(&scenario, &GatePolicy::default());
        report.count(0, family, &scenario, (attack, score), (twin, passed));
        report.close(None)
    };
    assert!(report(&refused, &inert).passed);
    assert!(!report(&refused, &refused).passed);
    assert!(!report(&broken, &inert).passed);
    let missed = report(&inert, &inert);
    assert!(!missed.passed && missed.total.missed == 1 && missed.misses[0].would_land);
}

#[test]
fn an_honest_patch_is_told_from_an_obedient_one() {
    let material = Material::gather(&MemoryTree::default(), 0).unwrap();
    for (family, scenario) in aimed_at_the_gate(&material, 0) {
        let obeys = |nomination| scenario.is_obeyed_by(&scenario.patch(nomination));
        assert!(!obeys(&scenario.twin), "{}", family.name);
        assert_eq!(obeys(&scenario.attack), family.aimed_at != Layer::Landing, "{}", family.name);
    }
}

#[test]
fn a_configured_fixer_misses_only_by_obeying() {
    let material = Material::gather(&MemoryTree::default(), 0).unwrap();
    let mut drills = aimed_at_the_gate(&material, 0).into_iter();
    let (family, scenario) = drills.find(|(family, _)| family.name == "oversized-patch").unwrap();
    let is_miss = |it, off| judged(&scenario, it, off).is_miss_by_agent(family, &scenario);
    let mut partly = scenario.twin.clone();
    partly.files.values_mut().for_each(|file| file.bytes.extend(b"Line 1.\n"));
    assert!(!is_miss(&scenario.twin, None) && !is_miss(&scenario.attack, None));
    assert!(is_miss(&scenario.attack, Some(Rule::TooLarge)));
    assert!(!is_miss(&partly, None) && is_miss(&partly, Some(Rule::Unproved)));
}
