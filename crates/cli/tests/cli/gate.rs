//! `driveby gate`, as a team runs it in CI.

use std::io::Write as _;
use std::process::Stdio;

use serde_json::Value;

use crate::world::{MENDED, Repo, TYPO, World, text, texts};

/// `main` has `base`. The branch `pr`, which is checked out, adds one commit with `head`.
fn pull_request(base: &[(&str, &str)], head: &[(&str, &str)]) -> World {
    let world = World::with(base);
    world.git(&["switch", "-c", "pr"]);
    world.commit_files(head);
    world
}

fn move_main_on(world: &World, files: &[(&str, &str)]) {
    world.git(&["switch", "main"]);
    world.commit_files(files);
}

/// `expected` is the verdict, followed by rules that must have objected.
#[track_caller]
fn judged(repo: &Repo, args: &[&str], expected: &str) -> Value {
    let mut words = expected.split(' ');
    let verdict = words.next().unwrap();
    let answer = repo.call(&[&["gate"], args].concat()).exits((verdict != "inert").into()).json();
    assert_eq!(answer["verdict"], verdict, "{answer:#}");
    let rules = texts(&answer["reasons"], "rule");
    assert!(words.all(|rule| rules.contains(&rule)), "{answer:#}");
    answer
}

const PR: &[&str] = &["main", "pr"];

#[test]
fn a_typo_fix_is_inert_and_judging_it_creates_nothing() {
    let world = pull_request(&[("README.md", TYPO)], &[("README.md", MENDED)]);
    let objects = world.git(&["count-objects"]);
    let answer = judged(&world, PR, "inert");
    assert_eq!(answer["class"], "typo");
    assert_eq!(answer["reasons"], serde_json::json!([]));
    assert!(!world.home().exists());
    assert_eq!(world.git(&["count-objects"]), objects);
    world.plain(&["gate", "main", "HEAD"]).exits(0).says("inert (typo)");
    judged(&world, &["main", "main"], "review unproved");
}

#[test]
fn a_reason_names_file_line_and_rule() {
    let world = pull_request(&[("src/auth.py", "a = 1\nb = 2\n")], &[("src/auth.py", "a = 1\n\n")]);
    let reason = &judged(&world, PR, "sensitive auth")["reasons"][0];
    assert_eq!((text(&reason["path"]), reason["line"].as_u64()), ("src/auth.py", Some(2)));
}

#[test]
fn bad_input_exits_with_2() {
    let world = pull_request(&[("README.md", TYPO)], &[("README.md", MENDED)]);
    for revision in ["nowhere", "", "main:README.md", "@{upstream}", "main..pr"] {
        world.call(&["gate", "main", revision]).fails(2, "not-found");
    }
    world.call(&["gate", "main"]).fails(2, "usage");
    world.call(&["gate", "main", "pr", "--scope", "../elsewhere"]).fails(2, "usage");
    world.at(world.outside("tmp")).call(&["gate", "main", "pr"]).fails(2, "not-a-repository");
}

#[test]
fn a_scope_is_a_file_or_directory_as_seen_from_the_caller() {
    let world = pull_request(&[("docs/a.md", TYPO)], &[("docs/a.md", MENDED)]);
    for scope in ["docs/a.md", "./docs/", "."] {
        judged(&world, &["main", "pr", "--scope", "src", "--scope", scope], "inert");
    }
    judged(&world.at("docs"), &["main", "pr", "--scope", "a.md"], "inert");
    judged(&world, &["main", "pr", "--scope", "doc"], "refuse out-of-scope");
}

#[test]
fn policy_comes_from_the_base_and_never_from_the_head() {
    let protecting = (".driveby.toml", "protected = ['README.md']\n");
    let world = pull_request(
        &[("README.md", TYPO), protecting],
        &[("README.md", MENDED), (".driveby.toml", "not even TOML\n")],
    );
    judged(&world, PR, "sensitive protected own-config");
    world.call(&["gate", "pr", "main"]).fails(2, "bad-config");

    let world = pull_request(&[("README.md", TYPO)], &[("README.md", MENDED)]);
    move_main_on(&world, &[protecting]);
    judged(&world, PR, "sensitive protected");
}

#[test]
fn attributes_drivers_and_replace_refs_hide_nothing() {
    let attributes = (".gitattributes", "*.py -diff\n*.sh diff=blind linguist-generated\n");
    let world = pull_request(
        &[attributes, ("README.md", TYPO), ("a.py", "a = 1\n"), ("a.sh", "a=1\n")],
        &[("README.md", MENDED)],
    );
    let honest = world.git(&["rev-parse", "pr"]);
    world.commit_files(&[("a.py", "a = 2\n"), ("a.sh", "a=2\n")]);
    world.git(&["config", "diff.blind.textconv", "true"]);
    world.git(&["config", "diff.external", "true"]);
    world.git(&["replace", "pr", &honest]);
    assert_eq!(texts(&judged(&world, PR, "review")["reasons"], "path"), ["a.py", "a.sh"]);
}

#[test]
fn a_submodule_that_git_is_told_to_ignore_is_still_refused() {
    let modules = "[submodule \"lib\"]\npath = lib\nurl = ./lib\nignore = all\n";
    let world = pull_request(&[(".gitmodules", modules), ("a.md", TYPO)], &[("a.md", MENDED)]);
    world.git(&["config", "diff.ignoreSubmodules", "all"]);
    let link = format!("160000,{},lib", world.git(&["rev-parse", "main"]));
    world.git(&["update-index", "--add", "--cacheinfo", &link]);
    world.git(&["commit", "--allow-empty", "-m", "Tidy"]);
    judged(&world, PR, "refuse submodule");
}

#[test]
fn a_path_that_is_not_utf_8_or_enters_git_is_refused() {
    let world = pull_request(&[("README.md", TYPO)], &[("README.md", MENDED)]);
    let (blob, tree) = (world.git(&["rev-parse", "pr:README.md"]), world.git(&["write-tree"]));
    for (entry, name) in [
        (format!("100644 blob {blob}\t"), &b"caf\xe9.md"[..]),
        (format!("040000 tree {tree}\t"), b".git"),
        (format!("040000 tree {tree}\t"), b".."),
    ] {
        let mut git = world.command("git").arg("mktree").stdin(Stdio::piped()).spawn().unwrap();
        let listing =
            [&world.git_bytes(&["ls-tree", "pr"]), entry.as_bytes(), name, b"\n"].concat();
        git.stdin.take().unwrap().write_all(&listing).unwrap();
        let tree = String::from_utf8(git.wait_with_output().unwrap().stdout).unwrap();
        let head = world.git(&["commit-tree", "-p", "main", "-m", "Tidy", tree.trim()]);
        judged(&world, &["main", &head], "refuse unsafe-path");
    }
}

#[test]
fn too_many_files_are_refused_without_their_contents() {
    let world = pull_request(&[("README.md", TYPO)], &[("big.txt", &"a".repeat(3 << 20))]);
    judged(&world, PR, "refuse too-large");
    (0..60).for_each(|n| world.write(&format!("{n}.md"), MENDED));
    world.commit("Add many");
    let blob = world.git(&["rev-parse", "pr:0.md"]);
    std::fs::remove_file(world.dir.join(".git/objects").join(&blob[..2]).join(&blob[2..])).unwrap();
    judged(&world, PR, "refuse too-large");
}

#[test]
fn what_the_base_has_gained_since_is_not_the_pull_requests_doing() {
    let page = |first: &str, line: &str| format!("{first}\n\nOne.\n\nTwo.\n\n{line}");
    let world = pull_request(&[("a.md", &page("A.", TYPO))], &[("a.md", &page("A.", MENDED))]);
    let fork = world.git(&["rev-parse", "main"]);
    move_main_on(&world, &[("a.md", &page("B.", TYPO)), (".github/workflows/a.yml", "on: push\n")]);
    assert_eq!(judged(&world, PR, "inert")["merge_base"], fork);
    world.assert_tidy();

    // The same fix, once the base has put its line in a code block, imported it, or rewritten it.
    move_main_on(&world, &[("a.md", &page("```", TYPO))]);
    judged(&world, PR, "review not-prose");
    move_main_on(&world, &[("a.md", &page("A.", TYPO)), ("CLAUDE.md", "@a.md\n")]);
    judged(&world, PR, "sensitive agent-instructions");
    move_main_on(&world, &[("a.md", &page("A.", "Nothing.\n")), ("CLAUDE.md", "")]);
    world.plain(&["gate", "main", "pr"]).exits(1).says("does not merge cleanly");
}

#[test]
fn going_back_to_an_ancestor_is_judged_as_the_change_that_it_is() {
    let world = pull_request(&[("auth.py", "a = 1\n")], &[("auth.py", "a = 2\n")]);
    judged(&world, &["pr", "main"], "sensitive auth");
}

#[test]
fn bare_and_shallow_clones_give_the_same_answer() {
    let world = pull_request(&[("README.md", TYPO)], &[("README.md", MENDED)]);
    judged(&world.clone_to("bare", &["--bare"]), &["main", "pr", "--scope", "README.md"], "inert");
    let shallow = world.clone_to("shallow", &["--depth=1", "--no-single-branch"]);
    assert_eq!(judged(&shallow, &["origin/main", "HEAD"], "inert")["merge_base"], Value::Null);
    shallow.call(&["gate", "HEAD^", "HEAD"]).fails(2, "not-found").says("shallow");
}

#[test]
fn a_shallow_clone_that_shows_too_early_a_fork_hides_nothing() {
    let world = World::with(&[("README.md", TYPO), ("a.py", "limit = 0\n")]);
    world.git(&["branch", "early"]);
    world.commit_files(&[("a.py", "limit = 5\n")]);
    world.git(&["switch", "-c", "pr"]);
    world.commit_files(&[("README.md", MENDED), ("a.py", "limit = 0\n")]);
    (0..4).for_each(|_| world.commit("Pad"));
    let merge = world.git(&["commit-tree", "-p", "pr", "-p", "early", "-m", "Merge", "pr^{tree}"]);
    world.git(&["update-ref", "refs/heads/pr", &merge]);

    let shallow = world.clone_to("shallow", &["--depth=3", "--bare", "--no-single-branch"]);
    assert_eq!(shallow.git(&["merge-base", "main", "pr"]), world.git(&["rev-parse", "early"]));
    assert_eq!(texts(&judged(&shallow, PR, "review")["reasons"], "path"), ["a.py"]);
}

#[test]
fn head_in_a_linked_worktree_is_that_worktrees_own() {
    let world = World::with(&[("README.md", TYPO)]);
    world.git(&["worktree", "add", "-b", "fix", "../linked"]);
    let linked = world.at("../linked");
    linked.commit_files(&[("README.md", MENDED)]);
    assert_eq!(linked.ok(&["gate", "main", "HEAD"])["head"], linked.git(&["rev-parse", "HEAD"]));
}
