//! `kill -9` anywhere, or two engines at once: one proposal, nothing lost and nothing left behind.
//!
//! By default only some of the calls to git are crash points. `DRIVEBY_TEST_FULL=1` tries them all.

use std::fs;

use crate::world::{MENDED, PAUSE, Reply, Running, TYPO, World, write_script};

/// Stands in for git, and kills its parent at call number `KILL_AT`. `cat-file` lasts as long as
/// its parent does, so it has no "after".
const KILLING_GIT: &str = r#"PATH=${PATH#*:}
echo "$*" >> "$0.calls"
if [ "$(wc -l < "$0.calls")" -lt "$KILL_AT" ] || ! mkdir "$0.fired" 2> /dev/null; then
    exec git "$@"
fi
case "$KILL_WHEN $*" in after*" cat-file "*) ;; after*) git "$@" ;; esac
[ "$PPID" = "$VICTIM" ] && kill -9 "$VICTIM""#;

/// Says whether driveby got as far as that call.
fn kill_at_git_call(world: &World, args: &[&str], call: usize, when: &str) -> bool {
    write_script(&world.outside("killer/git"), KILLING_GIT);
    let mut sh = world.command("sh");
    sh.args(["-c", r#"VICTIM=$$ PATH=$0:$PATH exec "$@""#]).arg(world.outside("killer"));
    sh.arg(env!("CARGO_BIN_EXE_driveby")).args(args);
    sh.env("KILL_AT", call.to_string()).env("KILL_WHEN", when);
    let reply = Reply::from(sh.output().unwrap());
    let killed = world.outside("killer/git.fired").exists();
    assert_eq!(reply.code, (!killed).then_some(0), "{reply:?}");
    killed
}

/// Kills `args` at one call after another, each time in a new world, and then runs it again.
fn crash_at_each_call(
    stride: usize,
    prepare: impl Fn() -> World,
    args: &[&str],
    check: impl Fn(&World),
) {
    let full = std::env::var_os("DRIVEBY_TEST_FULL").is_some_and(|value| value == "1");
    let stride = if full { 1 } else { stride };
    let mut crashes = 0;
    for (when, first) in [("before", 1), ("after", 1 + stride / 2)] {
        for call in (first..).step_by(stride) {
            let world = prepare();
            if !kill_at_git_call(&world, args, call, when) {
                break;
            }
            println!("killed {when} call {call}");
            crashes += 1;
            world.ok(args);
            check(&world);
            world.assert_tidy();
        }
    }
    println!("{args:?} survived {crashes} crashes");
    assert!(crashes >= 4);
}

fn two_typos() -> World {
    World::with(&[("a.md", TYPO), ("b.md", TYPO)])
}

/// One branch, which fixes `a.md` and `b.md` in `commits` commits, and no attempt was charged.
#[track_caller]
fn assert_one_proposal(world: &World, commits: usize) {
    let branch = world.only_branch();
    assert_eq!(["a.md", "b.md"].map(|path| world.file_on(&branch, path)), [MENDED; 2]);
    let count = world.git(&["rev-list", "--count", &format!("main..{branch}")]);
    assert_eq!(count, commits.to_string());
    let findings = world.list();
    assert_eq!(findings.len(), commits);
    for finding in &findings {
        let shown = world.expect(finding, "proposed");
        assert!(shown["branch"] == *branch && shown["failed_attempts"] == 0, "{shown:#}");
    }
    assert_eq!(world.ok(&[])["proposals"].as_array().unwrap().len(), 1);
}

/// A queued finding whose attempt runs every kind of command, each beginning with `prefix`.
fn named_check(prefix: &str) -> World {
    let config = format!(
        "setup = '{prefix}; touch ~/tool'\nverify = '{prefix}; test -e ~/tool'\n[checks.spelling]\n\
         run = '{prefix}; ! grep -q recieve *.md'\nfix = '{prefix}; sed -i s/recieve/receive/ *.md'\n"
    );
    let world = World::with(&[("a.md", TYPO), ("b.md", TYPO), (".driveby.toml", &config)]);
    world.nominate("a.md:1", &["--check", "spelling"]);
    world
}

/// Each of its commands pauses, until the operator's config is emptied.
fn stalling_check() -> World {
    // The pause is named after this world, so that one which outlived driveby would be seen.
    let world = named_check(r#"test -z "$STALL" || (exec -a "$STALL" bash -c "$PAUSE")"#);
    world.configure(&format!("[sandbox.env]\nSTALL = {:?}\nPAUSE = {PAUSE:?}\n", world.dir));
    world
}

#[test]
fn a_sweep_survives_a_kill_at_any_call_to_git() {
    crash_at_each_call(1, two_typos, &["sweep"], |world| assert_one_proposal(world, 2));
}

#[test]
fn a_named_check_survives_a_kill_at_any_call_to_git() {
    let check = |world: &World| assert_one_proposal(world, 1);
    crash_at_each_call(9, || named_check("true"), &["run", "--once"], check);
}

#[test]
fn remaking_a_conflicting_branch_survives_a_kill_at_any_call_to_git() {
    let prepare = || {
        let world = World::with(&[("a.md", &format!("{TYPO}Soon to go.\n")), ("b.md", TYPO)]);
        world.sweep();
        world.commit_files(&[("a.md", TYPO)]);
        world
    };
    crash_at_each_call(3, prepare, &["run", "--once"], |world| assert_one_proposal(world, 2));
}

#[test]
fn a_landing_survives_a_kill_at_any_call_to_git() {
    let prepare = || {
        let world = two_typos();
        world.sweep();
        world.git(&["merge", "--squash", &world.only_branch()]);
        world.commit("Tidy");
        world
    };
    crash_at_each_call(2, prepare, &["run", "--once"], |world| {
        assert_eq!(world.states(), ["landed"; 2]);
        assert_eq!(world.git(&["for-each-ref", "refs/driveby"]), "");
    });
}

#[test]
fn a_persons_no_survives_a_kill_at_any_call_to_git() {
    let prepare = || {
        let world = two_typos();
        world.sweep();
        world.git(&["branch", "-D", &world.only_branch()]);
        world
    };
    crash_at_each_call(1, prepare, &["run", "--once"], |world| {
        world.sweep();
        assert_eq!(world.states(), ["declined"; 2]);
        assert_eq!(world.git(&["for-each-ref", "refs/driveby", "refs/heads/driveby"]), "");
    });
}

#[test]
fn an_attempt_survives_a_kill_during_each_sandboxed_run() {
    // Set-up, two reproductions, the fix, two proofs and verify.
    for fatal in 0..7 {
        let world = stalling_check();
        let mut run = Running::start(world.driveby(&["run", "--once"]));
        for _ in 0..fatal {
            fs::remove_file(run.next_pause(&world).unwrap()).unwrap();
        }
        run.next_pause(&world).unwrap();
        run.kill();
        world.wait_until_quiet();

        world.configure("");
        world.run_once();
        assert_one_proposal(&world, 1);
        world.assert_tidy();
    }
}

#[test]
fn the_checkout_of_a_killed_attempt_is_removed_and_the_next_starts_on_todays_base() {
    let world = stalling_check();
    let mut run = Running::start(world.driveby(&["run", "--once"]));
    let left_behind = run.next_pause(&world).unwrap();
    run.kill();
    world.wait_until_quiet();
    assert!(left_behind.exists());

    world.commit_files(&[("new.md", TYPO)]);
    world.configure("");
    world.run_once();
    let branch = world.only_branch();
    assert_eq!(world.git(&["rev-parse", &format!("{branch}^")]), world.git(&["rev-parse", "main"]));
    assert_eq!(world.file_on(&branch, "new.md"), MENDED);
    world.assert_tidy();
}

#[test]
fn engines_that_start_together_make_one_proposal() {
    for (world, args, commits) in
        [(two_typos(), &["sweep"][..], 2), (named_check("true"), &["run", "--once"], 1)]
    {
        for engine in [(); 4].map(|()| Running::start(world.driveby(args))) {
            engine.wait().exits(0);
        }
        assert_one_proposal(&world, commits);
        world.assert_tidy();
    }
}

#[test]
fn an_engine_that_waits_takes_over_from_one_that_is_killed() {
    let world = stalling_check();
    let mut first = Running::start(world.driveby(&["run", "--once"]));
    first.next_pause(&world).unwrap();
    world.configure("");
    let second = Running::start(world.driveby(&["run", "--once"]));
    assert_eq!(world.states(), ["working"]);
    first.kill();
    second.wait().exits(0);
    assert_one_proposal(&world, 1);
    world.assert_tidy();
}
