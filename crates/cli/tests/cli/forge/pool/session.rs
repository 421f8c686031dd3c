//! A session, from `arm` to `drain`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::Stdio;

use driveby_testkit::{Fault, Who};
use serde_json::json;

use super::{Tested, next_second};
use crate::world::{Running, text, texts, wait_until};

#[test]
fn issues_become_verdicts_one_pull_request_and_brief_reports() {
    let repo = Tested::new("");
    repo.push("main:refs/heads/rc");
    let log = repo.file(Who::Boss, "Session log", "For the reports of this afternoon.");
    let arm = |options: &[&str]| repo.call(&[&["pool", "arm"], options].concat());
    arm(&["--surface", "crat"]).fails(2, "not-found").says("did you mean `cart`");
    arm(&["--base", "nope"]).fails(2, "not-found").says("no branch `nope`");
    arm(&["--report-to", "#99"]).fails(2, "not-found").says("no issue #99");
    arm(&["--team", "ENG"]).fails(2, "usage");
    for bad in [["--since", "teatime"], ["--interval", "0s"], ["--max-agents", "0"]] {
        arm(&bad).fails(2, "usage");
    }
    repo.with_env("CLAUDECODE", "1").call(&["pool", "arm"]).fails(1, "needs-a-person");
    repo.call(&["pool", "drain"]).fails(1, "wrong-state");
    arm(&["--base", "rc", "--surface", "Cart", "--since", "2020-01-01"]).exits(0);
    repo.plain(&["pool", "arm", "--report-to", "#1"]).exits(0).says("start one with `driveby run`");
    assert_eq!(repo.ok(&["pool", "status"])["base"], "rc");
    repo.plain(&[]).says("is armed");

    let sum = repo.report(Who::Writer, "sum", "");
    let eyes = repo.report(Who::Writer, "eyes", "");
    let cart = repo.report(Who::Writer, "cart", "");
    let atlas = repo.report(Who::Writer, "list", "It is in the atlas.");
    let mut fault = Some(Fault::DropReply);
    let report_path = format!("issues/{log}/comments");
    repo.proxy.script(move |it| {
        fault.take_if(|_| it.method == "POST" && it.path.ends_with(&report_path))
    });
    repo.plain(&["run", "--once"]).says("What has changed");
    repo.run_once();
    repo.expect_states(&[(sum, "proposed"), (eyes, "held"), (cart, "queued"), (log, "ignored")]);
    let pull = repo.only_pull();
    assert_eq!(pull["base"]["ref"], "rc");
    let status =
        repo.status_says(sum, &["**AUTO-FIX.**", "proposed fix in #6", "It says one", "Say two"]);
    assert!(
        ["@boss", "Fixes #1", "private-output"].iter().all(|it| !status.contains(it)),
        "{status}"
    );
    repo.status_says(eyes, &["diagnosis only", "**Root cause**, at `src/eyes.sh:1`"]);
    repo.status_says(cart, &["alice has locked the surface cart"]);
    repo.status_says(atlas, &["**HOLD.**", "Owner: `Mo`", "/driveby release"]);
    repo.status_says(log, &["- #2 (f1)", "- #3 (f2)", "- #4 (f3)", "- #5 (f4)"]);

    let twin = repo.report(Who::Writer, "sum", "A twin of f1.");
    repo.proxy.take_exchanges();
    repo.run_once();
    repo.run_once();
    let edits = repo.proxy.take_exchanges().into_iter();
    assert_eq!(edits.filter(|it| it.method == "PATCH" && it.path.contains("/pulls/")).count(), 1);
    let body = repo.reread(&pull)["body"].clone();
    assert!(
        ["\nCloses #2\n", "\nAlso reported in #7\n"].iter().all(|it| text(&body).contains(it)),
        "{body}"
    );
    repo.status_says(twin, &["**DUP.**", "the same defect as #2"]);
    let reports = repo.ours(log);
    assert!(reports.len() == 2 && !reports[1].contains("(f2)"), "{reports:#?}");

    repo.merge(&pull, "merge");
    repo.run_once();
    repo.status_says(sum, &["was fixed in #6", "`rc`, which is not the default branch"]);
    stays_quiet(&repo);
}

/// Ten cycles of a standing engine, once it is past the second in which the last thing happened.
fn stays_quiet(repo: &Tested) {
    repo.ok(&["pool", "arm", "--interval", "1s"]);
    repo.run_once();
    next_second();
    next_second();
    repo.run_once();
    repo.proxy.take_exchanges();
    let (printed, mut command) = (repo.world.outside("printed"), repo.driveby(&["run"]));
    command.stdout(Stdio::null()).stderr(File::create(&printed).unwrap());
    let (engine, mut seen) = (Running::start(command), Vec::new());
    wait_until("ten cycles have passed", || {
        seen.extend(repo.proxy.take_exchanges());
        seen.iter().filter(|it| it.path.contains("/issues?")).count() >= 20
    });
    assert_eq!(repo.ok(&["pool", "arm"])["engine_running"], true);
    assert_eq!(fs::read_to_string(&printed).unwrap().lines().count(), 1);
    assert!(seen.iter().all(|it| it.method == "GET"), "{seen:#?}");
    let reads: BTreeSet<_> =
        seen.iter().map(|it| &it.path).filter(|it| it.contains("/issues")).collect();
    assert_eq!(reads.len(), 1, "{reads:#?}");

    let drained = repo.ok(&["pool", "drain"]);
    assert_eq!(
        texts(&drained["findings"], "state"),
        ["landed", "held", "held", "held", "duplicate"]
    );
    engine.kill();
}

#[test]
fn a_drain_that_is_killed_is_finished_by_the_next_run() {
    let repo = Tested::new("");
    let log = repo.file(Who::Boss, "Session log", "");
    repo.ok(&["pool", "lock", "cart", "--by", "Ann", "--for", "30m"]);
    assert_eq!(texts(&repo.ok(&["pool", "lock", "cart"])["locks"], "by"), ["Ann", "alice"]);
    assert_eq!(
        texts(&repo.ok(&["pool", "unlock", "cart", "--by", "alice"])["locks"], "by"),
        ["Ann"]
    );
    repo.with_env("CLAUDECODE", "1").call(&["pool", "unlock", "cart"]).fails(1, "needs-a-person");
    assert_eq!(repo.later("+1h").ok(&["pool", "status"])["locks"], json!([]));
    repo.ok(&["pool", "arm", "--max-agents", "1", "--report-to", "1"]);
    let (slow, waiting) =
        (repo.report(Who::Writer, "slow", ""), repo.report(Who::Writer, "sum", ""));
    let start = |args: &[&str]| {
        let mut command = repo.driveby(args);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Running::start(command)
    };
    let mut engine = start(&["run"]);
    engine.next_pause(&repo.world).unwrap();
    let unpolled = repo.report(Who::Writer, "list", "");
    let drain = start(&["pool", "drain"]);
    wait_until("the drain has begun", || repo.ok(&["pool", "status"])["phase"] == "draining");
    repo.call(&["pool", "arm"]).fails(1, "wrong-state");
    drain.kill();
    engine.kill();
    repo.world.wait_until_quiet();

    let mut next = start(&["run", "--once"]);
    while let Some(pause) = next.next_pause(&repo.world) {
        // The killed attempt's file may have been cleared away already.
        let _ = fs::remove_file(pause);
    }
    next.wait().exits(0);
    repo.expect_states(&[(slow, "proposed"), (waiting, "held"), (unpolled, "held")]);
    repo.status_says(unpolled, &["drained before its turn"]);
    repo.status_says(waiting, &["drained before its turn", "session is over"]);
    repo.plain(&["pool", "drain"]).exits(0).says("is drained").says("It has a proposed fix");
    repo.status_says(log, &["drained: 2 held, 1 proposed", "- #2 (f1)", "- #4 (f3)"]);

    let late = repo.report(Who::Writer, "list", "");
    repo.say(Who::Writer, waiting, "/driveby release");
    repo.run_once();
    repo.expect_states(&[(waiting, "proposed"), (late, "ignored")]);
}

#[test]
fn the_overview_leaves_out_the_session_of_a_removed_repository() {
    let repo = Tested::new("");
    let identity = format!("127.0.0.1/{}", repo.gitea.project);
    let pools = || [&[][..], &["-C", "/"]].map(|place| repo.ok(place)["pools"].take());
    let armed = [(); 2].map(|()| json!({&identity: "armed"}));
    repo.ok(&["pool", "arm"]);
    assert_eq!(pools(), armed);
    repo.ok(&["repos", "remove", &identity]);
    assert_eq!(pools(), [json!({}), json!({})]);
    // The session itself was kept.
    repo.ok(&["connect"]);
    assert_eq!(pools(), armed);
}
