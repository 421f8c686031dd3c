//! A machine whose store is a server's: `DRIVEBY_URL` says where, and `DRIVEBY_TOKEN` who asks.

mod address;
mod failure;
mod sender;
mod voice;

use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::Request;

pub(crate) use self::sender::Sender;
use crate::config::variable;
use crate::served::{Endpoint, endpoint_of};
use crate::{Caller, Claims, Code, Command, Engine, Error, Result, Served};

const LARGEST_ANSWER: u64 = 512 << 20;

#[derive(Clone)]
pub(crate) struct Client {
    /// With no slash at the end.
    url: String,
    token: String,
}

impl Client {
    /// `None` unless `DRIVEBY_URL` is set.
    pub(crate) fn from_environment() -> Result<Option<Self>> {
        let Some(url) = variable("DRIVEBY_URL") else { return Ok(None) };
        let url = address::checked(&url, variable("DRIVEBY_ALLOW_HTTP").as_deref() == Some("1"))?;
        let hint = "set it to what `driveby token create` printed on the server";
        let refusal = |message| Error::new(Code::Unauthenticated, message, hint);
        let token = variable("DRIVEBY_TOKEN");
        let token = token.ok_or_else(|| refusal("DRIVEBY_URL is set, and DRIVEBY_TOKEN is not"))?;
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(refusal("DRIVEBY_TOKEN holds characters that no token has"));
        }
        Ok(Some(Self { url, token }))
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    /// The value of the `Authorization` header.
    pub(crate) fn authorization(&self) -> String {
        format!("Bearer {}", self.token)
    }

    /// Asks once. Nothing is repeated, since it may have arrived.
    pub(crate) fn call_claiming<C: Served>(
        &self,
        command: &C,
        claims: &Claims,
    ) -> Result<C::Response> {
        self.post(C::NAME, command, claims, Endpoint::patience_for(C::NAME))
    }

    pub(crate) fn post<T: DeserializeOwned>(
        &self,
        name: &str,
        request: &impl Serialize,
        claims: &Claims,
        patience: Duration,
    ) -> Result<T> {
        let body = serde_json::to_vec(request).map_err(Error::fault)?;
        let answer = self.exchange("POST", &format!("/v1/{name}"), claims, &body, patience)?;
        serde_json::from_slice(&answer).map_err(|cause| failure::unreadable(&self.url, &cause))
    }

    /// The body of a successful answer. `path` begins with a slash.
    pub(crate) fn send(
        &self,
        method: &str,
        path: &str,
        body: &[u8],
        patience: Duration,
    ) -> Result<Vec<u8>> {
        self.exchange(method, path, &Claims::default(), body, patience)
    }

    fn exchange(
        &self,
        method: &str,
        path: &str,
        claims: &Claims,
        body: &[u8],
        patience: Duration,
    ) -> Result<Vec<u8>> {
        let agent = driveby_sandbox::http_client(&self.url, patience).map_err(|cause| {
            Error::new(Code::BadConfig, cause, "check DRIVEBY_URL, and the proxy and SSL variables")
        })?;
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("Authorization", self.authorization())
            .header("Content-Type", "application/json");
        for (name, value) in headers(claims) {
            request = request.header(name, value);
        }
        let request = agent.configure_request(request.body(body).map_err(Error::fault)?);
        let lost = |cause| failure::no_answer(&self.url, &cause);
        let answer = agent.run(request.timeout_global(Some(patience)).build()).map_err(lost)?;
        let (head, body) = answer.into_parts();
        let body = body.into_with_config().limit(LARGEST_ANSWER).read_to_vec();
        match head.status.is_success() {
            true => body.map_err(lost),
            false => Err(failure::refusal(&self.url, &head, &body.unwrap_or_default())),
        }
    }
}

fn headers(claims: &Claims) -> impl Iterator<Item = (&'static str, String)> {
    let Claims { agent, host, session, repo, developer, in_agent_session } = claims;
    let all = [
        ("Driveby-Agent", agent.as_deref()),
        ("Driveby-Host", host.as_deref()),
        ("Driveby-Session", session.as_deref()),
        ("Driveby-Repo", repo.as_deref()),
        ("Driveby-Developer", developer.as_deref()),
        ("Driveby-In-Agent-Session", in_agent_session.then_some("1")),
    ];
    let encoded = |text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    all.into_iter().filter_map(move |(name, value)| Some((name, encoded(value?))))
}

impl Engine {
    /// For the commands of a person or an agent. With `DRIVEBY_URL`, it has no store of its own.
    pub fn for_a_user(progress: impl Fn(crate::Progress<'_>) + 'static) -> Result<Self> {
        let server = Client::from_environment().transpose();
        Ok(Self { server, ..Self::from_environment(progress)? })
    }

    /// Has the server answer a command that it serves, and runs any other here. One that runs here
    /// and needs the store dispatches a served command in its turn.
    pub fn dispatch<C: Command + 'static>(
        &self,
        command: C,
        caller: &Caller,
    ) -> Result<C::Response> {
        let Some((endpoint, server)) = endpoint_of::<C>().zip(self.server.as_ref()) else {
            return command.execute(self, caller);
        };
        let server = server.as_ref().map_err(Clone::clone)?;
        if endpoint.reads_gossip() {
            // If that fails, so will the command, and it says why.
            let _ = Sender::new(self, server, Some(sender::PATIENCE_IN_PASSING)).pass(&caller.dir);
        }
        let patience = Endpoint::patience_for(endpoint.name);
        server.post(endpoint.name, &command, &caller.claims()?, patience)
    }

    pub fn is_a_client(&self) -> bool {
        self.server.is_some()
    }

    /// A bad address or a missing token stops only the commands that need the server.
    pub(crate) fn server(&self) -> Result<Option<&Client>> {
        self.server.as_ref().map(|server| server.as_ref().map_err(Clone::clone)).transpose()
    }

    pub(crate) fn must_hold_the_store(&self) -> Result<()> {
        if !self.is_a_client() {
            return Ok(());
        }
        let message = "this command needs the store itself, and DRIVEBY_URL says a server has it";
        Err(Error::new(Code::Usage, message, "run it on the server's machine, without DRIVEBY_URL"))
    }
}
