//! A model that answers as a script says.
//!
//! It speaks the Messages, Responses and Chat Completions protocols, streamed or not, well enough
//! for the real Claude Code and Codex.

mod anthropic;
mod openai;
mod script;

use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::lock;
use crate::loopback::{self, Server};
use script::Turn;
pub use script::{Api, Latch, Reply, Request, Usage};

const PATHS: [(&str, Api); 3] = [
    ("/messages", Api::Messages),
    ("/responses", Api::Responses),
    ("/chat/completions", Api::ChatCompletions),
];

/// Serves until it is dropped.
pub struct ScriptedModel {
    server: Server,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl ScriptedModel {
    /// The script may run on several threads at once. It does not see requests to count tokens.
    pub fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let log = Arc::clone(&requests);
        let server = Server::start(move |sent, client| {
            let Some(request) = take_in(sent, &log) else {
                return send(client, 404, "", &anthropic::error("not_found_error", "no such path"));
            };
            if request.path.contains("/count_tokens") {
                return send(client, 200, "", &json!({"input_tokens": Usage::DEFAULT.input}));
            }
            answer(client, &request, script(&request))
        });
        Self { server, requests }
    }

    /// Without `/v1`.
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// In the order of their arrival.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.requests).clone()
    }
}

/// `None` if the path is no model's.
fn take_in(sent: loopback::Request, log: &Mutex<Vec<Request>>) -> Option<Request> {
    let loopback::Request { target: path, headers, body, .. } = sent;
    let (_, api) = PATHS.into_iter().find(|(known, _)| path.contains(known))?;
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let mut request = Request { api, path, headers, body, tool_results: 0, number: 0 };
    request.tool_results = request.tool_outputs().len();
    let mut log = lock(log);
    request.number = log.len();
    log.push(request.clone());
    Some(request)
}

fn answer(mut client: &TcpStream, request: &Request, mut reply: Reply) -> io::Result<()> {
    let (mut usage, mut latch) = (Usage::DEFAULT, None);
    // What follows the first event, in place of the proper rest.
    let mut broken_end = None;
    let turn = loop {
        reply = match reply {
            Reply::Text(text) => break Turn::Text(text),
            Reply::Tool(tool, input) => break Turn::Call { tool, input },
            Reply::Shell(command) if request.api == Api::Messages => {
                Reply::Tool("Bash".into(), json!({"command": command}))
            }
            Reply::Shell(command) => Reply::Tool("exec_command".into(), json!({"cmd": command})),
            Reply::Status(status, message) => {
                return send(client, status, "", &anthropic::error(error_type(status), &message));
            }
            Reply::Redirect(url) => {
                return send(client, 307, &format!("location: {url}\r\n"), &Value::Null);
            }
            Reply::StreamError(kind) => {
                broken_end = Some(vec![match request.api {
                    Api::Responses => openai::failed_response(&kind),
                    Api::Messages | Api::ChatCompletions => anthropic::error(&kind, &kind),
                }]);
                Reply::text("")
            }
            Reply::CutOff => {
                broken_end = Some(Vec::new());
                Reply::text("")
            }
            Reply::Costing(cost, inner) => {
                usage = cost;
                *inner
            }
            Reply::Paused(until, inner) => {
                latch = Some(until);
                *inner
            }
        };
    };
    let mut answer = match request.api {
        Api::Messages => anthropic::message(request, &turn, usage),
        Api::Responses => openai::response(request, &turn, usage),
        Api::ChatCompletions => openai::chat_completion(request, &turn, usage),
    };
    if let Some(end) = broken_end {
        answer.events.splice(1.., end);
    } else if request.body["stream"] != true {
        latch.inspect(|latch| latch.wait());
        return send(client, 200, "", &answer.whole);
    }
    client.write_all(
        b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n",
    )?;
    for event in &answer.events {
        let name = event["type"].as_str().map(|name| format!("event: {name}\n"));
        let data = event.as_str().map_or_else(|| event.to_string(), String::from);
        client.write_all(format!("{}data: {data}\n\n", name.unwrap_or_default()).as_bytes())?;
        latch.take().inspect(|latch| latch.wait());
    }
    Ok(())
}

fn error_type(status: u16) -> &'static str {
    match status {
        401 => "authentication_error",
        403 => "permission_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    }
}

fn send(mut client: &TcpStream, status: u16, headers: &str, body: &Value) -> io::Result<()> {
    let body = body.to_string();
    let length = body.len();
    let response = format!(
        "HTTP/1.1 {status} Scripted\r\n{headers}content-type: application/json\r\n\
         content-length: {length}\r\nconnection: close\r\n\r\n{body}"
    );
    client.write_all(response.as_bytes())
}
