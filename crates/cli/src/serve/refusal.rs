//! Errors as HTTP answers.

use std::time::Duration;

use axum::Json;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use driveby_engine::{Code, Error};
use schemars::JsonSchema;
use serde::Serialize;

/// Why a request was not carried out.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Refusal {
    error: Error,
    #[serde(skip)]
    status: StatusCode,
    #[serde(skip)]
    wait: Duration,
}

impl Refusal {
    pub(crate) fn new(code: Code, message: impl std::fmt::Display, hint: &str) -> Self {
        Error::new(code, message, hint).into()
    }

    pub(crate) fn error(&self) -> &Error {
        &self.error
    }

    pub(crate) fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    pub(crate) fn retry_after(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { status: status_of(error.code), error, wait: Duration::ZERO }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        refusal.error
    }
}

fn status_of(code: Code) -> StatusCode {
    match code {
        Code::Usage | Code::NotARepository | Code::BadLocation => StatusCode::BAD_REQUEST,
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::Forbidden | Code::NeedsAPerson => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::FixItThere
        | Code::WrongState
        | Code::NoDefaultBranch
        | Code::BadConfig
        | Code::NoAccess => StatusCode::CONFLICT,
        Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        Code::BadKey | Code::Fault => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        if self.status == StatusCode::INTERNAL_SERVER_ERROR {
            let cause = driveby_spool::redact(&self.error.message);
            tracing::error!(%cause, "a request failed");
        }
        let mut response = (self.status, Json(&self)).into_response();
        let headers = response.headers_mut();
        match self.error.code {
            Code::Unauthenticated => {
                headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            }
            Code::RateLimited | Code::Unavailable => {
                headers.insert(RETRY_AFTER, (self.wait.as_secs() + 1).into());
            }
            _ => {}
        }
        response
    }
}
