//! What a client says when it gets no proper answer, and where its token never goes.

use driveby_testkit::{ChaosProxy, Fault};

use super::{Impostor, Team};
use crate::world::{TYPO, World};

#[test]
fn each_wrong_answer_is_named() {
    let world = World::with(&[("a.md", TYPO)]);
    let page = "<html>Sign in to the corporate network</html>";
    let newer = r#"{"error": {"code": "brand-new", "message": "not today", "hint": "wait"}}"#;
    for (head, body, code, words) in [
        ("200 OK", page, "unavailable", "does not speak driveby's API"),
        ("404 Not Found", page, "unavailable", "not driveby's"),
        ("502 Bad Gateway", page, "unavailable", "may be down"),
        ("429 Too Many Requests\r\nRetry-After: 7", page, "rate-limited", "in 7 s"),
        ("413 Content Too Large", page, "too-large", "413"),
        ("200 OK", r#"{"findings": []}"#, "fault", "another version"),
        ("400 Bad Request", newer, "fault", "not today"),
    ] {
        let server = Impostor::answering(Some(head), body);
        let reply = server.before(&world).call(&["list"]).fails(2, code).says(words);
        assert!(!reply.stdout.contains("corporate"), "{reply:?}");
        assert_eq!(server.requests(), 1);
    }
}

#[test]
fn a_token_follows_no_redirect() {
    let world = World::with(&[("a.md", TYPO)]);
    let elsewhere = Impostor::answering(Some("200 OK"), "[]");
    let head = format!("307 Temporary Redirect\r\nLocation: {}/v1/list", elsewhere.url);
    let server = Impostor::answering(Some(&head), "");
    server.before(&world).call(&["list"]).fails(2, "bad-config").says("never sent on");
    assert_eq!(elsewhere.requests(), 0);
}

#[test]
fn a_bad_setting_stops_only_what_needs_the_server() {
    let mut team = Team::with(&[("a.md", TYPO)]);
    let laptop = team.laptop("ann", "operator", &[]);
    let with = |name, value: &str| laptop.with_env(name, value);
    with("DRIVEBY_TOKEN", "").call(&["list"]).fails(2, "unauthenticated").says("is not");
    with("DRIVEBY_TOKEN", "stale").call(&["list"]).fails(2, "unauthenticated").says("turns down");
    with("DRIVEBY_TOKEN", "stale").plain(&["doctor"]).exits(1).says("driveby token create");
    let without_a_scheme = with("DRIVEBY_URL", team.server.address());
    without_a_scheme.call(&["list"]).fails(2, "bad-config").says("https://");
    without_a_scheme.ok(&["checks"]);
    with("DRIVEBY_URL", &format!("{}/\r\n", team.server.url)).ok(&["list"]);

    laptop.plain(&["doctor"]).exits(0).says("ann, operator for every").says("is enrolled");
    laptop.git(&["remote", "set-url", "origin", "https://git.example/acme/new.git"]);
    laptop.plain(&["doctor"]).exits(1).says("driveby repos add");
    for args in [&["list"][..], &["nominate", "a.md:1", "wrong"], &["sweep"]] {
        laptop.call(args).fails(2, "not-found").says("driveby repos add");
    }

    let proxy = ChaosProxy::start(&team.server.url, 1);
    proxy.script(|_| Some(Fault::DropReply));
    with("DRIVEBY_URL", &proxy.url()).call(&["key", "rotate"]).says("may have been carried out");
    assert_eq!(proxy.exchanges().len(), 1);
    team.server.kill();
    laptop.call(&["list"]).fails(2, "unavailable").says("cannot be reached");
}
