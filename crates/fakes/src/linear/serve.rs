//! What every request goes through: credentials, limits and the schema.

use std::sync::LazyLock;

use jiff::fmt::rfc2822::DateTimePrinter;
use serde_json::{Value, json};

use super::resolve::{Failure, error};
use super::state::{State, timestamp};
use super::{Trouble, schema};
use crate::Upload;
use crate::graphql::Graphql;
use crate::http::{Request, Response};
use crate::served::Service;

pub(super) static SCHEMA: LazyLock<Graphql> = LazyLock::new(schema::load);

fn failed(status: u16, error: &Value) -> Response {
    Response::json(status, &json!({"errors": [error], "data": null}))
}

impl Service for State {
    const COMPLAINT: &str = "Linear's schema was broken";

    fn answer(&mut self, request: &Request) -> Response {
        let caller = request.header("authorization").and_then(|it| self.grants.get(it)).cloned();
        let response = match (caller, request.method.as_str(), request.path()) {
            (None, ..) => {
                let words = "Authentication required, not authenticated";
                failed(401, &error("authentication error", "AUTHENTICATION_ERROR", words))
            }
            (Some(me), "POST", "/graphql") => self.graphql(&me, request).unwrap_or_else(|wrong| {
                let refusal = error("graphql error", "GRAPHQL_VALIDATION_FAILED", &wrong);
                self.violations.push(wrong);
                failed(400, &refusal)
            }),
            (Some(_), _, path) => {
                self.uploads.get(path).map_or(Response::empty(404), Upload::response)
            }
        };
        let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&timestamp(self.now()));
        response.with("date", date.unwrap_or_default())
    }

    fn violations(&mut self) -> &mut Vec<String> {
        &mut self.violations
    }
}

impl State {
    /// An error is a violation of the schema.
    fn graphql(&mut self, me: &str, request: &Request) -> Result<Response, String> {
        let body: Value = serde_json::from_slice(&request.body).map_err(|e| e.to_string())?;
        let query = body["query"].as_str().unwrap_or_default();
        self.log.push(query.into());
        match self.troubles.pop_front_if(|(words, _)| query.contains(*words)) {
            None => self.execute(me, &body),
            Some((_, Trouble::LostReply)) => self.execute(me, &body).map(|_| Response::empty(502)),
            Some((_, Trouble::Outage)) => Ok(Response::empty(503)),
            Some((_, Trouble::Error(kind))) => Ok(failed(200, &error(kind, "", "It went wrong"))),
            Some((_, Trouble::RateLimit { budget, seconds })) => {
                let refusal = error("ratelimited", "RATELIMITED", "Rate limit exceeded");
                let (mut response, now) = (failed(400, &refusal), self.now());
                for name in ["requests", "complexity"] {
                    let (left, wait) = if name == budget { (0, seconds) } else { (99, 3600) };
                    response = (response.with(&format!("x-ratelimit-{name}-remaining"), left))
                        .with(&format!("x-ratelimit-{name}-reset"), now + wait * 1000);
                }
                Ok(response)
            }
        }
    }

    /// No root field may be null, so an error takes all of the data with it.
    fn execute(&mut self, me: &str, body: &Value) -> Result<Response, String> {
        let mut failure = None;
        let reply = SCHEMA.execute_with_parents(body, &mut |field, arguments, parent| {
            let resolved = self.resolve(me, field, arguments, parent)?;
            Some(resolved.map_err(|why| {
                failure.get_or_insert(why);
                Value::Null
            }))
        });
        match failure {
            None => Ok(Response::json(200, &reply?)),
            Some(Failure::Refused(error)) => Ok(failed(200, &error)),
            Some(Failure::Unserved(why)) => Err(why),
        }
    }
}
