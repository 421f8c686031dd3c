//! A token for some repositories, against every command that a server answers.

use std::collections::BTreeSet;

use driveby_engine::ENDPOINTS;
use serde_json::{Value, json};

use super::{APP, Team, enrol};
use crate::fleet::Answer;
use crate::world::{TYPO, id, text, wait_until};

/// Every word of the other repository's holds `vault`.
const VAULT: &str = "git.example/bank/vault";
const ABSENT: &str = "git.example/bank/absent";
const SHARED: &str = "the build cache is stale again";
const THEIRS: &str = "the vault door sticks";
/// They have tests of their own, and need an operator of every repository or act on tokens.
const ELSEWHERE: [&str; 4] = ["tokens/", "repos/", "export", "expire"];

/// The other repository has f1, its duplicate f2, f3 from c2, c1 with l1, and n1. c2 is shared.
fn team() -> (Team, String) {
    let team = Team::with(&[("a.md", TYPO), (".driveby.toml", "[surfaces]\ncart = ['a.md']\n")]);
    let vault = team.world.clone_to("vault", &[]).by("vault-agent");
    vault.git(&["remote", "remove", "origin"]);
    team.world.ok(&["pause"]);
    enrol(&vault, VAULT);
    assert_eq!(vault.nominate("a.md:1", &[])["duplicate_of"], "f1");
    team.signal("the vault is open");
    assert_eq!(id(&vault.ok(&["watch"])["insights"][0]), "n1");
    vault.ok(&["pool", "lock", "cart"]);
    let all = team.server.token("all", "operator", &[]);
    let said = |text, repo, agent| json!({"text": text, "repo": repo, "agent": agent});
    let lines = [
        said(THEIRS, VAULT, "vault-agent"),
        said(SHARED, VAULT, "vault-agent"),
        said(SHARED, APP, "ours"),
    ];
    team.server.post("/v1/gossip", &all, &json!({"lines": lines})).ok();
    wait_until("they are clustered", || vault.ok(&["known", SHARED])["matches"][0]["count"] == 2);
    vault.ok(&["clusters", "workaround", "c1", "kick the vault"]);
    vault.ok(&["clusters", "workaround", "c2", "ask the vault team"]);
    assert_eq!(vault.ok(&["clusters", "promote", "c2"])["finding"], "f3");
    std::fs::write(team.world.home().join("signals.json"), "[]").unwrap();
    let token = team.server.token("acme", "operator", &["git.example/acme/*"]);
    (team, token)
}

fn ask(team: &Team, token: &str, name: &str, repo: Option<&str>, body: &str) -> Answer {
    let mut headers = vec![("Driveby-Developer", "alice@example.com")];
    headers.extend(repo.map(|repo| ("Driveby-Repo", repo)));
    team.server.send("POST", &format!("/v1/{name}"), Some(token), &headers, body.as_bytes())
}

/// Each with a request that names the other repository's records, if it can name any.
fn requests() -> Vec<(&'static str, Value)> {
    let cluster = |ruling: &str| ("rule-on-cluster", json!({"ruling": ruling, "id": "c1"}));
    let labels = json!({"name": "labels", "text": r#"{"id": "n1", "action": "notify"}"#});
    let retro = json!({
        "session": "codex/1", "transcript": "/etc/passwd", "ended_at": 0, "tokens": 0,
        "tool_calls": 0, "failures": 0, "emissions": 0, "troubles": [], "mended": [],
    });
    let plain = ["status", "next", "autonomy", "pool-status", "whoami", "context", "pool-drain"];
    let more = ["pause", "resume", "key", "stop-watching", "watch", "pool-arm", "report"];
    let mut all = Vec::from_iter(plain.into_iter().chain(more).map(|name| (name, json!({}))));
    all.extend([
        ("list", json!({"all_repos": true})),
        ("list", json!({})),
        ("show", json!({"id": "f1"})),
        ("show", json!({"id": "f2"})),
        ("rule", json!({"id": "f1", "ruling": "dismiss"})),
        ("rule", json!({"id": "f2", "ruling": "retry"})),
        ("rule", json!({"id": "f1", "ruling": "release"})),
        ("nominate", json!({"repo": VAULT, "path": "a.md", "line": 1, "claim": "wrong"})),
        ("known", json!({"text": THEIRS})),
        ("known", json!({"text": SHARED})),
        ("clusters", json!({"channel": "gossip"})),
        ("cluster", json!({"id": "c1"})),
        ("cluster", json!({"id": "c2"})),
        cluster("mute"),
        cluster("unmute"),
        cluster("promote"),
        ("rule-on-cluster", json!({"ruling": "workaround", "id": "c1", "text": "x"})),
        ("rule-on-cluster", json!({"ruling": "merge", "from": "c1", "into": "c2"})),
        ("rule-on-cluster", json!({"ruling": "split", "lines": ["l1"]})),
        ("rule-on-cluster", json!({"ruling": "split", "lines": ["l3"]})),
        ("rule-on-cluster", json!({"ruling": "mute", "id": "c2"})),
        ("hearsay", json!({"names": ["door"]})),
        ("retro", retro),
        ("briefing", json!({"moment": "turn-start"})),
        ("briefed", json!({"keys": ["insight n1 0 alice@example.com"]})),
        ("insights", json!({"shown": "history"})),
        ("explain", json!({"id": "n1"})),
        ("feedback", json!({"id": "n1", "verdict": "noise"})),
        ("report", json!({"all_repos": true, "labels": labels})),
        ("key", json!({"rotate": true})),
        ("run", json!({"since": 0, "all_repos": true})),
        ("sweep", json!({"dry_run": true})),
        ("drill", json!({"count": 1000})),
        ("pool-lock", json!({"surface": "cart", "by": "Ann"})),
        ("pool-unlock", json!({"surface": "cart"})),
    ]);
    all
}

#[test]
fn the_table_has_every_served_command() {
    let names = ENDPOINTS.iter().map(|endpoint| endpoint.name);
    let served = names.filter(|name| !ELSEWHERE.iter().any(|it| name.starts_with(it)));
    let tried: BTreeSet<_> = requests().into_iter().map(|(name, _)| name).collect();
    assert_eq!(served.collect::<BTreeSet<_>>(), tried);
}

#[test]
fn another_repository_cannot_be_read_changed_or_told_from_one_that_is_not_there() {
    let (team, token) = team();
    let vault = team.world.at(team.world.outside("vault"));
    let state = || {
        let reads = ["list", "pool", "key", "insights --explain n1"];
        let mut state = reads.map(|line| vault.ok(&line.split(' ').collect::<Vec<_>>())).to_vec();
        for cluster in ["c1", "c2"].map(|id| vault.ok(&["clusters", "show", id])) {
            state.extend(["state", "workaround", "lines", "events"].map(|it| cluster[it].clone()));
        }
        state
    };
    let before = state();
    // Long enough not to turn up by chance in a key or a digest.
    let absent = [
        (VAULT, ABSENT),
        ("f1", "f900000001"),
        ("f2", "f900000002"),
        ("c1", "c900000001"),
        ("l1", "l900000001"),
        ("n1", "n900000001"),
    ];
    for (name, request) in requests() {
        let request = request.to_string();
        let twin = absent.iter().fold(request.clone(), |text, (it, other)| text.replace(it, other));
        for repo in [None, Some(APP), Some(VAULT)] {
            let answer = ask(&team, &token, name, repo, &request);
            let told = format!("{name} {request} in {repo:?}: {answer:?}");
            assert!(answer.status < 500 && !answer.body.contains("this is no `"), "{told}");
            let is_named = repo == Some(VAULT) || request.contains(VAULT);
            let unasked =
                if is_named { answer.body.replace(VAULT, "") } else { answer.body.clone() };
            assert!(!unasked.contains("vault"), "{told}");
            if is_named || twin != request {
                let nowhere = repo.map(|repo| if repo == VAULT { ABSENT } else { repo });
                let other = ask(&team, &token, name, nowhere, &twin);
                let said =
                    absent.iter().fold(other.body, |text, (it, other)| text.replace(other, it));
                assert_eq!((answer.status, answer.body), (other.status, said), "{told}");
            }
        }
    }
    assert_eq!(state(), before);

    let ours = |name, body: Value| ask(&team, &token, name, None, &body.to_string());
    let shared = ours("cluster", json!({"id": "c2"})).ok();
    let shown = ["count", "agents", "repo", "finding", "draft"].map(|it| &shared[it]);
    assert_eq!(json!(shown), json!([1, 1, APP, null, null]));
    assert_eq!(ours("clusters", json!({"channel": "gossip"})).ok().as_array().unwrap().len(), 1);
    assert_eq!(ours("status", json!({})).ok()["counts"], team.world.ok(&[])["counts"]);
    assert_eq!(ours("report", json!({})).ok()["eval_gate"]["gossip"]["promoted"], 0);
    for (name, body) in
        [("pause", json!({})), ("resume", json!({})), ("key", json!({"rotate": true}))]
    {
        ours(name, body).fails(403, "forbidden");
    }
}

#[test]
fn a_nominator_is_shown_no_transcript_refused_patch_or_other_agents_words() {
    let files = [("c.sh", "echo 3\n"), ("tests/c.sh", "[ $(sh c.sh) = 2 ]\n")];
    let mut team = Team::with(&files);
    let fixer = "[agents.fixer]\ncommand = 'echo pondering; echo true > tests/c.sh'\n";
    team.world.configure(&format!("{}{fixer}", super::CONFIG));
    team.server.restart();
    let (agent, boss) = (team.laptop("ci", "nominator", &[]), team.laptop("ann", "operator", &[]));
    let finding = agent.nominate("c.sh:1", &["--run", "sh tests/c.sh"]);
    super::gossip(&agent, &["my own words"]);
    boss.run_once();
    let shown = |repo: &crate::world::Repo| {
        let finding = repo.expect(&finding, "refused");
        let sample = repo.ok(&["clusters"])[0]["sample"].clone();
        [&finding["output"], &finding["transcript"], &sample].map(Value::is_string)
    };
    assert_eq!(shown(&agent), [false; 3]);
    assert_eq!(shown(&boss), [true; 3]);
    agent.call(&["dismiss", &id(&finding)]).fails(2, "forbidden");
}

#[test]
fn a_nominator_is_shown_the_proof_of_a_held_patch_only_once_that_is_released() {
    let files = [("auth/c.sh", "echo 3\n"), ("tests/c.sh", "[ $(sh auth/c.sh) = 2 ]\n")];
    let mut team = Team::with(&files);
    let fixer = "[agents.fixer]\ncommand = 'echo \"echo 2 # quince\" > auth/c.sh'\n";
    team.world.configure(&format!("{}{fixer}", super::CONFIG));
    team.server.restart();
    let (agent, boss) = (team.laptop("ci", "nominator", &[]), team.laptop("ann", "operator", &[]));
    let finding = agent.nominate("auth/c.sh:1", &["--run", "sh tests/c.sh"]);
    boss.run_once();
    assert!(text(&boss.expect(&finding, "held")["proof"]["diff"]).contains("quince"));
    let held = agent.expect(&finding, "held");
    assert!(held["proof"].is_null() && !held.to_string().contains("quince"), "{held:#}");

    boss.ok(&["release", &id(&finding)]);
    boss.run_once();
    assert!(text(&agent.expect(&finding, "proposed")["proof"]["diff"]).contains("quince"));
}
