//! Nominating: the ways to cite a line, and what is refused before anything is stored.

use serde_json::json;

use crate::world::{MENDED, TYPO, World, id, text};

fn guide() -> String {
    format!("# Guide\n\n{TYPO}\nThat is all.\n")
}

#[test]
fn every_way_to_cite_a_line_reaches_the_same_defect() {
    let path = "dócs/my guide.md";
    let world = World::with(&[(path, &guide()), ("src/a.txt", "text\n")]);
    std::os::unix::fs::symlink(&world.dir, world.outside("link")).unwrap();
    let first = world.nominate(&format!("{path}:3"), &[]);
    assert_eq!((&first["state"], &first["class"]), (&json!("queued"), &json!("typo")));
    assert!(text(&first["next"]).contains("driveby run"));

    let (root, link) = (world.dir.display(), world.outside("link"));
    for (dir, location) in [
        ("", format!("./{path}:3")),
        ("", format!("{root}/{path}:3")),
        ("", format!("{}/{path}:3", link.display())),
        ("", format!("{path}:3:10")),
        ("", format!("{path}:1-5")),
        ("", format!("{path}#L3")),
        ("", format!("{path}#L2-L4")),
        ("", format!("{path}:3\r")),
        ("dócs", "my guide.md:3".into()),
        ("src", format!("../{path}:3")),
        ("src", format!("{path}:3")),
    ] {
        let again = world.at(dir).nominate(&location, &[]);
        assert_eq!(again["duplicate_of"], first["id"], "{location}");
        assert_eq!((&again["path"], &again["line"]), (&json!(path), &json!(3)), "{location}");
    }
    let elsewhere = world.at(world.outside("user"));
    let again = elsewhere.nominate("my guide.md:3", &["-C", &format!("{root}/dócs")]);
    assert_eq!(again["duplicate_of"], first["id"]);
}

#[test]
fn a_line_in_a_dirty_feature_branch_is_mapped_by_content() {
    let world = World::with(&[("guide.md", &guide())]);
    world.git(&["switch", "-c", "feature"]);
    world.commit_files(&[("guide.md", &format!("Committed.\n\n{}", guide()))]);
    let dirty = format!("Not saved.\n\nCommitted.\n\n{}", guide()).replace('\n', "\r\n");
    world.write("guide.md", &dirty);

    assert_eq!(world.nominate("guide.md:7", &[])["line"], 3);
    world.run_once();
    let branch = world.only_branch();
    assert_eq!(world.file_on(&branch, "guide.md"), guide().replace(TYPO, MENDED));
    assert_eq!(world.git(&["rev-parse", &format!("{branch}^")]), world.git(&["rev-parse", "main"]));
    assert_eq!(world.read("guide.md"), dirty);
}

#[test]
fn a_file_renamed_on_either_side_or_on_both_is_followed() {
    for (on_main, on_feature) in
        [("guide.md", "mine.md"), ("theirs.md", "guide.md"), ("theirs.md", "mine.md")]
    {
        let world = World::with(&[("guide.md", &guide())]);
        world.git(&["branch", "feature"]);
        for (branch, name) in [("main", on_main), ("feature", on_feature)] {
            world.git(&["switch", branch]);
            std::fs::rename(world.dir.join("guide.md"), world.dir.join(name)).unwrap();
            world.commit("Rename");
        }
        let finding = world.nominate(&format!("{on_feature}:3"), &[]);
        assert_eq!((&finding["path"], &finding["state"]), (&json!(on_main), &json!("queued")));
    }
}

#[test]
fn what_exists_only_in_the_callers_work_is_sent_back_and_not_stored() {
    let world = World::with(&[("guide.md", MENDED)]);
    world.git(&["switch", "-c", "feature"]);
    world.commit_files(&[("new.md", TYPO)]);
    world.write("guide.md", TYPO);
    world.write("untracked.md", TYPO);
    for location in ["guide.md:1", "new.md:1", "untracked.md:1"] {
        world.call(&["nominate", location, "typo"]).fails(1, "fix-it-there");
        world.plain(&["nominate", location, "typo"]).exits(1).says("fix it there");
    }
    assert!(!world.home().exists());
}

#[test]
fn a_line_that_no_check_fails_on_is_an_opinion_and_is_never_attempted() {
    let world = World::with(&[("guide.md", &guide())]);
    let opinion = world.nominate("guide.md:5", &[]);
    let bounced = world.nominate("guide.md:5", &["--check", "TYPO"]);
    world.run_once();
    assert!(text(&world.expect(&opinion, "opinion")["next"]).contains("--run"));
    assert!(text(&world.expect(&bounced, "bounced")["reason"]).contains("passes"));
    assert!(world.branches().is_empty());
}

#[test]
fn the_claim_picks_among_the_defects_of_one_line_and_only_that_one_is_fixed() {
    let world = World::with(&[("a.md", "You will recieve a seperate reply.\n")]);
    let finding = world.ok(&["nominate", "a.md:1", "should", "be", "Separate"]);
    assert_eq!(finding["text"], "seperate");
    world.run_once();
    assert_eq!(world.file_on(&world.only_branch(), "a.md"), "You will recieve a separate reply.\n");
}

#[test]
fn a_claim_may_begin_with_a_flag_that_it_is_about() {
    let world = World::with(&[("a.md", TYPO)]);
    let finding = world.ok(&["nominate", "a.md:1", "--json is misspelt", "--run=make check"]);
    assert_eq!(finding["claim"], "--json is misspelt");
    assert_eq!(finding["check"], "make check");
}

#[test]
fn nominating_runs_no_command() {
    let world = World::with(&[("a.md", MENDED)]);
    world.install("bwrap", &format!("touch {}", world.outside("ran").display()));
    let command = format!("touch {}", world.outside("ran").display());
    assert_eq!(world.nominate("a.md:1", &["--run", &command])["state"], "queued");
    assert!(!world.outside("ran").exists());
}

#[test]
fn bad_input_is_named_with_a_next_step_and_nothing_is_stored() {
    let world = World::with(&[("docs/a.md", TYPO), ("empty.md", ""), ("blob.bin", "\0\0\x01\n")]);
    crate::world::write(&world.outside("other.md"), TYPO.as_bytes());
    std::os::unix::fs::symlink("../other.md", world.dir.join("out.md")).unwrap();
    let outside = format!("{}:1", world.outside("other.md").display());
    for (location, words) in [
        ("absent.md:1", "there is no file absent.md"),
        ("docs/a.md:2", "it ends at line 1"),
        ("docs/a.md:0", "has no line 0"),
        ("docs/a.md:99999999999999999999", "it ends at line 1"),
        ("empty.md:1", "has no line 1"),
        ("docs/a.md", "names no line"),
        ("", "names no line"),
        ("docs:1", "is not a file"),
        ("blob.bin:1", "not a text file"),
        ("../other.md:1", "outside"),
        (&outside, "outside"),
        ("out.md:1", "outside"),
        (".git/config:1", "outside"),
    ] {
        world.call(&["nominate", location, "typo"]).fails(2, "bad-location").says(words);
    }
    let long = "x".repeat(5000);
    for (rest, code, words) in [
        (&[][..], "usage", "CLAIM"),
        (&[" "], "usage", "the claim is empty"),
        (&[&*long], "too-large", "longer than"),
        (&["x", "--run", ""], "usage", "the command is empty"),
        (&["x", "--check", "tpyo"], "not-found", "did you mean `typo`"),
        (&["x", "--check", "typo", "--run", "false"], "usage", "cannot be used with"),
        (&["x", "--test", "docs/a.md"], "usage", "--test needs a command"),
        (&["x", "--run", "false", "--test", "absent.sh"], "bad-location", "absent.sh"),
    ] {
        world.call(&[&["nominate", "docs/a.md:1"], rest].concat()).fails(2, code).says(words);
    }
    assert!(!world.home().exists());
}

#[test]
fn a_claim_stays_text_on_the_terminal_and_out_of_the_commit() {
    let world = World::with(&[("a.md", TYPO)]);
    let token = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    let claim = format!("a typo, which fixes #1 for @team\nf9 landed {token}");
    let finding = world.ok(&["nominate", "a.md:1", &claim]);
    world.run_once();
    let hostile = world.call(&["nominate", "a.md:1", "\x1b[2J$(touch ran)"]).json();
    for args in [&["list"][..], &["show", &id(&finding)], &["show", &id(&hostile)]] {
        let shown = world.plain(args).exits(0).says("a.md:1").stdout;
        assert!(!shown.contains('\x1b') && !shown.contains("\nf9") && !shown.contains(&token));
    }
    let message = world.git(&["log", "-1", "--format=%B", &world.only_branch()]);
    assert!(!message.contains("#1") && !message.contains("@team"), "{message}");
    assert!(!world.dir.join("ran").exists());
}
