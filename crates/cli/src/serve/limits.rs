//! How fast each token may ask, and how much a request may hold.

use std::num::NonZeroU32;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::EXPECT;
use driveby_core::TokenName;
use driveby_engine::commands::Gossip;
use driveby_engine::{Code, ServerSettings};
use governor::clock::{Clock, DefaultClock};
use governor::{DefaultDirectRateLimiter, DefaultKeyedRateLimiter, NotUntil, Quota, RateLimiter};
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout, timeout_at};

use super::Refusal;

/// However low the rate of lines is set, the largest request can pass.
const LEAST_BURST_OF_LINES: NonZeroU32 = NonZeroU32::new(Gossip::MOST_LINES as u32).unwrap();
const FAILURES: Quota =
    Quota::per_second(NonZeroU32::new(20).unwrap()).allow_burst(NonZeroU32::new(200).unwrap());
/// Each time that this much of a body has come, the rest has a second longer.
const BYTES_THAT_EARN_A_SECOND: u64 = 32 << 10;
const LONGEST_DISCARD: Duration = Duration::from_secs(2);

pub(super) struct Rates {
    requests: DefaultKeyedRateLimiter<TokenName>,
    lines: DefaultKeyedRateLimiter<TokenName>,
    /// One for all, since behind a proxy every client has the same address.
    failures: DefaultDirectRateLimiter,
}

impl Rates {
    pub(super) fn new(settings: &ServerSettings) -> Self {
        let lines = settings.lines_per_second;
        let lines = Quota::per_second(lines).allow_burst(lines.max(LEAST_BURST_OF_LINES));
        Self {
            requests: RateLimiter::keyed(Quota::per_second(settings.requests_per_second)),
            lines: RateLimiter::keyed(lines),
            failures: RateLimiter::direct(FAILURES),
        }
    }

    pub(super) fn charge_request(&self, token: &TokenName) -> Result<(), Refusal> {
        self.requests.check_key(token).map_err(|until| {
            let hint = "wait and send it again, or raise `requests_per_second` under `[server]`";
            too_fast(&format!("the token `{token}` sends too many requests"), hint, &until)
        })
    }

    pub(super) fn charge_lines(&self, token: &TokenName, lines: usize) -> Result<(), Refusal> {
        let Some(count) = NonZeroU32::new(lines.try_into().unwrap_or(u32::MAX)) else {
            return Ok(());
        };
        let allowed = self.lines.check_key_n(token, count).map_err(|_| {
            let message = format!("{lines} lines are too many for one request");
            Refusal::new(Code::TooLarge, message, "send them in several; none was stored")
        })?;
        allowed.map_err(|until| {
            let hint = "wait and send them again, or raise `lines_per_second` under `[server]`";
            too_fast(&format!("the token `{token}` sends too many lines"), hint, &until)
        })
    }

    pub(super) fn charge_failure(&self) -> Result<(), Refusal> {
        self.failures.check().map_err(|until| {
            let message = "too many requests have come without a valid token, as this one did";
            too_fast(message, "check DRIVEBY_TOKEN; valid tokens are not held up", &until)
        })
    }
}

fn too_fast(
    message: &str,
    hint: &str,
    until: &NotUntil<<DefaultClock as Clock>::Instant>,
) -> Refusal {
    let wait = until.wait_time_from(DefaultClock::default().now());
    Refusal::new(Code::RateLimited, message, hint).retry_after(wait)
}

/// A body whose stated length is too great is refused unread.
pub(super) async fn read_body(
    body: &mut Body,
    most_bytes: usize,
    patience: Duration,
) -> Result<Bytes, Refusal> {
    let too_large = || {
        let message = format!("the request is larger than the {most_bytes} bytes allowed here");
        Refusal::new(Code::TooLarge, message, "send less at once; nothing was stored")
    };
    if body.size_hint().lower() > most_bytes as u64 {
        return Err(too_large());
    }
    let (deadline, mut read) = (Instant::now() + patience, Vec::new());
    while !body.is_end_stream() {
        let earned = Duration::from_secs(read.len() as u64 / BYTES_THAT_EARN_A_SECOND);
        let frame = timeout_at(deadline + earned, body.frame()).await.map_err(|_| {
            Refusal::new(Code::Unavailable, "the request came too slowly", "send it again")
                .with_status(StatusCode::REQUEST_TIMEOUT)
        })?;
        let Some(frame) = frame else { break };
        let frame = frame.map_err(|cause| {
            Refusal::new(Code::Usage, format!("the request broke off: {cause}"), "send it again")
        })?;
        let data = frame.into_data().unwrap_or_default();
        if read.len() + data.len() > most_bytes {
            return Err(too_large());
        }
        read.extend_from_slice(&data);
    }
    Ok(read.into())
}

/// Most clients read no answer until they have sent everything, and would see only a reset.
pub(super) fn discard(request: Request) {
    if request.headers().contains_key(EXPECT) || request.body().is_end_stream() {
        return;
    }
    let mut body = request.into_body();
    tokio::spawn(timeout(
        LONGEST_DISCARD,
        async move { while let Some(Ok(_)) = body.frame().await {} },
    ));
}
