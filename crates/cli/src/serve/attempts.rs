//! What workers ask for: an attempt's order, its commit, leave to start, and a home for its result.

use std::io::{self, Read};
use std::pin::Pin;
use std::task::{Context, Poll};

use axum::body::{Body, Bytes};
use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use driveby_core::TokenRole;
use driveby_engine::{Error, Exchange, MAX_RESULT_BYTES};
use hyper::body::Frame;
use tokio::sync::mpsc;

use super::{Access, App, Content, Holder, Refusal, Route};

const JSON: &str = "application/json";
const ADVERTISEMENT: &str = "application/x-git-upload-pack-advertisement";
const PACK_REQUEST: &str = "application/x-git-upload-pack-request";
const PACK: &str = "application/x-git-upload-pack-result";
const CHUNK_BYTES: usize = 64 << 10;

type Answer = Result<Response, Refusal>;

pub(super) fn routes() -> Vec<Route> {
    let (worker, json) = (Access::Role(TokenRole::Worker), Content::Media(JSON));
    let at = |what| format!("/v1/attempts/{{id}}/{what}");
    vec![
        Route::get("/v1/attempts", "Say which release a worker must be", worker, greet).gives(json),
        Route::get(at("order"), "Give an open attempt's order", worker, order).gives(json),
        Route::get(at("git/info/refs"), "Name the attempt's commit, for git", worker, advertise)
            .gives(Content::Media(ADVERTISEMENT)),
        Route::post(at("git/git-upload-pack"), "Send that commit, for git", worker, upload)
            .takes(Content::Media(PACK_REQUEST))
            .gives(Content::Media(PACK)),
        Route::post(at("start"), "Charge a delivery, and say what it may spend", worker, start)
            .takes(json)
            .gives(json),
        Route::post(at("result"), "Take the attempt's one result", worker, result)
            .at_most(MAX_RESULT_BYTES)
            .takes(json)
            .gives(json),
    ]
}

async fn greet() -> Answer {
    Ok(answer(JSON, Exchange::greeting()?))
}

async fn order(State(app): State<App>, holder: Holder, Path(id): Path<String>) -> Answer {
    Ok(answer(JSON, deal(app, holder, id, |it| it.order()).await?))
}

async fn advertise(State(app): State<App>, holder: Holder, Path(id): Path<String>) -> Answer {
    Ok(answer(ADVERTISEMENT, deal(app, holder, id, |it| it.advertise_the_commit()).await?))
}

async fn upload(
    State(app): State<App>,
    holder: Holder,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer {
    let pack = deal(app, holder, id, move |it| it.upload_the_commit(&body)).await?;
    Ok(answer(PACK, Body::new(Chunks::read_from(pack))))
}

async fn start(
    State(app): State<App>,
    holder: Holder,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer {
    Ok(answer(JSON, deal(app, holder, id, move |it| it.start(&body)).await?))
}

async fn result(
    State(app): State<App>,
    holder: Holder,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer {
    Ok(answer(JSON, deal(app, holder, id, move |it| it.hand_in(&body)).await?))
}

async fn deal<T: Send + 'static>(
    app: App,
    Holder(caller): Holder,
    attempt: String,
    step: impl FnOnce(&Exchange<'_>) -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    app.with_engine(move |engine| step(&Exchange::open(engine, &caller, &attempt)?)).await
}

fn answer(media_type: &'static str, body: impl Into<Body>) -> Response {
    ([(CONTENT_TYPE, media_type), (CACHE_CONTROL, "no-store")], body.into()).into_response()
}

/// A pack may be far too large to hold, so it is read only as fast as the worker takes it.
struct Chunks(mpsc::Receiver<io::Result<Bytes>>);

impl Chunks {
    fn read_from(mut source: Box<dyn Read + Send>) -> Self {
        let (sender, receiver) = mpsc::channel(4);
        std::thread::spawn(move || {
            let mut buffer = vec![0; CHUNK_BYTES];
            loop {
                let chunk = source.read(&mut buffer).map(|n| Bytes::copy_from_slice(&buffer[..n]));
                if chunk.as_ref().is_ok_and(Bytes::is_empty) || sender.blocking_send(chunk).is_err()
                {
                    return;
                }
            }
        });
        Self(receiver)
    }
}

impl hyper::body::Body for Chunks {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        self.0.poll_recv(context).map_ok(Frame::data)
    }
}
