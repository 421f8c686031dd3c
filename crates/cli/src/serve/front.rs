//! What holds for every request, whether or not it has a route.

use std::net::IpAddr;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::header::{
    ALLOW, CACHE_CONTROL, CONTENT_TYPE, HOST, ORIGIN, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use driveby_engine::{Code, ServerSettings};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;

use super::Refusal;

const LONGEST_REASON: usize = 4096;

pub(super) struct Front {
    router: TowerToHyperService<Router>,
    names: Names,
}

impl Front {
    pub(super) fn new(router: Router, settings: &ServerSettings) -> Self {
        Self { router: TowerToHyperService::new(router), names: Names(settings.host_names()) }
    }

    pub(super) async fn answer(&self, request: Request<Body>) -> Response {
        let (method, uri) = (request.method().clone(), request.uri().clone());
        let mut response = match self.names.check(request.headers()) {
            Ok(()) => {
                let Ok(response) = self.router.call(request).await;
                in_our_shape(response, &method, uri.path()).await
            }
            Err(refusal) => refusal.into_response(),
        };
        let headers = response.headers_mut();
        headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
        response
    }
}

/// The router and the extractors refuse in plain text, or with no words at all.
async fn in_our_shape(response: Response, method: &Method, path: &str) -> Response {
    let (status, media) = (response.status(), response.headers().get(CONTENT_TYPE));
    let is_plain = media.is_none_or(|media| media.as_bytes().starts_with(b"text/plain"));
    if !(status.is_client_error() && is_plain) {
        return response;
    }
    let (parts, body) = response.into_parts();
    let reason = to_bytes(body, LONGEST_REASON).await.unwrap_or_default();
    let (code, message) = match status {
        StatusCode::NOT_FOUND => (Code::NotFound, format!("there is nothing at {path}")),
        StatusCode::METHOD_NOT_ALLOWED => (Code::Usage, format!("{path} does not take {method}")),
        _ if reason.is_empty() => (Code::Usage, status.to_string()),
        _ => (Code::Usage, String::from_utf8_lossy(&reason).into_owned()),
    };
    let refusal = Refusal::new(code, message, "/v1/openapi.json describes every route");
    let mut response = refusal.with_status(status).into_response();
    response.headers_mut().extend(parts.headers.get(ALLOW).map(|it| (ALLOW, it.clone())));
    response
}

/// What the server is called besides `localhost`, in lower case.
struct Names(Vec<String>);

impl Names {
    /// A web page can point a name of its own at this server, and then read the answers. It cannot
    /// do that with an address.
    fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let text = |name| headers.get(name).map(|it| String::from_utf8_lossy(it.as_bytes()));
        let host = text(HOST);
        if let Some(host) = &host
            && !host.parse().is_ok_and(|it| address(&it).is_some() || self.include(&it))
        {
            let hint = "add it to `hosts` under `[server]` in the server's config.toml";
            let message = format!("this server does not go by the name {host}");
            return Err(Refusal::new(Code::Forbidden, message, hint));
        }
        let Some(origin) = text(ORIGIN) else { return Ok(()) };
        let page = origin.parse::<Uri>().ok().and_then(|it| it.into_parts().authority);
        let is_ours = page.is_some_and(|page| {
            self.include(&page)
                || address(&page).is_some_and(|it| it.is_loopback())
                || host.is_some_and(|host| host == page.as_str())
        });
        is_ours.then_some(()).ok_or_else(|| {
            let hint = "if that is this server, set `url` under `[server]` in its config.toml";
            Refusal::new(Code::Forbidden, format!("pages of {origin} may not call here"), hint)
        })
    }

    fn include(&self, authority: &Authority) -> bool {
        let name = authority.host().trim_end_matches('.').to_ascii_lowercase();
        name == "localhost" || self.0.contains(&name)
    }
}

fn address(authority: &Authority) -> Option<IpAddr> {
    authority.host().trim_matches(['[', ']']).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(host: &'static str, origin: Option<&'static str>) -> bool {
        let headers = [(HOST, Some(host)), (ORIGIN, origin)].into_iter();
        let headers = headers.filter_map(|(name, it)| Some((name, HeaderValue::from_static(it?))));
        Names(vec!["driveby.example".into()]).check(&headers.collect()).is_ok()
    }

    #[test]
    fn a_host_is_an_address_or_a_name_that_was_given() {
        for host in ["127.0.0.1:80", "[::1]:80", "192.0.2.7", "LocalHost:1", "Driveby.Example."] {
            assert!(allows(host, None), "{host}");
        }
        for host in ["other.example", "localhost.other.example", "127.0.0.1.example", "", "a b"] {
            assert!(!allows(host, None), "{host}");
        }
    }

    #[test]
    fn a_page_from_elsewhere_is_refused_even_if_it_has_only_an_address() {
        for origin in ["https://driveby.example", "http://localhost:3000", "http://192.0.2.7:80"] {
            assert!(allows("192.0.2.7:80", Some(origin)), "{origin}");
        }
        for origin in ["https://other.example", "http://192.0.2.8:80", "null", ""] {
            assert!(!allows("192.0.2.7:80", Some(origin)), "{origin}");
        }
    }
}
