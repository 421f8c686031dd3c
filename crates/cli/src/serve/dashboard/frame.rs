//! What surrounds every page, and the answers that are no page of their own.

use askama::Template;
use axum::http::header::LOCATION;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use driveby_core::{Grant, TokenRole};
use driveby_engine::Error;
use driveby_engine::commands::RepoView;
use serde::Deserialize;

use super::session::Outcome;
use crate::serve::Refusal;
use crate::terminal::printable;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Inbox,
    Clusters,
    Queue,
    Findings,
    Autonomy,
    Insights,
    Spend,
}

const SECTIONS: [(Section, &str, &str); 7] = [
    (Section::Inbox, "/", "Needs you"),
    (Section::Clusters, "/clusters", "Clusters"),
    (Section::Queue, "/queue", "Queue"),
    (Section::Findings, "/findings", "Findings"),
    (Section::Autonomy, "/autonomy", "Autonomy"),
    (Section::Insights, "/insights", "Insights"),
    (Section::Spend, "/spend", "Spend"),
];

pub(super) struct Frame {
    pub section: Section,
    pub grant: Grant,
    pub csrf: String,
    pub here: Back,
    /// The one to which the pages are narrowed.
    pub repo: Option<String>,
    pub repos: Vec<RepoView>,
    pub outcome: Option<Outcome>,
}

pub(super) struct Tab {
    pub href: String,
    pub label: String,
    pub count: Option<u32>,
    pub is_current: bool,
}

impl Frame {
    pub(super) fn tabs(&self) -> impl Iterator<Item = Tab> {
        let shown = self.repos.iter().filter(|it| self.repo.is_none() || self.is_chosen(&it.repo));
        let waiting = shown.map(|repo| repo.held + repo.proposed).sum();
        SECTIONS.into_iter().map(move |(section, path, label)| Tab {
            href: self.link(path),
            label: label.into(),
            count: (section == Section::Inbox && waiting > 0).then_some(waiting),
            is_current: section == self.section,
        })
    }

    /// Where the choice of a repository leads. Clusters span repositories.
    pub(super) fn narrowed_page(&self) -> Option<&'static str> {
        let is_useful = self.repos.len() > 1 && self.section != Section::Clusters;
        SECTIONS.iter().find(|it| is_useful && it.0 == self.section).map(|it| it.1)
    }

    pub(super) fn is_chosen(&self, repo: &str) -> bool {
        self.repo.as_deref() == Some(repo)
    }

    /// Whether a list has to say which repository each item is in.
    pub(super) fn spans_repos(&self) -> bool {
        self.repo.is_none() && self.repos.len() > 1
    }

    /// It keeps the choice of a repository.
    pub(super) fn link(&self, path: &str) -> String {
        self.link_with(path, &[])
    }

    pub(super) fn link_with(&self, path: &str, fields: &[(&str, &str)]) -> String {
        let chosen = self.repo.as_deref().map(|repo| ("repo", repo));
        address(path, &Vec::from_iter(fields.iter().copied().chain(chosen)))
    }

    pub(super) fn link_to(&self, list: &str, id: impl std::fmt::Display) -> String {
        self.link(&format!("/{list}/{id}"))
    }

    pub(super) fn may_rule(&self) -> bool {
        self.grant.role == TokenRole::Operator
    }

    pub(super) fn may_rule_over_all(&self) -> bool {
        self.may_rule() && self.grant.covers_all()
    }
}

fn address(path: &str, fields: &[(&str, &str)]) -> String {
    match serde_urlencoded::to_string(fields) {
        Ok(query) if !query.is_empty() => format!("{path}?{query}"),
        _ => path.into(),
    }
}

/// A page of this site to go back to. Anything else becomes the first page.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub(super) struct Back(String);

impl Default for Back {
    fn default() -> Self {
        Self("/".into())
    }
}

impl From<String> for Back {
    fn from(address: String) -> Self {
        // Browsers read `//host` and `/\host` as another site, and drop tabs and line ends first.
        let is_ours = address.strip_prefix('/').is_some_and(|rest| {
            !rest.starts_with(['/', '\\']) && rest.bytes().all(|byte| byte.is_ascii_graphic())
        });
        if is_ours { Self(address) } else { Self::default() }
    }
}

impl Back {
    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn redirect(&self) -> Response {
        let to = HeaderValue::from_str(&self.0).unwrap_or(HeaderValue::from_static("/"));
        (StatusCode::SEE_OTHER, [(LOCATION, to)]).into_response()
    }

    pub(super) fn by_way_of_login(&self) -> Response {
        let back = (*self != Self::default()).then_some(("back", self.as_str()));
        Self(address("/login", back.as_slice())).redirect()
    }
}

/// Templates escape markup. What would hide or reorder text is made visible here, all at once.
pub(super) fn html(page: &impl Template) -> Response {
    match page.render() {
        Ok(page) => Html(printable(&page)).into_response(),
        Err(cause) => (StatusCode::INTERNAL_SERVER_ERROR, cause.to_string()).into_response(),
    }
}

/// `page`, with the status and the headers that the API would refuse with.
pub(super) fn refused(refusal: Refusal, page: impl FnOnce(&Error) -> Response) -> Response {
    let (page, body) = page(refusal.error()).into_parts();
    let (mut parts, _) = refusal.into_response().into_parts();
    parts.headers.extend(page.headers);
    Response::from_parts(parts, body)
}

/// An error, as a page.
pub(super) struct Trouble(Error);

#[derive(Template)]
#[template(path = "trouble.html")]
struct TroublePage<'a> {
    error: &'a Error,
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Trouble {
    fn into_response(self) -> Response {
        refused(self.0.into(), |error| html(&TroublePage { error }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_way_back_never_leaves_this_site() {
        for address in ["//a.example", "/\\a.example", "/\t/a.example", "https://a.example", ""] {
            assert_eq!(Back::from(address.to_owned()), Back::default(), "{address}");
        }
        assert_eq!(Back::from("/queue?repo=a%2Fb".to_owned()).as_str(), "/queue?repo=a%2Fb");
    }
}
