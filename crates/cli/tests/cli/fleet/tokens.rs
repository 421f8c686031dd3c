//! Tokens: their life, and the limits that are charged to them.

use serde_json::{Value, json};

use super::Server;
use crate::world::{Reply, World, text, texts, wait_until};

#[test]
fn a_secret_is_shown_once_and_kept_nowhere() {
    let world = World::init(&[]);
    assert_eq!(world.ok(&["token", "list"]), json!([]));
    let create = ["token", "create", "CI", "--role", "Nominator", "--repo", "Git.example/Acme/*"];
    let printed = world.plain(&create).exits(0).stdout;
    let secret = printed.trim_end();
    let server = Server::start(&world);
    server.post("/v1/status", secret, &json!({})).ok();
    let line = json!({"lines": [{"text": format!("the server turned down {secret}")}]});
    assert_eq!(server.post("/v1/gossip", secret, &line).ok()["stored"], 1);

    let listed = world.ok(&["token", "list"]);
    assert_eq!(texts(&listed, "name"), ["ci"]);
    assert_eq!(listed[0]["repos"], json!(["git.example/acme/*"]));
    assert!(!listed.to_string().contains(secret));
    let mut grep = world.command("grep");
    grep.args(["-rlF", secret]).arg(world.outside(""));
    Reply::from(grep.output().unwrap()).exits(1);

    world.ok(&["token", "revoke", "ci"]);
    let log = world.plain(&["store", "export"]).exits(0);
    log.says("token ci").says("nominator for git.example/acme/*").says("revoked");
}

#[test]
fn bad_names_roles_and_scopes_make_no_token() {
    let world = World::init(&[]);
    let create =
        |name, role, repo| world.call(&["token", "create", name, "--role", role, "--repo", repo]);
    create("a b", "worker", "git.example/*").fails(2, "usage").says("letters, digits");
    create("ci", "admin", "git.example/*").fails(2, "usage").says("nominator, operator, worker");
    create("ci", "worker", "").fails(2, "usage");
    create("ci", "worker", "acme/*").fails(2, "usage").says("which host");
    world.call(&["token", "revoke", "ci"]).fails(2, "not-found");
    create("ci", "worker", "git.example/*").exits(0);
    create("CI", "operator", "git.example/*").fails(1, "wrong-state");
    assert_eq!(texts(&world.ok(&["token", "list"]), "role"), ["worker"]);
}

#[test]
fn a_new_token_works_at_once_and_a_revoked_one_never_again() {
    let world = World::init(&[]);
    let server = Server::start(&world);
    let root = server.token("root", "operator", &[]);
    let status = |token: &str| server.post("/v1/status", token, &json!({})).status;
    let create = ["token", "create", "ci", "--role", "nominator"];
    let first = text(&server.client(&root).ok(&create)["token"]).to_owned();
    assert_eq!(status(&first), 200);
    server.post("/v1/tokens/revoke", &root, &json!({"name": "ci"})).ok();
    assert_eq!(status(&first), 401);

    let second = server.token("ci", "nominator", &[]);
    assert_eq!((status(&second), status(&first)), (200, 401));
    world.ok(&["token", "revoke", "ci"]);
    wait_until("the server has heard of it", || status(&second) == 401);

    let misspelt = json!({"name": "ci", "role": "operator", "repo": ["git.example/a/b"]});
    server.post("/v1/tokens/create", &root, &misspelt).fails(400, "usage");
}

/// Typos on lines 1, 3, 5 and so on, and an opinion on line 2.
struct Nominating {
    server: Server,
    repo: String,
    world: World,
}

impl Nominating {
    fn start(limits: &str) -> Self {
        let lines = (0..9).map(|n| format!("Reader {n} will recieve mail.\nThat is {n}.\n"));
        let world = World::with(&[("a.md", &lines.collect::<String>())]);
        world.configure(&format!("[limits]\n{limits}\n"));
        let repo = text(&world.nominate("a.md:2", &[])["repo"]).into();
        world.ok(&["pause"]);
        Self { server: Server::start(&world), repo, world }
    }

    /// As an agent and a session that have not been seen before.
    fn nominate(&self, token: &str, line: u32, name: &str) -> Value {
        let body = json!({"repo": self.repo, "path": "a.md", "line": line, "claim": "wrong"});
        let headers = [("Driveby-Agent", name), ("Driveby-Session", name)];
        let body = body.to_string();
        self.server.send("POST", "/v1/nominate", Some(token), &headers, body.as_ref()).ok()
    }
}

#[test]
fn new_session_names_buy_no_nominations_and_hide_no_flood() {
    let fleet = Nominating::start("nominator_per_hour = 2");
    let [loud, calm] = ["loud", "calm"].map(|name| fleet.server.token(name, "nominator", &[]));
    let flood: Vec<_> =
        (0..7).map(|n| fleet.nominate(&loud, 2 * n + 1, &format!("s{n}"))).collect();
    let states: Vec<_> = flood.iter().map(|finding| text(&finding["state"])).collect();
    assert_eq!(states, ["queued", "queued", "new", "new", "new", "new", "new"]);
    assert!(text(&flood[6]["next"]).contains("driveby resume loud:any"), "{}", flood[6]);
    fleet.world.expect(&flood[0], "new");
    assert_eq!(fleet.nominate(&calm, 17, "s0")["state"], "queued");
    assert_eq!(fleet.world.ok(&["resume", "loud:any"])["nominators"], json!(["loud:any"]));
}

#[test]
fn a_token_cannot_second_itself() {
    let fleet = Nominating::start("");
    let [one, other] = ["one", "other"].map(|name| fleet.server.token(name, "nominator", &[]));
    let first = fleet.nominate(&one, 1, "a");
    fleet.nominate(&one, 1, "b");
    fleet.nominate(&other, 1, "c");
    assert_eq!(
        fleet.world.show(&first)["nominators"],
        json!(["one:a@unknown/a", "other:c@unknown/c"])
    );
}
