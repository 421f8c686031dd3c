//! The fixture: a server on a loopback port.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Child;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use crate::world::{Repo, World, text, wait_until};

/// It is killed, at the latest, when its test ends.
pub(crate) struct Server {
    pub url: String,
    /// The link that logs in to its dashboard.
    pub login: Option<String>,
    /// Where it runs, with its environment. Commands given here go straight to its store.
    pub place: Repo,
    child: Child,
    /// Its stdout and stderr are beside this, as `.out` and `.log`.
    output: PathBuf,
}

impl Server {
    /// It is the active coordinator when this returns.
    pub(crate) fn start(world: &World) -> Self {
        let server = Self::start_as(world, world);
        server.wait_until_active();
        server
    }

    /// With the environment of `place`. It listens when this returns, but may be standing by.
    pub(crate) fn start_as(world: &World, place: &Repo) -> Self {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let output = world.outside(&format!("server-{}", STARTED.fetch_add(1, Ordering::Relaxed)));
        Self::listen(place.clone(), output, "127.0.0.1:0")
    }

    fn listen(place: Repo, output: PathBuf, address: &str) -> Self {
        let (out, log) = (output.with_extension("out"), output.with_extension("log"));
        let mut command = place.driveby(&["--json", "serve", "--listen", address]);
        command.stdout(File::create(&out).unwrap());
        command.stderr(File::options().create(true).append(true).open(log).unwrap());
        let child = command.spawn().unwrap();
        let mut server = Self { url: String::new(), login: None, place, child, output };
        let mut said = Value::Null;
        wait_until("the server listens", || {
            let has_exited = server.has_exited();
            said = serde_json::from_slice(&fs::read(&out).unwrap()).unwrap_or_default();
            has_exited || !said.is_null()
        });
        assert!(said["url"].is_string(), "{said}\n{}", server.log());
        server.url = text(&said["url"]).into();
        server.login = said["login"].as_str().map(Into::into);
        server
    }

    pub(crate) fn wait_until_active(&self) {
        wait_until("the server is ready", || self.get("/readyz", None).status != 503);
    }

    /// `HOST:PORT`.
    pub(crate) fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    /// The document that it printed when it began to listen.
    pub(crate) fn announcement(&self) -> Value {
        serde_json::from_slice(&fs::read(self.output.with_extension("out")).unwrap()).unwrap()
    }

    /// All that it has written to stderr, over all restarts.
    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.output.with_extension("log")).unwrap()
    }

    pub(crate) fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// `kill -9`.
    pub(crate) fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits for it to exit, and gives its exit code.
    pub(crate) fn wait(&mut self) -> Option<i32> {
        wait_until("the server exits", || self.has_exited());
        self.child.wait().unwrap().code()
    }

    /// Kills it if it runs, starts it on the same port, and waits until it is active.
    pub(crate) fn restart(&mut self) {
        self.kill();
        *self = Self::listen(self.place.clone(), self.output.clone(), self.address());
        self.wait_until_active();
    }

    /// Makes a token, and gives its secret. With no `repos` it is for all.
    #[track_caller]
    pub(crate) fn token(&self, name: &str, role: &str, repos: &[&str]) -> String {
        let mut args = vec!["token", "create", name, "--role", role];
        args.extend(repos.iter().flat_map(|repo| ["--repo", repo]));
        text(&self.place.ok(&args)["token"]).into()
    }

    /// The server's own directory, as a client with an empty home of its own sees it.
    pub(crate) fn client(&self, token: &str) -> Repo {
        let home = self.output.with_extension(format!("client-{}", &token[token.len() / 8 * 7..]));
        self.pointed_here(&self.place.with_env("DRIVEBY_HOME", home), token)
    }

    /// Another machine, with an empty repository, whose commands go to this server.
    pub(crate) fn client_world(&self, token: &str) -> World {
        let mut world = World::init(&["-b", "main"]);
        world.set_env("DRIVEBY_URL", &self.url);
        world.set_env("DRIVEBY_TOKEN", token);
        world
    }

    /// `place`, with DRIVEBY_URL and DRIVEBY_TOKEN set.
    pub(crate) fn pointed_here(&self, place: &Repo, token: &str) -> Repo {
        place.with_env("DRIVEBY_URL", &self.url).with_env("DRIVEBY_TOKEN", token)
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str, token: Option<&str>) -> Answer {
        self.send("GET", path, token, &[], b"")
    }

    #[track_caller]
    pub(crate) fn post(&self, path: &str, token: &str, body: &Value) -> Answer {
        let headers = [("Content-Type", "application/json")];
        self.send("POST", path, Some(token), &headers, body.to_string().as_bytes())
    }

    #[track_caller]
    pub(crate) fn send(
        &self,
        method: &str,
        path: &str,
        token: Option<&str>,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Answer {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let config = config.max_redirects(0);
        let agent = config.timeout_global(Some(Duration::from_secs(120))).build().new_agent();
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        if let Some(token) = token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let response = match (method, body) {
            ("GET" | "HEAD" | "DELETE", b"") => agent.run(request.body(()).unwrap()),
            _ => agent.run(request.body(body).unwrap()),
        };
        assert!(response.is_ok(), "{method} {path}: {response:?}\n{}", self.log());
        let (parts, mut body) = response.unwrap().into_parts();
        let body = String::from_utf8_lossy(&body.read_to_vec().unwrap()).into_owned();
        Answer { status: parts.status.as_u16(), headers: parts.headers, body }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

#[derive(Debug)]
pub(crate) struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Answer {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        let parsed = serde_json::from_str(&self.body);
        assert!(parsed.is_ok(), "not JSON: {self:?}");
        parsed.unwrap()
    }

    /// It must be a 200, with JSON.
    #[track_caller]
    pub(crate) fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.json()
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    /// It must be an error of the public shape, with this status and this code.
    #[track_caller]
    pub(crate) fn fails(self, status: u16, code: &str) -> Self {
        let json = self.json();
        let (message, hint) = (&json["error"]["message"], &json["error"]["hint"]);
        assert_eq!(json, json!({"error": {"code": code, "message": message, "hint": hint}}));
        assert!(!text(message).is_empty() && !text(hint).is_empty(), "{json}");
        assert_eq!(self.status, status, "{json}");
        self
    }

    #[track_caller]
    pub(crate) fn says(self, words: &str) -> Self {
        assert!(self.body.contains(words), "{words:?}\n{}", self.body);
        self
    }
}
