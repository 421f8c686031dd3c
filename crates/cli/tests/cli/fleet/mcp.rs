//! The tools at `/mcp`, and on standard input for a client of a server.

use serde_json::{Value, json};

use super::{Answer, Server};
use crate::world::{
    Cli, Dialogue, OFFLINE_CODEX, Reply, TYPO, World, text, texts, wait_until, write,
};

struct Agent<'a> {
    server: &'a Server,
    token: &'a str,
    session: String,
}

fn hello() -> Value {
    let client = json!({"name": "Some Agent", "version": "1"});
    json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
}

fn ask(server: &Server, token: &str, header: (&str, &str), method: &str, params: Value) -> Answer {
    let accept = ("Accept", "application/json, text/event-stream");
    let headers = [("Content-Type", "application/json"), accept, header];
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    server.send("POST", "/mcp", Some(token), &headers, body.to_string().as_bytes())
}

impl<'a> Agent<'a> {
    fn connect(server: &'a Server, token: &'a str) -> Self {
        let answer = ask(server, token, ("Origin", &server.url), "initialize", hello());
        assert!(text(&answer.ok()["result"]["instructions"]).starts_with("Never fix"));
        Self { server, token, session: answer.header("Mcp-Session-Id").unwrap().into() }
    }

    fn ask(&self, method: &str, params: Value) -> Value {
        ask(self.server, self.token, ("Mcp-Session-Id", &self.session), method, params).ok()
    }

    fn call(&self, tool: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}))["result"].clone()
    }

    #[track_caller]
    fn ok(&self, tool: &str, arguments: Value) -> Value {
        let result = self.call(tool, arguments);
        assert_ne!(result["isError"], true, "{result}");
        result["structuredContent"].clone()
    }
}

const REMOTE: &str = "git@forge.invalid:Acme/Shop.git";

/// The server knows its repository, as `forge.invalid/acme/shop`.
fn enrolled() -> (World, Server) {
    let world = World::with(&[("a.md", TYPO), ("docs/b.md", TYPO), ("c.md", TYPO)]);
    world.git(&["remote", "add", "origin", REMOTE]);
    world.nominate("a.md:1", &[]);
    let server = Server::start(&world);
    (world, server)
}

#[test]
fn the_tools_act_as_the_holder_and_a_session_outlives_a_restart() {
    let (world, mut server) = enrolled();
    let token = server.token("agents", "nominator", &["forge.invalid/acme/*"]);
    let agent = Agent::connect(&server, &token);
    let tools = agent.ask("tools/list", json!({}))["result"]["tools"].clone();
    assert_eq!(texts(&tools, "name"), ["gossip", "nominate", "known", "next"]);
    for tool in tools.as_array().unwrap() {
        let takes = &tool["inputSchema"]["properties"];
        assert!(takes["repo"].is_object() && takes["directory"].is_null(), "{tool}");
    }
    let secret = format!("ghp_{}", "aB3dE5gH7jK9".repeat(3));
    let said = agent.ok("gossip", json!({"text": format!("the push refused {secret}")}));
    assert_eq!(
        said,
        json!({"text": "the push refused [redacted]", "cut": false, "redacted": true})
    );
    assert_eq!(agent.ok("known", json!({"text": "zebra stripes render sideways"}))["known"], false);
    assert!(agent.ok("next", json!({"repo": "forge.invalid/acme/shop"}))["actions"].is_array());

    let session = agent.session;
    server.restart();
    let agents =
        [Agent { server: &server, token: &token, session }, Agent::connect(&server, &token)];
    let mut nominators = Vec::new();
    for (agent, location) in agents.iter().zip(["./docs/b.md:1", "c.md#L1"]) {
        let typo = json!({"location": location, "claim": "a typo", "repo": REMOTE, "run": ""});
        let finding = agent.ok("nominate", typo);
        let (name, session) = agent.session.split_once('.').unwrap();
        assert_eq!(name, "some-agent");
        assert_eq!(finding["nominators"], json!([format!("agents:{name}@unknown/{session}")]));
        nominators.push(finding["nominators"].clone());
        wait_until("it is proposed", || world.show(&finding)["state"] == "proposed");
    }
    assert_ne!(nominators[0], nominators[1]);
}

#[test]
fn a_bad_call_is_a_tool_error_and_a_bad_request_is_refused() {
    let (world, server) = enrolled();
    let token = server.token("agents", "nominator", &[]);
    let stranger = server.token("others", "nominator", &["forge.invalid/other"]);
    for (token, more, cause) in [
        (&token, json!({"repo": null}), "`repo`"),
        (&stranger, json!({}), "not for this token"),
        (&token, json!({"location": "c.md"}), "names no line"),
        (&token, json!({"location": "gone.md:1"}), "gone.md"),
        (&token, json!({"base": "HEAD"}), "no full commit id"),
        (&token, json!({"test": "t.sh"}), "`test_text`"),
        (&token, json!({"directory": "docs"}), "no argument \"directory\""),
    ] {
        let mut arguments = json!({"location": "c.md:1", "claim": "a typo", "repo": REMOTE});
        arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let result = Agent::connect(&server, token).call("nominate", arguments);
        let said = text(&result["content"][0]["text"]);
        assert!(result["isError"] == true && said.contains(cause), "{result}");
    }
    assert_eq!(world.list().len(), 1);

    let ping = |token, header, params| ask(&server, token, header, "ping", params);
    let here = ("Origin", server.url.as_str());
    ping("unknown", here, json!({})).fails(401, "unauthenticated");
    ping(&token, ("Origin", "https://other.invalid"), json!({})).fails(403, "forbidden");
    ping(&token, ("Host", "other.invalid"), json!({})).fails(403, "forbidden");
    ping(&token, here, json!({"pad": " ".repeat(1 << 20)})).fails(413, "too-large");
    assert_eq!(server.get("/mcp", Some(&token)).status, 405);
    let unknown = ask(&server, &token, here, "no/such", json!({}));
    assert_eq!(unknown.json()["error"]["code"], -32601);
}

#[test]
fn on_standard_input_the_tools_go_to_the_server() {
    let (world, server) = enrolled();
    let client = server.client(&server.token("agents", "nominator", &[]));
    let mut tools = Dialogue::with(&mut client.driveby(&["mcp", "--agent", "codex"]));
    tools.ask("initialize", hello());
    tools.say(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
    let mut call = |tool: &str, arguments: Value| {
        let answer = tools.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_ne!(answer["result"]["isError"], true, "{answer}");
        answer["result"]["structuredContent"].clone()
    };
    let typo = json!({"location": "b.md:1", "claim": "a typo", "directory": "docs"});
    let finding = call("nominate", typo);
    assert!(text(&world.show(&finding)["nominators"][0]).starts_with("agents:codex@"));
    call("gossip", json!({"text": "the build is slow"}));
    let stored = r#"gossip_lines_total{fate="stored"}"#;
    wait_until("the line has arrived", || super::ops::metric(&server, stored) == Some(1.0));
    assert!(call("next", json!({}))["actions"].is_array());
}

/// Set up as docs/operations.md says, with the user's approval of the tools.
#[test]
#[ignore = "slow; `DRIVEBY_TEST_FULL=1 scripts/test` runs it"]
fn claude_code_and_codex_use_the_tools_over_http() {
    let (world, server) = enrolled();
    let token = server.token("agents", "nominator", &[]);
    let (url, header) = (format!("{}/mcp", server.url), format!("Authorization: Bearer {token}"));
    let place = world.with_env("DRIVEBY_TOKEN", &token);
    let add = |program, args: &[&str]| {
        Reply::from(place.command(program).args(["mcp", "add"]).args(args).output().unwrap())
    };
    let codex = world.outside("user/.codex/config.toml");
    write(&codex, OFFLINE_CODEX.as_bytes());
    add("claude", &["--transport", "http", "driveby", &url, "--header", &header]).exits(0);
    add("codex", &["driveby", "--url", &url, "--bearer-token-env-var", "DRIVEBY_TOKEN"]).exits(0);
    let allowed = json!({"permissions": {"allow": ["mcp__driveby"]}}).to_string();
    write(&world.outside("user/.claude/settings.json"), allowed.as_bytes());
    let table = "[mcp_servers.driveby]\n";
    let approved = format!("{table}default_tools_approval_mode = 'approve'\n");
    write(&codex, std::fs::read_to_string(&codex).unwrap().replace(table, &approved).as_bytes());

    for (cli, path) in [(Cli::Claude, "c.md"), (Cli::Codex, "docs/b.md")] {
        let typo = json!({"location": format!("{path}:1"), "claim": "a typo", "repo": REMOTE});
        let calls = [("gossip", json!({"text": "the lint step is slow"})), ("nominate", typo)];
        let turn = world.agent_calls(cli, &place, &calls);
        assert!(turn.outputs[0].contains("the lint step is slow"), "{:?}", turn.outputs);
        let finding = world.list().into_iter().find(|it| it["path"] == path);
        let nominator = finding.map(|it| text(&it["nominators"][0]).to_owned());
        let expected = format!("agents:{}@unknown", cli.name());
        let is_it = nominator.as_ref().is_some_and(|it| it.starts_with(&expected));
        assert!(is_it, "{nominator:?} {:?}", turn.outputs);
    }
}
