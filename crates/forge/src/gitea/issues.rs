//! The tracker.

use driveby_core::IssueKey;
use serde_json::json;

use super::{Gitea, PAGE, comment_json, post_json, wire};
use crate::http::{Method, escape, rfc3339, sort_once_each};
use crate::tracker::number;
use crate::{
    Comment, CommentId, ForgeError, Issue, IssueFilter, IssueHistory, Post, Resolution, Result,
    Tracker,
};

impl Tracker for Gitea {
    fn issues(&self, filter: &IssueFilter) -> Result<Vec<Issue>> {
        let state = if filter.open_only { "open" } else { "all" };
        let mut path = self.at(&format!("issues?type=issues&state={state}&{PAGE}"));
        if let Some(label) = &filter.label
            && let Some(name) = self.label_to_filter_by(label)?
        {
            path += &format!("&labels={}", escape(&name));
        }
        if let Some(since) = filter.updated_since {
            path += &format!("&since={}", escape(&rfc3339(since)));
        }
        let by_author = filter.author.as_ref().map(|author| {
            self.http.list(&format!("{path}&created_by={}", escape(author.as_str())))
        });
        let mut issues: Vec<wire::Issue> = match by_author {
            // An author who does not exist is a 404.
            None | Some(Err(ForgeError::NotFound(_))) => self.http.list(&path)?,
            Some(issues) => issues?,
        };
        issues.retain(|issue| issue.pull_request.is_none());
        sort_once_each(&mut issues, |issue| issue.number);
        Ok(issues.into_iter().map(Issue::from).filter(|issue| filter.admits(issue)).collect())
    }

    fn issue(&self, key: &IssueKey) -> Result<Option<Issue>> {
        let path = self.at(&format!("issues/{}", number(key)?));
        match self.http.find::<wire::Issue>(&path)? {
            Some(issue) => Ok(issue.pull_request.is_none().then(|| issue.into())),
            None if self.settings()?.has_own_issues() => Ok(None),
            None => Err(ForgeError::NotFound(format!("issues in {}", self.address.project))),
        }
    }

    fn history(&self, key: &IssueKey) -> Result<IssueHistory> {
        self.history_of(number(key)?)
    }

    fn create_issue(&self, post: &Post, labels: &[&str]) -> Result<Issue> {
        let ids = labels.iter().map(|name| Ok(self.provide_label(name)?.id));
        let mut issue = post_json(post);
        issue["labels"] = ids.collect::<Result<Vec<_>>>()?.into();
        self.http.send::<wire::Issue>(Method::POST, &self.at("issues"), &issue).map(Issue::from)
    }

    fn edit_issue(&self, key: &IssueKey, post: &Post) -> Result<()> {
        self.change(Method::PATCH, &format!("issues/{}", number(key)?), &post_json(post))
    }

    fn close_issue(&self, key: &IssueKey, _: Resolution) -> Result<()> {
        self.change(Method::PATCH, &format!("issues/{}", number(key)?), &json!({"state": "closed"}))
    }

    fn ensure_label(&self, name: &str) -> Result<()> {
        self.provide_label(name).map(drop)
    }

    fn has_label(&self, name: &str) -> Result<bool> {
        Ok(self.find_label(name)?.is_some())
    }

    fn comments(&self, key: &IssueKey) -> Result<Vec<Comment>> {
        self.thread(number(key)?)
    }

    fn comment(&self, key: &IssueKey, body: &str) -> Result<Comment> {
        self.add_to_thread(number(key)?, body)
    }

    fn edit_comment(&self, _: &IssueKey, id: &CommentId, body: &str) -> Result<()> {
        let path = format!("issues/comments/{}", escape(&id.0));
        self.change(Method::PATCH, &path, &comment_json(body))
    }

    fn images(&self, issue: &Issue, comments: &[Comment]) -> Result<Vec<Vec<u8>>> {
        self.screenshots(issue, comments)
    }
}
