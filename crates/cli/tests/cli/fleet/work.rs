//! `driveby work`, on a real Temporal.

use std::fs::{self, File};
use std::process::Stdio;

use driveby_testkit::{Postgres, Temporal};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::Server;
use super::work_process::{HANDED_BACK, Kit, TOOK, WorkProcess, wait_for_a_time_out, workflow_of};
use crate::world::{PAUSE, Reply, Running, World, wait_until, write};

const CLAIM: &str = "the marmalade count is off by one";
const CHECK: &str = r#"
[checks.value]
run = 'echo quince-in-the-log; grep -qx damson-42 "$DRIVEBY_PATH"'
"#;

struct Fleet {
    server: Server,
    kit: Kit,
    temporal: Temporal,
    world: World,
}

impl Fleet {
    /// `settings` go under `[temporal]`.
    fn start(settings: &str) -> Self {
        let files = [(".driveby.toml", CHECK), ("a.value", "41\n"), ("b.value", "41\n")];
        let (world, temporal) = (World::with(&files), Temporal::start());
        let fixer = format!("file=$(grep -om1 '[ab].value'); {PAUSE}; echo damson-42 | tee $file");
        let config = format!(
            "[agents.fixer]\ncommand = '''{fixer}'''\n[temporal]\naddress = '{}'\n{settings}",
            temporal.address()
        );
        world.configure(&config);
        let server = Server::start(&world);
        let token = server.token("hands", "worker", &[]);
        Self { kit: Kit { url: server.url.clone(), token, config }, server, temporal, world }
    }

    fn nominate(&self, file: &str) -> Value {
        self.world.ok(&["nominate", &format!("{file}:1"), CLAIM, "--check", "value"])
    }

    fn worker(&self) -> WorkProcess {
        WorkProcess::start(&self.world, &self.kit, &[])
    }

    #[track_caller]
    fn wait_until_proposed(&self, finding: &Value) {
        wait_until("it is proposed", || {
            let state = self.world.show(finding)["state"].clone();
            state != "queued" && state != "working"
        });
        self.world.expect(finding, "proposed");
    }

    fn history(&self, attempt: &str) -> Vec<Value> {
        let (workflow, mut events) = (workflow_of(&self.temporal, attempt), Vec::new());
        wait_until("the workflow ends", || {
            events = self.temporal.history(&workflow);
            events.iter().any(|it| it["eventType"].as_str().is_some_and(is_an_ending))
        });
        events
    }
}

fn is_an_ending(event: &str) -> bool {
    event.strip_prefix("EVENT_TYPE_WORKFLOW_EXECUTION_").is_some_and(|it| it != "STARTED")
}

#[test]
fn a_stopping_worker_finishes_what_it_can_hands_back_the_rest_and_leaves_nothing_in_history() {
    // Neither time can pass, so whatever moves does so without waiting for one.
    let fleet = Fleet::start("heartbeat_timeout = '1h'\ngrace = '1h'");
    let findings = ["a.value", "b.value"].map(|file| fleet.nominate(file));
    let mut first = WorkProcess::start(&fleet.world, &fleet.kit, &["--slots", "2"]);
    wait_until("both slots are taken", || first.pauses().len() == 2);

    first.signal(Signal::TERM);
    wait_until("it is stopping", || first.log().contains("stopping"));
    fs::remove_file(&first.pauses()[0]).unwrap();
    wait_until("one is finished", || first.attempts("finished an attempt").len() == 1);
    first.signal(Signal::TERM);
    assert_eq!(first.wait(), Some(0));
    let handed_back = first.attempts(HANDED_BACK);
    assert_eq!((handed_back.len(), first.pauses().len()), (1, 0), "{}", first.log());

    let second = fleet.worker();
    second.wait_until_paused();
    second.go_on();
    findings.iter().for_each(|finding| fleet.wait_until_proposed(finding));
    assert_eq!(second.attempts(TOOK), handed_back);

    for attempt in first.attempts(TOOK) {
        let history = fleet.history(&attempt);
        let input = &history[0]["workflowExecutionStartedEventAttributes"]["input"]["payloads"];
        assert_eq!(*input, json!([attempt]));
        let history = Value::from(history).to_string();
        for private in ["marmalade", "quince", "damson", ".value", &fleet.kit.token] {
            assert!(!history.contains(private), "{private}: {history}");
        }
        assert!(history.len() < 16 << 10, "{history}");
    }
    let logs = [first.log(), second.log(), fleet.server.log()];
    assert!(logs.iter().all(|log| !log.contains(&fleet.kit.token)));
}

#[test]
fn a_worker_that_thaws_stops_the_attempt_that_another_has_taken_over() {
    let fleet = Fleet::start("heartbeat_timeout = 3\ndeliveries = 50");
    let finding = fleet.nominate("a.value");
    let frozen = fleet.worker();
    frozen.wait_until_paused();
    frozen.signal(Signal::STOP);
    let (attempt, stale) = (frozen.attempts(TOOK).remove(0), frozen.pauses().remove(0));
    wait_for_a_time_out(&fleet.temporal, &attempt);

    let other = fleet.worker();
    other.wait_until_paused();
    frozen.signal(Signal::CONT);
    wait_until("its checkout is gone", || !stale.exists());
    wait_until("the fix is made", || {
        other.go_on();
        frozen.go_on();
        fleet.world.show(&finding)["state"] == "proposed"
    });
    assert_eq!(other.attempts(TOOK)[0], attempt);
    fleet.world.only_branch();
}

#[test]
fn a_worker_completes_a_fetch_that_was_cut_short_and_stops_once_its_token_is_revoked() {
    let fleet = Fleet::start("");
    let mut worker = fleet.worker();
    let fix = |file| {
        let finding = fleet.nominate(file);
        worker.wait_until_paused();
        worker.go_on();
        fleet.wait_until_proposed(&finding);
    };
    fix("a.value");

    // Git unpacks a commit before its files.
    fleet.world.commit_files(&[("c.value", "41\n")]);
    let head = fleet.world.git(&["rev-parse", "HEAD"]);
    let object = format!("objects/{}/{}", &head[..2], &head[2..]);
    let commit = fs::read(fleet.world.dir.join(".git").join(&object)).unwrap();
    write(&worker.only_clone().join(object), &commit);
    fix("b.value");

    fleet.world.ok(&["token", "revoke", "hands"]);
    let greeting = || fleet.server.get("/v1/attempts", Some(&fleet.kit.token));
    wait_until("the server knows of it", || greeting().status == 401);
    fleet.nominate("c.value");
    assert_eq!(worker.wait(), Some(2));
    assert!(worker.log().contains("ask its operator for a new one"), "{}", worker.log());
}

#[test]
fn a_worker_says_what_it_lacks_before_it_takes_any_work() {
    let Fleet { mut server, kit, temporal, world } = Fleet::start("");
    let nominator = server.token("agent", "nominator", &[]);
    let bare = world.with_env("DRIVEBY_HOME", world.outside("bare"));
    bare.call(&["work"]).fails(2, "bad-config").says("DRIVEBY_TEMPORAL_ADDRESS");
    bare.call(&["work", "--slots", "0"]).fails(2, "usage");

    let bare = bare.with_env("DRIVEBY_TEMPORAL_ADDRESS", temporal.address());
    bare.call(&["work"]).exits(2).says("DRIVEBY_URL");
    let with = |token: &str| server.pointed_here(&bare, token);
    with("no-such-token").call(&["work"]).fails(2, "unauthenticated");
    with(&nominator).call(&["work"]).fails(2, "forbidden");

    let worker = with(&kit.token);
    let config = world.outside("bare/config.toml");
    for (settings, named) in [
        ("namespace = 'nowhere'", "nowhere"),
        ("api_key_command = 'false'", "`api_key_command` failed"),
        ("api_key_env = 'UNSET'", "`api_key_env`"),
        ("tls_ca = 'absent.pem'", "absent.pem"),
        ("tls_key = 'key.pem'", "`tls_cert`"),
        ("tls = false\ntls_server_name = 'a'", "`tls = false`"),
        ("heartbeat_timeout = '5ms'", "`heartbeat_timeout`"),
        ("taskqueue = 'a'", "task_queue"),
    ] {
        write(&config, format!("[temporal]\n{settings}").as_bytes());
        worker.call(&["work"]).fails(2, "bad-config").says(named);
    }
    fs::remove_file(config).unwrap();
    let by_url =
        worker.with_env("DRIVEBY_TEMPORAL_ADDRESS", format!("http://{}", temporal.address()));
    by_url.call(&["work"]).fails(2, "bad-config").says("HOST:PORT");

    world.install("bwrap", "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1");
    worker.call(&["work"]).exits(2).says("sandbox");
    fs::remove_file(world.outside("bin/bwrap")).unwrap();
    server.kill();
    worker.call(&["work"]).fails(2, "unavailable").says(&kit.url);
}

#[test]
fn a_new_worker_waits_for_a_server_that_has_lost_its_database() {
    let (world, postgres, temporal) = (World::with(&[]), Postgres::start(), Temporal::start());
    let place = world.with_env("DRIVEBY_DATABASE_URL", postgres.new_database());
    let server = Server::start_as(&world, &place);
    server.wait_until_active();
    let config = format!("[temporal]\naddress = '{}'\n", temporal.address());
    let kit = Kit { url: server.url.clone(), token: server.token("hands", "worker", &[]), config };
    postgres.stop();
    wait_until("it is not ready", || server.get("/readyz", None).status == 503);
    let worker = WorkProcess::spawn(&world, &kit, &[]);
    wait_until("the worker waits", || worker.log().contains("waiting for the coordinator"));
    postgres.restart();
    wait_until("the worker starts", || worker.log().contains("taking attempts"));
}

#[test]
fn a_worker_uses_mutual_tls_and_a_key_command_and_trusts_no_other_server() {
    let fleet = Fleet::start("");
    let outside = fleet.world.at(fleet.world.outside("user"));
    for name in ["server", "client"] {
        let certify = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key \
             -out {name}.crt -subj /CN={name} -addext subjectAltName=DNS:{name}.test \
             -addext basicConstraints=CA:FALSE"
        );
        Reply::from(outside.command("openssl").args(certify.split(' ')).output().unwrap()).exits(0);
    }
    let mut front = outside.command("/usr/bin/python3");
    front.args(["-c", include_str!("tls_front.py"), fleet.temporal.address()]);
    front.stdout(File::create(outside.dir.join("port")).unwrap()).stderr(Stdio::null());
    let _front = Running::start(front);
    wait_until("it listens", || outside.read("port").ends_with('\n'));
    let trusting = |authority: &str| {
        let config = format!(
            "tls_ca = '~/{authority}.crt'\ntls_cert = '~/client.crt'\ntls_key = '~/client.key'\n\
             tls_server_name = 'server.test'\napi_key_command = 'echo medlar | tee ~/asked'"
        );
        let address = format!("127.0.0.1:{}", outside.read("port").trim());
        let config = fleet.kit.config.replace(fleet.temporal.address(), &address) + &config;
        Kit { config, ..fleet.kit.clone() }
    };

    let mut wary = WorkProcess::spawn(&fleet.world, &trusting("client"), &[]);
    wait_until("it names the cause", || wary.log().contains("certificate"));
    wary.signal(Signal::TERM);
    assert_eq!(wary.wait(), Some(0));
    assert!(!wary.log().contains("taking attempts"));

    let finding = fleet.nominate("a.value");
    let worker = WorkProcess::start(&fleet.world, &trusting("server"), &[]);
    worker.wait_until_paused();
    worker.go_on();
    fleet.wait_until_proposed(&finding);
    assert_eq!(outside.read("asked"), "medlar\n");
    assert!(!(wary.log() + &worker.log()).contains("medlar"));
}
