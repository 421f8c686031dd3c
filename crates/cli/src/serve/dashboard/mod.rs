//! The dashboard: pages that are rendered here, and plain forms. It is no part of the API.

mod actions;
mod chart;
mod frame;
mod login;
mod pages;
mod session;
mod visit;
mod words;

use std::sync::Arc;

use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Extension, Router};
use driveby_engine::TokenDigest;
use session::Sessions;

use super::App;
use super::metrics::Routine;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; \
                      frame-ancestors 'none'; require-trusted-types-for 'script'";

const ASSETS: [(&str, &str, &str); 3] = [
    ("/assets/style.css", "text/css; charset=utf-8", include_str!("assets/style.css")),
    ("/assets/live.js", "text/javascript; charset=utf-8", include_str!("assets/live.js")),
    ("/assets/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

#[derive(Clone)]
struct Site {
    app: App,
    sessions: Arc<Sessions>,
    /// Of the key in the link that the server has printed, if it has.
    link: Option<TokenDigest>,
}

/// The address at which `key` logs a person in.
pub(super) fn link(url: &str, key: &str) -> String {
    format!("{url}/login?key={key}")
}

pub(super) fn router(app: &App, key: Option<&str>) -> Router<App> {
    let site = Site { app: app.clone(), sessions: Arc::default(), link: key.map(TokenDigest::of) };
    let mut router = Router::new()
        .route("/", get(pages::inbox))
        .route("/clusters", get(pages::clusters))
        .route("/clusters/{id}", get(pages::cluster))
        .route("/queue", get(pages::queue))
        .route("/findings", get(pages::findings))
        .route("/findings/{id}", get(pages::finding))
        .route("/autonomy", get(pages::autonomy))
        .route("/insights", get(pages::insights))
        .route("/spend", get(pages::spend))
        .route("/login", get(login::arrive).post(login::with_a_token))
        .route("/logout", post(login::leave))
        .route("/do/rule", post(actions::rule))
        .route("/do/feedback", post(actions::feedback))
        .route("/do/cluster", post(actions::rule_on_a_cluster))
        .route("/do/pause", post(actions::pause))
        .route("/do/resume", post(actions::resume));
    for (path, media, text) in ASSETS {
        router = router
            .route(path, get(async move || ([(CONTENT_TYPE, media)], Extension(Routine), text)));
    }
    router.route_layer(map_response(confine)).with_state(site)
}

async fn confine(mut response: Response) -> Response {
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "same-origin"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
