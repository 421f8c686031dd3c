//! Writes the back-up of the newest format: the binary makes the engine's common records, and
//! specimens give every variant of the rest.

use driveby_core::insight::{Insight, Notice, Signal};
use driveby_core::revert::{Landing, Scan};
use driveby_core::{
    Actor, Attempt, Breaker, Cluster, ClusterId, Demotion, Digest, Event, EventKind, Filing,
    Finding, FindingId, Flood, Grant, IncomingIssue, Judge, Line, LineId, Pause, Proposal, RepoId,
    Repository, Timestamp,
};
use driveby_store::{
    FollowedInstallation, IssuedToken, Record, Removal, RetroItem, SessionTally, Store, StoreError,
    Transaction,
};
use driveby_testkit::{Postgres, Temporal};
use schemars::JsonSchema;

use super::rarities;
use super::specimens::{each, first, specimens};
use crate::fleet::Server;
use crate::fleet::work_process::{Kit, WorkProcess};
use crate::world::{Repo, TYPO, World, wait_until};

pub(super) type Result<T = ()> = std::result::Result<T, StoreError>;

const CHECK: &str = "[checks.value]\nrun = 'grep -qx 42 \"$DRIVEBY_PATH\"'\n";
const CONFIG: &str = "
agents.fixer.command = 'echo 42 | tee a.value'
clusters.model = 'off'
watch.plugins.quiet.run = 'echo []'
";
const AT: Timestamp = Timestamp(1);

pub(super) fn write_anew(file: &str) {
    let files =
        [(".driveby.toml", CHECK), ("a.md", TYPO), ("a.value", "41\n"), ("b/old.md", "Old\n")];
    let world = World::with(&files);
    let url = Postgres::shared().new_database();
    let place = world.with_env("DRIVEBY_DATABASE_URL", &url);
    work_alone(&world, &place);
    work_through_a_worker(&world, &place, &url);
    let store = Store::postgres(&url.parse().unwrap()).unwrap();
    store.write(|store| add_specimens(store).and_then(|()| add_the_rest(store))).unwrap();
    store.write(rarities::add).unwrap();
    place.ok(&["store", "backup", "whole.jsonl"]);
    std::fs::write(file, without_this_machine(&world, &world.read("whole.jsonl"))).unwrap();
}

fn without_this_machine(world: &World, backup: &str) -> String {
    let host = format!("@{}", rustix::system::uname().nodename().to_string_lossy());
    let rows = backup[..=backup.trim_end().rfind('\n').unwrap()]
        .replace(world.outside("").to_str().unwrap(), "/home/alice/")
        .replace(&host, "@laptop");
    format!("{rows}{{\"sha256\":\"{}\"}}\n", Digest::of(rows.as_bytes()).as_str())
}

fn work_alone(world: &World, place: &Repo) {
    world.configure(CONFIG);
    place.sweep();
    world.git(&["merge", "--ff-only", &world.only_branch()]);
    place.run_once();
    for branch in ["one", "other"] {
        world.git(&["switch", "-qc", branch, "main"]);
        world.commit_files(&[("a.md", &format!("{branch} needs `b/old.md`"))]);
    }
    world.git(&["switch", "-q", "main"]);
    world.git(&["rm", "-q", "b/old.md"]);
    world.git(&["commit", "-qm", "Remove what the branches need"]);
    place.ok(&["watch"]);
    place.ok(&["drill", "--count", "2", "--seed", "1"]);
    place.ok(&["gossip", "the linter takes ten minutes"]);
    place.ok(&["clusters"]);
}

/// An order is removed once it is concluded, so a trigger keeps a copy.
fn work_through_a_worker(world: &World, place: &Repo, url: &str) {
    let sql = |sql| Postgres::shared().sql(url, sql);
    sql("CREATE TABLE kept (LIKE orders);
         CREATE RULE keep AS ON DELETE TO orders DO ALSO INSERT INTO kept VALUES (OLD.*)");
    let temporal = Temporal::start();
    let config = format!("{CONFIG}temporal.address = '{}'", temporal.address());
    world.configure(&config);
    let server = Server::start_as(world, place);
    server.wait_until_active();
    let kit = Kit { url: server.url.clone(), token: server.token("hands", "worker", &[]), config };
    let _worker = WorkProcess::start(world, &kit, &[]);
    let finding = place.nominate("a.value:1", &["--check", "value"]);
    wait_until("it is proposed", || place.show(&finding)["state"] == "proposed");
    drop(server);
    sql("INSERT INTO orders SELECT * FROM kept");
}

pub(super) fn noticed() -> Event {
    Event { at: AT, by: Actor::engine(), kind: EventKind::Noticed, detail: String::new() }
}

/// `unique` points to text that no two may share.
fn insert_each<T: Record + JsonSchema>(store: &Transaction<'_>, unique: &[&str]) -> Result {
    specimens::<T>().into_iter().try_for_each(|specimen| {
        let numbered = |id| unique.iter().fold(specimen.with("/id", id), |it, at| it.with(at, id));
        store.insert(|id| numbered(id).read::<T>(), &noticed()).map(drop)
    })
}

fn add_specimens(store: &Transaction<'_>) -> Result {
    insert_each::<Repository>(store, &["/identity"])?;
    insert_each::<Finding>(store, &[])?;
    insert_each::<Attempt>(store, &[])?;
    insert_each::<Proposal>(store, &[])?;
    insert_each::<IncomingIssue>(store, &["/link/key"])?;
    insert_each::<Filing>(store, &[])?;
    for (id, cluster) in (100..).zip(each::<Cluster>()) {
        store.save_cluster(Cluster { id: ClusterId(id), ..cluster }, &noticed())?;
    }
    for (id, landing) in (2..).zip(each::<Landing>()) {
        store.save_landing(&Landing { finding: FindingId(id), ..landing })?;
    }
    for (id, scan) in (2..).zip(each::<Scan>()) {
        store.save_scan(RepoId(id), &scan)?;
    }
    let signals = Signal::BUILT_IN.into_iter().chain(Signal::plugin("quiet"));
    for (signal, specimen) in signals.zip(specimens::<Insight>().into_iter().cycle()) {
        let specimen = specimen.with("/id", store.next_insight()?).with("/seen/signal", signal);
        store.save_insight(&specimen.read())?;
    }
    for (number, specimen) in specimens::<Grant>().into_iter().enumerate() {
        let grant = specimen.with("/name", format!("token-{number}")).read();
        let (digest, created_by) = (number.to_string().repeat(64), Actor::engine());
        store
            .issue_token(&IssuedToken { grant, digest, created_at: AT, created_by }, &noticed())?;
    }
    for (number, specimen) in specimens::<Notice>().into_iter().enumerate() {
        store.save_notice(&specimen.with("/developer", number).read())?;
    }
    for (number, specimen) in specimens::<Flood>().into_iter().enumerate() {
        store.save_flood(&specimen.with("/nominator", number).read(), None)?;
    }
    each::<Demotion>().try_for_each(|demotion| store.demote(&demotion))?;
    each::<Event>().try_for_each(|event| store.log_expiry(&event))?;
    for (line, judge) in each::<Line>().zip(each::<Judge>().collect::<Vec<_>>().iter().cycle()) {
        store.pin_lines(&[store.add_line(&line)?], *judge)?;
    }
    store.save_breaker(Some(&first::<Breaker>()), &noticed())?;
    store.save_pause(Some(&first::<Pause>()), &noticed())
}

fn add_the_rest(store: &Transaction<'_>) -> Result {
    let (agent, repo) = (Actor::new("codex", "laptop", Some("1")), Some(RepoId(1)));
    store.save_intent("marker", Some(AT))?;
    store.is_first_delivery("for ever")?;
    store.merge_clusters(ClusterId(99), ClusterId(100))?;
    store.queue_for_the_distiller(&[(LineId(2), &agent)])?;
    store.end_side_run(store.begin_side_run(AT, 9)?, 7, "a NUL \0, a tab \t and a 🦀")?;
    store.save_removal(RepoId(2), Some(Removal::ByHand), &noticed())?;
    store.save_removal(RepoId(3), Some(Removal::Uninstalled), &noticed())?;
    let [scope, url, owner] = ["example.com/a/*", "https://example.com", "a"].map(String::from);
    store.save_installation(&FollowedInstallation { scope, url, owner, due_at: AT }, None)?;
    store.save_told(&agent, "news")?;
    store.queue_retro(&agent, "/a/session.jsonl".as_ref(), "/a".as_ref(), AT)?;
    let tally = SessionTally {
        session: "1".into(),
        agent: agent.clone(),
        repo,
        tokens: 900,
        tool_calls: 9,
        failures: 2,
        emissions: 1,
    };
    store.save_session_tally("1", &tally)?;
    store.save_retro_item(&RetroItem {
        key: "retro/1/make".into(),
        signature: "make".into(),
        line: LineId(2),
        agent,
        repo,
        at: AT,
        transcript: "/a/session.jsonl".into(),
        line_in_transcript: 3,
        kind: "failure".into(),
        summary: "make failed".into(),
        count: 2,
        seconds_lost: 40,
        is_mended: false,
        dir: "/a".into(),
        command: Some("make".into()),
        places: vec!["a.c:1".into()],
        finding: Some(FindingId(1)),
    })
}
