//! Logging in and out, and the cookie that lies between.

use askama::Template;
use axum::extract::{Request, State};
use axum::http::header::{COOKIE, HOST, SET_COOKIE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use driveby_core::TokenRole;
use driveby_engine::{Code, Error, TokenDigest};
use serde::Deserialize;

use super::Site;
use super::frame::{Back, Trouble, html, refused};
use super::session::{Credential, LIFETIME};
use super::visit::{Posted, form_of, parse};
use crate::serve::Refusal;
use crate::serve::auth::authenticate;

#[derive(Template)]
#[template(path = "login.html")]
struct LoginPage<'a> {
    back: &'a Back,
    has_link: bool,
    error: Option<&'a Error>,
}

#[derive(Deserialize)]
struct Login {
    key: Option<String>,
    #[serde(default)]
    back: Back,
}

/// A token is not taken here, since addresses end up in histories and logs.
pub(super) async fn arrive(
    State(site): State<Site>,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Response, Trouble> {
    let Login { key, back } = parse(uri.query().unwrap_or_default().as_bytes())?;
    match key {
        None => Ok(html(&LoginPage { back: &back, has_link: site.link.is_some(), error: None })),
        Some(key) if Some(TokenDigest::of(&key)) == site.link => {
            enter(&site, &headers, Credential::Link, &back)
        }
        Some(_) => {
            let hint = "each start of `driveby serve` prints a new one";
            let refusal = Refusal::new(Code::Unauthenticated, "this link no longer works", hint);
            Ok(ask_again(&site, &back, refusal))
        }
    }
}

pub(super) async fn with_a_token(
    State(site): State<Site>,
    mut request: Request,
) -> Result<Response, Trouble> {
    let Login { key, back } = parse(&form_of(&site, &mut request).await?)?;
    let token = TokenDigest::of(key.unwrap_or_default().trim());
    match authenticate(&site.app, &token).await {
        Ok(grant) if grant.role.includes(TokenRole::Nominator) => {
            enter(&site, request.headers(), Credential::Token(token), &back)
        }
        Ok(_) => {
            let hint = "use a nominator's to read, or an operator's to rule";
            let refusal = Refusal::new(Code::Forbidden, "this is a worker's token", hint);
            Ok(ask_again(&site, &back, refusal))
        }
        Err(refusal) => Ok(ask_again(&site, &back, refusal)),
    }
}

#[derive(Deserialize)]
pub(super) struct Leave {}

pub(super) async fn leave(headers: HeaderMap, posted: Posted<Leave>) -> Response {
    let site = posted.end_session();
    let cookie = set_cookie(&site, &headers, "", 0);
    ([(SET_COOKIE, cookie)], Back::default().by_way_of_login()).into_response()
}

fn ask_again(site: &Site, back: &Back, refusal: Refusal) -> Response {
    let has_link = site.link.is_some();
    refused(refusal, |error| html(&LoginPage { back, has_link, error: Some(error) }))
}

fn enter(
    site: &Site,
    headers: &HeaderMap,
    credential: Credential,
    back: &Back,
) -> Result<Response, Trouble> {
    let cookie = set_cookie(site, headers, &site.sessions.begin(credential)?, LIFETIME.as_secs());
    Ok(([(SET_COOKIE, cookie)], back.redirect()).into_response())
}

/// A browser shares its cookies among all ports of a host, and each port may be another server.
fn cookie_name(headers: &HeaderMap) -> String {
    let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    format!("driveby-{}", host.and_then(|host| host.port_u16()).unwrap_or_default())
}

fn set_cookie(site: &Site, headers: &HeaderMap, value: &str, seconds: u64) -> String {
    let is_secure = site.app.settings.url.as_ref().is_some_and(|url| url.starts_with("https:"));
    let (name, secure) = (cookie_name(headers), if is_secure { "; Secure" } else { "" });
    format!("{name}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}")
}

pub(super) fn session_id(headers: &HeaderMap) -> Option<TokenDigest> {
    let name = cookie_name(headers);
    headers.get_all(COOKIE).iter().find_map(|line| {
        // Another program's cookie may hold any bytes.
        let line = String::from_utf8_lossy(line.as_bytes());
        let mut cookies = line.split(';').filter_map(|cookie| cookie.trim().split_once('='));
        cookies.find(|(key, _)| *key == name).map(|(_, value)| TokenDigest::of(value))
    })
}
