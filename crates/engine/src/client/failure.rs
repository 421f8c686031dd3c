//! What went wrong between a client and its server, in words that say what to do.

use std::io::ErrorKind;

use serde::Deserialize;
use ureq::Timeout;
use ureq::http::StatusCode;
use ureq::http::response::Parts;

use crate::{Code, Error};

const LOOK_FIRST: &str = "it may have been carried out, so look before you repeat a change";
const CHECK_THE_URL: &str = "check that DRIVEBY_URL names `driveby serve`, and the proxy before it";

pub(super) fn no_answer(url: &str, cause: &ureq::Error) -> Error {
    let may_have_arrived = match cause {
        ureq::Error::Timeout(phase) => !matches!(phase, Timeout::Resolve | Timeout::Connect),
        ureq::Error::Io(cause) => matches!(
            cause.kind(),
            ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::TimedOut
        ),
        ureq::Error::Protocol(_) | ureq::Error::BodyExceedsLimit(_) => true,
        _ => false,
    };
    let (message, hint) = match may_have_arrived {
        true => (format!("the server at {url} gave no answer: {cause}"), LOOK_FIRST),
        false => (
            format!("the server at {url} cannot be reached: {cause}"),
            "check that `driveby serve` runs there; unset DRIVEBY_URL to work on this machine",
        ),
    };
    Error::new(Code::Unavailable, message, hint)
}

/// For an answer that says it has succeeded.
pub(super) fn unreadable(url: &str, cause: &serde_json::Error) -> Error {
    if !cause.is_data() {
        let message = format!("what answers at {url} does not speak driveby's API");
        return Error::new(Code::Unavailable, message, CHECK_THE_URL);
    }
    let version = env!("CARGO_PKG_VERSION");
    let message = format!("driveby {version} cannot read the answer of {url}: {cause}");
    Error::new(Code::Fault, message, "the server is of another version; use the same on both sides")
}

#[derive(Deserialize)]
struct Refusal {
    error: Stated,
}

#[derive(Deserialize)]
struct Stated {
    /// A newer server may have more codes.
    code: serde_json::Value,
    message: String,
    hint: String,
}

/// Nothing of a page that is not the server's own is repeated.
pub(super) fn refusal(url: &str, head: &Parts, body: &[u8]) -> Error {
    let status = head.status;
    let wait = head.headers.get("Retry-After").and_then(|it| it.to_str().ok()?.parse().ok());
    let later = format!("try again in {} s", wait.unwrap_or(1_u32));
    if let Ok(Refusal { error: Stated { code, message, hint } }) = serde_json::from_slice(body) {
        return match serde_json::from_value(code).unwrap_or(Code::Fault) {
            code @ Code::Unauthenticated => Error::new(
                code,
                format!("{url} turns down DRIVEBY_TOKEN: {message}"),
                "ask its operator for a new one, from `driveby token create`",
            ),
            code => Error::new(code, message, hint),
        };
    }
    let answered = |code, what: &str, hint: &str| {
        Error::new(code, format!("{url} answered {status}{what}"), hint)
    };
    match status {
        StatusCode::TOO_MANY_REQUESTS => answered(Code::RateLimited, "", &later),
        StatusCode::PAYLOAD_TOO_LARGE => {
            answered(Code::TooLarge, "", "send less, or raise the limit of the proxy")
        }
        _ if status.is_redirection() => answered(
            Code::BadConfig,
            ", and a token is never sent on to another address",
            "set DRIVEBY_URL to the address that it redirects to, if you trust that",
        ),
        _ if status.is_server_error() => {
            answered(Code::Unavailable, ", so the server behind it may be down", LOOK_FIRST)
        }
        _ => answered(Code::Unavailable, ", with a page that is not driveby's", CHECK_THE_URL),
    }
}
