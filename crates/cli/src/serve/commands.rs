//! The engine's commands, each at `POST /v1/NAME`.

use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use driveby_engine::commands::RevokeToken;
use driveby_engine::{Caller, ENDPOINTS, Endpoint, Served};

use super::{Access, App, Content, Holder, Refusal, Route};

pub(super) fn routes() -> Vec<Route> {
    ENDPOINTS.iter().map(route).collect()
}

fn route(endpoint: &'static Endpoint) -> Route {
    let handler = move |State(app): State<App>, Holder(caller): Holder, body: Bytes| {
        answer(endpoint, app, caller, body)
    };
    let path = format!("/v1/{}", endpoint.name);
    Route::post(path, endpoint.summary, Access::Role(endpoint.needs), handler)
        .takes(Content::Json(endpoint.request))
        .gives(Content::Json(endpoint.response))
}

async fn answer(
    endpoint: &'static Endpoint,
    app: App,
    caller: Caller,
    body: Bytes,
) -> Result<Response, Refusal> {
    let json = app.with_engine(move |engine| (endpoint.answer)(engine, &caller, &body)).await?;
    if endpoint.name == RevokeToken::NAME {
        app.tokens.have_changed();
    }
    Ok(([(CONTENT_TYPE, "application/json")], json).into_response())
}
