//! What every request goes through: credentials, limits, the schemas, paging and ETags.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use jiff::fmt::rfc2822::DateTimePrinter;
use serde_json::{Value, json};

use super::Role;
use super::auth::Grant;
use super::rest::{Answer, Call};
use super::state::{Logged, OWNER, State, timestamp};
use crate::git::pushed_refs;
use crate::graphql::Graphql;
use crate::http::{Request, Response, query_of, weak_etag};
use crate::openapi::OpenApi;
use crate::published_schema;
use crate::served::Service;

/// Any operation may answer with these, though its description seldom says so.
const GENERAL_STATUSES: [u16; 6] = [301, 307, 401, 403, 404, 422];
/// The version that the published description is of.
const API_VERSION: &str = "2022-11-28";

static REST: LazyLock<OpenApi> =
    LazyLock::new(|| OpenApi::parse(&published_schema("github.openapi.json")));
static GRAPHQL: LazyLock<Graphql> =
    LazyLock::new(|| Graphql::parse(&published_schema("github.graphql")));

/// On the test's own thread, so that it is the one to fail if they are missing.
pub(super) fn load_schemas() {
    LazyLock::force(&GRAPHQL);
    LazyLock::force(&REST);
}

impl Service for State {
    const COMPLAINT: &str = "GitHub's schemas were broken";

    fn answer(&mut self, request: &Request) -> Response {
        let response = match request.path().split_once(".git/") {
            Some((project, rest)) if !project.starts_with("/api/") => {
                self.git(request, project, rest)
            }
            _ => self.api(request).unwrap_or_else(|violation| {
                self.violations.push(format!("{} {}: {violation}", request.method, request.target));
                Response::json(400, &json!({"message": format!("schema violation: {violation}")}))
            }),
        };
        self.log.push(Logged {
            method: request.method.clone(),
            path: request.target.clone(),
            is_conditional: request.header("if-none-match").is_some(),
            status: response.status,
        });
        let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&timestamp(self.now()));
        response.with("date", date.unwrap_or_default())
    }

    fn violations(&mut self) -> &mut Vec<String> {
        &mut self.violations
    }
}

impl State {
    fn git(&mut self, request: &Request, project: &str, rest: &str) -> Response {
        let Some(grant) = self.git_caller(request) else {
            return Response::empty(401).with("www-authenticate", "Basic realm=\"GitHub\"");
        };
        let (owner, name) = project[1..].split_once('/').unwrap_or_default();
        let is_there = self.can_see(&grant) && self.goes_by(name);
        let Some(repository) = self.repository_of(owner).filter(|_| is_there) else {
            return Response::empty(404);
        };
        let is_origin = owner.eq_ignore_ascii_case(OWNER);
        let mut refusal = None;
        if request.target.ends_with("git-receive-pack") {
            let may_push = match is_origin {
                true => self.may(&grant, "contents", "write", Role::Write),
                false => owner.eq_ignore_ascii_case(grant.login()),
            };
            if !may_push || self.settings.is_archived {
                return Response::empty(403);
            }
            let refs = pushed_refs(&request.body);
            refusal =
                refs.iter().find_map(|(name, is_new)| self.push_refusal(owner, name, *is_new));
        }
        repository.serve(request, &format!("/{rest}"), refusal)
    }

    /// An error is a violation of the schemas.
    fn api(&mut self, request: &Request) -> Result<Response, String> {
        let message = |status, text: &str| Response::json(status, &json!({"message": text}));
        let is_graphql = request.path() == "/api/graphql" && request.method == "POST";
        if !is_graphql && !request.path().starts_with("/api/v3/") {
            return Ok(self.serve_upload(request).unwrap_or(Response::empty(404)));
        }
        if request.header("user-agent").is_none() {
            return Err("there is no User-Agent".into());
        }
        let authorization = request.header("authorization").unwrap_or_default();
        let grant = match self.api_caller(authorization) {
            Ok(grant) => grant,
            Err(why) => return Ok(message(401, why)),
        };
        if let Some(left) = self.secondary_limit() {
            let limited = message(403, "You have exceeded a secondary rate limit.");
            return Ok(limited.with("retry-after", left.as_millis().div_ceil(1000)));
        }
        let body: Option<Value> = (!request.body.is_empty())
            .then(|| serde_json::from_slice(&request.body).map_err(|error| error.to_string()))
            .transpose()?;
        let mut response = if self.settings.quota == 0 && is_graphql {
            let error = json!({"type": "RATE_LIMITED", "message": "API rate limit exceeded"});
            Response::json(200, &json!({"errors": [error]}))
        } else if self.settings.quota == 0 {
            message(403, "API rate limit exceeded")
        } else if is_graphql {
            let mut resolver =
                |field: &str, arguments: &Value| self.resolve(&grant, field, arguments);
            Response::json(200, &GRAPHQL.execute(&body.unwrap_or_default(), &mut resolver)?)
        } else {
            self.rest(request, &grant, body)?
        };
        if request.method == "GET" && response.status == 200 {
            // As on GitHub, it is good for one token only, and does not cover `Link`.
            let etag = weak_etag((authorization, &response.body));
            if request.header("if-none-match") == Some(&etag) {
                response = Response::empty(304);
            }
            response = response.with("etag", etag);
        }
        if let Grant::Personal { scopes, .. } = &grant {
            response = response.with("x-oauth-scopes", scopes);
        }
        self.settings.quota = self.settings.quota.saturating_sub((response.status != 304).into());
        let response = response.with("x-ratelimit-remaining", self.settings.quota);
        Ok(response.with("x-ratelimit-reset", self.now() + 1800))
    }

    fn secondary_limit(&mut self) -> Option<Duration> {
        if let Some(seconds) = self.coming_limit.take() {
            self.limited_until = Some(Instant::now() + Duration::from_secs(seconds.unsigned_abs()));
        }
        self.limited_until?.checked_duration_since(Instant::now())
    }

    fn rest(
        &mut self,
        request: &Request,
        grant: &Grant,
        body: Option<Value>,
    ) -> Result<Response, String> {
        let version = request.header("x-github-api-version");
        if version.is_some_and(|version| version != API_VERSION) {
            return Err(format!("only version {API_VERSION} of the API is served"));
        }
        // Links and redirects name a repository by its id.
        let path = request.path()["/api/v3".len()..]
            .replacen("/repositories/1", &format!("/repos/{}", self.project()), 1)
            .replacen("/repositories/2", &format!("/repos/{OWNER}/elsewhere"), 1);
        let (operation, query) = (REST.operation(&request.method, &path)?, query_of(request));
        operation.check_request(&query, body.as_ref())?;
        let call = Call {
            id: operation.id(),
            request,
            below_repository: path.splitn(5, '/').nth(4).unwrap_or_default(),
            parameters: &operation.parameters,
            query: &query,
            body: &body.unwrap_or_default(),
            grant,
        };
        let Answer { status, mut body, headers } = self.route(&call).unwrap_or_else(|it| it);
        if operation.documents(status) || !GENERAL_STATUSES.contains(&status) {
            operation.complete_reply(status, &mut body);
            operation.check_reply(status, &body)?;
        }
        Ok(headers
            .iter()
            .fold(Response::json(status, &body), |it, (name, value)| it.with(name, value)))
    }
}
