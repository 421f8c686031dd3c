//! Starting and stopping the server, and what it does with requests that are wrong.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use super::Server;
use crate::world::{World, wait_until};

fn serving(config: &str) -> (World, Server, String) {
    let world = World::init(&[]);
    world.configure(config);
    let server = Server::start(&world);
    let token = server.token("ci", "nominator", &[]);
    (world, server, token)
}

fn begin(server: &Server, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.address()).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

fn head(token: &str, more: &str) -> String {
    format!(
        "POST /v1/status HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\
         Authorization: Bearer {token}\r\n{more}\r\n\r\n"
    )
}

fn rest(mut stream: TcpStream) -> String {
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[test]
fn a_bad_address_a_taken_port_and_bad_settings_are_named() {
    let (world, server, _) = serving("");
    let serve = |address| world.call(&["serve", "--listen", address]);
    serve(server.address()).fails(2, "usage").says("choose another with --listen");
    for address in ["", "127.0.0.1", "127.0.0.1:70000"] {
        serve(address).fails(2, "usage").says("is no address to listen on");
    }
    for (setting, words) in [
        ("url = 'driveby.example'", "expected a URL"),
        ("hosts = ['*.example']", "one whole host name"),
        ("connections = 0", "config.toml:2"),
        ("conections = 1", "did you mean `connections`"),
    ] {
        world.configure(&format!("[server]\n{setting}\n"));
        serve("0").fails(2, "bad-config").says(words);
    }
    assert!(!server.log().contains("plain HTTP"));
}

#[test]
fn a_signal_stops_it_once_it_has_answered_what_was_asked() {
    let (_world, mut server, token) = serving("[server]\nread_timeout = '2m'\n");
    for signal in [Signal::TERM, Signal::INT] {
        server.restart();
        let mut asking = begin(&server, &head(&token, "Content-Length: 2\r\nExpect: 100-continue"));
        let mut go_on = [0; 25];
        asking.read_exact(&mut go_on).unwrap();
        assert_eq!(&go_on, b"HTTP/1.1 100 Continue\r\n\r\n");
        let stops = server.log().matches("stopping").count();
        server.signal(signal);
        wait_until("it begins to stop", || server.log().matches("stopping").count() > stops);
        asking.write_all(b"{}").unwrap();
        assert!(rest(asking).starts_with("HTTP/1.1 200"));
        assert_eq!(server.wait(), Some(0));
    }
}

#[test]
fn what_is_wrong_with_a_request_comes_in_the_one_shape_of_errors() {
    let (_world, server, token) = serving("");
    server.get("/v1/nothing", Some(&token)).fails(404, "not-found");
    server.post("/v2/status", &token, &json!({})).fails(404, "not-found");
    let wrong_method = server.get("/v1/status", Some(&token)).fails(405, "usage");
    assert_eq!(wrong_method.header("allow"), Some("POST"));
    let show = |body: &[u8]| server.send("POST", "/v1/show", Some(&token), &[], body);
    for body in [&b"{"[..], b"[]", b"{\"id\": true}", b"\xff\xfe", &[b'['; 9000]] {
        show(body).fails(400, "usage");
    }
    show(b"{}").fails(400, "usage").says("missing field `id`");
    show(b"\xef\xbb\xbf{\"id\": \"f9\"}\r\n").fails(404, "not-found");
    let claim =
        |value| server.send("POST", "/v1/status", Some(&token), &[("Driveby-Host", value)], b"");
    claim("caf%C3%A9").ok();
    claim("a%00b").fails(400, "usage").says("Driveby-Host");
    let anonymous = server.send("POST", "/v1/status", None, &[], b"").fails(401, "unauthenticated");
    assert_eq!(anonymous.header("www-authenticate"), Some("Bearer"));
}

#[test]
fn it_answers_only_to_its_own_names_and_its_own_pages() {
    let (_world, server, _) =
        serving("[server]\nurl = 'https://Public.example/'\nhosts = ['Inside.example:8080']\n");
    let with = |name, value| server.send("GET", "/healthz", None, &[(name, value)], b"");
    for host in ["localhost", "public.example", "INSIDE.example:1"] {
        with("Host", host).ok();
    }
    with("Host", "rebound.example").fails(403, "forbidden").says("`hosts` under `[server]`");
    with("Origin", "https://public.example").ok();
    with("Origin", "https://rebound.example").fails(403, "forbidden");
    let document = server.get("/v1/openapi.json", None).ok();
    assert_eq!(document["servers"][0]["url"], "https://Public.example");
}

#[test]
fn a_request_that_is_too_large_is_refused_however_it_is_sent() {
    let (_world, server, token) = serving("");
    let unsent = begin(&server, &head(&token, "Content-Length: 1048577\r\nExpect: 100-continue"));
    assert!(rest(unsent).starts_with("HTTP/1.1 413"));
    let send = |bytes| server.send("POST", "/v1/status", Some(&token), &[], &vec![b' '; bytes]);
    send(1 << 20).ok();
    send(16 << 20).fails(413, "too-large");
    let chunks = format!("80000\r\n{}\r\n", " ".repeat(1 << 19)).repeat(3) + "0\r\n\r\n";
    let chunked = begin(&server, &(head(&token, "Transfer-Encoding: chunked") + &chunks));
    assert!(rest(chunked).starts_with("HTTP/1.1 413"));
}

#[test]
fn clients_that_stall_give_up_their_places() {
    let (_world, server, token) = serving("[server]\nconnections = 3\nread_timeout = '1s'\n");
    let silent = begin(&server, "");
    let in_the_head = begin(&server, "POST /v1/status HTTP/1.1\r\nHo");
    let in_the_body = begin(&server, &(head(&token, "Content-Length: 2") + "{"));
    server.get("/healthz", None).ok();
    assert_eq!([rest(silent), rest(in_the_head)], ["", ""]);
    assert!(rest(in_the_body).starts_with("HTTP/1.1 408"));
}

#[test]
fn a_token_that_asks_too_fast_is_told_to_wait_and_holds_up_no_other() {
    let (_world, server, token) = serving("[server]\nrequests_per_second = 1\n");
    let calm = server.token("calm", "nominator", &[]);
    let ask = |session: u32| {
        let session = session.to_string();
        server.send("POST", "/v1/status", Some(&token), &[("Driveby-Session", &session)], b"")
    };
    let refused = (0..50).map(ask).find(|it| it.status != 200).unwrap().fails(429, "rate-limited");
    assert_eq!(refused.header("retry-after"), Some("1"));
    server.post("/v1/status", &calm, &json!({})).ok();
    wait_until("it may ask again", || ask(0).status == 200);
}

#[test]
fn lines_are_charged_whatever_the_number_of_requests() {
    let (_world, server, token) = serving("[server]\nlines_per_second = 1\n");
    let lines = json!({ "lines": vec![json!({ "text": "the build is slow" }); 700] });
    assert_eq!(server.post("/v1/gossip", &token, &lines).ok()["stored"], 700);
    let refused = server.post("/v1/gossip", &token, &lines).fails(429, "rate-limited");
    let wait: u32 = refused.header("retry-after").unwrap().parse().unwrap();
    assert!((200..=401).contains(&wait), "{wait}");
}

#[test]
fn failed_authentication_is_bounded_and_keeps_out_no_valid_token() {
    let (_world, server, token) = serving("");
    let ask = |token| server.post("/v1/status", token, &json!({}));
    ask(&token).ok();
    let answers = (0..5000).map(|_| server.send("POST", "/v1/status", None, &[], b""));
    let refused = answers.into_iter().find(|it| it.status != 401).unwrap();
    assert!(refused.fails(429, "rate-limited").header("retry-after").is_some());
    ask(&token).ok();
}
