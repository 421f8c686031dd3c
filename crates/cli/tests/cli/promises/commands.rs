//! What each command prints with `--json`.

use std::collections::{BTreeMap, BTreeSet};

use driveby_engine::commands::*;
use driveby_engine::{Command, Error};
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::shape::{Shapes, of_document};
use crate::fleet::Server;
use crate::manual::help;
use crate::world::{TYPO, World};

/// Each command line with its shape, and the lines of each type that those name.
pub(super) fn typed() -> (Vec<(&'static str, String)>, BTreeMap<String, String>) {
    let mut schemas = SchemaSettings::draft2020_12().for_serialize().into_generator();
    macro_rules! answers {
        ($($line:literal $command:ty,)*) => {
            vec![$(($line, schemas.subschema_for::<<$command as Command>::Response>())),*]
        };
    }
    let mut answers = answers! {
        "driveby" Status,
        "driveby nominate" NominateOrSpool,
        "driveby sweep" Sweep,
        "driveby run" Run,
        "driveby list" List,
        "driveby show" Show,
        "driveby next" Next,
        "driveby release" Rule,
        "driveby dismiss" Rule,
        "driveby retry" Rule,
        "driveby pause" Pause,
        "driveby resume" Resume,
        "driveby pool" PoolStatus,
        "driveby pool arm" Arm,
        "driveby pool status" PoolStatus,
        "driveby pool drain" Drain,
        "driveby pool lock" Lock,
        "driveby pool unlock" Unlock,
        "driveby clusters" ListClusters,
        "driveby clusters --from" ClusterFile,
        "driveby clusters show" ShowCluster,
        "driveby clusters merge" RuleOnCluster,
        "driveby clusters split" RuleOnCluster,
        "driveby clusters mute" RuleOnCluster,
        "driveby clusters unmute" RuleOnCluster,
        "driveby clusters workaround" RuleOnCluster,
        "driveby clusters promote" RuleOnCluster,
        "driveby known" Known,
        "driveby retro" Retro,
        "driveby improve --stop" StopImproving,
        "driveby improve --forget" ForgetStep,
        "driveby watch" Watch,
        "driveby watch --stop" StopWatching,
        "driveby insights" Insights,
        "driveby insights --explain" Explain,
        "driveby feedback" Feedback,
        "driveby context" ShowContext,
        "driveby drill" Drill,
        "driveby autonomy" Autonomy,
        "driveby report" Report,
        "driveby verify" Verify,
        "driveby key" Key,
        "driveby key rotate" Key,
        "driveby token" ListTokens,
        "driveby token create" CreateToken,
        "driveby token list" ListTokens,
        "driveby token revoke" RevokeToken,
        "driveby repos" ListRepos,
        "driveby repos list" ListRepos,
        "driveby repos add" Enrol,
        "driveby repos add --installation" FollowInstallation,
        "driveby repos remove" RemoveRepo,
        "driveby store move" MoveStore,
        "driveby store backup" BackUp,
        "driveby store restore" Restore,
        "driveby store expire" Expire,
        "driveby init" Init,
        "driveby connect" Connect,
        "driveby connect --issue-form" OfferIssueForm,
        "driveby checks" ListChecks,
        "driveby checks --try" TryChecks,
        "driveby doctor" Doctor,
    };
    answers.extend([
        ("driveby audit", schemas.subschema_for::<Vec<AuditFinding>>()),
        ("driveby gate", schemas.subschema_for::<Judged>()),
        ("driveby improve", schemas.subschema_for::<Improved>()),
        ("driveby improve --guard", schemas.subschema_for::<GuardReport>()),
        ("driveby store export .events[]", schemas.subschema_for::<LoggedEvent>()),
        ("any error .error", schemas.subschema_for::<Error>()),
    ]);
    let mut shapes = Shapes::among(schemas.definitions());
    let answers = answers.iter().map(|(line, schema)| (*line, shapes.describe(schema.as_value())));
    (answers.collect(), shapes.definitions())
}

#[test]
fn typed_answers_keep_their_shapes() {
    let (answers, types) = typed();
    let answers =
        String::from_iter(answers.iter().map(|(line, shape)| format!("{line}: {shape}\n")));
    insta::assert_snapshot!("commands", answers + "\n" + &String::from_iter(types.into_values()));
}

#[test]
fn untyped_answers_keep_their_shapes() {
    let world = World::with(&[("a.md", TYPO)]);
    world.nominate("a.md:1", &[]);
    let fields = |document: Value| {
        let names = document.as_object().unwrap().keys();
        Value::from_iter(names.map(|name| (name.clone(), json!([]))))
    };
    let mut documents = vec![
        ("gossip", world.ok(&["gossip", "the build is slow"])),
        ("gossip --flush", world.ok(&["gossip", "--flush"])),
        ("gossip --version", world.ok(&["gossip", "--version"])),
        ("gossip's error", world.call(&["gossip", " "]).json()),
        ("driveby's error", world.call(&["show", "f9"]).json()),
        ("driveby completions", world.ok(&["completions", "bash"])),
        ("driveby store export", fields(world.ok(&["store", "export"]))),
    ];
    let server = Server::start(&world);
    let client = server.client(&server.token("agents", "nominator", &[]));
    documents.push(("gossip --flush to a server", client.ok(&["gossip", "--flush"])));
    documents.push(("driveby serve", server.announcement()));
    let lines = documents.iter().flat_map(|(line, it)| of_document(&format!("{line} "), it));
    insta::assert_snapshot!("untyped", String::from_iter(lines));
}

#[cfg(feature = "temporal")]
#[test]
fn a_worker_says_that_it_has_stopped() {
    use rustix::process::{Pid, Signal, kill_process};

    let world = World::init(&[]);
    let server = Server::start(&world);
    let worker = server.client(&server.token("worker", "worker", &[]));
    let mut work = worker.driveby(&["--json", "work"]);
    let temporal = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    temporal.set_nonblocking(true).unwrap();
    work.env("DRIVEBY_TEMPORAL_ADDRESS", temporal.local_addr().unwrap().to_string());
    let mut work = work.spawn().unwrap();
    crate::world::wait_until("it calls Temporal", || {
        assert_eq!(work.try_wait().unwrap(), None);
        temporal.accept().is_ok()
    });
    kill_process(Pid::from_child(&work), Signal::TERM).unwrap();
    let reply = crate::world::Reply::from(work.wait_with_output().unwrap());
    assert_eq!(reply.exits(0).json(), json!({"stopped": true}));
}

#[test]
fn no_command_is_left_out() {
    let untyped = ["gossip", "completions", "serve", "work", "store export"];
    // `store` is only a group, and the others speak an agent's protocols.
    let elsewhere = ["store", "mcp", "hook"];
    let others = untyped.into_iter().chain(elsewhere).map(|name| format!("driveby {name}"));
    let known = BTreeSet::from_iter(typed().0.into_iter().map(|it| it.0.into()).chain(others));
    let missing =
        Vec::from_iter(help::ALL.iter().map(|it| &it.0).filter(|it| !known.contains(*it)));
    assert!(missing.is_empty(), "no shape is promised for {missing:?}");
}
