//! The HTTP side: one thread and one request for each connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use serde_json::{Value, json};

use crate::script::Turn;
use crate::{Api, Reply, Request, Usage, anthropic, openai};

/// Serves until it is dropped.
pub struct ScriptedModel {
    address: SocketAddr,
    shared: Option<Arc<Shared>>,
}

struct Shared {
    script: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    requests: Mutex<Vec<Request>>,
}

impl ScriptedModel {
    /// The script may run on several threads at once. It does not see requests to count tokens.
    pub fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free loopback port");
        let address = listener.local_addr().expect("a bound socket has an address");
        let shared = Arc::new(Shared { script: Box::new(script), requests: Mutex::default() });
        let alive = Arc::downgrade(&shared);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Some(shared) = alive.upgrade() else { return };
                thread::spawn(move || shared.serve(&client));
            }
        });
        Self { address, shared: Some(shared) }
    }

    /// Without `/v1`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// In the order of their arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.iter().flat_map(|shared| shared.requests().clone()).collect()
    }
}

impl Drop for ScriptedModel {
    fn drop(&mut self) {
        self.shared = None;
        // Wakes the thread that waits for a client.
        let _ = TcpStream::connect(self.address);
    }
}

impl Shared {
    fn requests(&self) -> MutexGuard<'_, Vec<Request>> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, client: &TcpStream) -> io::Result<()> {
        client.set_nodelay(true)?;
        let Some(mut request) = read_request(client)? else {
            return send(client, 404, "", &anthropic::error("not_found_error", "no such path"));
        };
        request.tool_results = request.tool_outputs().len();
        {
            let mut requests = self.requests();
            request.number = requests.len();
            requests.push(request.clone());
        }
        if request.path.contains("/count_tokens") {
            return send(client, 200, "", &json!({"input_tokens": Usage::DEFAULT.input}));
        }
        answer(client, &request, (self.script)(&request))
    }
}

/// `None` if the path is no model's.
fn read_request(client: &TcpStream) -> io::Result<Option<Request>> {
    let mut reader = BufReader::new(client);
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && reader.read_until(b'\n', &mut head)? > 0 {}
    let mut headers = [httparse::EMPTY_HEADER; 128];
    let mut parsed = httparse::Request::new(&mut headers);
    if parsed.parse(&head).map_err(io::Error::other)?.is_partial() {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut request = Request {
        api: Api::Messages,
        path: parsed.path.unwrap_or_default().into(),
        headers: (parsed.headers.iter())
            .map(|h| (h.name.to_lowercase(), String::from_utf8_lossy(h.value).into()))
            .collect(),
        body: Value::Null,
        tool_results: 0,
        number: 0,
    };
    let length = request.header("content-length").and_then(|n| n.parse().ok()).unwrap_or(0);
    let mut body = Vec::new();
    reader.take(length).read_to_end(&mut body)?;
    request.body = serde_json::from_slice(&body).unwrap_or_default();
    let apis = [
        ("/messages", Api::Messages),
        ("/responses", Api::Responses),
        ("/chat/completions", Api::ChatCompletions),
    ];
    let known = apis.into_iter().find(|(path, _)| request.path.contains(path));
    Ok(known.map(|(_, api)| Request { api, ..request }))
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
