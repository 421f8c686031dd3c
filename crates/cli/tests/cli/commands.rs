//! Checks that are commands: reproducing, set-up, fixing and proving, all in the real sandbox.

use serde_json::{Value, json};

use crate::world::{MENDED, PAUSE, Running, TYPO, World, id, text, texts};

const RUN: &str = "grep -q 42 src/answer.py";
const FIX: &str = "sed -i s/41/42/ src/answer.py";

fn project(config: &str) -> World {
    World::with(&[("src/answer.py", "ANSWER = 41\n"), (".driveby.toml", config)])
}

fn check(run: &str, fix: &str) -> String {
    format!("[checks.answer]\nrun = '''{run}'''\nfix = '''{fix}'''\n")
}

/// Nominates against the check `answer`, and gives the finding after the engine has run.
fn attempt(world: &World) -> Value {
    let finding = world.nominate("src/answer.py:1", &["--check", "answer"]);
    world.run_once();
    world.show(&finding)
}

#[track_caller]
fn assert_is(finding: &Value, state: &str, reason: &str) {
    assert_eq!(finding["state"], state, "{finding:#}");
    assert!(text(&finding["reason"]).contains(reason), "{reason:?} {finding:#}");
    assert!(text(&finding["next"]).contains("driveby "), "{finding:#}");
}

#[test]
fn a_named_check_with_a_fix_is_proposed_lands_and_stays_out_once_reverted() {
    let located = r#"sed -i "${DRIVEBY_LINE}s/41/42/" "$DRIVEBY_PATH""#;
    let world = project(&format!("{}class = 'lint'\n", check(RUN, located)));
    let finding = attempt(&world);
    assert_eq!((&finding["state"], &finding["class"]), (&json!("proposed"), &json!("lint")));
    let exits = |runs: &str| [0, 1].map(|run| finding["proof"][runs][run]["exit_code"].clone());
    assert_eq!(
        (exits("before"), exits("after")),
        ([1, 1].map(Value::from), [0, 0].map(Value::from))
    );
    assert_eq!(finding["proof"]["gate"]["verdict"], "review");

    let branch = world.only_branch();
    world.git(&["merge", &branch]);
    assert_eq!(world.read("src/answer.py"), "ANSWER = 42\n");
    world.run_once();
    world.expect(&finding, "landed");

    world.git(&["revert", "--no-edit", "HEAD"]);
    world.git(&["branch", "-d", &branch]);
    assert_eq!(attempt(&world)["duplicate_of"], finding["id"]);
    world.expect(&finding, "reverted");
    assert!(world.branches().is_empty());
}

#[test]
fn a_check_that_passes_or_fails_for_the_wrong_reason_bounces_with_its_output() {
    let world = project("[checks.slow]\nrun = 'echo begun; sleep 60'\ntimeout = 1\n");
    let cases = [
        ("--run", "echo all is well", "passes", "all is well"),
        ("--run", "no-such-tool --check", "wrong reason", "not found"),
        ("--run", "/usr/bin/python3 -c 'import no_such_module'", "wrong reason", "no_such_module"),
        ("--run", "/usr/bin/python3 tests/test_absent.py", "wrong reason", "test_absent.py"),
        ("--run", "/usr/bin/python3 -m unittest discover -s src", "no test", "Ran 0 tests"),
        ("--run", "if then", "wrong reason", "yntax error"),
        ("--check", "slow", "timed out", "begun"),
    ];
    let findings = cases.map(|(how, what, ..)| world.nominate("src/answer.py:1", &[how, what]));
    world.run_once();
    for (finding, (.., reason, output)) in findings.iter().zip(cases) {
        let shown = world.show(finding);
        assert_is(&shown, "bounced", reason);
        assert!(text(&shown["output"]).contains(output), "{shown:#}");
        assert_eq!(shown["failed_attempts"], 0);
    }
}

#[test]
fn a_check_that_disagrees_with_itself_bounces() {
    let world = project("");
    let finding =
        world.nominate("src/answer.py:1", &["--run", &format!("{PAUSE}; test -e ~/luck")]);
    let mut run = Running::start(world.driveby(&["run", "--once"]));
    let first = run.next_pause(&world).unwrap();
    std::fs::write(first.with_file_name("luck"), "").unwrap();
    std::fs::remove_file(first).unwrap();
    std::fs::remove_file(run.next_pause(&world).unwrap()).unwrap();
    run.wait().exits(0);
    assert_is(&world.show(&finding), "bounced", "flaky");
}

#[test]
fn a_reproduced_defect_with_no_fixer_is_held_until_someone_fixes_it() {
    let world = project("");
    let finding = world.nominate("src/answer.py:1", &["--run", RUN]);
    world.run_once();
    assert_is(&world.show(&finding), "held", "reproduced");
    world.commit_files(&[("src/answer.py", "ANSWER = 42\n")]);
    world.run_once();
    world.expect(&finding, "obsolete");
}

#[test]
fn setup_runs_once_for_each_lockfile_and_no_attempt_can_change_what_it_made() {
    let setup = "setup = 'mkdir deps; od -An -N8 -tx8 /dev/urandom | tee deps/id > ~/id'\n";
    let world = project(setup);
    let seen_by = |attempt: u8| {
        let spoil = format!("cat deps/id ~/id; echo spoilt {attempt} | tee deps/id > ~/id; false");
        let finding = world.nominate("src/answer.py:1", &["--run", &spoil]);
        world.run_once();
        let output = text(&world.expect(&finding, "held")["output"]).to_owned();
        assert!(output.lines().count() == 2 && !output.contains("spoilt"), "{output}");
        world.ok(&["dismiss", &id(&finding)]);
        output
    };
    let first = seen_by(1);
    world.commit_files(&[("notes.txt", "Nothing that setup reads.\n")]);
    world.ok(&["checks", "--try", "setup"]);
    assert_eq!(seen_by(2), first);
    world.commit_files(&[("package-lock.json", "{}\n")]);
    assert_ne!(seen_by(3), first);
}

#[test]
fn a_failing_setup_is_shown_and_a_retry_works_once_it_is_mended() {
    let world = project(&format!("setup = 'echo no registry; false'\n{}", check(RUN, FIX)));
    let finding = attempt(&world);
    assert_is(&finding, "bounced", "`setup` failed");
    assert_eq!(finding["output"], "no registry\n");
    world.commit_files(&[(".driveby.toml", &check(RUN, FIX))]);
    world.ok(&["retry", &id(&finding)]);
    world.run_once();
    world.expect(&finding, "proposed");
}

#[test]
fn a_manifest_that_no_setup_can_be_proposed_from_is_named() {
    let world = World::with(&[("pyproject.toml", "[build-system]\nrequires = [\"a\" \"b\"]\n")]);
    for command in ["checks", "doctor"] {
        world
            .plain(&[command])
            .says("pyproject.toml:2 is not valid TOML")
            .says("end and commit it");
    }
}

#[test]
fn uncommitted_config_and_its_script_can_be_tried_without_storing_anything() {
    let world = World::with(&[("a.md", TYPO), ("package.json", "{}"), ("package-lock.json", "{}")]);
    assert!(text(&world.ok(&["checks"])["proposed_setup"]).starts_with("npm ci"));
    world.write("new.sh", "cat ~/made\n");
    world.write(
        ".driveby.toml",
        "setup = 'echo by setup > ~/made'\n[checks.good]\nrun = 'sh new.sh'\n\
         [checks.lacking]\nrun = 'no-such-tool'\n[checks.red]\nrun = 'false'\n",
    );
    world.plain(&["checks", "--try", "good"]).exits(0).says("by setup");
    let all = world.call(&["checks", "--try"]).exits(1).json();
    assert_eq!(texts(&all["trials"], "result"), ["passed", "passed", "cannot-run", "failed"]);
    world.plain(&["checks", "--try", "typo"]).exits(1).says("a.md:1");
    assert_eq!(texts(&world.ok(&["checks"])["checks"], "name"), ["typo", "dead-link"]);
    assert!(world.list().is_empty());
    world.assert_tidy();
}

#[test]
fn with_no_sandbox_commands_are_held_and_built_in_checks_still_work() {
    let world = project(&check(RUN, FIX));
    world.commit_files(&[("a.md", TYPO)]);
    world.install("bwrap", "echo 'bwrap: No permissions to create new namespace' >&2; exit 1");
    let touch = format!("touch {}; false", world.outside("ran").display());
    let free_form = world.nominate("src/answer.py:1", &["--run", &touch]);
    let named = attempt(&world);
    world.sweep();
    assert_is(&named, "held", "no sandbox");
    assert_is(&world.show(&free_form), "held", "no sandbox");
    assert!(!world.outside("ran").exists());
    assert_eq!(world.file_on(&world.only_branch(), "a.md"), MENDED);

    std::fs::remove_file(world.outside("bin/bwrap")).unwrap();
    world.ok(&["retry", &id(&named)]);
    world.run_once();
    assert_eq!(world.expect(&named, "proposed")["failed_attempts"], 0);
}

#[test]
fn a_regression_test_is_frozen_when_nominated_and_gets_a_commit_of_its_own() {
    for (fix, state) in [(FIX, "proposed"), ("echo true > tests/answer.sh", "refused")] {
        let world = project(&check("for t in tests/*.sh; do sh $t || exit; done", fix));
        world.write("tests/answer.sh", format!("{RUN}\n"));
        let options = ["--check", "answer", "--test", "tests/answer.sh"];
        let finding = world.nominate("src/answer.py:1", &options);
        world.write("tests/answer.sh", "changed since\n");
        world.run_once();
        world.expect(&finding, state);
        if state == "proposed" {
            let branch = world.only_branch();
            let log = world.git(&["log", "--format=", "--name-only", &format!("main..{branch}")]);
            assert_eq!(log, "src/answer.py\ntests/answer.sh");
            assert_eq!(world.file_on(&branch, "tests/answer.sh"), format!("{RUN}\n"));
        }
    }
}

#[test]
fn a_fix_that_leaves_its_scope_or_defeats_its_check_is_refused() {
    for (fix, more) in [
        (&*format!("{FIX}; echo more >> other.py"), "scope = ['src/**']"),
        ("echo true > judge.sh", ""),
        (&format!("{FIX}; rm tests/test_a.py"), ""),
        (&format!("{FIX}; ln -s ../other.py src/link.py"), ""),
    ] {
        let world = project(&(check("sh judge.sh", fix) + more));
        let test = "def test_a():\n    assert True\n";
        world.commit_files(&[("judge.sh", RUN), ("other.py", ""), ("tests/test_a.py", test)]);
        assert_eq!(attempt(&world)["state"], "refused", "{fix}");
        assert!(world.branches().is_empty());
    }
}

#[test]
fn a_fix_that_moves_a_fixture_or_rewrites_what_is_expected_is_refused() {
    let run =
        "for it in */answer.txt; do test ! -e $it || grep -qf $it src/answer.py || exit; done";
    for (fixture, fix) in [
        ("tests/answer.txt", "mv tests/answer.txt answer.old"),
        ("testdata/answer.txt", "mv testdata/answer.txt answer.old"),
        ("fixtures/answer.txt", "echo 41 > fixtures/answer.txt"),
    ] {
        let world = project(&check(run, fix));
        world.commit_files(&[(fixture, "42\n")]);
        assert_is(&attempt(&world), "refused", fixture);
        assert!(world.branches().is_empty());
    }
}

#[test]
fn in_a_shallow_clone_a_check_must_still_fail_on_the_base_and_pass_with_the_patch() {
    let world = project(&check(RUN, FIX));
    world.commit_files(&[("README.md", MENDED)]);
    let clone = world.clone_to("clone", &["--depth=1"]);
    let idle = clone.nominate("README.md:1", &["--run", "grep -q receive README.md"]);
    let real = clone.nominate("src/answer.py:1", &["--check", "answer"]);
    clone.run_once();
    assert_is(&clone.show(&idle), "bounced", "passes");
    let proof = &clone.expect(&real, "proposed")["proof"];
    assert_eq!(proof["base"], world.git(&["rev-parse", "main"]));
    assert_eq!([&proof["before"][0]["exit_code"], &proof["after"][0]["exit_code"]], [1, 0]);
    clone.call(&["gate", "main", "main"]).exits(1).says("changes nothing");
}

#[test]
fn proof_is_taken_in_a_checkout_that_the_fixer_never_touched() {
    let fix = "touch ~/mended ignored; sed -i s/41/40/ src/answer.py";
    let world = project(&check("test -e ~/mended || test -e ignored", fix));
    world.commit_files(&[(".gitignore", "ignored\n")]);
    world.configure("[limits]\nattempts = 2\n");
    let finding = attempt(&world);
    assert_is(&finding, "held", "does not pass with the patch");
    assert_eq!(finding["failed_attempts"], 2);
    assert_eq!(world.run_once()["findings"], json!([]));

    world.commit_files(&[(".driveby.toml", &check(RUN, FIX))]);
    world.ok(&["retry", &id(&finding)]);
    world.run_once();
    world.expect(&finding, "proposed");
}

#[test]
fn a_fix_that_turns_verify_red_is_dropped_from_its_batch() {
    let verify = "verify = 'cat *.md | grep -q seperate'\n";
    let pinned = "It is a seperate reply.\n";
    let world =
        World::with(&[(".driveby.toml", verify), ("a.md", TYPO), ("b.md", pinned), ("c.md", TYPO)]);
    world.sweep();
    assert_eq!(world.states(), ["proposed", "held", "proposed"]);
    assert_is(&world.list()[1], "held", "green to red");
    assert_eq!(world.git(&["diff", "--name-only", "main", &world.only_branch()]), "a.md\nc.md");
}

#[test]
fn a_verify_that_was_red_already_stops_nothing() {
    let world = World::with(&[(".driveby.toml", "verify = 'false'\n"), ("a.md", TYPO)]);
    world.sweep();
    assert_eq!(world.expect(&world.list()[0], "proposed")["proof"]["verify"], "red-before");
}

#[test]
fn a_sensitive_patch_gets_no_branch_until_a_person_releases_that_very_patch() {
    let fix = "echo \"ANSWER = 42 + 0 * $RANDOM$RANDOM\" > src/answer.py";
    let world = project(&format!("protected = ['src/**']\n{}", check(RUN, fix)));
    let finding = attempt(&world);
    assert_is(&finding, "held", "src/answer.py");
    for variable in ["CLAUDECODE", "CODEX_THREAD_ID"] {
        world.with_env(variable, "1").call(&["release", "f1"]).fails(1, "needs-a-person");
    }
    world.run_once();
    assert!(world.branches().is_empty());

    world.ok(&["release", "f1"]);
    world.commit_files(&[("notes.txt", "Main moves on.\n")]);
    world.run_once();
    let proposed = world.file_on(&world.only_branch(), "src/answer.py");
    assert!(text(&finding["proof"]["diff"]).contains(&format!("+{proposed}")));
}

#[test]
fn a_release_does_not_cover_a_patch_that_has_changed_since() {
    let world = World::with(&[(".driveby.toml", "protected = ['a.md']\n"), ("a.md", TYPO)]);
    world.sweep();
    world.ok(&["release", "f1"]);
    world.commit_files(&[("a.md", "You will recieve a reply soon.\n")]);
    world.run_once();
    assert_eq!((world.states(), world.branches()), (vec!["held".into()], vec![]));
    world.ok(&["release", "f1"]);
    world.run_once();
    assert_eq!(world.states(), ["proposed"]);
}

#[test]
fn a_migration_is_never_released() {
    let fix = "echo 'SELECT 2;' > migrations/0001.sql";
    let world = project(&check("grep -q 2 migrations/0001.sql", fix));
    world.commit_files(&[("migrations/0001.sql", "SELECT 1;\n")]);
    assert_is(&attempt(&world), "held", "migration");
    world.call(&["release", "f1"]).fails(1, "wrong-state").says("by hand");
}

#[test]
fn a_finding_dismissed_during_its_attempt_gets_no_branch() {
    let world = project(&check(RUN, &format!("{PAUSE}; {FIX}")));
    let finding = world.nominate("src/answer.py:1", &["--check", "answer"]);
    let mut run = Running::start(world.driveby(&["run", "--once"]));
    let paused = run.next_pause(&world).unwrap();
    world.plain(&[]).exits(0).says("Working on");
    world.ok(&["dismiss", &id(&finding)]);
    std::fs::remove_file(paused).unwrap();
    run.wait().exits(0);
    assert_eq!((world.states(), world.branches()), (vec!["declined".into()], vec![]));
}

#[test]
fn long_work_reports_progress_on_stderr_and_stdout_stays_one_document() {
    let world = project(&check(RUN, &format!("sleep 1.1; {FIX}")));
    world.nominate("src/answer.py:1", &["--check", "answer"]);
    let reply = world.call(&["run", "--once"]).exits(0);
    assert!(reply.stderr.contains("proving"), "{reply:?}");
    assert_eq!(texts(&reply.json()["findings"], "state"), ["proposed"]);
}
