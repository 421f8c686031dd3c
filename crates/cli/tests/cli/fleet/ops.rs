//! The server's loop, its standby, and what it tells its operator.

use std::fs;

use driveby_fakes::FakeGithub;
use driveby_testkit::Postgres;
use serde_json::{Value, json};

use super::Server;
use crate::world::{Repo, TYPO, World, id, text, wait_until};

/// The value of one series, written with its labels.
pub(super) fn metric(server: &Server, series: &str) -> Option<f64> {
    let page = server.get("/metrics", None).body;
    let mut lines = page.lines().filter_map(|line| line.strip_prefix("driveby_")?.rsplit_once(' '));
    lines.find(|(name, _)| *name == series).map(|(_, value)| value.parse().unwrap())
}

/// Every whole line must be JSON.
fn events(server: &Server) -> Vec<Value> {
    let log = server.log();
    let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    lines.map(|line| serde_json::from_str(line).expect(line)).collect()
}

fn wait_for_event(server: &Server, words: &str) -> Value {
    let find = || events(server).into_iter().find(|event| event.to_string().contains(words));
    wait_until(&format!("the log says {words}"), || find().is_some());
    find().unwrap()
}

fn is_ready(server: &Server) -> bool {
    server.get("/readyz", None).status == 200
}

fn has_it_proposed(repo: &Repo, location: &str) -> Value {
    let finding = repo.nominate(location, &[]);
    wait_until("it is proposed", || repo.show(&finding)["state"] == "proposed");
    finding
}

/// Connected to a fake GitHub that is polled once an hour.
pub(super) fn on_github(files: &[(&str, &str)]) -> (World, FakeGithub, Repo) {
    let (world, github) = (World::with(files), FakeGithub::start());
    world.git(&["push", "-qf", github.git_dir().to_str().unwrap(), "main"]);
    world.git(&["remote", "add", "origin", &github.clone_url()]);
    world.configure("[timing]\npoll = '1h'\n");
    let repo = world.with_env("DRIVEBY_FORGE_TOKEN", github.token(FakeGithub::BOT));
    repo.ok(&["connect", "--kind", "github"]);
    (world, github, repo)
}

#[test]
fn a_server_is_a_running_engine_and_tells_what_it_does() {
    let world = World::with(&[("a.md", TYPO)]);
    let server = Server::start(&world);
    let token = server.token("agents", "nominator", &[]);
    assert_eq!(world.ok(&[])["engine_running"], true);
    assert_eq!(server.post("/v1/status", &token, &json!({})).ok()["engine_running"], true);

    let finding = has_it_proposed(&world, "a.md:1");
    let moved = wait_for_event(&server, r#""state":"proposed""#);
    assert_eq!([text(&moved["finding"]), text(&moved["level"])], [&id(&finding), "info"]);
    let answered = wait_for_event(&server, "/v1/status");
    assert_eq!((&answered["holder"], &answered["status"]), (&json!("agents"), &json!(200)));

    let line = json!({"id": "1", "text": "the build is slow"});
    server.post("/v1/gossip", &token, &json!({"lines": [line, line]})).ok();
    for path in ["/made-up", "/made/up/too"] {
        assert_eq!(server.get(path, None).status, 404);
    }
    for (series, value) in [
        ("active", 1.0),
        ("store_up", 1.0),
        ("attempts_running", 0.0),
        ("model_tokens_last_day", 0.0),
        (r#"findings{state="proposed"}"#, 1.0),
        (r#"findings{state="held"}"#, 0.0),
        (r#"gossip_lines_total{fate="stored"}"#, 1.0),
        (r#"gossip_lines_total{fate="repeated"}"#, 1.0),
        (r#"http_requests_total{route="/v1/gossip",status="200"}"#, 1.0),
        (r#"http_requests_total{route="other",status="404"}"#, 2.0),
        (r#"http_request_duration_seconds_count{route="/v1/status"}"#, 1.0),
    ] {
        assert_eq!(metric(&server, series), Some(value), "{series}");
    }
    assert!(metric(&server, "last_round_age_seconds").is_some());
    let page = server.get("/metrics", None).body;
    assert!(!page.contains("made") && !page.contains(text(&finding["repo"])), "{page}");
    wait_for_event(&server, r#""route":"other""#);
    assert!(!server.log().contains("/v1/gossip"));
}

#[test]
fn a_fault_is_a_warning_in_the_log_and_the_server_stays_ready() {
    let world = World::with(&[("a.md", TYPO)]);
    world.nominate("a.md:1", &[]);
    world.commit_files(&[(".driveby.toml", "not toml")]);
    let server = Server::start(&world);
    let fault = wait_for_event(&server, "it will be tried again");
    assert!(fault["level"] == "warn" && text(&fault["message"]).contains(".driveby.toml"));
    assert!(is_ready(&server));
}

#[test]
fn a_standby_takes_over_and_outlives_a_restart_of_the_database() {
    let (world, postgres) = (World::with(&[("a.md", TYPO), ("b.md", TYPO)]), Postgres::start());
    let place = world.with_env("DRIVEBY_DATABASE_URL", postgres.new_database());
    let mut first = Server::start_as(&world, &place);
    first.wait_until_active();
    let token = first.token("agents", "nominator", &[]);
    let elsewhere = place.with_env("DRIVEBY_HOME", world.outside("second"));
    assert_eq!(elsewhere.ok(&[])["engine_running"], true);
    let mut second = Server::start_as(&world, &elsewhere);
    wait_for_event(&second, "stands by");
    second.get("/healthz", None).ok();
    second.get("/readyz", None).fails(503, "unavailable");
    second.post("/v1/status", &token, &json!({})).fails(503, "unavailable");
    assert_eq!([&first, &second].map(|it| metric(it, "active")), [Some(1.0), Some(0.0)]);

    first.kill();
    second.wait_until_active();
    has_it_proposed(&place, "a.md:1");

    postgres.stop();
    wait_until("it is not ready", || !is_ready(&second));
    second.get("/healthz", None).ok();
    assert_eq!(metric(&second, "active"), Some(0.0));
    postgres.restart();
    second.wait_until_active();
    has_it_proposed(&place, "b.md:1");
    assert!(!second.has_exited());
}

#[test]
fn no_secret_reaches_the_log() {
    let (world, postgres) = (World::with(&[("a.md", TYPO)]), Postgres::start());
    let database = postgres.new_database();
    let password = database.rsplit_once('@').unwrap().0.rsplit_once(':').unwrap().1;
    // It has no shape by which it could be told, and a repository's name carries it into the log.
    let forge_token = "plainwordsonly";
    let place = (world.clone_to(forge_token, &[]))
        .with_env("DRIVEBY_DATABASE_URL", &database)
        .with_env("DRIVEBY_FORGE_TOKEN", forge_token)
        .with_env("DRIVEBY_WEBHOOK_SECRET", "between-us-two")
        .with_env("DRIVEBY_LOG", "debug");
    place.git(&["remote", "remove", "origin"]);
    let server = Server::start_as(&world, &place);
    server.wait_until_active();
    has_it_proposed(&place, "a.md:1");
    assert!(text(&wait_for_event(&server, "a finding moved")["repo"]).contains("[redacted]"));

    let token = server.token("people", "operator", &[]);
    let made =
        text(&server.client(&token).ok(&["token", "create", "more", "--role", "worker"])["token"])
            .to_owned();
    server.get(&format!("/{token}?token={token}"), Some(&token));
    server.post("/v1/show", &token, &json!({"id": token}));
    server.post("/v1/status", &format!("{made}x"), &json!({})).fails(401, "unauthenticated");
    server.send(
        "POST",
        "/mcp",
        Some(&token),
        &[("Mcp-Protocol-Version", &token)],
        token.as_bytes(),
    );
    server
        .send("POST", "/webhooks/gitlab", None, &[("X-Gitlab-Token", "between-us-two")], b"")
        .ok();
    postgres.stop();
    wait_for_event(&server, "starting over");
    wait_for_event(&server, "/webhooks/gitlab");

    let log = server.log();
    for secret in [password, forge_token, "between-us-two", &token, &made] {
        assert!(!log.contains(secret), "{secret}\n{log}");
    }
}

#[test]
fn between_polls_an_idle_repository_costs_no_git_and_no_request() {
    let (world, github, repo) = on_github(&[("a.md", TYPO)]);
    repo.sweep();
    let (git, runs) =
        (world.command("sh").args(["-c", "command -v git"]).output(), world.outside("runs"));
    let git = String::from_utf8(git.unwrap().stdout).unwrap();
    world.install("git", &format!("echo >> '{}'; exec '{}' \"$@\"", runs.display(), git.trim()));
    let server = Server::start_as(&world, &repo);
    let wait_for_rounds = |more: f64| {
        let wanted = metric(&server, "rounds_total").map(|rounds| rounds + more);
        wait_until("it has gone round", || {
            std::thread::sleep(std::time::Duration::from_millis(200));
            metric(&server, "rounds_total") >= wanted
        });
        (fs::read(&runs).unwrap().len(), github.take_requests().len())
    };
    let (at_first, _) = wait_for_rounds(3.0);
    assert_eq!(wait_for_rounds(2.0), (at_first, 0));
}
