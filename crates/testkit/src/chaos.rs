//! A proxy that fails as networks and forges do, in front of a loopback server.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{Arc, Mutex};

use crate::lock;
use crate::loopback::{Request, Server};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The server acts on the request, and the client hears nothing.
    DropReply,
    /// 429 with `Retry-After: 1`. The server hears nothing.
    RateLimit,
    /// 502, and the server hears nothing.
    BadGatewayBefore,
    /// 502, after the server has acted.
    BadGatewayAfter,
}

#[derive(Clone, Debug)]
pub struct Exchange {
    pub method: String,
    /// With its query.
    pub path: String,
    /// With their names in lower case.
    pub headers: Vec<(String, String)>,
    /// What the client was told, if anything.
    pub status: Option<u16>,
    pub fault: Option<Fault>,
}

impl Exchange {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(it, _)| it == name).map(|(_, value)| value.as_str())
    }
}

type Plan = Box<dyn FnMut(&Exchange, &mut fastrand::Rng) -> Option<Fault> + Send>;

/// Starts calm, and serves until it is dropped.
pub struct ChaosProxy {
    listener: Server,
    state: Arc<Mutex<State>>,
}

struct State {
    random: fastrand::Rng,
    plan: Plan,
    exchanges: Vec<Exchange>,
}

impl ChaosProxy {
    /// `server` is `http://127.0.0.1:PORT`.
    pub fn start(server: &str, seed: u64) -> Self {
        let server = server.trim_start_matches("http://").trim_end_matches('/').parse();
        let server: SocketAddr = server.expect("a URL with an address and a port");
        assert!(server.ip().is_loopback(), "tests use only loopback");
        let state = Arc::new(Mutex::new(State {
            random: fastrand::Rng::with_seed(seed),
            plan: Box::new(|_, _| None),
            exchanges: Vec::new(),
        }));
        let shared = state.clone();
        let listener =
            Server::start(move |request, client| serve(request, client, server, &shared));
        Self { listener, state }
    }

    pub fn url(&self) -> String {
        self.listener.url()
    }

    /// From now on this share of requests fails, in each of the ways alike.
    pub fn storm(&self, percent: u8) {
        use Fault::{BadGatewayAfter, BadGatewayBefore, DropReply, RateLimit};
        lock(&self.state).plan = Box::new(move |_, random| {
            let fault = random.choice([DropReply, RateLimit, BadGatewayBefore, BadGatewayAfter]);
            fault.filter(|_| random.u8(..100) < percent)
        });
    }

    /// From now on `choose` says how each request fares.
    pub fn script(&self, mut choose: impl FnMut(&Exchange) -> Option<Fault> + Send + 'static) {
        lock(&self.state).plan = Box::new(move |exchange, _| choose(exchange));
    }

    pub fn calm(&self) {
        self.script(|_| None);
    }

    /// Those that are over, in the order in which they ended.
    pub fn exchanges(&self) -> Vec<Exchange> {
        lock(&self.state).exchanges.clone()
    }

    /// As [`ChaosProxy::exchanges`], and forgets them.
    pub fn take_exchanges(&self) -> Vec<Exchange> {
        std::mem::take(&mut lock(&self.state).exchanges)
    }
}

fn serve(
    Request { method, target: path, headers, body }: Request,
    mut client: &TcpStream,
    server: SocketAddr,
    state: &Mutex<State>,
) -> io::Result<()> {
    let mut exchange = Exchange { method, path, headers, status: None, fault: None };
    exchange.fault = {
        let State { plan, random, .. } = &mut *lock(state);
        plan(&exchange, random)
    };
    let forward = || forward(server, &exchange, &body);
    let bad_gateway = || refusal("502 Bad Gateway");
    let reply = match exchange.fault {
        None => forward().unwrap_or_else(|_| bad_gateway()),
        Some(Fault::DropReply) => forward().map_or_else(|_| bad_gateway(), |_| Vec::new()),
        Some(Fault::RateLimit) => refusal("429 Too Many Requests\r\nretry-after: 1"),
        Some(Fault::BadGatewayBefore) => bad_gateway(),
        Some(Fault::BadGatewayAfter) => {
            let _ = forward();
            bad_gateway()
        }
    };
    exchange.status = reply.get(9..12).and_then(|code| str::from_utf8(code).ok()?.parse().ok());
    lock(state).exchanges.push(exchange);
    client.write_all(&reply)
}

fn refusal(status: &str) -> Vec<u8> {
    format!("HTTP/1.1 {status}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").into()
}

/// Gives the whole reply as it came.
fn forward(server: SocketAddr, request: &Exchange, body: &[u8]) -> io::Result<Vec<u8>> {
    let mut head = format!("{} {} HTTP/1.1\r\n", request.method, request.path);
    for (name, value) in &request.headers {
        if !["connection", "content-length", "expect", "transfer-encoding"].contains(&name.as_str())
        {
            head += &format!("{name}: {value}\r\n");
        }
    }
    head += &format!("content-length: {}\r\nconnection: close\r\n\r\n", body.len());
    let mut server = TcpStream::connect(server)?;
    server.write_all(&[head.as_bytes(), body].concat())?;
    let mut reply = Vec::new();
    server.read_to_end(&mut reply)?;
    Ok(reply)
}
