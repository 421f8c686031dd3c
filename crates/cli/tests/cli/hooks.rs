//! `driveby hook`: what it spools, what it tells, and that nothing makes it fail.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::world::{Reply, Repo, TYPO, World, id, text};

/// What waits in the home, oldest first.
pub(crate) fn spooled(world: &World) -> Vec<Value> {
    let spool = driveby_spool::Spool::new(Some(world.home()), world.outside("tmp"));
    let records = spool.inbox().map(|mut inbox| inbox.next_batch(100, drop).unwrap());
    records.into_iter().flatten().map(|record| serde_json::to_value(record).unwrap()).collect()
}

/// It must exit 0. Gives what it printed.
#[track_caller]
fn feed(repo: &Repo, args: &[&str], input: &[u8]) -> String {
    let mut hook = repo.driveby(args).stdin(Stdio::piped()).spawn().unwrap();
    // It may leave without reading.
    let _ = hook.stdin.take().unwrap().write_all(input);
    Reply::from(hook.wait_with_output().unwrap()).exits(0).stdout
}

fn event(repo: &Repo, name: &str, session: &str) -> Value {
    json!({"hook_event_name": name, "session_id": session, "cwd": repo.dir, "transcript_path": "/t.jsonl"})
}

/// Gives the context for the model, which is empty if there is none.
#[track_caller]
fn fire(repo: &Repo, event: &Value) -> String {
    let hook = ["hook", "--agent", "codex"];
    let printed = feed(&repo.at(".."), &hook, format!("\u{feff}{event}\r\n").as_bytes());
    if printed.is_empty() {
        return printed;
    }
    let output = &serde_json::from_str::<Value>(&printed).unwrap()["hookSpecificOutput"];
    assert_eq!(output["hookEventName"], event["hook_event_name"]);
    text(&output["additionalContext"]).into()
}

fn bounced(world: &World) -> Value {
    let finding = world.with_env("CODEX_THREAD_ID", "s1").nominate("a.md:1", &["--run", "true"]);
    world.run_once();
    world.expect(&finding, "bounced")
}

#[test]
fn a_session_leaves_its_activity_and_its_transcript_in_the_spool() {
    let world = World::with(&[("a.md", TYPO)]);
    for name in ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"] {
        assert_eq!(fire(&world, &event(&world, name, "s1")), "");
    }
    let records = spooled(&world);
    let bodies: Vec<_> = records.iter().map(|record| record["body"].clone()).collect();
    let end = json!({"session-end": {"transcript": "/t.jsonl"}});
    assert_eq!(bodies, [json!("activity"), json!("activity"), end]);
    assert_eq!(records[0]["origin"]["dir"], json!(world.dir));
    assert!(!world.home().join("store.db").exists());
}

#[test]
fn it_brings_home_what_a_sandboxed_shell_left_in_the_workspace() {
    let world = World::with(&[("a.md", TYPO)]);
    world.with_env("DRIVEBY_HOME", world.dir.join("a.md/home")).ok(&["gossip", "slow build"]);
    assert_eq!(spooled(&world).len(), 0);
    fire(&world, &event(&world, "PostToolUse", "s1"));
    assert_eq!(spooled(&world)[0]["body"]["gossip"], "slow build");
}

#[test]
fn each_bounce_is_told_once_and_only_to_its_nominator() {
    let world = World::with(&[("a.md", TYPO)]);
    let finding = bounced(&world);
    let (turn, mut tool) =
        (event(&world, "UserPromptSubmit", "s1"), event(&world, "PostToolUse", "s1"));
    assert_eq!(fire(&world, &event(&world, "UserPromptSubmit", "s2")), "");
    assert_eq!(fire(&world.with_env("DRIVEBY_INSIDE_AGENT", "1"), &turn), "");
    world.configure("a broken config is not read");
    let told = fire(&world, &turn);
    assert!(told.contains(&id(&finding)) && told.contains(text(&finding["reason"])), "{told}");
    assert_eq!([fire(&world, &turn), fire(&world, &tool)], ["", ""]);

    world.configure("");
    world.ok(&["retry", &id(&finding)]);
    world.run_once();
    tool["agent_id"] = "a subagent".into();
    assert_eq!(fire(&world, &tool), "");
    tool["agent_id"] = Value::Null;
    assert_eq!(fire(&world, &tool), told);
}

#[test]
fn news_is_told_while_the_store_is_locked_and_again_afterwards() {
    let world = World::with(&[("a.md", TYPO)]);
    bounced(&world);
    let turn = event(&world, "UserPromptSubmit", "s1");
    let store = driveby_store::Store::sqlite(&world.home().join("store.db")).unwrap();
    let told = store.write(|_| Ok::<_, driveby_store::StoreError>(fire(&world, &turn))).unwrap();
    assert!(told.contains("bounced"), "{told}");
    assert_eq!([fire(&world, &turn), fire(&world, &turn)], [told, String::new()]);
}

#[test]
fn inside_our_own_agent_it_does_nothing() {
    let world = World::with(&[("a.md", TYPO)]);
    let mut event = event(&world, "", "s1");
    event["source"] = "clear".into();
    for name in ["SessionStart", "UserPromptSubmit", "SessionEnd"] {
        event["hook_event_name"] = name.into();
        fire(&world.with_env("DRIVEBY_INSIDE_AGENT", "1"), &event);
    }
    assert!(!world.home().exists());
}

#[test]
fn it_starts_no_agent_and_calls_no_model_though_work_is_waiting() {
    let world = World::with(&[("a.md", TYPO)]);
    world.configure("agent = 'claude-code'");
    world.nominate("a.md:1", &[]);
    for program in ["claude", "codex", "bwrap"] {
        world.install(program, &format!("touch {}", world.outside("started").display()));
    }
    let model = driveby_testkit::ScriptedModel::start(|_| driveby_testkit::Reply::text("Hello."));
    let session = crate::agents::with_model(&world, &model);
    for name in ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"] {
        fire(&session, &event(&world, name, "s1"));
    }
    world.wait_until_quiet();
    assert!(model.requests().is_empty() && !world.outside("started").exists());
    assert_eq!(world.states(), ["queued"]);
}

#[test]
fn it_exits_with_zero_and_says_nothing_whatever_is_wrong() {
    let world = World::with(&[("a.md", TYPO)]);
    let turn = event(&world, "UserPromptSubmit", "s1");
    let usages: [&[&str]; 4] = [
        &["hook", "--no-such"],
        &["hook", "--agent"],
        &["--json", "hook", "extra"],
        &["-C", "/no/such", "hook"],
    ];
    for args in usages {
        assert_eq!(feed(&world, args, turn.to_string().as_bytes()), "");
    }
    let endless = [br#"{"prompt": ""#.as_slice(), &vec![b'x'; 17 << 20]].concat();
    for input in [b"".as_slice(), b"\xff\xfe", b"[]", br#"{"hook_event_name": 7}"#, &endless] {
        assert_eq!(feed(&world, &["hook"], input), "");
    }
    fs::write(world.home().join("store.db"), [b'x'; 4096]).unwrap();
    assert_eq!(fire(&world, &turn), "");
    assert_eq!(fire(&world.with_env("DRIVEBY_HOME", world.dir.join("a.md/home")), &turn), "");

    let mut left_waiting = world.driveby(&["hook"]).stdin(Stdio::piped()).spawn().unwrap();
    let _never_closed = left_waiting.stdin.take();
    assert!(left_waiting.wait().unwrap().success());
}
