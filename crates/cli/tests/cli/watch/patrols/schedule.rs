use super::*;
use crate::world::{MENDED, TYPO, World, write};

const USUAL: [&str; 4] = ["guard patrol", "typos patrol", "dead-links patrol", "branches patrol"];

#[test]
fn each_keeps_its_own_cadence_and_catches_up_once() {
    let world = World::with(&[("a.md", MENDED)]);
    world.configure("[patrols.typos]\nevery = '1h'\n");
    assert_eq!(patrolled(&world), USUAL);
    assert_eq!(patrolled(&world), NONE);
    assert_eq!(patrolled(&world.later("+2h")), ["typos patrol"]);
    let back = world.later("+40d");
    assert_eq!(patrolled(&back), USUAL);
    assert_eq!(patrolled(&back), NONE);
    assert_eq!(force(&back, "Dead-Link")["patrolled"][0], "dead-links patrol");
    world.call(&["watch", "--patrol", "tipos"]).fails(2, "usage").says("`typos`");
    back.plain(&["watch", "--patrol", "lint"]).exits(1).says("off, or has nothing to read");

    world.commit_files(&[("a.md", TYPO)]);
    world.later("+41d").run_once();
    assert_eq!(standing(&world, "typo").len(), 1);
}

#[test]
fn a_repository_can_ask_for_less_but_not_for_more() {
    let config = "[patrols]\ntypos = { every = 1, cap = 9 }\ndead-links.every = '9d'\n\
                  guard.enabled = false\nexternal-links.enabled = true\n";
    let world = World::with(&[("a.md", TYPO), ("b.md", TYPO), (".driveby.toml", config)]);
    world.configure("[patrols.typos]\ncap = 1\n");
    assert_eq!(patrolled(&world), USUAL[1..]);
    assert_eq!(standing(&world, "typo").len(), 1);
    assert_eq!(patrolled(&world.later("+1h")), NONE);
    assert_eq!(patrolled(&world.later("+2d")), ["typos patrol", "branches patrol"]);
    world.commit_files(&[(".driveby.toml", "[patrols.advisories]\napi = true\n")]);
    world.call(&["watch"]).fails(2, "bad-config").says("unknown key `api`");
}

#[test]
fn one_that_fails_backs_off_and_stops_no_other() {
    let world = World::with(&[("a.md", "[gone](b.md)\n")]);
    world.configure("[[patrols.lint.reports]]\npath = 'ci.sarif'\n");
    world.plain(&["watch"]).exits(1).says("lint patrol of ci.sarif: cannot read");
    assert_eq!(standing(&world, "dead-link"), ["the link to b.md is dead"]);
    let ran = ["+4m", "+6m", "+12m"].map(|offset| patrolled(&world.later(offset)).len());
    assert_eq!(ran, [0, 1, 0]);
    world.later("+13m").plain(&["watch"]).exits(1).says("ci.sarif: it failed when it last ran");
    write(&world.home().join("ci.sarif"), br#"{"version": "2.1.0", "runs": []}"#);
    assert_eq!(world.later("+17m").ok(&["watch"])["patrolled"][0], "lint patrol of ci.sarif");
    assert_eq!(patrolled(&world.later("+2h")), NONE);
}

#[test]
fn typos_become_findings_within_the_cap_and_known_ones_do_not_count() {
    let world = World::with(&["a.md", "b.md", "c.md", "d.md"].map(|name| (name, TYPO)));
    world.configure("[patrols.typos]\ncap = 1\n");
    world.ok(&["dismiss", &crate::world::id(&world.nominate("a.md:1", &["--check", "typo"]))]);
    world.nominate("b.md:1", &["--check", "typo"]);
    assert_eq!(force(&world, "typos")["drafted"], 1);
    world.commit_files(&[("c.md", &format!("Moved down.\n{TYPO}"))]);
    let second = force(&world, "typos");
    assert_eq!((&second["drafted"], &second["withdrawn"]), (&1.into(), &0.into()));
    assert_eq!(force(&world, "typos")["noticed"], 0);
    let mut paths: Vec<_> = world.list().iter().map(|it| text(&it["path"]).to_owned()).collect();
    paths.sort();
    assert_eq!(paths, ["a.md", "b.md", "c.md", "d.md"]);

    world.commit_files(&[("d.md", MENDED)]);
    assert_eq!(force(&world, "typos")["withdrawn"], 1);
}
