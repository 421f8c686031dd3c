//! Signed statements, `verify` and `key`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::world::{Repo, TYPO, World, text};

const GREETING: &str = "setup = 'echo ready > .made-by-setup'\n[checks.greeting]\n\
    run = 'test -f .made-by-setup && sh tests/greeting.sh'\nfix = 'echo hello > greeting.cfg'\n";

/// A proposal of three typo fixes, two of them in one file.
fn three_fixes() -> (World, String) {
    let (a, b) = (format!("{TYPO}\nKeep them seperate.\n"), format!("Title\n\n{TYPO}\nEnd.\n"));
    let world = World::with(&[("a.md", &a), ("b.md", &b)]);
    world.sweep();
    let branch = world.only_branch();
    assert_eq!(world.git(&["rev-list", "--count", &format!("main..{branch}")]), "3");
    (world, branch)
}

/// A proposal of a regression test and a command's fix.
fn tested_fix() -> (World, String) {
    let world = World::with(&[(".driveby.toml", GREETING), ("greeting.cfg", "hullo\n")]);
    world.write("tests/greeting.sh", "echo private-output; grep -q hello greeting.cfg\n");
    let claim = format!("see {}", world.dir.display());
    let test = ["--check", "greeting", "--test", "tests/greeting.sh"];
    world.ok(&[&["nominate", "greeting.cfg:1", &claim], &test[..]].concat());
    world.run_once();
    fs::remove_dir_all(world.dir.join("tests")).unwrap();
    let branch = world.only_branch();
    (world, branch)
}

/// The kind of each commit's problem, oldest first.
#[track_caller]
fn verify(repo: &Repo, args: &[&str]) -> Vec<String> {
    let reply = repo.call(&[&["verify"], args].concat());
    let json = reply.json();
    let commits = json["commits"].as_array().unwrap_or_else(|| panic!("{json:#}")).iter();
    let kinds: Vec<String> =
        commits.map(|commit| commit["problem"]["kind"].as_str().unwrap_or("ok").into()).collect();
    let verified = kinds.iter().all(|kind| kind == "ok");
    assert_eq!(json["verified"], verified);
    reply.exits((!verified).into());
    kinds
}

fn message(repo: &Repo, revision: &str) -> String {
    repo.git(&["log", "-1", "--format=%B", revision]) + "\n"
}

fn key(repo: &Repo) -> String {
    text(&repo.ok(&["key"])["key"]).into()
}

fn trusting(key: &str) -> String {
    format!("trusted_keys = ['{key}']\n")
}

/// A clone on a machine that has never run driveby.
fn stranger(world: &World, name: &str, options: &[&str]) -> Repo {
    world.clone_to(name, options).with_env("DRIVEBY_HOME", world.outside("other-home"))
}

#[test]
fn a_built_in_fix_is_signed_and_verifies_before_and_after_a_merge() {
    let (world, branch) = three_fixes();
    let base = world.git(&["rev-parse", "main"]);
    let verified = world.ok(&["verify", &branch, "--rerun"]);
    let first = &verified["commits"][0];
    assert_eq!(first["statement"]["_type"], "https://in-toto.io/Statement/v1");
    assert_eq!(first["envelope"]["payloadType"], "application/vnd.in-toto+json");
    assert_eq!(first["signer"], key(&world));
    assert_eq!(first["rerun"]["before"]["result"], "failed");
    assert_eq!(first["rerun"]["after"]["result"], "passed");
    let signed = &first["statement"]["predicate"];
    assert_eq!((&signed["base"], &signed["nomination"]["path"]), (&json!(base), &json!("a.md")));
    let fix = &signed["fix"];
    assert_eq!(fix["check"], json!({"kind": "built-in", "name": "typo", "text": "recieve"}));
    assert_eq!([&fix["before"][1]["exit"], &fix["after"][1]["exit"]], [1, 0]);
    assert_eq!([&fix["gate"]["verdict"], &fix["review"]["verdict"]], ["inert", "unreviewed"]);
    world.plain(&["verify", &branch]).exits(0).says("Verified: 3 commits");

    world.commit_files(&[("c.md", "Later.\n")]);
    world.git(&["merge", "--no-edit", &branch]);
    assert_eq!(verify(&world, &[&branch, "--rerun"]), ["ok"; 3]);
    assert_eq!(verify(&world, &["main^2~1"]), ["ok"; 2]);
    assert_eq!(verify(&world, &["main"]), ["merge"]);
}

#[test]
fn an_altered_patch_message_or_statement_fails() {
    let (world, branch) = three_fixes();
    let signed = message(&world, &branch);
    let amended = |message: &str, edit: &dyn Fn()| {
        world.git(&["switch", "--detach", &branch]);
        edit();
        world.git(&["add", "-A"]);
        world.git(&["commit", "--amend", "-m", message]);
        verify(&world, &["HEAD"]).pop().unwrap()
    };
    assert_eq!(amended(&signed, &|| ()), "ok");
    assert_eq!(amended(&signed, &|| world.write("b.md", "Run this.\n")), "patch-altered");
    let last_byte = || world.write("b.md", world.read("b.md").trim_end());
    assert_eq!(amended(&signed, &last_byte), "patch-altered");
    assert_eq!(amended(&signed, &|| world.write("new", "")), "patch-altered");
    let executable = fs::Permissions::from_mode(0o755);
    let chmod = || fs::set_permissions(world.dir.join("b.md"), executable.clone()).unwrap();
    assert_eq!(amended(&signed, &chmod), "patch-altered");
    assert_eq!(amended(&signed.replace("unreviewed", "GO"), &|| ()), "message-altered");
    assert_eq!(amended(&format!("{signed}Closes: #1\n"), &|| ()), "message-altered");
    assert_eq!(amended(&signed.replace("ent: eyJ", "ent: eyK"), &|| ()), "statement-altered");
    assert_eq!(amended(&signed[..signed.len() - 30], &|| ()), "statement-altered");
}

#[test]
fn an_unsigned_commit_on_top_between_or_below_fails() {
    let (world, branch) = three_fixes();
    let slipped_in_after = |below: &str| {
        world.git(&["switch", "--detach", below]);
        world.commit_files(&[("extra", "x\n")]);
        if below != branch {
            world.git(&["cherry-pick", &format!("{below}..{branch}")]);
        }
        verify(&world, &["HEAD"])
    };
    assert_eq!(slipped_in_after(&branch), ["ok", "ok", "ok", "unsigned"]);
    assert_eq!(slipped_in_after(&format!("{branch}~2")), ["ok", "unsigned", "moved", "moved"]);
    assert_eq!(slipped_in_after("main"), ["unsigned", "moved", "moved", "moved"]);

    world.git(&["switch", "--detach", &format!("{branch}~2")]);
    world.git(&["cherry-pick", &branch]);
    assert_eq!(verify(&world, &["HEAD"]), ["ok", "moved"]);
    world.git(&["commit", "--amend", "-C", &format!("{branch}~2")]);
    assert_eq!(verify(&world, &["HEAD"]), ["ok", "patch-altered"]);
}

#[test]
fn a_rebase_and_a_squash_fail_and_are_called_what_they_are() {
    let (world, branch) = three_fixes();
    world.commit_files(&[("b.md", &format!("New title\n\n{TYPO}\nEnd.\n"))]);
    world.git(&["switch", "--detach", &branch]);
    world.git(&["rebase", "main"]);
    assert_eq!(verify(&world, &["HEAD"]), ["rebased"; 3]);
    world.git(&["switch", "main"]);
    world.git(&["merge", "--squash", &branch]);
    world.git(&["commit", "--no-edit"]);
    assert_eq!(verify(&world, &["HEAD"]), ["squashed"]);
    world.plain(&["verify", "HEAD"]).exits(1).says("verify the original branch");
}

#[test]
fn trust_comes_from_the_operator_or_the_default_branch_and_never_from_the_ref() {
    let (world, branch) = three_fixes();
    let trust = trusting(&key(&world));
    let clone = stranger(&world, "clone", &[]);
    assert_eq!(verify(&clone, &[&branch]), ["untrusted-key"; 3]);
    clone.git(&["switch", &branch]);
    clone.commit_files(&[(".driveby.toml", &trust)]);
    assert_eq!(verify(&clone, &["HEAD"])[..3], ["untrusted-key"; 3]);

    world.commit_files(&[(".driveby.toml", &format!("\u{feff}{}\r\n", trust.to_uppercase()))]);
    clone.git(&["fetch"]);
    assert_eq!(verify(&clone, &["HEAD~1", "--rerun"]), ["ok"; 3]);
    assert!(!world.outside("other-home").exists());

    let alone = stranger(&world, "alone", &["--single-branch", "--branch", &branch]);
    assert_eq!(verify(&alone, &["HEAD"]), ["untrusted-key"; 3]);
    alone.write("../other-home/config.toml", &trust);
    assert_eq!(verify(&alone, &["HEAD"]), ["ok"; 3]);
}

#[test]
fn the_only_branch_of_a_clone_cannot_vouch_for_itself() {
    let world = World::with(&[("a.md", TYPO)]);
    world.git(&["switch", "-c", "topic"]);
    world.commit_files(&[(".driveby.toml", &trusting(&key(&world)))]);
    world.git(&["config", "driveby.defaultBranch", "topic"]);
    world.sweep();
    world.git(&["merge", &world.only_branch()]);
    world.git(&["switch", "main"]);
    let clone = stranger(&world, "clone", &["--single-branch", "--branch", "topic"]);
    assert_eq!(verify(&clone, &["HEAD"]), ["untrusted-key"]);
    world.git(&["config", "--unset", "driveby.defaultBranch"]);
    world.plain(&["verify", "topic"]).exits(0).says("is not on main");
}

#[test]
fn a_regression_test_is_covered_and_nothing_private_is_published() {
    let (world, branch) = tested_fix();
    let verified = world.ok(&["verify", &branch]);
    let statement = |index: usize| &verified["commits"][index]["statement"]["predicate"];
    assert_eq!(statement(0)["fix"], Value::Null);
    assert_eq!(statement(1)["fix"]["fixer"]["harness"], "fix-command");
    let published = verified.to_string() + &world.git(&["log", "--format=%B", &branch]);
    for private in ["driveby-test-", "private-output", "alice@"] {
        assert!(!published.contains(private), "{private}: {published}");
    }

    world.git(&["switch", "--detach", &format!("{branch}~1")]);
    world.write("tests/greeting.sh", "true\n");
    world.git(&["commit", "--amend", "--all", "--no-edit"]);
    world.git(&["cherry-pick", &branch]);
    assert_eq!(verify(&world, &["HEAD"]), ["patch-altered", "moved"]);
}

#[test]
fn a_remote_is_named_without_its_credential_and_a_local_one_not_at_all() {
    for (url, named) in [
        ("https://bot:hunter2@forge.example/team/app.git", json!("forge.example/team/app")),
        ("../elsewhere", Value::Null),
    ] {
        let world = World::with(&[("a.md", TYPO)]);
        world.git(&["remote", "add", "origin", url]);
        world.sweep();
        let verified = world.ok(&["verify", &world.only_branch()]);
        assert_eq!(verified["commits"][0]["statement"]["predicate"]["repo"], named);
    }
}

#[test]
fn a_rerun_follows_the_default_branch_and_waits_for_the_signature() {
    let (world, branch) = tested_fix();
    let rerun = [branch.as_str(), "--rerun"];
    assert_eq!(verify(&world, &rerun), ["ok", "ok"]);
    assert_eq!(verify(&world, &[&format!("{branch}~1"), "--rerun"]), ["cannot-rerun"]);
    let untrusted = stranger(&world, "clone", &[]).call(&["verify", &branch, "--rerun"]).exits(1);
    assert_eq!(untrusted.json()["commits"][1]["rerun"], Value::Null);
    assert!(!world.outside("other-home").exists());

    for (config, kind) in [
        (GREETING.replace("sh tests/greeting.sh", "true"), "rerun-differs"),
        (GREETING.replace("echo ready > .made-by-setup", "true"), "rerun-differs"),
        (String::new(), "cannot-rerun"),
    ] {
        world.commit_files(&[(".driveby.toml", &config)]);
        assert_eq!(verify(&world, &rerun), ["ok", kind], "{config}");
    }
}

#[test]
fn a_statement_names_the_place_that_the_defect_has_in_the_base() {
    let page = "One.\n\nTwo.\n\nSee [the guide](guide.md).\n";
    let world = World::with(&[("a.md", page), ("guide.md", "# Guide\n")]);
    world.git(&["mv", "guide.md", "manual.md"]);
    world.commit("Rename the guide");
    world.nominate("a.md:5", &[]);
    world.git(&["mv", "a.md", "b.md"]);
    world.commit_files(&[("b.md", &format!("New.\n\n{page}"))]);
    world.run_once();
    let verified = world.ok(&["verify", &world.only_branch(), "--rerun"]);
    let signed = &verified["commits"][0]["statement"]["predicate"];
    assert_eq!(signed["fix"]["check"]["name"], "dead-link");
    let place = &signed["nomination"];
    assert_eq!((&place["path"], &place["line"]), (&json!("b.md"), &json!(7)));
}

#[test]
fn bad_input_exits_with_two() {
    let (world, branch) = three_fixes();
    for reference in ["absent", "", "main:a.md", "^main", &format!("main..{branch}")] {
        world.call(&["verify", reference]).fails(2, "not-found");
    }
    assert_eq!(verify(&world, &["main"]), ["unsigned"]);
    let shallow = world.clone_to("shallow", &["--depth=2", "--branch", &branch]);
    shallow.call(&["verify", "HEAD"]).fails(2, "not-found").says("--unshallow");
    world.configure("\ntrusted_keys = ['ed25519:12']");
    world.call(&["verify", &branch]).fails(2, "bad-config").says("config.toml:2");
}

#[test]
fn concurrent_first_runs_make_one_private_key() {
    let world = World::init(&[]);
    let runs: Vec<_> = (0..8).map(|_| world.driveby(&["key"]).spawn().unwrap()).collect();
    for run in runs {
        let shown = run.wait_with_output().unwrap().stdout;
        assert_eq!(String::from_utf8(shown).unwrap().lines().next(), Some(&*key(&world)));
    }
    assert_eq!(world.ok(&["key"])["retired"], json!([]));
    let mode = world.home().join("signing.key").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn a_bad_key_stops_signing_until_it_is_rotated_and_old_commits_still_verify() {
    let (world, old_branch) = three_fixes();
    let (old_key, file) = (key(&world), world.home().join("signing.key"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    world.call(&["key"]).fails(2, "bad-key").says("chmod 600");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    for damaged in [String::new(), format!("ed25519-secret:{}\n", "07".repeat(32))] {
        fs::write(&file, &damaged).unwrap();
        world.call(&["key"]).fails(2, "bad-key").says("is damaged");
        assert_eq!(fs::read_to_string(&file).unwrap(), damaged);
    }
    fs::remove_file(&file).unwrap();
    world.plain(&["doctor"]).exits(1).says("is missing");
    world.commit_files(&[("c.md", TYPO)]);
    world.plain(&["sweep"]).exits(2).says("driveby key rotate");
    assert_eq!(world.only_branch(), old_branch);
    assert!(!file.exists());

    let rotated = world.ok(&["key", "rotate"]);
    assert_eq!(rotated["retired"], json!([old_key]));
    world.run_once();
    let new_branch = world.branches().into_iter().find(|name| *name != old_branch).unwrap();
    assert_eq!(world.ok(&["verify", &new_branch])["commits"][0]["signer"], rotated["key"]);
    assert_eq!(world.ok(&["verify", &old_branch])["commits"][0]["signer"], old_key);
}

/// The rules of commitlint's config-conventional, and ours against acting on a forge.
#[track_caller]
fn assert_conventional(message: &str) {
    let lines: Vec<_> = message.lines().collect();
    let (kind, subject) = lines[0].split_once(": ").unwrap();
    assert!(["docs", "fix", "test"].contains(&kind), "{message}");
    assert!(subject.starts_with(char::is_lowercase) && !subject.ends_with(['.', ' ']), "{message}");
    assert!(lines.iter().all(|line| line.encode_utf16().count() <= 100), "{message}");
    let footer = lines.iter().position(|line| line.starts_with("Driveby-")).unwrap();
    assert_eq!([lines[1], lines[footer - 1]], ["", ""], "{message}");
    let is_trailer = |line: &&str| line.starts_with("Driveby-") || line.starts_with(' ');
    assert!(lines[footer..].iter().all(is_trailer), "{message}");
    for acting in ["@", "#1", "GH-1", "[", "\nBREAKING"] {
        assert!(!message.contains(acting), "{acting}: {message}");
    }
}

#[test]
fn messages_are_conventional_and_verify_whatever_the_path() {
    let paths = [
        format!("{}/{}.md", "deep/".repeat(30) + "er", "Long".repeat(40)),
        format!("{}.md", "🦀".repeat(60)),
        format!("{}.{}.md", "a".repeat(53), "b".repeat(30)),
        "#1 fixes GH-1 @team [skip ci].md".into(),
        "a\n\nBREAKING CHANGE: b\nDriveby-Statement: c.md".into(),
    ];
    let world = World::with(&paths.each_ref().map(|path| (path.as_str(), TYPO)));
    world.sweep();
    let (tested, tested_branch) = tested_fix();
    let proposals = world.branches().into_iter().map(|branch| (&world, branch));
    let mut checked = 0;
    for (world, branch) in proposals.chain([(&tested, tested_branch)]) {
        for commit in world.ok(&["verify", &branch])["commits"].as_array().unwrap() {
            assert_conventional(&message(world, text(&commit["commit"])));
            checked += 1;
        }
    }
    assert_eq!(checked, paths.len() + 2);
}
