//! The store on PostgreSQL, and `driveby store`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use driveby_core::{Actor, Event, EventKind, Timestamp};
use driveby_store::{Store, StoreError};
use driveby_testkit::Postgres;
use serde_json::{Value, json};

use super::Server;
use crate::world::{Reply, Repo, Running, TYPO, World, text, wait_until, write};

const URL: &str = "DRIVEBY_DATABASE_URL";

fn world() -> World {
    World::with(&[("a.md", TYPO)])
}

fn on_postgres(place: &Repo) -> (Repo, String) {
    let url = Postgres::shared().new_database();
    (place.with_env(URL, &url), url)
}

#[track_caller]
fn discreet(reply: Reply) -> Reply {
    assert!(!format!("{reply:?}").contains(Postgres::PASSWORD), "{reply:?}");
    reply
}

fn log_of(place: &Repo, options: &[&str]) -> Vec<Value> {
    let lines = place.plain(&[&["store", "export"], options].concat()).exits(0).stdout;
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_fix_goes_through_postgres_and_no_child_or_message_has_the_password() {
    let world = world();
    let (shared, url) = on_postgres(&world);
    let seen = world.outside("environments");
    world.install("git", &format!("env >> {}; PATH=${{PATH#*:}} exec git \"$@\"", seen.display()));
    shared.sweep();
    assert_eq!(shared.states(), ["proposed"]);
    assert!(!world.home().join("store.db").exists());
    let seen = fs::read_to_string(seen).unwrap();
    assert!(seen.contains("DRIVEBY_HOME") && !seen.contains(Postgres::PASSWORD));
    discreet(shared.plain(&["doctor"])).says("postgres://driveby@127.0.0.1");

    for config in [format!("url = '{url}'"), format!("URL_Command = 'echo {url}'")] {
        world.configure(&format!("[store]\r\n{config}\r\n"));
        assert_eq!(world.states(), ["proposed"]);
    }
    for config in [
        format!("store = '{url}'"),
        format!("[store]\nurl = {url}"),
        format!("[store]\nurl = '{url}_gone'"),
        format!("[store]\nurl = '{url}?sslmode=perhaps'"),
        format!("[store]\nurl_command = 'echo {url}; false'"),
    ] {
        world.configure(&config);
        discreet(world.call(&["list"])).fails(2, "bad-config");
        discreet(world.plain(&["doctor"]));
    }
}

#[test]
fn local_work_on_a_store_that_a_server_leads_names_the_server_until_that_has_gone() {
    let world = world();
    let (shared, url) = on_postgres(&world);
    let mut server = Server::start_as(&world, &shared);
    server.wait_until_active();
    for command in [&["run"][..], &["run", "--once"], &["sweep"]] {
        shared.call(command).fails(1, "wrong-state").says("DRIVEBY_URL");
    }
    let elsewhere = shared.with_env("DRIVEBY_HOME", world.outside("elsewhere"));
    assert_eq!(elsewhere.ok(&[])["engine_running"], true);
    assert!(!server.log().contains(Postgres::PASSWORD));

    server.kill();
    let store = Store::postgres(&url.parse().unwrap()).unwrap();
    wait_until("the lead is free", || !store.is_led_by_another().unwrap());
    shared.sweep();
    assert_eq!(shared.states(), ["proposed"]);
}

#[test]
fn a_moved_store_goes_on_where_it_was_and_its_file_is_refused() {
    let world = world();
    let (shared, url) = on_postgres(&world);
    world.call(&["store", "move", &url]).fails(2, "not-found");
    world.sweep();
    world.call(&["store", "move"]).fails(2, "usage");

    let engine = Running::start(world.driveby(&["run"]));
    wait_until("it runs", || world.ok(&[])["engine_running"] == true);
    world.call(&["store", "move", &url]).fails(1, "wrong-state").says("at work");
    engine.kill();
    wait_until("it has stopped", || world.ok(&[])["engine_running"] == false);
    let (taken, taken_url) = on_postgres(&world);
    taken.ok(&["pause"]);
    world.call(&["store", "move", &taken_url]).fails(1, "wrong-state").says("holds data");

    shared.plain(&["doctor"]).says("has not been moved");
    let before = (world.list(), log_of(&world, &[]));
    discreet(world.plain(&["store", "move", &url])).exits(0).says(URL);
    assert_eq!((shared.list(), log_of(&shared, &[])), before);
    for command in [&["list"][..], &["sweep"], &["store", "move", &url]] {
        discreet(world.call(command)).fails(2, "bad-config").says("has been moved");
    }
    world.git(&["merge", "--ff-only", &world.only_branch()]);
    shared.run_once();
    assert_eq!(shared.states(), ["landed"]);
}

#[test]
fn a_backup_from_under_a_server_restores_on_both_databases() {
    let world = world();
    world.sweep();
    let _server = Server::start(&world);
    let path = world.outside("nightly.jsonl");
    let file = path.to_str().unwrap();
    world.call(&["store", "backup", "a.md"]).fails(2, "usage").says("is no back-up");
    world.call(&["store", "backup", "no/such/dir"]).fails(2, "usage");
    world.ok(&["store", "backup", file]);
    world.plain(&["store", "backup", file]).exits(0).says("signing.key");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    let whole = fs::read_to_string(&path).unwrap();

    let fresh = world.with_env("DRIVEBY_HOME", world.outside("fresh"));
    for (bad, code, words) in [
        (whole[..whole.len() - 30].to_owned(), "usage", "cut short"),
        (whole.replace("recieve", "receive"), "usage", "checksum"),
        (whole.replacen("format\":", "format\":99", 1), "fault", "upgrade"),
    ] {
        write(&world.outside("bad"), bad.as_bytes());
        fresh.call(&["store", "restore", "../bad"]).fails(2, code).says(words);
        assert!(!world.outside("fresh").exists());
    }
    for place in [on_postgres(&fresh).0, fresh] {
        place.plain(&["store", "restore", file]).exits(0).says("signing.key");
        assert_eq!(place.list(), world.list());
        place.call(&["store", "restore", file]).fails(1, "wrong-state").says("holds data");
    }
}

#[test]
fn the_audit_log_comes_whole_in_pages_to_an_operator_of_everything() {
    let world = world();
    assert_eq!(world.ok(&["store", "export"]), json!({"events": []}));
    world.ok(&["pause"]);
    let store = Store::sqlite(&world.home().join("store.db")).unwrap();
    let kind = EventKind::Expired;
    let on_day = |day: i64| Event {
        at: Timestamp(day * 86_400),
        by: Actor::engine(),
        kind,
        detail: "a\nb".into(),
    };
    let fill = |store: &driveby_store::Transaction<'_>| -> Result<(), StoreError> {
        (0..2100).try_for_each(|day| store.log_expiry(&on_day(day)))
    };
    store.write(fill).unwrap();
    let server = Server::start(&world);
    let operator = server.client(&server.token("all", "operator", &[]));
    let scoped = server.client(&server.token("some", "operator", &["example.com/a/*"]));

    let log = log_of(&world, &[]);
    assert!(log.len() > 2100 && log.iter().zip(1..).all(|(event, id)| event["id"] == id));
    assert_eq!(text(&log[0]["subject"]), "pause");
    assert_eq!(operator.ok(&["store", "export"]), json!({"events": log}));
    assert_eq!(log_of(&operator, &["--after", "1000"]), log[1000..]);
    assert_eq!(log_of(&world, &["--after", "1", "--since", "1970-01-03"]), log[3..]);
    operator.call(&["store", "export", "--since", "lately"]).fails(2, "usage");
    scoped.call(&["store", "export"]).fails(2, "forbidden");
    scoped.call(&["store", "expire"]).fails(2, "forbidden");
}

#[test]
fn every_command_refuses_a_store_from_a_newer_release() {
    let world = world();
    let (shared, url) = on_postgres(&world);
    shared.sweep();
    Postgres::shared().sql(&url, "INSERT INTO formats VALUES (999)");
    let rows = || Postgres::shared().sql(&url, "SELECT sum(last) FROM counters");
    let before = rows();
    for command in [
        "list",
        "sweep",
        "run",
        "pause",
        "clusters",
        "nominate a.md:1 typo",
        "serve --listen 127.0.0.1:0",
        "token list",
        "store export",
        "store expire",
        "store backup ../copy",
    ] {
        shared.call(&Vec::from_iter(command.split(' '))).fails(2, "fault").says("upgrade driveby");
    }
    assert_eq!(rows(), before);
}

#[test]
fn old_gossip_expires_by_command_or_in_the_loop_and_the_record_stays() {
    for by_command in [true, false] {
        let world = world();
        world.configure("[clusters]\nmodel = 'off'");
        let place = if by_command { world.at(".") } else { on_postgres(&world).0 };
        place.sweep();
        place.ok(&["gossip", "the linter takes ten minutes on every commit"]);
        assert_eq!(place.ok(&["clusters"]).as_array().unwrap().len(), 1);
        let (findings, log) = (place.list(), log_of(&place, &[]));
        let old = |place: &Repo| place.ok(&["store", "expire", "--dry-run"])["expired"].clone();
        assert_eq!(old(&place.later("+89d")), json!({}));

        let later = place.later("+91d");
        let foreseen = old(&later);
        assert_eq!(foreseen, json!({"lines": 1, "delivery_marks": 1, "activity": 1}));
        if by_command {
            world.configure("[retention]\ngossip = 'off'");
            later.plain(&["store", "expire"]).exits(0).says("Nothing has expired");
            world.configure("[clusters]\nmodel = 'off'");
            assert_eq!(later.ok(&["store", "expire"])["expired"], foreseen);
        } else {
            let _engine = Running::start(later.driveby(&["run"]));
            wait_until("it has expired", || log_of(&later, &[]).len() > log.len());
        }
        assert_eq!((old(&later), later.ok(&["clusters"])), (json!({}), json!([])));
        assert_eq!(later.list(), findings);
        let (was, added) = (log.len(), log_of(&later, &[]));
        assert_eq!((&added[..was], text(&added[was]["kind"])), (&log[..], "expired"));
    }
}
