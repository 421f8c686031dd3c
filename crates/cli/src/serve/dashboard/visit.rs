//! A request from someone who is logged in: a page that they ask for, or a form that they send.

use askama::Template;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::Method;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use driveby_core::{Grant, TokenRole};
use driveby_engine::commands::ListRepos;
use driveby_engine::{Caller, Claims, Code, Command, Engine, Error, TokenDigest};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Site;
use super::frame::{Back, Frame, Section, Trouble, html};
use super::login::session_id;
use super::session::{Credential, Outcome};
use crate::serve::auth::authenticate;
use crate::serve::limits::read_body;
use crate::serve::metrics::Routine;

const LARGEST_FORM: usize = 64 << 10;

pub(super) struct Visit {
    site: Site,
    session: TokenDigest,
    csrf: String,
    grant: Grant,
    here: Back,
    query: String,
    /// A live page has asked for itself again.
    is_a_refresh: bool,
}

impl FromRequestParts<Site> for Visit {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, site: &Site) -> Result<Self, Response> {
        let address = parts.uri.path_and_query().filter(|_| parts.method == Method::GET);
        let here = address.map(|it| Back::from(it.to_string())).unwrap_or_default();
        let found = session_id(&parts.headers).and_then(|id| Some((site.sessions.get(&id)?, id)));
        let (session, id) = found.ok_or_else(|| here.by_way_of_login())?;
        let grant =
            grant_of(site, &session.credential).await.map_err(|error| match error.code {
                Code::Unauthenticated => here.by_way_of_login(),
                _ => Trouble::from(error).into_response(),
            })?;
        Ok(Self {
            site: site.clone(),
            session: id,
            csrf: session.csrf,
            grant,
            here,
            query: parts.uri.query().unwrap_or_default().into(),
            is_a_refresh: parts.headers.contains_key("Driveby-Refresh"),
        })
    }
}

async fn grant_of(site: &Site, credential: &Credential) -> Result<Grant, Error> {
    let Credential::Token(token) = credential else {
        let name = "owner".parse().expect("it is a plain word");
        return Ok(Grant { name, role: TokenRole::Operator, repos: Vec::new() });
    };
    let grant = authenticate(&site.app, token).await?;
    site.app.rates.charge_request(&grant.name)?;
    Ok(grant)
}

/// What every page takes.
#[derive(Deserialize)]
struct Narrowing {
    #[serde(default)]
    repo: String,
}

impl Visit {
    pub(super) fn query<T: DeserializeOwned>(&self) -> Result<T, Error> {
        parse(self.query.as_bytes())
    }

    fn caller(&self, claims: Claims) -> Caller {
        let (agent, host) = (Some("dashboard".into()), Some("browser".into()));
        Caller::granted(self.grant.clone(), Claims { agent, host, ..claims })
    }

    /// `read` is given a caller in the chosen repository, if one is.
    pub(super) async fn show<T: Template>(
        self,
        section: Section,
        read: impl FnOnce(&Engine, &Caller, Frame) -> Result<T, Error> + Send + 'static,
    ) -> Result<Response, Trouble> {
        let repo = Some(self.query::<Narrowing>()?.repo).filter(|repo| !repo.is_empty());
        let caller = self.caller(Claims { repo: repo.clone(), ..Claims::default() });
        let Self { site, session, csrf, grant, here, is_a_refresh, .. } = self;
        let outcome = (!is_a_refresh).then(|| site.sessions.swap_outcome(&session, None)).flatten();
        let holder = grant.name.clone();
        let work = move |engine: &Engine| {
            let repos = ListRepos.execute(engine, &caller)?;
            let frame = Frame { section, grant, csrf, here, repo, repos, outcome };
            Ok(html(&read(engine, &caller, frame)?))
        };
        let mut response = site.app.with_engine(work).await?;
        response.extensions_mut().insert(holder);
        response.extensions_mut().insert(Routine);
        Ok(response)
    }
}

/// A form that one of our own pages has sent.
pub(super) struct Posted<T> {
    pub form: T,
    visit: Visit,
    back: Back,
}

/// What every form holds.
#[derive(Deserialize)]
struct Envelope {
    #[serde(default)]
    csrf: String,
    #[serde(default)]
    back: Back,
}

impl<T: DeserializeOwned + Send> FromRequest<Site> for Posted<T> {
    type Rejection = Response;

    async fn from_request(request: Request, site: &Site) -> Result<Self, Response> {
        let (mut parts, body) = request.into_parts();
        let visit = Visit::from_request_parts(&mut parts, site).await?;
        let body = form_of(site, &mut Request::from_parts(parts, body)).await;
        let opened = body.and_then(|body| {
            let Envelope { csrf, back } = parse(&body)?;
            // Digests are compared, so that the time taken tells nothing of the secret.
            if TokenDigest::of(&csrf) != TokenDigest::of(&visit.csrf) {
                return Err(not_from_our_page());
            }
            Ok(Self { form: parse(&body)?, visit, back })
        });
        opened.map_err(|error| Trouble::from(error).into_response())
    }
}

impl<T: Send + 'static> Posted<T> {
    /// Does an operator's bidding, and goes back to the page, which then tells the outcome.
    pub(super) async fn carry_out(
        self,
        claims: Claims,
        work: impl FnOnce(&Engine, &Caller, T) -> Outcome + Send + 'static,
    ) -> Result<Response, Trouble> {
        let Self { form, visit, back } = self;
        if visit.grant.role != TokenRole::Operator {
            let hint = "log in with a token made by `driveby token create NAME --role operator`";
            return Err(Error::new(Code::Forbidden, "this token may only read", hint).into());
        }
        let (caller, Visit { site, session, grant, .. }) = (visit.caller(claims), visit);
        let outcome = site.app.with_engine(move |engine| work(engine, &caller, form)).await;
        site.app.bell.ring(None);
        site.sessions.swap_outcome(&session, Some(outcome));
        let mut response = back.redirect();
        response.extensions_mut().insert(grant.name);
        Ok(response)
    }

    pub(super) fn end_session(self) -> Site {
        self.visit.site.sessions.end(&self.visit.session);
        self.visit.site
    }
}

/// The body, unless the browser says that it comes from elsewhere. That takes in other ports of
/// this host, which the server's own check lets through for the sake of MCP.
pub(super) async fn form_of(site: &Site, request: &mut Request) -> Result<Bytes, Error> {
    if request.headers().get("Sec-Fetch-Site").is_some_and(|from| from != "same-origin") {
        return Err(not_from_our_page());
    }
    Ok(read_body(request.body_mut(), LARGEST_FORM, site.app.settings.read_timeout()).await?)
}

fn not_from_our_page() -> Error {
    let message = "this form is from another site or an earlier session, so nothing was done";
    Error::new(Code::Forbidden, message, "load the page again, and send it from there")
}

pub(super) fn parse<T: DeserializeOwned>(fields: &[u8]) -> Result<T, Error> {
    serde_urlencoded::from_bytes(fields).map_err(malformed)
}

pub(super) fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Usage, format!("the request is malformed: {cause}"), "check the address")
}
