//! One defect is one piece of work, however often and by whomever it is named.

use crate::world::{MENDED, Reply, TYPO, World, id, text};

#[test]
fn other_words_a_moved_line_and_a_renamed_file_add_only_a_nominator() {
    let body = format!("# Guide\n\nSome words to start with.\n\n{TYPO}\nAnd some to end with.\n");
    let world = World::with(&[("a.md", &body)]);
    let first = world.by("ann").nominate("a.md:5", &[]);
    let reworded = world.by("ben").ok(&["nominate", "a.md:5", "i before e", "--check", "typo"]);
    world.commit_files(&[("a.md", &format!("New.\n\n{body}"))]);
    let moved = world.by("cyd").nominate("a.md:7", &[]);
    world.git(&["mv", "a.md", "b.md"]);
    world.commit("Rename");
    let renamed = world.by("ben").nominate("b.md:7", &[]);
    for duplicate in [&reworded, &moved, &renamed] {
        assert_eq!(world.expect(duplicate, "duplicate")["duplicate_of"], first["id"]);
    }

    assert_eq!(world.sweep()["found"][0]["known_as"], first["id"]);
    let shown = world.expect(&first, "proposed");
    let nominators = shown["nominators"].as_array().unwrap().iter();
    let names: Vec<_> = nominators.map(|actor| text(actor).split('@').next().unwrap()).collect();
    assert_eq!(names, ["ann", "ben", "cyd"]);
    assert!(world.file_on(&world.only_branch(), "b.md").contains(MENDED));
}

#[test]
fn the_same_word_elsewhere_is_another_defect() {
    let world = World::with(&[("a.md", &format!("{TYPO}\n{TYPO}")), ("b.md", TYPO)]);
    for location in ["a.md:1", "a.md:3", "b.md:1"] {
        assert_eq!(world.nominate(location, &[])["state"], "queued", "{location}");
    }
    world.run_once();
    assert_eq!(world.file_on(&world.only_branch(), "a.md"), format!("{MENDED}\n{MENDED}"));
}

#[test]
fn nominations_at_the_same_moment_make_one_finding() {
    let world = World::with(&[("a.md", TYPO)]);
    let start = |n| {
        let mut nominate = world.by(&format!("agent{n}")).driveby(&["nominate", "a.md:1", "typo"]);
        nominate.spawn().unwrap()
    };
    for child in (0..8).map(start).collect::<Vec<_>>() {
        Reply::from(child.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(world.states(), [vec!["queued"], vec!["duplicate"; 7]].concat());
    assert_eq!(world.list()[0]["nominators"].as_array().unwrap().len(), 8);
}

#[test]
fn an_opinion_does_not_swallow_a_nomination_that_brings_a_check() {
    let world = World::with(&[("a.md", MENDED)]);
    assert_eq!(world.nominate("a.md:1", &[])["state"], "opinion");
    assert_eq!(world.by("ben").nominate("a.md:1", &[])["state"], "duplicate");
    assert_eq!(world.nominate("a.md:1", &["--run", "false"])["state"], "queued");
}

#[test]
fn a_duplicate_with_a_better_test_takes_over_when_the_first_bounces() {
    let world = World::with(&[("a.md", MENDED)]);
    let run = ["--run", "sh tests/a.sh"];
    world.write("tests/a.sh", "true\n");
    let first = world.nominate("a.md:1", &[&run[..], &["--test", "tests/a.sh"]].concat());
    world.write("tests/a.sh", "grep -q answer a.md\n");
    let second = world.nominate("a.md:1", &[&run[..], &["--test", "tests/a.sh"]].concat());
    assert_eq!(second["duplicate_of"], first["id"]);
    world.run_once();
    world.expect(&first, "bounced");
    assert!(text(&world.expect(&second, "held")["reason"]).contains("reproduced"));
}

#[test]
fn dismissing_a_duplicate_dismisses_the_defect() {
    let world = World::with(&[("a.md", TYPO)]);
    let first = world.nominate("a.md:1", &[]);
    world.ok(&["dismiss", &id(&world.nominate("a.md:1", &[]))]);
    world.sweep();
    world.expect(&first, "declined");
    assert!(world.branches().is_empty());
}
