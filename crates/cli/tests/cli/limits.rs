//! What is over a limit waits in order, and a flood harms nobody else.

use crate::world::{World, id, text};

/// Typos on lines 1, 3, 5 and so on.
fn with_typos(count: usize, limits: &str) -> World {
    let lines: String = (0..count).map(|n| format!("Reader {n} will recieve mail.\n\n")).collect();
    let world = World::with(&[("a.md", &lines)]);
    world.configure(&format!("[limits]\n{limits}\n"));
    world
}

fn typo(n: usize) -> String {
    format!("a.md:{}", 2 * n + 1)
}

#[test]
fn findings_wait_in_order_for_room_among_the_open_proposals() {
    let world = with_typos(4, "open_proposals = 2\nbatch_size = 1");
    for n in [3, 0, 2, 1] {
        world.nominate(&typo(n), &[]);
    }
    world.plain(&["run", "--once"]).exits(0).says("2 findings wait");
    assert_eq!(world.states(), ["proposed", "proposed", "queued", "queued"]);
    world.git(&["merge", text(&world.list()[1]["branch"])]);
    world.run_once();
    assert_eq!(world.states(), ["proposed", "landed", "proposed", "queued"]);
    world.ok(&["dismiss", "f1"]);
    world.run_once();
    assert_eq!(world.states(), ["declined", "landed", "proposed", "proposed"]);
}

#[test]
fn a_repository_can_tighten_a_limit_but_not_loosen_one() {
    let world = with_typos(4, "open_proposals = 2");
    world.commit_files(&[(".driveby.toml", "[limits]\nopen_proposals = 9\nbatch_size = 1\n")]);
    assert_eq!(world.sweep()["waiting_for_room"], 2);
    assert_eq!(world.branches().len(), 2);
}

#[test]
fn a_nominator_over_their_hourly_limit_waits_and_blocks_nobody() {
    let world = with_typos(4, "nominator_per_hour = 1");
    for (n, who) in ["busy", "busy", "busy", "calm"].into_iter().enumerate() {
        world.by(who).nominate(&typo(n), &[]);
    }
    assert_eq!(world.run_once()["waiting_for_limits"], 2);
    assert_eq!(world.states(), ["proposed", "new", "new", "proposed"]);
    assert!(text(&world.list()[1]["reason"]).contains("hourly limit"));

    world.configure("[limits]\nnominator_per_hour = 2\n");
    world.run_once();
    assert_eq!(world.states(), ["proposed", "proposed", "new", "proposed"]);
    assert_eq!(world.ok(&["release", "f3"])["state"], "queued");
}

#[test]
fn a_repository_over_its_hourly_limit_admits_the_oldest_first_and_a_sweep_does_not_wait() {
    let world = with_typos(4, "repo_per_hour = 1");
    for n in 0..4 {
        world.by(&format!("agent{n}")).nominate(&typo(n), &[]);
    }
    assert_eq!(world.states(), ["queued", "new", "new", "new"]);
    world.configure("[limits]\nrepo_per_hour = 2\n");
    world.run_once();
    assert_eq!(world.states(), ["proposed", "proposed", "new", "new"]);
    world.sweep();
    assert_eq!(world.states(), ["proposed"; 4]);
}

#[test]
fn a_flood_pauses_its_nominator_is_reported_once_and_starves_nobody() {
    let world = with_typos(10, "nominator_per_hour = 2\nrepo_per_hour = 2");
    let flood: Vec<_> = (0..8).map(|n| world.by("loud").nominate(&typo(n), &[])).collect();
    assert!(text(&flood[7]["reason"]).contains("paused for flooding"));
    let calm = world.by("calm").nominate(&typo(8), &[]);
    // A defect is not buried by being named first in a flood.
    world.by("calm").nominate(&typo(0), &[]);

    let reports = || world.plain(&["run", "--once"]).exits(0).stderr.matches("flooding").count();
    assert_eq!(reports(), 1);
    world.by("loud").nominate(&typo(9), &[]);
    assert_eq!(reports(), 0);
    world.expect(&calm, "proposed");
    world.expect(&flood[0], "proposed");
    assert_eq!(world.ok(&["list", "--state", "new"]).as_array().unwrap().len(), 8);

    let loud = text(&flood[0]["nominators"][0]);
    world.plain(&[]).exits(0).says(&format!("driveby resume {loud}"));
    world.with_env("CODEX_THREAD_ID", "t").call(&["resume"]).fails(1, "needs-a-person");
    world.call(&["resume", "calm"]).fails(2, "not-found");
    world.ok(&["resume", loud]);
    world.configure("");
    world.run_once();
    assert_eq!(world.ok(&["show", &id(&flood[7])])["state"], "proposed");
    assert_eq!(world.ok(&[])["paused_nominators"], serde_json::json!([]));
}

#[test]
fn a_nominator_who_floods_again_after_a_resume_is_paused_again() {
    let world = with_typos(1, "nominator_per_hour = 1");
    let paused = || world.ok(&[])["paused_nominators"].as_array().unwrap().len();
    for _ in 0..2 {
        for _ in 0..4 {
            assert_eq!(paused(), 0);
            world.by("loud").nominate(&typo(0), &[]);
        }
        assert_eq!(paused(), 1);
        world.ok(&["resume"]);
    }
}
