//! The check against GitLab's own OpenAPI file, for whoever has a copy.

use std::sync::LazyLock;

use serde_json::Value;

use super::routes::Answer;
use crate::http::{Request, query_of};
use crate::openapi::OpenApi;

/// The file has been seen to get their replies wrong: it omits `scopes`, makes one object of
/// `approved_by`, and promises a merge request where the source gives a status.
const MISDESCRIBED: [&str; 3] = ["/self", "/approvals", "/cancel_merge_when_pipeline_succeeds"];

static PUBLISHED: LazyLock<Option<OpenApi>> = LazyLock::new(|| {
    let text = std::fs::read_to_string(std::env::var_os("GITLAB_OPENAPI")?);
    let document = serde_json::from_str(&text.expect("GITLAB_OPENAPI names a file"));
    Some(OpenApi::parse(&untyped(document.expect("it is JSON")).to_string()))
});

/// The file calls a field a string wherever GitLab's source gives it no type.
fn untyped(value: Value) -> Value {
    match value {
        Value::Array(list) => list.into_iter().map(untyped).collect(),
        Value::Object(fields) => (fields.into_iter())
            .filter(|(key, field)| key != "type" || field != "string")
            .map(|(key, field)| (key, untyped(field)))
            .collect(),
        plain => plain,
    }
}

/// On the test's own thread, so that it is the one to fail if the file is missing.
pub(super) fn load() {
    LazyLock::force(&PUBLISHED);
}

/// The file leaves routes out, so what it covers is printed. It also leaves out which fields may be
/// null, and at times that a reply is a list.
pub(super) fn check(request: &Request, route: &str, (status, body): &Answer) -> Result<(), String> {
    let Some(api) = &*PUBLISHED else { return Ok(()) };
    let Ok(operation) = api.operation(&request.method, request.path()) else {
        eprintln!("GITLAB_OPENAPI lacks {route}");
        return Ok(());
    };
    eprintln!("GITLAB_OPENAPI covers {route}");
    let sent = serde_json::from_slice(&request.body).ok();
    operation.check_request(&query_of(request), sent.as_ref())?;
    let is_misdescribed = MISDESCRIBED.iter().any(|end| route.ends_with(end));
    if is_misdescribed || *status >= 300 || body.is_null() || !operation.documents(*status) {
        return Ok(());
    }
    let body = without_nulls(body);
    operation.check_reply(*status, &body).or_else(|error| match body.as_array() {
        Some(list) if error.starts_with("reply: ") => {
            list.iter().try_for_each(|item| operation.check_reply(*status, item))
        }
        _ => Err(error),
    })
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(list) => list.iter().map(without_nulls).collect(),
        Value::Object(fields) => (fields.iter().filter(|(_, field)| !field.is_null()))
            .map(|(key, field)| (key.clone(), without_nulls(field)))
            .collect(),
        plain => plain.clone(),
    }
}
