use super::*;
use crate::world::World;

/// For each name, a fix of `NAME.py` that has landed. Its check also fails while `NAME.bad` exists.
fn landed(names: &[&str]) -> World {
    let check = |name| {
        format!(
            "[checks.{name}]\nrun = 'test ! -e slow || sleep 60; grep 42 {name}.py && ! ls | grep {name}.bad'\n\
             fix = 'sed -i s/41/42/ {name}.py'\nclass = 'lint'\ntimeout = 60\n"
        )
    };
    let world = World::with(&[(".driveby.toml", &names.iter().map(check).collect::<String>())]);
    for name in names {
        world.commit_files(&[(&format!("{name}.py"), "ANSWER = 41\n")]);
        world.nominate(&format!("{name}.py:1"), &["--check", name]);
    }
    world.run_once();
    world.branches().iter().for_each(|branch| drop(world.git(&["merge", "--no-edit", branch])));
    world.run_once();
    assert_eq!(world.states(), vec!["landed"; names.len()]);
    world
}

#[test]
fn landed_checks_take_turns_and_one_that_fails_again_is_said() {
    let world = landed(&["a", "b"]);
    world.configure("[patrols.guard]\ncap = 1\n");
    world.commit_files(&[("b.bad", "")]);
    assert_eq!(texts(&world.ok(&["watch"])["insights"], "message"), NONE);
    let relapse = ["The check `b` that proved the fix of f2 fails again"];
    assert_eq!(texts(&force(&world, "guard")["insights"], "message"), relapse);
    world.git(&["rm", "-q", "b.bad"]);
    world.commit("Mend it");
    force(&world, "guard");
    assert_eq!(standing(&world, "guard"), relapse);
    force(&world, "guard");
    assert_eq!(standing(&world, "guard"), NONE);
}

#[test]
fn neither_a_check_that_cannot_run_nor_a_revert_is_news() {
    let world = landed(&["a"]);
    let fix = world.git(&["rev-parse", "HEAD"]);
    world.configure("sandbox.timeout = 1\n");
    world.commit_files(&[("slow", "")]);
    world.plain(&["watch"]).exits(1).says("the check of f1 cannot run: it timed out");
    world.configure("");
    world.git(&["revert", "--no-edit", "HEAD", &fix]);
    force(&world, "guard");
    assert_eq!(standing(&world, "guard"), NONE);
    world.run_once();
    assert_eq!(world.states(), ["reverted"]);
}

#[test]
fn a_typo_that_comes_back_beside_its_fix_is_known_until_it_is_gone_again() {
    let typo = crate::world::TYPO;
    let world = World::with(&[("a.md", typo)]);
    world.sweep();
    world.git(&["merge", "--no-edit", &world.only_branch()]);
    world.run_once();
    let fixed = world.read("a.md");
    world.commit_files(&[("a.md", &format!("{fixed}\n{typo}"))]);
    force(&world, "guard");
    assert_eq!(world.states()[0], "landed");
    assert_eq!(standing(&world, "guard"), ["The typo check that proved the fix of f1 fails again"]);
    world.commit_files(&[("a.md", &fixed)]);
    force(&world, "guard");
    assert_eq!(standing(&world, "guard"), NONE);
}

#[test]
fn a_second_relapse_is_said_too_and_quotes_the_line_as_it_is() {
    let world = landed(&["a"]);
    world.commit_files(&[("a.bad", "")]);
    assert_eq!(force(&world, "guard")["insights"][0]["evidence"][0]["text"], "ANSWER = 42");
    world.git(&["rm", "-q", "a.bad"]);
    world.commit("Mend it");
    force(&world, "guard");
    world.commit_files(&[("a.bad", "")]);
    assert_eq!(texts(&force(&world.later("+2d"), "guard")["insights"], "signal"), ["guard"]);
}
