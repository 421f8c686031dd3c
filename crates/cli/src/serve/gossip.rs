//! `POST /v1/gossip`, which a standby answers too.

use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use driveby_core::TokenRole;
use driveby_engine::commands::{Gossip, GossipQueue, GossipTaken};
use driveby_engine::{Bell, Caller, Error};
use tokio::sync::oneshot;

use super::{Access, App, Content, Holder, Refusal, Route};

/// Searching a larger request for secrets would hold up the other connections.
const BYTES_SCREENED_IN_PLACE: usize = 4096;

pub(super) fn routes(bell: &Bell) -> Vec<Route> {
    let queue = GossipQueue::start(bell.clone());
    let handler = move |State(app): State<App>, Holder(caller): Holder, body: Bytes| {
        take(queue.clone(), app, caller, body)
    };
    let summary = "Store lines of gossip; the answer comes once they are durable";
    let route = Route::post("/v1/gossip", summary, Access::Role(TokenRole::Nominator), handler)
        .at_most(Gossip::MOST_BYTES)
        .on_standby()
        .takes(Content::json::<Gossip>())
        .gives(Content::json::<GossipTaken>());
    vec![route]
}

async fn take(
    queue: GossipQueue,
    app: App,
    caller: Caller,
    body: Bytes,
) -> Result<Response, Refusal> {
    let gossip = Gossip::from_json(&body)?;
    app.charge_lines(&caller, gossip.lines.len().max(gossip.activity.len()))?;
    let (reply, answer) = oneshot::channel();
    let offer = move || queue.offer(gossip, &caller, move |taken| drop(reply.send(taken)));
    if body.len() <= BYTES_SCREENED_IN_PLACE {
        offer()?;
    } else {
        tokio::task::spawn_blocking(offer).await.map_err(fault)??;
    }
    let taken = answer.await.map_err(fault)??;
    app.metrics.gossip_taken(taken.stored, taken.repeated, taken.refused.len() as u64);
    let json = serde_json::to_vec(&taken).map_err(fault)?;
    Ok(([(CONTENT_TYPE, "application/json")], json).into_response())
}

fn fault(cause: impl std::fmt::Display) -> Error {
    let message = format!("the gossip may not have been stored: {cause}");
    Error::new(driveby_engine::Code::Fault, message, "send it again, with the same ids")
}
