//! The tracker.

use driveby_core::{IssueKey, Login, Timestamp};
use serde::Deserialize;
use serde_json::json;

use super::graphql::Actor;
use super::wire::{self, living};
use super::{Github, PAGE, comment_json, post_json};
use crate::http::{Method, Time, escape, rfc3339};
use crate::tracker::{is_same_label, number};
use crate::{
    Comment, CommentId, ForgeError, Issue, IssueFilter, IssueHistory, Post, Resolution, Result,
    Tracker,
};

const LABEL_COLOUR: &str = "ededed";

type Edit = (Option<Login>, Timestamp);

#[derive(Deserialize)]
struct Event {
    id: u64,
    event: String,
    actor: Option<wire::User>,
    label: Option<wire::Label>,
    created_at: Time,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BodyEdit {
    last_edited_at: Option<Time>,
    editor: Option<Actor>,
}

impl Github {
    fn find_label(&self, name: &str) -> Result<Option<String>> {
        let labels: Vec<wire::Label> = self.http.list(&self.at(&format!("labels?{PAGE}")))?;
        let mut names = labels.into_iter().map(|label| label.name);
        Ok(names.find(|it| is_same_label(it, name)))
    }

    /// Its name as the repository spells it.
    fn provide_label(&self, name: &str) -> Result<String> {
        if let Some(name) = self.find_label(name)? {
            return Ok(name);
        }
        match self.change(Method::POST, "labels", &json!({"name": name, "color": LABEL_COLOUR})) {
            // Someone may have just made it.
            Err(refusal @ ForgeError::Rejected(_)) => self.find_label(name)?.ok_or(refusal),
            made => made.map(|()| name.into()),
        }
    }
}

impl Tracker for Github {
    fn issues(&self, filter: &IssueFilter) -> Result<Vec<Issue>> {
        let state = if filter.open_only { "open" } else { "all" };
        let mut path = format!("issues?state={state}&sort=created&direction=asc&{PAGE}");
        for (name, value) in [
            // A comma would part two names.
            ("labels", filter.label.clone().filter(|label| !label.contains(','))),
            ("creator", filter.author.as_ref().map(Login::to_string)),
            // GitHub does not say whether this is inclusive.
            ("since", filter.updated_since.map(|since| rfc3339(Timestamp(since.0 - 1)))),
        ] {
            path.extend(value.map(|value| format!("&{name}={}", escape(&value))));
        }
        let listed = self.list_by(&path, |issue: &wire::Issue| issue.number)?;
        let issues = listed.into_iter().filter(|it| it.pull_request.is_none()).map(Issue::from);
        Ok(issues.filter(|issue| filter.admits(issue)).collect())
    }

    fn issue(&self, key: &IssueKey) -> Result<Option<Issue>> {
        let Ok(number) = number(key) else { return Ok(None) };
        let reply = self.http.read(&self.at(&format!("issues/{number}")))?;
        if reply.is_absent() {
            // With issues switched off, each is said to be gone, though all may come back.
            return match self.settings()?.has_issues {
                true => Ok(None),
                false => Err(ForgeError::Rejected("the repository has issues switched off".into())),
            };
        }
        let issue: wire::Issue = reply.json()?;
        // A transfer redirects, but so does a new name for the whole repository.
        let has_left = reply.was_redirected && issue.repository_url != self.settings()?.url;
        Ok((!has_left && issue.pull_request.is_none()).then(|| issue.into()))
    }

    fn history(&self, key: &IssueKey) -> Result<IssueHistory> {
        let number = number(key)?;
        let events = self.list_by(&format!("issues/{number}/events?{PAGE}"), |it: &Event| it.id)?;
        let body: BodyEdit =
            self.ask_about("issue", number, "lastEditedAt editor { __typename login }")?;
        let body_edit = body.last_edited_at.map(|at| (body.editor.and_then(Actor::login), at.0));
        let (mut labelled, mut edits) = (Vec::new(), Vec::from_iter(body_edit));
        for Event { event, actor, label, created_at: Time(at), .. } in events {
            match (event.as_str(), label) {
                ("labeled", Some(label)) => labelled.push((label.name, living(actor), at)),
                ("renamed", _) => edits.push((living(actor), at)),
                _ => {}
            }
        }
        Ok(IssueHistory { labelled, edited: last_edit(&edits) })
    }

    fn create_issue(&self, post: &Post, labels: &[&str]) -> Result<Issue> {
        let mut request = post_json(post);
        request["labels"] =
            labels.iter().map(|it| self.provide_label(it)).collect::<Result<_>>()?;
        let reply = self.http.write(Method::POST, &self.at("issues"), &request)?;
        if reply.status == 410 {
            return Err(ForgeError::Rejected(reply.message()));
        }
        reply.json::<wire::Issue>().map(Issue::from)
    }

    fn edit_issue(&self, key: &IssueKey, post: &Post) -> Result<()> {
        self.change(Method::PATCH, &format!("issues/{}", number(key)?), &post_json(post))
    }

    fn close_issue(&self, key: &IssueKey, resolution: Resolution) -> Result<()> {
        let reason = match resolution {
            Resolution::Done => "completed",
            Resolution::NotPlanned => "not_planned",
        };
        let request = json!({"state": "closed", "state_reason": reason});
        self.change(Method::PATCH, &format!("issues/{}", number(key)?), &request)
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
        self.change(
            Method::PATCH,
            &format!("issues/comments/{}", escape(&id.0)),
            &comment_json(body),
        )
    }

    fn images(&self, issue: &Issue, comments: &[Comment]) -> Result<Vec<Vec<u8>>> {
        self.screenshots(number(&issue.link.key)?, issue, comments)
    }
}

/// Where two people edited within the same second, nobody can say who was last.
fn last_edit(edits: &[Edit]) -> Option<Edit> {
    let (editor, last) = edits.iter().max_by_key(|(_, at)| at)?;
    let is_certain = edits.iter().all(|(other, at)| at < last || other == editor);
    Some((editor.clone().filter(|_| is_certain), *last))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_editor_is_named_only_when_it_is_certain() {
        let edit = |login: &str, at| (Some(Login::from(login)), Timestamp(at));
        assert_eq!(last_edit(&[]), None);
        assert_eq!(last_edit(&[edit("a", 2), edit("b", 1), edit("a", 2)]), Some(edit("a", 2)));
        assert_eq!(last_edit(&[edit("a", 2), edit("b", 2)]), Some((None, Timestamp(2))));
    }
}
