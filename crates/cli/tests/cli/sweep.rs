//! Sweeping a repository with no key and no config.

use serde_json::json;

use crate::world::{MENDED, TYPO, World, text, texts, write_script};

#[test]
fn a_typo_becomes_one_branch_and_a_second_sweep_adds_nothing() {
    let world = World::with(&[("README.md", TYPO)]);
    world.plain(&["sweep"]).exits(0).says("git merge driveby/");
    assert_eq!(world.file_on(&world.only_branch(), "README.md"), MENDED);
    assert_eq!(world.sweep()["proposals"], json!([]));
    assert_eq!(world.states(), ["proposed"]);

    let shown = world.show(&world.list()[0]);
    assert_eq!(shown["proof"]["gate"]["verdict"], "inert");
    let kinds = ["noticed", "admitted", "started", "reproduced", "proved", "proposed"];
    assert_eq!(texts(&shown["events"], "kind"), kinds);
}

#[test]
fn an_empty_sweep_says_what_it_examined() {
    let world = World::with(&[("a.md", MENDED), ("b.md", MENDED)]);
    world.plain(&["sweep"]).exits(0).says("2 files for typos").says("main").says("nothing found");
}

#[test]
fn a_dry_run_lists_the_fix_and_changes_nothing() {
    let world = World::with(&[("a.md", TYPO)]);
    world.plain(&["sweep", "--dry-run"]).exits(0).says("recieve -> receive");
    assert!(world.branches().is_empty() && !world.home().exists());
}

#[test]
fn only_prose_and_comments_that_the_repository_owns_are_touched() {
    let code = "// You will recieve a reply.\nconst A: &str = \"a seperate reply\";\n";
    let world = World::with(&[
        ("src/a.rs", code),
        ("block.md", "```\nyou will recieve\n```\n"),
        ("vendor/lib/README.md", TYPO),
        ("tests/fixtures/a.md", TYPO),
        ("allowed.md", "It is definately so.\n"),
        ("_typos.toml", "[default.extend-words]\ndefinately = \"definately\"\n"),
    ]);
    world.sweep();
    let branch = world.only_branch();
    assert_eq!(world.git(&["diff", "--name-only", "main", &branch]), "src/a.rs");
    assert_eq!(world.file_on(&branch, "src/a.rs"), code.replace("recieve", "receive"));
}

#[test]
fn a_word_misspelt_twice_on_a_line_is_mended_twice() {
    let world = World::with(&[("a.md", "You recieve what we recieve.\n")]);
    world.sweep();
    assert_eq!(world.file_on(&world.only_branch(), "a.md"), "You receive what we receive.\n");
    assert!(world.states().iter().all(|state| state == "proposed"));
}

#[test]
fn a_fix_keeps_encoding_line_ends_and_mode() {
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files = |word: &str| -> [(&str, Vec<u8>); 7] {
        let line = format!("You will {word} a reply.");
        [
            ("crlf.md", format!("Title\r\n\r\n{line}\r\n").into()),
            ("mixed.md", format!("Title\n\r\n{line}\r\n\nEnd\n").into()),
            ("bom.md", format!("\u{feff}{line}\n").into()),
            ("latin1.md", [b"Caf\xe9 time. ", line.as_bytes(), b"\n"].concat()),
            ("utf16.md", utf16(format!("\u{feff}{line}\r\n"))),
            ("odd \"name\"\\ü.md", line.clone().into()),
            ("tool.sh", format!("#!/bin/sh\n# {line}\ntrue\n").into()),
        ]
    };
    let world = World::init(&["-b", "main"]);
    files("recieve").iter().for_each(|(path, bytes)| world.write(path, bytes));
    world.git(&["add", "-A"]);
    world.git(&["update-index", "--chmod=+x", "tool.sh"]);
    world.git(&["commit", "-m", "Start"]);
    world.git(&["config", "core.autocrlf", "true"]);
    world.sweep();

    let branch = world.only_branch();
    for (path, bytes) in files("receive") {
        assert_eq!(world.git_bytes(&["show", &format!("{branch}:{path}")]), bytes, "{path}");
    }
    assert!(world.git(&["ls-tree", &branch, "tool.sh"]).starts_with("100755"));
}

#[test]
fn a_dead_link_follows_renames_and_one_with_no_evident_target_is_held() {
    let links = "See [the guide](docs/old.md#usage).\n\nAnd [the rest](docs/never.md).\n";
    let world = World::with(&[("README.md", links), ("docs/old.md", "# Guide\n\n## Usage\n")]);
    for (from, to) in [("docs/old.md", "docs/interim.md"), ("docs/interim.md", "docs/manual.md")] {
        world.git(&["mv", from, to]);
        world.commit("Rename");
    }
    world.sweep();
    assert_eq!(world.file_on(&world.only_branch(), "README.md"), links.replace("old", "manual"));
    let [fixed, held] = &world.list()[..] else { panic!("{:?}", world.list()) };
    assert_eq!(world.expect(fixed, "proposed")["class"], "dead-link");
    assert!(text(&world.expect(held, "held")["next"]).contains("dismiss"));

    world.commit_files(&[("docs/never.md", "# Now\n")]);
    world.run_once();
    world.expect(held, "obsolete");
}

#[test]
fn fixes_are_batched_by_class_twenty_at_most_with_a_commit_each_under_one_identity() {
    let lines: String = (0..23).map(|n| format!("Reader {n} will recieve a reply.\n\n")).collect();
    let world = World::with(&[("a.md", &lines), ("b.md", "[a](A.md)\n")]);
    world.configure("[bot]\nname = 'Mender'\nemail = 'mender@example.com'\n");
    world.sweep();

    let mut sizes = Vec::new();
    for branch in world.branches() {
        let range = format!("main..{branch}");
        let log = world.git(&["log", "--format=%an %ae %cn %ce", "--numstat", &range]);
        let lines = || log.lines().filter(|line| !line.is_empty());
        let bot = "Mender mender@example.com Mender mender@example.com";
        assert!(lines().step_by(2).all(|line| line == bot), "{log}");
        assert!(lines().skip(1).step_by(2).all(|line| line.starts_with("1\t1\t")), "{log}");
        sizes.push(lines().count() / 2);
    }
    sizes.sort_unstable();
    assert_eq!(sizes, [1, 3, 20]);

    for branch in world.branches() {
        world.git(&["merge", "--no-edit", &branch]);
    }
    assert_eq!(world.sweep()["found"], json!([]));
    assert_eq!(world.states(), ["landed"; 24]);
}

#[test]
fn the_working_tree_and_index_are_untouched_and_no_hook_or_filter_runs() {
    let world = World::with(&[
        ("a.md", TYPO),
        (".gitattributes", "*.md filter=spy diff=spy\n"),
        (".driveby.toml", "verify = 'test -f a.md'\n"),
    ]);
    world.write("staged.txt", "staged\n");
    world.git(&["add", "staged.txt"]);
    world.write("a.md", format!("{TYPO}Unsaved.\n"));
    world.write("untracked.txt", "untracked\n");
    let (spy, ran) = (world.outside("spy"), world.outside("ran"));
    let tell = format!("echo \"$0\" >> {}", ran.display());
    write_script(&spy, &tell);
    for hook in ["reference-transaction", "post-checkout", "post-index-change", "pre-commit"] {
        write_script(&world.dir.join(".git/hooks").join(hook), &tell);
    }
    for key in ["filter.spy.smudge", "filter.spy.clean", "diff.spy.textconv", "core.fsmonitor"] {
        world.git(&["config", "--global", key, spy.to_str().unwrap()]);
    }
    let snapshot = || {
        let list = "find . .git/index .git/HEAD .git/config .git/hooks -path ./.git -prune \
                    -o -printf '%p %s %m %T@\\n' | sort";
        String::from_utf8(world.command("sh").args(["-c", list]).output().unwrap().stdout).unwrap()
    };
    let before = snapshot();
    assert!(before.contains("untracked.txt") && before.contains(".git/index"));

    world.nominate("a.md:1", &[]);
    world.sweep();
    assert_eq!(world.states(), ["proposed"]);
    world.ok(&["dismiss", "f1"]);
    assert_eq!(snapshot(), before);
    assert_eq!(std::fs::read_to_string(ran).ok(), None);
}
