//! The tracker.

use driveby_core::IssueKey;
use serde::Deserialize;
use serde_json::json;

use super::wire::{self, User, login};
use super::{Gitlab, PAGE, note_json, post_json};
use crate::http::{Method, Time, escape, rfc3339, sort_once_each};
use crate::tracker::{is_same_label, number};
use crate::{
    Comment, CommentId, ForgeError, Issue, IssueFilter, IssueHistory, Post, Resolution, Result,
    Tracker,
};

const LABEL_COLOUR: &str = "#6699cc";
/// As a filter these are no names: they ask for issues with no label, or with any.
const SPECIAL_LABELS: [&str; 2] = ["none", "any"];
/// Only GitLab's notes tell of edits, in words that vary by version. One too many does no harm.
const SIGNS_OF_AN_EDIT: [&str; 4] = ["description", "title", "checklist item", "marked the task"];

#[derive(Deserialize)]
struct Label {
    name: String,
}

#[derive(Deserialize)]
struct LabelEvent {
    id: u64,
    action: String,
    user: Option<User>,
    /// Null once it is deleted.
    label: Option<Label>,
    created_at: Time,
}

impl Gitlab {
    /// In the project and its groups. To GitLab, each spelling is another label.
    fn spellings(&self, name: &str) -> Result<Vec<String>> {
        let labels: Vec<Label> = self.http.list(&self.at(&format!("labels?{PAGE}")))?;
        let names = labels.into_iter().map(|label| label.name);
        Ok(names.filter(|it| is_same_label(it, name)).collect())
    }

    /// A merge request would show a confidential issue to those whom it is kept from.
    fn must_hide_any<'a>(&self, issues: impl IntoIterator<Item = &'a wire::Issue>) -> Result<bool> {
        Ok(issues.into_iter().any(is_marked_confidential)
            && self.settings()?.visibility.as_deref() != Some("private"))
    }

    fn provide_label(&self, name: &str) -> Result<String> {
        if let Some(spelling) = self.spellings(name)?.into_iter().next() {
            return Ok(spelling);
        }
        let label = json!({"name": name, "color": LABEL_COLOUR});
        let reply = self.http.write(Method::POST, &self.at("labels"), &label)?;
        if reply.status == 409 { Ok(name.into()) } else { reply.ok().map(|_| name.into()) }
    }
}

impl Tracker for Gitlab {
    fn issues(&self, filter: &IssueFilter) -> Result<Vec<Issue>> {
        let state = if filter.open_only { "opened" } else { "all" };
        let mut path = self.at(&format!("issues?state={state}&sort=asc&{PAGE}"));
        if let Some(label) = &filter.label {
            match &self.spellings(label)?[..] {
                [] => return Ok(Vec::new()),
                [only] if !SPECIAL_LABELS.contains(&only.to_lowercase().as_str()) => {
                    path += &format!("&labels={}", escape(only));
                }
                _ => {}
            }
        }
        if let Some(author) = &filter.author {
            path += &format!("&author_username={}", escape(author.as_str()));
        }
        if let Some(since) = filter.updated_since {
            path += &format!("&updated_after={}", escape(&rfc3339(since)));
        }
        let mut issues: Vec<wire::Issue> = self.http.list(&path)?;
        issues.retain(|issue| issue.moved_to_id.is_none());
        if self.must_hide_any(&issues)? {
            issues.retain(|issue| !is_marked_confidential(issue));
        }
        sort_once_each(&mut issues, |issue| issue.iid);
        Ok(issues.into_iter().map(Issue::from).filter(|issue| filter.admits(issue)).collect())
    }

    fn issue(&self, key: &IssueKey) -> Result<Option<Issue>> {
        match self.http.find::<wire::Issue>(&self.at(&path_of(key)?))? {
            Some(issue) if issue.moved_to_id.is_none() && self.must_hide_any([&issue])? => {
                Err(ForgeError::Confidential(key.clone()))
            }
            Some(issue) => Ok(issue.moved_to_id.is_none().then(|| issue.into())),
            None if self.settings()?.has_issues() => Ok(None),
            None => Err(ForgeError::NotFound(format!("issues in {}", self.address.project))),
        }
    }

    fn is_confidential(&self, key: &IssueKey) -> Result<bool> {
        self.must_hide_any(&self.http.find::<wire::Issue>(&self.at(&path_of(key)?))?)
    }

    fn history(&self, key: &IssueKey) -> Result<IssueHistory> {
        let issue = path_of(key)?;
        let mut events: Vec<LabelEvent> =
            self.http.list(&self.at(&format!("{issue}/resource_label_events?{PAGE}")))?;
        sort_once_each(&mut events, |event| event.id);
        let labelled = (events.into_iter().filter(|event| event.action == "add"))
            .filter_map(|event| Some((event.label?.name, login(event.user), event.created_at.0)));
        let edits = (self.notes(&issue)?.into_iter().filter(|note| note.system).map(Comment::from))
            .filter(|note| SIGNS_OF_AN_EDIT.iter().any(|sign| note.body.contains(sign)));
        let edited = edits.map(|note| (note.author, note.updated_at)).max_by_key(|(_, at)| *at);
        Ok(IssueHistory { labelled: labelled.collect(), edited })
    }

    fn create_issue(&self, post: &Post, labels: &[&str]) -> Result<Issue> {
        let names = labels.iter().map(|name| self.provide_label(name));
        let (mut issue, names) = (post_json(post), names.collect::<Result<Vec<_>>>()?);
        if !names.is_empty() {
            issue["labels"] = names.into();
        }
        self.http.send::<wire::Issue>(Method::POST, &self.at("issues"), &issue).map(Issue::from)
    }

    fn edit_issue(&self, key: &IssueKey, post: &Post) -> Result<()> {
        self.change(Method::PUT, &path_of(key)?, &post_json(post))
    }

    fn close_issue(&self, key: &IssueKey, _: Resolution) -> Result<()> {
        self.change(Method::PUT, &path_of(key)?, &json!({"state_event": "close"}))
    }

    fn ensure_label(&self, name: &str) -> Result<()> {
        self.provide_label(name).map(drop)
    }

    fn has_label(&self, name: &str) -> Result<bool> {
        Ok(!self.spellings(name)?.is_empty())
    }

    fn comments(&self, key: &IssueKey) -> Result<Vec<Comment>> {
        self.comments_on(&path_of(key)?)
    }

    fn comment(&self, key: &IssueKey, body: &str) -> Result<Comment> {
        self.add_note(&path_of(key)?, body)
    }

    fn edit_comment(&self, key: &IssueKey, id: &CommentId, body: &str) -> Result<()> {
        let path = format!("{}/notes/{}", path_of(key)?, escape(&id.0));
        self.change(Method::PUT, &path, &note_json(body))
    }

    fn images(&self, issue: &Issue, comments: &[Comment]) -> Result<Vec<Vec<u8>>> {
        self.uploaded_images(issue, comments)
    }
}

fn is_marked_confidential(issue: &wire::Issue) -> bool {
    issue.confidential == Some(true)
}

fn path_of(key: &IssueKey) -> Result<String> {
    Ok(format!("issues/{}", number(key)?))
}
