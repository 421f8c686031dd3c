//! An HTTP server on a loopback port: one thread and one request for each connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::lock;

type Handler = dyn Fn(Request, &TcpStream) -> io::Result<()> + Send + Sync;

/// Serves until it is dropped.
pub struct Server {
    address: SocketAddr,
    handler: Arc<Mutex<Option<Arc<Handler>>>>,
}

impl Server {
    /// `handler` writes the whole reply, and may run on several threads at once.
    pub fn start(
        handler: impl Fn(Request, &TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free loopback port");
        let address = listener.local_addr().expect("a bound socket has an address");
        let handler: Arc<Handler> = Arc::new(handler);
        let handler = Arc::new(Mutex::new(Some(handler)));
        let current = Arc::clone(&handler);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Some(handler) = lock(&current).clone() else { return };
                thread::spawn(move || {
                    client.set_nodelay(true)?;
                    handler(Request::read(&client)?, &client)
                });
            }
        });
        Self { address, handler }
    }

    /// With no slash at the end.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        lock(&self.handler).take();
        // Wakes the thread that waits for a client.
        let _ = TcpStream::connect(self.address);
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path and the query, as they were sent.
    pub target: String,
    /// With their names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    /// The last of that name, which is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().rfind(|(it, _)| it == name).map(|(_, value)| value.as_str())
    }

    pub fn path(&self) -> &str {
        self.target.split_once('?').map_or(&self.target, |(path, _)| path)
    }

    pub fn raw_query(&self) -> &str {
        self.target.split_once('?').map_or("", |(_, query)| query)
    }

    fn read(mut client: &TcpStream) -> io::Result<Self> {
        let mut reader = BufReader::new(client);
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") && reader.read_until(b'\n', &mut head)? > 0 {}
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut parsed = httparse::Request::new(&mut headers);
        if parsed.parse(&head).map_err(io::Error::other)?.is_partial() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut request = Self {
            method: parsed.method.unwrap_or_default().into(),
            target: parsed.path.unwrap_or_default().into(),
            headers: (parsed.headers.iter())
                .map(|h| (h.name.to_lowercase(), String::from_utf8_lossy(h.value).into()))
                .collect(),
            body: Vec::new(),
        };
        if request.header("expect").is_some() {
            client.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        request.body = if request.header("transfer-encoding").is_some() {
            read_chunks(&mut reader)?
        } else {
            let length = request.header("content-length").and_then(|n| n.parse().ok());
            read_bytes(&mut reader, length.unwrap_or(0))?
        };
        Ok(request)
    }
}

fn read_bytes(reader: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    reader.read_exact(&mut bytes).map(|()| bytes)
}

fn read_chunks(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let mut line = String::new();
        reader.read_line(&mut line)?;
        let length = usize::from_str_radix(line.trim(), 16).map_err(io::Error::other)?;
        body.extend(&read_bytes(reader, length + "\r\n".len())?[..length]);
        if length == 0 {
            return Ok(body);
        }
    }
}
