//! From a request's headers to its caller.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use driveby_core::{Grant, TokenRole};
use driveby_engine::{Caller, Claims, Code, Engine, Error, TokenDigest};
use percent_encoding::percent_decode;

use super::engines::Engines;
use super::{App, Refusal};

/// How long a token that another process has revoked may still work.
const LONGEST_TRUSTED: Duration = Duration::from_secs(1);
const LONGEST_CLAIM: usize = 512;

/// The caller of a route that needs a role: authenticated, within its rate, and of that role.
#[derive(Clone)]
pub(crate) struct Holder(pub Caller);

impl<S: Sync> FromRequestParts<S> for Holder {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        parts.extensions.get().cloned().ok_or_else(no_token)
    }
}

impl Holder {
    pub(super) async fn admit(
        app: &App,
        headers: &HeaderMap,
        needed: TokenRole,
    ) -> Result<Self, Refusal> {
        let Some(secret) = bearer(headers) else {
            app.rates.charge_failure()?;
            return Err(no_token());
        };
        let grant = authenticate(app, &TokenDigest::of(secret)).await?;
        app.rates.charge_request(&grant.name)?;
        if !grant.role.includes(needed) {
            let Grant { name, role, .. } = grant;
            let message = format!("this needs the role {needed}, and `{name}` has the role {role}");
            let hint = format!("`driveby token create NAME --role {needed}` makes such a token");
            return Err(Refusal::new(Code::Forbidden, message, &hint));
        }
        Ok(Self(Caller::granted(grant, claims(headers)?)))
    }
}

pub(super) async fn authenticate(app: &App, digest: &TokenDigest) -> Result<Grant, Refusal> {
    let arrived = Instant::now();
    let lately = arrived.checked_sub(LONGEST_TRUSTED).unwrap_or(arrived);
    if let Some(grant) = app.tokens.grant(digest, lately).await? {
        return Ok(grant);
    }
    // It may have been made a moment ago. The limit on failures bounds these second looks.
    app.rates.charge_failure()?;
    app.tokens.grant(digest, arrived).await?.ok_or_else(|| {
        let hint = "check DRIVEBY_TOKEN; `driveby token list` on the server shows those in force";
        Refusal::new(Code::Unauthenticated, "the token is unknown, or has been revoked", hint)
    })
}

fn no_token() -> Refusal {
    let hint = "set DRIVEBY_TOKEN, or send `Authorization: Bearer TOKEN`; \
                `driveby token create` on the server makes one";
    Refusal::new(Code::Unauthenticated, "the request has no token", hint)
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}

pub(super) fn claims(headers: &HeaderMap) -> Result<Claims, Refusal> {
    let claim = |name: &str| {
        let Some(value) = headers.get(name) else { return Ok(None) };
        let text = percent_decode(value.as_bytes()).decode_utf8_lossy();
        let text = text.trim();
        if text.len() > LONGEST_CLAIM || text.contains(char::is_control) {
            let message = format!("{name} is not one line of up to {LONGEST_CLAIM} bytes");
            return Err(Refusal::new(Code::Usage, message, "shorten that header, or leave it out"));
        }
        Ok((!text.is_empty()).then(|| text.to_owned()))
    };
    Ok(Claims {
        agent: claim("Driveby-Agent")?,
        host: claim("Driveby-Host")?,
        session: claim("Driveby-Session")?,
        repo: claim("Driveby-Repo")?,
        developer: claim("Driveby-Developer")?,
        in_agent_session: claim("Driveby-In-Agent-Session")?.is_some_and(|it| it != "0"),
    })
}

/// A copy of the store's tokens, so that a request seldom waits for the store.
pub(super) struct Tokens {
    reader: Engines,
    kept: Mutex<Kept>,
    /// Requests that find the copy too old share one reading.
    turn_to_read: tokio::sync::Mutex<()>,
}

struct Kept {
    reading: Option<Arc<Reading>>,
    changed_at: Instant,
}

struct Reading {
    begun: Instant,
    grants: Result<HashMap<TokenDigest, Grant>, Error>,
}

impl Tokens {
    pub(super) fn new(reader: Engines) -> Self {
        let kept = Kept { reading: None, changed_at: Instant::now() };
        Self { reader, kept: kept.into(), turn_to_read: <_>::default() }
    }

    /// No reading that began before now is used again.
    pub(super) fn have_changed(&self) {
        self.kept().changed_at = Instant::now();
    }

    /// As the store had it at `since`, or later.
    async fn grant(&self, digest: &TokenDigest, since: Instant) -> Result<Option<Grant>, Error> {
        let reading = match self.read_since(since) {
            Some(reading) => reading,
            None => self.read(since).await,
        };
        Ok(reading.grants.as_ref().map_err(Error::clone)?.get(digest).cloned())
    }

    fn read_since(&self, since: Instant) -> Option<Arc<Reading>> {
        let kept = self.kept();
        kept.reading.clone().filter(|reading| reading.begun >= since.max(kept.changed_at))
    }

    async fn read(&self, since: Instant) -> Arc<Reading> {
        let _turn = self.turn_to_read.lock().await;
        if let Some(reading) = self.read_since(since) {
            return reading;
        }
        let begun = Instant::now();
        let grants = match self.reader.run(Engine::grants).await {
            Ok(grants) => Ok(grants),
            // A connection that broke while it was idle shows that only when it is used.
            Err(_) => self.reader.run(Engine::grants).await.map_err(unreadable),
        };
        let reading = Arc::new(Reading { begun, grants });
        self.kept().reading = Some(reading.clone());
        reading
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The cause may name the database, and the caller is not yet known.
fn unreadable(fault: Error) -> Error {
    tracing::error!(cause = %driveby_spool::redact(&fault.message), "cannot read the tokens");
    let hint = "try again shortly; the server's log says why";
    Error::new(Code::Unavailable, "the server cannot reach its store", hint)
}
