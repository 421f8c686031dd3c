//! What is spooled arrives once, and nobody waits long for it.

use std::fs::{self, File};
use std::io::Read;

use driveby_core::{Line, LineId};
use driveby_store::Store;
use driveby_testkit::{ChaosProxy, Fault};

use super::{Impostor, Team, gossip, hook};
use crate::world::{TYPO, World, text, texts, wait_until};

fn lines(team: &Team) -> Vec<Line> {
    let store = Store::sqlite(&team.world.home().join("store.db")).unwrap();
    (1..).map_while(|id| store.line(LineId(id)).unwrap()).map(|heard| heard.line).collect()
}

#[test]
fn what_was_said_in_an_outage_arrives_once_though_acknowledgements_are_lost() {
    let mut team = Team::with(&[("a.md", TYPO), ("b.md", TYPO)]);
    team.world.ok(&["pause"]);
    let proxy = ChaosProxy::start(&team.server.url, 1);
    let laptop = team.laptop("ann", "nominator", &[]).with_env("DRIVEBY_URL", proxy.url());
    proxy.script(|_| Some(Fault::DropReply));
    assert!(laptop.nominate("a.md:1", &[])["id"].is_null());
    team.server.kill();
    for words in ["one", "two", "three"] {
        gossip(&laptop, &[words]);
    }
    hook(&laptop, "SessionStart", "");
    assert_eq!(laptop.nominate("b.md:1", &[])["source"], "nomination");
    let flushed = gossip(&laptop, &["--flush"]);
    assert_eq!(flushed["spooled"], 6, "{flushed}");
    assert_eq!(flushed["trouble"]["code"], "unavailable");

    team.server.restart();
    let mut faults = vec![None, Some(Fault::BadGatewayAfter), Some(Fault::RateLimit)];
    wait_until("the lines are stored, and not acknowledged", || {
        gossip(&laptop, &["--flush"]);
        lines(&team).len() == 3
    });
    proxy.script(move |_| faults.pop().flatten());
    wait_until("the spool is empty", || gossip(&laptop, &["--flush"])["spooled"] == 0);
    let said = lines(&team);
    assert_eq!(said.iter().map(|it| &*it.text).collect::<Vec<_>>(), ["one", "two", "three"]);
    assert!(said.iter().all(|it| it.repo.is_some() && it.agent.token() == Some("ann")));
    let findings = team.world.ok(&["list"]);
    assert_eq!(texts(&findings, "path"), ["a.md", "b.md"]);
    assert_eq!(texts(&findings, "source"), ["nomination"; 2]);
}

#[test]
fn the_background_sender_tries_again_by_itself() {
    let team = Team::with(&[("a.md", TYPO)]);
    let proxy = ChaosProxy::start(&team.server.url, 1);
    let mut faults = vec![Fault::BadGatewayBefore, Fault::RateLimit];
    proxy.script(move |_| faults.pop());
    let laptop = team.laptop("ann", "nominator", &[]).with_env("DRIVEBY_URL", proxy.url());
    gossip(&laptop, &["the cache is stale"]);
    wait_until("it arrives", || lines(&team).len() == 1);
    team.world.wait_until_quiet();
    assert_eq!(proxy.exchanges().len(), 3);
}

#[test]
fn a_server_that_hangs_holds_up_nobody() {
    let world = World::with(&[("a.md", TYPO)]);
    let server = Impostor::answering(None, "");
    let client = server.before(&world);
    // As a harness may, it waits for the end of a pipe that is none of the standard three.
    let mut shell = client.command("sh");
    shell.args(["-c", r#""$0" slow again 3>&1 >/dev/null"#, env!("CARGO_BIN_EXE_gossip")]);
    shell.spawn().unwrap().wait_with_output().unwrap();
    wait_until("the sender has called", || server.requests() == 1);
    let lock = File::open(world.home().join("sender.lock")).unwrap();
    assert!(lock.try_lock().is_err(), "the sender is still waiting for its first answer");
    gossip(&client, &["and again"]);
    assert_eq!(server.requests(), 1);

    let flushed = gossip(&client, &["--flush"]);
    assert_eq!(flushed["spooled"], 2);
    assert!(text(&flushed["trouble"]["message"]).contains("slow to answer"), "{flushed}");
    assert_eq!(hook(&client, "UserPromptSubmit", ""), "");
    assert_eq!(hook(&client, "SessionEnd", "/absent.jsonl"), "");
    let first = server.callers.lock().unwrap().remove(0);
    first.set_nonblocking(true).unwrap();
    assert!((&first).read_to_end(&mut Vec::new()).is_err(), "its first call is still open");
    fs::remove_dir_all(world.home()).unwrap();
}

#[test]
fn what_waited_in_an_untrusted_place_stays_untrusted() {
    let mut team = Team::with(&[("a.md", TYPO)]);
    team.world.ok(&["pause"]);
    let laptop = team.laptop("ann", "nominator", &[]);
    let homeless = laptop.with_env("DRIVEBY_HOME", laptop.dir.join("a.md/home"));
    // An agent's shell may have the address and no token.
    let confined = homeless.with_env("DRIVEBY_TOKEN", "").with_env("CODEX_THREAD_ID", "s1");
    assert_eq!(confined.nominate("a.md:1", &[])["source"], "untrusted-nomination");
    for number in 0..10 {
        assert_eq!(gossip(&confined.by(&format!("a{number}")), &["slow"])["spool"], "workspace");
    }
    wait_until("the spools are empty", || gossip(&homeless, &["--flush"])["spooled"] == 0);
    team.server.kill();
    let voices: Vec<_> = lines(&team).into_iter().map(|line| line.agent).collect();
    let is_named = |voice: &&driveby_core::Actor| !voice.as_str().starts_with("ann:others@spool");
    assert_eq!((voices.len(), voices.iter().filter(is_named).count()), (10, 8), "{voices:?}");
    assert_eq!(texts(&team.world.ok(&["list"]), "source"), ["untrusted-nomination"]);
}
