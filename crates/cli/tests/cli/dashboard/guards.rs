//! Who may see and do what, over plain HTTP.

use serde_json::Value;

use super::PAGES;
use crate::fleet::{Answer, Server};
use crate::world::{World, id};

const FORMS: [(&str, &str); 5] = [
    ("/do/rule", "id=f1&ruling=dismiss&events_seen=1"),
    ("/do/feedback", "id=n1&verdict=noise&repo=a&developer=b"),
    ("/do/cluster", "id=c1&ruling=mute"),
    ("/do/pause", ""),
    ("/do/resume", ""),
];

struct Visitor<'a> {
    server: &'a Server,
    cookie: String,
}

impl<'a> Visitor<'a> {
    fn after(server: &'a Server, login: &Answer) -> Self {
        let cookie = login.header("set-cookie").unwrap_or_default();
        Self { server, cookie: cookie.split(';').next().unwrap().into() }
    }

    fn holding(server: &'a Server, token: &str) -> Self {
        let form = format!("key={token}");
        Self::after(server, &server.send("POST", "/login", None, &[], form.as_bytes()))
    }

    fn get(&self, page: &str) -> Answer {
        self.server.send("GET", page, None, &[("Cookie", &self.cookie)], b"")
    }

    fn csrf(&self) -> String {
        let page = self.get("/spend").body;
        let after = page.split_once("name=\"csrf\" value=\"").map_or("", |(_, after)| after);
        after.split('"').next().unwrap().into()
    }

    fn post_with(&self, path: &str, form: &str, csrf: &str, more: &[(&str, &str)]) -> Answer {
        let headers = [&[("Cookie", self.cookie.as_str())], more].concat();
        self.server.send("POST", path, None, &headers, format!("csrf={csrf}&{form}").as_bytes())
    }

    fn post(&self, path: &str, form: &str) -> Answer {
        self.post_with(path, form, &self.csrf(), &[])
    }
}

/// Its one finding is an opinion about `quince.md`, with one event.
fn with_a_finding(config: &str) -> (World, Server, Value) {
    let world = World::with(&[("quince.md", "All is well.\n")]);
    world.configure(&format!("clusters.model = 'off'\n{config}"));
    let finding = world.nominate("quince.md:1", &[]);
    world.says("ada", "the quince build is slow");
    world.clusters();
    let server = Server::start(&world);
    (world, server, finding)
}

fn is_sent_to_log_in(answer: &Answer) -> bool {
    answer.status == 303 && answer.header("location").unwrap().starts_with("/login")
}

#[test]
fn every_page_and_form_lets_in_only_whom_it_should() {
    let (world, server, finding) = with_a_finding("");
    let holding =
        |name, role, repos: &[&str]| Visitor::holding(&server, &server.token(name, role, repos));
    let pages = || PAGES.into_iter().chain(["/findings/f1", "/clusters/c1"]);
    let revoked = holding("revoked", "operator", &[]);
    let left = holding("left", "operator", &[]);
    assert_eq!((revoked.get("/").status, left.get("/").status), (200, 200));
    left.post("/logout", "");
    let operator = server.token("operator", "operator", &[]);
    server.post("/v1/tokens/revoke", &operator, &serde_json::json!({"name": "revoked"})).ok();
    let in_the_address =
        Visitor::after(&server, &server.get(&format!("/login?key={operator}"), None));
    let [worker, unknown] = [holding("worker", "worker", &[]), Visitor::holding(&server, "dvby_0")];
    for outsider in [revoked, left, in_the_address, worker, unknown] {
        assert!(pages().all(|page| is_sent_to_log_in(&outsider.get(page))));
        assert!(FORMS.iter().all(|(path, form)| is_sent_to_log_in(&outsider.post(path, form))));
    }

    let reader = holding("reader", "nominator", &[]);
    assert!(!reader.get("/findings/f1").says("quince.md").body.contains("/do/"));
    assert!(!reader.get("/clusters").says("c1").body.contains("quince"), "agents' own words");
    assert_eq!(reader.get("/clusters/c1").status, 403);
    assert!(FORMS.iter().all(|(path, form)| reader.post(path, form).status == 403));

    let stranger = holding("stranger", "operator", &["git.example/other/*"]);
    for (page, answer) in pages().map(|page| (page, stranger.get(page))) {
        assert_eq!(answer.status, if PAGES.contains(&page) { 200 } else { 404 }, "{page}");
        assert!(
            !answer.body.contains("quince") && !answer.body.contains("driveby-test-"),
            "{page}"
        );
    }
    for (path, form) in FORMS {
        stranger.post(path, form);
        stranger.get("/").says("role=\"alert\"");
    }
    world.expect(&finding, "opinion");
    world.only_cluster("grumble");
    assert_eq!(world.ok(&[])["paused_by"], Value::Null);

    let cookie = Visitor::holding(&server, &operator).cookie;
    assert_eq!(server.send("POST", "/v1/list", None, &[("Cookie", &cookie)], b"{}").status, 401);
}

#[test]
fn a_form_counts_only_from_our_own_page_and_for_what_that_page_showed() {
    let (world, server, finding) = with_a_finding("");
    let link = server.login.as_ref().unwrap().strip_prefix(&server.url).unwrap();
    let login = server.get(&format!("{link}&back=//other.example"), None);
    assert_eq!(login.header("location"), Some("/"));
    assert!(login.header("set-cookie").unwrap().ends_with("; HttpOnly; SameSite=Lax"));
    let (owner, other) =
        (Visitor::after(&server, &login), Visitor::after(&server, &server.get(link, None)));
    let page = owner.get("/");
    let policy = page.header("content-security-policy").unwrap();
    assert!(policy.starts_with("default-src 'none';") && !policy.contains("unsafe"), "{policy}");
    let foreign_host = [("Cookie", owner.cookie.as_str()), ("Host", "other.example")];
    assert_eq!(server.send("GET", "/", None, &foreign_host, b"").status, 403);

    let csrf = owner.csrf();
    for (path, form) in FORMS {
        for (csrf, headers) in [
            ("", &[][..]),
            (&other.csrf(), &[]),
            (&csrf, &[("Sec-Fetch-Site", "same-site")]),
            (&csrf, &[("Origin", "https://other.example")]),
        ] {
            assert_eq!(
                owner.post_with(path, form, csrf, headers).status,
                403,
                "{path} {headers:?}"
            );
        }
    }
    let events = || world.show(&finding)["events"].as_array().unwrap().len();
    let dismissal = |seen| format!("id={}&ruling=dismiss&events_seen={seen}", id(&finding));
    let seen = events();
    owner.post("/do/rule", &dismissal(seen - 1));
    owner.get("/").says("has changed since you read it");
    assert_eq!(owner.post("/do/rule", "id=x").says("malformed").status, 400);
    world.expect(&finding, "opinion");
    owner.post("/do/rule", &dismissal(seen));
    world.expect(&finding, "declined");
    assert!(!server.log().contains("dvby_"));
}

#[test]
fn a_server_that_others_reach_prints_no_link() {
    let (_world, server, _) = with_a_finding("server.url = 'https://driveby.example'");
    assert_eq!(server.login, None);
    assert_eq!(server.get("/login?key=", None).status, 401);
    let form = format!("key={}", server.token("ops", "operator", &[]));
    let login = server.send("POST", "/login", None, &[], form.as_bytes());
    assert!(login.header("set-cookie").unwrap().ends_with("; Secure"));
}

#[test]
fn it_works_beside_an_engine_that_is_running_already() {
    let (world, _active, finding) = with_a_finding("");
    let standby = Server::start_as(&world, &world);
    let link = standby.login.as_ref().unwrap().strip_prefix(&standby.url).unwrap();
    let owner = Visitor::after(&standby, &standby.get(link, None));
    let seen = world.show(&finding)["events"].as_array().unwrap().len();
    owner.post("/do/rule", &format!("id=f1&ruling=dismiss&events_seen={seen}"));
    owner.get("/findings").says("Dismissed f1.");
}

#[test]
fn among_many_repositories_the_drills_of_a_dozen_are_shown_and_any_other_on_request() {
    let (world, server, _) = with_a_finding("");
    for number in 1..=12 {
        let clone = world.clone_to(&format!("app-{number}"), &[]);
        let url = format!("https://git.example/acme/app-{number}.git");
        clone.git(&["remote", "set-url", "origin", &url]);
        clone.by(&format!("agent-{number}")).nominate("quince.md:1", &[]);
    }
    let operator = Visitor::holding(&server, &server.token("ops", "operator", &[]));
    let drills = |page| operator.get(page).body.matches("data-is=\"never run\"").count();
    assert_eq!((drills("/autonomy"), drills("/autonomy?repo=git.example/acme/app-12")), (12, 1));
    operator.get("/autonomy").says("the 12 repositories that were drilled last");
}
