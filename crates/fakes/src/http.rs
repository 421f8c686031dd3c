//! What the fakes read in a request, and how they answer.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::net::TcpStream;

use base64::prelude::{BASE64_STANDARD, Engine};
pub(crate) use driveby_testkit::loopback::Request;
use percent_encoding::percent_decode_str;
use serde_json::Value;

pub(crate) struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub(crate) fn query_of(request: &Request) -> BTreeMap<String, String> {
    let decode = |text: &str| decoded(&text.replace('+', " "));
    (request.raw_query().split('&').filter(|pair| !pair.is_empty()))
        .map(|pair| pair.split_once('=').unwrap_or((pair, "")))
        .map(|(name, value)| (decode(name), decode(value)))
        .collect()
}

/// Where git puts a token.
pub(crate) fn basic_password(request: &Request) -> Option<String> {
    let pair = BASE64_STANDARD.decode(request.header("authorization")?.strip_prefix("Basic ")?);
    Some(str::from_utf8(&pair.ok()?).ok()?.split_once(':')?.1.into())
}

pub(crate) fn weak_etag(covered: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    covered.hash(&mut hasher);
    format!("W/\"{:x}\"", hasher.finish())
}

pub(crate) fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

impl Response {
    pub(crate) fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new() }
    }

    pub(crate) fn json(status: u16, body: &Value) -> Self {
        Self { body: body.to_string().into(), ..Self::empty(status) }
            .with("content-type", "application/json; charset=utf-8")
    }

    pub(crate) fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.into(), value.to_string()));
        self
    }

    pub(crate) fn send(self, mut client: &TcpStream) -> io::Result<()> {
        let mut head = format!("HTTP/1.1 {} Fake\r\nconnection: close\r\n", self.status);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        head += &format!("content-length: {}\r\n\r\n", self.body.len());
        client.write_all(&[head.as_bytes(), &self.body].concat())
    }
}
