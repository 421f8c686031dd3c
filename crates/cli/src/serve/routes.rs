//! The one table from which the router, the access checks and the OpenAPI document come.

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::handler::Handler;
use axum::http::Method;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use driveby_core::TokenRole;
use driveby_engine::{Code, Engine, Error};
use schemars::{JsonSchema, Schema, SchemaGenerator};

use super::limits::{discard, read_body};
use super::{App, Holder, Refusal};

const USUAL_MOST_BYTES: usize = 1 << 20;

fn table(app: &App, engine: &Engine) -> Result<Vec<Route>, Error> {
    let mut table = Vec::new();
    table.extend(super::commands::routes());
    table.extend(super::gossip::routes(&app.bell));
    table.extend(super::mcp::routes());
    table.extend(super::webhooks::routes(driveby_engine::Webhooks::configured(engine)?));
    table.extend(super::attempts::routes());
    table.extend(super::health::routes());
    table.extend(super::metrics::routes());
    table.push(super::openapi::route(&table, app.settings.url.as_deref()));
    Ok(table)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Open,
    Role(TokenRole),
    /// The handler checks a forge's signature.
    Signature,
}

/// What a request or an answer holds.
#[derive(Clone, Copy)]
pub(crate) enum Content {
    Json(fn(&mut SchemaGenerator) -> Schema),
    Media(&'static str),
}

impl Content {
    pub(crate) fn json<T: JsonSchema>() -> Self {
        Self::Json(SchemaGenerator::subschema_for::<T>)
    }
}

pub(crate) struct Route {
    pub method: Method,
    /// With parameters as `{name}`.
    pub path: String,
    pub summary: &'static str,
    pub rules: Rules,
    pub request: Option<Content>,
    pub response: Option<Content>,
    pub handler: MethodRouter<App>,
}

/// What a request must meet before its handler sees it.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub access: Access,
    pub most_bytes: usize,
    pub on_standby: bool,
}

impl Route {
    /// `handler` must answer `method` alone.
    pub(crate) fn new(
        method: Method,
        path: impl Into<String>,
        summary: &'static str,
        access: Access,
        handler: MethodRouter<App>,
    ) -> Self {
        let most_bytes = if method == Method::GET { 0 } else { USUAL_MOST_BYTES };
        let rules = Rules { access, most_bytes, on_standby: false };
        Self { method, path: path.into(), summary, rules, request: None, response: None, handler }
    }

    pub(crate) fn get<T: 'static>(
        path: impl Into<String>,
        summary: &'static str,
        access: Access,
        handler: impl Handler<T, App>,
    ) -> Self {
        Self::new(Method::GET, path, summary, access, get(handler))
    }

    pub(crate) fn post<T: 'static>(
        path: impl Into<String>,
        summary: &'static str,
        access: Access,
        handler: impl Handler<T, App>,
    ) -> Self {
        Self::new(Method::POST, path, summary, access, post(handler))
    }

    pub(crate) fn at_most(self, most_bytes: usize) -> Self {
        Self { rules: Rules { most_bytes, ..self.rules }, ..self }
    }

    pub(crate) fn on_standby(self) -> Self {
        Self { rules: Rules { on_standby: true, ..self.rules }, ..self }
    }

    pub(crate) fn takes(self, request: Content) -> Self {
        Self { request: Some(request), ..self }
    }

    pub(crate) fn gives(self, response: Content) -> Self {
        Self { response: Some(response), ..self }
    }
}

/// `key` is that of the link which logs in to the dashboard.
pub(super) fn router(app: &App, engine: &Engine, key: Option<&str>) -> Result<Router, Error> {
    let mut router = super::dashboard::router(app, key);
    for Route { path, rules, handler, .. } in table(app, engine)? {
        let guard = from_fn_with_state((app.clone(), rules), guard);
        router = router.route(&path, handler.route_layer(guard));
    }
    let observe = from_fn_with_state(app.clone(), super::metrics::observe);
    Ok(router.layer(observe).layer(DefaultBodyLimit::disable()).with_state(app.clone()))
}

async fn guard(
    State((app, rules)): State<(App, Rules)>,
    mut request: Request,
    next: Next,
) -> Response {
    match admit(&app, rules, &mut request).await {
        Ok(()) => {
            let holder = request.extensions().get::<Holder>();
            let token = holder.and_then(|Holder(caller)| caller.grant()).map(|it| it.name.clone());
            let mut response = next.run(request).await;
            // For the access log.
            if let Some(token) = token {
                response.extensions_mut().insert(token);
            }
            response
        }
        Err(refusal) => {
            discard(request);
            refusal.into_response()
        }
    }
}

/// Leaves the request with its holder, and its whole body in memory.
async fn admit(app: &App, rules: Rules, request: &mut Request) -> Result<(), Refusal> {
    if let Access::Role(needed) = rules.access {
        let holder = Holder::admit(app, request.headers(), needed).await?;
        request.extensions_mut().insert(holder);
    }
    if !rules.on_standby && !app.bell.is_active() {
        let hint = "try again shortly, or ask the server whose /readyz answers 200";
        return Err(Refusal::new(Code::Unavailable, "this server is standing by", hint));
    }
    let body = read_body(request.body_mut(), rules.most_bytes, app.settings.read_timeout()).await?;
    *request.body_mut() = body.into();
    Ok(())
}
