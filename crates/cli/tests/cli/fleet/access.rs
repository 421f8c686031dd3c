//! Every route against every kind of token. The routes come from the served OpenAPI document, and
//! who may use each is written out here.

use std::collections::BTreeSet;
use std::net::TcpListener;
use std::time::Duration;

use Stranger::{Blind, Lost};
use Who::{Anyone, Nominator, Operator, OperatorOfAll, Signer, Worker};
use driveby_fakes::openapi::OpenApi;
use serde_json::{Value, json};

use super::{Answer, Server};
use crate::world::{World, text};

/// In the name of the file that the one finding is about.
const PRIVATE: &str = "quince";

#[derive(Clone, Copy)]
enum Who {
    Anyone,
    /// No token stands in for a signature.
    Signer,
    Nominator(Stranger),
    Operator(Stranger),
    OperatorOfAll,
    Worker,
}

/// What a token of the right role gets if it is for another repository.
#[derive(Clone, Copy)]
enum Stranger {
    /// The answer for what does not exist.
    Lost,
    /// An answer with nothing of this repository in it.
    Blind,
}

/// A route, who may use it, and a sound request.
#[rustfmt::skip]
const EXPECTED: &[(&str, Who, &str)] = &[
    ("GET /healthz", Anyone, ""),
    ("GET /readyz", Anyone, ""),
    ("GET /metrics", Anyone, ""),
    ("GET /v1/openapi.json", Anyone, ""),
    ("POST /webhooks/github", Signer, "{}"),
    ("POST /webhooks/gitlab", Signer, "{}"),
    ("POST /webhooks/gitea", Signer, "{}"),
    ("POST /webhooks/linear", Signer, "{}"),
    ("POST /mcp", Nominator(Blind), r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}"#),
    ("POST /v1/gossip", Nominator(Blind), r#"{"lines": [{"text": "the build is slow"}]}"#),
    ("POST /v1/status", Nominator(Lost), "{}"),
    ("POST /v1/list", Nominator(Lost), "{}"),
    ("POST /v1/show", Nominator(Lost), r#"{"id": "f1"}"#),
    ("POST /v1/nominate", Nominator(Lost), r#"{"path": "quince.md", "line": 1, "claim": "dull"}"#),
    ("POST /v1/next", Nominator(Lost), "{}"),
    ("POST /v1/known", Nominator(Blind), r#"{"text": "the build is slow"}"#),
    ("POST /v1/clusters", Nominator(Blind), r#"{"channel": "gossip"}"#),
    ("POST /v1/retro", Nominator(Lost), RETRO),
    ("POST /v1/briefing", Nominator(Blind), r#"{"moment": "turn-start"}"#),
    ("POST /v1/briefed", Nominator(Blind), r#"{"keys": []}"#),
    ("POST /v1/watch", Nominator(Lost), r#"{"patrols": []}"#),
    ("POST /v1/insights", Nominator(Lost), r#"{"shown": "current"}"#),
    ("POST /v1/explain", Nominator(Lost), r#"{"id": "n1"}"#),
    ("POST /v1/context", Nominator(Lost), "{}"),
    ("POST /v1/autonomy", Nominator(Lost), "{}"),
    ("POST /v1/report", Nominator(Lost), r#"{"all_repos": false}"#),
    ("POST /v1/pool-status", Nominator(Lost), "{}"),
    ("POST /v1/key", Nominator(Blind), "{}"),
    ("POST /v1/whoami", Nominator(Blind), "{}"),
    ("POST /v1/rule", Operator(Lost), r#"{"id": "f1", "ruling": "dismiss"}"#),
    ("POST /v1/run", Operator(Lost), r#"{"all_repos": false}"#),
    ("POST /v1/sweep", Operator(Lost), r#"{"dry_run": true}"#),
    ("POST /v1/drill", Operator(Lost), r#"{"count": 1, "seed": 1}"#),
    ("POST /v1/cluster", Operator(Lost), r#"{"id": "c99"}"#),
    ("POST /v1/rule-on-cluster", Operator(Lost), r#"{"ruling": "mute", "id": "c99"}"#),
    ("POST /v1/hearsay", Operator(Lost), r#"{"names": ["a.md"]}"#),
    ("POST /v1/feedback", Operator(Lost), r#"{"id": "n1", "verdict": "noise"}"#),
    ("POST /v1/stop-watching", Operator(Lost), "{}"),
    ("POST /v1/pool-arm", Operator(Lost), "{}"),
    ("POST /v1/pool-lock", Operator(Lost), r#"{"surface": "docs"}"#),
    ("POST /v1/pool-unlock", Operator(Lost), r#"{"surface": "docs"}"#),
    ("POST /v1/pool-drain", Operator(Lost), "{}"),
    ("POST /v1/repos/list", Nominator(Blind), "{}"),
    ("POST /v1/repos/remove", Operator(Lost), r#"{"repo": "git.example/acme/app"}"#),
    // No scoped token here covers this repository.
    ("POST /v1/repos/add", OperatorOfAll, r#"{"url": "https://git.example/acme/app"}"#),
    ("POST /v1/repos/follow", OperatorOfAll, r#"{"url": "https://git.example/acme"}"#),
    ("POST /v1/pause", OperatorOfAll, "{}"),
    ("POST /v1/resume", OperatorOfAll, "{}"),
    ("POST /v1/export", OperatorOfAll, r#"{"after": 0}"#),
    ("POST /v1/expire", OperatorOfAll, r#"{"dry_run": true}"#),
    ("POST /v1/tokens/create", OperatorOfAll, r#"{"name": "new", "role": "nominator"}"#),
    ("POST /v1/tokens/list", OperatorOfAll, "{}"),
    ("POST /v1/tokens/revoke", OperatorOfAll, r#"{"name": "new"}"#),
    ("GET /v1/attempts", Worker, ""),
    ("GET /v1/attempts/{id}/order", Worker, ""),
    ("GET /v1/attempts/{id}/git/info/refs", Worker, ""),
    ("POST /v1/attempts/{id}/git/git-upload-pack", Worker, "0000"),
    ("POST /v1/attempts/{id}/start", Worker, "{}"),
    ("POST /v1/attempts/{id}/result", Worker, "{}"),
];

const RETRO: &str = r#"{"session": "s", "transcript": "t", "ended_at": 1, "tokens": 0,
    "tool_calls": 0, "failures": 0, "emissions": 0, "troubles": [], "mended": []}"#;

#[derive(Clone, Copy, Debug)]
enum Kind {
    None,
    Unknown,
    Revoked,
    Worker,
    OtherNominator,
    OtherOperator,
    OwnNominator,
    OwnOperator,
    Nominator,
    Operator,
}

/// The statuses that are right. One who is let in may still ask for what cannot be had.
fn expected(who: Who, kind: Kind) -> &'static [u16] {
    const LET_IN: &[u16] = &[200, 400, 404, 409];
    match (who, kind) {
        (Anyone, _) => &[200],
        (Signer, _) | (_, Kind::None | Kind::Unknown | Kind::Revoked) => &[401],
        (Worker, Kind::Worker) => LET_IN,
        (Worker, _) | (_, Kind::Worker) => &[403],
        (_, Kind::Operator) => LET_IN,
        (OperatorOfAll, _) => &[403],
        (Operator(_), Kind::Nominator | Kind::OwnNominator | Kind::OtherNominator) => &[403],
        (Nominator(Lost) | Operator(Lost), Kind::OtherNominator | Kind::OtherOperator) => &[404],
        (Nominator(Blind) | Operator(Blind), Kind::OtherNominator | Kind::OtherOperator) => &[200],
        (_, Kind::OwnNominator | Kind::OwnOperator | Kind::Nominator) => LET_IN,
    }
}

/// Those with no rights here come first, so that what they change would show.
fn tokens(server: &Server, repo: &str) -> [(Kind, Option<String>); 10] {
    let revoked = server.token("revoked", "operator", &[]);
    server.place.ok(&["token", "revoke", "revoked"]);
    let make = |name, role, repos: &[&str]| Some(server.token(name, role, repos));
    [
        (Kind::None, None),
        (Kind::Unknown, Some(format!("dvby_{}", "0".repeat(64)))),
        (Kind::Revoked, Some(revoked)),
        (Kind::Worker, make("worker", "worker", &[])),
        (Kind::OtherNominator, make("other-nominator", "nominator", &["git.example/other/app"])),
        (Kind::OtherOperator, make("other-operator", "operator", &["git.example/other/*"])),
        (Kind::OwnNominator, make("own-nominator", "nominator", &[repo])),
        (Kind::OwnOperator, make("own-operator", "operator", &[repo])),
        (Kind::Nominator, make("nominator", "nominator", &[])),
        (Kind::Operator, make("operator", "operator", &[])),
    ]
}

fn routes_in(document: &Value) -> BTreeSet<String> {
    let paths = document["paths"].as_object().unwrap().iter();
    let routes = paths.flat_map(|(path, methods)| {
        let methods = methods.as_object().unwrap().keys();
        methods.map(move |method| format!("{} {path}", method.to_uppercase()))
    });
    routes.collect()
}

fn ask(server: &Server, route: &str, body: &str, token: Option<&str>, repo: &str) -> Answer {
    let (method, path) = route.split_once(' ').unwrap();
    let headers = [
        ("Content-Type", "application/json"),
        ("Accept", "application/json, text/event-stream"),
        ("Driveby-Repo", repo),
    ];
    loop {
        let answer =
            server.send(method, &path.replace("{id}", "a1"), token, &headers, body.as_ref());
        if answer.status != 429 {
            return answer;
        }
        // So many bad tokens may meet the limit on failures.
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn fits(api: &OpenApi, route: &str, answer: &Answer) -> Result<(), String> {
    let (method, path) = route.split_once(' ').unwrap();
    let body = serde_json::from_str(&answer.body).unwrap_or(Value::Null);
    api.operation(method, path)?.check_reply(answer.status, &body)
}

#[test]
fn every_route_lets_in_only_whom_it_should_and_answers_as_its_schema_says() {
    let surface = (".driveby.toml", "[surfaces]\ndocs = ['*.md']\n");
    let world = World::with(&[("quince.md", "All is well.\n"), surface]);
    // The server has no credential for it, and so sends it nothing.
    let forge = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", forge.local_addr().unwrap());
    world.configure(&format!("[forges.'git.example']\nkind = 'github'\nurl = '{url}'\n"));
    let finding = world.nominate("quince.md:1", &[]);
    let repo = text(&finding["repo"]);
    let server =
        Server::start_as(&world, &world.with_env("DRIVEBY_WEBHOOK_SECRET", "0123456789abcdef"));
    server.wait_until_active();
    let document = server.get("/v1/openapi.json", None);
    let listed: BTreeSet<_> = EXPECTED.iter().map(|(route, ..)| route.to_string()).collect();
    let served = routes_in(&document.ok());
    let api = OpenApi::parse(&document.body);
    let mut wrong: Vec<_> = (served.symmetric_difference(&listed))
        .map(|route| format!("{route} is served or listed in EXPECTED, and not both"))
        .collect();

    let state = || json!([world.list(), world.ok(&[])["paused"], world.ok(&["token", "list"])]);
    let tokens = tokens(&server, repo);
    let (before, mut hidden_from_its_own) = (state(), BTreeSet::new());
    for (kind, token) in tokens {
        if matches!(kind, Kind::OwnNominator) {
            assert_eq!(state(), before, "a stranger has changed something: {wrong:#?}");
        }
        for &(route, who, body) in EXPECTED {
            let answer = ask(&server, route, body, token.as_deref(), repo);
            let mut note = |what: &str| wrong.push(format!("{route} as {kind:?}: {what:.300}"));
            if !expected(who, kind).contains(&answer.status) {
                note(&format!("{} {}", answer.status, answer.body));
            } else if let Err(misfit) = fits(&api, route, &answer) {
                note(&misfit);
            }
            match (kind, answer.status) {
                (Kind::OwnNominator | Kind::OwnOperator, 404) => {
                    hidden_from_its_own.insert(route);
                }
                (Kind::Operator, 200) if hidden_from_its_own.contains(route) => {
                    note("a token for this repository did not find the same");
                }
                _ => {}
            }
            if matches!(kind, Kind::OtherNominator | Kind::OtherOperator) {
                let from_nowhere = ask(&server, route, body, token.as_deref(), "");
                if answer.body.contains(PRIVATE)
                    || [PRIVATE, repo].iter().any(|it| from_nowhere.body.contains(it))
                {
                    note("it learns of another's repository");
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    world.expect(&finding, "declined");
}

#[test]
fn the_document_is_whole_and_takes_the_requests_that_the_server_takes() {
    fn references<'a>(node: &'a Value, found: &mut Vec<&'a str>) {
        found.extend(node["$ref"].as_str());
        let below = node.as_object().into_iter().flat_map(|it| it.values());
        below.chain(node.as_array().into_iter().flatten()).for_each(|it| references(it, found));
    }

    let world = World::init(&[]);
    let served = Server::start(&world).get("/v1/openapi.json", None);
    let (document, api) = (served.ok(), OpenApi::parse(&served.body));
    assert_eq!(document["openapi"], "3.1.0");
    let mut found = Vec::new();
    references(&document, &mut found);
    assert!(found.contains(&"#/components/schemas/Refusal"));
    for reference in found {
        assert!(document.pointer(&reference[1..]).is_some(), "{reference} leads nowhere");
    }
    for name in document["components"]["schemas"].as_object().unwrap().keys() {
        assert!(name.chars().all(|it| it.is_ascii_alphanumeric() || "._-".contains(it)), "{name}");
    }
    let mut ids = BTreeSet::new();
    for &(route, _, body) in EXPECTED {
        let (method, path) = route.split_once(' ').unwrap();
        let operation = api.operation(method, path).unwrap();
        assert!(ids.insert(operation.id().to_owned()), "{route} shares its id");
        let described = &document["paths"][path][method.to_lowercase()];
        let parameters = described["parameters"].as_array().unwrap().iter();
        let in_path = parameters.filter(|it| it["in"] == "path").count();
        assert_eq!(in_path, path.matches('{').count(), "{route}");
        if described["requestBody"]["content"]["application/json"]["schema"].is_object() {
            let body = serde_json::from_str(body).unwrap();
            assert_eq!(operation.check_request(&<_>::default(), Some(&body)), Ok(()), "{route}");
        }
    }
}
