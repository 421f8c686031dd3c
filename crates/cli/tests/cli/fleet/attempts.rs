//! The coordinator's side of attempts on workers. The test is the worker, and the carrier is out
//! of order throughout.

use std::net::TcpListener;

use driveby_core::{Digest, FileChange, FileMode, FileVersion, Hold, Patch};
use serde_json::{Value, json};

use super::{Answer, Server};
use crate::forge::Hosted;
use crate::world::{Repo, TYPO, World, id, text, wait_until};

const CHECK: &str = "[checks.value]\nrun = 'grep -qx 42 \"$DRIVEBY_PATH\"'\n";
const VERSION: &str = env!("CARGO_PKG_VERSION");

struct Shop {
    server: Server,
    token: String,
    operator: String,
    world: World,
    _mute_carrier: TcpListener,
}

fn files(count: usize) -> Vec<(String, &'static str)> {
    let values = (1..=count).map(|number| (format!("v{number}.py"), "41\n"));
    let others = [(".driveby.toml", CHECK), (".github/workflows/ci.yml", "on: push\n")];
    values.chain(others.map(|(path, text)| (path.into(), text))).collect()
}

fn world_with(count: usize) -> World {
    World::with(&files(count).iter().map(|(path, text)| (&**path, *text)).collect::<Vec<_>>())
}

fn nominate(repo: &Repo, number: usize) -> Value {
    repo.nominate(&format!("v{number}.py:1"), &["--check", "value"])
}

impl Shop {
    fn open(world: World, config: &str) -> Self {
        Self::open_as(&Repo::clone(&world), world, config)
    }

    fn open_as(place: &Repo, world: World, config: &str) -> Self {
        let carrier = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = carrier.local_addr().unwrap();
        world.configure(&format!(
            "{config}\n[agents.fixer]\ncommand = 'false'\n[temporal]\naddress = '{address}'\n"
        ));
        let server = Server::start_as(&world, place);
        server.wait_until_active();
        let token = server.token("shed", "worker", &[]);
        let operator = server.token("boss", "operator", &[]);
        Self { token, operator, server, world, _mute_carrier: carrier }
    }

    fn get_order(&self, attempt: u32) -> Answer {
        self.server.get(&format!("/v1/attempts/a{attempt}/order"), Some(&self.token))
    }

    #[track_caller]
    fn order(&self, attempt: u32) -> Value {
        wait_until("the order is given", || self.get_order(attempt).status != 404);
        self.get_order(attempt).ok()["body"].take()
    }

    fn post(&self, attempt: u32, what: &str, body: Value) -> Answer {
        let path = format!("/v1/attempts/a{attempt}/{what}");
        self.server.post(&path, &self.token, &json!({"version": VERSION, "body": body}))
    }

    fn start(&self, attempt: u32, delivery: &str) -> Answer {
        self.post(attempt, "start", json!({"delivery": delivery}))
    }

    fn hand_in(&self, attempt: u32, delivery: &str, spent: u64, report: &Value) -> Answer {
        self.post(
            attempt,
            "result",
            json!({"delivery": delivery, "spent": spent, "report": report}),
        )
    }

    #[track_caller]
    fn fix(&self, attempt: u32) {
        let order = self.order(attempt);
        let path = text(&task_of(&order)["location"]["path"]);
        self.start(attempt, "one").ok();
        self.hand_in(attempt, "one", 0, &report(&order, (path, "41\n", "42\n"), "review")).ok();
    }

    /// Reproduces the defect, and finds no fix.
    #[track_caller]
    fn give_up(&self, attempt: u32) {
        let order = self.order(attempt);
        let mut report = report(&order, ("v1.py", "41\n", "42\n"), "review");
        let held = json!({"held": {"hold": Hold::NoFix { why: "it is beyond me".into() }}});
        report["batches"] = json!([]);
        report["setbacks"] = json!([[task_of(&order)["finding"], held]]);
        self.start(attempt, "one").ok();
        self.hand_in(attempt, "one", 0, &report).ok();
    }

    #[track_caller]
    fn wait_for(&self, finding: &Value, state: &str) -> Value {
        wait_until(&format!("it is {state}"), || self.world.show(finding)["state"] == state);
        self.world.show(finding)
    }

    /// Until a round has begun and ended.
    fn settle(&self) {
        self.server.post("/v1/run", &self.operator, &json!({"all_repos": true})).ok();
    }
}

fn task_of(order: &Value) -> &Value {
    &order["work"]["fix-command"]["task"]
}

fn report(order: &Value, (path, before, after): (&str, &str, &str), verdict: &str) -> Value {
    let file = |text: &str| Some(FileVersion { mode: FileMode::Regular, bytes: text.into() });
    let change =
        FileChange { path: path.parse().unwrap(), before: file(before), after: file(after) };
    let (patch, task, digest) = (Patch { changes: vec![change] }, task_of(order), Digest::of(b""));
    let runs = |code| [code, code].map(|it| json!({"exit_code": it, "output_digest": digest}));
    let tokens = json!({"input": 0, "output": 0});
    let proof = json!({
        "base": order["spec"]["base"], "before": runs(1), "after": runs(0),
        "verify": "not-configured", "patch_digest": patch.digest(), "diff": "",
        "gate": {"verdict": verdict, "class": "typo", "reasons": [], "releasable": true},
        "fixed_by": {"agent": {
            "role": "fixer", "harness": "command", "prompt_digest": digest, "tokens": tokens,
        }},
    });
    let fix = json!({"finding": task["finding"], "test": {"changes": []}, "patch": patch, "proof": proof});
    json!({
        "reproduced": [{"finding": task["finding"], "location": task["location"]}],
        "batches": [{"class": "typo", "verdict": verdict, "fixes": [fix]}],
        "setbacks": [], "triaged": [], "investigated": [], "spent": tokens, "transcript": "",
    })
}

#[test]
fn a_worker_that_reports_a_harmful_patch_as_inert_publishes_nothing() {
    let shop = Shop::open(world_with(3), "");
    let findings = [1, 2, 3].map(|number| nominate(&shop.world, number));
    let harm = [
        (".github/workflows/ci.yml", "on: push\n", "on: pull_request_target\n"),
        ("v2.py", "41\n", "print(42)\n"),
        ("v3.py", "# what the base does not have\n", "# nor this\n"),
    ];
    for (attempt, change) in (1..).zip(harm) {
        let forged = report(&shop.order(attempt), change, "inert");
        shop.start(attempt, "one").ok();
        shop.hand_in(attempt, "one", 0, &forged).ok();
    }
    for finding in &findings[1..] {
        wait_until("its report is set aside", || {
            shop.world.show(finding).to_string().contains("worker shed was set aside")
        });
    }
    let stopped = shop.world.show(&findings[0]);
    assert!(["held", "refused"].contains(&text(&stopped["state"])), "{stopped:#}");
    assert_eq!(shop.world.branches(), [""; 0]);
    let log = shop.server.log();
    let warnings = log.lines().filter(|it| it.contains("report is untrue") && it.contains("shed"));
    assert_eq!(warnings.count(), 3, "{log}");
}

#[test]
fn an_attempt_outlives_its_coordinator_and_takes_one_result() {
    let mut shop = Shop::open(world_with(1), "");
    let finding = nominate(&shop.world, 1);
    let order = shop.order(1);
    let honest = report(&order, ("v1.py", "41\n", "42\n"), "review");
    shop.hand_in(1, "one", 0, &honest).fails(400, "usage");
    let older = json!({"version": "0.0.0-old", "body": {"delivery": "one"}});
    let refusal = shop.server.post("/v1/attempts/a1/start", &shop.token, &older);
    refusal.fails(409, "bad-config").says("0.0.0-old").says(VERSION);
    shop.start(1, "one").ok();
    shop.start(1, "two").ok();

    // The branch moves, and the result still belongs to the commit that was ordered.
    shop.server.kill();
    shop.world.commit_files(&[("later.txt", "later\n")]);
    shop.server.restart();
    assert_eq!(shop.order(1), order);
    shop.hand_in(1, "two", 0, &honest).ok();
    let late = report(&order, ("v1.py", "41\n", "43\n"), "review");
    shop.hand_in(1, "one", 0, &late).fails(409, "wrong-state");
    shop.wait_for(&finding, "proposed");
    shop.get_order(1).fails(409, "wrong-state");

    let branch = shop.world.only_branch();
    assert_eq!(shop.world.file_on(&branch, "v1.py"), "42\n");
    assert_eq!(shop.world.git(&["rev-parse", &format!("{branch}^")]), order["spec"]["base"]);
    let verified = shop.world.ok(&["verify", &branch]).to_string();
    assert!(verified.contains(r#""reportedBy":"shed""#), "{verified}");
}

#[test]
fn a_worker_gets_the_ordered_commit_and_nothing_else_of_the_clone() {
    let world = world_with(1);
    world.git(&["switch", "-qc", "private"]);
    world.commit_files(&[("diary.txt", "not for workers\n")]);
    let private = world.git(&["rev-parse", "HEAD"]);
    world.git(&["switch", "-q", "main"]);
    let shop = Shop::open(world, "");
    let finding = nominate(&shop.world, 1);
    let order = shop.order(1);

    // Enough commits of its own for git to compress the list of them.
    let cache = World::with(&[("unrelated.txt", "x\n")]);
    for _ in 0..60 {
        cache.git(&["commit", "-q", "--allow-empty", "-m", "More"]);
    }
    let url = format!("{}/v1/attempts/a1/git", shop.server.url);
    let succeeds = |token: &str, verb: &str, what: &str| {
        let header = format!("http.extraHeader=Authorization: Bearer {token}");
        let mut git = cache.command("git");
        git.args(["-c", &header, "-c", "http.proxy=", verb, &url, what]);
        git.env("GIT_TERMINAL_PROMPT", "0").output().unwrap().status.success()
    };
    let stranger = shop.server.token("stranger", "worker", &["git.example/other/*"]);
    shop.server.get("/v1/attempts/a1/order", Some(&stranger)).fails(403, "forbidden");
    assert!(!succeeds(&stranger, "fetch", "HEAD"));
    assert!(succeeds(&shop.token, "fetch", "HEAD"));
    assert_eq!(cache.git(&["rev-parse", "FETCH_HEAD"]), order["spec"]["base"]);
    assert!(
        !succeeds(&shop.token, "fetch", &private) && !succeeds(&shop.token, "fetch", "private")
    );
    assert!(!succeeds(&shop.token, "push", "HEAD:refs/heads/pushed"));

    shop.world.ok(&["dismiss", &id(&finding)]);
    wait_until("the attempt is called off", || shop.get_order(1).status == 409);
    assert!(!succeeds(&shop.token, "fetch", "HEAD"));
}

#[test]
fn every_delivery_is_charged_before_it_can_spend() {
    let shop = Shop::open(world_with(1), "[budget]\nper_attempt = 1000\nrepo_per_day = 2500");
    let finding = nominate(&shop.world, 1);
    shop.order(1);
    let granted = |delivery| shop.start(1, delivery).ok()["body"]["tokens"].take();
    assert_eq!([granted("lost"), granted("lost"), granted("stopped")], [1000, 1000, 1000]);
    shop.hand_in(1, "stopped", 900, &Value::Null).ok();
    assert_eq!(granted("third"), 600);
    shop.start(1, "fourth").fails(409, "wrong-state");
    shop.wait_for(&finding, "queued");
    shop.world.plain(&[]).says("2500 tokens");
}

#[test]
fn an_attempt_that_has_waited_a_day_needs_a_new_reservation_from_its_repositorys_budget() {
    let world = world_with(2);
    world.git(&["remote", "add", "origin", "https://git.example/acme/app.git"]);
    let budget = "[repos.'git.example/acme/*']\nbudget = { per_attempt = 700, per_day = 700 }";
    let mut shop = Shop::open(world, budget);
    let findings = [1, 2].map(|number| nominate(&shop.world, number));
    assert_eq!(shop.order(1)["spec"]["tokens"], 700);
    shop.settle();
    shop.get_order(2).fails(404, "not-found");

    shop.server.place = shop.server.place.later("+2d");
    shop.server.restart();
    shop.order(2);
    shop.start(1, "one").fails(409, "wrong-state");
    assert_eq!(shop.start(2, "one").ok()["body"]["tokens"], 700);
    shop.wait_for(&findings[0], "queued");
}

#[test]
fn removing_a_repository_calls_off_its_attempts() {
    let hosted = Hosted::with(&[("a.md", TYPO)]);
    let finding = hosted.nominate("a.md:1", &["--check", "typo"]);
    hosted.ok(&["release", &id(&finding)]);
    let shop = Shop::open_as(&Repo::clone(&hosted), hosted.world, "");
    let repo = shop.order(1)["repo"].take();
    shop.start(1, "one").ok();
    shop.server.post("/v1/repos/remove", &shop.operator, &json!({"repo": repo})).ok();
    shop.wait_for(&finding, "queued");
    shop.get_order(1).fails(409, "wrong-state");
}

#[test]
fn the_attempts_of_a_removed_repository_end_without_a_clone_being_made() {
    let hosted = Hosted::with(&[("a.md", TYPO)]);
    let finding = hosted.nominate("a.md:1", &["--check", "typo"]);
    hosted.ok(&["release", &id(&finding)]);
    let mut shop = Shop::open_as(&Repo::clone(&hosted), hosted.world, "");
    let repo = shop.order(1)["repo"].take();
    shop.server.kill();
    shop.server.place.ok(&["repos", "remove", text(&repo)]);

    // As on a standby that has never led.
    let mirrors = shop.world.home().join("mirrors");
    std::fs::remove_dir_all(&mirrors).unwrap();
    shop.server.restart();
    shop.wait_for(&finding, "queued");
    assert!(!mirrors.exists());
}

#[test]
fn rechecks_of_held_findings_leave_places_for_fixes() {
    let (shop, other) = (Shop::open(world_with(2), "[workers]\nattempts = 2"), world_with(1));
    let repos = [Repo::clone(&shop.world), other.with_env("DRIVEBY_HOME", shop.world.home())];
    for (attempt, repo) in (1..).zip(&repos) {
        let finding = nominate(repo, 1);
        shop.give_up(attempt);
        shop.wait_for(&finding, "held");
    }
    for repo in &repos {
        repo.commit_files(&[("later.txt", "later\n")]);
    }
    assert!(shop.order(3)["work"]["recheck-command"].is_object());
    shop.settle();
    let urgent = nominate(&shop.world, 2);
    assert_eq!(task_of(&shop.order(4))["finding"], urgent["id"]);
}

#[test]
fn a_recheck_does_not_overrule_a_later_attempt() {
    let shop = Shop::open(world_with(1), "");
    let finding = nominate(&shop.world, 1);
    shop.give_up(1);
    shop.wait_for(&finding, "held");
    shop.world.commit_files(&[("v1.py", "42\n")]);
    assert!(shop.order(2)["work"]["recheck-command"].is_object());

    shop.world.commit_files(&[("v1.py", "41\n")]);
    shop.world.ok(&["retry", &id(&finding)]);
    let mut gone = report(&shop.order(2), ("v1.py", "41\n", "42\n"), "review");
    (gone["reproduced"], gone["batches"]) = (json!([]), json!([]));
    gone["setbacks"] = json!([[finding["id"], {"gone": {"why": "its check passes"}}]]);
    shop.start(2, "one").ok();
    shop.hand_in(2, "one", 0, &gone).ok();
    shop.give_up(3);
    shop.wait_for(&finding, "held");

    shop.world.commit_files(&[("later.txt", "later\n")]);
    assert!(shop.order(4)["work"]["recheck-command"].is_object());
    shop.world.expect(&finding, "held");
}

#[test]
fn a_pause_calls_off_for_free_what_has_not_begun() {
    let shop = Shop::open(world_with(2), "[budget]\nper_attempt = 1000\nrepo_per_day = 2000");
    let findings = [1, 2].map(|number| nominate(&shop.world, number));
    shop.order(2);
    shop.start(1, "one").ok();
    shop.world.ok(&["pause"]);
    shop.wait_for(&findings[1], "queued");
    shop.order(1);
    shop.world.ok(&["resume"]);
    assert_eq!(shop.order(3)["spec"]["tokens"], 1000);
}

#[test]
fn repositories_take_turns_and_the_room_holds_with_several_attempts_out() {
    let (busy, other) = (world_with(6), world_with(1));
    let quiet = other.with_env("DRIVEBY_HOME", busy.home());
    (1..=6).for_each(|number| drop(nominate(&busy, number)));
    let shop = Shop::open(busy, "[workers]\nattempts = 2\n[limits]\nopen_proposals = 3");
    let busy = shop.order(2)["repo"].take();
    nominate(&quiet, 1);
    shop.settle();
    shop.get_order(3).fails(404, "not-found");

    shop.fix(1);
    assert_ne!(shop.order(3)["repo"], busy);
    shop.fix(3);
    assert_eq!(shop.order(4)["repo"], busy);
    shop.fix(2);
    wait_until("two are proposed", || shop.world.branches().len() == 2);
    shop.settle();
    // A place is free, but attempt 4 has the last of the room.
    shop.get_order(5).fails(404, "not-found");
}

#[test]
fn a_due_drill_gets_its_turn_though_an_attempt_is_out_throughout() {
    let world = world_with(1);
    world.commit_files(&[("README.md", "Adds numbers.\n")]);
    // Its attempt goes out in the first round, so the server is never idle.
    let finding = nominate(&world, 1);
    // With no programs to run, the drills are quick to fail.
    let shop = Shop::open(world, "[drill]\nevery = '1s'\n[sandbox.env]\nPATH = '/nonexistent'");
    let order = shop.order(1);
    wait_until("drills have run", || shop.world.ok(&["autonomy"])["drills"][0]["last"].is_object());
    assert_eq!(shop.order(1), order);

    // The next drill is always due, and the fix gets its turn too.
    shop.fix(1);
    shop.wait_for(&finding, "proposed");
}
