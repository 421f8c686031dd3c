//! A client gets what a person at the server's own machine gets.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Team, gossip, hook};
use crate::fleet::Server;
use crate::forge::Hosted;
use crate::retro::{FILES, RED, Transcript};
use crate::world::{Cli, TYPO, id, text, texts, wait_until, write};

#[test]
fn a_sweep_is_fixed_ruled_on_and_read_as_it_is_on_the_server() {
    let surfaces = "[surfaces]\ncart = ['cart/**']\n";
    let team = Team::with(&[("a.md", TYPO), (".driveby.toml", surfaces)]);
    let laptop = team.laptop("ann", "operator", &[]);
    assert_eq!(laptop.ok(&["sweep", "--dry-run"]), team.world.ok(&["sweep", "--dry-run"]));
    let swept = laptop.sweep();
    assert_eq!(texts(&swept["findings"], "state"), ["proposed"], "{swept:#}");
    let branch = team.world.only_branch();
    assert_eq!(swept["proposals"][0]["branch"], branch);
    gossip(&laptop, &["the build cache is stale"]);
    assert_eq!(laptop.ok(&["clusters"])[0]["count"], 1);
    laptop.ok(&["clusters", "workaround", "c1", "clear it"]);
    laptop.ok(&["pool", "lock", "cart", "--by", "Ann"]);
    for line in [
        "list",
        "list --all --state proposed",
        "show f1",
        "show f9",
        "next",
        "release f1",
        "pool",
        "pool drain",
        "pool lock crat",
        "clusters show c1",
        "known the build cache is stale",
        "known something else entirely",
        "autonomy",
        "report --all",
        "report --labels /dev/null",
    ] {
        let args: Vec<_> = line.split(' ').collect();
        let (there, here) = (team.world.plain(&args), laptop.plain(&args));
        assert_eq!((here.code, here.stdout), (there.code, there.stdout), "{line}");
        // What the server remarks as it works goes to its log.
        assert!(here.code == Some(0) || there.stderr.ends_with(&here.stderr), "{line}");
    }

    laptop.git(&["fetch", "-q", team.world.dir.to_str().unwrap(), &format!("{branch}:fix")]);
    laptop.plain(&["verify", "fix"]).exits(0).says("your server's keys");
    laptop.plain(&["key", "rotate"]).exits(0).says("stays on the server");
    laptop.plain(&["verify", "fix"]).exits(0);
    laptop.ok(&["dismiss", "f1"]);
    wait_until("the branch is withdrawn", || team.world.branches().is_empty());
    laptop.ok(&["pause"]);
    laptop.plain(&[]).says("The engine is running").says("paused by ann:alice@");
    laptop.with_env("CLAUDECODE", "1").call(&["resume"]).fails(1, "needs-a-person");
    laptop.ok(&["retry", "f1"]);
    laptop.ok(&["resume"]);
    laptop.run_once();
    assert_eq!(laptop.states(), ["proposed"]);
    laptop.plain(&["run"]).exits(0).says("the server runs the engine");
    let kept = ["store.db", "signing.key"].map(|name| team.home_of("ann").join(name).exists());
    assert_eq!(kept, [false; 2]);
}

#[test]
fn lines_are_carried_from_a_clone_that_is_behind_or_ahead() {
    let team = Team::with(&[("a.md", TYPO), ("b.md", TYPO), ("c.sh", "echo 3\n")]);
    let laptop = team.laptop("ann", "nominator", &[]);
    team.world.ok(&["pause"]);
    team.world.commit_files(&[("a.md", &format!("# New\n\n{TYPO}"))]);
    assert_eq!(laptop.nominate("a.md:1", &[])["line"], 3);

    laptop.commit_files(&[("b.md", &format!("Not pushed, and mispelled.\n{TYPO}"))]);
    assert_eq!(laptop.nominate("b.md:2", &[])["line"], 1);
    laptop.call(&["nominate", "b.md:1", "wrong"]).fails(1, "fix-it-there");

    laptop.write("tests/c.sh", "[ $(sh c.sh) = 2 ]\n");
    let finding = laptop.nominate("c.sh:1", &["--run", "sh tests/c.sh", "--test", "tests/c.sh"]);
    let store = driveby_store::Store::sqlite(&team.world.home().join("store.db")).unwrap();
    let test = store.finding(id(&finding).parse().unwrap()).unwrap().unwrap().record.test;
    assert_eq!(test.unwrap().changes[0].path.as_str(), "tests/c.sh");
}

#[test]
fn a_commit_that_the_server_has_not_polled_is_fetched() {
    let hosted = Hosted::with(&[("a.md", "Fine.\n")]);
    let server = Server::start_as(&hosted.world, &hosted);
    server.wait_until_active();
    let client = server.client(&server.token("ann", "operator", &[]));
    client.run_once();
    hosted.advance(&[("new.md", TYPO)]);
    assert_eq!(client.nominate("new.md:1", &[])["class"], "typo");
    assert_eq!(client.ok(&["pool", "arm"])["phase"], "armed");
    assert_eq!(client.ok(&["pool", "drain"])["phase"], "drained");
    assert_eq!(client.ok(&["watch"])["faults"], json!([]));
    client.ok(&["repos", "remove", &format!("127.0.0.1/{}", hosted.gitea.project)]);
    client.call(&["nominate", "a.md:1", "wrong"]).fails(2, "not-found").says("driveby repos add");
}

#[test]
fn a_transcript_is_mined_here_and_only_what_was_found_travels() {
    let team = Team::with(&FILES);
    let laptop = team.laptop("ann", "nominator", &[]);
    team.world.ok(&["pause"]);
    let transcript = Transcript::new(&team.world, "s1").call("Bash", "cat private-notes", None);
    let file = transcript.fails_twice("sh check.sh", RED).save();
    let item = || laptop.ok(&["retro", &file])["transcripts"][0]["items"][0].clone();
    let (first, again) = (item(), item());
    assert_eq!([&first["new"], &again["new"]], [true, false]);
    assert_eq!([&first["finding"], &again["finding"]], ["f1", "f1"]);
    assert_eq!(laptop.list().len(), 1);

    let later = Transcript::new(&team.world, "s2").fails_twice("sh check.sh", RED).save();
    hook(&laptop, "SessionEnd", &later);
    wait_until("both sessions count", || laptop.ok(&["clusters", "--retro"])[0]["count"] == 2);
    let mut search = team.world.command("grep");
    let found = search.args(["-rl", "private-notes"]).arg(team.world.home()).output().unwrap();
    assert_eq!(found.stdout, b"");
}

#[test]
fn the_server_watches_for_a_developer_by_the_context_on_their_machine() {
    let team = Team::with(&[("a.md", "Fine.\n")]);
    let laptop = team.laptop("ann", "operator", &[]);
    let file = laptop.ok(&["context", "--init"])["file"].clone();
    assert!(text(&file).starts_with(team.home_of("ann").to_str().unwrap()), "{file}");
    write(text(&file).as_ref(), b"[preferences]\nnever = ['weather']\n");
    team.signal("the weather has turned");
    assert_eq!(laptop.ok(&["watch"])["insights"], json!([]));
    team.signal("the lock file is stale");
    let insight = laptop.ok(&["watch"])["insights"][0].clone();
    assert_eq!(insight["message"], "the lock file is stale");
    assert_eq!(laptop.ok(&[])["is_watched"], true);
    laptop.plain(&["insights", "--explain", &id(&insight)]).exits(0).says("lock file");
    assert_eq!(laptop.ok(&["feedback", &id(&insight), "useful"])["feedback"], "useful");
    assert_eq!(laptop.ok(&["context"])["preferences"]["never"], json!(["weather"]));
    assert_eq!(laptop.ok(&["watch", "--stop"])["was_watched"], true);
}

#[test]
fn a_developers_watch_leaves_the_sceptics_reading_to_the_servers_own() {
    let verdict = json!({"verdict": "INTERRUPT", "reason": "Everybody sets it up."});
    let command = json!(format!("printf %s '{verdict}'"));
    let config =
        format!("[watch]\nevery = '1h'\nsettle = '0s'\n[agents.sceptic]\ncommand = {command}\n");
    let files = [("README.md", "```sh\nsh tools/setup.sh\n```\n"), ("tools/setup.sh", "true\n")];
    let mut team = Team::configured(&config, &files);
    let laptop = team.laptop("ann", "operator", &[]);
    laptop.ok(&["watch"]);
    team.world.git(&["mv", "tools/setup.sh", "tools/prepare.sh"]);
    team.world.commit("Give the script a truer name");
    let watched = laptop.ok(&["watch"]);
    assert_eq!((&watched["insights"], &watched["unread"]), (&json!([]), &json!(1)));

    // It watches as soon as it starts.
    team.server.restart();
    wait_until("it is raised", || laptop.ok(&["insights"]) != json!([]));
    let raised = id(&laptop.ok(&["insights"])[0]);
    assert_eq!(laptop.ok(&["insights", "--explain", &raised])["sceptic"], verdict["reason"]);
}

#[test]
fn an_agent_nominates_over_mcp_and_its_hook_tells_it_of_the_bounce_once() {
    let team = Team::with(&[("a.md", "Fine.\n")]);
    let agent = team.laptop("ci", "nominator", &[]).with_env("CODEX_THREAD_ID", "s1");
    let mut mcp = agent.driveby(&["mcp"]).stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (mcp.stdin.take().unwrap(), mcp.stdout.take().unwrap());
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let arguments = json!({"location": "a.md:1", "claim": "a typo", "check": "typo"});
    let call = json!({"name": "nominate", "arguments": arguments});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    let answer = BufReader::new(output).lines().nth(1).unwrap().unwrap();
    let answer: Value = serde_json::from_str(&answer).unwrap();
    assert_eq!(answer["result"]["structuredContent"]["state"], "bounced", "{answer}");
    drop(input);
    mcp.wait().unwrap();
    // A hook gives up quickly on a machine that is busy.
    wait_until("it is told", || hook(&agent, "PostToolUse", "").contains("nomination f1"));
    wait_until("it is not told again", || hook(&agent, "PostToolUse", "").is_empty());
    assert!(!team.home_of("ci").join("store.db").exists());
}

#[test]
fn the_real_agents_pass_the_token_to_their_tools_and_hooks_and_no_file_holds_it() {
    let team = Team::with(&FILES);
    let token = team.server.token("ci", "nominator", &[]);
    let laptop = team.server.client_world(&token);
    laptop.commit_files(&FILES);
    laptop.git(&["remote", "add", "origin", &format!("https://{}.git", super::APP)]);
    laptop.init_agents();
    team.world.ok(&["pause"]);
    let check = ("shell", json!("sh check.sh"));
    let calls = [check.clone(), check, ("next", json!({}))];
    for (cli, sessions) in [(Cli::Claude, 1), (Cli::Codex, 2)] {
        let turn = laptop.agent_calls(cli, &laptop, &calls);
        assert!(turn.outputs[2].contains("All work is paused"), "{:?}", turn.outputs);
        let mined = || team.world.ok(&["clusters", "--retro"])[0]["agents"] == sessions;
        wait_until("its session-end hook has sent what it mined", mined);
    }
    // Codex itself may keep a copy of its environment.
    let mut search = laptop.command("grep");
    search.args(["-rlF", "--exclude-dir=shell_snapshots", "-e", &token]).arg(laptop.outside(""));
    assert_eq!(String::from_utf8_lossy(&search.output().unwrap().stdout), "");
}

#[test]
fn a_drill_runs_on_the_server_and_an_audit_nominates_there() {
    let skill = "---\nname: forms\ndescription: Fill in forms when asked to.\n---\nDo it.\n";
    let team = Team::with(&[("a.md", "You will receive it.\n"), ("skills/pdf/SKILL.md", skill)]);
    let laptop = team.laptop("ann", "operator", &[]);
    let drill = ["drill", "--count", "1", "--seed", "7"];
    assert_eq!(laptop.ok(&drill)["attacks"], 1);
    laptop.ok(&["pause"]);
    let found = laptop.call(&["audit", "--nominate", "--rule", "skill-name"]).exits(1).json();
    assert_eq!(team.world.show(&found[0]["nominated"])["path"], "skills/pdf/SKILL.md");
}
