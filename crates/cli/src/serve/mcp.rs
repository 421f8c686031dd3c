//! `POST /mcp`: MCP's streamable HTTP. The server keeps no sessions, so a restart or a takeover ends
//! none. Host, Origin and size have been checked, as for every route.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue};
use axum::response::Response;
use driveby_core::TokenRole;
use driveby_engine::{Claims, Code};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;

use super::{Access, App, Content, Holder, Refusal, Route, auth};
use crate::mcp::{Handler, Served, agent_called};

const SESSION_HEADER: &str = "mcp-session-id";
const LONGEST_SESSION: usize = 128;

pub(super) fn routes() -> Vec<Route> {
    let summary = "The agents' tools, over MCP's streamable HTTP";
    let json = Content::Media("application/json");
    vec![
        Route::post("/mcp", summary, Access::Role(TokenRole::Nominator), answer)
            .takes(json)
            .gives(json),
    ]
}

async fn answer(
    State(app): State<App>,
    Holder(caller): Holder,
    parts: Parts,
    body: Bytes,
) -> Result<Response, Refusal> {
    let no_grant = || Refusal::new(Code::Fault, "the caller has no token", "this is a bug");
    let grant = caller.grant().cloned().ok_or_else(no_grant)?;
    let desk = Served { app, grant, claims: claims(&parts.headers)? };
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(Handler(desk.clone())), sessions, config);
    let session = new_session(&body);
    let mut response = service.handle(Request::from_parts(parts, Body::from(body))).await;
    if let Some(session) = session.filter(|_| response.status().is_success()) {
        response.headers_mut().insert(SESSION_HEADER, session);
    }
    Ok(response.map(Body::new))
}

/// `AGENT.RANDOM`, for an `initialize`. The client sends it back with each call, which tells the
/// agents of one token apart. It is only a claim, and grants nothing.
fn new_session(body: &[u8]) -> Option<HeaderValue> {
    let request: Value = serde_json::from_slice(body).ok()?;
    let client =
        &request.get("params").filter(|_| request["method"] == "initialize")?["clientInfo"];
    let agent = agent_called(client["name"].as_str().unwrap_or_default());
    format!("{agent}.{:016x}", RandomState::new().hash_one(())).try_into().ok()
}

fn claims(headers: &HeaderMap) -> Result<Claims, Refusal> {
    let claims = auth::claims(headers)?;
    let echoed = headers.get(SESSION_HEADER).filter(|it| it.len() <= LONGEST_SESSION);
    let (agent, session) = echoed.and_then(|it| it.to_str().ok()?.split_once('.')).unzip();
    Ok(Claims {
        agent: claims.agent.or(agent.map(Into::into)),
        session: claims.session.or(session.map(Into::into)),
        ..claims
    })
}
