//! What a supervisor and a load balancer ask. Neither answer does any I/O.

use axum::Json;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Access, Content, Route};

#[derive(Serialize, JsonSchema)]
struct Alive {
    ok: bool,
}

pub(super) fn routes() -> Vec<Route> {
    let route = |path, summary| {
        let answer = async || Json(Alive { ok: true });
        Route::get(path, summary, Access::Open, answer).gives(Content::json::<Alive>())
    };
    vec![
        route("/healthz", "Whether the process answers").on_standby(),
        // A standby refuses it, as it does every route that needs the active coordinator.
        route("/readyz", "Whether this is the active coordinator"),
    ]
}
