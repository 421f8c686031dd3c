//! The HTTP API and the MCP tools, as a running driveby describes them.

use serde_json::{Map, Value, json};

use super::commands::typed;
use super::shape::Shapes;
use crate::fleet::Server;
use crate::world::{Dialogue, World, text};

/// The types that commands print too are in the commands' snapshot.
#[test]
fn the_http_api_keeps_its_shapes() {
    let world = World::init(&[]);
    let document = Server::start(&world).get("/v1/openapi.json", None).ok();
    let mut shapes = Shapes::among(document["components"]["schemas"].as_object().unwrap());
    let mut json_of = |body: &Value| {
        let schema = body.pointer("/content/application~1json/schema");
        schema.map_or("-".into(), |schema| shapes.describe(schema))
    };
    let refusal = json_of(&document["components"]["responses"]["Refusal"]);
    let mut lines = vec![format!("any error: {refusal}\n")];
    let paths = document["paths"].as_object().unwrap();
    for (path, methods) in paths.iter().filter(|(path, _)| path.starts_with("/v1/")) {
        for (method, operation) in methods.as_object().unwrap() {
            // A worker and its server are of one release.
            if operation["security"][0]["token"][0] != "worker" {
                let takes = json_of(&operation["requestBody"]);
                let gives = json_of(&operation["responses"]["200"]);
                lines.push(format!("{} {path}: {takes} -> {gives}\n", method.to_uppercase()));
            }
        }
    }
    lines.sort();
    lines.push("\n".into());
    let printed = typed().1;
    let is_printed = |name: &str, lines: &str| {
        printed.get(name).is_some_and(|it| it.replace('?', "") == lines.replace('?', ""))
    };
    let types = shapes.definitions().into_iter().filter(|(name, lines)| !is_printed(name, lines));
    lines.extend(types.map(|(_, lines)| lines));
    insta::assert_snapshot!("http", lines.concat());
}

#[test]
fn the_mcp_tools_keep_their_arguments() {
    let world = World::init(&[]);
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let mut local = Dialogue::with(&mut world.driveby(&["mcp"]));
    local.ask("initialize", hello.clone());
    local.say(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);

    let server = Server::start(&world);
    let token = server.token("agents", "nominator", &[]);
    let post = |method: &str, params: Value, session: Option<&str>| {
        let accept = ("Accept", "application/json, text/event-stream");
        let mut headers = vec![("Content-Type", "application/json"), accept];
        headers.extend(session.map(|id| ("Mcp-Session-Id", id)));
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        server.send("POST", "/mcp", Some(&token), &headers, body.to_string().as_bytes())
    };
    let welcome = post("initialize", hello, None);

    let mut lines = String::new();
    for (place, listed) in [
        ("stdio", local.ask("tools/list", json!({}))),
        ("http", post("tools/list", json!({}), welcome.header("Mcp-Session-Id")).ok()),
    ] {
        for tool in listed["result"]["tools"].as_array().unwrap() {
            for field in Shapes::among(&Map::new()).fields(&tool["inputSchema"]) {
                lines += &format!("{place} {}.{field}\n", text(&tool["name"]));
            }
        }
    }
    insta::assert_snapshot!("mcp", lines);
}
