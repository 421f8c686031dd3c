//! Asking a host which forge it is, with no credential.

use std::time::Duration;

use driveby_core::ForgeKind;
use serde_json::Value;
use ureq::http::response::Parts;

use super::unknown;
use crate::Result;
use crate::http::fit_line;

const PROBE_PATIENCE: Duration = Duration::from_secs(15);
const LARGEST_PROBE_REPLY: u64 = 1 << 20;

fn ask(home_page: &str, route: &str) -> Result<(Parts, Value)> {
    let agent = driveby_sandbox::http_client(home_page, PROBE_PATIENCE)?;
    let request = agent.get(format!("{home_page}/{route}")).config();
    let reply = request.timeout_global(Some(2 * PROBE_PATIENCE)).build().call();
    let (head, body) =
        reply.map_err(|error| unknown(home_page, &fit_line(&error.to_string(), 200)))?.into_parts();
    let body = body.into_with_config().limit(LARGEST_PROBE_REPLY).read_to_vec();
    Ok((head, serde_json::from_slice(&body.unwrap_or_default()).unwrap_or_default()))
}

/// It tells a stranger no version, but refuses in its own words.
pub(super) fn is_gitlab(home_page: &str) -> bool {
    ask(home_page, "api/v4/version").is_ok_and(|(_, body)| body["message"] == "401 Unauthorized")
}

/// For the forges that have no groups in a repository's path.
pub(super) fn probe(home_page: &str) -> Result<Option<ForgeKind>> {
    for route in ["api/v1/version", "api/v3/meta"] {
        let (head, body) = ask(home_page, route)?;
        let says = |key: &str, part| body[key].as_str().is_some_and(|text| text.contains(part));
        if head.headers.contains_key("x-github-enterprise-version")
            || head.headers.contains_key("x-github-request-id")
            || body.get("verifiable_password_authentication").is_some()
        {
            return Ok(Some(ForgeKind::Github));
        }
        // One that shows strangers nothing still refuses them in its own way.
        let is_closed_gitea = says("url", "/api/swagger") || says("message", "Only signed in user");
        if route.ends_with("version") && (says("version", ".") || is_closed_gitea) {
            return Ok(Some(ForgeKind::Gitea));
        }
    }
    Ok(None)
}
