//! Gossip over HTTP: what is kept of it, and how far one token's word goes.

use std::collections::HashSet;
use std::sync::Mutex;

use driveby_core::LineId;
use driveby_store::Store;
use driveby_testkit::Postgres;
use serde_json::{Value, json};

use super::Server;
use crate::world::{Repo, TYPO, World, id, text, texts, wait_until};

const LEXICAL: &str = "[clusters]\nmodel = 'off'\n";
const CACHE: &str = "the build cache is stale again";
const DISK: &str = "no space left on device";

fn world(config: &str) -> World {
    let world = World::with(&[("a.md", TYPO)]);
    world.configure(&format!("{LEXICAL}{config}"));
    world
}

fn from_sessions(text: &str, sessions: std::ops::Range<usize>) -> Vec<Value> {
    sessions.map(|session| json!({"text": text, "session": session.to_string()})).collect()
}

fn say(server: &Server, token: &str, lines: &[Value]) {
    for lines in lines.chunks(1000) {
        assert_eq!(
            server.post("/v1/gossip", token, &json!({"lines": lines})).ok()["stored"],
            lines.len()
        );
    }
}

/// Once they hold this many lines.
fn clusters_of(place: &Repo, lines: u64) -> Vec<Value> {
    let mut clusters = Vec::new();
    wait_until("the lines are clustered", || {
        clusters = place.ok(&["clusters", "--all"]).as_array().unwrap().clone();
        clusters.iter().map(|it| it["count"].as_u64().unwrap()).sum::<u64>() == lines
    });
    clusters
}

#[test]
fn lines_are_redacted_bounded_and_stored_once_for_each_token() {
    let world = world("");
    world.git(&["remote", "add", "origin", "https://git.example/acme/app.git"]);
    world.nominate("a.md:1", &[]);
    let server = Server::start(&world);
    let ours = server.token("ours", "nominator", &["git.example/acme/*"]);
    let theirs = server.token("theirs", "nominator", &["git.example/other/*"]);
    let secret = format!("ghp_{}", "aB3dE6gH9j".repeat(4).split_at(36).0);
    let line = json!({
        "id": "1", "text": format!("it wants\r\n\u{0}{secret} {}", "again ".repeat(200)),
        "at": i64::MAX, "agent": "ours:$(x)", "host": "h", "session": secret,
        "repo": "git.example/Acme/app", "commit": "not one",
    });
    let lines =
        json!({"lines": [line, line, {"id": "2", "text": " \n"}, {"id": "\u{0}", "text": "x"}]});
    let taken = server.post("/v1/gossip", &ours, &lines).ok();
    assert_eq!((&taken["stored"], &taken["repeated"]), (&json!(1), &json!(1)));
    assert_eq!(texts(&taken["refused"], "id"), ["2", "\u{0}"]);
    assert_eq!(server.post("/v1/gossip", &ours, &lines).ok()["repeated"], 2);
    assert_eq!(server.post("/v1/gossip", &theirs, &lines).ok()["stored"], 1);

    let shown = world.ok(&["clusters", "show", &id(&clusters_of(&world, 2)[0])]);
    let [first, second] = &shown["lines"].as_array().unwrap()[..] else { panic!("{shown}") };
    assert!(!shown.to_string().contains(&secret[4..]), "{shown}");
    assert_eq!(text(&first["text"]).chars().count(), 500);
    assert!(text(&first["agent"]).starts_with("ours:ours___x_@h/"), "{first}");
    assert!(text(&second["agent"]).starts_with("theirs:"), "{second}");
    assert!(text(&first["at"]).starts_with('2'), "{first}");
    assert_eq!((&first["repo"], &second["repo"]), (&json!("git.example/acme/app"), &Value::Null));

    let too_many = json!({"lines": from_sessions(CACHE, 0..1001)});
    server.post("/v1/gossip", &ours, &too_many).fails(413, "too-large");
    server.post("/v1/gossip", &ours, &json!({"text": CACHE})).fails(400, "usage");
}

#[test]
fn one_token_neither_fakes_a_crowd_nor_hides_one() {
    let world = world("");
    let mut server = Server::start(&world);
    let [loud, team] = ["loud", "team"].map(|name| server.token(name, "nominator", &[]));
    let operator = server.client(&server.token("boss", "operator", &[]));
    say(&server, &loud, &from_sessions(DISK, 0..2000));
    say(&server, &team, &from_sessions(CACHE, 0..3));
    let spread = |clusters: &[Value]| -> Vec<_> {
        clusters.iter().map(|it| (it["count"].as_u64(), it["agents"].as_u64())).collect()
    };
    let clusters = clusters_of(&operator, 2003);
    assert_eq!(spread(&clusters), [(Some(2000), Some(5)), (Some(3), Some(3))]);
    assert!(clusters[0]["score"].as_f64().unwrap() <= 5.0);
    // With no distiller, a promotion is a draft that is held.
    wait_until("both are promoted", || operator.clusters().iter().all(|it| it["state"] == "held"));
    let shown = operator.ok(&["clusters", "show", &id(&clusters[0])]);
    assert!(shown["draft"]["evidence"].as_array().unwrap().len() <= 5, "{shown}");
    assert_eq!(operator.ok(&["known", CACHE])["matches"][0]["agents"], 3);

    world.configure(&format!("{LEXICAL}sessions_per_token = 2"));
    server.restart();
    wait_until("they are counted afresh", || {
        operator.clusters().iter().all(|it| it["agents"] == 2)
    });
}

/// Words that no other number's line has.
fn trouble(number: usize) -> String {
    let digest = driveby_core::Digest::of(number.to_string().as_bytes());
    let letter = |it: char| char::from(b'g' + it.to_digit(16).unwrap() as u8);
    [0, 9, 18]
        .map(|at| digest.as_str()[at..at + 9].chars().map(letter).collect::<String>())
        .join(" ")
}

#[test]
fn a_flood_of_clusters_keeps_others_neither_off_the_list_nor_from_the_distiller() {
    let world = world("[agents.distiller]\ncommand = '''sleep 0.2; echo '{\"groups\":[]}' '''\n");
    world.ok(&["pause"]);
    let server = Server::start(&world);
    let [loud, team] = ["loud", "team"].map(|name| server.token(name, "nominator", &[]));
    let flood: Vec<_> = (0..40).flat_map(|number| from_sessions(&trouble(number), 0..5)).collect();
    say(&server, &loud, &flood);
    say(&server, &team, &from_sessions(CACHE, 0..3));
    let clusters = clusters_of(&world, 203);
    assert_eq!(clusters.iter().position(|it| it["sample"] == CACHE), Some(10));

    let first = world.plain(&["clusters", "--json", "--limit", "12"]).exits(0);
    assert!(first.stderr.contains("--skip 12"), "{first:?}");
    let rest = world.plain(&["clusters", "--json", "--skip", "12"]).exits(0);
    assert!(!rest.stderr.contains("--skip"), "{rest:?}");
    let ids = |page: &Value| page.as_array().unwrap().iter().map(id).collect::<Vec<_>>();
    assert_eq!([ids(&first.json()), ids(&rest.json())].concat(), ids(&json!(clusters)));

    world.ok(&["resume"]);
    let store = Store::sqlite(&world.home().join("store.db")).unwrap();
    let is_shown = |line| store.line(LineId(line)).unwrap().unwrap().shown;
    let mut waiting = Vec::new();
    wait_until("the team's lines are shown", || {
        waiting = store.tokens_with_unconsidered_lines().unwrap();
        !waiting.contains(&"team".into())
    });
    assert!(is_shown(203));
    assert_eq!(waiting, ["loud"]);
}

#[test]
fn list_gives_the_newest_and_says_how_to_get_the_rest() {
    let world = World::with(&[("a.md", "one\ntwo\nthree\n")]);
    ["a.md:1", "a.md:2", "a.md:3"].iter().for_each(|place| drop(world.nominate(place, &[])));
    let newest = world.plain(&["list", "--json", "--limit", "2"]).exits(0);
    assert_eq!(texts(&newest.json(), "id"), ["f2", "f3"]);
    assert!(newest.stderr.contains("--before f2"), "{newest:?}");
    let older = world.plain(&["list", "--json", "--limit", "1", "--before", "f2"]).exits(0);
    assert_eq!((texts(&older.json(), "id"), older.stderr.as_str()), (vec!["f1"], ""));
}

/// Writers send a line at a time until the server is killed under them.
fn no_acknowledged_line_is_lost(world: &World, place: &Repo, open: impl Fn() -> Store) {
    let mut server = Server::start_as(world, place);
    let token = server.token("team", "nominator", &[]);
    let (url, acknowledged) = (format!("{}/v1/gossip", server.url), Mutex::new(Vec::new()));
    let write = |writer: usize| {
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        for name in (0..).map(|number| format!("writer {writer} line {number}")) {
            let request = agent.post(&url).header("Authorization", format!("Bearer {token}"));
            if request.send(json!({"lines": [{"id": name, "text": name}]}).to_string()).is_err() {
                return;
            }
            acknowledged.lock().unwrap().push(name);
        }
    };
    std::thread::scope(|scope| {
        (0..16).for_each(|writer| drop(scope.spawn(move || write(writer))));
        // Dropped also if the wait fails, or else the writers would never end.
        let server = server;
        wait_until("lines are taken", || acknowledged.lock().unwrap().len() >= 300);
        drop(server);
    });
    let store = open();
    let all = Vec::from_iter((1..=store.last_line().unwrap().0).map(LineId));
    let lines = store.lines(&all).unwrap();
    let stored: HashSet<_> = lines.iter().map(|it| &it.line.text).collect();
    assert_eq!(stored.len(), lines.len());
    let acknowledged = acknowledged.into_inner().unwrap();
    assert_eq!(acknowledged.iter().find(|it| !stored.contains(it)), None);

    server = Server::start_as(world, place);
    let again = Vec::from_iter(acknowledged[..300].iter().map(|it| json!({"id": it, "text": it})));
    assert_eq!(server.post("/v1/gossip", &token, &json!({"lines": again})).ok()["repeated"], 300);
    clusters_of(place, store.last_line().unwrap().0.unsigned_abs());
}

#[test]
fn no_acknowledged_line_is_lost_to_kill_9_on_sqlite() {
    let world = world("");
    let open = || Store::sqlite(&world.home().join("store.db")).unwrap();
    no_acknowledged_line_is_lost(&world, &world, open);
}

#[test]
fn no_acknowledged_line_is_lost_to_kill_9_on_postgres() {
    let (world, url) = (world(""), Postgres::shared().new_database());
    let open = || Store::postgres(&url.parse().unwrap()).unwrap();
    no_acknowledged_line_is_lost(&world, &world.with_env("DRIVEBY_DATABASE_URL", &url), open);
}
