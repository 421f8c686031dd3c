//! A real Gitea on a loopback port.

mod repo;

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
pub use repo::GiteaRepo;
use serde_json::{Value, json};

use crate::keeper::{Keeper, on_a_free_port, program};

const PASSWORD: &str = "only-for-tests-1";
const PATIENCE: Duration = Duration::from_secs(180);
const BOT_SCOPES: [&str; 3] = ["write:repository", "write:issue", "read:user"];

/// The accounts, named for what they may do in a [`GiteaRepo`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Who {
    /// Owns it, and administers the server.
    Boss,
    /// Has write access, and a token with no more scopes than driveby asks for.
    Bot,
    Writer,
    Reader,
    Stranger,
}

impl Who {
    pub fn login(self) -> &'static str {
        ["boss", "bot", "writer", "reader", "stranger"][self as usize]
    }
}

pub struct Gitea {
    url: String,
    /// In the order of [`Who`].
    tokens: Vec<String>,
    keeper: Keeper,
}

impl Gitea {
    /// One server for all of this process's tests. It ends with the process.
    pub fn shared() -> &'static Self {
        static SERVER: OnceLock<Option<Gitea>> = OnceLock::new();
        let program = program("gitea");
        let server = SERVER.get_or_init(|| on_a_free_port(|port| Self::start(&program, port)));
        server.as_ref().expect("Gitea did not start; the end of its log is above")
    }

    /// With no slash at the end.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn token(&self, who: Who) -> &str {
        &self.tokens[who as usize]
    }

    /// Another token for the account.
    pub fn token_with(&self, who: Who, scopes: &[&str]) -> String {
        let login = who.login();
        let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{login}:{PASSWORD}")));
        let body = json!({"name": unique("token"), "scopes": scopes});
        let (status, made) =
            self.request(&basic, "POST", &format!("users/{login}/tokens"), &body).expect("a reply");
        made["sha1"].as_str().unwrap_or_else(|| panic!("no token: {status} {made}")).into()
    }

    /// `path` is below `api/v1/`, and a null `body` is left out. Gives the status and the body.
    pub fn try_api(&self, who: Who, method: &str, path: &str, body: Value) -> (u16, Value) {
        let reply = self.request(&format!("token {}", self.token(who)), method, path, &body);
        reply.unwrap_or_else(|error| panic!("{method} {path}: {error}"))
    }

    /// Panics unless it succeeds.
    pub fn api(&self, who: Who, method: &str, path: &str, body: Value) -> Value {
        let (status, reply) = self.try_api(who, method, path, body);
        assert!((200..300).contains(&status), "{method} {path} as {who:?}: {status} {reply}");
        reply
    }

    fn start(program: &Path, port: u16) -> Option<Self> {
        let mut keeper =
            Keeper::start(include_str!("serve.sh"), &[&program, &port.to_string(), &PASSWORD])?;
        let token = keeper.hear()?;
        let (authorization, began) = (format!("token {token}"), Instant::now());
        let mut gitea =
            Self { url: format!("http://127.0.0.1:{port}"), tokens: vec![token], keeper };
        while !matches!(gitea.request(&authorization, "GET", "user", &Value::Null), Ok((200, _))) {
            if !gitea.keeper.is_running() || began.elapsed() > PATIENCE {
                return None;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        for who in [Who::Bot, Who::Writer, Who::Reader, Who::Stranger] {
            let account = json!({
                "username": who.login(),
                "email": format!("{}@example.invalid", who.login()),
                "password": PASSWORD,
                "must_change_password": false,
            });
            gitea.api(Who::Boss, "POST", "admin/users", account);
            let token = gitea.token_with(who, if who == Who::Bot { &BOT_SCOPES } else { &["all"] });
            gitea.tokens.push(token);
        }
        Some(gitea)
    }

    fn request(
        &self,
        authorization: &str,
        method: &str,
        path: &str,
        body: &Value,
    ) -> Result<(u16, Value), ureq::Error> {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(PATIENCE)).build().new_agent();
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}/api/v1/{}", self.url, path.trim_matches('/')))
            .header("authorization", authorization)
            .header("content-type", "application/json");
        let mut reply = match body {
            Value::Null => agent.run(request.body(())?)?,
            body => agent.run(request.body(body.to_string())?)?,
        };
        let text = reply.body_mut().read_to_string()?;
        Ok((reply.status().as_u16(), serde_json::from_str(&text).unwrap_or(Value::String(text))))
    }
}

fn unique(stem: &str) -> String {
    static MADE: AtomicU32 = AtomicU32::new(0);
    format!("{stem}-{}", MADE.fetch_add(1, Ordering::Relaxed))
}
