//! The client against small servers on loopback.

mod credentials;
mod failures;
mod lists;

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use driveby_testkit::loopback::{Request, Server};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::{Credential, ForgeError, Secret};

const TOKEN: &str = "plainword";
const DIALECT: Dialect = Dialect {
    token_scheme: "",
    headers: &[("accept", "application/json")],
    write_spacing: Duration::ZERO,
};

struct Mock {
    url: String,
    asked: Arc<Mutex<Vec<Request>>>,
    state: TempDir,
    _server: Server,
}

impl Mock {
    /// `answer` gives all that is sent back.
    fn new(answer: impl Fn(&Request) -> String + Send + Sync + 'static) -> Self {
        let asked = Arc::new(Mutex::new(Vec::new()));
        let log = asked.clone();
        let server = Server::start(move |request, mut client| {
            log.lock().unwrap().push(request.clone());
            client.write_all(answer(&request).as_bytes())
        });
        Self { url: server.url(), asked, state: tempfile::tempdir().unwrap(), _server: server }
    }

    /// Gives these in turn, and the last from then on.
    fn in_turn<const N: usize>(answers: [String; N]) -> Self {
        let turn = AtomicUsize::new(0);
        Self::new(move |_| answers[turn.fetch_add(1, Ordering::Relaxed).min(N - 1)].clone())
    }

    /// Each shares only the state directory with the others, as a new process would.
    fn client(&self) -> Client {
        self.client_with(&Credential::Token(Secret::new(TOKEN)))
    }

    fn client_with(&self, credential: &Credential) -> Client {
        let (api, state) = (format!("{}/api", self.url), self.state.path().join("forge"));
        Client::new(&api, DIALECT, token_authoriser(credential).unwrap(), &state).unwrap()
    }

    fn asked(&self) -> Vec<Request> {
        self.asked.lock().unwrap().clone()
    }

    fn targets(&self) -> Vec<String> {
        self.asked().into_iter().map(|asked| asked.target).collect()
    }
}

fn reply(status: u16, headers: &[&str], body: &str) -> String {
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len())
}

fn ok(body: &str) -> String {
    reply(200, &[], body)
}
