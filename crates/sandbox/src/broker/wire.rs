//! HTTP between a job and the broker: one request for each connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

use serde_json::json;

const MAX_HEAD_BYTES: u64 = 64 << 10;
const MAX_HEADERS: usize = 128;
/// About twice the text of a context window of a million tokens.
const MAX_BODY_BYTES: u64 = 8 << 20;

/// The others could pick an account, a route or a stored conversation.
const FORWARDED_HEADERS: [&str; 8] = [
    "accept",
    "anthropic-beta",
    "anthropic-version",
    "openai-beta",
    "originator",
    "user-agent",
    "x-app",
    // Says that the tools travel in the input, as they do for Codex's default model.
    "x-openai-internal-codex-responses-lite",
];

pub(super) struct Request {
    pub method: String,
    pub target: String,
    /// Only those to forward, with names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// The broker's own answer to a request that it does not forward.
pub(super) struct Rejection {
    pub status: u16,
    pub message: String,
}

impl Rejection {
    pub(super) fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    /// In a shape that the clients of both protocols understand.
    pub(super) fn send(&self, client: &UnixStream) -> io::Result<()> {
        let kind = if self.status == 429 { "rate_limit_error" } else { "invalid_request_error" };
        let message = format!("driveby broker: {}", self.message);
        let body = json!({"type": "error", "error": {"type": kind, "message": message}});
        send_json(client, self.status, &body.to_string())
    }
}

pub(super) fn read_request(mut client: &UnixStream) -> io::Result<Result<Request, Rejection>> {
    let mut reader = BufReader::new(client).take(MAX_HEAD_BYTES);
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && reader.read_until(b'\n', &mut head)? > 0 {}
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut parsed = httparse::Request::new(&mut headers);
    if !parsed.parse(&head).is_ok_and(|status| status.is_complete()) {
        return Ok(Err(Rejection::new(400, "this is not an HTTP/1.1 request")));
    }
    let mut headers: Vec<(String, String)> = (parsed.headers.iter())
        .filter(|header| header.value.is_ascii())
        .map(|h| (h.name.to_ascii_lowercase(), String::from_utf8_lossy(h.value).into()))
        .collect();
    let header = |wanted: &str| headers.iter().find(|(name, _)| name == wanted).map(|(_, v)| v);
    let length = header("content-length").map_or(Ok(0), |length| length.parse::<u64>());
    let (Ok(length), None) = (length, header("transfer-encoding")) else {
        return Ok(Err(Rejection::new(411, "send the request with a Content-Length")));
    };
    if header("expect").is_some() {
        client.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
    }
    reader.set_limit(length);
    if length > MAX_BODY_BYTES {
        // A client that is still writing would not see the answer.
        io::copy(&mut reader, &mut io::sink())?;
        let message = format!("a request may have {} MiB at most", MAX_BODY_BYTES >> 20);
        return Ok(Err(Rejection::new(413, message)));
    }
    let mut body = Vec::new();
    reader.read_to_end(&mut body)?;
    headers.retain(|(name, _)| FORWARDED_HEADERS.contains(&name.as_str()));
    let text = |part: Option<&str>| part.unwrap_or_default().to_owned();
    Ok(Ok(Request { method: text(parsed.method), target: text(parsed.path), headers, body }))
}

/// The broker has retried already wherever that can help, so it tells the client not to.
pub(super) fn send_json(mut client: &UnixStream, status: u16, body: &str) -> io::Result<()> {
    let (reason, length) = (if status == 200 { "OK" } else { "Error" }, body.len());
    let response = format!(
        "HTTP/1.1 {status} {reason}\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n\
         x-should-retry: false\r\nconnection: close\r\n\r\n{body}"
    );
    client.write_all(response.as_bytes())
}

pub(super) fn start_stream(mut client: &UnixStream) -> io::Result<()> {
    client.write_all(
        b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n",
    )
}
