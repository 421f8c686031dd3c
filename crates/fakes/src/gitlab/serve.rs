//! What every request goes through: credentials, the rate limit, routing, paging and ETags.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::published;
use super::routes::{Answer, Call, Route, forbidden, refusal};
use super::state::{Logged, ORIGIN, Role, State};
use crate::git::pushed_refs;
use crate::http::{Request, Response, basic_password, query_of, weak_etag};
use crate::served::Service;

const USUAL_PAGE: u64 = 20;
const LARGEST_PAGE: u64 = 100;

impl Service for State {
    const COMPLAINT: &str = "GitLab's API was not kept to";

    fn answer(&mut self, request: &Request) -> Response {
        let path = request.path();
        let response = match (path.strip_prefix("/api/v4/"), path.split_once(".git/")) {
            (Some(path), _) => self.api(request, path).unwrap_or_else(|violation| {
                self.violations.push(format!("{} {}: {violation}", request.method, request.target));
                Response::json(400, &json!({"error": violation}))
            }),
            (None, Some((project, rest))) => self.serve_git(request, &project[1..], rest),
            (None, None) => Response::empty(302).with("location", "/users/sign_in"),
        };
        let (method, path) = (request.method.clone(), request.target.clone());
        self.log.push(Logged { method, path, status: response.status });
        response
    }

    fn violations(&mut self) -> &mut Vec<String> {
        &mut self.violations
    }
}

fn reply((status, body): Answer) -> Response {
    Response::json(status, &body)
}

impl State {
    fn visible_project(&self, by: &str, name: &str) -> Option<usize> {
        let is_hidden = |id| self.settings.is_private && self.role(by, id) == Role::Stranger;
        self.project_id(name).filter(|id| !self.settings.is_deleted && !is_hidden(*id))
    }

    fn serve_git(&mut self, request: &Request, project: &str, rest: &str) -> Response {
        let caller = basic_password(request).and_then(|token| self.tokens.get(&token));
        let Some((by, scopes)) = caller else {
            return Response::empty(401).with("www-authenticate", "Basic realm=\"GitLab\"");
        };
        let Some(project) = self.visible_project(by, project) else { return Response::empty(404) };
        let may_write = scopes.iter().any(|it| it == "api" || it == "write_repository")
            && self.role(by, project) >= Role::Developer
            && !self.settings.is_archived;
        if request.target.ends_with("git-receive-pack") && !may_write {
            return Response::empty(403);
        }
        let is_barred = |(name, _): &(String, bool)| {
            !self.may_push(by, project, name.trim_start_matches("refs/heads/"))
        };
        let is_refused =
            rest == "git-receive-pack" && pushed_refs(&request.body).iter().any(is_barred);
        let refusal = is_refused.then_some("GitLab: You may not push to a protected branch.");
        self.git(project).serve(request, &format!("/{rest}"), refusal)
    }

    /// An error is a request that GitLab's API does not have.
    fn api(&mut self, request: &Request, path: &str) -> Result<Response, String> {
        let bearer = request.header("authorization").and_then(|it| it.strip_prefix("Bearer "));
        let token = request.header("private-token").or(bearer).unwrap_or_default();
        let Some((by, scopes)) = self.tokens.get(token).cloned() else {
            return Ok(reply(refusal(401, "401 Unauthorized")));
        };
        if let Some(seconds) = self.coming_limit.take() {
            let limited = Response { body: "Retry later\n".into(), ..Response::empty(429) };
            return Ok(limited.with("retry-after", seconds));
        }
        let (route, mut parameters) = Route::of(&request.method, path).ok_or("no such route")?;
        let mut given: BTreeMap<String, Value> = match &request.body[..] {
            [] => BTreeMap::new(),
            body => serde_json::from_slice(body).map_err(|error| error.to_string())?,
        };
        given.extend(query_of(request).into_iter().map(|(name, text)| (name, text.into())));
        route.check(&given)?;
        given.into_iter().for_each(|(name, value)| parameters[name] = value);

        let is_read = request.method == "GET";
        let is_in_scope = path == "personal_access_tokens/self"
            || scopes.iter().any(|scope| scope == "api" || is_read && scope == "read_api");
        if !is_in_scope {
            return Ok(reply((403, json!({"error": "insufficient_scope"}))));
        }
        let named = parameters["id"].as_str();
        let Some(project) = named.map_or(Some(ORIGIN), |name| self.visible_project(&by, name))
        else {
            return Ok(reply(refusal(404, "404 Project Not Found")));
        };
        if !is_read && self.settings.is_archived {
            return Ok(reply(forbidden()));
        }
        if path.contains("/merge_") {
            self.follow_branches();
        }
        let call = Call { by, scopes, project, parameters };
        let answer = (route.2)(self, &call).unwrap_or_else(|refused| refused);
        published::check(request, route.0, &answer)?;
        let response = match answer {
            (200, Value::Array(list)) if route.is_paged() => self.page(request, &call, &list),
            (200, _) if path.contains("/uploads/") => self.download(&call),
            answer => reply(answer),
        };
        Ok(if is_read && response.status == 200 { tagged(request, response) } else { response })
    }

    fn page(&self, request: &Request, call: &Call, list: &[Value]) -> Response {
        let size = call.number("per_page").unwrap_or(USUAL_PAGE).clamp(1, LARGEST_PAGE) as usize;
        let page = call.number("page").unwrap_or(1).max(1) as usize;
        let items = list.chunks(size).nth(page - 1).unwrap_or_default();
        let response = Response::json(200, &items.into()).with("x-total", list.len());
        if page * size >= list.len() {
            return response;
        }
        let others = request.raw_query().split('&').filter(|pair| !pair.starts_with("page="));
        let query = others.collect::<Vec<_>>().join("&");
        let next = format!("{}{}?page={}&{query}", self.url, request.path(), page + 1);
        response.with("link", format!("<{next}>; rel=\"next\""))
    }
}

fn tagged(request: &Request, response: Response) -> Response {
    let etag = weak_etag(&response.body);
    match request.header("if-none-match") == Some(&etag) {
        true => Response { status: 304, body: Vec::new(), ..response }.with("etag", etag),
        false => response.with("etag", etag),
    }
}
