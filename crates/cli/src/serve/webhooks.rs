//! `POST /webhooks/SENDER`.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::HeaderMap;
use driveby_engine::{Delivery, Sender, Webhooks};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Access, App, Content, Refusal, Route};

/// What a larger delivery tells, the next poll finds.
const MOST_BYTES: usize = 1 << 20;

/// It does not say whether the repository is known here.
#[derive(Serialize, JsonSchema)]
struct Heard {
    heard: bool,
}

pub(super) fn routes(webhooks: Webhooks) -> Vec<Route> {
    let webhooks = Arc::new(webhooks);
    Sender::ALL.into_iter().map(|sender| route(sender, webhooks.clone())).collect()
}

fn route(sender: Sender, webhooks: Arc<Webhooks>) -> Route {
    let hear = move |State(app): State<App>, headers: HeaderMap, body: Bytes| async move {
        let header = |name: &str| str::from_utf8(headers.get(name)?.as_bytes()).ok();
        webhooks.hear(sender, &Delivery { header: &header, body: &body }, &app.bell)?;
        Ok::<_, Refusal>(Json(Heard { heard: true }))
    };
    let path = format!("/webhooks/{}", sender.name());
    Route::post(path, "Have a repository polled soon", Access::Signature, hear)
        .at_most(MOST_BYTES)
        .takes(Content::Media("application/json"))
        .gives(Content::json::<Heard>())
}
