//! One request: its credential, its turn, and how often it may be repeated.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::Agent;
use ureq::http::header::AUTHORIZATION;
use ureq::http::{HeaderValue, Method, Request};

use super::cache::{Entry, Slot};
use super::pace::Pace;
use super::rate_limit::is_rate_limit;
use super::reply::shown;
use super::url::resolve;
use super::{Authoriser, Origin, Reply};
use crate::{ForgeError, Result, Secret};

const LONGEST_SILENCE: Duration = Duration::from_secs(60);
const LONGEST_EXCHANGE: Duration = Duration::from_secs(180);
const LARGEST_REPLY: u64 = 32 << 20;
const READ_RETRIES: u32 = 3;
const FIRST_RETRY_MILLIS: u64 = 200;
const PAUSES_WAITED_OUT: u32 = 4;
const MOST_REDIRECTS: u32 = 5;

/// What differs from one forge to the next.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    /// What goes in front of the token in `Authorization`.
    pub token_scheme: &'static str,
    /// Sent with every request.
    pub headers: &'static [(&'static str, &'static str)],
    /// The least time between two writes, except on loopback.
    pub write_spacing: Duration,
}

pub(crate) struct Client {
    agent: Agent,
    pub(super) origin: Origin,
    /// The API's path, with no slash at the end.
    root: String,
    dialect: Dialect,
    authoriser: Arc<dyn Authoriser>,
    state_dir: PathBuf,
    pub(super) pace: Pace,
}

#[derive(Clone, Copy)]
pub(super) enum Call<'a> {
    Read,
    /// A read that the cache may not answer.
    Reread,
    Query(&'a Value),
    Write(&'a Method, &'a Value),
}

impl Client {
    /// Sends nothing yet.
    pub(crate) fn new(
        api_url: &str,
        dialect: Dialect,
        authoriser: Arc<dyn Authoriser>,
        state_dir: &Path,
    ) -> Result<Self> {
        let agent = driveby_sandbox::http_client(api_url, LONGEST_SILENCE)?;
        let (origin, root) = Origin::split(api_url)
            .ok_or_else(|| ForgeError::Unavailable("its address is not an HTTP URL".into()))?;
        let (root, pace) = (root.trim_end_matches('/').into(), Pace::of(state_dir, &origin));
        Ok(Self { agent, origin, root, dialect, authoriser, state_dir: state_dir.into(), pace })
    }

    /// The token that requests carry at present.
    pub(crate) fn token(&self) -> Result<Secret> {
        self.authoriser.token(None)
    }

    /// Whose view of the forge the replies give. Unlike a token, it may outlast a renewal.
    pub(crate) fn identity(&self) -> Result<Secret> {
        Ok(self.authoriser.identity(&self.token()?))
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.read(path)?.json()
    }

    /// `None` for a 404 or a 410.
    pub(crate) fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        let reply = self.read(path)?;
        if reply.is_absent() { Ok(None) } else { reply.json().map(Some) }
    }

    pub(crate) fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<T> {
        self.write(method, path, body)?.json()
    }

    /// A conditional GET. A 4xx other than 401 and a rate limit is a reply, not an error.
    pub(crate) fn read(&self, path: &str) -> Result<Reply> {
        self.follow(Call::Read, &self.target(path)?)
    }

    /// A POST that changes nothing, and so may be repeated.
    pub(crate) fn query(&self, path: &str, body: &Value) -> Result<Reply> {
        self.exchange(Call::Query(body), &self.target(path)?)
    }

    /// Repeated only if the forge turned it away unread, and never redirected. A null `body` is
    /// left out.
    pub(crate) fn write(&self, method: Method, path: &str, body: &Value) -> Result<Reply> {
        self.exchange(Call::Write(&method, body), &self.target(path)?)
    }

    /// Starts the shared pause, for a limit that only the body of `reply` shows.
    pub(crate) fn rate_limited(&self, reply: &Reply) -> ForgeError {
        self.pace.pause(reply).unwrap_or_else(|error| error)
    }

    pub(super) fn target(&self, path: &str) -> Result<String> {
        match Origin::split(path) {
            None => Ok(format!("{}/{}", self.root, path.trim_start_matches('/'))),
            Some((origin, target)) if origin == self.origin => Ok(target),
            Some((other, _)) => Err(ForgeError::Rejected(format!("{other} is not its address"))),
        }
    }

    pub(super) fn follow(&self, call: Call<'_>, target: &str) -> Result<Reply> {
        let mut reply = self.exchange(call, target)?;
        for _ in 0..MOST_REDIRECTS {
            if !(300..400).contains(&reply.status) {
                break;
            }
            match reply.header("location").and_then(|to| resolve(&self.origin, &reply.target, to)) {
                Some((origin, target)) if origin == self.origin => {
                    reply = Reply { was_redirected: true, ..self.exchange(call, &target)? };
                }
                _ => break,
            }
        }
        if (300..400).contains(&reply.status) { Err(reply.error()) } else { Ok(reply) }
    }

    fn exchange(&self, call: Call<'_>, target: &str) -> Result<Reply> {
        let is_write = matches!(call, Call::Write(..));
        let spacing = self.dialect.write_spacing;
        let (mut failures, mut pauses, mut is_renewed) = (0, 0, false);
        loop {
            self.pace.wait()?;
            if is_write && !spacing.is_zero() && !self.origin.is_loopback() {
                self.pace.wait_for_turn_to_write(spacing)?;
                self.pace.wait()?;
            }
            let token = self.token()?;
            let failure = match self.attempt(call, target, &token) {
                Ok(reply) if reply.status == 401 => {
                    if is_renewed || self.authoriser.token(Some(&token))? == token {
                        return Err(reply.error());
                    }
                    is_renewed = true;
                    continue;
                }
                Ok(reply) if is_rate_limit(&reply) => {
                    let limited = self.pace.pause(&reply)?;
                    if pauses == PAUSES_WAITED_OUT {
                        return Err(limited);
                    }
                    pauses += 1;
                    continue;
                }
                Ok(reply) if reply.status >= 500 || reply.status == 408 => reply.error(),
                Err(failure @ ForgeError::Unavailable(_)) => failure,
                outcome => return outcome,
            };
            if is_write || failures == READ_RETRIES {
                return Err(failure);
            }
            let longest = FIRST_RETRY_MILLIS << failures;
            sleep(Duration::from_millis(fastrand::u64(longest / 2..=longest)));
            failures += 1;
        }
    }

    fn attempt(&self, call: Call<'_>, target: &str, token: &Secret) -> Result<Reply> {
        let (method, body) = match call {
            Call::Read | Call::Reread => (&Method::GET, &Value::Null),
            Call::Query(body) => (&Method::POST, body),
            Call::Write(method, body) => (method, body),
        };
        let url = format!("{}{target}", self.origin);
        let slot = Slot::of(&self.state_dir, &url, &self.authoriser.identity(token));
        let held = matches!(call, Call::Read).then(|| slot.load()).flatten();
        let mut request = Request::builder().method(method).uri(url);
        request = request.header(AUTHORIZATION, self.token_value(token)?);
        let condition = held.as_ref().and_then(Entry::etag).map(|etag| ("if-none-match", etag));
        let content_type = (!body.is_null()).then_some(("content-type", "application/json"));
        for (name, value) in
            self.dialect.headers.iter().copied().chain(condition).chain(content_type)
        {
            request = request.header(name, value);
        }
        let sent = match body {
            Value::Null if method == Method::GET => self.run(request.body(())),
            Value::Null => self.run(request.body(String::new())),
            body => self.run(request.body(body.to_string())),
        };
        let (status, headers, body) = sent.map_err(|error| {
            ForgeError::Unavailable(shown(&format!("{}: {error}", self.origin), token))
        })?;
        let mut reply = Reply {
            status,
            was_redirected: false,
            is_from_cache: false,
            headers,
            body,
            target: target.into(),
            token: token.clone(),
        };
        self.authoriser.observe(&reply);
        if method == Method::GET {
            slot.settle(&mut reply, held);
        }
        Ok(reply)
    }

    pub(super) fn token_value(&self, token: &Secret) -> Result<HeaderValue> {
        let scheme = if self.authoriser.goes_bare(token) { "" } else { self.dialect.token_scheme };
        let value = format!("{scheme}{}", token.expose());
        let value = HeaderValue::try_from(value).ok().filter(|_| !token.expose().is_empty());
        let mut value = value.filter(|value| value.to_str().is_ok()).ok_or_else(|| {
            ForgeError::Credential("the forge token must be one line of ASCII text".into())
        })?;
        value.set_sensitive(true);
        Ok(value)
    }

    fn run(
        &self,
        request: ureq::http::Result<Request<impl ureq::AsSendBody>>,
    ) -> Result<(u16, BTreeMap<String, String>, String), ureq::Error> {
        let request = self.agent.configure_request(request?).timeout_global(Some(LONGEST_EXCHANGE));
        let (head, body) = self.agent.run(request.build())?.into_parts();
        let body = body.into_with_config().limit(LARGEST_REPLY).read_to_vec()?;
        let joined = |name| {
            let values = head.headers.get_all(name).iter().filter_map(|value| value.to_str().ok());
            values.collect::<Vec<_>>().join(", ")
        };
        let headers = head.headers.keys().map(|name| (name.to_string(), joined(name))).collect();
        Ok((head.status.as_u16(), headers, String::from_utf8_lossy(&body).into()))
    }
}
