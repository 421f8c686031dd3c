//! The official MCP conformance suite, against `/mcp`.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use serde_json::Value;

use super::Server;
use crate::world::{Reply, TYPO, World, texts};

const APPLY: [&str; 5] = [
    "server-initialize",
    "ping",
    "tools-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
];

/// Why each of the others says nothing about driveby.
const DO_NOT_APPLY: [(&str, &[&str]); 3] = [
    (
        "it calls a tool that only the suite's own server has",
        &[
            "tools-call-simple-text",
            "tools-call-image",
            "tools-call-audio",
            "tools-call-embedded-resource",
            "tools-call-mixed-content",
            "tools-call-with-logging",
            "tools-call-error",
            "tools-call-with-progress",
            "tools-call-sampling",
            "tools-call-elicitation",
            "json-schema-2020-12",
            "elicitation-sep1034-defaults",
            "elicitation-sep1330-enums",
            "server-sse-polling",
        ],
    ),
    (
        "it needs a prompt or a resource that only the suite's own server has",
        &[
            "completion-complete",
            "resources-read-text",
            "resources-read-binary",
            "resources-templates-read",
            "resources-subscribe",
            "resources-unsubscribe",
            "prompts-get-simple",
            "prompts-get-with-args",
            "prompts-get-embedded-resource",
            "prompts-get-with-image",
        ],
    ),
    (
        "it is for a capability that driveby does not declare",
        &["logging-set-level", "resources-list", "prompts-list"],
    ),
];

#[test]
fn every_scenario_that_applies_passes() {
    let world = World::with(&[("a.md", TYPO)]);
    let server = Server::start(&world);
    let url = with_a_token(&server, server.token("suite", "nominator", &[]));
    let results = world.outside("results");
    let mut suite = world.command("mcp-conformance");
    suite.args(["server", "--suite", "all", "--url", &url, "--output-dir"]).arg(&results);
    let said = Reply::from(suite.output().expect("scripts/install-mcp-conformance installs it"));

    let mut checks = BTreeMap::new();
    for scenario in fs::read_dir(results).unwrap_or_else(|_| panic!("{said:?}")).flatten() {
        // `server-NAME-YEAR-…`.
        let dir = scenario.file_name().into_string().unwrap();
        let name = dir.strip_prefix("server-").unwrap().rsplitn(7, '-').last().unwrap().to_owned();
        let found = fs::read(scenario.path().join("checks.json")).unwrap();
        checks.insert(name, serde_json::from_slice::<Value>(&found).unwrap());
    }
    let mut known: Vec<_> = DO_NOT_APPLY.iter().flat_map(|(_, it)| *it).chain(&APPLY).collect();
    known.sort();
    assert_eq!(checks.keys().collect::<Vec<_>>(), known, "{said:?}");
    for name in APPLY {
        let statuses = texts(&checks[name], "status");
        let is_clean = statuses.iter().all(|it| ["SUCCESS", "INFO"].contains(it));
        assert!(is_clean && statuses.contains(&"SUCCESS"), "{name}: {:#}", checks[name]);
    }
}

/// The suite can send no token, so a proxy adds that header and changes nothing else.
fn with_a_token(server: &Server, token: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let upstream = server.address().to_owned();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let (upstream, token) = (upstream.clone(), token.clone());
            thread::spawn(move || relay(&client, &TcpStream::connect(upstream)?, &token));
        }
    });
    url
}

fn relay(client: &TcpStream, mut server: &TcpStream, token: &str) -> io::Result<()> {
    let (mut answers, mut asker) = (server.try_clone()?, client.try_clone()?);
    thread::spawn(move || io::copy(&mut answers, &mut asker).and(asker.shutdown(Shutdown::Both)));
    let (mut requests, mut line, mut length) = (BufReader::new(client), String::new(), 0);
    while requests.read_line(&mut line)? > 0 {
        if let Some(value) = line.to_lowercase().strip_prefix("content-length:") {
            length = value.trim().parse().unwrap();
        }
        if line == "\r\n" {
            write!(server, "Authorization: Bearer {token}\r\n\r\n")?;
            io::copy(&mut requests.by_ref().take(std::mem::take(&mut length)), &mut server)?;
        } else {
            server.write_all(line.as_bytes())?;
        }
        line.clear();
    }
    server.shutdown(Shutdown::Write)
}
