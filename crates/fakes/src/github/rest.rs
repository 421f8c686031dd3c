//! Which operation is answered where, and who may call it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Role;
use super::auth::Grant;
use super::state::{OWNER, State, user};
use crate::http::Request;

pub(super) struct Call<'a> {
    /// The operation's id in GitHub's description.
    pub id: &'a str,
    pub request: &'a Request,
    /// What follows `/repos/OWNER/NAME/`.
    pub below_repository: &'a str,
    pub parameters: &'a BTreeMap<String, String>,
    pub query: &'a BTreeMap<String, String>,
    pub body: &'a Value,
    pub grant: &'a Grant,
}

pub(super) struct Answer {
    pub status: u16,
    pub body: Value,
    pub headers: Vec<(&'static str, String)>,
}

/// Both sides are sent. The error is there for `?`.
pub(super) type Outcome<T = Answer> = Result<T, Answer>;

type Handler = fn(&mut State, &Call<'_>) -> Outcome;

/// The handler, the permission that an App needs, and the role that a person needs.
fn operation(id: &str) -> Option<(Handler, &'static str, Role)> {
    use Role::{Stranger, Write};
    Some(match id {
        "repos/get" => (State::get_repository, "metadata", Stranger),
        "repos/get-collaborator-permission-level" => (State::get_permission, "metadata", Write),
        "repos/list-forks" => (State::list_forks, "metadata", Stranger),
        "repos/create-fork" => (State::create_fork, "administration", Stranger),
        "repos/get-branch" => (State::get_branch, "contents", Stranger),
        "repos/get-branch-protection" => (State::get_protection, "administration", Stranger),
        "repos/get-branch-rules" => (State::list_rules, "metadata", Stranger),
        "repos/get-repo-ruleset" => (State::get_ruleset, "metadata", Stranger),
        "git/list-matching-refs" => (State::list_refs, "contents", Stranger),
        "git/get-commit" => (State::get_commit, "contents", Stranger),
        "git/create-blob" => (State::create_blob, "contents", Write),
        "git/create-tree" => (State::create_tree, "contents", Write),
        "git/create-commit" => (State::create_commit, "contents", Write),
        "issues/list-for-repo" => (State::list_issues, "issues", Stranger),
        "issues/get" => (State::get_issue, "issues", Stranger),
        "issues/create" => (State::create_issue, "issues", Stranger),
        "issues/update" => (State::update_issue, "issues", Stranger),
        "issues/list-events" => (State::list_events, "issues", Stranger),
        "issues/list-comments" => (State::list_comments, "issues", Stranger),
        "issues/create-comment" => (State::create_comment, "issues", Stranger),
        "issues/update-comment" => (State::update_comment, "issues", Stranger),
        "issues/list-labels-for-repo" => (State::list_labels, "issues", Stranger),
        "issues/create-label" => (State::create_label, "issues", Write),
        "pulls/list" => (State::list_pulls, "pull_requests", Stranger),
        "pulls/get" => (State::get_pull, "pull_requests", Stranger),
        "pulls/create" => (State::create_pull, "pull_requests", Stranger),
        "pulls/update" => (State::update_pull, "pull_requests", Stranger),
        "pulls/list-reviews" => (State::list_reviews, "pull_requests", Stranger),
        "pulls/list-review-comments" => (State::list_review_notes, "pull_requests", Stranger),
        "pulls/list-commits" => (State::list_pull_commits, "pull_requests", Stranger),
        "pulls/merge" => (State::merge_pull, "contents", Write),
        "repos/get-combined-status-for-ref" => (State::list_statuses, "statuses", Stranger),
        "repos/create-commit-status" => (State::create_status, "statuses", Write),
        "checks/list-for-ref" => (State::list_check_runs, "checks", Stranger),
        "actions/list-workflow-runs-for-repo" => (State::list_workflow_runs, "actions", Stranger),
        _ => return None,
    })
}

impl State {
    pub(super) fn route(&mut self, call: &Call<'_>) -> Outcome {
        if let Some(answer) = self.misdirected(call) {
            return answer;
        }
        match (call.id, call.grant) {
            (
                "apps/get-authenticated"
                | "apps/get-repo-installation"
                | "apps/list-installations"
                | "apps/create-installation-access-token",
                _,
            ) => return self.answer_app(call),
            (
                "users/get-authenticated",
                Grant::Personal { login, .. } | Grant::FineGrained { login, .. },
            ) => {
                return Answer::ok(user(login));
            }
            ("apps/list-repos-accessible-to-installation", Grant::Installation { .. }) => {
                return self.page_in(call, "repositories", vec![self.repository_json(OWNER)]);
            }
            ("users/get-authenticated", _) => {
                return refuse(403, "Resource not accessible by integration");
            }
            _ => {}
        }
        let Some((handler, permission, role)) = operation(call.id) else {
            return refuse(501, &format!("the fake does not serve {}", call.id));
        };
        let is_read = call.request.method == "GET";
        if !self.may(call.grant, permission, if is_read { "read" } else { "write" }, role) {
            return match call.grant {
                Grant::Personal { .. } if is_read => refuse(403, "Must have push access."),
                Grant::Personal { .. } => not_found(),
                Grant::FineGrained { .. } => {
                    refuse(403, "Resource not accessible by personal access token")
                }
                _ => refuse(403, "Resource not accessible by integration"),
            };
        }
        if self.settings.is_archived && !is_read {
            return refuse(403, "Repository was archived so is read-only.");
        }
        if call.id.starts_with("pulls/") {
            self.follow_branches();
        }
        handler(self, call)
    }

    pub(super) fn goes_by(&self, name: &str) -> bool {
        name.eq_ignore_ascii_case(&self.settings.name) || name.eq_ignore_ascii_case("app")
    }

    /// The answer to a request that is not for our repository under its present name.
    fn misdirected(&self, call: &Call<'_>) -> Option<Outcome> {
        let (owner, name) = (call.parameters.get("owner")?, call.parameter("repo"));
        if name == "elsewhere" && call.id == "issues/get" {
            return Some(self.get_transferred_issue(call));
        }
        let is_fork = call.id == "repos/get" && self.repository_of(owner).is_some();
        let is_known = (owner.eq_ignore_ascii_case(OWNER) || is_fork) && self.goes_by(name);
        if !is_known || !self.can_see(call.grant) {
            return Some(not_found());
        }
        (!name.eq_ignore_ascii_case(&self.settings.name)).then(|| self.redirect(call, 1))
    }

    pub(super) fn redirect<T>(&self, call: &Call<'_>, repository: u64) -> Outcome<T> {
        let url = self.link(call, repository, call.request.raw_query());
        Err(Answer {
            status: if call.request.method == "GET" { 301 } else { 307 },
            body: json!({"message": "Moved Permanently", "url": url}),
            headers: vec![("location", url)],
        })
    }

    fn link(&self, call: &Call<'_>, repository: u64, query: &str) -> String {
        let path =
            format!("{}/api/v3/repositories/{repository}/{}", self.url, call.below_repository);
        format!("{}?{query}", path.trim_end_matches('/')).trim_end_matches('?').into()
    }

    pub(super) fn page(&self, call: &Call<'_>, all: Vec<Value>) -> Outcome {
        let number = |name| call.option(name).and_then(|text| text.parse::<usize>().ok());
        let size = number("per_page").unwrap_or(30).clamp(1, self.settings.largest_page);
        let (page, last) = (number("page").unwrap_or(1).max(1), all.len().div_ceil(size));
        let link = |page: usize, relation: &str| {
            let kept = call.request.raw_query().split('&');
            let kept = kept.filter(|pair| !pair.is_empty() && !pair.starts_with("page="));
            let query: String = kept.flat_map(|pair| [pair, "&"]).collect();
            format!("<{}>; rel=\"{relation}\"", self.link(call, 1, &format!("{query}page={page}")))
        };
        let links: Vec<String> = [(page > 1, page - 1, "prev"), (page < last, page + 1, "next")]
            .into_iter()
            .filter(|(exists, ..)| *exists)
            .map(|(_, page, relation)| link(page, relation))
            .collect();
        Ok(Answer {
            status: 200,
            body: all.into_iter().skip((page - 1) * size).take(size).collect(),
            headers: (!links.is_empty()).then(|| ("link", links.join(", "))).into_iter().collect(),
        })
    }

    /// A page that is an object, with the list under `key`.
    pub(super) fn page_in(&self, call: &Call<'_>, key: &str, all: Vec<Value>) -> Outcome {
        let total = all.len();
        let page = self.page(call, all)?;
        Ok(Answer { body: json!({"total_count": total, key: page.body}), ..page })
    }
}

impl Call<'_> {
    pub(super) fn parameter(&self, name: &str) -> &str {
        self.parameters.get(name).map_or("", String::as_str)
    }

    pub(super) fn number(&self, name: &str) -> u64 {
        self.parameter(name).parse().unwrap_or(0)
    }

    pub(super) fn option(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.body[key].as_str()
    }

    /// GitHub's description leaves its limits out.
    pub(super) fn limited(&self, key: &str, most: usize) -> Outcome<Option<&str>> {
        match self.text(key) {
            Some(text) if text.chars().count() > most => {
                invalid(&format!("{key} is too long (maximum is {most} characters)"))
            }
            text => Ok(text),
        }
    }

    pub(super) fn title_and_body(&self) -> Outcome<(Option<&str>, Option<&str>)> {
        Ok((self.limited("title", 256)?, self.limited("body", 65_536)?))
    }
}

impl Answer {
    pub(super) fn ok(body: Value) -> Outcome {
        Self::with_status(200, body)
    }

    pub(super) fn with_status(status: u16, body: Value) -> Outcome {
        Ok(Self { status, body, headers: Vec::new() })
    }
}

pub(super) fn refuse<T>(status: u16, message: &str) -> Outcome<T> {
    Err(Answer { status, body: json!({"message": message}), headers: Vec::new() })
}

pub(super) fn not_found<T>() -> Outcome<T> {
    refuse(404, "Not Found")
}

pub(super) fn invalid<T>(why: &str) -> Outcome<T> {
    let body =
        json!({"message": "Validation Failed", "errors": [{"code": "custom", "message": why}]});
    Err(Answer { status: 422, body, headers: Vec::new() })
}
